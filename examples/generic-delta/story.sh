#!/usr/bin/env bash
# A generic delta by a numeric pointer, delivered as files that a BW DataSource can read. Needs anydelta and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

play "cat anydelta.toml"

sql "create table documents (id integer primary key, amount integer, change_no integer)"
sql "insert into documents values (1, 100, 1), (2, 200, 2)"
play "anydelta run"

say "The source knows only the new state. The image adds the before image, so a cube can take the delta."
sql "update documents set amount = 250, change_no = 3 where id = 2"
play "anydelta run"
play "cat to-bw/documents-0000000002.csv"
