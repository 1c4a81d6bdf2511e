"""DDL that runs beside a read of PostgreSQL, or that changes values between two reads."""

from contextlib import closing

import pytest

from tests.conftest import only
from tools.served import eventually


def someone_waits(db):
    return db.rows("select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'")


@only("postgres", "postgres-odbc")
@pytest.mark.parametrize("method", ["snapshot", "checksum"])
@pytest.mark.parametrize("source", ['table = "t"', 'query = "select id, p.id p from u left join p2 p using (id)"'])
def test_a_table_that_is_emptied_and_filled_while_a_run_waits_loses_no_row(project, db, method, source):
    db.script("create table t (id int primary key) partition by list (id)", "create table p1 partition of t default")
    db.script("create table p2 partition of t for values in (2)", "insert into t values (1), (2)")
    db.execute("create table u as table t")
    project.configure(db.feed(f'key = ["id"]\ndelta = {{ method = "{method}" }}', source))
    project.run()
    with closing(db.connect()) as loader:
        db.execute("begin; truncate p2; insert into p2 values (2)", on=loader)
        with project.start("run") as run:
            eventually(lambda: someone_waits(db))
            db.execute("commit", on=loader)
    assert (run.returncode, project.rows("changes", "f")) == (0, [])


@only("postgres")
def test_ranges_and_an_alter_table_do_not_wait_for_each_other(project, db):
    db.script(
        "create table t as select generate_series(1, 32) id",
        "create function gate(i int) returns int stable language plpgsql as"
        " $$begin perform pg_advisory_xact_lock_shared(1); return 0; end$$",
        "select pg_advisory_lock(1)",
    )
    source = 'query = "select id, gate(id) g from t", split_by = "id"'
    project.configure(db.feed('key = ["id"]', source).replace("[feeds.f]", "max_parallel = 1\n[feeds.f]"))
    with project.start("run") as run:
        eventually(lambda: someone_waits(db))
        holders = db.rows("select count(*) from pg_locks where relation = 't'::regclass")
        db.execute("select pg_advisory_unlock(1)")
    assert (run.returncode, list(holders)) == (0, [(1,)])


@only("mysql", "mariadb")
def test_checksum_sees_the_same_bytes_in_another_character_set(project, db):
    db.script("create table t (id int primary key, s varchar(9) charset latin1)", "insert into t values (1, 'Ã©')")
    project.configure(db.feed('delta = { method = "checksum" }'))
    project.run()
    db.script("alter table t modify s varbinary(9)", "alter table t modify s varchar(9) charset utf8mb4")
    project.expect([("U", 1, "é")])


@only("postgres")
def test_triggers_see_a_new_label_deep_inside_a_type(project, db):
    db.script("create type e as enum ('a')", "create domain d as e", "create table t (id int primary key, v d[])")
    db.execute("insert into t values (1, '{a}')")
    project.configure(db.feed('delta = { method = "change_table" }'))
    project.cli("trigger", "install", "f")
    project.run()
    db.execute("alter type e rename value 'a' to 'b'")
    project.expect([("U", 1, "{b}")])


@only("postgres")
def test_pushdown_works_beside_a_publication_for_all_tables(project, db):
    db.script("create publication p for all tables", "create table t (id int primary key)", "insert into t values (1)")
    project.configure(db.feed('delta = { method = "pushdown" }'))
    project.run()
    for key in (2, 3):
        db.execute(f"update t set id = {key}")
        report = project.expect([("D", key - 1), ("I", key)])
        assert (report["kind"], report["notes"]) == ("delta", [])
