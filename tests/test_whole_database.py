"""`init --to`, and patterns that stand for a whole database."""

import os
import re
import sqlite3
import stat
import tomllib
from contextlib import closing

import pytest

from tests.conftest import only
from tests.databases import Database
from tests.project import ROOT, SCHEMA, bag
from tests.test_health import health, sql
from tests.test_tutorial import play
from tools.served import eventually
from tools.servers import PASSWORD

ERP = '[connections.erp]\nurl = "sqlite:erp.db"\n'
COPIES = '[connections.out]\nurl = "sqlite:out.db"\n[targets.out]\nfeed = "*"\nconnection = "out"\ntable = "{feed}"\n'


def pattern(source='tables = "*"', more=""):
    return f'{ERP}[feeds."erp_{{table}}"]\nsource = {{ connection = "erp", {source} }}\n{more}\n'


def create(project, *names):
    sql(
        project,
        "".join(f'create table "{name}" (id int primary key); insert into "{name}" values (1);' for name in names),
    )


def init(project, *args):
    done = project.cli("init", *args)
    text = (project.dir / "anydelta.toml").read_text()
    assert PASSWORD not in text + done.stderr
    SCHEMA.validate(tomllib.loads(text))
    return tomllib.loads(text), done.stderr


def changes(reports):
    return {report["feed"]: (report["inserted"], report["updated"], report["deleted"]) for report in reports}


def tables_in(db, schema):
    return {name for (name,) in db.rows(f"select tablename from pg_tables where schemaname = '{schema}'")}


@pytest.fixture
def warehouse(db):
    database = Database("postgres", db.path.parent, db.server)
    yield database
    database.connection.close()


@only("postgres")
def test_a_shop_is_mirrored_in_two_commands(project, db, warehouse):
    role, long = f"r{db.name}", "x" * 62
    db.script(
        "create schema shop; create schema crm; set search_path = shop",
        "create table item (id int primary key, v text); insert into item values (1, 'shop')",
        "create table crm.item (id int primary key, v text); insert into crm.item values (1, 'crm')",
        "create table log (v text); insert into log values ('a'), ('a')",
        "create table coded (note text unique, code text not null, v int, unique (code) include (v))",
        "insert into coded values (null, 'a', 1), (null, 'b', 1)",
        "create table empty (id int primary key)",
        "create view dear as select v from item",
        "create table sale (id int primary key) partition by range (id)",
        "create table sale_1 partition of sale for values from (0) to (9); insert into sale values (1)",
        "create table visit (id int); create table visit_old () inherits (visit); insert into visit_old values (1)",
        'create table "Odd ""na.me"" [*]" ("a b" int); insert into "Odd ""na.me"" [*]" values (1)',
        f"create table {long}a as select 1 id; create table {long}b as select 2 id",
        f"create role {role} login password '{PASSWORD}'; grant usage on schema shop, crm to {role}",
        f"grant select on all tables in schema shop, crm to {role}",
        'create table "pay[roll]" (id int primary key)',
    )
    settings, said = init(project, db.url.replace("etl:", f"{role}:"), "--to", warehouse.url)
    assert list(settings["feeds"]) == ["{schema}_{table}"]
    assert "shop.pay[roll] is left out" in said and "permission denied" in said and "ANYDELTA_TARGET_PASSWORD" in said
    project.env = {"ANYDELTA_PASSWORD": PASSWORD, "ANYDELTA_TARGET_PASSWORD": PASSWORD}
    project.cli("check")
    assert tables_in(warehouse, "raw") == set()
    project.cli("run")
    made = tables_in(warehouse, "raw")
    shortened = {name for name in made if "xxx" in name}
    assert {value for name in shortened for (value,) in warehouse.rows(f"select id from raw.{name}")} == {1, 2}
    assert made - shortened == {"anydelta_positions", "crm_item"} | {
        f"shop_{name}" for name in ("item", "log", "coded", "empty", "dear", "sale", "visit", 'Odd "na.me" [*]')
    }
    assert warehouse.rows("select v from raw.crm_item union all select v from raw.shop_log") == bag([["crm"], "a", "a"])

    db.script(
        "update coded set v = 2 where code = 'a'", f"create table new as select 1 id; grant select on new to {role}"
    )
    moved = {feed: counts for feed, counts in changes(project.json("run")).items() if any(counts)}
    assert moved == {"shop_coded": (0, 1, 0), "shop_new": (1, 0, 0)}
    project.cli("verify")
    assert set(health(project).values()) == {"ok"}


