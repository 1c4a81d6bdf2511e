"""Green means checked: one verdict, from the store, whoever asks."""

import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tools.served import eventually

PATTERN = (
    '[connections.erp]\nurl = "sqlite:erp.db"\n[feeds."erp_{table}"]\nsource = { connection = "erp", tables = "*" }\n'
)
DIRECTORY = '[targets.out]\nfeed = "f"\ndirectory = "out"\n'


def verdicts(project, *flags):
    return {
        line["feed"]: (line["health"], line["why"]) for line in project.json("status", *flags) if not line["target"]
    }


def health(project, *flags):
    return {feed: verdict for feed, (verdict, _) in verdicts(project, *flags).items()}


def sql(project, script):
    with closing(sqlite3.connect(project.dir / "erp.db")) as connection:
        connection.executescript(script)


@pytest.fixture
def erp(project):
    sql(project, "".join(f"create table {name} (id int primary key); insert into {name} values (1);" for name in "ab"))
    project.configure(PATTERN)


@contextmanager
def outage(project):
    (project.dir / "erp.db").rename(project.dir / "away.db")
    yield
    (project.dir / "away.db").rename(project.dir / "erp.db")


@contextmanager
def held_run(project):
    """A run that has its request, and waits for rows that never come."""
    (project.dir / "in.csv").unlink()
    os.mkfifo(project.dir / "in.csv")
    with project.start("run") as process:
        try:
            eventually(lambda: project.json("requests", "f")[-1]["status"] == "running")
            yield process
        finally:
            process.kill()
    (project.dir / "in.csv").unlink()


def test_a_feed_is_ok_only_when_nothing_waits(project):
    project.file_feed(more=DIRECTORY)
    assert verdicts(project) == {"f": ("not_run", "has not run yet")}
    project.load("id\n1\n", "--no-deliver")
    assert verdicts(project) == {"f": ("waiting", "target out lacks 1 request")}
    project.cli("deliver")
    assert verdicts(project) == {"f": ("ok", "request 1 is green, and each target has it")}
    project.load("id\n2\n", "--no-activate")
    assert verdicts(project) == {"f": ("waiting", "1 request staged and not activated")}
    project.cli("activate", "f", "--discard")
    assert health(project) == {"f": "waiting"}
    project.run()
    assert health(project) == {"f": "ok"}


def test_an_outage_of_a_pattern_stays_until_each_feed_has_made_up_for_it(project, erp):
    project.cli("run")
    with outage(project):
        project.cli("run", status=3)
    assert all(verdict == "failing" and "erp.db" in why for verdict, why in verdicts(project).values())
    assert [line["status"] for line in project.json("status")] == ["red", "red"]
    project.cli("run", "erp_a")
    assert health(project) == {"erp_a": "ok", "erp_b": "failing"}
    assert [line["feed"] for line in project.json("run", "--failed")] == ["erp_b"]
    assert health(project) == {"erp_a": "ok", "erp_b": "ok"}
    assert project.json("run", "--failed") == []


def test_an_outage_counts_before_the_pattern_was_ever_looked_up(project, erp):
    assert health(project) == {"erp_{table}": "not_run"}
    with outage(project):
        project.cli("run", "--dry-run", status=3)
        assert health(project) == {"erp_{table}": "not_run"}
        project.cli("run", status=3)
    assert health(project) == {"erp_{table}": "failing"}
    assert [line["feed"] for line in project.json("run", "--failed")] == ["erp_a", "erp_b"]
    assert health(project) == {"erp_a": "ok", "erp_b": "ok"}


def test_a_vanished_table_fails_until_it_is_back(project, erp):
    project.cli("run")
    sql(project, "alter table b rename to c")
    project.fails(3, ["erp_b", "anydelta retire erp_b"], "run")
    assert health(project) == {"erp_a": "ok", "erp_b": "failing", "erp_c": "ok"}
    project.fails(3, ["erp_b"], "check")
    project.cli("run", "erp_a")
    sql(project, "create table b as select * from c")
    assert [line["feed"] for line in project.json("run", "--failed")] == ["erp_b"]
    assert set(health(project).values()) == {"ok"}


