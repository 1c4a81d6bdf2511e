"""The method log, in what holds for every database whose log can be read."""

import random
import threading
from contextlib import closing, suppress

import pytest

from tests.conftest import only
from tests.project import bag
from tests.stored_bytes import files_holding
from tools.proxy import Proxy
from tools.served import eventually

SERVERS = ["postgres", "mysql", "mariadb"]
pytestmark = only(*SERVERS)

LOG = 'delta = { method = "log" }'
#: So long and irregular that PostgreSQL stores it apart, and leaves it out of the log of an update.
LONG = random.Random(1).randbytes(6000).hex()


def feeds(db, *tables, settings="", source=""):
    """A feed for each table, with a mirror of each in the same database."""
    stanzas = [
        f'[feeds.{table}]\nsource = {{ connection = "db", table = "{table}"{source} }}\n{LOG}\n{settings}\n'
        f'[targets.{table}_copy]\nfeed = "{table}"\nconnection = "db"\ntable = "{table}_copy"\n'
        for table in tables
    ]
    return db.stanza + "".join(stanzas)


def create_keyless(db, name, columns):
    db.execute(f"create table {name} ({columns})")
    if db.product == "postgres":
        db.execute(f"alter table {name} replica identity full")


def kinds(project, *flags, **options):
    return {report["feed"]: report["kind"] for report in project.json("run", *flags, **options) if "kind" in report}


def is_mirrored(db, *tables):
    return all(db.rows(f"select * from {table}") == db.rows(f"select * from {table}_copy") for table in tables)


def follow(project, changes, *flags):
    """As `expect`, and the run must not have read in full."""
    report = project.expect(changes, *flags)
    assert report["kind"] == "delta", report
    return report


@pytest.fixture
def table(project, db):
    db.execute("create table t (id int primary key, v int, memo text)")
    db.insert("t", (1, 1, LONG), (2, 2, "b"), (3, 3, None))
    project.configure(db.feed(LOG))
    assert project.run()["inserted"] == 3


def test_a_value_that_did_not_fit_stops_the_feed_only_until_it_is_corrected(project, db):
    db.script("create table t (id int primary key, v text)", "insert into t values (1, '1')")
    project.configure(db.feed(LOG + '\ntypes = { v = "int" }'))
    project.run()
    db.execute("update t set v = 'x'")
    project.fails(3, ['"x" does not fit'], "run")
    db.execute("update t set v = '2'")
    project.expect([("U", 1, 2)])
    db.execute("update t set v = '3'")
    follow(project, [("U", 1, 3)])


def test_a_row_under_a_mask_follows_one_update_after_another(project, db):
    db.script("create table t (id int primary key, v int, secret text)", "insert into t values (1, 0, null)")
    project.configure(db.feed(f'{LOG}\nmask = {{ secret = "hash" }}\nmask_key = "{"k" * 32}"'))
    project.run()
    for v in (1, 2, 3):
        db.execute(f"update t set v = {v}")
        follow(project, [("U", 1, v, None)])


def test_an_update_brings_the_present_value_of_an_ignored_column(project, db):
    db.execute("create table t (id int primary key, v int, memo text)")
    db.insert("t", (1, 1, LONG))
    project.configure(db.feed(LOG + '\nignore = ["memo"]'))
    project.run()
    db.execute(f"update t set memo = '{LONG[::-1]}'")
    follow(project, [])
    db.execute("update t set v = 2")
    follow(project, [("U", 1, 2, LONG[::-1])])


def test_a_request_holds_the_net_change_of_whole_transactions(project, db, table):
    assert follow(project, [])["read"] == 0
    db.script("insert into t values (4, 4, 'd'), (5, 5, 'e')", "delete from t where id in (2, 5)")
    db.script("update t set v = 30 where id = 3", "update t set v = 3 where id = 3", "update t set v = 9 where id = 1")
    db.script("begin", "update t set v = 0", "rollback")
    with closing(db.connect()) as slow:
        db.execute("begin", on=slow)
        db.execute("insert into t values (6, 6, 'f')", on=slow)
        db.execute("insert into t values (7, 7, 'g')")
        follow(project, [("I", 4, 4, "d"), ("D", 2, 2, "b"), ("U", 1, 9, LONG), ("I", 7, 7, "g")])
        db.execute("commit", on=slow)
    follow(project, [("I", 6, 6, "f")])