@only("postgres")
@pytest.mark.parametrize("other", ["", "raw"])
def test_a_database_that_holds_its_own_mirror(project, db, other):
    db.script("create table t as select 1 id", *([f"create schema {other} create table u (id int)"] if other else []))
    project.env["ANYDELTA_PASSWORD"] = PASSWORD
    init(project, db.url, "--to", db.url + "?application_name=other")
    feeds = changes(project.json("run")).keys()
    assert changes(project.json("run")).keys() == feeds == ({"public_t", "raw_u"} if other else {"t"})
    assert tables_in(db, "raw2" if other else "raw") == feeds | {"anydelta_positions"}


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_pattern_does_not_copy_its_own_copies(project, by_hand):
    create(project, "a")
    if by_hand:
        project.configure(pattern(more=COPIES.replace("out.db", "./erp.db")))
    else:
        init(project, "sqlite:erp.db", "--to", "sqlite:erp.db")
    assert len(project.json("run")) == len(project.json("run")) == 1


def test_a_file_goes_to_a_database_and_a_database_to_a_directory(project):
    project.write("in.csv", "id,v\n1,a\n")
    project.fails(2, ["sqlite:"], "init", "in.csv", "--to", "erp.db")
    project.fails(2, ["URL"], "init", "in.csv", "--to", "nosuch://host/db")
    init(project, "in.csv", "--to", "sqlite:erp.db")
    project.cli("run")
    with closing(sqlite3.connect(project.dir / "erp.db")) as copy:
        assert copy.execute('select id, v from "in"').fetchall() == [("1", "a")]
    (project.dir / "job").mkdir()
    project.cli("init", "sqlite:erp.db", "--to", "out", "--config", "job/a.toml")
    project.cli("run", "--config", "job/a.toml")
    assert [path.parent.name for path in project.dir.glob("out/*/_manifest.json")] == ["in"]


@only("postgres")
def test_a_target_that_refuses_the_logon_leaves_no_file(project, db):
    create(project, "a")
    project.fails(3, ["--to", "password"], "init", "sqlite:erp.db", "--to", db.url.replace(PASSWORD, "wrong"))
    assert not (project.dir / "anydelta.toml").exists()
    assert (
        init(project, "sqlite:erp.db", "--to", db.url + "#stage")[0]["targets"]["warehouse"]["table"] == "stage.{feed}"
    )


def test_a_list_of_patterns_and_its_exceptions(project):
    create(project, "a1", "a2", ".b", "c")
    project.configure(pattern('tables = ["a*", "*B", "mistake"]'))
    done = project.cli("run")
    assert '"mistake"' in done.stderr and health(project).keys() == {"erp_a1", "erp_a2", "erp_.b"}

    project.configure(pattern('tables = ["a*", "*B"], except = ["*2"]'))
    assert changes(project.json("run")).keys() == {"erp_a1", "erp_.b"}
    assert health(project, "--max-age", "1h")["erp_a2"] == "retired"
    project.fails(2, ["`except`"], "run", "erp_a2")
    sql(project, "alter table a2 rename to z; insert into z values (2)")
    project.cli("run")

    sql(project, "alter table z rename to a2")
    project.configure(pattern('tables = ["a*", "*B"]'))
    assert changes(project.json("run"))["erp_a2"] == (1, 0, 0)


def test_an_excepted_table_with_triggers_must_be_retired(project):
    create(project, "a")
    project.configure(pattern(more='delta = { method = "change_table" }'))
    project.cli("trigger", "install", "erp_a")
    project.cli("run")
    project.configure(pattern('tables = "*", except = "a"', 'delta = { method = "change_table" }'))
    project.fails(3, ["triggers", "retire erp_a"], "run")
    assert "removed the triggers" in project.cli("retire", "erp_a").stderr
    project.cli("run")


@only("postgres")
def test_two_tables_of_one_name_stop_only_their_feed(project, db):
    db.script("create table a (id int); create table b (id int); create schema old create table a (id int)")
    stanza = db.stanza + '[feeds."{table}"]\nsource = { connection = "db", tables = "*"%s }'
    project.configure(stanza % "")
    project.fails(2, ['"old.a"', "{schema}"], "run")
    assert health(project)["b"] == "ok"
    project.configure(stanza % ', except = "old.*"')
    project.cli("run")
    db.execute("drop table a")
    project.fails(3, ["is gone"], "run")


def test_a_feed_keeps_the_key_that_it_began_with(project):
    columns = "(a int not null, b int not null, v int)"
    sql(project, "".join(f"create table {t} {columns}; insert into {t} values (1, 1, 1);" for t in ("none", "b", "v")))
    sql(
        project,
        "create unique index b1 on b (b); create unique index v1 on v (v); create unique index v2 on v (a) where b",
    )
    project.configure(pattern(more=COPIES))
    project.cli("run")
    sql(project, "create unique index n1 on none (a); create unique index b2 on b (a); drop index b1")
    sql(project, "create unique index b1 on b (b); update none set v = 2; update b set a = 2; update v set b = 2")
    assert changes(project.json("run")) == {"erp_none": (1, 0, 1), "erp_b": (0, 1, 0), "erp_v": (1, 0, 1)}


