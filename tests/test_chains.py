"""A feed that reads the directory target of another."""

import json
import os
import shutil

import pytest

from tests.project import ROOT, bag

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
    project.fails(3, ["rebuilt", "not there", "resend d"], "run", "g")
    project.cli("resend", "d")
    follow(project)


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
    project.configure((project.dir / "anydelta.toml").read_text().replace("feeds.g", "feeds.h"))
    project.cli("run", "h")
    assert project.image("h") == project.image("f")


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
    project.cli("resend", "d")
    project.cli("run", "g", "--config", "g.toml")
    assert bag(project.rows("show", "g", "--config", "g.toml")) == project.image("f")


def test_a_lost_manifest_stops_the_reader(project):
    chain(project)
    project.load("id,n\n1,1\n")
    follow(project)
    (project.dir / "out/_manifest.json").unlink()
    project.fails(3, ["_manifest.json is gone"], "run", "g")
    shutil.rmtree(project.dir / "out")
    project.load("id,n\n1,2\n")
    assert follow(project) == (0, 1, 0)


def amounts(project, *values):
    for n in values:
        project.load(f"id,n,site\n1,{n},x{n}\n2,200,y\n")


@pytest.mark.parametrize("damage", ["lost", "cut"])
def test_resend_rebuilds_a_directory_without_its_manifest_and_spares_other_files(project, damage):
    chain(project)
    amounts(project, 1, 2)
    follow(project)
    others = [project.write(f"out/{name}", "mine") for name in ("notes.txt", "f-0000000001.parquet.bak")]
    manifest = project.dir / "out/_manifest.json"
    if damage == "cut":
        manifest.write_text(manifest.read_text()[:40])
        project.fails(3, ["damaged", "remove it", "resend"], "run", "g")
        project.fails(5, ["damaged", "remove it", "resend"], "deliver")
    manifest.unlink()
    project.fails(3, ["is gone", "resend"], "run", "g")
    project.fails(5, ["has lost _manifest.json", "resend d"], "deliver")
    project.cli("resend", "d")
    assert follow(project) == (0, 0, 0)
    assert [path.read_text() for path in others] == ["mine", "mine"]
    assert not (project.dir / "out/f-0000000001.parquet").exists()


def test_a_directory_that_has_vanished_or_is_half_rebuilt_is_no_green_run(project):
    chain(project)
    amounts(project, 1)
    follow(project)
    shutil.rmtree(project.dir / "out")
    project.fails(3, ["is gone"], "run", "g")
    project.write("out/_manifest.json", '{"feed":"f","request":0}')
    project.fails(3, ["being loaded", "anydelta deliver"], "run", "g")
    project.cli("deliver")
    follow(project)


def test_files_that_the_manifest_does_not_list_are_ignored(project):
    chain(project, source='file = "out/*", pick = "each"')
    for n in (1, 9):
        project.load(f"id,n\n1,{n}\n")
    for name in ("f-0000000002 (copy).parquet", "f-0000000002.1.parquet", "copy.parquet", "f-0000000009.parquet"):
        shutil.copy(project.dir / "out/f-0000000002.parquet", project.dir / "out" / name)
    follow(project)
    assert len(project.json("requests", "g")) == 2


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("damage", ["cut", "altered"])
@pytest.mark.parametrize(("number", "step"), [(1, "resend d"), (2, "resend d --since 1")])
def test_a_damaged_file_is_refused_until_it_is_written_anew(project, form, damage, number, step):
    chain(project, target=f'format = "{form}"')
    amounts(project, 1, 2)
    path = project.dir / f"out/f-000000000{number}.{form}"
    data = path.read_bytes()
    path.write_bytes(data[: data.rfind(b"\n", 0, -1) + 1] if damage == "cut" else data.replace(b"x1", b"x7"))
    project.fails(3, [path.name, "cut, altered or replaced", f"`anydelta {step}`"], "run", "g")
    assert len(project.image("g")) == 2 * (number - 1)
    project.cli(*step.split())
    follow(project)


def written_by_the_release(project):
    """g has read two of the three files of f. The manifest has no list."""
    shutil.copytree(ROOT / "tests/stores/format-1-follower", project.dir, dirs_exist_ok=True)


