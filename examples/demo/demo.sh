#!/usr/bin/env bash
# Plays two days in a scratch copy of this folder. Needs anydelta and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

say "Two full exports. What changed? This needs no set-up."
play "anydelta diff monday.csv tuesday.csv --key order --format table"

say "A project file makes it a nightly job that feeds a cube."
play "cat anydelta.toml"

say "Monday: the first run loads everything."
play "cp monday.csv orders.csv && anydelta run"

say "Tuesday: the export is full again, and only the delta moves."
play "cp tuesday.csv orders.csv && anydelta run"
play "anydelta changes orders --shape bw --format table"

say "Running again sends nothing."
play "anydelta run"
play "anydelta requests orders"

say "The cube has taken each change exactly once."
play "sqlite3 -header -column warehouse.db 'select * from revenue order by region'"
