"""Pointer methods, which must lose no row."""

import random
import sqlite3
import threading
import time
from contextlib import closing
from datetime import date, timedelta

import pytest

from tests.conftest import only
from tests.project import bag
from tools.served import eventually


def pointer(method, fields, more=""):
    return f'key = ["id"]\n[feeds.f.delta]\nmethod = "{method}"\nfields = {fields}\n{more}\n'


def at(moment):
    return "--as-of", moment


# A column type, and how it spells 11:00, 11:40, 11:50 and 12:00 UTC on one day.
SPELLINGS = {
    "native": (None, "2025-03-01 {}:{}:00"),
    "iso": ("varchar(30)", "2025-03-01T{}:{}:00Z"),
    "digits": ("varchar(30)", "20250301{}{}00"),
    "number": ("decimal(21,7)", "20250301{}{}00"),
}


@only("sqlite", "postgres", "postgres-odbc", "mysql", "mariadb")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_late_commit_inside_the_safety_interval_is_found(project, db, spelling):
    kind, form = SPELLINGS[spelling]
    db.execute(f"create table t (id int, at {kind or ('datetime' if db.family == 'mysql' else 'timestamp')})")
    db.insert("t", (1, form.format("11", "00")), (2, form.format("12", "00")), (3, None))
    project.configure(db.feed('columns = ["id"]\n' + pointer("timestamp", '["at"]')))
    assert "1 row with no stamp" in project.expect([("I", 1), ("I", 2), ("I", 3)], *at("2025-03-01T12:00Z"))["notes"][0]
    db.insert("t", (4, form.format("11", "30")), (5, form.format("11", "29")))
    assert " where " in project.run("--dry-run", *at("2025-03-09"))["sql"]
    assert project.expect([("I", 4)], *at("2025-03-09"))["read"] == 2
    db.execute("delete from t where id = 1")
    project.expect([("I", 5), ("D", 1)], "--full")


@only("sqlite", "postgres", "mysql", "mariadb")
def test_separate_date_and_time_across_daylight_saving_and_sap_midnight(project, db):
    db.execute("create table t (id int, d varchar(8), t varchar(6))")
    delta = pointer("timestamp", '[{ date = "d", time = "t" }]', 'timezone = "Europe/Berlin"\nsafety_lower = "5m"')
    project.configure(db.feed('columns = ["id"]\n' + delta))
    db.insert("t", (1, "20251026", "025500"), (2, "00000000", "000000"))
    project.expect([("I", 1), ("I", 2)], *at("2025-10-26T00:56Z"))
    db.insert("t", (3, "20251026", "020500"))  # ten minutes later: the clocks have gone back
    selection = project.expect([("I", 3)], *at("2025-10-26T01:06Z"))["selection"]
    assert "2025-10-26T00:50:00Z" in selection and "02:50:00 Europe/Berlin" in selection
    db.insert("t", (4, "20251027", "000400"))
    project.expect([("I", 4)], *at("2025-10-27T12:00Z"))
    db.insert("t", (5, "20251026", "240000"))
    project.expect([("I", 5)], *at("2025-10-27T13:00Z"))


@only("sqlite")
@pytest.mark.parametrize("declared", ["text", "datetime", ""])
def test_text_stamps_may_mix_digits_iso_and_offsets(project, db, declared):
    db.execute(f"create table t (id int, at {declared})")
    db.insert("t", (1, "20250301010000"))
    project.configure(db.feed('columns = ["id"]\n' + pointer("timestamp", '["at"]')))
    project.run(*at("2025-03-01T01:00Z"))
    db.insert("t", (2, "2025-02-28T20:00:00-05:00"), (3, "20250301"), (4, "2026-01-01 00:00:00"), (5, "20250228"))
    db.insert("t", (7, 20250302), (8, 20250301020000))
    project.expect([("I", 2), ("I", 3), ("I", 4), ("I", 7), ("I", 8)], *at("2025-03-02"))
    db.insert("t", (6, "31.12.2025"))
    project.fails(3, ['"at"', "31.12.2025", "`format`"], "run")


