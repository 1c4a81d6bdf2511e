"""An image that grows old, one of ten times the size, and one with little memory."""

import os
import statistics
import subprocess
from pathlib import Path

from bench.files import duckdb, feed, generate, scan
from bench.measure import ANYDELTA, Job, median, print_head, print_row, require_equal

GENERATE = ANYDELTA.with_name("generate")
DAYS = 100


def write_day(directory: Path, rows: int, day: int) -> None:
    with (directory / "day.csv").open("w") as file:
        subprocess.run([GENERATE, str(rows), str(day)], stdout=file, check=True)
    # Or the run's commit would wait for the export to reach the disk.
    os.sync()


def run_ageing(directory: Path, rows: int, repeats: int) -> None:
    job = Job(directory)
    job.configure(feed("day.csv") + 'keep = "0s"')
    write_day(directory, rows, 1)
    job.run("run")
    job.save()
    write_day(directory, rows, 2)
    second = median(job.run_from_saved("run") for _ in range(repeats * 3)).seconds
    times, sizes = [second], {}
    for day in range(3, DAYS + 2):
        write_day(directory, rows, day)
        run = job.run("run")
        times.append(run.seconds)
        sizes[day] = (job.stored_bytes(), run.report()["read"])
    job.run("show", "f", "--output", "image.csv")
    sums = [
        duckdb(directory, f"select count(*), sum(hash(t)) from {scan(name)} t;") for name in ("image.csv", "day.csv")
    ]
    require_equal("the aged image", *sums)
    # The table shrinks as it ages, so the fresh store must hold the rows of the same day.
    fullest = max(sizes, key=lambda day: sizes[day][0] / sizes[day][1])
    write_day(directory, rows, fullest)
    job = Job(directory)
    job.run("run")
    print_head(f"{rows:,} rows through {DAYS} daily runs", "Day 2", "Mean", "Worst", "Largest store ÷ a fresh one")
    figures = [f"{seconds:.2f} s ({seconds / second:.2f}×)" for seconds in (statistics.mean(times), max(times))]
    print_row(f"{second:.2f} s", *figures, f"{sizes[fullest][0] / job.stored_bytes():.2f}")


def generated(rows: int, day: int) -> str:
    return f'[feeds.f]\nsource = {{ command = ["{GENERATE}", "{rows}", "{day}"] }}\nkey = ["MANDT", "CUOBJ"]'


def run_tenfold(directory: Path, rows: int, repeats: int) -> None:
    """The generator shares the cores, at both sizes."""
    print_head(
        f"Piped from a generator under --memory-limit 2GB; day 2 is the median of {repeats}",
        *("Rows", "First load", "Per row", "Day 2", "Per row", "Slowest day 2", "Memory", "Store"),
    )
    for size in (rows // 10, rows):
        job = Job(directory)
        job.configure(generated(size, 1))
        first = job.run_within(2048, "run")
        job.save()
        job.configure(generated(size, 2))
        runs = []
        for _ in range(repeats):
            job.restore()
            runs.append(job.run_within(2048, "run"))
        second = median(runs)
        report = second.report()
        require_equal(
            "inserts and rows",
            (report["inserted"], report["read"]),
            (size // 400, size + size // 400 - report["deleted"]),
        )
        print_row(
            f"{size:,}",
            *(
                cell
                for run in (first, second)
                for cell in (f"{run.seconds:.1f} s", f"{run.seconds / size * 1e9:.0f} ns")
            ),
            f"{max(run.seconds for run in runs):.1f} s",
            f"{max(first.megabytes, second.megabytes):.0f} MB",
            f"{job.stored_bytes() / 1e9:.1f} GB",
        )


def run_tight(directory: Path, rows: int) -> None:
    generate(directory, rows)
    print_head(f"{rows:,} rows of Parquet, day 2 shuffled, once", "--memory-limit", "First load", "Day 2", "Memory")
    answers = []
    for limit in (1024, 256):
        job = Job(directory)
        runs = []
        for name in ("day1.parquet", "day2-shuffled.parquet"):
            job.configure(feed(name))
            runs.append(job.run_within(limit, "run"))
        answers.append(job.run("changes", "f").output)
        print_row(
            f"{limit} MB", *(f"{run.seconds:.1f} s" for run in runs), f"{max(run.megabytes for run in runs):.0f} MB"
        )
    require_equal("the changes", *map(hash, answers))
