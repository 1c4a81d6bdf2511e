"""Inbound, activation, shapes, the changes method and rollback."""

import random
import sqlite3
from contextlib import closing

import pytest

from tests.project import bag

PLAN = 'key = ["id"]\nmeasures = ["n"]\ntypes = { n = "decimal(9,1)" }\n'
CHANGES = '[feeds.f.delta]\nmethod = "changes"\nmode_field = "RECORDMODE"\n'


def test_staged_requests_wait_and_activate_in_order(project):
    project.file_feed()
    assert project.load("id,v\n1,a\n", "--no-activate")["activated"] is False
    project.load("id,v,w\n1,b,x\n", "--no-activate")
    assert project.image() == bag([])
    assert project.rows("show", "f", "--inbound", 2) == [("1", "b", "x")]
    project.write("in.csv", "id,v,w\n1,c,x\n")
    assert [(r["request"], r["inserted"], r["updated"]) for r in project.json("run")] == [
        (1, 1, 0),
        (2, 0, 1),
        (3, 0, 1),
    ]
    assert project.rows("show", "f", "--at", 1) == [("1", "a")]
    project.fails(3, ["keep_inbound"], "show", "f", "--inbound", 2)


def test_a_guarded_request_stays_staged_until_it_is_decided(project):
    project.file_feed('key = ["id"]\nkeep_inbound = true')
    project.load("id\n1\n")
    project.load("id\n", "--no-activate")
    project.fails(4, ["--discard"], "activate", "f")
    project.cli("activate", "f", "--discard")
    project.load("id\n", "--no-activate")
    assert project.json("activate", "f", "--allow-mass-delete")[0]["deleted"] == 1
    assert project.rows("show", "f", "--inbound", 1) == [("1",)]


def test_a_discard_that_fails_half_way_drops_nothing(project):
    project.file_feed()
    for _ in range(2):
        project.load("id\n1\n", "--no-activate")
    with closing(sqlite3.connect(project.dir / ".anydelta/catalog.sqlite", isolation_level=None)) as catalog:
        catalog.execute(
            "create trigger stop before insert on requests when new.number = 2 begin select raise(fail, 'stop'); end"
        )
    project.fails(3, ["stop"], "activate", "f", "--discard")
    assert [request["status"] for request in project.json("requests", "f")] == ["staged", "staged"]


def test_shapes(project):
    project.file_feed(PLAN)
    project.load("id,g,n\n1,a,5\n2,a,5\n3,a,5\n")
    project.load("id,g,n\n1,a,7\n2,b,5\n4,a,\n")
    assert project.rows("changes", "f", "--shape", "additive") == [
        ("A", "1", "a", "2.0", 0),
        ("A", "2", "a", "-5.0", -1),
        ("A", "2", "b", "5.0", 1),
        ("A", "4", "a", None, 1),
        ("A", "3", "a", "-5.0", -1),
    ]
    assert [row[0] for row in project.rows("changes", "f", "--shape", "bw")] == ["X", "", "X", "", "N", "R"]
    events = project.json("changes", "f", "--shape", "debezium")
    assert [event["op"] for event in events] == ["u", "u", "c", "d"]
    assert (events[0]["before"]["n"], events[0]["after"]["n"]) == ("5.0", "7.0")
    assert events[2]["before"] is None and events[3]["after"] is None


@pytest.mark.parametrize("keyed", [True, False], ids=["keyed", "keyless"])
@pytest.mark.parametrize(
    ("shape", "field"), [("rows", "_op"), ("flags", "DFLAG"), ("bw", "RECORDMODE"), ("additive", "RECORDMODE")]
)
def test_every_shape_rebuilds_the_image_in_a_second_feed(project, shape, field, keyed):
    rng = random.Random(shape)
    plan = (PLAN if keyed else PLAN.replace('["id"]', "[]")) + 'max_delete = "100%"\n'
    copies = {"each": "each", "all": "all"}
    project.file_feed(
        plan,
        more=f'[targets.t]\nfeed = "f"\ndirectory = "out"\nshape = "{shape}"\nformat = "{rng.choice(["csv", "parquet"])}"\n'
        + "".join(
            f'[feeds.{name}]\nsource = {{ file = "out/f-*", pick = "{pick}" }}\n{plan}'
            f'delta = {{ method = "changes", mode_field = "{field}" }}\n'
            for name, pick in copies.items()
        ),
    )
    for _ in range(6):
        ids = rng.sample(range(30), 20) if keyed else rng.choices(range(3), k=20)
        project.write(
            "in.csv", "id,g,n\n" + "".join(f"{i},{rng.choice('aab')},{rng.choice(['', 0, 1.5, -7])}\n" for i in ids)
        )
        project.cli("run")
        assert project.image("each") == project.image("all") == project.image()


