"""The methods that work inside the source give what `snapshot` gives, on every database that runs here."""

import itertools
import json
import random
import re
import threading
import time
from contextlib import closing

import pytest

from tests.conftest import on, only
from tests.project import bag
from tools.proxy import Proxy

DELTAS = {
    "pushdown": 'method = "pushdown"',
    "checksum": 'method = "checksum"',
    "change_table": 'method = "change_table"',
    "remote": 'method = "pushdown", image = "remote"',
}
TEXTS = [None, "", "a", "A", "a ", "é", "e", "N", "1:a", "a,b", '"', "'", "\\", "x" * 1100 + "1", "x" * 1100 + "2"]
FLOATS = [None, 0.0, 0.3, 0.1 + 0.2, 1e300, 5e-300, -1.5, 16777217.0]


def pairs(kinds, methods):
    return [pytest.param(db.values[0], method, marks=db.marks) for db in on(*kinds) for method in methods]


LOCAL = pairs(("sqlite", "postgres", "postgres-odbc", "mysql", "mariadb"), ("pushdown", "checksum", "change_table"))
TRINO = pairs(("trino",), ("pushdown", "checksum", "remote"))


def cases(parameters):
    return pytest.mark.parametrize(("db", "method"), parameters, indirect=["db"])


class Table:
    """A table `t` whose text is blind to letter case, read by the feed `f` and, as the model, by the snapshot `s`."""

    def __init__(self, project, db, method, keyed, seed=1, through=lambda settings: settings):
        self.project, self.db, self.keyed, self.rng = project, db, keyed, random.Random(seed)
        self.numbers = itertools.count()
        if db.product == "postgres":
            db.execute("create extension citext")
        text = {
            "sqlite": "text collate nocase",
            "postgres": "citext",
            "mysql": "varchar(1200) collate utf8mb4_general_ci",
            "trino": "varchar",
        }[db.family]
        db.execute(f"create table t (id int, k {text}, a {text}, b {text}, f double precision)")
        db.insert("t", *(row for _ in range(40) for row in self.new_rows()))
        common = 'max_delete = "100%"\n' + ('key = ["id", "k"]' if keyed else "")
        model = f'[feeds.s]\nsource = {{ connection = "db", table = "t" }}\n{common}'
        project.configure(through(db.feed(f"{common}\ndelta = {{ {DELTAS[method]} }}") + model))
        if method == "change_table":
            project.cli("trigger", "install", "f")

    def new_rows(self):
        rng = self.rng
        row = (next(self.numbers), rng.choice(TEXTS), rng.choice(TEXTS), rng.choice(TEXTS), rng.choice(FLOATS))
        return [row] * (1 if self.keyed else rng.randint(1, 3))

    def edit(self, **on):
        """One statement of each kind. Every id has one key, so keys stay unique."""
        rng, db = self.rng, self.db

        def some():
            return f"where id in ({', '.join(str(rng.randrange(45)) for _ in range(3))})"

        statements = [
            f"update t set a = upper(a), b = lower(b) {some()}",
            f"update t set a = case when a is null then '' else null end {some()}",
            f"update t set a = b, b = a {some()}",
            f"update t set k = case when k is null then '' else upper(k) end {some()}",
            f"update t set id = id + {1000 * next(self.numbers)} {some()}",
            f"update t set f = f * 1.0000000000000002e0 {some()}",
            f"delete from t {some()}",
        ]
        if not self.keyed:
            statements.append(f"insert into t select * from t {some()}")
        for sql in rng.sample(statements, 3) if db.product == "trino" else statements:
            db.execute(sql, **on)

    def assert_same_image(self):
        self.project.cli("run", "s")
        assert self.project.image("f") == self.project.image("s")

    def assert_log_gives_image(self):
        replayed = bag([])
        for change in self.project.rows("changes", "f", "--since", "0", "--shape", "flags"):
            replayed[change[1:6]] += 1 if change[0] == "A" else -1
            assert replayed[change[1:6]] >= 0
        assert +replayed == self.project.image("s")