def test_deliver_and_resend_take_patterns(project):
    create(project, "a1", "a2", "b")
    project.configure(pattern(more=COPIES))
    project.cli("run", "--no-deliver")

    def targets(*args):
        return [report["target"] for report in project.json(*args)]

    assert targets("deliver", "erp_a*") == targets("resend", "out/*a?") == ["out/erp_a1", "out/erp_a2"]
    assert targets("resend", "out/erp_a1", "*b") == ["out/erp_a1", "out/erp_b"]
    project.fails(2, ['no target "x*"'], "resend", "x*")
    project.fails(2, ['nearest is "out/erp_b"'], "resend", "erp_b")


def test_the_server_picks_up_a_new_table(project):
    create(project, "a")
    project.configure(pattern(more='every = "1s"'))
    with project.serve():
        create(project, "b")
        eventually(lambda: health(project).get("erp_b") == "ok")


def test_monthly_exports_are_not_one_table(project):
    for month, ids in (("01", (1, 2, 3)), ("02", (2, 3, 4))):
        project.write(f"full-{month}.csv", "id,month\n" + "".join(f"{n},{month}\n" for n in ids))
        project.write(f"part-{month}.csv", "id,v\n" + "".join(f"{month}{n},a\n" for n in ids))
    assert "pick" not in project.cli("init", "part-*.csv", "--dry-run").stdout
    feed = init(project, "full-*.csv")[0]["feeds"]["full"]
    assert (feed["source"]["pick"], feed["key"]) == ("latest", ["id"])
    assert changes(project.json("run")) == {"full": (3, 0, 0)}


@only("sqlite", "postgres", "mysql")
def test_a_small_table_gets_its_unique_key_and_no_pointer(project, db):
    db.execute("create table t (id int, note varchar(9) unique, code varchar(9) unique, updated_at timestamp)")
    db.insert("t", *((n, None, f"c{n}", "2025-03-01 08:00:00") for n in range(40)))
    feed = init(project, db.url)[0]["feeds"]["t"]
    assert (feed["key"], feed["delta"]) == (["code"], {"method": "snapshot"})


def rights_of_others(store):
    return {stat.S_IMODE(path.stat().st_mode) & 0o007 for path in (store, *store.rglob("*"))}


@pytest.mark.parametrize("made_before", [False, True])
def test_a_new_store_is_closed_to_others(project, made_before):
    create(project, "a", "b")
    project.configure(pattern(more='[targets.files]\nfeed = "*"\ndirectory = "out/{feed}"'))
    store = project.dir / ".anydelta"
    if made_before:
        store.mkdir()
        store.chmod(0o777)
    project.dir.chmod(0o755)
    assert project.start("run", umask=0).communicate()
    assert rights_of_others(store) == {0}
    assert all(path.stat().st_mode & 0o040 for path in store.rglob("*"))
    assert 0 not in rights_of_others(project.dir / "out")


def test_a_store_that_is_open_to_others_stays_so(project):
    create(project, "a")
    project.configure(pattern())
    project.cli("run")
    store = project.dir / ".anydelta"
    for path in (store, *store.rglob("*")):
        path.chmod(0o755)
    create(project, "b")
    assert project.start("run", umask=0o022).communicate()
    assert health(project)["erp_b"] == "ok" and 0 not in rights_of_others(store)


@only("postgres")
def test_the_walkthrough(db, tmp_path, monkeypatch):
    """The page names no server, user or password, so libpq's own variables lead it to the tests' server."""
    host, port = re.search(r"@(.*):(\d+)/", db.url).groups()
    for name, value in {"HOST": host, "PORT": port, "USER": "etl", "PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(f"PG{name}", value)
    monkeypatch.setenv("PATH", os.pathsep.join([str(ROOT / "build/env/servers/bin"), os.environ["PATH"]]))
    monkeypatch.setenv("PSQL_PAGER", "")
    page = (ROOT / "docs/warehouse.md").read_text()
    assert play(page, tmp_path) == page.count("\n$ ") > 0


def test_a_table_that_is_back_after_its_feed_was_retired_is_told_of(project):
    create(project, "a", "gone", "ended")
    project.configure(pattern())
    project.cli("run")
    sql(project, "drop table gone")
    for feed in ("erp_gone", "erp_ended"):
        project.cli("retire", feed)
    assert "is back" not in project.cli("run").stderr
    create(project, "gone")
    told = project.cli("run").stderr
    assert 'retired feed "erp_gone" is back' in told and "erp_ended" not in told


def test_the_target_of_a_pattern_may_rename_a_column_that_one_table_has(project):
    create(project, "a")
    sql(project, "create table box (xmin int)")
    project.configure(pattern(more=COPIES + 'rename = { xmin = "x_min" }'))
    project.cli("run")
    with closing(sqlite3.connect(project.dir / "out.db")) as out:
        assert out.execute("select count(x_min) from erp_box").fetchall() == [(0,)]