def test_record_modes_for_one_key_apply_in_order(project):
    project.file_feed(PLAN + CHANGES)
    project.write("in.csv", "RECORDMODE,id,n\nN,1,5\nX,1,-5\n,1,6\nA,1,0.5\nN,2,1\nD,2,\nN,3,1\nR,3,-1\nA,3,4\nD,9,\n")
    project.expect([("I", "1", "6.5"), ("I", "3", "4.0")])
    project.write("in.csv", "RECORDMODE,id,n\nN,4,1\nQ,1,1\n")
    project.fails(3, ["line 3", "RECORDMODE"], "run")


def test_an_additive_input_is_never_applied_twice(project):
    project.file_feed(PLAN + CHANGES)
    first, second = "RECORDMODE,id,n\nA,1,5\nA,2,1\n", "RECORDMODE,id,n\nA,1,2\n"
    project.load(first)
    project.expect([])
    project.write("in.csv", first + "A,2,1\n")
    project.expect([("U", "2", "2.0")])
    project.write("in.csv", second)
    project.expect([("U", "1", "7.0")])
    project.write("in.csv", "id;RECORDMODE;n\n2;A;1.0\n1;A;5\n")
    assert "passed over 2 rows" in project.expect([])["notes"][0]


def test_additions_do_not_count_again_after_an_edit(project):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n,note\nA,1,5,x\n")
    project.file_feed('ignore = ["note"]\n' + PLAN + CHANGES)
    project.fails(2, ["count twice", "--allow-repeats"], "run")
    project.write("in.csv", "RECORDMODE,id,n,note\nA,1,2,x\n")
    project.expect([("U", "1", "7.0", "x")], "--allow-repeats")
    project.expect([])


def test_additions_do_not_count_again_under_another_name_or_with_a_new_column(project):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n\nA,1,5\n")
    project.file_feed(PLAN + CHANGES, 'pick = "each"')
    project.fails(2, ["edited", "count twice"], "run")
    project.file_feed(PLAN + CHANGES)
    project.write("in.csv", "RECORDMODE,id,n,unit\nA,1,5,EUR\n")
    project.fails(2, ["columns have changed", "count twice"], "run")
    assert project.image() == bag([("1", "5.0")])


def test_a_new_measure_counts_as_an_edit(project):
    types = 'key = ["id"]\ntypes = { n = "int", m = "int" }\n'
    project.file_feed(types + 'measures = ["n"]\n' + CHANGES)
    project.load("RECORDMODE,id,n,m\nA,1,5,1\nR,2,-1,-1\n")
    project.file_feed(types + 'measures = ["n", "m"]\n' + CHANGES)
    project.fails(2, ["count twice"], "run")


def test_additions_wait_for_a_word_after_a_foreign_baseline(project):
    project.file_feed(PLAN + CHANGES)
    project.write("held.csv", "id,n\n1,5\n")
    project.write("in.csv", "RECORDMODE,id,n\nA,1,2\n")
    project.run("--baseline", "--from", "held.csv")
    project.fails(2, ["baseline", "count twice"], "run")
    project.expect([("U", "1", "7.0")], "--allow-repeats")


def test_an_input_that_comes_again_does_not_undo_later_additions(project):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n\nN,1,10\n")
    project.load("RECORDMODE,id,n\nA,1,5\n")
    project.write("in.csv", "RECORDMODE,id,n\nN,1,10\n")
    project.fails(2, ["came before"], "run")
    project.expect([("U", "1", "10.0")], "--allow-repeats")
    project.expect([])


def test_an_addition_is_recognised_behind_an_input_that_has_none(project):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n\nN,2,10\n")
    project.load("RECORDMODE,id,n\nA,1,5\n")
    project.write("in.csv", "RECORDMODE,id,n\nN,2,10\nA,1,5\nA,2,1\n")
    project.expect([("U", "2", "11.0")])


