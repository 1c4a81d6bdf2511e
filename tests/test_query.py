"""A `query` as people write it, inside the statements that anydelta builds around it."""

import json

import pytest

from tests.conftest import only
from tests.project import bag

every_database = only("sqlite", "postgres", "postgres-odbc", "mysql", "mariadb")

# By value, "c" is the last row of key 1. By `at` it is "b", and by `at` descending "a".
LAST_ROWS = {
    "select id, v from t order by at": "b",
    "select id, v from t ORDER\n  BY /* newest first */ t.at DESC ; -- done\n": "a",
    "select id, v, at from t order by 1, 3;;": "b",
    "select id, v, -at as age from t order by age + 0, id": "a",
    "select id, v from t order by at limit 2": "c",
    "with r as (select * from t) select id, v from r order by coalesce(at, 0)": "b",
    "(select id, v from t order by at desc)": "a",
    "select id, v from t where at < 3 union all select id, v from t where at = 3 order by v desc": "a",
    "select id, v from t group by id, v order by max(at)": "b",
    "select distinct id, v from t order by v desc": "a",
    "select id, v from t where v <> 'order by '';' -- order by at": "c",
    "select id, v, 0 * row_number() over (order by at) n from t": "c",
}


@every_database
def test_the_order_of_a_query_decides_between_duplicates(project, db):
    db.execute("create table t (id int, v varchar(9), at int)")
    db.insert("t", (1, "b", 3), (1, "a", 1), (1, "c", 2))
    feeds = [
        f'[feeds.f{n}]\nsource = {{ connection = "db", query = {json.dumps(query)}, where = "id > 0" }}\n'
        'columns = ["id", "v"]\nkey = ["id"]\non_duplicate = "last"\n'
        for n, query in enumerate(LAST_ROWS)
    ]
    project.configure(db.stanza + "".join(feeds))
    project.cli("run")
    assert {query: project.json("show", f"f{n}")[0]["v"] for n, query in enumerate(LAST_ROWS)} == LAST_ROWS


@every_database
def test_methods_inside_the_database_take_such_a_query(project, db):
    db.execute("create table t (id int, v varchar(9), at int)")
    db.insert("t", (1, "a", 1), (2, "b", 2))
    source = (
        'source = { connection = "db", query = "with r as (select * from t) select id, v from r order by at; -- x" }'
    )
    feeds = [f'[feeds.{m}]\n{source}\nkey = ["id"]\ndelta = {{ method = "{m}" }}\n' for m in ("checksum", "pushdown")]
    project.configure(db.stanza + "".join(feeds))
    project.cli("run")
    db.execute("update t set v = 'c' where id = 2")
    assert [(report["kind"], report["updated"]) for report in project.json("run")] == [("delta", 1)] * 2
    assert project.image("checksum") == bag([(1, "a"), (2, "c")])


@only("sqlite")
def test_a_query_must_be_one_statement(project, db):
    for query, words in [("select 1; select 2", "more than one"), ("-- nothing", "no statement")]:
        project.configure(db.feed(source=f'query = "{query}"'))
        project.fails(2, [words], "run")


@only("sqlite")
def test_the_order_of_a_distinct_query_adds_no_row(project, db):
    db.script("create table t (v text, s int)", "insert into t values ('a', 1), ('A', 2), ('a', 3)")
    project.configure(db.feed(source='query = "select distinct lower(v) w from t order by LOWER(v)"'))
    project.expect([("I", "a")])
    project.configure(db.feed(source='query = "select distinct lower(v) w from t order by s"'))
    project.fails(3, ["no such column: s"], "run")


@only("sqlite")
def test_a_position_in_the_order_keeps_its_collation(project, db):
    db.script("create table t (id int, v text)", "insert into t values (1, 'B'), (1, 'a')")
    source = 'query = "select id, v from t order by 2 collate nocase"'
    project.configure(db.feed('key = ["id"]\non_duplicate = "first"', source))
    project.expect([("I", 1, "a")])


def finds(project, db, declared, value, where):
    db.script(f"create table t {declared}", f"insert into t values ({value})")
    project.configure(db.feed(source=f'table = "t", where = "{where}"'))
    return project.run()["inserted"] == 1


@only("sqlite")
@pytest.mark.parametrize("case", [("(n integer)", "''", "n is null"), ("(n any) strict", "5", "n = '5'")])
def test_sqlite_is_not_asked_for_what_it_would_judge_otherwise(project, db, case):
    assert finds(project, db, *case)


@only("mysql", "mariadb")
@pytest.mark.parametrize(
    "case", [("(y year)", "1999", "y >= 1"), ("(s varchar(9) charset latin1)", "'a'", "s in ('a', 'Łódź')")]
)
def test_mysql_is_not_asked_for_what_it_would_judge_otherwise(project, db, case):
    assert finds(project, db, *case)
