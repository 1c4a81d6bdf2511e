"""A feed that reads the directory target of another."""

import json
import shutil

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
    project.fails(3, ["lacks 1 file", "`keep`"], "run", "g")
    project.cli("resend", "d", "--as-of", "2025-03-15")
    assert follow(project) == (0, 1, 0)


def test_a_reader_needs_the_image_or_a_baseline(project):
    chain(project)
    project.load("id,n\n1,1\n")
    project.write("old.csv", "id,n\n1,1\n")
    project.load("id,n\n1,3\n2,2\n")
    (project.dir / "out/f-0000000001.parquet").unlink()
    project.fails(3, ["lacks 1 file", "resend"], "run", "g")
    project.cli("run", "g", "--baseline", "--from", "old.csv")
    assert "no file with the whole image" in project.cli("run", "g", "--allow-repeats").stderr
    follow(project)
    project.cli("resend", "d")
    (project.dir / "out/f-0000000002.parquet").unlink()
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


@pytest.mark.parametrize("pick", ["all", "latest"])
def test_each_file_is_read_whatever_the_pick(project, pick):
    chain(project, source=f'pick = "{pick}"')
    for amounts in ((100, 120, 125), (130, 131)):
        for n in amounts:
            project.load(f"id,n\n1,{n}\n")
        follow(project)
        project.cli("resend", "d")


def test_a_reader_of_several_directories_stops_at_a_rebuild(project):
    chain(project, source='file = "ou?/f-*"')
    for n in (100, 120):
        project.load(f"id,n\n1,{n}\n")
        follow(project)
    project.cli("resend", "d")
    project.fails(3, ["rebuilt", "new name"], "run", "g")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"target": 'format = "csv"'}, "file options"),
        ({"target": 'date_format = "YYYYMMDD"'}, "file options"),
        ({"source": "where = \"id < '9'\""}, "another `where`"),
    ],
)
def test_an_edit_that_earlier_rows_did_not_see_stops_the_reader_until_resend(project, edit, cause):
    chain(project)
    project.load("id,n\n1,1\n")
    follow(project)
    chain(project, **edit)
    project.load("id,n\n1,5\n")
    project.fails(3, [cause], "run", "g")
    project.cli("resend", "d")
    assert follow(project) == (0, 1, 0)


def test_a_directory_is_known_however_it_is_reached(project):
    chain(project)
    project.load("id,n\n1,1\n")
    project.load("id,n\n1,5\n")
    follow(project)
    (project.dir / "out/f-0000000001.parquet").unlink()
    chain(project, source=f'file = "{project.dir}/out/f-*"')
    assert follow(project) == (0, 0, 0)


@pytest.mark.parametrize("adopted", [False, True])
def test_request_numbers_that_come_again_stop_the_reader(project, adopted):
    chain(project)
    project.write("g.toml", 'store = "second"\n' + (project.dir / "anydelta.toml").read_text())
    out = project.dir / "out"
    project.load("id,n\n1,1\n", *["--baseline"] * adopted)
    restore = project.back_up()
    shutil.copytree(out, project.dir / "copy")
    project.load("id,n\n1,2\n")
    project.cli("run", "g", "--config", "g.toml")
    restore()
    shutil.rmtree(out)
    (project.dir / "copy").rename(out)
    for n in (5, 6):
        project.load(f"id,n\n1,{n}\n")
        project.fails(3, ["request 2", "restore"], "run", "g", "--config", "g.toml")


def test_a_lost_manifest_stops_the_reader(project):
    chain(project)
    project.load("id,n\n1,1\n")
    follow(project)
    (project.dir / "out/_manifest.json").unlink()
    project.fails(3, ["_manifest.json is gone"], "run", "g")
    shutil.rmtree(project.dir / "out")
    project.load("id,n\n1,2\n")
    assert follow(project) == (0, 1, 0)


def test_a_keyless_delete_that_matches_nothing_is_reported(project):
    project.file_feed('delta = { method = "changes", mode_field = "_op" }')
    project.load("_op,v\nI,a\nI,b\n")
    project.write("in.csv", "_op,v\nD,a\nD,a\nD,c\n")
    assert "2 deletes matched no row" in project.cli("run").stderr
    assert project.rows("show", "f") == [("b",)]