def test_a_new_key_takes_along_a_long_value(project, db, table):
    db.script("update t set id = 10 where id = 1", "update t set id = 11 where id = 10", "update t set v = 5")
    db.insert("t", (1, 0, LONG[::-1]))
    follow(
        project,
        [("I", 11, 5, LONG), ("U", 1, 0, LONG[::-1]), ("U", 2, 5, "b"), ("U", 3, 5, None)],
    )
    assert project.expect([], "--full")["kind"] == "full"


def test_rows_enter_and_leave_where(project, db, table):
    project.configure(db.feed(LOG, source='table = "t", where = "v > 1"'))
    project.run()
    db.script("update t set v = 2 where id = 1", "update t set v = 0 where id = 2", "insert into t values (4, 0, '')")
    db.execute("delete from t where id = 3")
    follow(project, [("I", 1, 2, LONG), ("D", 2, 2, "b"), ("D", 3, 3, None)])


def test_a_table_with_no_key_keeps_its_copies_apart(project, db):
    create_keyless(db, "t", "v int, memo text")
    db.insert("t", (1, LONG), (1, LONG), (2, None))
    project.configure(db.feed(LOG))
    project.run()
    db.script("insert into t values (2, null), (2, null)", "update t set v = 3 where v = 1")
    follow(project, [("I", 2, None)] * 2 + [("D", 1, LONG), ("I", 3, LONG)] * 2)


def test_a_key_that_the_source_does_not_enforce_loses_no_row(project, db):
    create_keyless(db, "t", "id int, v int")
    db.insert("t", (1, 1), (2, 2))
    project.configure(db.feed(f'{LOG}\nkey = ["id"]'))
    project.run()
    db.execute("update t set id = id + 1")
    follow(project, [("D", 1, 1), ("U", 2, 1), ("I", 3, 2)])
    db.execute("insert into t values (3, 9)")
    project.fails(3, ['id = "3"'], "run")
    db.execute("delete from t where v = 2")
    follow(project, [("U", 3, 9)])


def test_generated_columns_follow(project, db):
    db.execute("create table t (id int primary key, v int, twice int generated always as (v * 2) stored)")
    db.execute("insert into t (id, v) values (1, 1), (2, 2)")
    project.configure(db.feed(LOG))
    project.run()
    db.script("update t set v = 5 where id = 1", "insert into t (id, v) values (3, 3)", "delete from t where id = 2")
    follow(project, [("U", 1, 5, 10), ("I", 3, 3, 6), ("D", 2, 2, 4)])


def test_truncate_meets_the_guard(project, db, table):
    db.execute("truncate table t")
    project.fails(4, ["the source has no rows"], "run")
    project.cli("approve", "f")
    db.insert("t", (1, 1, "a"))
    follow(project, [("I", 1, 1, "a")])


def test_deletes_that_the_guard_stopped_are_still_in_the_log(project, db, table):
    project.configure(db.feed(f"{LOG}\nmax_delete = 1"))
    db.execute("delete from t where id > 1")
    project.fails(4, ["would delete 2"], "run")
    assert project.json("approve", "f")[-1]["kind"] == "delta"
    assert project.image() == bag([(1, 1, LONG)])


def test_a_schema_change_costs_one_comparison(project, db, table):
    db.script("update t set v = 0 where id = 2", "alter table t add extra int default 7")
    assert project.run()["kind"] == "full"
    db.execute("update t set extra = 8 where id = 3")
    follow(project, [("U", 3, 3, None, 8)])
    # The columns look as before, and no row was written.
    db.script("alter table t drop extra", "alter table t add extra int")
    assert project.run()["updated"] == 3
    db.execute("delete from t where id = 2")
    follow(project, [("D", 2, 0, "b", None)])


