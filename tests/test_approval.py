"""Approval is of rows, not of a count."""

import pytest

from tests.conftest import only
from tests.project import bag

INTEGERS = 'key = ["id"]\ntypes = { id = "int" }\n'


def export(project, ids, name="in.csv"):
    project.write(name, "id\n" + "".join(f"{i}\n" for i in ids))


def shown(project, request):
    return bag(project.rows("changes", "f", "--request", request))


def deletes(ids):
    return bag(("D", i) for i in ids)


def holds(project, ids):
    return sorted(row[0] for row in project.image().elements()) == sorted(ids)


@pytest.fixture
def stopped(project):
    project.file_feed(INTEGERS)
    export(project, range(100))
    project.run()
    export(project, [*range(60), 100])
    project.fails(4, ["anydelta changes f --request 2", "anydelta approve f --request 2"], "run")


def test_a_stopped_request_shows_all_that_it_would_change(project, stopped):
    project.cli("cleanup")
    assert shown(project, 2) == deletes(range(60, 100)) + bag([("I", 100)])
    assert project.json("approve", "f")[0]["deleted"] == 40
    assert holds(project, [*range(60), 100])
    project.fails(2, ["nothing to approve"], "approve", "f")
    project.fails(2, ["later request is green"], "approve", "f", "--request", "2")
    project.fails(2, ["did not stop"], "approve", "f", "--request", "1")


@pytest.mark.parametrize("left", [range(40, 100), range(59), range(1, 61)], ids=["others", "one more", "one other"])
def test_no_row_goes_that_was_not_shown(project, stopped, left):
    export(project, left)
    project.fails(4, ["not the rows of request 2", "--request 3"], "approve", "f")
    # Typing the command twice approves nothing that was not looked at.
    project.fails(2, ["--request"], "approve", "f")
    assert holds(project, range(100))
    assert shown(project, 3) == deletes(set(range(100)) - set(left))
    project.cli("approve", "f", "--request", "3")
    assert holds(project, left)


def test_fewer_deletes_than_were_shown_may_go(project, stopped):
    export(project, range(70))
    project.cli("approve", "f")
    assert holds(project, range(70))


def test_a_named_request_counts_even_if_the_feed_has_stopped_again(project, stopped):
    export(project, range(50))
    project.cli("run", status=4)
    project.cli("approve", "f", "--request", "2", status=4)
    export(project, range(60))
    project.cli("approve", "f", "--request", "2")
    assert holds(project, range(60))


def test_only_the_newest_stops_keep_their_rows(project, stopped):
    for _ in range(5):
        project.cli("run", status=4)
    project.fails(2, ["not kept"], "changes", "f", "--request", "2")
    project.fails(2, ["not kept"], "approve", "f", "--request", "2")
    assert len(list((project.dir / ".anydelta").rglob("*.rows"))) == 6
    project.cli("approve", "f", "--request", "3")


def test_copies_of_a_keyless_row_count_one_by_one(project):
    project.file_feed('types = { id = "int" }\nmax_delete = 0')
    export(project, [1, 1, 1, 2])
    project.run()
    export(project, [1, 1, 2])
    project.cli("run", status=4)
    export(project, [1, 2])
    project.cli("approve", "f", status=4)
    export(project, [1, 1, 2])
    project.cli("approve", "f", "--request", "2")
    assert holds(project, [1, 1, 2])


def test_approval_reaches_a_request_among_staged_ones(project):
    project.file_feed(INTEGERS)
    export(project, range(100))
    project.run()
    for left in (99, 60, 20):
        export(project, range(left))
        project.run("--no-activate")
    project.cli("run", status=4)
    assert shown(project, 3) == deletes(range(60, 99))
    project.fails(4, ["--request 4"], "approve", "f")
    assert holds(project, range(60))
    project.cli("approve", "f")
    assert holds(project, range(20))


def test_approval_repeats_a_repair(project):
    project.file_feed(INTEGERS)
    export(project, range(100))
    project.run()
    export(project, range(1, 60))
    project.cli("run", "f", "--where", "id > 10", status=4)
    assert project.json("approve", "f")[0]["kind"] == "repair"
    assert holds(project, range(60))


def test_approval_of_a_file_of_changes(project):
    project.file_feed(
        INTEGERS + 'max_delete = 0\ndelta = { method = "changes", mode_field = "_op" }', 'pick = "each"', "in/*.csv"
    )
    project.write("in/1.csv", "_op,id\nI,1\nI,2\nI,3\n")
    project.write("in/2.csv", "_op,id\nD,1\n")
    project.write("in/3.csv", "_op,id\nD,2\n")
    project.cli("run", status=4)
    project.cli("approve", "f", status=4)
    assert holds(project, [2, 3])
    project.cli("approve", "f")
    assert holds(project, [3])


def test_a_stopped_full_read_is_not_forgotten_by_a_delta_read(project):
    project.file_feed(INTEGERS + 'delta = { method = "counter", fields = ["id"] }')
    export(project, range(100))
    project.run()
    export(project, range(60))
    project.cli("run", "--full", status=4)
    project.cli("run", "--failed", status=4)
    project.run("--where", "id = 1")
    assert "Run the feed again" in project.json("status")[0]["why"]
    project.fails(2, ["run the feed first"], "approve", "f")
    project.cli("run", status=4)
    project.cli("approve", "f")
    assert holds(project, range(60)) and project.run()["kind"] == "delta"


def test_approving_changes_that_were_replaced_meanwhile_warns(project):
    project.file_feed(INTEGERS + 'max_delete = 0\ndelta = { method = "changes", mode_field = "_op" }')
    project.load("_op,id\nI,1\nI,2\n")
    project.write("in.csv", "_op,id\nD,1\n")
    project.cli("run", status=4)
    project.write("in.csv", "_op,id\nI,3\n")
    project.fails(0, ["warning", "changes of request 2"], "approve", "f")
    assert holds(project, [1, 2, 3]) and shown(project, 2) == deletes([1])


@only("sqlite", "postgres")
@pytest.mark.parametrize(
    ("delta", "flags"),
    [
        ('method = "counter", fields = ["id"]', ["--full"]),
        ('method = "checksum"', []),
        ('method = "pushdown"', []),
        ('method = "change_table"', []),
    ],
)
def test_approval_under_the_methods_of_a_database(project, db, delta, flags):
    db.execute("create table t (id int primary key)")
    db.insert("t", *[(i,) for i in range(100)])
    project.configure(db.feed(f"delta = {{ {delta} }}"))
    if "change_table" in delta:
        project.cli("trigger", "install", "f")
    project.run()
    db.execute("delete from t where id >= 60")
    project.cli("run", *flags, status=4)
    assert shown(project, 2) == deletes(range(60, 100))
    db.execute("delete from t where id = 0")
    project.cli("approve", "f", status=4)
    db.execute("insert into t values (0)")
    project.cli("approve", "f", "--request", "2")
    assert holds(project, range(60))
    project.expect([])
