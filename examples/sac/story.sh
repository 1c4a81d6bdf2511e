#!/usr/bin/env bash
# A planner changes and then deletes one number in a stand-in for SAP Analytics Cloud, which runs on loopback.
# Needs anydelta, python3 and sqlite3 on PATH.
# shellcheck source=examples/play.sh
source "$(dirname "$0")/../play.sh"

coproc TENANT { python3 -m tools.odata.sac 508; }
read -r SAC_URL <&"${TENANT[0]}"
export SAC_URL SAC_SECRET=demo-secret
planner() {
  echo "$1" >&"${TENANT[1]}"
  read -r _ <&"${TENANT[0]}"
}
cell="Account = 'A000000' and Date = '203101'"

say "The model, and its live data as a virtual table."
play "anydelta discover sac"
play "anydelta show plan --source --limit 3 --format table"

say "The initial load subscribes."
play "anydelta run"

say "A planner lowers one number from 9,000,000 to 6,500,000."
planner "put public.Plan A000000 203101 6500000"
play "anydelta run"
play "sqlite3 warehouse.db \"select * from plan where $cell\""
play "anydelta changes plan --format table"

say "The planner deletes it."
planner "delete public.Plan A000000 203101"
play "anydelta run"
play "sqlite3 warehouse.db \"select * from plan where $cell\""
play "anydelta show plan --format jsonl | wc -l"

say "The history has every step, and the change log the before and after images."
play "sqlite3 warehouse.db \"select _op, Version, Account, Date, Amount, _request from plan_history where $cell\""
play "anydelta changes plan --since 1 --shape bw"
