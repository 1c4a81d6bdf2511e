#!/usr/bin/env bash
# A DB Connect delta by a timestamp in local time, and a row that commits late. Needs anydelta and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

play "cat anydelta.toml"

say "The first run is the initial load."
sql "create table postings (id integer primary key, amount integer, changed_at text)"
sql "insert into postings values (1, 100, '2025-03-01 08:00:00'), (2, 200, '2025-03-01 11:55:00')"
play "anydelta run --as-of 2025-03-01T11:00:00Z"

say "Posting 3 was stamped before that run, and commits after it."
sql "insert into postings values (3, 300, '2025-03-01 11:50:00')"
play "anydelta run --as-of 2025-03-01T12:00:00Z"

say "The overlap found it. Posting 2 was read again, and is no duplicate."
play "anydelta changes postings"
play "anydelta requests postings"
