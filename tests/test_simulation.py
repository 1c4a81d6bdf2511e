"""The simulation in tests/simulation: fixed seeds, and proof that it can fail."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.project import BINARY, ROOT

SIMULATION = Path(BINARY).with_name("simulation")
BUILD = SIMULATION.parent.parent

PLANTED_BUGS = sorted(
    {name for path in (ROOT / "src").rglob("*.cc") for name in re.findall(r'is_planted\("(.+?)"\)', path.read_text())}
)
FIRST_SEED_OF_RETRIES = 1_000_000
SHOWN_BY_RETRIES = (
    "existing Delta commit taken for durable",
    "existing folder taken for durable",
    "existing manifest taken for durable",
    "visible SQLite commit taken for durable",
)


def simulate(first, count, bug=""):
    env = os.environ | {"TMPDIR": "/dev/shm", "PLANTED_BUG": bug}
    return subprocess.run(
        [SIMULATION, str(first), str(count)], env=env, capture_output=True, text=True, errors="replace"
    )


@pytest.mark.parametrize("first", [0, 400])
def test_no_promise_breaks(first):
    done = simulate(first, 400)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout.count("fault: "), done.stdout.count("method ")) == (4, 8)
    assert "pairs of commands: " in done.stdout and "files meddled with: " in done.stdout
    assert "done: erase: " in done.stdout and "images that end with slices: " in done.stdout


def test_no_second_try_breaks_a_promise():
    done = simulate(FIRST_SEED_OF_RETRIES, 100)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "fault: kill" in done.stdout


def test_a_seed_always_tells_the_same_story():
    for seed in range(10):
        assert simulate(seed, 1).stdout == simulate(seed, 1).stdout != simulate(seed + 1, 1).stdout


def test_the_planted_bugs_are_found_in_the_source():
    assert len(PLANTED_BUGS) >= 23 and set(SHOWN_BY_RETRIES) <= set(PLANTED_BUGS)


@pytest.mark.skipif(BUILD.name != "release", reason="planting a bug tells nothing new under a sanitizer")
@pytest.mark.parametrize("bug", PLANTED_BUGS)
def test_a_planted_bug_is_caught(bug):
    # It stops at the first seed that fails.
    done = simulate(FIRST_SEED_OF_RETRIES if bug in SHOWN_BY_RETRIES else 0, 20_000, bug)
    assert done.returncode == 1 and " fails: " in done.stdout
