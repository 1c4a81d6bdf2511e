#!/usr/bin/env bash
# A pseudo delta: the last days by created-on or changed-on, and now and then a full read. Needs anydelta and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

play "cat anydelta.toml"

sql "create table VBAK (VBELN text primary key, NETWR integer, ERDAT text, AEDAT text)"
sql "insert into VBAK values ('1', 10, '20240105', '00000000'), ('2', 20, '20240610', '00000000'), ('3', 30, '20250228', '00000000')"
play "anydelta run --as-of 2025-03-01"

say "An old order changes, and another is deleted. The delta sees the change."
sql "update VBAK set NETWR = 11, AEDAT = '20250302' where VBELN = '1'; delete from VBAK where VBELN = '2'"
play "anydelta run --as-of 2025-03-03"
play "anydelta changes orders"

say "A week on, the read is full and finds the delete."
play "anydelta run --as-of 2025-03-09"
play "anydelta changes orders"
