"""Each state in which a feed stays stopped names a step, and that step leads out. See docs/health.md."""

import pytest

from tests.project import bag
from tests.test_health import health, sql

KEY = 'key = ["id"]\n'
FIRST = "id,n\n1,1\n2,1\n"


@pytest.mark.parametrize(
    ("settings", "export", "status", "words", "mended", "rows"),
    [
        (KEY, "id,n\n1,1\n1,2\n", 3, "`on_duplicate`", KEY + 'on_duplicate = "last"', [("1", "2")]),
        (KEY, "id,n\n1,1\n1,2\n", 3, "to the key", 'key = ["id", "n"]', [("1", "1"), ("1", "2")]),
        (KEY + 'on_schema_change = "fail"', "id,n,m\n1,1,x\n", 3, '"evolve"', KEY, [("1", "1", "x")]),
        ("", "a,b\n1,1\n", 3, "`columns`", 'columns = ["a", "b"]', [("", "", "1", "1")]),
        (KEY, "no,n\n1,1\n", 3, "`key` names", 'key = ["no"]', [("", "1", "1")]),
        (KEY, "id,n\n", 4, "anydelta approve", None, []),
    ],
    ids=["duplicate", "key too narrow", "new column", "all renamed", "key renamed", "no rows"],
)
def test_a_change_in_the_source(project, settings, export, status, words, mended, rows):
    project.file_feed(settings)
    project.load(FIRST)
    project.write("in.csv", export)
    for _ in range(2):
        project.fails(status, [words], "run")
    if mended is None:
        project.cli("approve", "f")
    else:
        project.file_feed(mended)
        project.run()
    assert project.image() == bag(rows) and health(project) == {"f": "ok"}


def test_a_column_that_changed_its_type(project):
    sqlite = '[connections.db]\nurl = "sqlite:erp.db"\n[feeds.f]\nsource = { connection = "db", table = "t" }\n'
    project.configure(sqlite)
    sql(project, "create table t (id int primary key, n int); insert into t values (1, 1)")
    project.run()
    sql(project, "drop table t; create table t (id int primary key, n text); insert into t values (1, 'x')")
    project.fails(3, ["`types`"], "run")
    project.configure(sqlite + 'types = { n = "text" }')
    project.expect([("U", 1, "x")])


def test_an_edit_that_the_stored_rows_do_not_fit(project):
    project.file_feed()
    project.load("id,n\n1,x\n")
    project.write("in.csv", "id,n\n1,5\n")
    project.file_feed(KEY + 'types = { n = "int" }')
    project.fails(3, ["old `types` first"], "run")
    project.file_feed()
    project.run()
    project.file_feed(KEY + 'types = { n = "int" }')
    project.run()
    assert project.image() == bag([("1", 5)])


@pytest.mark.parametrize("staged", [False, True])
def test_a_sum_that_outgrows_its_column(project, staged):
    def configure(digits):
        delta = 'delta = { method = "changes", mode_field = "RECORDMODE" }'
        project.file_feed(
            f'{KEY}measures = ["n"]\ntypes = {{ n = "decimal({digits},0)" }}\n{delta}', 'pick = "each"', "in/*"
        )

    configure(2)
    project.write("in/1.csv", "RECORDMODE,id,n\nN,1,90\n")
    project.run()
    project.write("in/2.csv", "RECORDMODE,id,n\nA,1,20\n")
    if staged:
        project.run("--no-activate")
    project.fails(3, ["the sum for", "`types`", *["activate f --discard"] * staged], "run")
    project.cli("activate", "f", "--discard")
    configure(3)
    project.run()
    assert project.image() == bag([("1", "110")]) and health(project) == {"f": "ok"}


def test_a_damaged_feed_is_purged_and_loaded_again(project):
    project.file_feed(more='[targets.out]\nfeed = "f"\ndirectory = "out"')
    project.load(FIRST)
    for path in (project.dir / ".anydelta").rglob("*.prints"):
        path.write_bytes(b"x" * path.stat().st_size)
    project.fails(3, ["damaged", "docs/store.md"], "run")
    project.cli("retire", "f", "--purge")
    project.cli("retire", "f", "--undo")
    project.cli("run", status=5)
    project.cli("resend", "out")
    assert project.image() == bag([("1", "1"), ("2", "1")]) and health(project) == {"f": "ok"}
