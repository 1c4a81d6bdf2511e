"""Trino as a source, and as the place where the image, the change log and the targets lie."""

import itertools
import time

from tests.conftest import only
from tests.project import bag
from tools.proxy import Proxy
from tools.servers import HOST, PASSWORD

pytestmark = only("trino")
REMOTE = 'delta = { method = "pushdown", image = "remote" }\n'
MODES = ("mirror", "upsert", "history", "additive", "scd2")


def targets(*modes):
    more = {"additive": 'group_by = ["g"]'}
    return "".join(
        f'[targets.{mode}]\nfeed = "f"\nconnection = "db"\ntable = "{mode}"\nmode = "{mode}"\n{more.get(mode, "")}\n'
        for mode in modes
    )


def test_values_arrive_exactly(project, db):
    values = {
        "9223372036854775807": 9223372036854775807,
        "decimal '1234567890123456789012345678.0123456789'": "1234567890123456789012345678.0123456789",
        "double '0.30000000000000004'": 0.30000000000000004,
        "true": True,
        "'é\\\"'": 'é\\"',
        "x'00ff'": "00ff",
        "date '2025-03-01'": "2025-03-01",
        "timestamp '2025-03-01 10:00:00.123456789'": "2025-03-01T10:00:00.123456789",
        "timestamp '2025-03-01 10:00:00 Europe/Berlin'": "2025-03-01T09:00:00Z",
        "cast(null as varchar)": None,
    }
    db.execute("create view t as select " + ", ".join(f"{sql} c{i}" for i, sql in enumerate(values)))
    project.configure(db.feed())
    project.expect([("I", *values.values())])


def test_a_pointer_reads_only_new_rows(project, db):
    db.execute("create table t as select * from (values (1, date '2025-01-01'), (2, date '2025-03-01')) v (id, day)")
    project.configure(db.feed('key = ["id"]\ndelta = { method = "day", fields = ["day"] }'))
    project.run()
    db.execute("insert into t values (3, date '2025-03-02')")
    assert project.expect([("I", 3, "2025-03-02")])["read"] == 2


def test_tls_with_a_password_or_a_token(project, db):
    def configure(logon):
        url = f"trino://etl@{HOST}:{db.server.tls_port}/tpch/tiny"
        project.configure(
            f'[connections.db]\nurl = "{url}"\n{logon}\n[feeds.f]\nsource = {{ connection = "db", table = "region" }}'
        )

    trusting = f'ca_file = "{db.server.directory}/ca.pem"\n'
    configure(f'password = "{PASSWORD}"')
    project.fails(3, ["certificate"], "run")
    configure(trusting + 'password = "not-the-password"')
    assert "not-the-password" not in project.fails(3, ["401", "`password`"], "run")
    for logon in (f'password = "{PASSWORD}"', f'token = "{db.server.token()}"'):
        configure(trusting + logon)
        assert project.run()["read"] == 5


def test_targets_in_the_cluster_take_each_request_once_under_kills(project, db):
    db.execute("create table t as select * from (values (1, 'a', 10), (2, 'a', 20), (null, null, 30)) v (id, g, n)")
    proxy = Proxy(db.server.port)
    project.configure(proxy.divert(db.feed('key = ["id"]\nmeasures = ["n"]\n' + REMOTE + targets(*MODES))))
    project.run()
    db.script(
        "update t set g = 'b', n = 31 where id is null",
        "delete from t where id = 1",
        "insert into t values (4, 'a', 5)",
    )
    project.run("--no-deliver")
    for mode in MODES:
        # Dies just before the position moves, so that all of the request's statements are repeated.
        def kill(data):
            if b"comment on table" in data:
                process.kill()  # noqa: B023
                raise OSError

        proxy.before_request = kill
        process = project.start("deliver", mode)
        assert process.communicate() and process.returncode == -9
    proxy.before_request = lambda data: None
    project.cli("deliver")
    now = bag([(2, "a", 20), (None, "b", 31), (4, "a", 5)])
    assert db.rows("table mirror") == now == project.image()
    assert db.rows("select id, g, n from scd2 where _valid_to is null") == now
    assert db.rows("select count(*) from scd2") == bag([(5,)])
    assert db.rows("select id, _change_type from upsert") == bag([(1, "D"), (2, "A"), (None, "A"), (4, "A")])
    assert db.rows("select g, cast(n as int), _rows from additive") == bag([("a", 25, 2), ("b", 31, 1)])
    assert db.rows("select _op, id from history where _request = 2") == bag([("U", None), ("D", 1), ("I", 4)])
    assert [
        path.name
        for path in (project.dir / ".anydelta").rglob("*")
        if path.stat().st_size > 0 and path.is_file() and "catalog" not in path.name
    ] == []