@only("sqlite", "postgres")
def test_each_field_can_use_its_own_index(project, db):
    db.script(
        "create table t (id int, created date, changed date)",
        "create index by_created on t (created)",
        "create index by_changed on t (changed)",
    )
    days = [str(date(2025, 3, 1) - timedelta(days=i)) for i in range(3000)]
    db.insert("t", *[(i, day, day) for i, day in enumerate(days)])
    db.execute("analyze")
    project.configure(db.feed(pointer("day", '["created", "changed"]')))
    project.run()
    explain = "explain query plan " if db.kind == "sqlite" else "explain "
    plan = str(db.execute(explain + project.run("--dry-run")["sql"]).fetchall())
    assert "by_created" in plan and "by_changed" in plan


def test_rows_past_the_upper_limit_are_held_not_deleted(project):
    project.file_feed(pointer("timestamp", '["at"]', 'safety_upper = "10m"\nsafety_lower = "0s"'))
    project.load("id,at\n1,20250301080000\n", *at("2025-03-01T09:00Z"))
    project.write("in.csv", "id,at\n1,20250301085500\n2,20250301085600\n")
    project.expect([], "--full", *at("2025-03-01T09:00Z"))
    project.expect([("U", "1", "20250301085500")], *at("2025-03-01T09:05Z"))
    project.expect([("I", "2", "20250301085600")], *at("2025-03-01T09:06Z"))


def test_a_red_request_or_a_stale_export_does_not_move_the_pointer(project):
    project.file_feed(pointer("day", '["day"]', 'safety_lower = "0d"'))
    project.load("id,day\n1,20250301\n", *at("2025-03-01"))
    project.run(*at("2025-03-20"))
    project.write("in.csv", "id,day\n2,20250320\n2,20250320\n")
    project.run(*at("2025-03-20"), status=3)
    project.write("in.csv", "id,day\n3,20250302\n")
    project.expect([("I", "3", "20250302")], *at("2025-03-21"))


@only("sqlite", "postgres", "mysql", "mariadb")
@pytest.mark.parametrize(("kind", "form"), [("bigint", "{}"), ("varchar(12)", "{:012}"), ("varchar(12)", "{}")])
def test_a_wild_counter_does_not_drag_the_pointer(project, db, kind, form):
    db.execute(f"create table t (id int, n {kind})")
    db.insert("t", *[(i, form.format(i)) for i in range(900, 1000)], (-1, form.format(999_999_999)))
    project.configure(db.feed('columns = ["id"]\n' + pointer("counter", '["n"]', "safety_lower = 5")))
    project.run()
    db.insert("t", (1000, form.format(1000)))
    assert project.expect([("I", 1000)])["read"] == 8


def test_a_counter_follows_a_real_jump_and_honours_an_upper_interval(project):
    def numbers(*values):
        return "id\n" + "".join(f"{n}\n" for n in values)

    project.file_feed(pointer("counter", '["id"]', "safety_lower = 0\nsafety_upper = 2"))
    assert project.load(numbers(*range(10)))["inserted"] == 8
    assert project.load(numbers(*range(10), *range(50_000, 52_000)))["inserted"] == 2000
    assert project.run()["read"] == 1


def test_reconciliation_comes_round_by_itself(project):
    project.file_feed(pointer("day", '["day"]', 'reconcile_every = "7d"'))
    project.load("id,day\n1,20250101\n2,20250301\n", *at("2025-03-01"))
    project.write("in.csv", "id,day\n2,20250301\n3,20250101\n")
    project.expect([], *at("2025-03-07"))
    project.write("in.csv", "id,day\n2,20250308\n3,20250101\n")
    report = project.expect([("D", "1", "20250101"), ("I", "3", "20250101"), ("U", "2", "20250308")], *at("2025-03-08"))
    assert "reconcile_every" in report["reason"] and report["missed"] == 2


