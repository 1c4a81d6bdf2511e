"""Triggers with their shadow table, and an application's own table of change pointers."""

from contextlib import closing

import pytest

from tests.conftest import only
from tests.project import bag

every_database = only("sqlite", "postgres", "mysql", "mariadb")


@pytest.fixture
def logged(project, db):
    db.execute("create table t (id int primary key, v int)")
    db.insert("t", (1, 1), (2, 2), (3, 3))
    project.configure(db.feed('delta = { method = "change_table", table = "log" }'))
    project.cli("trigger", "install", "f")
    project.run()


@every_database
def test_status_counts_entries_and_remove_leaves_nothing(project, db, logged):
    db.execute("insert into t values (4, 4)")
    assert project.json("trigger", "status", "f") == [
        {"feed": "f", "table": "log", "installed": True, "pending": 1, "error": None}
    ]
    project.cli("trigger", "install", "f")
    assert project.expect([("I", 4, 4)])["read"] == 1
    assert db.rows("select * from log") == bag([])
    project.cli("trigger", "remove", "f")
    assert [table["name"].split(".")[-1] for table in project.json("discover", "db")] == ["t"]
    project.fails(3, ["anydelta trigger install"], "trigger", "status", "f")
    db.execute("delete from t where id = 1")
    assert "trigger install" in project.expect([("D", 1, 1)])["notes"][0]


@only("postgres", "mysql", "mariadb")
def test_an_entry_that_commits_late_is_not_lost(project, db, logged):
    with closing(db.connect()) as slow:
        db.execute("begin", on=slow)
        db.execute("update t set v = 10 where id = 1", on=slow)
        db.execute("update t set v = 20 where id = 2")
        project.expect([("U", 2, 20)])
        db.execute("commit", on=slow)
    assert project.expect([("U", 1, 10)])["kind"] == "delta"


@only("postgres", "mysql", "mariadb")
def test_truncate_leads_to_a_full_comparison(project, db, logged):
    db.script("truncate table t", "insert into t values (1, 1), (2, 2), (4, 4)")
    assert "TRUNCATE" in project.expect([("D", 3, 3), ("I", 4, 4)])["reason"]


@only("sqlite")
def test_a_row_that_replace_pushes_out_is_missed_by_no_run(project, db, logged):
    db.execute("create unique index u on t (v)")
    project.run()
    db.execute("insert or replace into t values (4, 3)")
    project.expect([("D", 3, 3), ("I", 4, 3)])


@every_database
def test_a_trigger_that_was_away_leads_to_a_full_comparison(project, db, logged):
    db.execute("alter table t disable trigger log_t" if db.product == "postgres" else "drop trigger log_u")
    db.execute("update t set v = 10 where id = 1")
    project.cli("trigger", "install", "f")
    assert project.expect([("U", 1, 10)])["kind"] == "full"
    assert project.expect([])["kind"] == "delta"


@only("sqlite")
def test_print_gives_a_script_that_works_and_ddl_for_hana_and_oracle(project, db):
    db.script("create table t (id int primary key, v int)", "create table mine (id int)")
    project.configure(db.feed('delta = { method = "change_table" }'))
    db.connection.executescript(project.cli("trigger", "print", "f").stdout)
    assert project.json("trigger", "status", "f")[0]["installed"]
    assert "referencing old row oldrow" in project.cli("trigger", "print", "f", "--dialect", "hana").stdout
    assert ':old."id"' in project.cli("trigger", "print", "f", "--dialect", "oracle").stdout
    project.configure(db.feed('delta = { method = "change_table", table = "mine" }'))
    project.fails(2, ["did not make", "`sequence`"], "trigger", "remove", "f")


@every_database
@pytest.mark.parametrize(("declared", "number"), [("int", str), ("char(10)", lambda n: f"'{n:010}'")])
def test_an_applications_table_is_read_by_sequence_and_left_alone(project, db, declared, number):
    def point(sequence, key):
        db.execute(f"insert into pointers values ({number(sequence)}, {key})")

    db.script("create table t (id int primary key, v int)", f"create table pointers (cp {declared}, id int)")
    db.insert("t", (1, 1), (2, 2), (3, 3))
    point(5, 3)
    project.configure(
        db.feed('delta = { method = "change_table", table = "pointers", sequence = "cp", safety_lower = 3 }')
    )
    project.run()
    db.execute("update t set v = 10 where id = 1")
    point(11, 1)
    project.expect([("U", 1, 10)])
    db.execute("delete from t where id = 2")
    point(9, 2)
    assert project.expect([("D", 2, 2)])["read"] == 1
    assert db.rows("select count(*) from pointers") == bag([(3,)])
    db.script("update t set v = 30 where id = 3", "delete from pointers")
    point(20, 1)
    assert "purged" in project.expect([("U", 3, 30)])["reason"]