@cases(LOCAL + TRINO)
@pytest.mark.parametrize("keyed", [True, False])
def test_each_request_has_the_changes_that_snapshot_finds(project, db, method, keyed):
    table = Table(project, db, method, keyed, seed=keyed)
    for day in range(3 if db.product == "trino" else 7):
        report, model = project.run(), project.json("run", "s")[0]
        assert bag(project.rows("changes", "f", "--shape", "flags")) == bag(
            project.rows("changes", "s", "--shape", "flags")
        )
        assert [report[n] for n in ("inserted", "updated", "deleted")] == [
            model[n] for n in ("inserted", "updated", "deleted")
        ]
        if day > 0 and method != "remote":
            assert report["kind"] == "delta" and report["read"] < model["read"], report
        table.edit()
        db.insert("t", *table.new_rows())
    project.run()
    project.expect([])
    table.assert_same_image()


@cases(LOCAL)
def test_writers_at_work_lose_no_change(project, db, method):
    table = Table(project, db, method, keyed=True)
    done = threading.Event()
    commits = []

    def write():
        with closing(db.connect()) as connection:
            while not done.is_set():
                db.execute("begin immediate" if db.product == "sqlite" else "begin", on=connection)
                number = next(table.numbers)
                db.execute("insert into t values (?, 'k', 'a', 'b', 1)", number, on=connection)
                db.execute(f"update t set f = {number} where id = {number % 40}", on=connection)
                db.execute(f"delete from t where id = {number - 7} and id > 40", on=connection)
                time.sleep(0.005)
                db.execute("commit", on=connection)
                commits.append(number)
                time.sleep(0.005)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        reports = [project.run() for _ in range(12)]
    finally:
        done.set()
        writer.join()
    assert commits and sum(report["updated"] for report in reports if report["kind"] == "delta") > 0
    assert project.run()["kind"] == "delta"
    table.assert_same_image()
    table.assert_log_gives_image()


@cases(pairs(("postgres", "mysql"), ("pushdown", "checksum", "change_table")) + pairs(("trino",), ("remote",)))
def test_a_kill_after_any_statement_loses_and_repeats_nothing(project, db, method):
    proxy = Proxy(db.server.port)
    table = Table(project, db, method, keyed=db.product == "trino", through=proxy.divert)
    project.run()
    for step in itertools.count(1):
        db.insert("t", *table.new_rows())
        db.execute(f"delete from t where id = {step}")
        sent, writes = itertools.count(1), []

        def kill(data, step=step, sent=sent, writes=writes):
            # Trino starts a statement only when asked for its result, and is slow. Each state that a write leaves is
            # met once, by a kill at the statement after it.
            counts = db.product != "trino" or (data.startswith(b"POST") and writes and writes.pop())
            if re.search(rb"(\A|\r\n\r\n)(create|insert|delete|merge|drop|alter) ", data):
                writes.append(True)
            if counts and next(sent) == step:
                process.kill()  # noqa: B023

        proxy.on_request = kill
        process = project.start("run", "f")
        error = process.communicate()[1]
        proxy.on_request = lambda data: None
        assert process.returncode in (0, -9), error
        if process.returncode == 0:
            break
        if step % 2 or db.product != "trino":
            project.run()
    assert step > (2 if db.product == "trino" else 5)
    table.assert_same_image()
    table.assert_log_gives_image()


@cases(pairs(("sqlite",), ("pushdown", "checksum", "change_table")))
def test_kills_at_random_lose_and_repeat_nothing(project, db, method):
    table = Table(project, db, method, keyed=False)
    begun = time.monotonic()
    project.run()
    span = time.monotonic() - begun
    killed = 0
    for step in range(60):
        db.insert("t", *table.new_rows())
        db.execute(f"delete from t where id = {step}")
        process = project.start("run", "f")
        time.sleep(span * table.rng.random() * 1.2)
        process.kill()
        error = process.communicate()[1]
        assert process.returncode in (0, -9), error
        killed += process.returncode == -9
    project.run()
    assert killed > 0
    table.assert_same_image()
    table.assert_log_gives_image()