def test_a_remote_feed_follows_new_columns_feeds_local_targets_and_names_its_limits(project, db):
    db.execute("create table t as select * from (values 1, 1, 2) v (n)")
    project.configure(
        db.feed(REMOTE + targets("mirror") + '[targets.out]\nfeed = "f"\ndirectory = "out"\nformat = "csv"')
    )
    assert project.run("--dry-run")["inserted"] == 3
    assert db.rows("show tables") == bag([("t",)])
    project.run()
    db.script(
        "alter table t add column v varchar", "insert into t values (1, null), (3, 'x')", "delete from t where n = 2"
    )
    assert project.run("--dry-run")["inserted"] == 2
    project.expect([("I", 1, None), ("I", 3, "x"), ("D", 2, None)])
    assert db.rows("table mirror") == db.rows("table t")
    assert sum(len(path.read_text().splitlines()) - 1 for path in (project.dir / "out").glob("*.csv")) == 6
    for command in (["rollback", "f", "--to", "1"], ["show", "f", "--at", "1"], ["run", "--no-activate"]):
        project.fails(2, ["remote"], *command)
    db.execute("delete from t")
    project.fails(4, ["--allow-mass-delete"], "run")


def test_a_worker_killed_mid_request_makes_it_red_and_the_next_is_right(project, db):
    db.execute("create view t as select orderkey, totalprice from tpch.tiny.orders")
    project.configure(db.feed('key = ["orderkey"]\nretries = 0\n' + REMOTE + targets("mirror")))
    project.run()
    busy = "select 1 from system.runtime.tasks join system.runtime.queries q using (query_id) where node_id like 'worker%' and q.source like 'anydelta%' and query like 'insert%' and q.state = 'RUNNING'"
    with db.server.worker():
        db.execute("create or replace view t as select orderkey, totalprice from tpch.sf100.orders")
        process = project.start("run")
        for _ in itertools.takewhile(lambda _: process.poll() is None and not db.execute(busy), range(600)):
            time.sleep(0.1)
    assert b"Trino" in process.communicate(timeout=300)[1] and process.returncode == 3
    assert [request["status"] for request in project.json("requests", "f")] == ["green", "red"]
    db.execute(
        "create or replace view t as select orderkey, if(orderkey = 1, 0, totalprice) totalprice from tpch.tiny.orders"
    )
    db.server.await_nodes(1)
    project.expect([("U", 1, 0.0)])
    assert db.rows("select count(*), count_if(totalprice = 0) from mirror") == bag([(15000, 1)])


def test_a_remote_image_is_approved_by_its_rows_and_purged(project, db):
    db.execute("create table t as select * from (values 1, 2, 3) v (id)")
    project.configure(db.feed('key = ["id"]\nmax_delete = 0\n' + REMOTE))
    project.run()
    db.execute("delete from t where id = 1")
    project.cli("run", status=4)
    assert project.rows("changes", "f", "--request", "2") == [("D", 1)]
    db.execute("update t set id = 1 where id = 2")
    project.cli("approve", "f", status=4)
    assert project.json("approve", "f", "--request", "3")[0]["deleted"] == 1
    project.cli("retire", "f", "--purge")
    assert db.rows("show tables") == bag([("t",)])