@only("sqlite", "postgres")
def test_when_in_doubt_the_read_is_full(project, db):
    db.execute("create table t (id int, day varchar(8), v int)")
    db.insert("t", (1, "20200101", 1), (2, "20250301", 1))
    project.configure(db.feed(pointer("day", '["day"]')))
    project.run()
    db.script("alter table t add w int", "update t set w = 7 where id = 1")
    assert "new column" in project.expect([("U", 1, "20200101", 1, 7)])["reason"]
    assert project.expect([])["kind"] == "delta"
    project.cli("rollback", "f", "--to", 1)
    assert "rolled back" in project.expect([("U", 1, "20200101", 1, 7)])["reason"]
    project.configure(db.feed(pointer("day", '["day"]'), 'table = "t", where = "v = 1"'))
    assert "edited" in project.expect([])["reason"]
    db.execute("update t set v = 2 where id = 2")
    assert project.expect([("D", 2, "20250301", 1, None)])["kind"] == "delta"


@only("sqlite", "postgres", "mysql", "mariadb")
def test_a_repair_looks_keys_up_before_deleting(project, db):
    db.execute("create table t (id varchar(9), region varchar(9), day varchar(8))")
    db.insert(
        "t", *[(k, "EU", "20200101") for k in ("a", "A", "gone")], ("b", "US", "20200101"), ("z", "US", "20250301")
    )
    project.configure(db.feed('exclude = ["day"]\n' + pointer("day", '["day"]')))
    project.run()
    db.script("delete from t", "insert into t values ('a', 'US', '20200101'), ('A', 'EU', '20200101')")
    db.insert("t", ("new", "EU", "20200101"), ("unseen", "US", "20200101"))
    project.expect([("U", "a", "US"), ("D", "gone", "EU"), ("I", "new", "EU")], "--where", "region = 'EU'")


@pytest.mark.parametrize("kind", ["file", "command", "connection"])
def test_a_pointer_does_not_carry_over_to_another_source(project, kind):
    def read_from(name, rows):
        project.write(f"{name}.csv", "id,day\n" + "".join(f"{key},{day}\n" for key, day in rows))
        with closing(sqlite3.connect(project.dir / f"{name}.db", isolation_level=None)) as database:
            database.execute("create table t (id text, day text)")
            database.executemany("insert into t values (?, ?)", rows)
        source = {"file": f'"{name}.csv"', "command": f'["cat", "{name}.csv"]', "connection": '"db", table = "t"'}[kind]
        project.configure(
            f'[connections.db]\nurl = "sqlite:{name}.db"\n[feeds.f]\nsource = {{ {kind} = {source} }}\n'
            + pointer("day", '["day"]')
        )

    read_from("test", [("1", "20250301")])
    project.run()
    read_from("live", [("1", "20250301"), ("2", "20200101")])
    assert "edited" in project.expect([("I", "2", "20200101")])["reason"]
    assert project.expect([])["kind"] == "delta"


def test_a_keyless_pointer_needs_append_only(project):
    delta = '[feeds.f.delta]\nmethod = "day"\nfields = ["day"]'
    project.write("in.csv", "day\n20250301\n20250301\n")
    project.file_feed(delta)
    project.fails(2, ["append_only"], "run")
    project.file_feed("append_only = true\n" + delta)
    project.run()
    project.write("in.csv", "day\n20250301\n20250301\n20250301\n")
    project.expect([("I", "20250301")])


@pytest.mark.parametrize("without", ['exclude = ["day"]', 'ignore = ["day"]', 'columns = ["v"]'])
def test_a_keyless_pointer_needs_its_stamp_in_the_row(project, without):
    project.file_feed(f'append_only = true\n{without}\ndelta = {{ method = "day", fields = ["day"] }}')
    project.write("in.csv", "v,day\nx,20250301\n")
    project.fails(2, ['stamp "day"'], "run")