@cases(LOCAL)
def test_where_ignore_new_columns_staging_and_rollback(project, db, method):
    db.execute("create table t (id int primary key, v varchar(9), seen int)")
    db.insert("t", *((n, "in", 0) for n in range(20)))
    source = """table = "t", where = "v <> 'out'" """
    project.configure(db.feed(f'ignore = ["seen"]\ndelta = {{ {DELTAS[method]} }}', source))
    if method == "change_table":
        project.cli("trigger", "install", "f")
    project.run()
    db.script(
        "update t set seen = 1 where id < 3",
        "update t set v = 'out' where id = 4",
        "update t set v = 'OUT' where id = 5",
    )
    preview = project.run("--dry-run")
    assert (preview["updated"], preview["deleted"]) == (1, 1) and "select" in preview["sql"]
    assert project.expect([("D", 4, "in", 0), ("U", 5, "OUT", 0)])["kind"] == "delta"
    for value in "xy":
        db.execute(f"update t set v = '{value}' where id = 6")
        project.run("--no-activate")
    db.execute("update t set v = 'in' where id = 6")
    project.run()
    assert (6, "in", 0) in project.image()
    project.cli("rollback", "f", "--to", "1")
    assert project.expect([("D", 4, "in", 0), ("U", 5, "OUT", 0)])["kind"] == "full"
    db.script("alter table t add extra int", "update t set extra = 1 where id = 7")
    assert project.expect([("U", 7, "in", 0, 1)])["kind"] == "full"
    db.execute("delete from t where id > 5")
    project.fails(4, ["--allow-mass-delete"], "run")
    assert project.run("--allow-mass-delete")["deleted"] == 14
    assert project.expect([])["kind"] == "delta"


@cases(LOCAL)
def test_a_key_that_comes_twice_stops_the_run(project, db, method):
    Table(project, db, method, keyed=True)
    project.run()
    db.execute("insert into t select id, k, 'twin', b, f from t where id = 3")
    project.fails(3, ["duplicate key"], "run", "f")
    db.execute("delete from t where a = 'twin'")
    project.expect([])


@cases(LOCAL)
def test_a_store_restored_from_backup_catches_up(project, db, method):
    table = Table(project, db, method, keyed=True)
    project.run()
    restore = project.back_up()
    for _ in range(2):
        table.edit()
        project.run()
    restore()
    project.run()
    table.assert_same_image()
    table.edit()
    assert project.run()["kind"] == "delta"
    table.assert_same_image()


@cases(pairs(("sqlite", "postgres", "mysql", "mariadb"), ("pushdown",)))
def test_the_image_table_is_advanced_in_place_and_mended(project, db, method):
    db.script("create table t (id int primary key, v int)", "create table calls (n int)")
    db.insert("t", (1, 1), (2, 2), (3, 3))
    project.configure(
        db.feed('delta = { method = "pushdown", after_sql = "insert into calls select count(*) from {image}" }')
    )
    project.run()
    image = json.loads(project.cli("run", "--dry-run", "--json").stdout)["selection"].split()[-1]
    untouched = db.rows(f"select * from {image} where id > 1")
    db.execute("update t set v = 9 where id = 1")
    assert project.expect([("U", 1, 9)])["read"] <= 2
    assert db.rows(f"select * from {image} where id > 1") == untouched
    assert db.rows("select * from calls") == bag([(3,), (3,)])
    for damage in (f"delete from {image} where id = 2", f"drop table {image}"):
        db.execute(damage)
        assert image in project.expect([])["reason"]
        assert project.expect([])["kind"] == "delta"


