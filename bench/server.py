"""`anydelta serve`: its memory, readers during runs, and the way from a source's commit to a target."""

import random
import re
import sqlite3
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.measure import ANYDELTA, Job, print_head, print_row, require_equal, timed
from tools.served import Served, eventually, serve

CONNECTIONS = '[connections.source]\nurl = "sqlite:source.db"\n[connections.target]\nurl = "sqlite:target.db"\n'
CLIENTS = 20


def peak_megabytes(server: Served) -> str:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return f"{kilobytes / 1024:.0f} MB"


def open_database(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, timeout=60)
    connection.execute("pragma journal_mode = wal")
    return connection


def idle_feeds(directory: Path, rows: int) -> None:
    job = Job(directory)
    (directory / "small.csv").write_text("id,v\n" + "".join(f"{n},a\n" for n in range(1000)))
    (directory / "large.csv").write_text("id,v\n" + "".join(f"{n},a\n" for n in range(rows)))
    files = {"large": "large.csv"} | {f"f{n}": "small.csv" for n in range(199)}
    feeds = "".join(f'[feeds.{name}]\nsource = {{ file = "{file}" }}\n' for name, file in files.items())
    job.configure(f'[defaults]\nkey = ["id"]\nevery = "1h"\n{feeds}')
    job.run("run", "large")
    with serve(ANYDELTA, directory) as server:
        eventually(lambda: len(server.events("request")) == 199)
        for label, route in (
            ("the list of 200 feeds", "/api/feeds"),
            (f"a page of a request with {rows:,} changes", "/api/feeds/large/requests/1/changes"),
            ("the history of that request's last key", f"/api/feeds/large/history?key.id={rows - 1}"),
        ):
            seconds = statistics.median(timed(partial(server.get, route)) for _ in range(20))
            print_row(f"{label}, median of 20", f"{seconds * 1000:.0f} ms")
        print_row("peak memory with 200 feeds, after their first runs and those pages", peak_megabytes(server))


def readers(directory: Path, rows: int) -> None:
    """Each commit moves money between accounts, so only a consistent state sums to zero."""
    with closing(open_database(directory / "source.db")) as source:
        source.execute("create table t (id integer primary key, amount integer)")
        source.execute(
            f"with recursive n(i) as (select 1 union all select i + 1 from n limit {rows}) insert into t select i, 0 from n"
        )
        job = Job(directory)
        job.configure(
            f'{CONNECTIONS}[feeds.f]\nsource = {{ connection = "source", table = "t" }}\nevery = "1s"\nkeep = "0s"'
        )
        job.run("run")
        with serve(ANYDELTA, directory) as server, ThreadPoolExecutor(CLIENTS) as pool:

            def read(client: int) -> None:
                time.sleep(client / 2)
                amounts = []
                for page in server.pages("/odata/f/f", f"odata.maxpagesize={rows // 50}"):
                    amounts += [(entity["id"], entity["amount"]) for entity in page["value"]]
                    time.sleep(0.2)
                require_equal(
                    "rows, keys and balance",
                    (len(amounts), len(dict(amounts)), sum(dict(amounts).values())),
                    (rows, rows, 0),
                )

            clients = [pool.submit(read, client) for client in range(CLIENTS)]
            while not all(client.done() for client in clients):
                part = random.randrange(10)
                source.execute(f"update t set amount = amount + iif(id <= {rows // 2}, 1, -1) where id % 10 = {part}")
                time.sleep(0.3)
            for client in clients:
                client.result()
            changing = sum(event["updated"] > 0 for event in server.events("request"))
            print_row(
                f"clients that paged through {rows:,} rows during {changing} changing runs and got a consistent state",
                f"{CLIENTS} of {CLIENTS}",
            )


def latency(directory: Path, rows: int) -> None:
    with (
        closing(open_database(directory / "source.db")) as source,
        closing(open_database(directory / "target.db")) as target,
    ):
        job = Job(directory)
        job.configure(
            f'{CONNECTIONS}[feeds.f]\nsource = {{ connection = "source", table = "t" }}\nevery = "1s"\n'
            '[targets.t]\nfeed = "f"\nconnection = "target"\ntable = "t"'
        )
        job.run("run")

        def has_arrived(key: int) -> bool:
            return bool(target.execute("select 1 from t where id = ?", [key]).fetchall())

        waits = []
        with serve(ANYDELTA, directory):
            for number in range(1, 31):
                time.sleep(random.random())
                source.execute("insert into t values (?, 0)", [-number])
                waits.append(timed(partial(eventually, partial(has_arrived, -number), 0.005)))
        print_row(
            f'from a commit in a SQLite table of {rows:,} rows to its mirror, by snapshot at `every = "1s"`, 30 times',
            f"median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s",
        )


def run(directory: Path, rows: int) -> None:
    print_head("The server", "What", "Measured")
    idle_feeds(directory, rows)
    readers(directory, rows // 10)
    latency(directory, rows // 10)