def test_previews_repairs_staging_and_rollback_lose_nothing(project, db, table):
    db.execute("update t set v = 20 where id = 2")
    assert project.run("--dry-run")["updated"] == 1
    project.cli("run", "--no-activate")
    project.cli("activate", "f", "--discard")
    follow(project, [("U", 2, 20, "b")])
    db.execute("update t set v = 21 where id = 2")
    project.cli("run", "--no-activate")
    db.execute("update t set v = 30 where id = 3")
    project.cli("run", "--where", "id = 3")
    follow(project, [])
    project.cli("rollback", "f", "--to", "1")
    project.expect([("U", 2, 21, "b"), ("U", 3, 30, None)])
    follow(project, [])


def test_a_switch_of_method_emits_nothing(project, db, table):
    db.execute("insert into t values (4, 4, 'é')")
    project.run()
    project.configure(db.feed())
    project.expect([])
    db.execute("delete from t where id = 4")
    project.configure(db.feed(LOG))
    project.expect([("D", 4, 4, "é")])


def test_feeds_go_at_their_own_pace_and_a_table_can_join_later(project, db):
    for name in "abc":
        db.script(f"create table {name} (id int primary key)", f"insert into {name} values (0)")
    project.configure(feeds(db, "a", "b"))
    project.cli("run")
    db.script("insert into a values (1)", "insert into b values (1)")
    assert kinds(project, "a") == {"a": "delta"}
    project.configure(feeds(db, "a", "b", "c"))
    db.script("insert into a values (2)", "insert into c values (2)")
    assert kinds(project) == {"a": "delta", "b": "delta", "c": "full"}
    db.script("alter table b rename to gone", "insert into a values (3)", "insert into c values (3)")
    assert kinds(project, status=3).items() >= {"a": "delta", "c": "delta"}.items()
    db.script("alter table gone rename to b", "insert into b values (4)")
    project.cli("run", "--jobs", "3")
    assert is_mirrored(db, "a", "b", "c")


def test_feeds_are_cut_at_the_same_commit_and_the_first_load_has_no_gap(project, db):
    db.execute("create table a (id int primary key)")
    create_keyless(db, "b", "id int")
    project.configure(feeds(db, "a", "b"))
    done = threading.Event()

    def write():
        with closing(db.connect()) as own:
            for n in range(1_000_000):
                for sql in ("begin", f"insert into a values ({n})", f"insert into b values ({n})", "commit"):
                    db.execute(sql, on=own)
                if done.wait(0.002):
                    return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for jobs in (1, 2, 1, 2):
            read = kinds(project, "--jobs", jobs)
            if db.product == "postgres" or set(read.values()) == {"delta"}:
                assert project.image("a") == project.image("b")
    finally:
        done.set()
        writer.join()
    project.cli("run")
    assert is_mirrored(db, "a", "b")


def test_a_transaction_larger_than_memory_leaves_no_masked_value_on_disk(project, db):
    """The second feed's 40 MB wait on disk while the first is read."""
    for name in "ab":
        db.execute(f"create table {name} (id int primary key, secret text)")
    project.configure(feeds(db, "a", "b", settings=f'mask = {{ secret = "hash" }}\nmask_key = "{"k" * 32}"'))
    project.cli("run")
    db.script("begin", "insert into b values (0, repeat('clear-text', 2000))")
    for n in range(11):
        db.execute(f"insert into b select id + {2**n}, secret from b")
    db.script("insert into a values (1, 'clear-text')", "commit")

    seen = []
    process = project.start("run", "--jobs", "1")
    while process.poll() is None:
        with suppress(OSError):
            for file in project.dir.joinpath(f"/proc/{process.pid}/fd").iterdir():
                if "backlog-" in str(file.readlink()):
                    with file.open("rb") as backlog:
                        seen.append(backlog.read(100_000))
        threading.Event().wait(0.002)
    assert process.returncode == 0, process.communicate()
    assert any(seen) and not any(b"clear-text" in start for start in seen)
    assert files_holding(project.dir / ".anydelta", "clear-text") == []
    assert db.rows("select count(*), count(distinct secret) from b_copy") == bag([(2048, 1)])
    assert [report["updated"] for report in project.json("run", "--full") if "kind" in report] == [0, 0]


