"""The method log, where today's catalogue is not the one under which the log was written."""

import pytest

from tests.conftest import only
from tests.test_log import LOG
from tests.test_log_mysql import Followed
from tests.test_log_postgres import SLOTS, one, published


@only("postgres")
def test_a_key_that_is_enforced_only_now_loses_no_row(project, db):
    setup = ("create table t (n int primary key, id int not null)", "alter table t replica identity full")
    feeds = Followed(project, db, *setup, "insert into t values (1, 1)", settings='key = ["id"]')
    steps = ("insert into t values (2, 1)", "delete from t where n = 2", "create unique index on t (id)")
    assert feeds.compares_after("altered", *steps) == (0, 0, 0)
    assert feeds.reads_log_after("insert into t values (3, 3)") == (1, 0, 0)


SWAP = "alter table t rename a to x; alter table t rename b to a; alter table t rename x to b"


@only("postgres")
@pytest.mark.parametrize(
    ("do", "undo"),
    [
        (SWAP, SWAP),
        ("alter type state rename value 'open' to 'new'", "alter type state rename value 'new' to 'open'"),
        ("alter type pair add attribute j int", "alter type pair drop attribute j"),
    ],
)
def test_ddl_that_is_undone_alters_no_value(project, db, do, undo):
    types = ("create type state as enum ('open')", "create type pair as (i int)")
    table = "create table t (id int primary key, a text, b text, s state, p pair)"
    feeds = Followed(project, db, *types, table, "insert into t values (1, 'A', 'B', 'open', row(1))")
    assert feeds.compares_after("altered", do, "update t set id = id", undo) == (0, 0, 0)


@only("postgres")
@pytest.mark.parametrize(
    ("holds", "leave", "come_back"),
    [
        ("tables in schema public", "alter publication p drop {holds}", "alter publication p add {holds}"),
        ("table root", "alter publication p drop {holds}", "alter publication p add {holds}"),
        ("table root", "alter table root detach partition t", "alter table root attach partition t default"),
        (
            "tables in schema public",
            "alter table t set schema o; alter table root set schema o; set search_path = o",
            "alter table t set schema public; alter table root set schema public; reset search_path",
        ),
    ],
)
def test_a_table_that_left_a_publication_of_its_owner_for_a_while_loses_no_row(project, db, holds, leave, come_back):
    db.script("create schema o", "create table root (id int primary key) partition by list (id)")
    db.script("create table t partition of root default", f"create publication p for {holds}")
    project.configure(db.feed('delta = { method = "log", publication = "p" }'))
    project.run()
    db.execute("insert into t values (1)")
    assert project.expect([("I", 1)])["kind"] == "delta"
    db.script(leave.format(holds=holds), "insert into t values (2)", come_back.format(holds=holds))
    project.expect([("I", 2)])


@only("postgres")
def test_a_feed_that_was_never_green_leaves_no_slot(project, db):
    db.script("create table t (id int primary key, v text)", "insert into t values (1, 'x')")
    project.configure(db.feed(LOG + '\ntypes = { v = "int" }'))
    project.fails(3, ["does not fit"], "run")
    assert one(db, f"select count(*) {SLOTS}") == 1
    project.configure(db.feed())
    project.run()
    assert (one(db, f"select count(*) {SLOTS}"), published(db)) == (0, [])


@only("postgres")
def test_a_feed_takes_its_table_out_of_its_former_publication(project, db):
    db.execute("create table t (id int primary key)")
    for number, name in enumerate(("first", "second")):
        project.configure(db.feed(f'delta = {{ method = "log", publication = "{name}" }}'))
        db.insert("t", (number,))
        project.expect([("I", number)])
        assert db.execute("select pubname::text from pg_publication_tables").fetchall() == [(name,)]


@only("mariadb")
def test_a_cascade_from_a_parent_with_system_versioning_is_seen(project, db):
    parent = ("create table p (id int primary key) with system versioning", "insert into p values (1), (2)")
    child = "create table t (id int primary key, foreign key (id) references p (id) on delete cascade)"
    feeds = Followed(project, db, *parent, child, "insert into t values (1), (2)")
    assert feeds.compares_after("foreign key", "delete from p where id = 1") == (0, 0, 1)


@only("mariadb")
def test_an_update_that_is_analyzed_is_an_update(project, db):
    feeds = Followed(project, db, "create table t (id int primary key, v int)", "insert into t values (1, 0)")
    assert feeds.reads_log_after("analyze table t") == (0, 0, 0)
    assert feeds.compares_after("ANALYZE", "set binlog_format = MIXED", "analyze update t set v = 1") == (0, 1, 0)


@only("postgres")
def test_a_feed_that_was_never_green_keeps_no_slot_alive_and_drops_no_other(project, db):
    db.script("create table t (id int primary key)", "select pg_create_logical_replication_slot('theirs', 'pgoutput')")
    mistyped = '[feeds.{}]\nsource = {{ connection = "db", table = "none" }}\ndelta = {{ method = "log"{} }}\n'
    project.configure(db.feed(LOG) + mistyped.format("g", "") + mistyped.format("h", ', slot = "theirs"'))
    project.cli("run", status=3)
    project.configure(db.feed(LOG) + '[feeds.h]\nsource = { connection = "db", table = "t" }')
    project.cli("run")
    project.cli("retire", "f")
    assert db.execute(f"select slot_name::text {SLOTS}").fetchall() == [("theirs",)]
