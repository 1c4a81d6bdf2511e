"""JSON Lines in which a member is missing from the first lines, or from a whole part."""

import pytest

from tests.project import bag


def parts(project, settings, *contents, source=""):
    project.file_feed(settings, source, name="in/*.jsonl")
    for number, content in enumerate(contents):
        project.write(f"in/part-{number}.jsonl", content)


def test_an_empty_first_part_hides_no_change_of_key_or_type(project):
    lines = '{"id": "a", "code": "a", "n": "007"}\n{"id": "2", "code": "b", "n": "1"}\n'
    parts(project, 'key = ["id"]', "", lines)
    project.run()
    edited = 'key = ["code"]\ntypes = { n = "int" }'
    parts(project, edited)
    project.expect([])
    parts(project, edited, "", lines.replace('"1"', "2"))
    project.expect([("U", "2", "b", 2)])


@pytest.mark.parametrize("on_the_day_of_the_edit", ['{"id": 2, "n": "05"}', '{"id": 2}'])
def test_a_member_that_comes_late_takes_its_type(project, on_the_day_of_the_edit):
    parts(project, 'key = ["id"]', '{"id": 1}', '{"id": 2, "n": "05"}')
    project.run()
    for line in (on_the_day_of_the_edit, '{"id": 2, "n": 5}'):
        parts(project, 'key = ["id"]\ntypes = { n = "int" }', '{"id": 1}', line)
        project.run()
    assert project.image() == bag([("1", None), ("2", 5)])


def test_where_and_exclude_may_name_a_member_that_a_part_lacks(project):
    settings = 'key = ["id"]\nexclude = ["s"]\ntypes = { n = "int" }'
    lines = ('{"id": 1, "s": 0}', '{"id": 2, "n": 5}\n{"id": 3, "n": 1}', '{"id": 4}')
    parts(project, settings, *lines, source='where = "n is null or n > 3"')
    project.expect([("I", "1", None), ("I", "2", 5), ("I", "4", None)])
    project.write("in/part-1.jsonl", '{"id": 2}')
    project.expect([("U", "2", None)])
    project.write("in/part-1.jsonl", '{"id": 2, "s": 0, "number": 1}')
    project.fails(3, ['`where` names the column "n"'], "run")


def test_a_misspelt_member_in_where_is_refused(project):
    parts(project, 'key = ["id"]', '{"id": 1, "gone": 1}', source='where = "gon is null"')
    project.fails(3, ['`where` names the column "gon"', '"gone"'], "run")


def test_a_member_that_is_gone_keeps_its_type_when_the_setting_goes(project):
    for settings, line in (('types = { b = "int" }', ', "b": 1'), ('types = { b = "int" }', ""), ("", "")):
        parts(project, 'key = ["id"]\n' + settings, f'{{"id": 1{line}}}')
        notes = project.run()["notes"]
    assert notes == []