@only("sqlite", "postgres")
@pytest.mark.parametrize("in_file", [False, True])
def test_a_row_outside_where_does_not_delete_one_with_the_same_key(project, db, in_file):
    def change(sql):
        db.execute(sql)
        project.write("in.csv", "client,id,day\n" + "".join(",".join(row) + "\n" for row in db.rows("select * from t")))

    where = "where = \"client = '100'\""
    db.execute("create table t (client varchar(3), id varchar(3), day varchar(8))")
    db.insert("t", ("100", "1", "20200101"), ("200", "1", "20200101"), ("100", "2", "20200101"))
    change("insert into t values ('100', '3', '20250301')")
    if in_file:
        project.file_feed(pointer("day", '["day"]'), where)
    else:
        project.configure(db.feed(pointer("day", '["day"]'), f'table = "t", {where}'))
    project.run()
    change("update t set day = '20250302', client = '300' where client = '200' or id = '2'")
    assert project.expect([("D", "100", "2", "20200101")])["kind"] == "delta"
    project.expect([], "--where", "day = '20250302'")


@only("sqlite")
@pytest.mark.parametrize(("declared", "types", "other"), [("text", 'types = { id = "int" }', "'07'"), ("", "", "7")])
def test_nor_does_one_whose_primary_key_is_only_spelled_differently(project, db, declared, types, other):
    db.execute(f"create table t (id {declared} primary key, client text, day text)")
    db.execute("insert into t values ('7', '100', '20200101'), ('8', '100', '20250301')")
    project.configure(db.feed(f"{types}\n" + pointer("day", '["day"]'), """table = "t", where = "client = '100'" """))
    project.run()
    db.execute(f"insert into t values ({other}, '200', '20250302')")
    assert project.expect([])["kind"] == "delta"


def test_a_pointer_cannot_pick_the_first_copy(project):
    project.file_feed('on_duplicate = "first"\n' + pointer("day", '["day"]'))
    project.write("in.csv", "id,day\n1,20250301\n")
    project.fails(2, ["earlier copies"], "run")


def test_a_command_gets_the_limits(project):
    script = "echo $ANYDELTA_KIND $ANYDELTA_LOWER $ANYDELTA_UPPER >> log; echo id,at; echo 1,20250301080000"
    project.configure(
        f'[feeds.f]\nsource = {{ command = ["sh", "-c", "{script}"] }}\n' + pointer("timestamp", '["at"]')
    )
    project.run(*at("2025-03-01T09:00Z"))
    project.run(*at("2025-03-01T10:00Z"))
    assert (project.dir / "log").read_text().splitlines() == [
        "full 2025-03-01T09:00:00Z",
        "delta 2025-03-01T07:30:00Z 2025-03-01T10:00:00Z",
    ]


@only("postgres", "postgres-odbc", "mysql", "mariadb")
def test_concurrent_writers_with_long_transactions_lose_nothing(project, db):
    now, stamp = ("now()", "timestamptz") if db.product == "postgres" else ("now(6)", "timestamp(6)")
    db.execute(f"create table t (id int primary key, v int, at {stamp})")
    db.execute(f"insert into t values (-1, 0, {now})")
    project.configure(db.feed('columns = ["id", "v"]\n' + pointer("timestamp", '["at"]', 'safety_lower = "5m"')))
    project.run()
    stop = threading.Event()

    def write(writer):
        rng = random.Random(writer)
        with db.connect() as connection:
            for n in range(10_000):
                db.execute("begin", on=connection)
                db.execute(f"insert into t values ({n * 3 + writer}, 0, {now})", on=connection)
                db.execute(
                    f"update t set v = v + 1, at = {now} where id = {rng.randint(0, n) * 3 + writer}", on=connection
                )
                stop.wait(rng.choice([0, 0.01, 0.4]))
                db.execute("commit", on=connection)
                if stop.is_set():
                    return

    # This one is stamped before every run and commits after nearly all of them.
    db.script("begin", f"insert into t values (-2, 0, {now})")
    writers = [threading.Thread(target=write, args=(n,)) for n in range(3)]
    for writer in writers:
        writer.start()
    for _ in range(12):
        assert project.run()["kind"] == "delta"
        time.sleep(0.05)
    db.execute("commit")
    stop.set()
    for writer in writers:
        writer.join()
    project.run()
    assert project.image() == db.rows("select id, v from t") != bag([])