@pytest.mark.parametrize("listed", [True, False])
def test_a_rebuild_between_the_listing_and_the_read_is_seen(project, listed):
    if listed:
        chain(project, target='format = "csv"')
        project.load("id,n\n1,101\n2,200\n")
        follow(project)
    else:
        written_by_the_release(project)
    for n in (103, 104):
        project.load(f"id,n\n1,{n}\n2,200\n")
    # As a pipe, the last file but one holds the follower until the rebuild is done.
    held = sorted((project.dir / "out").glob("f-*"))[-2]
    data = held.read_bytes()
    held.unlink()
    os.mkfifo(held)
    follower = project.start("run", "g")
    with held.open("wb") as pipe:
        project.cli("resend", "d")
        pipe.write(data)
    assert b"cut, altered or replaced" in follower.communicate(timeout=120)[1]
    assert follower.returncode == 3
    assert float(dict(project.rows("show", "g"))["2"]) == 200
    assert follow(project) == (0, 1, 0)


def test_a_follower_and_a_directory_of_the_release_carry_on(project):
    written_by_the_release(project)
    shutil.copy(project.dir / "out/f-0000000003.csv", project.dir / "out/f-0000000003.copy.csv")
    assert follow(project) == (0, 1, 0)
    before = json.loads((project.dir / "out/_manifest.json").read_text())
    project.load("id,n\n1,110\n2,200\n")
    after = json.loads((project.dir / "out/_manifest.json").read_text())
    assert set(before) <= set(after) and (after["load"], after["files"]) == (before["load"], 4)
    assert list(after["list"]) == ["f-0000000004.csv"]
    assert follow(project) == (0, 1, 0)
    project.configure((project.dir / "anydelta.toml").read_text().replace("feeds.g", "feeds.h"))
    assert [report["kind"] for report in project.json("run", "h")] == ["full", "delta", "delta", "delta"]
    assert project.image("h") == project.image("f")


@pytest.mark.parametrize(
    "setting", ['exclude = ["site"]', 'ignore = ["site"]', 'columns = ["id", "n"]', 'types.site = "text"']
)
def test_an_edit_of_the_follower_stops_it_at_once(project, setting):
    plain = KEYED + 'types.n = "int"\n'
    chain(project, plain, plain + setting, shape="rows")
    amounts(project, 1)
    project.cli("run", "g")
    chain(project, plain, shape="rows")
    project.fails(3, ["setting of this feed", "`anydelta resend d`"], "run", "g")
    chain(project, plain, plain + setting, shape="rows")
    project.cli("run", "g")
    chain(project, plain, shape="rows")
    amounts(project, 2)
    project.fails(3, ["setting of this feed"], "run", "g")
    project.cli("resend", "d")
    follow(project)


@pytest.mark.parametrize(("first", "words"), [(KEYED, 'the key "id"'), ("", "no key")])
def test_a_follower_needs_the_key_of_its_leader(project, first, words):
    chain(project, first + AMOUNT, 'key = ["id", "site"]\n' + AMOUNT)
    amounts(project, 1, 2)
    project.fails(3, [words, "same `key`"], "run", "g")
    chain(project, first + AMOUNT)
    follow(project)


@pytest.mark.parametrize(("key", "shape"), [(KEYED, "additive"), ("", "bw")])
@pytest.mark.parametrize("measures", ['["n"]', '["n", "m", "o"]'])
def test_a_follower_needs_the_measures_of_its_leader(project, key, shape, measures):
    typed = key + 'types = { n = "int", m = "int", o = "int" }\nmeasures = '
    chain(project, typed + '["n", "m"]', typed + measures, shape)
    project.load("id,n,m,o\n1,10,1,7\n")
    project.load("id,n,m,o\n1,11,5,7\n")
    project.fails(3, ["same `measures`"], "run", "g")
    chain(project, typed + '["n", "m"]', typed + '["n"]\nexclude = ["m"]', shape)
    project.cli("run", "g")
    assert project.rows("show", "g") == [("1", 11, 7)]


