"""A folder whose files are read each by itself, and are moved, archived and exported again."""

import pytest

from tests.project import bag
from tests.test_datastore import CHANGES, PLAN


def each(project, settings='key = ["id"]', pattern="in/o-*.csv", source=""):
    project.file_feed(settings, 'pick = "each"' + source, name=pattern)


def drop(project, number, folder="in"):
    return project.write(f"{folder}/o-{number}.csv", f"id,v\n1,{number}\n")


def test_a_missing_marker_hides_no_later_file(project):
    each(project, source=', ready = "{file}.done"')
    for number in (1, 2):
        drop(project, number)
    first_marker = project.write("in/o-1.csv.done", "")
    project.expect([("I", "1", "1")])
    first_marker.unlink()
    drop(project, 3)
    project.write("in/o-3.csv.done", "")
    project.fails(3, ["o-2.csv.done is not there"], "run")
    (project.dir / "in/o-2.csv").unlink()
    project.expect([("U", "1", "3")])


@pytest.mark.parametrize("folder", ["before", "later"])
def test_files_are_known_in_a_new_folder(project, folder):
    each(project)
    for number in (1, 2):
        drop(project, number)
    project.run()
    (project.dir / "in").rename(project.dir / folder)
    drop(project, 3, folder)
    each(project, pattern=f"{folder}/o-*.csv")
    assert [report["selection"].split(":")[0] for report in project.json("run")] == [f"{folder}/o-3.csv"]


def test_a_narrower_pattern_ends_the_rule_of_a_stray_file(project):
    each(project)
    drop(project, "test")
    project.run()
    drop(project, 1)
    each(project, pattern="in/o-[0-9]*.csv")
    project.expect([("U", "1", "1")])


def test_a_new_mask_does_not_wait_for_the_next_file(project):
    each(project)
    newest = drop(project, 1)
    project.run()
    each(project, 'key = ["id"]\nmask = { v = "null" }')
    project.expect([("U", "1", None)])
    assert project.expect([])["read"] == 0
    newest.unlink()
    each(project)
    assert "wait for the next file" in project.cli("run").stderr


def test_an_archived_file_of_changes_is_not_applied_again(project):
    each(project, 'key = ["id"]\ndelta = { method = "changes" }')
    for number in (1, 2, 3):
        path = drop(project, number)
        project.run()
        path.rename(project.dir / path.name)
    (project.dir / "o-1.csv").rename(project.dir / "in/o-1.csv")
    project.expect([])


def test_a_corrected_export_of_additions_does_not_add_them_twice(project):
    each(project, PLAN + CHANGES)
    project.write("in/o-1.csv", "RECORDMODE,id,n\nA,1,1\n")
    project.write("in/o-2.csv", "RECORDMODE,id,n\nA,1,5\nA,3,7\nA,4,100\n")
    project.run()
    project.write("in/o-2.csv", "RECORDMODE,id,n\nA,1,5\nA,3,7\nA,4,10\n")
    project.fails(2, ["o-2.csv was read before", "roll back"], "run")
    project.cli("rollback", "f", "--to", 1)
    project.run()
    assert project.image() == bag([("1", "6.0"), ("3", "7.0"), ("4", "10.0")])