@only("postgres")
def test_an_infinite_stamp_is_a_future_stamp(project, db):
    db.execute("create table t as select 1 id, now() at")
    project.configure(db.feed('columns = ["id"]\n' + pointer("timestamp", '["at"]')))
    project.run()
    db.execute("insert into t values (2, 'infinity')")
    project.expect([("I", 2)])


def test_files_that_are_read_once_cannot_hold_rows_back(project):
    delta = 'key = ["id"]\ndelta = { method = "timestamp", fields = ["at"], safety_upper = "10m" }'
    project.file_feed(delta, 'pick = "each"', name="in-*.csv")
    project.fails(2, ["safety_upper", "each"], "run")


@only("sqlite")
@pytest.mark.parametrize(
    ("method", "first", "later", "more"),
    [
        ("timestamp", "20250304 090000", "20250304 100000", ""),
        ("timestamp", " 2025-03-04 09:00", " 2025-03-04 10:00", ""),
        ("timestamp", "2025-03-04 09:00", "2025-03-04 10:00", 'format = "YYYYMMDD hh:mm"'),
        ("counter", "   500", "   501", ""),
    ],
)
def test_text_that_does_not_sort_as_expected_is_not_selected_by_order(project, db, method, first, later, more):
    db.execute("create table t (id int, s text)")
    project.configure(db.feed(pointer(method, '["s"]', more)))
    for key, stamp in enumerate((first, later, later)):
        db.insert("t", (key, stamp))
        assert project.expect([("I", key, stamp)])["kind"] == ("delta" if key else "full")


@only("postgres")
def test_a_counter_does_not_pass_a_change_to_a_range_that_was_read_before(project, db):
    db.script(
        "create table t as select i id, i s from generate_series(1, 32) i",
        "create function gate(i int) returns int stable language plpgsql as"
        " $$begin if i = 16 then perform pg_advisory_xact_lock_shared(1); end if; return 0; end$$",
        "select pg_advisory_lock(1)",
    )
    source = 'query = "select id, s, gate(id) g from t", split_by = "id"'
    project.configure(db.feed(pointer("counter", '["s"]'), source).replace("[feeds.f]", "max_parallel = 1\n[feeds.f]"))
    with project.start("run") as first:
        eventually(lambda: db.rows("select 1 from pg_locks where locktype = 'advisory' and not granted"))
        db.script("update t set s = 33 where id = 1", "insert into t select i, i from generate_series(34, 200) i")
        db.execute("select pg_advisory_unlock(1)")
    assert first.returncode == 0 and project.run()["kind"] == "delta"
    assert project.image() == db.rows("select id, s, 0 from t")


def test_a_counter_holds_back_from_its_highest_value_across_a_gap(project):
    project.file_feed(pointer("counter", '["id"]', "safety_upper = 2"))
    project.load("id\n1\n2\n1001\n1002\n1003\n")
    assert project.image() == bag([("1",), ("2",), ("1001",)])


def test_a_command_is_asked_for_all_rows_in_a_repair(project):
    project.write("export.sh", 'echo id; [ "$ANYDELTA_KIND" != full ] || echo 1')
    project.configure('[feeds.f]\nsource = { command = ["sh", "export.sh"] }\n' + pointer("counter", '["id"]'))
    project.run()
    assert project.expect([], "--where", "id = '1'")["read"] == 1
