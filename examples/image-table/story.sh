#!/usr/bin/env bash
# The image table recipe, with the comparison inside the database. Needs anydelta and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

play "cat anydelta.toml"

say "A table with no stamp of any kind."
sql "create table INOB (CUOBJ text primary key, KLART text)"
sql "insert into INOB values ('01', '001'), ('02', '001'), ('03', '023')"
play "anydelta run"

say "The database computes (A - B) and (B - A) against its image table, and only those rows travel."
sql "update INOB set KLART = '300' where CUOBJ = '02'; delete from INOB where CUOBJ = '03'"
play "anydelta run"
play "anydelta changes classes --shape flags"
