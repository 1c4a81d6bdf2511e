"""The column that tells when a row of a table was last written."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.conftest import only
from tests.test_target_rules import MODES, NUMBERS, target

STAMPED = 'loaded_at = "_loaded_at"\n'
FEED = 'key = ["id"]\nmeasures = ["n"]\n' + NUMBERS


def stamps(db, table):
    """In UTC, with the id of each row."""
    rows = db.execute(f"select id, _loaded_at from {table}").fetchall()
    parsed = [(key, datetime.fromisoformat(at) if isinstance(at, str) else at) for key, at in rows]
    return [(key, at if at.tzinfo else at.replace(tzinfo=UTC)) for key, at in parsed]


@only("sqlite", "postgres", "postgres-odbc", "mysql", "mariadb")
def test_the_rows_after_the_newest_stamp_are_those_that_were_written_since(project, db):
    more = {"additive": 'group_by = ["id"]', "mirror": 'date_format = "YYYYMMDD"'}
    targets = "".join(target(mode, STAMPED + more.get(mode, "")) for mode in MODES)
    keyless = f'[feeds.bag]\nsource = {{ file = "in.csv" }}\n{NUMBERS}' + target(more=STAMPED, feed="bag", name="bag")
    project.file_feed(FEED, more=db.stanza + targets + keyless)
    project.write("in.csv", "id,n\n1,1\n2,2\n3,3\n")
    before = datetime.now(UTC)
    project.cli("run", "--as-of", "2020-01-01")
    newest = {table: max(at for _, at in stamps(db, table)) for table in (*MODES, "bag")}
    assert all(before <= at <= datetime.now(UTC) for at in newest.values())
    project.write("in.csv", "id,n\n1,1\n2,5\n4,4\n")
    project.cli("run")
    assert {table: sorted(key for key, at in stamps(db, table) if at > newest[table]) for table in newest} == {
        **{table: [2, 4] for table in ("mirror", "additive", "bag")},
        **{table: [2, 3, 4] for table in ("upsert", "history")},
        "scd2": [2, 2, 3, 4],
    }
    project.cli("verify")


@only("sqlite", "postgres", "mysql")
def test_it_joins_a_running_target_and_never_goes_back(project, db):
    project.file_feed(FEED, more=db.stanza + target())
    project.load("id,n\n1,1\n2,2\n")
    project.file_feed(FEED, more=db.stanza + target(more=STAMPED))
    project.run()
    assert len({at for _, at in stamps(db, "mirror")}) == 1
    zone = "" if db.product == "mysql" else "Z"
    db.execute(f"update mirror set _loaded_at = '2099-01-01T00:00:00.000000{zone}' where id = 1")
    project.load("id,n\n1,1\n2,3\n")
    assert dict(stamps(db, "mirror"))[2] == datetime(2099, 1, 1, tzinfo=UTC) + timedelta(microseconds=1)
    project.cli("resend", "mirror")
    assert all(at <= datetime.now(UTC) for _, at in stamps(db, "mirror"))


@only("sqlite", "postgres")
def test_a_baseline_leaves_it_out(project, db):
    db.script("create table mirror (id int, n int, _loaded_at timestamp)", "insert into mirror (id, n) values (1, 1)")
    project.file_feed(FEED, more=db.stanza + target(more=STAMPED))
    project.write("in.csv", "id,n\n1,1\n2,2\n")
    project.run("--baseline", "--from", "mirror")
    project.expect([("I", 2, 2)])
    assert sorted(key for key, _ in stamps(db, "mirror")) == [1, 2]


@only("postgres")
def test_a_name_that_is_taken_and_a_coarse_column_are_refused(project, db):
    project.write("in.csv", "id,n\n1,1\n")
    project.file_feed(FEED, more=db.stanza + target(more='loaded_at = "N"'))
    project.fails(5, ['`loaded_at` names the column "N"'], "run")
    db.execute("create table mirror (id int, n int, _loaded_at timestamp(0))")
    project.file_feed(FEED, more=db.stanza + target(more=STAMPED))
    project.fails(5, ["microseconds", "timestamptz"], "run")


@pytest.mark.parametrize(
    ("place", "words"), [('directory = "out"', "goes with `connection`"), ('connection = "c"\ntable = "t"', "Trino")]
)
def test_other_kinds_of_target_refuse_it(project, place, words):
    cluster = '[connections.c]\nurl = "trino://127.0.0.1:1/lake/raw"\n'
    project.file_feed(more=f'{cluster}[targets.t]\nfeed = "f"\n{place}\n{STAMPED}')
    project.fails(2, ["loaded_at", words], "run")


@only("sqlite")
def test_stamps_that_are_text_sort_in_the_order_of_time(project, db):
    project.file_feed(FEED, more=db.stanza + target("history", STAMPED))
    project.load("id,n\n1,0\n")
    db.execute("update history set _loaded_at = '2999-01-01T00:00:00.999998Z'")
    for n in (1, 2, 3):
        project.load(f"id,n\n1,{n}\n")
    assert db.execute("select n from history order by _loaded_at desc, n").fetchall() == [(3,), (2,), (1,), (0,)]
