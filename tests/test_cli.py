"""The project file, output and exit codes."""

import os
import pty
import signal
import subprocess

import pytest

FEED = '[feeds.f]\nsource = { file = "in.csv" }\n'
TARGET = FEED + '[targets.t]\nfeed = "f"\n'


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        (FEED + 'keys = ["id"]', ["anydelta.toml:3", '"keys"', "`key`"]),
        ('[feeds.f]\nsource = { file = "a", delimeter = ";" }', [":2", "`delimiter`"]),
        (FEED + "key = 5", [":3", "list"]),
        (FEED + 'types = { n = "money" }', [":3", "decimal(p,s)"]),
        (FEED + 'max_delete = "lots"', [":3", "10%"]),
        (FEED + "keep = 7", [":3", '"7d"']),
        (FEED + 'delta = { method = "day" }', ["`fields`"]),
        (FEED + 'delta = { method = "day", fields = ["d"], timezone = "Mars/Olympus" }', [":3", "Mars/Olympus"]),
        ('[feeds.f]\nsource = { file = "${NO_SUCH_VARIABLE}" }', [":2", "NO_SUCH_VARIABLE"]),
        ('[feeds.f]\nsource = { connection = "erp", table = "t" }', ['"erp"']),
        ("[feeds.f]\nkey = []", ["`source`"]),
        ("[feeds.f\n", [":1", "TOML"]),
        (TARGET + 'directory = "out"\nmode = "mirror"', [":6", "history"]),
        (TARGET + 'directory = "out"\n[targets.u]\nfeed = "f"\ndirectory = "out/"', ["same place"]),
        (FEED + '[targets.t]\nfeed = "g"\ndirectory = "out"', [":4", '"g"', '"f"']),
    ],
)
def test_a_mistake_in_the_project_file_is_located(project, toml, words):
    project.configure(toml)
    project.fails(2, words, "run")
    assert not (project.dir / ".anydelta").exists()


@pytest.mark.parametrize(
    "args",
    [[], ["frobnicate"], ["run", "g"], ["show", "f", "--format", "xml"], ["run", "--as-of", "noon"], ["diff", "a"]],
)
def test_usage_errors(project, args):
    project.file_feed()
    assert project.cli(*args, status=2).stdout == ""


def test_paths_are_relative_to_the_project_file(project):
    project.write("jobs/nightly.toml", '[defaults]\nkey = ["id"]\n[feeds.f]\nsource = { file = "${DAY}.csv" }')
    project.write("jobs/monday.csv", "id\n1\n")
    project.env["DAY"] = "monday"
    assert project.run("--config", "jobs/nightly.toml")["inserted"] == 1
    assert (project.dir / "jobs/.anydelta/catalog.sqlite").exists()


def test_one_failing_feed_stops_no_other_and_can_be_rerun_alone(project):
    project.configure("".join(f'[feeds.{name}]\nsource = {{ file = "{name}.csv" }}\n' for name in "abc"))
    for name in "abc":
        project.write(f"{name}.csv", "id\n1\n")
    project.cli("run")
    project.write("a.csv", "id\n")
    (project.dir / "b.csv").unlink()
    reports = project.json("run", "--jobs", 3, status=3)
    assert [(r["feed"], r["status"]) for r in reports] == [("a", "red"), ("b", "red"), ("c", "green")]
    project.write("b.csv", "id\n1\n")
    assert [r["feed"] for r in project.json("run", "--failed", status=4)] == ["a", "b"]


def test_previews_change_nothing(project):
    def files():
        return {path: path.read_bytes() for path in project.dir.rglob("*") if path.is_file()}

    project.file_feed()
    for content, inserted in (("id\n1\n", 1), ("id\n1\n2\n3\n", 2)):
        project.write("in.csv", content)
        before = files()
        assert project.run("--dry-run")["inserted"] == inserted
        assert project.rows("show", "f", "--source", "--limit", 1) == [("1",)]
        project.cli("status")
        assert files() == before
        project.run()


def test_diff_exit_code_and_csv(project):
    project.write("a.csv", "id,v\n1,a\n")
    project.write("b.csv", 'id,v\n1,"x,""y"\n')
    assert (
        project.cli("diff", "a.csv", "b.csv", "-k", "id", "--exit-code", status=1).stdout == '_op,id,v\nU,1,"x,""y"\n'
    )
    assert project.cli("diff", "a.csv", "-", "--exit-code", stdin=b"V;ID\na;1").stdout == "_op,id,v\n"


def test_cells_for_a_spreadsheet_cannot_become_formulas(project):
    project.write("a.csv", "=h,n\n")
    project.write("b.csv", '=h,n\n=1+1,-5\n @x,\n-2,\n"a;=1",\nplain,\n')
    assert project.cli("diff", "a.csv", "b.csv", "--type", "n=int", "--for-spreadsheet").stdout.splitlines() == [
        '\ufeff_op,"\'=h",n',
        'I,"\'=1+1",-5',
        'I,"\' @x",',
        'I,"\'-2",',
        'I,"a;\'=1",',
        "I,plain,",
    ]


