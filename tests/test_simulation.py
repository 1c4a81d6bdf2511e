"""The simulation in tests/simulation: fixed seeds, and proof that it can fail."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.project import BINARY, ROOT

SIMULATION = Path(BINARY).with_name("simulation")
BUILD = SIMULATION.parent.parent

PLANTED_BUGS = {
    "a row file is not synced": ("store/row_file.cc", "flush(area_.durable)", "flush(false)"),
    "the directory is not synced before a commit": (
        "store/feed_store.cc",
        "  store_.disk->sync_directory(area_.directory);\n  catalog_->transaction",
        "catalog_->transaction",
    ),
    "a commit has two steps": (
        "store/feed_store.cc",
        "catalog_->save(feed);",
        "catalog_->save(feed); }); catalog_->transaction([&] {",
    ),
    "the pointer moves before the commit": (
        "engine/run.cc",
        "if (next) next->state = request.state;",
        "if (next) { next->state = request.state; auto early = writer_.feed(); early.state = request.state; writer_.commit(early, {}); }",
    ),
    "the safety interval is left out": (
        "methods/pointer.cc",
        "lower_ = *pointer_ - settings_.safety_lower;",
        "lower_ = *pointer_;",
    ),
    "a target's position commits ahead of its rows": (
        "delivery/table_target.cc",
        "fill(table, writer);",
        "database_->commit(); database_->begin(true); fill(table, writer);",
    ),
    "a delivered file is not synced": (
        "connectors/file/file_system.cc",
        "fsync(local->file_descriptor()) != 0",
        "local->file_descriptor() < 0",
    ),
    "a directory that exists is taken for durable": ("base/disk.cc", 'settle_directory(directory + "/..")', "{}"),
    "a manifest that exists is taken for durable": (
        "delivery/directory_target.cc",
        "settle_directory(settings_.directory);",
        "",
    ),
    "a SQLite commit that shows is taken for durable": (
        "connectors/sql/sqlite.cc",
        "if (options.writes_file) settle_directory(",
        "if (false) settle_directory(",
    ),
    "an edit of `where` goes unnoticed": ("engine/settings_digests.cc", "parts{rules.where,", "parts{"),
    "another client's row deletes ours": (
        "engine/extraction.cc",
        "read.method = confirm_leavers(std::move(read.method));",
        ";",
    ),
    "a repair looks up no key": ("methods/repair.cc", "start(stored_.missing())", "start({})"),
    "a rebuilt directory is read as changes": (
        "engine/upstream.cc",
        "whole_image = place.request == manifest.image && !merges_;",
        "whole_image = false;",
    ),
    "housekeeping forgets the targets": ("engine/housekeeping.cc", "taken = std::min(taken, position);", ""),
}
FIRST_SEED_OF_RETRIES = 1_000_000
SHOWN_BY_RETRIES = ("a manifest that exists is taken for durable", "a SQLite commit that shows is taken for durable")


def simulate(first, count, program=SIMULATION):
    env = os.environ | {"TMPDIR": "/dev/shm"}
    return subprocess.run([program, str(first), str(count)], env=env, capture_output=True, text=True, errors="replace")


@pytest.mark.parametrize("first", [0, 400])
def test_no_promise_breaks(first):
    done = simulate(first, 400)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout.count("fault: "), done.stdout.count("method ")) == (4, 8)


def test_no_second_try_breaks_a_promise():
    done = simulate(FIRST_SEED_OF_RETRIES, 100)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "fault: kill" in done.stdout


def test_a_seed_always_tells_the_same_story():
    for seed in range(10):
        assert simulate(seed, 1).stdout == simulate(seed, 1).stdout != simulate(seed + 1, 1).stdout


@pytest.mark.skipif(BUILD.name != "release", reason="planting a bug tells nothing new under a sanitizer")
@pytest.mark.parametrize("bug", PLANTED_BUGS)
def test_a_planted_bug_is_caught(bug, tmp_path):
    """Links the simulation once more, with one edited source file ahead of the engine."""
    name, right, wrong = PLANTED_BUGS[bug]
    source = (ROOT / "src" / name).read_text()
    assert source.count(right) == 1
    (tmp_path / "planted.cc").write_text(source.replace(right, wrong))
    link = subprocess.run(
        ["ninja", "-C", BUILD, "-t", "commands", "-s", "bin/simulation"], check=True, capture_output=True, text=True
    )
    words = [word for word in shlex.split(link.stdout.split("&&")[1]) if "dependency-file" not in word]
    words[words.index("bin/simulation")] = tmp_path / "simulation"
    flags = [
        "-O0",
        "-std=c++20",
        f"-I{ROOT}/src",
        f"-I{ROOT}/build/env/build/include",
        "-c",
        "-o",
        tmp_path / "planted.o",
    ]
    subprocess.run([words[0], *flags, tmp_path / "planted.cc"], check=True)
    subprocess.run([words[0], tmp_path / "planted.o", *words[1:]], cwd=BUILD, check=True)
    # It stops at the first seed that fails.
    done = simulate(FIRST_SEED_OF_RETRIES if bug in SHOWN_BY_RETRIES else 0, 20_000, tmp_path / "simulation")
    assert done.returncode == 1 and " fails: " in done.stdout