@cases(pairs(("sqlite", "postgres", "mysql"), ("pushdown",)))
def test_after_sql_can_read_the_table_of_differences(project, db, method):
    db.script("create table t (id int primary key, v int)", "create table seen (id int)")
    project.configure(db.feed('delta = { method = "pushdown", after_sql = "insert into seen select id from {delta}" }'))
    for key in (1, 2):
        db.insert("t", (key, 0))
        assert project.run()["notes"] == []
    assert db.rows("select * from seen") == bag([(1,), (2,)])


@cases(pairs(("postgres", "mysql", "mariadb"), ("checksum",)))
def test_checksum_only_reads_and_gives_up_past_break_even(project, db, method):
    db.execute("create table t (id int primary key, v int)")
    db.insert("t", *((n, n) for n in range(1000)))
    reader = db.name[:16]
    password = "password" if db.product == "postgres" else "identified by"
    db.script(f"create user {reader} {password} 'open-sesame-42'", f"grant select on t to {reader}")
    project.configure(db.feed('delta = { method = "checksum" }').replace("etl", reader))
    project.run()
    db.execute("update t set v = 3 - v where id in (1, 2)")
    assert project.expect([("U", 1, 2), ("U", 2, 1)])["read"] < 40
    db.execute("update t set v = v + 1")
    report = project.run()
    assert report["updated"] == 1000 and "a full read costs less" in report["reason"]


@only("sqlite", "postgres")
def test_pushdown_notices_the_run_of_a_copied_store(project, db):
    def swap_stores():
        for old, new in ((".anydelta", "spare"), ("backup", ".anydelta"), ("spare", "backup")):
            (project.dir / old).rename(project.dir / new)

    db.execute("create table t (id int primary key, v varchar(9))")
    db.insert("t", (1, "a"))
    project.configure(db.feed('delta = { method = "pushdown" }'))
    project.run()
    project.back_up()
    db.insert("t", (2, "b"))
    project.run()
    db.execute("update t set v = 'c' where id = 2")
    swap_stores()
    project.run()
    swap_stores()
    project.expect([("U", 2, "c")])


def read_table(project, db, method, more=""):
    project.configure(
        f'{db.stanza}[feeds.f]\nsource = {{ connection = "db", table = "t" }}\ndelta = {{ {DELTAS[method]} }}\n{more}'
    )


@only("postgres", "postgres-odbc", "mysql", "mariadb")
def test_pushdown_follows_a_type_that_only_the_database_tells_apart(project, db):
    mysql = db.family == "mysql"
    narrow, wide = ("datetime", "modify v datetime(6)") if mysql else ("real", "alter v type float8")
    fine, rounded = ("'2025-01-01 11:00:00.4'", "'2025-01-01 11:00:00'") if mysql else (16777217, 16777216)
    db.script(f"create table t (id int primary key, v {narrow})", "insert into t values (1, null)")
    read_table(project, db, "pushdown")
    project.run()
    db.execute(f"alter table t {wide}")
    for value in (fine, rounded):
        db.execute(f"update t set v = {value}")
        report = project.run()
        assert report["updated"] == 1
    assert report["kind"] == "delta"


@only("postgres")
def test_pushdown_pairs_rows_by_a_primary_key_and_still_compares_bytes(project, db):
    table = Table(project, db, "pushdown", keyed=True)
    db.execute("alter table t add primary key (id)")
    for _ in range(8):
        report = project.run()
        table.assert_same_image()
        table.edit()
    assert report["kind"] == "delta"
    assert " full join " in project.run("--dry-run")["sql"]


@only("sqlite", "postgres", "mysql", "mariadb")
def test_checksum_sees_two_columns_swap_their_names(project, db):
    db.script("create table t (id int primary key, a int, b int)", "insert into t values (1, 1, 2)")
    read_table(project, db, "checksum")
    project.run()
    db.script(*(f"alter table t rename column {old} to {new}" for old, new in ("ax", "ba", "xb")))
    project.expect([("U", 1, 2, 1)])


