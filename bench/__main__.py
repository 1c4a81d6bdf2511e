"""Runs benchmarks and prints Markdown tables. Each one checks that its peers give the same answer."""

import argparse
import tempfile
from pathlib import Path

from bench import databases, files, in_database, odata, server
from bench.measure import ROOT
from tools import servers

DEFAULT_ROWS = {
    "files": 30_000_000,
    "diff": 3_000_000,
    "snapshot": 10_000_000,
    "pointers": 30_000_000,
    "delivery": 10_000_000,
    "odata": 2_000_000,
    "methods": 10_000_000,
    "trino": 3_000_000,
    "serve": 1_000_000,
}
ON_POSTGRES = {
    "snapshot": databases.run_snapshot,
    "pointers": databases.run_pointers,
    "delivery": databases.run_delivery,
    "methods": in_database.run,
}

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(DEFAULT_ROWS)} (default: all)")
parser.add_argument("--rows", type=int, help="in place of each benchmark's own size")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument("--join-only", action="store_true", help="leave out DuckDB's EXCEPT and Polars, which are slow")
arguments = parser.parse_args()
if unknown := set(arguments.names) - DEFAULT_ROWS.keys():
    parser.error(f"there is no benchmark {unknown.pop()}")

for name in arguments.names or DEFAULT_ROWS:
    rows = arguments.rows or DEFAULT_ROWS[name]
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        if name == "files":
            files.run(Path(scratch), rows, arguments.repeats, not arguments.join_only)
        elif name == "odata":
            odata.run(Path(scratch), rows, arguments.repeats)
        elif name == "trino":
            in_database.run_trino(Path(scratch), rows)
        elif name == "serve":
            server.run(Path(scratch), rows)
        elif name == "diff":
            files.run_diff(Path(scratch), rows, arguments.repeats)
        else:
            with servers.postgres(
                "shared_buffers=2GB", "max_wal_size=8GB", "maintenance_work_mem=512MB", "autovacuum=off"
            ) as postgres:
                ON_POSTGRES[name](postgres, Path(scratch), rows, arguments.repeats)