@only("postgres", "mysql", "mariadb")
def test_ddl_that_changes_values_leads_to_a_full_comparison(project, db, logged):
    db.script("alter table t drop v", "alter table t add v int default 1")
    if db.family == "mysql":
        db.execute("alter table t modify v smallint")
    project.expect([("U", 2, 1), ("U", 3, 1)])
    if db.product == "postgres":
        db.execute("alter table t alter v type int using v + id / 3")
        project.expect([("U", 3, 2)])
        db.script("create type e as enum ('a')", "alter table t add w e", "update t set w = 'a' where id = 1")
        project.run()
        db.execute("alter type e rename value 'a' to 'b'")
        project.expect([("U", 1, 1, "b")])
    assert project.expect([])["kind"] == "delta"


@only("postgres")
def test_rows_of_an_inheriting_table_are_not_missed(project, db, logged):
    db.script("create table child () inherits (t)", "insert into child values (4, 4)")
    project.run()
    db.execute("update t set v = 5 where id = 4")
    project.expect([("U", 4, 5)])
    project.fails(3, ["inherit"], "trigger", "status", "f")


@only("sqlite")
@pytest.mark.parametrize("method", ["change_table", "checksum"])
def test_types_may_not_merge_keys_unseen(project, db, method):
    db.execute("create table t (k text primary key)")
    project.configure(db.feed(f'types = {{ k = "int" }}\ndelta = {{ method = "{method}" }}'))
    project.fails(2, ['"k"', "`types`"], "run")


@only("sqlite", "postgres", "mysql", "mariadb")
def test_rows_that_types_make_equal_are_read_together(project, db):
    db.execute("create table t (a varchar(9), n varchar(9))")
    db.insert("t", ("x", "1.5"), ("x", "1.50"))
    project.configure(db.feed('types = { n = "decimal(9,2)" }\ndelta = { method = "change_table" }'))
    project.cli("trigger", "install", "f")
    project.run()
    db.execute("delete from t where n = '1.5'")
    assert project.expect([("D", "x", "1.50")])["kind"] == "delta"


@only("sqlite")
def test_a_purge_of_pointers_that_were_never_seen_loses_nothing(project, db):
    db.script("create table t (id int primary key, v text)", "create table pointers (n int, id int)")
    project.configure(db.feed('delta = { method = "change_table", table = "pointers", sequence = "n" }'))
    db.insert("t", (1, "a"), (2, "a"))
    project.run()
    db.script("update t set v = 'b'", "insert into pointers values (2, 2)")
    project.expect([("U", 1, "b"), ("U", 2, "b")])
    assert project.expect([])["kind"] == "delta"


POINTERS = 'key = ["id"]\ndelta = { method = "change_table", table = "pointers", sequence = "n", safety_lower = 0 }'


@only("sqlite")
@pytest.mark.parametrize("declared", ["", "text"])
def test_a_sequence_that_does_not_sort_as_it_rises_loses_no_change(project, db, declared):
    db.script("create table t (id int, v int)", f"create table pointers (n {declared}, id int)")
    db.script("insert into t values (1, 0), (2, 0)", "insert into pointers values (100, 2), (999, 2)")
    project.configure(db.feed(POINTERS))
    project.run()
    db.script("update t set v = 1 where id = 1", "insert into pointers values (1000, 1)")
    assert "does not sort" in project.expect([("U", 1, 1)])["reason"]


@every_database
def test_a_purge_that_leaves_an_old_entry_loses_no_change(project, db):
    db.script("create table t (id int, v int)", "create table pointers (n int, id int)")
    db.script("insert into t values (1, 0), (2, 0)", "insert into pointers values (1, 2), (5, 2)")
    project.configure(db.feed(POINTERS))
    project.run()
    db.script(
        "update t set v = 1 where id = 1", "delete from pointers where n > 1", "insert into pointers values (7, 2)"
    )
    assert "purged" in project.expect([("U", 1, 1)])["reason"]


@only("postgres")
@pytest.mark.parametrize(("declared", "kind"), [("text", "full"), ("char(3)", "delta")])
def test_a_padded_key_that_is_listed_as_plain_text_loses_no_delete(project, db, declared, kind):
    db.script("create table t (id char(3))", f"create table pointers (n int, id {declared})")
    db.script("insert into t values ('a'), ('b')", "insert into pointers values (1, 'b')")
    project.configure(db.feed(POINTERS))
    project.run()
    db.script("delete from t where id = 'a'", "insert into pointers values (2, 'a')")
    assert project.expect([("D", "a  ")])["kind"] == kind


@every_database
def test_an_entry_whose_sequence_rises_in_place_is_no_purge(project, db):
    db.script("create table t (id int, v int)", "create table pointers (n int, id int primary key)")
    db.script("insert into t values (1, 0), (2, 0)", "insert into pointers values (1, 1), (2, 2)")
    project.configure(db.feed(POINTERS))
    project.run()
    db.script("update t set v = 1 where id = 2", "update pointers set n = 3 where id = 2")
    assert project.expect([("U", 2, 1)])["kind"] == "delta"
