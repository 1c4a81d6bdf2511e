"""What a person sees: summaries, progress, tables in a window, and no variable's value."""

import contextlib
import fcntl
import os
import pty
import re
import sqlite3
import struct
import termios
import unicodedata

import pytest


class Window:
    """A command on a terminal of this width."""

    def __init__(self, project, width, *args):
        self.screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        self.process = project.start(*args, stdout=terminal, stderr=terminal)
        os.close(terminal)
        self.written = b""

    def wait_for(self, pattern):
        while not re.search(pattern.encode(), self.written):
            self.written += os.read(self.screen, 65536)

    def lines(self):
        """What stays on the screen when the command has ended."""
        with contextlib.suppress(OSError):  # Linux reports the end of a terminal's output as an error
            while piece := os.read(self.screen, 65536):
                self.written += piece
        os.close(self.screen)
        self.process.wait()
        text = re.sub(r"\x1b\[\d+m", "", self.written.decode())
        return [line.rpartition("\r\x1b[K")[2] for line in text.removesuffix("\r\n").split("\r\n")]


def widest(lines):
    return max(sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines)


def script(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


@pytest.fixture
def forty(project):
    """Forty feeds whose database is missing, one that works, and one with a fault of its own."""
    names = [f"t{n:02}" for n in range(40)]
    project.configure(
        '[connections.db]\nurl = "sqlite:db/shop.db"\n'
        + "".join(f'[feeds.{name}]\nsource = {{ connection = "db", table = "{name}" }}\n' for name in names)
        + "".join(f'[feeds.{name}]\nsource = {{ file = "{name}.csv" }}\n' for name in ("good", "lone"))
    )
    project.write("good.csv", "id\n1\n2\n")
    return names


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_shared_cause_is_printed_once_and_a_summary_ends_the_run(project, forty, jobs):
    done = project.cli("run", "--json", "--jobs", jobs, status=3)
    shared, good, lone, stopped, summary = done.stderr.splitlines()
    assert shared.startswith("t00: request 1 red") and "shop.db" in shared
    assert good.startswith("good: request 1 green") and "lone.csv" in lone
    assert stopped == f"The error of t00 also stopped {', '.join(forty[1:])}."
    assert summary == (
        "42 feeds: 1 green, 41 red. In all: 2 inserted, 0 updated, 0 deleted. Failed: t00 and 39 more; lone."
    )
    assert (len(done.stdout.splitlines()), done.stdout.count("shop.db")) == (42, 40)


def test_quiet_leaves_only_the_errors(project, forty):
    lines = project.cli("run", "--quiet", status=3).stderr.splitlines()
    assert [line.split()[0] for line in lines] == ["t00:", "lone:", "The"]
    (project.dir / "db").mkdir()
    script(project.dir / "db/shop.db", "".join(f"create table {name} (id int);" for name in forty))
    assert project.cli("run", "t*", "--quiet").stderr == ""


def test_check_sums_up(project, forty):
    lines = project.cli("check", status=3).stderr.splitlines()
    assert sum("shop.db" in line for line in lines) == 1
    assert lines[-1] == "1 connection: 1 ok. 42 feeds: 41 failed, 1 ok. Failed: feed t00 and 39 more; feed lone."


def test_check_names_the_feeds_of_a_connection_that_it_cannot_use(project, forty):
    project.write("db/shop.db", "This is no database." * 20)
    message = project.cli("check", status=3).stderr
    assert message.count("not a database") == 1
    assert f"The error of connection db also stopped {', '.join(f'feed {name}' for name in forty)}." in message


def test_deliver_sums_up(project):
    targets = "".join(f'[targets.{name}]\nfeed = "f"\nconnection = "db"\ntable = "{name}"\n' for name in "abc")
    project.file_feed(more='[connections.db]\nurl = "sqlite:no/such.db"\n' + targets)
    project.load("id\n1\n", "--no-deliver")
    error, stopped, summary = project.cli("deliver", status=5).stderr.splitlines()
    assert error.startswith("target a: failed")
    assert stopped == "The error of target a also stopped target b, target c."
    assert summary == "3 targets: 3 failed. Failed: target a and 2 more."


def test_progress_of_several_jobs_shows_on_a_terminal_only(project):
    """The slow feeds wait at a gate until the progress was seen. The piped run is at its gate first."""
    gate = """["sh", "-c", "echo > at_gate; until [ -e open ]; do sleep 0.05; done; echo id; echo 1"]"""
    feeds = '[feeds.quick]\nsource = { file = "in.csv" }\n' + "".join(
        f"[feeds.{name}]\nsource = {{ command = {gate} }}\n" for name in ("a", "b")
    )
    project.configure(feeds)
    project.write("in.csv", "id\n1\n")
    project.write("piped/anydelta.toml", feeds.replace("open", "../open").replace("in.csv", "../in.csv"))
    os.mkfifo(project.dir / "piped/at_gate")
    piped = project.start("run", "quick", "a", "--config", "piped/anydelta.toml")
    try:
        (project.dir / "piped/at_gate").read_text()
        window = Window(project, 50, "run", "--jobs", 2)
        window.wait_for(r"\[#+\.+\] 1 of 3 feeds, \d+\w left")
    finally:
        project.write("open", "")
    assert [line.split()[0] for line in window.lines()] == ["quick:", "a:", "b:", "3"]
    assert not re.search(rb"[\r\x1b]|left", piped.communicate()[1])


def test_a_full_read_of_unknown_length_is_measured_by_the_image(project):
    rows = "echo id; seq -f %099.0f"
    project.configure('[feeds.f]\nsource = { command = ["sh", "rows.sh"] }\nmax_delete = "100%"')
    project.write("rows.sh", f"{rows} 150000")
    project.run()
    project.run()
    project.write("rows.sh", f"{rows} 100000; until [ -e open ]; do sleep 0.05; done")
    window = Window(project, 40, "run", "--threads", 1)
    try:
        window.wait_for(r"f \[#+\.+\] [\d,]+ rows")
    finally:
        project.write("open", "")
    assert "green" in window.lines()[0]
    assert widest(re.findall(r"\x1b\[K(f \[[^\r]*)", window.written.decode())) < 40


@pytest.mark.parametrize("width", [20, 40, 80, 120])
@pytest.mark.parametrize("command", [["status"], ["requests", "sales_orders_of_the_northern_region"]])
def test_a_report_fits_the_window_and_keeps_its_reason(project, command, width):
    project.configure('[feeds.sales_orders_of_the_northern_region]\nsource = { file = "in.csv" }')
    for content, status in (("id\n1\n", 0), ("id\n", 4)):
        project.write("in.csv", content)
        project.cli("run", status=status)
    reason = project.json("status")[0]["why"]
    lines = Window(project, width, *command).lines()
    assert widest(lines) <= width
    assert reason.replace(" ", "") in "".join(lines).replace(" ", "")
    assert re.search("failing|red", "".join(lines))
    whole = project.cli(*command).stdout
    assert reason in whole and "…" not in whole
    left_out = set(whole.split("\n")[0].split()[:-1]) - set(lines[0].split())
    assert bool(left_out) == ("… no room for" in " ".join(lines))


def test_rows_fit_the_window_and_a_change_stays_in_sight(project):
    header = ",".join(["id", *(f"c{n}" for n in range(70))])
    for name, last in (("a.csv", "x" * 200 + "old"), ("b.csv", "x" * 200 + "new")):
        project.write(name, f"{header}\n7,{'東京都' * 20},{'same,' * 68}{last}\n")
    diff = ["diff", "a.csv", "b.csv", "--key", "id", "--format", "table"]
    lines = Window(project, 80, *diff).lines()
    assert widest(lines) <= 80
    assert re.fullmatch(r"U +7 +[東京都]+…[東京都]+ .* x+…x+old → x+…x+new", lines[1])
    assert re.match(r"… no room for \d\d columns", lines[2])
    assert "x" * 200 + "new" in project.cli(*diff).stdout


@pytest.mark.parametrize("value", ["sk-4f9Qz81LmW", "it''s a/b+c 9", "hunter", "1"])
def test_a_variable_is_shown_by_its_name(project, value):
    script(project.dir / "shop.db", "create table t (id int, k text)")
    query = "select id from t where k <> '${API_KEY}' limit 1;"
    project.configure(
        f'[connections.db]\nurl = "sqlite:shop.db"\n[feeds.f]\nsource = {{ connection = "db", query = "{query}" }}'
    )
    project.env["API_KEY"] = value
    assert query[:-1] in project.run("--dry-run")["sql"]


def test_a_variable_is_neither_in_an_error_nor_in_the_store(project):
    script(project.dir / "shop.db", "create table t (id int)")
    project.env["API_KEY"] = "sk4f9Qz81LmW"
    project.configure(
        '[connections.db]\nurl = "sqlite:shop.db"\n'
        '[feeds.query]\nsource = { connection = "db", query = "select ${API_KEY} from t" }\n'
        '[feeds.command]\nsource = { command = ["./fetch-${API_KEY}"] }\n'
    )
    for command, status in ((["run"], 3), (["check"], 3), (["status"], 0), (["requests", "command"], 0)):
        done = project.cli(*command, "--json", status=status)
        assert "${API_KEY}" in done.stdout and "sk4f9" not in done.stdout + done.stderr
    assert not any(b"sk4f9" in path.read_bytes() for path in project.dir.glob(".anydelta/**/*") if path.is_file())


def test_a_common_value_garbles_nothing(project):
    project.env |= {"BYPASS": "1", "AREA": "sales"}
    project.file_feed('key = ["id"]', source="where = \"area = '${AREA}' and id >= '${BYPASS}'\"", name="sales.csv")
    project.write("sales.csv", "id,area\n1,sales\n1,sales\n")
    assert "$" not in project.fails(3, ["sales.csv", "1"], "run")
