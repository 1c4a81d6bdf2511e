"""A full file load becomes a delta: anydelta beside DuckDB, Polars and qsv."""

import re
import statistics
from pathlib import Path

from bench.measure import ANYDELTA, PEERS, Job, measure, median, print_head, print_row, require_equal

VALUES = ["CINT", "OBTAB", "OBJEK", "KLART", "CLASS"]
COLUMNS = ["MANDT", "CUOBJ", *VALUES]
INPUTS = {"CSV": "day2.csv", "Parquet": "day2.parquet", "Parquet, shuffled": "day2-shuffled.parquet"}


def duckdb(directory: Path, script: str) -> str:
    return measure([PEERS / "duckdb", "-bail", "-csv", "-noheader"], directory, script).output


def generate(directory: Path, rows: int) -> None:
    duckdb(directory, f"set variable rows = {rows};\n" + Path(__file__).with_name("workload.sql").read_text())


def scan(name: str) -> str:
    return f"read_csv('{name}', all_varchar = true)" if name.endswith(".csv") else f"'{name}'"


def time_duckdb(directory: Path, query: str, result: str, repeats: int) -> tuple[float, float]:
    """Day 1 is loaded beforehand, and refreshing it is left out. Returns seconds and megabytes."""
    script = "create table img as from 'day1.parquet';\n.timer on\n" + f"copy ({query}) to '{result}';\n" * repeats
    done = measure([PEERS / "duckdb", "-bail"], directory, script)
    return statistics.median(map(float, re.findall(r"real (\S+)", done.output))), done.megabytes


def digest(directory: Path, rows: str) -> str:
    """Stands for a multiset of rows that have DFLAG and the feed's columns."""
    return duckdb(directory, f"select count(*), sum(hash(DFLAG, {', '.join(COLUMNS)})) from ({rows});")


def joined_as_flags(name: str) -> str:
    """Reads a full join, with the new row in the first seven columns and the old one in the next."""
    sides = (("A", 1), ("D", 8))
    return " union all ".join(
        f"select '{flag}' DFLAG, {', '.join(f'#{first + i} as {c}' for i, c in enumerate(COLUMNS))} from '{name}'"
        f" where #{first + 2} is not null"
        for flag, first in sides
    )


def feed(name: str) -> str:
    return f'[feeds.f]\nsource = {{ file = "{name}" }}\nkey = ["MANDT", "CUOBJ"]\n'


def run(directory: Path, rows: int, repeats: int, all_peers: bool) -> None:
    generate(directory, rows)
    title = f"Day 2 of {rows:,} rows, median of {repeats}"
    others = ["DuckDB EXCEPT", "Polars join"] if all_peers else []
    print_head(title, "Input", "anydelta", "Memory", "DuckDB join", "Memory", "Ratio", *others, "First load")
    job = Job(directory)
    for label, name in INPUTS.items():
        if "shuffled" not in name:
            job = Job(directory)
            job.configure(feed(name.replace("2", "1")))
            first = job.run("run")
            job.save()
        job.configure(feed(name))
        ours = median(job.run_from_saved("run") for _ in range(repeats))
        job.run("changes", "f", "--shape", "flags", "--output", "ours.parquet")
        answer = digest(directory, "from 'ours.parquet'")

        sides = [f"({', '.join(f'{side}.{column}' for column in VALUES)})" for side in "ab"]
        join = f"select a.*, b.* from {scan(name)} a full join img b using (MANDT, CUOBJ) where "
        seconds, megabytes = time_duckdb(directory, join + " is distinct from ".join(sides), "join.parquet", repeats)
        require_equal("DuckDB's join", answer, digest(directory, joined_as_flags("join.parquet")))
        cells = [f"{ours.seconds:.2f} s", f"{ours.megabytes:.0f} MB", f"{seconds:.2f} s", f"{megabytes:.0f} MB"]
        cells.append(f"{seconds / ours.seconds:.1f}×")
        if all_peers:
            both_ways = (
                f"select 'A' DFLAG, * from (from {scan(name)} except from img) union all"
                f" select 'D', * from (from img except from {scan(name)})"
            )
            cells.append(f"{time_duckdb(directory, both_ways, 'except.parquet', 1)[0]:.2f} s")
            require_equal("DuckDB's EXCEPT", answer, digest(directory, "from 'except.parquet'"))
            polars = measure([PEERS / "python", Path(__file__).with_name("polars_join.py"), name], directory)
            cells.append(f"{float(polars.output):.2f} s")
            require_equal("Polars", answer, digest(directory, joined_as_flags("polars.parquet")))
        print_row(label, *cells, f"{first.seconds:.1f} s")


def run_diff(directory: Path, rows: int, repeats: int) -> None:
    """qsv keeps no state, so its peer is `anydelta diff`."""
    generate(directory, rows)
    files = ["day1.csv", "day2.csv"]
    command: list[str | Path] = [ANYDELTA, "diff", *files, "-k", "MANDT,CUOBJ", "--shape", "flags", "-qo", "ours.csv"]
    ours = median(measure(command, directory) for _ in range(repeats))
    command = [PEERS / "qsv", "diff", *files, "--key", "0,1", "--output", "qsv.csv"]
    theirs = median(measure(command, directory) for _ in range(repeats))
    flags = f"select if(diffresult = '+', 'A', 'D') DFLAG, * from {scan('qsv.csv')}"
    require_equal("qsv", digest(directory, f"from {scan('ours.csv')}"), digest(directory, flags))
    print_head(f"Two CSV files of {rows:,} rows, median of {repeats}", "Tool", "Time", "Memory")
    for tool, result in (("anydelta diff", ours), ("qsv diff", theirs)):
        print_row(tool, f"{result.seconds:.2f} s", f"{result.megabytes:.0f} MB")
