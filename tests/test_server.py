"""`anydelta serve`: its schedule, its routes and who may use them."""

import base64
import http.client
import io
import json
import re
import signal
import sqlite3
import ssl
from contextlib import closing

import pyarrow.parquet
import pytest

from tests.project import bag
from tools.served import eventually
from tools.servers import make_certificate

MIRROR = '[connections.w]\nurl = "sqlite:w.db"\n[targets.t]\nfeed = "f"\nconnection = "w"\ntable = "t"\n'
TOKEN, READ_TOKEN = "a-token-that-may-act", "a-token-that-only-reads"


def rows(count, value="a"):
    return "id,v\n" + "".join(f"{n},{value}\n" for n in range(count))


def in_mirror(project, sql="select * from t"):
    with closing(sqlite3.connect(project.dir / "w.db", isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def act(server, action, body=None):
    """Waits for the action, and returns its error."""
    reply = server.post(f"/api/feeds/f/{action}", body)
    assert reply.status == 202, reply.body
    eventually(lambda: server.get("/api/feeds/f")["action"] == reply.json()["action"])
    return server.get("/api/feeds/f")["action_error"]


def test_feeds_run_by_schedule_and_commands_work_beside_them(project):
    idle = (
        '[feeds.idle]\nsource = { file = "in.csv" }\n[feeds.yearly]\nsource = { file = "in.csv" }\ncron = "0 0 29 2 *"'
    )
    project.file_feed('key = ["id"]\nevery = "1s"', more=MIRROR + idle)
    project.write("in.csv", rows(1))
    with project.serve() as server:
        eventually(lambda: server.events("delivery"))
        project.write("next.csv", rows(2)).rename(project.dir / "in.csv")
        eventually(lambda: len(in_mirror(project)) == 2)
        assert {event["feed"] for event in server.events("request")} == {"f"}
        assert project.json("run", "idle")[0]["inserted"] == 2
        assert project.image() == bag([("0", "a"), ("1", "a")])
        # Between each commit and its delivery, f is waiting.
        lights = [("green", "every 1s"), ("green", None), ("idle", "cron 0 0 29 2 *")]
        eventually(lambda: [(feed["light"], feed["schedule"]) for feed in server.get("/api/feeds")["feeds"]] == lights)
        assert server.get("/healthz") == {"status": "ok"}


def test_a_feed_never_overlaps_itself_and_finishes_before_a_stop(project):
    script = "mkdir running || exit 1; echo >> starts; while [ ! -e go ]; do sleep 0.02; done; rmdir running; echo id; echo 1"
    project.configure(
        f'[feeds.f]\nsource = {{ command = ["sh", "-c", "{script}"] }}\nevery = "1s"\n'
        '[feeds.ticker]\nsource = { command = ["echo", "id"] }\nevery = "1s"'
    )
    with project.serve() as server:
        eventually(lambda: len(server.events("request")) >= 3)
        assert server.get("/api/feeds/f")["busy"]
        assert [server.post("/api/feeds/f/run").status for _ in range(2)] == [202, 409]
        project.cli("run", "f", status=6)
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: server.events("stopping"))
        project.write("go", "")
        assert server.process.wait() == 0 and server.events("stopped")
    assert (project.dir / "starts").read_text() == "\n"
    assert [request["status"] for request in project.json("requests", "f")] == ["green"]


def test_a_failing_feed_backs_off_and_recovers_on_request(project):
    project.file_feed('every = "2m"')
    with project.serve() as server:
        eventually(lambda: server.get("/api/feeds/f")["due_seconds"] > 120)
        feed = server.get("/api/feeds/f")
        assert feed["light"] == "red" and "in.csv" in feed["attention"]
        assert server.events("request")[0]["level"] == "error"
        project.write("in.csv", rows(1))
        assert act(server, "run") is None
        eventually(lambda: server.get("/api/feeds/f")["due_seconds"] <= 120)
        assert server.get("/api/feeds/f")["light"] == "green"


def test_lights_tell_what_needs_attention(project):
    names = ("staged", "behind", "broken", "damaged")
    project.configure(
        "".join(f'[feeds.{name}]\nsource = {{ file = "in.csv" }}\n' for name in names)
        + '[targets.a]\nfeed = "behind"\ndirectory = "a"\n[targets.b]\nfeed = "broken"\ndirectory = "in.csv/b"\n'
        + '[connections.gone]\nurl = "sqlite:gone.db"\n[feeds."g_{table}"]\nsource = { connection = "gone", tables = "*" }'
    )
    project.write("in.csv", rows(1))
    project.cli("run", *names, status=5)
    project.cli("run", "staged", "--no-activate")
    project.cli("run", "behind", "--no-deliver")
    with closing(sqlite3.connect(project.dir / ".anydelta/catalog.sqlite", isolation_level=None)) as catalog:
        catalog.execute("update feeds set record = x'00' where name = 'damaged'")
    with project.serve() as server:
        state = server.get("/api/feeds")
        assert {feed["feed"]: feed["light"] for feed in state["feeds"]} == {
            "staged": "yellow",
            "behind": "yellow",
            "broken": "red",
            "damaged": "red",
        }
        assert [problem["feed"] for problem in state["problems"]] == ["g_{table}"]


def test_metrics(project):
    project.configure(
        '[feeds."a\\"b"]\nsource = { file = "no.csv" }\nevery = "1h"\n[feeds.f]\nsource = { file = "in.csv" }\n'
        + MIRROR
    )
    project.write("in.csv", rows(3))
    with project.serve() as server:
        act(server, "run")
        eventually(lambda: len(server.events("request")) == 2)
        project.cli("run", "f", "--no-deliver")
        lines = server.send("/metrics").body.decode().splitlines()
    assert {
        'anydelta_feed_rows{feed="f"} 3',
        'anydelta_changes_total{feed="f",op="insert"} 3',
        'anydelta_feed_failing{feed="a\\"b"} 1',
        'anydelta_requests_total{feed="a\\"b",status="red"} 1',
        'anydelta_target_lag_requests{feed="f",target="t"} 1',
    } <= set(lines)
    family = None
    for line in lines:
        if line.startswith("# TYPE"):
            family = line.split()[2]
        elif not line.startswith("# HELP"):
            assert re.fullmatch(family + r"(\{.*\})? \d+(\.\d+)?", line)


@pytest.mark.parametrize("staged", [False, True])
def test_an_approval_covers_only_the_deletes_that_were_seen(project, staged):
    project.file_feed(more=MIRROR)
    project.load(rows(100))
    with project.serve() as server:
        project.write("in.csv", rows(50))
        if staged:
            project.cli("run", "--no-activate")
        assert "max_delete" in act(server, "run")
        assert server.get("/api/feeds/f")["light"] == "red"
        assert server.get("/api/feeds/f/requests/2")["refused_deletes"] == 50
        project.write("in.csv", rows(10))
        assert "max_delete" in act(server, "approve", {"request": 2})
        assert len(in_mirror(project)) == (50 if staged else 100)
        assert act(server, "approve", {"request": 3}) is None
        assert len(in_mirror(project)) == 10
        assert [server.post("/api/feeds/f/approve", {"request": n}).status for n in (1, 3, 99)] == [409, 409, 400]


def test_roll_back_and_resend(project):
    project.file_feed(more=MIRROR)
    project.load(rows(1))
    project.load(rows(1, "b"))
    with project.serve() as server:
        assert act(server, "rollback", {"to": 1}) is None
        assert in_mirror(project) == [("0", "a")]
        in_mirror(project, "delete from t")
        assert act(server, "resend", {"target": "t"}) is None
        assert in_mirror(project) == [("0", "a")]
        assert [event["action"] for event in server.events("action")] == ["rollback", "resend"]
        mistakes = [
            ("rollback", {}),
            ("rollback", {"to": "x"}),
            ("resend", {"target": "u"}),
            ("run", {"full": True}),
            ("run", [1]),
        ]
        assert {server.post(f"/api/feeds/f/{action}", body).status for action, body in mistakes} == {400}


def test_changes_are_paged_filtered_and_downloaded(project):
    project.file_feed('key = ["id"]\ntypes = { id = "int" }')
    project.load(rows(1000))
    project.load(rows(990, "=1+1"))
    with project.serve() as server:
        base = "/api/feeds/f/requests/2"
        seen, cursor = [], ""
        while cursor is not None:
            page = server.get(f"{base}/changes" + (cursor and f"?cursor={cursor}"))
            seen += [(change["op"], int((change["after"] or change["before"])[0])) for change in page["changes"]]
            cursor = page["next"]
        assert seen == [row[:2] for row in project.rows("changes", "f")]
        assert server.get(f"{base}/changes?op=D")["changes"][0] == {
            "op": "D",
            "before": ["990", "a"],
            "after": None,
            "changed": [],
        }
        other = server.get("/api/feeds/f/requests/1/changes")["next"]
        assert server.send(f"{base}/changes?cursor={other}").status == 400
        assert server.send(f"{base}/download").body.decode() == project.cli("changes", "f", "--for-spreadsheet").stdout
        assert (
            pyarrow.parquet.read_table(io.BytesIO(server.send("/api/feeds/f/download?format=parquet").body)).num_rows
            == 990
        )
        assert server.send(f"{base}/download?format=xls").status == 400


def test_the_history_of_one_key(project):
    project.file_feed('key = ["k", "id"]\ntypes = { id = "int" }')
    for content in ("a&b,1,x\na&b,,n", "a&b,1,y\na&b,,n", "a&b,,n", "a&b,1,z\na&b,,n"):
        project.load("k,id,v\n" + content)
    with project.serve() as server:
        history = server.get("/api/feeds/f/history?key.k=a%26b&key.id=01")
        assert [(step["request"], step["op"]) for step in history["changes"]] == [
            (4, "I"),
            (3, "D"),
            (2, "U"),
            (1, "I"),
        ]
        assert (history["current"], history["next"]) == (["a&b", "1", "z"], None)
        assert server.get("/api/feeds/f/history?key.k=a%26b")["current"] == ["a&b", None, "n"]
        assert server.send("/api/feeds/f/history?key.id=x").status == 400


def test_other_sites_can_neither_read_nor_act(project):
    project.file_feed()
    project.load(rows(1))
    with project.serve() as server:
        run = "/api/feeds/f/run"
        for headers in (
            {"Host": "rebound.example"},
            {"Host": "localhost.example:80"},
            {"X-Forwarded-For": "192.0.2.1"},
        ):
            assert {server.send(path, headers).status for path in ("/", "/api/feeds", "/odata/f/f", "/metrics")} == {
                403
            }
            assert server.post(run, headers=headers).status == 403
        for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
            assert server.post(run, headers=headers).status == 403
        assert server.post(run, headers={"Content-Type": "text/plain"}).status == 415
        assert [server.send(run, method=method).status for method in ("GET", "OPTIONS", "PUT")] == [405] * 3
        assert "frame-ancestors 'none'" in server.send("/").headers["Content-Security-Policy"]
        assert server.events("action") == []
        assert server.post(run, headers={"Origin": server.url}).status == 202


def test_off_loopback_a_token_is_required(project):
    def basic(token):
        return {"Authorization": "Basic " + base64.b64encode(f"anyone:{token}".encode()).decode()}

    # This spelling binds to 127.0.0.1, but is not one that the server knows to be loopback.
    host = "127.1"
    project.file_feed()
    project.load(rows(1))
    project.fails(2, ["ANYDELTA_TOKEN"], "serve", "--listen", f"{host}:0")
    project.env = {"ANYDELTA_TOKEN": "short"}
    project.fails(2, ["16 characters"], "serve", "--listen", f"{host}:0")
    project.env = {"ANYDELTA_TOKEN": TOKEN, "ANYDELTA_READ_TOKEN": READ_TOKEN}
    with project.serve(host=host) as server:
        logons = [
            {"Host": "localhost"},
            basic(TOKEN[:-1]),
            basic(READ_TOKEN),
            {"Authorization": f"Bearer {TOKEN}"},
            basic(TOKEN),
        ]
        assert [server.send("/odata/f/f", logon).status for logon in logons] == [401, 401, 200, 200, 200]
        assert [server.post("/api/feeds/f/run", headers=logon).status for logon in logons[:4]] == [401, 401, 403, 202]
        assert [server.get("/api/feeds/f", logon)["may_act"] for logon in logons[2:]] == [False, True, True]
        assert server.send("/").headers["WWW-Authenticate"].startswith("Basic")
        assert server.send("/healthz").status == 200
        server.send(f"/{TOKEN}")
        assert "clear" in server.events("warning")[0]["message"]
        assert "a-token" not in server.log_file.read_text()
        eventually(lambda: server.send("/", basic("a guess")).status == 429, pause=0)


def test_on_loopback_a_token_guards_actions_only(project):
    project.file_feed()
    project.env = {"ANYDELTA_TOKEN": TOKEN}
    with project.serve() as server:
        assert server.send("/api/feeds").status == 200
        assert server.post("/api/feeds/f/run").status == 401
        assert server.send("/api/feeds", {"Host": "rebound.example"}).status == 401


def test_tls(project):
    project.file_feed()
    project.load(rows(1))
    make_certificate(project.dir)
    project.fails(
        2, ["in.csv", "PEM"], "serve", "--listen", "127.0.0.1:0", "--tls-cert", "in.csv", "--tls-key", "key.pem"
    )
    with project.serve("--tls-cert", "ca.pem", "--tls-key", "key.pem") as server:
        server.trusted = ssl.create_default_context(cafile=project.dir / "ca.pem")
        assert server.get("/odata/f")["@odata.context"] == f"{server.url}/odata/f/$metadata"
        assert server.url.startswith("https://")


def test_bad_requests_are_turned_away(project):
    project.file_feed()
    with project.serve() as server:
        targets = {
            "/nothing": 404,
            "/../anydelta.toml": 404,
            "/api/feeds/g": 404,
            "/api/feeds/f/requests/1": 404,
            "/%zz": 400,
            "/api/feeds/f/requests?limit=-1": 400,
            "/" + "x" * 9000: 414,
        }
        assert {target: server.send(target).status for target in targets} == targets
        assert (
            server.send(
                "/api/feeds/f/run", {"Content-Type": "application/json"}, "POST", json.dumps("x" * 20_000)
            ).status
            == 413
        )
        project.fails(3, ["--listen"], "serve", "--listen", server.url.removeprefix("http://"))
    project.fails(2, ["HOST:PORT"], "serve", "--listen", "8470")


def metrics(server):
    return set(server.send("/metrics").body.decode().splitlines())


def test_routes_and_metrics_give_the_verdict_of_status(project):
    names = ("ok", "failing", "waiting", "not_run", "retired")
    project.configure(
        "".join(f'[feeds.{name}]\nsource = {{ file = "{name}.csv" }}\n' for name in names if name != "failing")
        + '[feeds.failing]\nsource = { file = "failing.csv" }\nevery = "1h"'
    )
    for name in ("ok", "waiting", "retired"):
        project.write(f"{name}.csv", rows(1))
        project.cli("run", name)
    project.cli("run", "waiting", "--no-activate")
    project.cli("retire", "retired")

    def verdicts(feeds):
        return {feed["feed"]: (feed["health"], feed["why"]) for feed in feeds}

    with project.serve() as server:
        eventually(lambda: server.events("request"))
        served = verdicts(server.get("/api/feeds")["feeds"])
        assert served == verdicts(
            json.loads(line) for line in project.start("status", "--json").communicate()[0].splitlines()
        )
        assert {name: health for name, (health, _) in served.items()} == {name: name for name in names}
        assert {
            f'anydelta_feed_health{{feed="{feed}",health="{health}"}} {int(feed == health)}'
            for feed in names
            for health in names
        } | {'anydelta_feed_reason{feed="not_run",why="has not run yet"} 1'} <= metrics(server)
        project.write("failing.csv", rows(1))
        project.cli("run", "failing")
        assert server.get("/api/feeds/failing")["health"] == "ok"


def test_the_rows_of_a_stopped_request_are_paged(project):
    project.file_feed()
    project.load(rows(300))
    project.write("in.csv", rows(50, "b"))
    project.run(status=4)
    with project.serve() as server:
        seen, cursor = [], ""
        while cursor is not None:
            page = server.get("/api/feeds/f/requests/2/changes?op=D" + (cursor and f"&cursor={cursor}"))
            seen += [int(change["before"][0]) for change in page["changes"]]
            cursor = page["next"]
        assert sorted(seen) == list(range(50, 300))
        assert server.get("/api/feeds/f/requests/2")["refused"] == {"inserted": 0, "updated": 50, "deleted": 250}


def test_a_wrong_project_file_leaves_the_old_one_in_use(project):
    project.file_feed()
    project.write("in.csv", rows(1))
    with project.serve() as server:
        for spoil, words in (
            (lambda: project.file_feed("kye = 1"), "kye"),
            (lambda: project.write("anydelta.toml", ""), "no feed"),
            ((project.dir / "anydelta.toml").unlink, "anydelta.toml"),
        ):
            told = len(server.events("project"))
            spoil()
            (event,) = eventually(lambda told=told: server.events("project")[told:])
            assert words in event["error"] and event["level"] == "error"
            assert server.get("/api/feeds")["project_error"] == event["error"]
            assert "anydelta_project_file_failing 1" in metrics(server)
            assert act(server, "run") is None
        project.file_feed(more=MIRROR)
        eventually(lambda: server.get("/api/feeds/f")["project_error"] is None)
        assert "anydelta_project_file_failing 0" in metrics(server)
        assert act(server, "run") is None
        assert in_mirror(project) == [("0", "a")]


@pytest.mark.parametrize("removed", [False, True])
def test_an_edit_neither_waits_for_nor_loses_nor_doubles_work(project, removed):
    def feed(word):
        script = f"echo {word} >> starts; while [ ! -e go ]; do sleep 0.02; done; echo id; echo 1"
        return f'[feeds.f]\nsource = {{ command = ["sh", "-c", "{script}"] }}\nevery = "1h"\n'

    project.configure(feed("old"))
    with project.serve("--jobs", 1) as server:
        try:
            eventually((project.dir / "starts").exists)
            action = f"/api/feeds/f/actions/{server.post('/api/feeds/f/run').json()['action']}"
            for name in ("one", "two"):
                ticker = f'[feeds.{name}]\nsource = {{ command = ["echo", "id"] }}\nevery = "1s"'
                project.configure(("" if removed else feed("new")) + ticker)
                eventually(lambda name=name: [event["feed"] for event in server.events("request")].count(name) >= 2)
            assert not server.get(action)["ended"]
            assert removed or server.get("/api/feeds/f")["running_since"]
        finally:
            project.write("go", "")
        eventually(lambda: server.get(action)["ended"])
        assert ("taken out" in server.get(action)["error"]) if removed else server.get(action)["error"] is None
        assert server.stop() == 0
        runs = [event["status"] for event in server.events("request") if event["feed"] == "f"]
    assert (project.dir / "starts").read_text().split() == (["old"] if removed else ["old", "new"])
    assert runs == ["green"] * (1 if removed else 2)


def test_a_download_that_breaks_off_is_cut_and_logged(project):
    project.file_feed()
    project.load(rows(1))
    with project.serve() as server:
        for path in (project.dir / ".anydelta").rglob("*"):
            if path.is_file() and not path.name.startswith("catalog"):
                path.write_bytes(b"")
        with pytest.raises(http.client.IncompleteRead):
            server.send("/api/feeds/f/download")
        assert [event["file"] for event in server.events("download")] == ["f.csv"]
