"""Timing of whole processes, and scratch projects for them to run in."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ANYDELTA = ROOT / "build/release/bin/anydelta"
PEERS = ROOT / "build/env/peers/bin"


@dataclass
class Measured:
    seconds: float
    megabytes: float
    output: str

    def report(self) -> dict[str, Any]:
        return dict(json.loads(self.output.splitlines()[-1]))


def measure(command: Sequence[str | Path], directory: Path, script: str = "") -> Measured:
    """Wall time and peak resident memory, mapped files included."""
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as sink:
        source.write(script)
        source.seek(0)
        begun = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdin=source, stdout=sink)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - begun
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise RuntimeError(f"{command[0]} exited with status {process.returncode}")
        sink.seek(0)
        return Measured(seconds, usage.ru_maxrss / 1024, sink.read())


def median(runs: Iterable[Measured]) -> Measured:
    """The median time, with the highest memory."""
    done = list(runs)
    return Measured(statistics.median(r.seconds for r in done), max(r.megabytes for r in done), done[-1].output)


def timed(work: Callable[[], object]) -> float:
    begun = time.perf_counter()
    work()
    return time.perf_counter() - begun


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise RuntimeError(f"{what}: anydelta has {ours}, and the other side {theirs}")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


class Job:
    """A project with one feed, whose store can be put back to a saved state."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.store = directory / ".anydelta"
        self.saved = directory / "saved"
        for old in (self.store, self.saved):
            shutil.rmtree(old, ignore_errors=True)

    def configure(self, toml: str) -> None:
        (self.directory / "anydelta.toml").write_text(toml)

    def run(self, *args: str) -> Measured:
        return measure([ANYDELTA, *args, "--json", "--quiet"], self.directory)

    def save(self) -> None:
        self.store.rename(self.saved)
        self.restore()

    def restore(self) -> None:
        shutil.rmtree(self.store, ignore_errors=True)
        # Data files never change, so a link is as good as a copy.
        shutil.copytree(self.saved, self.store, copy_function=os.link, ignore=shutil.ignore_patterns("*.sqlite"))
        shutil.copy(self.saved / "catalog.sqlite", self.store)
        os.sync()

    def run_from_saved(self, *args: str) -> Measured:
        self.restore()
        return self.run(*args)