def test_a_project_file_that_did_not_load_is_a_failed_night(project):
    project.file_feed(source="where = \"id <> '${SKIPPED}'\"")
    project.env["SKIPPED"] = "0"
    project.load("id\n1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(project.env, "SKIPPED")
        project.cli("run", status=2)
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "SKIPPED" in why
    project.env["SKIPPED"] = "2"
    assert "a variable" in project.run("--failed")["reason"]
    assert health(project) == {"f": "ok"}


def test_a_killed_run_is_failing_and_a_living_one_is_not(project):
    project.file_feed()
    project.load("id\n1\n")
    with held_run(project):
        assert health(project) == {"f": "ok"}
        project.cli("run", status=6)
        assert health(project) == {"f": "ok"}
        verdict, why = verdicts(project, "--as-of", "2100-01-01")["f"]
        assert verdict == "waiting" and "has been running" in why
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "killed" in why
    project.cli("cleanup")
    assert health(project) == {"f": "failing"}
    assert project.load("id\n1\n", "--failed")["status"] == "green"
    assert health(project) == {"f": "ok"} and not list((project.dir / ".anydelta/attempts").iterdir())


def test_a_discarded_failure_is_still_one(project):
    project.file_feed('key = ["id"]\nmax_delete = 0')
    project.load("id\n1\n2\n")
    project.load("id\n1\n", "--no-activate")
    project.load("id\n1\n", "--no-activate")
    project.cli("activate", "f", status=4)
    assert health(project) == {"f": "failing"}
    project.cli("activate", "f", "--discard")
    assert health(project) == {"f": "failing"}
    project.load("id\n1\n2\n", "--failed")
    assert health(project) == {"f": "ok"}


def test_a_repair_or_a_rollback_does_not_make_up_for_a_failed_run(project):
    project.file_feed()
    project.load("id\n1\n")
    project.cli("run", "f", "--where", "no_such_column = 1", status=3)
    project.run("--where", "id = '1'")
    assert health(project) == {"f": "ok"}
    project.write("in.csv", "id\n1\n1\n")
    project.cli("run", status=3)
    project.load("id\n1\n", "--where", "id = '1'")
    project.cli("rollback", "f", "--to", "1")
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "duplicate key" in why


def test_a_failure_of_after_sql_is_in_the_request_and_in_health(project, erp):
    delta = 'delta = { method = "pushdown", after_sql = "insert into calls values (1)" }'
    project.configure(
        f'[connections.erp]\nurl = "sqlite:erp.db"\n[feeds.f]\nsource = {{ connection = "erp", table = "a" }}\n{delta}'
    )
    project.run()
    assert "after_sql" in project.json("requests", "f")[-1]["notes"][-1]
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "after_sql" in why and "calls" in why
    sql(project, "create table calls (n int)")
    project.run("--failed")
    assert health(project) == {"f": "ok"}


def test_a_folder_that_is_gone_is_no_folder_with_nothing_new(project):
    project.file_feed(source='pick = "each"', name="in/*/*.csv")
    path = project.write("in/2025/1.csv", "id\n1\n")
    project.run()
    path.unlink()
    path.parent.rmdir()
    project.run()
    path.parent.parent.rmdir()
    project.fails(3, ["folder", "is gone"], "run")
    path.parent.parent.mkdir()
    project.run("--failed")
    assert health(project) == {"f": "ok"}


def test_a_target_in_a_new_place_has_nothing_yet(project):
    project.file_feed(more=DIRECTORY)
    project.load("id\n1\n")
    assert health(project, "--config", project.dir / "anydelta.toml") == {"f": "ok"}
    project.file_feed(more=DIRECTORY.replace('"out"', '"elsewhere"'))
    assert health(project) == {"f": "waiting"}
    project.cli("deliver")
    assert health(project) == {"f": "ok"}


@pytest.mark.parametrize("step", [("verify", "copy", "--repair"), ("resend", "copy")])
def test_what_verify_finds_stays_a_failure_until_it_is_mended(project, step):
    target = '[connections.erp]\nurl = "sqlite:erp.db"\n[targets.copy]\nfeed = "f"\nconnection = "erp"\ntable = "copy"'
    project.file_feed(more=target)
    project.load("id\n1\n2\n")
    sql(project, "delete from copy where id = '1'")
    project.cli("verify", status=5)
    project.run()
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "anydelta verify copy --repair" in why
    project.cli(*step)
    assert health(project) == {"f": "ok"}


def test_a_new_primary_key_is_not_called_an_edit(project, erp):
    project.cli("run", "erp_a")
    sql(project, "drop table a; create table a (id int); insert into a values (1)")
    assert "primary key" in project.json("run", "erp_a")[0]["reason"]


def test_the_server_gives_the_same_verdicts(project, erp):
    sql(project, "create table c (id int primary key); create table d (id int primary key)")
    project.cli("run")
    project.cli("run", "erp_a", "--no-activate")
    sql(project, "drop table b")
    project.cli("run", "erp_b", status=3)
    project.cli("retire", "erp_c")
    assert health(project) == {"erp_a": "waiting", "erp_b": "failing", "erp_c": "retired", "erp_d": "ok"}
    with project.serve() as server:
        assert {f["feed"]: (f["health"], f["why"]) for f in server.get("/api/feeds")["feeds"]} == verdicts(project)
        failing = [
            line
            for line in server.send("/metrics").body.decode().splitlines()
            if line.startswith("anydelta_feed_failing")
        ]
        assert [line[-1] for line in failing] == ["0", "1", "0", "0"]


def test_a_run_in_a_shell_puts_a_feed_back_on_its_schedule(project):
    project.file_feed('key = ["id"]\nevery = "1h"')
    with project.serve() as server:

        def due():
            return server.get("/api/feeds/f")["due_seconds"]

        # After a failure the next run is an hour away too, but counted from then.
        eventually(lambda: server.get("/api/feeds/f")["health"] == "failing" and due() > 3000)
        project.load("id\n1\n", "--as-of", (datetime.now(UTC) - timedelta(minutes=50)).strftime("%FT%TZ"))
        assert server.get("/api/feeds/f")["health"] == "ok"
        eventually(lambda: due() < 1000)


@pytest.mark.parametrize("partial", [("run", "f", "--where", "id = '9'"), ("rollback", "f", "--to", 1)])
def test_only_a_run_makes_a_stale_feed_fresh(project, partial):
    project.file_feed('key = ["id"]\nevery = "1d"')
    for content in ("id\n1\n", "id\n1\n2\n"):
        project.load(content, "--as-of", (datetime.now(UTC) - timedelta(days=5)).isoformat())
    project.cli(*partial)
    assert health(project) == {"f": "waiting"}
    project.cli("status", "--max-age", "26h", status=3)
    with project.serve():
        eventually(lambda: health(project) == {"f": "ok"})


def test_deletes_that_stopped_a_staged_read_are_not_forgotten_with_it(project):
    project.file_feed('key = ["id"]\nmax_delete = 1\ndelta = { method = "counter", fields = ["id"] }')
    project.load("id\n1\n2\n3\n4\n")
    project.load("id\n3\n4\n", "--full", "--no-activate")
    project.cli("activate", "f", status=4)
    project.cli("activate", "f", "--discard")
    project.fails(4, ["would delete 2"], "run")


def test_a_target_from_before_a_purge_is_not_current(project):
    project.file_feed(more=DIRECTORY)
    project.load("id\n1\n")
    project.cli("retire", "f", "--purge")
    project.cli("retire", "f", "--undo")
    project.load("id\n2\n", "--no-deliver")
    verdict, why = verdicts(project)["f"]
    assert verdict == "failing" and "resend" in why
    project.cli("resend", "out")
    assert health(project) == {"f": "ok"}


def test_a_pattern_that_cannot_be_looked_up_calls_its_hook(project, erp):
    project.configure(PATTERN + """on_failure = ["sh", "-c", "echo $ANYDELTA_FEED $ANYDELTA_EXIT >> alerts"]""")
    project.cli("run")
    with outage(project):
        project.cli("run", status=3)
    sql(project, "drop table b")
    project.cli("run", status=3)
    assert (project.dir / "alerts").read_text() == "erp_{table} 3\nerp_b 3\n"


def test_a_hook_is_told_the_changes_of_all_requests_of_the_run(project):
    project.file_feed("""key = ["id"]\non_success = ["sh", "-c", "echo $ANYDELTA_INSERTED > told"]""")
    project.load("id\n1\n2\n", "--no-activate")
    project.load("id\n1\n2\n3\n")
    assert (project.dir / "told").read_text() == "3\n"


@pytest.fixture
def two_patterns(project, erp):
    """The names of the first cover those of the second. It even makes one that looks like the second's."""
    with closing(sqlite3.connect(project.dir / "shop.db", isolation_level=None)) as shop:
        shop.execute("create table erp_notes (id int primary key)")
        first = '[connections.shop]\nurl = "sqlite:shop.db"\n[feeds."{table}"]\n'
        project.configure(first + 'source = { connection = "shop", tables = "*", except = ["a"] }\n' + PATTERN)
        project.cli("run")
        yield shop


def test_a_feed_belongs_to_the_pattern_that_made_it(project, two_patterns):
    assert health(project) == {"erp_notes": "ok", "erp_a": "ok", "erp_b": "ok"}
    with outage(project):
        project.cli("run", status=3)
    assert health(project) == {"erp_notes": "ok", "erp_a": "failing", "erp_b": "failing"}


def test_a_feed_that_two_patterns_make_stops_no_other(project, two_patterns):
    two_patterns.execute("create table erp_a (id int primary key)")
    sql(project, "insert into a values (2); insert into b values (2)")
    project.fails(2, ['two stanzas both make the feed "erp_a"'], "run")
    assert health(project) == {"erp_notes": "ok", "erp_a": "failing", "erp_b": "ok"}
    assert (project.image("erp_a").total(), project.image("erp_b").total()) == (1, 2)