def test_serve_follows_the_log_and_makes_no_request_for_nothing(project, db):
    for name in "ab":
        db.execute(f"create table {name} (id int primary key)")
    project.configure(feeds(db, "a", "b"))
    project.cli("run")
    with project.serve() as server:
        for n in range(5):
            db.execute(f"insert into a values ({n})")
            eventually(lambda: is_mirrored(db, "a"))
        db.execute("insert into b values (1)")
        eventually(lambda: is_mirrored(db, "b"))
        assert server.get("/api/feeds/a")["schedule"] == "continuous"
    requests = {name: project.json("requests", name) for name in "ab"}
    assert [request["kind"] for request in requests["a"]].count("full") == 1
    assert len(requests["b"]) < len(requests["a"])


def test_what_cannot_be_followed_is_refused(project, db):
    for delta, source, words in [
        (LOG, 'query = "select 1"', "Give the source a `table`"),
        (LOG, 'table = "t", split_by = "id"', "`split_by`"),
        ('delta = { method = "log", max_lag = "1h" }', 'table = "t"', "a size of log"),
        ('delta = { method = "log", slot = "a b" }', 'table = "t"', "small letters"),
    ]:
        project.configure(db.feed(delta, source))
        project.fails(2, [words], "run")
    project.configure(db.feed(LOG).replace(db.url, "sqlite:x.db"))
    project.fails(2, ["postgresql://"], "run")


def random_transaction(dice):
    statements = []
    for _ in range(dice.choice([1, 1, 3, 12])):
        a, b, v = dice.randrange(30), dice.randrange(30), dice.randrange(5)
        memo = dice.choice(["null", "'short'", f"'{LONG[a:]}'"])
        statements += dice.choice(
            [
                [f"delete from a where id = {a}", f"insert into a values ({a}, {v}, {memo})"],
                [f"update a set v = {v} where id between {a} and {b}"],
                [f"update a set memo = {memo} where id = {a}"],
                [f"delete from a where id = {b}", f"update a set id = {b} where id = {a}"],
                [f"delete from a where id = {a}"],
                [f"insert into b values ({a % 3}, {v}), ({b % 3}, {v})"],
                [f"update b set v = {v} where n = {a % 3} and v = {b % 5}"],
                [f"delete from b where n = {a % 3} and v = {v}"],
                ["savepoint s", "delete from a", "delete from b", "rollback to savepoint s"],
            ]
        )
    return ["begin", *statements, dice.choice(["commit"] * 5 + ["rollback"])]


@pytest.mark.parametrize("seed", [1, 2])
def test_random_transactions_survive_kills_cuts_and_restarts(project, db, seed):
    dice = random.Random(seed)
    db.execute("create table a (id int primary key, v int, memo text)")
    create_keyless(db, "b", "n int, v int")
    proxy = Proxy(db.server.port)
    project.configure(proxy.divert(feeds(db, "a", "b")))
    run = ["run", "--allow-mass-delete", "--jobs", "2"]

    for mishap in dice.sample(["kill", "cut"] * 6 + ["none"] * 3 + ["restart"], 16):
        for _ in range(8):
            db.script(*random_transaction(dice))
        proxy.cuts, proxy.cut_after = int(mishap == "cut"), dice.randrange(20_000)
        # Counted in what it sends, so that the kill lands anywhere in a run, however fast that is.
        sent, fatal = [], dice.randrange(250)
        process = project.start(*run)

        def count(data, sent=sent, fatal=fatal, process=process, mishap=mishap):
            sent.append(data)
            if mishap == "kill" and len(sent) > fatal:
                process.kill()

        proxy.on_request = count
        for _ in range(8):
            db.script(*random_transaction(dice))
        if mishap == "restart":
            with db.server.life.down():
                pass
            db.connection = db.connect()
        process.communicate()
        proxy.on_request, proxy.cuts = lambda data: None, 0
        if dice.random() < 0.4:
            project.cli(*run)
            assert is_mirrored(db, "a", "b")

    project.cli(*run)
    assert is_mirrored(db, "a", "b")
    assert [project.image(name) for name in "ab"] == [db.rows(f"select * from {name}") for name in "ab"]
    project.cli("verify")
    # A full read would have hidden a fault in following the log.
    read = [request["kind"] for request in project.json("requests", "a") if request["status"] == "green"]
    assert read.count("delta") > 2 * read.count("full")