@only("sqlite")
def test_change_table_notices_a_restored_source(project, db):
    db.script("create table t (id int primary key, v int)", "insert into t values (1, 10), (2, 20)")
    read_table(project, db, "change_table")
    project.cli("trigger", "install", "f")
    project.run()
    db.execute("pragma wal_checkpoint(truncate)")
    backup = db.path.read_bytes()
    db.execute("update t set v = 999 where id = 1")
    project.run()
    db.connection.close()
    db.path.write_bytes(backup)
    db.connection = db.connect()
    db.execute("update t set v = 21 where id = 2")
    project.expect([("U", 1, 10), ("U", 2, 21)])


@only("sqlite")
def test_pushdown_counts_copies_anew_when_a_column_is_ignored(project, db):
    db.script("create table t (v int, note text)", "insert into t values (1, 'a'), (1, 'b')")
    read_table(project, db, "pushdown")
    project.run()
    read_table(project, db, "pushdown", 'ignore = ["note"]')
    project.run()
    db.execute("insert into t values (1, 'c')")
    assert [project.run(*flags)["inserted"] for flags in ([], [], ["--full"])] == [1, 0, 0]


@cases(pairs(("sqlite", "postgres"), ("pushdown", "checksum", "change_table")))
def test_copies_that_the_source_spells_differently_all_count(project, db, method):
    db.execute("create table t (n varchar(9))")
    db.insert("t", ("7",), ("8",))
    project.configure(db.feed(f'types = {{ n = "int" }}\nmax_delete = "100%"\ndelta = {{ {DELTAS[method]} }}'))
    if method == "change_table":
        project.cli("trigger", "install", "f")
    project.run()
    for spelling in ("07", "007"):
        db.insert("t", (spelling,))
        assert project.expect([("I", 7)])["kind"] == "delta"
    db.execute("delete from t where n = '07'")
    project.expect([("D", 7)])
    db.execute("update t set n = '0007' where n = '7'")
    project.expect([])
    project.expect([])
    assert project.image() == bag([(7,), (7,), (8,)])


@only("postgres")
def test_checksum_notices_a_key_in_two_spellings(project, db):
    db.script("create table t (id numeric, v text)", "insert into t values (2.5, 'a'), (3, 'c')")
    settings = f'key = ["id"]\ndelta = {{ {DELTAS["checksum"]} }}'
    project.configure(db.feed(settings))
    project.run()
    db.execute("update t set id = 3.0 where id = 3")
    assert project.expect([])["kind"] == "delta"
    db.execute("insert into t values (2.50, 'b')")
    project.fails(3, ["duplicate key"], "run")
    project.configure(db.feed(settings + '\non_duplicate = "first"'))
    for _ in range(3):
        project.expect([])


@only("mysql")
def test_change_table_takes_a_zero_date_and_null_for_one_key(project, db):
    db.script("set sql_mode = ''", "create table t (day date unique, v text)", "insert into t values (null, 'a')")
    settings = f'key = ["day"]\ndelta = {{ {DELTAS["change_table"]} }}'
    project.configure(db.feed(settings, """table = "t", where = "v = 'a'" """))
    project.cli("trigger", "install", "f")
    project.run()
    db.script("set sql_mode = ''", "insert into t values ('0000-00-00', 'b')")
    assert project.expect([])["kind"] == "delta"


@cases(pairs(("postgres",), ("pushdown", "checksum", "change_table")))
def test_keys_that_round_to_one_float_stop_the_run(project, db, method):
    db.script("create table t (id bigint primary key, v text)", f"insert into t values ({2**53}, 'a')")
    project.configure(db.feed(f'types = {{ id = "float" }}\ndelta = {{ {DELTAS[method]} }}'))
    if method == "change_table":
        project.cli("trigger", "install", "f")
    project.run()
    db.execute(f"insert into t values ({2**53 + 1}, 'b')")
    project.fails(3, ["duplicate key"], "run")
    db.execute("delete from t where v = 'b'")
    project.expect([])
