"""A clock that steps either way costs at most a full read."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.conftest import only
from tests.project import ROOT
from tests.test_health import health


def pointer(method="timestamp", more=""):
    return f'key = ["id"]\ndelta = {{ method = "{method}", fields = ["at"]{more} }}'


def logged(project):
    """The requests whose changes can still be read."""
    numbers = [request["request"] for request in project.json("requests", "f")]
    return [n for n in numbers if project.start("changes", "f", "--request", n).wait() == 0]


@pytest.mark.parametrize("method", ["timestamp", "day"])
def test_a_pointer_that_a_wrong_clock_put_ahead_costs_one_full_read(project, method):
    project.file_feed(pointer(method))
    project.load("id,at\n1,2036-01-01\n2,2026-06-01\n", "--as-of", "2036-01-02")
    project.write("in.csv", "id,at\n1,2036-01-01\n2,2026-06-20\n")
    assert "clock has gone back" in project.expect([("U", "2", "2026-06-20")], "--as-of", "2026-06-21")["reason"]
    project.write("in.csv", "id,at\n1,2036-01-01\n2,2026-06-22\n")
    assert project.expect([("U", "2", "2026-06-22")], "--as-of", "2026-06-23")["kind"] == "delta"


def test_a_row_stamped_while_the_clock_was_behind_is_found(project):
    project.file_feed(pointer())
    project.load("id,at\n1,2026-06-01T07:00:00\n", "--as-of", "2026-06-01T10:00:00Z")
    assert project.run("--as-of", "2026-06-01T09:45:00Z")["kind"] == "delta"
    project.write("in.csv", "id,at\n1,2026-06-01T07:00:00\n2,2026-06-01T06:00:00\n")
    project.expect([("I", "2", "2026-06-01T06:00:00")], "--as-of", "2026-06-01T08:00:00Z")


@pytest.mark.parametrize(
    ("then", "kind"),
    [("2026-06-02T01:59:58Z", "full"), ("2026-06-01T23:00:00Z", "delta"), ("2026-05-01T02:00:00Z", "full")],
    ids=["two seconds early", "three hours early", "gone back"],
)
def test_when_a_reconcile_is_due(project, then, kind):
    project.file_feed(pointer("counter", ', reconcile_every = "1d"'))
    project.load("id,at\n1,1\n", "--as-of", "2026-06-01T02:00:00Z")
    assert project.run("--as-of", then)["kind"] == kind


@only("sqlite", "postgres")
def test_an_entry_from_the_future_hides_no_later_one(project, db):
    db.script("create table t (id int primary key, v int)", "create table log (id int, at timestamp)")
    db.script("insert into t values (1, 1), (2, 2)", "insert into log values (1, '2025-01-01 00:00:00')")
    project.configure(db.feed('delta = { method = "change_table", table = "log", sequence = "at" }'))
    db.execute("insert into log values (1, '2036-01-01 00:00:00')")
    project.run("--as-of", "2025-01-02")
    db.script("update t set v = 20 where id = 2", "insert into log values (2, '2025-01-03 00:00:00')")
    assert project.expect([("U", 2, 20)], "--as-of", "2025-01-04")["kind"] == "delta"


def test_one_run_in_the_future_expires_nothing_and_blocks_no_expiry(project):
    project.file_feed('key = ["id"]\nkeep = "3d"')
    for n, day in enumerate(["2026-06-01", "2026-06-02", "2036-01-01", "2026-06-03"]):
        project.load(f"id\n{n}\n", "--as-of", day)
    assert logged(project) == [1, 2, 3, 4]
    project.load("id\n9\n", "--as-of", "2026-06-20")
    assert logged(project) == [5]


def test_versions_that_the_first_release_dated_ahead_do_not_drag_new_ones_along(project):
    shutil.copytree(ROOT / "tests/stores/wrong-clock-1", project.dir, dirs_exist_ok=True)
    project.load("id,n\n1,4\n", "--as-of", "2026-01-04")
    with closing(sqlite3.connect(project.dir / "target.db")) as target:
        versions = target.execute("select n, _valid_from, _valid_to from versions order by n").fetchall()
    assert versions[-1] == ("4", "2026-01-04T00:00:00Z", None)
    assert {stamp[:4] + stamp[-1] for _, *stamps in versions for stamp in stamps if stamp} == {"2026Z"}


def test_a_monthly_feed_keeps_last_month_by_default(project):
    project.file_feed()
    for month in range(1, 6):
        project.load(f"id\n{month}\n", "--as-of", f"2026-0{month}-01")
    assert logged(project) == [3, 4, 5]


def test_a_request_from_the_future_is_not_fresh(project):
    project.file_feed()
    project.load("id\n1\n", "--as-of", "2100-01-01")
    assert health(project) == {"f": "waiting"}
    project.cli("status", "--max-age", "1d", status=3)
    project.run()
    assert health(project) == {"f": "ok"}
