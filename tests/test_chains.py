"""A feed that reads the directory target of another."""

import json

import pytest

FIELDS = {"rows": "_op", "flags": "DFLAG", "bw": "RECORDMODE", "additive": "RECORDMODE"}
AMOUNT = 'types = { n = "decimal(15,2)" }\nmeasures = ["n"]'
KEYED = 'key = ["id"]\n'


def chain(project, first=KEYED + AMOUNT, second=None, shape="additive", target="", source='pick = "each"'):
    file = "" if "file" in source else 'file = "out/f-*", '
    project.file_feed(
        first,
        more=f'[targets.d]\nfeed = "f"\ndirectory = "out"\nshape = "{shape}"\n{target}\n'
        f"[feeds.g]\nsource = {{ {file}{source} }}\n{second or first}\n"
        f'delta = {{ method = "changes", mode_field = "{FIELDS[shape]}" }}\n',
    )


def follow(project):
    """Runs g, and returns the counts of its last request."""
    report = project.json("run", "g")[-1]
    assert project.image("g") == project.image("f")
    return report["inserted"], report["updated"], report["deleted"]


@pytest.mark.parametrize("key", [KEYED, ""])
@pytest.mark.parametrize("shape", FIELDS)
def test_a_rebuilt_directory_gives_only_the_true_difference(project, key, shape):
    chain(project, key + AMOUNT, shape=shape)
    for rows in ("1,100\n2,5\n3,7\n", "1,120\n2,5\n3,7\n"):
        project.load("id,n\n" + rows)
        follow(project)
    project.cli("resend", "d")
    assert follow(project) == (0, 0, 0)
    project.load("id,n\n1,120\n3,7\n")
    project.cli("resend", "d")
    assert follow(project) == (0, 0, 1)
    project.load("id,n\n1,140\n3,7\n")
    follow(project)


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        (KEYED + AMOUNT, KEYED + 'types = { n = "decimal(15,2)", id = "int" }\nmeasures = ["n"]', "id,n\n007,2\n"),
        (AMOUNT, AMOUNT, "id,n,memo\n007,2,\n"),
        (KEYED + AMOUNT, KEYED + 'types = { n = "decimal(15,2)" }', "id,n\n007,2\n"),
    ],
    ids=["a retyped key", "a new column with no key", "other measures"],
)
def test_changes_that_no_longer_match_stop_the_reader_until_resend(project, before, after, rows):
    chain(project, before, shape="bw", target='format = "jsonl"')
    project.load("id,n\n007,1\n008,1\n")
    follow(project)
    image = project.image("g")
    chain(project, after, shape="bw", target='format = "jsonl"')
    project.load(rows)
    project.fails(3, ["request 2", "may not match", "anydelta resend"], "run", "g")
    assert project.image("g") == image
    project.cli("resend", "d")
    follow(project)


def test_a_file_that_expired_unread_is_missed(project):
    chain(project, target='keep = "2d"')
    project.load("id,n\n1,1\n", "--as-of", "2025-03-01")
    follow(project)
    project.load("id,n\n1,2\n", "--as-of", "2025-03-05")
    follow(project)
    project.load("id,n\n1,4\n", "--as-of", "2025-03-10")
    project.load("id,n\n1,8\n", "--as-of", "2025-03-15")
    project.fails(3, ["request 3", "`keep`"], "run", "g")
    project.cli("resend", "d", "--as-of", "2025-03-15")
    assert follow(project) == (0, 1, 0)


def test_a_reader_that_starts_without_the_image_is_warned(project):
    chain(project)
    project.load("id,n\n1,1\n")
    project.load("id,n\n1,1\n2,2\n")
    (project.dir / "out/f-0000000001.parquet").unlink()
    assert "lacks the file with the whole image" in project.cli("run", "g").stderr
    project.load("id,n\n1,1\n2,3\n")
    project.cli("resend", "d")
    project.load("id,n\n1,1\n2,4\n")
    (project.dir / "out/f-0000000003.parquet").unlink()
    project.fails(3, ["rebuilt", "not there"], "run", "g")


def test_only_committed_files_are_read_and_each_once(project):
    chain(project, source='file = "out/*", pick = "each"')
    manifest = project.dir / "out/_manifest.json"
    project.load("id,n\n1,1\n")
    earlier = manifest.read_text()
    project.load("id,n\n1,3\n")
    manifest.write_text(earlier)
    project.cli("run", "g")
    assert project.rows("show", "g") == [("1", "1.00")]
    project.load("id,n\n1,7\n")
    follow(project)
    project.cli("resend", "d", "--since", 1)
    assert "modified" not in project.cli("run", "g").stderr
    assert follow(project) == (0, 0, 0)
    assert json.loads(manifest.read_text())["image"] == 1


@pytest.mark.parametrize(
    ("source", "advice"), [('pick = "all"', 'pick = "each"'), ('file = "ou?/f-*", pick = "each"', "new name")]
)
def test_a_reader_that_cannot_compare_in_full_stops_at_a_rebuild(project, source, advice):
    chain(project, source=source)
    for n in (100, 120):
        project.load(f"id,n\n1,{n}\n")
        follow(project)
    project.cli("resend", "d")
    project.fails(3, ["rebuilt", advice], "run", "g")
    chain(project)
    assert follow(project) == (0, 0, 0)


def test_a_keyless_delete_that_matches_nothing_is_reported(project):
    project.file_feed('delta = { method = "changes", mode_field = "_op" }')
    project.load("_op,v\nI,a\nI,b\n")
    project.write("in.csv", "_op,v\nD,a\nD,a\nD,c\n")
    assert "2 deletes matched no row" in project.cli("run").stderr
    assert project.rows("show", "f") == [("b",)]