@pytest.mark.parametrize(
    ("settings", "flags", "words"),
    [
        ('key = ["id"]\non_duplicate = "last"', [], "only the key"),
        ('ignore = ["state"]', [], "ignored column"),
        ('key = ["id"]', ["--no-activate"], "staged"),
    ],
)
def test_a_repair_that_could_hit_the_wrong_rows_is_refused(project, settings, flags, words):
    project.file_feed(settings)
    project.load("id,state\n1,open\n")
    project.run(*flags)
    project.fails(2, [words], "run", "--where", "state = 'open'", *flags)


@pytest.mark.parametrize("edit", ['key = ["id"]', 'key = ["id", "part"]\ntypes = { part = "int" }'])
def test_an_edit_cannot_give_two_stored_rows_one_key(project, edit):
    method = '\ndelta = { method = "changes" }'
    project.file_feed('key = ["id", "part"]' + method)
    project.load("id,part\n1,04\n1,4\n")
    project.file_feed(edit + method)
    project.write("in.csv", "id,part\n2,1\n")
    project.fails(3, ["two stored rows", 'id = "1"'], "run")


def test_rollback_and_earlier_images(project):
    project.file_feed("")
    images = []
    for content in ("v\na\na\nb\n", "v\na\nc\n", "v\nc\nc\na\na\na\n"):
        project.load(content)
        images.append(project.image())
    project.cli("rollback", "f", "--to", 1)
    assert project.image() == images[0]
    assert [bag(project.rows("show", "f", "--at", n)) for n in (1, 2, 3)] == images
    project.fails(2, ["request 9"], "rollback", "f", "--to", 9)


def test_a_source_of_changes_cannot_be_repaired_from(project):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n\nN,1,5\n")
    project.fails(2, ["only changes"], "run", "--where", "id = '2'")


def test_an_addition_to_a_float_is_a_float_sum(project):
    project.file_feed(PLAN.replace("decimal(9,1)", "float") + CHANGES)
    project.load("RECORDMODE,id,n\nN,1,100000\nN,2,0.0001\nN,3,1e300\n")
    project.load("RECORDMODE,id,n\nA,1,0.5\nA,2,0\nA,3,1e300\n")
    assert project.image() == bag([("1", 100000.5), ("2", 0.0001), ("3", 2e300)])


def test_an_addition_needs_measures(project):
    project.file_feed('key = ["id"]\n' + CHANGES)
    project.write("in.csv", "RECORDMODE,id,n\nN,1,100\nA,1,20\n")
    project.fails(3, ["line 3", "`measures`"], "run")


def test_where_tests_a_measure_as_it_was_before_its_reversal(project):
    project.file_feed(PLAN.replace('["id"]', "[]") + CHANGES, 'where = "n > 0"')
    project.load("RECORDMODE,id,n\nN,1,100\nN,2,50\nN,3,-5\n")
    project.load("RECORDMODE,id,n\nX,1,-100\n,1,120\nR,2,-50\nR,3,5\n")
    assert project.image() == bag([("1", "120.0")])


def test_where_cannot_test_an_addition(project):
    project.file_feed(PLAN + CHANGES, 'where = "n < 100"')
    project.write("in.csv", "RECORDMODE,id,n\nN,1,90\nA,1,60\n")
    project.fails(3, ["line 3", "difference"], "run")


@pytest.mark.parametrize("grown", ["A,1,100\nA,1,5\nA,2,200\n", "A,1,5\nA,1,100\nA,2,200\n"])
def test_old_additions_among_new_ones_do_not_count_twice(project, grown):
    project.file_feed(PLAN + CHANGES)
    project.load("RECORDMODE,id,n\nA,1,100\nA,2,200\n")
    project.write("in.csv", "RECORDMODE,id,n\n" + grown)
    project.fails(2, ["would count twice", "--allow-repeats"], "run")
    project.load("RECORDMODE,id,n\nA,2,200\nA,1,100\nA,1,5\n")
    assert project.image() == bag([("1", "105.0"), ("2", "200.0")])


def test_one_of_two_equal_rows_may_come_again(project):
    project.file_feed('delta = { method = "changes" }')
    project.load("event\nlogin\nlogin\n")
    assert project.load("event\nbuy\nlogin\nview\n")["inserted"] == 3
