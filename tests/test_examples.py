"""The examples that the manual points to."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.project import BINARY, ROOT


def play(script):
    env = os.environ | {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"}
    return subprocess.run([ROOT / "examples" / script], env=env, check=True, capture_output=True, text=True).stdout


def test_the_demo_ends_in_a_cube():
    assert play("demo/demo.sh").split()[-9:] == ["North", "6500.00", "1", "South", "42.00", "1", "West", "1350.50", "2"]


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("image-table", ["1 updated, 1 deleted (delta", "D,02,001\nA,02,300\n", "D,03,023\n"]),
        (
            "db-connect",
            ["1 inserted, 0 updated, 0 deleted (delta, 2 rows read", "changed_at\nI,3,300,2025-03-01 11:50:00\n$"],
        ),
        (
            "pseudo-delta",
            ["(delta, 2 rows read", "AEDAT\nU,1,11,20240105,20250302\n\n", "AEDAT\nD,2,20,20240610,00000000\n"],
        ),
        ("generic-delta", ["RECORDMODE,id,amount,change_no,REQUEST,RECORD\nX,2,-200,2,2,1\n,2,250,3,2,2\n"]),
    ],
)
def test_the_recipes_for_bw(name, steps):
    output = play(f"{name}/story.sh")
    assert [step for step in steps if step not in output] == [], output


def test_the_example_of_the_api_runs_on_the_shared_library(tmp_path):
    shutil.copytree(ROOT / "examples/demo", tmp_path, dirs_exist_ok=True)
    example = [Path(BINARY).with_name("api_example"), tmp_path / "anydelta.toml"]
    for day in ("monday", "tuesday"):
        shutil.copy(tmp_path / f"{day}.csv", tmp_path / "orders.csv")
        output = subprocess.run([*example, "orders"], check=True, capture_output=True, text=True).stdout
    assert output == "U 0001 amount: 9000.00 -> 6500.00\nU 0002 region: North -> West\nI 0005\nD 0003\n"
    assert subprocess.run([*example, "no-such-feed"], capture_output=True).returncode == 2


def test_the_planning_story():
    output = play("sac/story.sh")
    key = "public.Plan|A000000|203101"
    steps = [
        "508 inserted",
        "0 inserted, 1 updated, 0 deleted (delta, 1 row read",
        f"{key}|6500000.0000000|A|2",
        "9000000.0000000 → 6500000.0000000",
        "0 updated, 1 deleted",
        f"{key}||D|3",
        "\n507\n",
        f"I|{key}|9000000.0000000|1\nU|{key}|6500000.0000000|2\nD|{key}|6500000.0000000|3",
        "X,public.Plan,A000000,203101,-9000000.0000000,2",
    ]
    places = [output.index(step) for step in steps]
    assert places == sorted(places)
