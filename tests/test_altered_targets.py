"""Table targets that their owner, or another tool, has changed."""

import pytest

from tests.conftest import only
from tests.project import bag
from tests.test_target_rules import KEYED, every_product, target


def configure(project, db, settings="", *targets):
    project.file_feed(KEYED + settings, "null = 'NULL'", more=db.stanza + "".join(targets or [target()]))


@every_product
def test_a_column_that_was_dropped_does_not_come_back_empty(project, db):
    configure(project, db)
    project.load("id,a\n1,x\n2,y\n")
    db.execute("alter table mirror drop column a")
    project.write("in.csv", "id,a\n1,x\n2,z\n")
    for command in ("run", "deliver"):
        project.fails(5, ['no longer has the column "a"', "resend"], command)
    project.cli("resend", "mirror")
    assert db.rows("select * from mirror") == bag([("1", "x"), ("2", "z")])


@every_product
def test_a_rename_behind_an_unfit_value_keeps_the_column(project, db):
    db.execute("create table mirror (id int, a text, v int check (v < 9))")
    configure(project, db, 'renamed = { a = "b" }\ntypes = { id = "int", v = "int" }')
    project.load("id,a,v\n1,x,1\n2,y,2\n")
    for header in ("id,a,v", "id,b,v"):
        project.write("in.csv", f"{header}\n1,x,1\n2,y,99\n")
        project.cli("run", status=5)
    project.load("id,b,v\n1,x,1\n2,y,3\n")
    assert db.rows("select * from mirror") == bag([(1, "x", 1), (2, "y", 3)])


@only("sqlite", "postgres", "mariadb")
def test_a_column_that_has_become_too_narrow_rounds_nothing(project, db):
    db.execute("create table mirror (id int, a decimal(12,2))")
    configure(project, db, 'types = { id = "int", a = "decimal(12,2)" }')
    project.load("id,a\n1,1\n")
    if db.product == "sqlite":
        configure(project, db, 'types = { id = "int", a = "decimal(22,2)" }')
    else:
        db.execute(f"alter table mirror {'modify a' if db.family == 'mysql' else 'alter a type'} int")
    project.write("in.csv", "id,a\n1,1.60\n")
    project.fails(5, ['column "a"', "would alter values"], "run")


@every_product
def test_a_column_that_the_owner_added_first_loses_its_defaults(project, db):
    db.execute("create table mirror (id int, s varchar(9) default 'new', n int default 7, r int not null default 7)")
    configure(project, db, 'types = { id = "int" }')
    project.load("id\n1\n2\n")
    configure(project, db, 'types = { id = "int", n = "int", r = "int" }')
    project.load("id,s,n,r\n1,,,1\n2,b,2,2\n")
    assert db.rows("select * from mirror") == bag([(1, "", None, 1), (2, "b", 2, 2)])


@every_product
def test_a_repair_leaves_the_columns_of_the_owner(project, db):
    configure(project, db)
    project.load("id,v\n1,a\n2,b\n3,c\n")
    db.script("alter table mirror add note text", "update mirror set note = 'mine'")
    db.script("update mirror set v = 'x' where id = '1'", "update mirror set id = '4' where id = '3'")
    assert project.json("verify", "mirror", "--repair")[-1]["repaired"]
    assert db.rows("select * from mirror") == bag([("1", "a", "mine"), ("2", "b", "mine"), ("3", "c", None)])


@only("sqlite", "postgres", "mariadb")
@pytest.mark.parametrize(("kind", "theirs", "ours"), [("int", "007", "7"), ("date", "20250301", "2025-03-01")])
def test_keys_in_another_spelling_are_not_adopted(project, db, kind, theirs, ours):
    db.execute("create table mirror (id text, v text)")
    db.insert("mirror", (theirs, "a"))
    configure(project, db, f'types = {{ id = "{kind}" }}')
    project.write("in.csv", f"id,v\n{ours},a\n")
    project.fails(5, ["are not spelled as anydelta writes them"], "run", "--baseline")
    db.execute("update mirror set id = ?", ours)
    project.load(f"id,v\n{ours},b\n")
    assert db.rows("select * from mirror") == bag([(ours, "b")])


@only("postgres")
def test_resending_deletes_no_row_that_has_come_back(project, db):
    db.execute("create table mirror (id text primary key)")
    db.execute("create table mine (id text references mirror on delete cascade)")
    configure(project, db)
    for day in ("id\n1\n2\n3\n", "id\n3\n", "id\n1\n3\n"):
        project.load(day)
    db.script("insert into mine values ('1')", "insert into mirror values ('2')")
    project.cli("resend", "mirror", "--since", 1)
    assert (db.rows("select * from mirror"), db.rows("select * from mine")) == (bag(["1", "3"]), bag(["1"]))


@only("sqlite")
def test_an_adopted_history_is_not_sent_its_baseline(project, db):
    configure(project, db, "", target("history"))
    project.load("id\n1\n", "--baseline")
    project.load("id\n1\n2\n")
    project.fails(5, ["adopted at request 1"], "resend", "history", "--since", 0)
    project.cli("resend", "history", "--since", 1)
    assert db.rows("select id from history") == bag(["2"])


@only("sqlite")
def test_cleanup_spares_the_table_of_another_feed(project, db):
    other_feed = '[feeds.g]\nsource = { file = "in.csv" }\nkey = ["id"]\n'
    ours = target("history", 'keep = "1h"')
    configure(project, db, "", other_feed, target("history", feed="g", name="theirs"), ours)
    for day in ("id\n1\n", "id\n2\n"):
        project.write("in.csv", day)
        project.cli("run", "--as-of", "2020-01-01T00:00:00Z")
    configure(project, db, "", other_feed, ours.replace('table = "history"', 'table = "theirs"'))
    project.fails(3, ['loaded by the feed "g"'], "cleanup")
    assert db.rows("select count(*) from theirs") == bag([(3,)])


@only("sqlite")
def test_a_request_that_merged_two_keys_is_not_sent_again(project, db):
    project.file_feed('key = ["id", "v"]', more=db.stanza + target())
    project.load("id,v\n1,a\n1,b\n")
    configure(project, db)
    project.load("id,v\n1,a\n", "--no-deliver")
    project.cli("resend", "mirror")
    project.fails(2, ["changed in request 2"], "resend", "mirror", "--since", 1)
    assert db.rows("select * from mirror") == bag([("1", "a")])
