"""Other tables than the main one, and other rates of change, beside DuckDB."""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.files import COLUMNS, duckdb, generate
from bench.measure import PEERS, Job, measure, median, print_head, print_row, require_equal

# Eight of each make 72 columns. With the key, six more of text and the load stamp there are 80.
WIDE_COLUMNS = {
    "code": ("varchar", "lpad((draw % 5000)::varchar, 6, '0')"),
    "flag": ("varchar", "if(draw % 3 = 0, 'X', null)"),
    "unit": ("varchar", "['EA', 'KG', 'PC'][draw % 3 + 1]"),
    "name": ("varchar", "'Part ' || draw % 100000 || ', size \"' || draw % 9 || '\"'"),
    "count": ("bigint", "draw % 1000"),
    "amount": ("decimal(15,2)", "draw % 10000000 / 100"),
    "weight": ("decimal(13,3)", "draw % 100000 / 1000"),
    "day": ("date", "date '2020-01-01' + (draw % 2000)::int"),
    "plant": ("varchar", "'P' || draw % 40"),
}


@dataclass
class Table:
    """Its two days lie in old.csv and new.csv."""

    types: dict[str, str]
    key: list[str]
    ignored: str = ""

    def settings(self, name: str) -> str:
        typed = ", ".join(
            f'{column} = "{kind.replace("big", "")}"' for column, kind in self.types.items() if kind != "varchar"
        )
        ignore = f'ignore = ["{self.ignored}"]' if self.ignored else ""
        return f'[feeds.f]\nsource = {{ file = "{name}" }}\nkey = {self.key}\ntypes = {{ {typed} }}\n{ignore}'

    def scan(self, name: str) -> str:
        return f"read_csv('{name}', header = true, columns = {self.types})"

    def comparison(self) -> str:
        """Each row of the result is one change, with the count in `copies`."""
        if not self.key:
            both = f"select *, 1 n from {self.scan('new.csv')} union all select *, -1 from img"
            return f"select {', '.join(self.types)}, abs(sum(n)) copies from ({both}) group by all having sum(n) <> 0"
        sides = [", ".join(f"{side}.{column}" for column in self.types if column != self.ignored) for side in "ab"]
        joined = f"{self.scan('new.csv')} a full join img b using ({', '.join(self.key)})"
        return f"select a.*, b.*, 1 copies from {joined} where ({sides[0]}) is distinct from ({sides[1]})"


def compare(directory: Path, label: str, table: Table, repeats: int) -> None:
    job = Job(directory)
    job.configure(table.settings("old.csv"))
    first = job.run("run")
    job.save()
    job.configure(table.settings("new.csv"))
    ours = median(job.run_from_saved("run") for _ in range(repeats))
    script = (
        f".timer on\ncreate table img as from {table.scan('old.csv')};\n"
        + f"copy ({table.comparison()}) to 'theirs.parquet';\n" * repeats
    )
    done = measure([PEERS / "duckdb", "-bail"], directory, script)
    load, *times = map(float, re.findall(r"real (\S+)", done.output))
    theirs = sorted(times)[len(times) // 2]
    changes = sum(ours.report()[kind] for kind in ("inserted", "updated", "deleted"))
    require_equal(
        label, changes, int(duckdb(directory, "select coalesce(sum(copies), 0)::bigint from 'theirs.parquet';"))
    )
    print_row(
        label,
        f"{ours.seconds:.2f} s",
        f"{ours.megabytes:.0f} MB",
        f"{theirs:.2f} s",
        f"{theirs / ours.seconds:.1f}×",
        f"{first.seconds:.1f} s",
        f"{load:.1f} s",
    )


def write_wide(directory: Path, rows: int) -> Table:
    columns = {f"{name}{n}": shape for n in range(8) for name, shape in WIDE_COLUMNS.items()}
    columns |= {f"note{n}": WIDE_COLUMNS["code"] for n in range(6)}
    values = [
        f"({sql.replace('draw', f'(hash(id, {n}) >> 1)::bigint')})::{kind} as {name}"
        for n, (name, (kind, sql)) in enumerate(columns.items())
    ]
    duckdb(
        directory,
        f"""create table t as select id, {", ".join(values)} from range({rows + rows // 400}) ids(id);
        copy (select *, timestamp '2025-03-01 02:00:00' loaded_at from t where id < {rows}) to 'old.csv';
        copy (select * replace (amount7 + (hash(id) % 200 = 0)::int as amount7), timestamp '2025-03-02 02:00:00' loaded_at
              from t where hash(id) % 333 <> 1) to 'new.csv';""",
    )
    types = {"id": "bigint"} | {name: kind for name, (kind, _) in columns.items()} | {"loaded_at": "timestamp"}
    return Table(types, ["id"], "loaded_at")


def run(directory: Path, rows: int, repeats: int) -> None:
    print_head(
        f"{rows:,} rows of CSV, median of {repeats}",
        "Table",
        "anydelta",
        "Memory",
        "DuckDB",
        "Ratio",
        "Our first load",
        "Its load",
    )
    generate(directory, rows)
    (directory / "day1.csv").rename(directory / "old.csv")
    (directory / "day2.csv").rename(directory / "new.csv")
    narrow = dict.fromkeys(COLUMNS, "varchar")
    compare(directory, "no key, 1% changed", Table(narrow, []), repeats)
    for percent in (0, 10, 100):
        changed = f"if(hash(CUOBJ) % 100 < {percent}, CLASS || '+', CLASS) as CLASS"
        duckdb(directory, f"copy (select * replace ({changed}) from 'day1.parquet') to 'new.csv';")
        compare(directory, f"{percent}% changed", Table(narrow, ["MANDT", "CUOBJ"]), repeats)
    compare(directory, "80 mixed columns, 1% changed", write_wide(directory, rows), repeats)