def test_a_follower_of_additions_may_select_by_its_key(project):
    chain(project, source="where = \"id = '2'\"")
    amounts(project, 1, 2)
    project.cli("run", "g")
    assert project.rows("show", "g") == [("2", "200.00", "y")]


def test_a_key_is_known_by_its_name_in_the_files(project):
    chain(project, second='key = ["NO"]\n' + AMOUNT, target='rename = { id = "No" }')
    amounts(project, 1, 2)
    follow(project)


def test_a_long_backlog_is_listed_in_pages(project):
    def configure(options=""):
        chain(project, target=f'format = "csv"\nkeep = "2d"\n{options}')
        text = (project.dir / "anydelta.toml").read_text()
        project.configure(text.replace('file = "in.csv"', 'file = "in-*.csv", pick = "each"'))

    configure()
    for n in range(205):
        project.write(f"in-{n:03}.csv", f"id,n\n1,{n}\n")
        if n in (0, 204):
            project.run("--as-of", "2025-03-01")
    out = project.dir / "out"
    assert [len(json.loads(path.read_text())["list"]) for path in sorted(out.glob("_*"))] == [100, 100, 5]
    (out / "f-0000000090.csv").write_text("")
    project.fails(3, ["--since 89"], "run", "g")
    configure('delimiter = ";"')
    project.cli("resend", "d", "--since", 89, "--as-of", "2025-03-01")
    follow(project)
    project.write("in-999.csv", "id,n\n1,0\n")
    project.run("--as-of", "2025-03-09")
    assert sorted(path.name for path in out.iterdir()) == ["_manifest.json", "f-0000000206.csv"]
    follow(project)


@pytest.mark.parametrize("wrong", ["2001-01-01", "2099-01-01"])
def test_a_step_of_the_clock_costs_a_directory_no_file_and_keeps_none_for_good(project, wrong):
    chain(project, target='keep = "5d"')
    for n, day in enumerate(["2025-03-01", "2025-03-02", wrong, "2025-03-03", "2025-03-04"]):
        project.load(f"id,n\n1,{n}\n", "--as-of", day)
    assert len(list((project.dir / "out").glob("f-*"))) == 5
    for day in range(10, 30, 3):
        project.load(f"id,n\n1,{day}\n", "--as-of", f"2025-03-{day}")
    assert [path.stem[-2:] for path in sorted((project.dir / "out").glob("f-*"))] == ["11", "12"]


def test_a_keyless_delete_that_matches_nothing_is_reported(project):
    project.file_feed('delta = { method = "changes", mode_field = "_op" }')
    project.load("_op,v\nI,a\nI,b\n")
    project.write("in.csv", "_op,v\nD,a\nD,a\nD,c\n")
    assert "2 deletes matched no row" in project.cli("run").stderr
    assert project.rows("show", "f") == [("b",)]


def relay(project, directory, follower):
    measured = 'measures = ["n"]\ntypes = { n = "int" }\n'
    project.file_feed(
        'key = ["id"]\n' + measured,
        more=f'[targets.relay]\nfeed = "f"\ndirectory = "relay"\n{directory}\n[feeds.g]\n{measured}{follower}\n'
        'source = { file = "relay/f-*" }\ndelta = { method = "changes", mode_field = "RECORDMODE" }\n',
    )


def test_a_follower_finds_the_count_of_rows_under_another_name(project):
    relay(project, 'shape = "additive"\nrename = { _rows = "ROWS" }', 'key = ["id"]\nexclude = ["ROWS"]')
    for day in ("id,n\n1,1\n2,2\n", "id,n\n1,3\n"):
        project.load(day)
        project.cli("run", "g")
    assert project.image("g") == bag([("1", 3)])


@pytest.mark.parametrize("form", ["parquet", "jsonl"])
@pytest.mark.parametrize("key", ['key = ["id"]', ""])
def test_a_new_text_column_is_as_empty_in_the_follower_as_in_the_leader(project, key, form):
    relay(project, f'shape = "bw"\nformat = "{form}"', key)
    for day in ("id,n\n1,1\n2,2\n", "id,n,s\n1,1,a\n2,2,\n"):
        project.load(day)
        project.cli("run", "g")
    assert project.image("g") == bag([("1", 1, "a"), ("2", 2, "")])