def on_terminal(project, *args, feed=None):
    ours, theirs = pty.openpty()
    process = project.start(*args, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs)
    os.close(theirs)
    screen = b""
    if feed:
        os.set_blocking(ours, False)
        while b"rows/s" not in screen:
            process.stdin.write(next(feed))
            try:
                screen += os.read(ours, 65536)
            except BlockingIOError:
                continue
        os.set_blocking(ours, True)
    process.stdin.close()
    try:
        while chunk := os.read(ours, 65536):
            screen += chunk
    except OSError:
        os.close(ours)
    assert process.wait() == 0
    return screen.decode()


def test_a_terminal_gets_marked_cells_and_no_control_codes_from_data(project, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    project.write("a.csv", "id,v,w\n1,old,same\n")
    project.write("b.csv", "id,v,w\n1,new,same\n2,\x1b[2J,\n")
    screen = on_terminal(project, "diff", "a.csv", "b.csv", "--key", "id")
    assert "\x1b[31mold\x1b[0m" in screen and "\x1b[32mnew\x1b[0m" in screen and " same" in screen
    assert "Updates by column: v 1" in screen
    assert "\x1b[2J" not in screen


def test_long_work_on_a_terminal_shows_progress(project):
    project.file_feed("", name="-")
    blocks = (b"a line of some length\n" * 5000 for _ in range(1_000_000))
    assert " rows, " in on_terminal(project, "run", feed=blocks)


def test_status_knows_stale_feeds_and_targets(project):
    project.file_feed(more='[targets.t]\nfeed = "f"\ndirectory = "out"')
    project.load("id\n1\n", "--as-of", "2025-03-01")
    project.cli("status", "--max-age", "26h", "--as-of", "2025-03-02")
    project.fails(3, ["stale"], "status", "--max-age", "26h", "--as-of", "2025-03-03")
    project.load("id\n2\n", "--no-deliver", "--as-of", "2025-03-03")
    project.run("--no-deliver", "--as-of", "2025-03-05")
    _, target = project.json("status", "--max-age", "26h", "--as-of", "2025-03-05", status=5)
    assert (target["status"], target["lag"], target["age_seconds"]) == ("behind", 2, 2 * 86400)


def test_hooks_get_the_outcome(project):
    hook = '["sh", "-c", "echo $0 $ANYDELTA_REQUEST $ANYDELTA_STATUS $ANYDELTA_INSERTED | tee -a log", "{}"]'
    project.file_feed(f"on_success = {hook.format('good')}\non_failure = {hook.format('bad')}")
    project.load("id\n1\n")
    (project.dir / "in.csv").unlink()
    project.run(status=3)
    assert (project.dir / "log").read_text() == "good 1 green 1\nbad 2 red 0\n"


def test_output_replaces_only_regular_files_and_never_an_input(project):
    project.write("a.csv", "id\n")
    project.write("b.csv", "id\n1\n")
    real, link, pipe = (project.dir / name for name in ("real.csv", "link.csv", "pipe"))
    real.touch(mode=0o600)
    link.symlink_to(real)
    project.cli("diff", "a.csv", "b.csv", "--output", link)
    assert link.is_symlink() and real.read_text() == "_op,id\nI,1\n" and real.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    project.cli("diff", "a.csv", "b.csv", "--output", pipe)
    assert pipe.is_fifo() and os.read(reader, 99) == b"_op,id\nI,1\n"
    os.close(reader)
    project.fails(2, ["overwrite"], "diff", "a.csv", "b.csv", "--output", "./a.csv")


def test_an_interrupted_diff_leaves_no_working_files(project):
    scratch = project.write("scratch/keep", "").parent
    project.env["TMPDIR"] = str(scratch)
    project.write("a.csv", "id\n1\n")
    process = project.start("diff", "a.csv", "-", "--threads", 1, stdin=subprocess.PIPE)
    process.stdin.write(b"id\n" + b"2\n" * 100_000)
    process.stdin.flush()
    assert len(list(scratch.iterdir())) == 2
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    process.stdin.close()
    assert [path.name for path in scratch.iterdir()] == ["keep"]


def test_output_overwrites_no_file_that_a_glob_or_a_feed_reads(project):
    project.file_feed(name="**/i*.csv")
    project.load("id\n1\n")
    for command in (("diff", "i*.csv", "i*.csv"), ("show", "f"), ("changes", "f")):
        project.fails(2, ["would overwrite the input"], *command, "--output", "in.csv")
    assert (project.dir / "in.csv").read_text() == "id\n1\n"


def test_a_date_format_that_has_the_month_for_minutes_is_refused(project):
    project.write("in.csv", "at\n01.03.2025 08:05\n")
    project.fails(2, ["hh:mm"], "diff", "in.csv", "in.csv", "--date-format", "DD.MM.YYYY HH:MM")


def test_a_quiet_diff_still_warns(project):
    project.write("in.csv", "id,name,net\n1,a,10\n2,b,20\nTotal,,30\n")
    assert "looks like a total row" in project.cli("diff", "in.csv", "in.csv", "--quiet").stderr
