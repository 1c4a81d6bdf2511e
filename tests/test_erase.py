"""`erase`: every past version of a key leaves the store and the targets, and nothing else changes."""

import csv
import json
import signal
import sqlite3
from contextlib import closing
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from tests.conftest import only
from tests.project import bag
from tests.stored_bytes import files_holding

HEADER = "id,city,amount\n"
DAYS = [
    "gone,Alphaville,1.50\nmoves,Betaville,2.00\nother,Oldtown,4.00\nstill,Stillwater,8.00\n",
    "gone,Gammaville,1.75\nmoves,Deltaville,2.25\nother,Newtown,4.00\nstill,Stillwater,8.00\n",
    "moves,Deltaville,3.25\nother,Newtown,4.50\nstill,Stillwater,8.00\n",
]
PAST = ("gone", "Alphaville", "Betaville", "Gammaville")
NOW = bag([("moves", "Deltaville", "3.25"), ("other", "Newtown", "4.50"), ("still", "Stillwater", "8.00")])
FEED = 'key = ["id"]\nmeasures = ["amount"]\ntypes = { amount = "decimal(9,2)" }\n'
KEYS = ("--key", "id=gone", "--key", "id=moves", "--key", "id=still")
LITE = '[connections.db]\nurl = "sqlite:out.db"\n'
SHAPES = ("rows", "flags", "bw", "additive")


def table(name, settings=""):
    return f'[targets.{name}]\nfeed = "f"\nconnection = "db"\ntable = "{name}"\n{settings}\n'


def directory(name, settings=""):
    return f'[targets.{name}]\nfeed = "f"\ndirectory = "{name}"\n{settings}\n'


def play(project, more="", days=DAYS, settings=FEED):
    project.file_feed(settings, more=more)
    for day in days:
        project.load(HEADER + day)


def erase(project, *flags, status=0):
    (project.dir / "in.csv").unlink(missing_ok=True)
    return project.json("erase", "f", *flags, status=status)[0]


def lite(project, sql):
    with closing(sqlite3.connect(project.dir / "out.db", isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_the_store_keeps_only_current_versions_and_the_past_of_other_keys(project):
    play(project, settings=FEED + "keep_inbound = true")
    project.write("in.csv", HEADER + DAYS[2] + "gone,Alphaville,1\n" * 2)
    assert "gone" in project.cli("run", "f", status=3).stderr
    project.load(HEADER + DAYS[2])
    project.run("--where", "id = 'gone'")
    assert len(files_holding(project.dir / ".anydelta", *PAST)) > 3

    report = erase(project, *KEYS)

    assert (report["finished"], report["keys"], report["versions"]) == (True, 3, 4)
    assert "backups" in " ".join(report["out_of_reach"])
    assert files_holding(project.dir, *PAST) == []
    assert project.image() == NOW
    assert [row[:5] for row in project.rows("changes", "f", "--since", 0)] == [
        ("I", "other", "Oldtown", "4.00", 1),
        ("I", "still", "Stillwater", "8.00", 1),
        ("U", "other", "Newtown", "4.00", 2),
        ("I", "moves", "Deltaville", "3.25", 3),
        ("U", "other", "Newtown", "4.50", 3),
    ]
    project.cli("verify")
    project.write("in.csv", HEADER + DAYS[2])
    project.expect([])
    assert erase(project, *KEYS)["versions"] == 0
    assert [(line["erasure"], line["finished"]) for line in project.json("erase", "f", "--list")] == [
        (1, True),
        (2, True),
    ]


@only("sqlite", "postgres", "mysql")
def test_tables_keep_current_versions_and_their_sums(project, db):
    targets = [table(mode, f'mode = "{mode}"') for mode in ("mirror", "upsert", "scd2")]
    targets += [table("sums", 'mode = "additive"\ngroup_by = ["city"]')]
    targets += [table("h_" + shape, f'mode = "history"\nshape = "{shape}"') for shape in SHAPES]
    play(project, db.stanza + "".join(targets))
    assert erase(project, *KEYS)["finished"]

    def cities(name, key):
        return sorted(city or "" for (city,) in db.rows(f"select city from {name} where id = '{key}'").elements())

    for name in ("mirror", "upsert", "scd2", *("h_" + shape for shape in SHAPES)):
        assert (cities(name, "gone"), cities(name, "moves"), cities(name, "still")) == (
            [],
            ["Deltaville"],
            ["Stillwater"],
        )
    assert cities("scd2", "other") == cities("h_rows", "other") == ["Newtown", "Newtown", "Oldtown"]
    assert db.rows("select _op, _request from h_rows where id = 'moves'") == bag([("I", 3)])
    assert db.rows("select \"RECORDMODE\" from h_bw where id = 'moves'") == bag([("N",)])
    assert db.rows("select _rows from h_additive where id = 'moves'") == bag([(1,)])
    if db.product == "sqlite":
        assert files_holding(project.dir, *PAST) == []
    project.load(HEADER + DAYS[2].replace("3.25", "5.25"))
    for name in ("sums", "h_bw", "h_additive"):
        assert sum(Decimal(a) for (a,) in db.rows(f"select amount from {name}").elements()) == Decimal("17.75")
    project.cli("verify")


def records_in(folder):
    found = []
    for path in sorted(folder.glob("f-*")):
        if path.suffix == ".parquet":
            found += pq.read_table(path).to_pylist()
        elif path.suffix == ".jsonl":
            found += map(json.loads, path.read_text().splitlines())
        else:
            found += csv.DictReader(path.read_text().splitlines(), delimiter=";")
    return found


@pytest.mark.parametrize(
    "options", ['format = "parquet"', 'format = "jsonl"', 'format = "csv"\ndelimiter = ";"\ndecimal = ","']
)
def test_directories_are_rewritten_and_can_still_be_followed(project, options):
    targets = "".join(directory(shape, f'shape = "{shape}"\n{options}') for shape in (*SHAPES, "debezium"))
    play(project, targets)
    before = {shape: records_in(project.dir / shape) for shape in (*SHAPES, "debezium")}
    schemas = {path: pq.read_schema(path) for path in project.dir.glob("*/*.parquet")}

    assert erase(project, *KEYS)["finished"]

    assert files_holding(project.dir, *PAST) == []
    assert {path: pq.read_schema(path) for path in schemas} == schemas
    for shape, rows in before.items():
        after = records_in(project.dir / shape)
        assert [row for row in after if "moves" not in str(row)] == [
            r for r in rows if "other" in str(r) or "still" in str(r)
        ]
        (moved,) = (row for row in after if "moves" in str(row))
        assert "3.25" in str(moved).replace(",25", ".25") and "2.25" not in str(moved).replace(",25", ".25")
    spelling = ', delimiter = ";", decimal = ","' if "csv" in options else ""
    followers = [
        f'[feeds.g_{shape}]\nsource = {{ file = "{shape}/f-*", pick = "each"{spelling} }}\n{FEED}'
        f'delta = {{ method = "changes", mode_field = "{field}" }}\n'
        for shape, field in zip(SHAPES, ("_op", "DFLAG", "RECORDMODE", "RECORDMODE"), strict=True)
    ]
    project.file_feed(FEED, more=targets + "".join(followers))
    project.cli("run", "g_*")
    assert [project.image("g_" + shape) for shape in SHAPES] == [NOW] * 4


def test_a_follower_that_was_behind_stops_rather_than_keep_the_row(project):
    follower = '[feeds.g]\nsource = { file = "out/f-*", pick = "each" }\n' + FEED
    play(project, directory("out") + follower + 'delta = { method = "changes", mode_field = "_op" }', DAYS[:1])
    project.cli("run", "g")
    project.load(HEADER + DAYS[2])
    erase(project, "--key", "id=gone")
    project.fails(3, ["had rows erased", "anydelta resend out"], "run", "g")
    project.cli("resend", "out")
    project.cli("run", "g")
    assert project.image("g") == NOW


def test_a_feed_of_changes_is_not_rolled_back_past_an_erasure(project):
    method = 'delta = { method = "changes", mode_field = "RECORDMODE" }'
    project.file_feed(FEED + method, source='pick = "each"', name="in-*.csv")
    for day, change in enumerate(("N,a,10", "A,a,5", "A,a,1", "N,b,2")):
        project.write(f"in-{day}.csv", f"RECORDMODE,id,amount\n{change}\n")
    project.run()
    erase(project, "--key", "id=a")

    project.fails(2, ["an erasure has changed the past", "--to 3 or later"], "rollback", "f", "--to", 1)

    project.cli("rollback", "f", "--to", 3)
    project.run()
    assert project.image() == bag([("a", "16.00"), ("b", "2.00")])


def test_it_waits_for_a_target_that_is_down_and_then_finishes_by_itself(project):
    targets = LITE.replace("out.db", "disk/out.db") + table("h", 'mode = "history"')
    targets += table("sums", 'mode = "additive"\ngroup_by = []')
    (project.dir / "disk").mkdir()
    play(project, targets, DAYS[:2])
    project.load(HEADER + DAYS[2], "--no-deliver")
    (project.dir / "disk").rename(project.dir / "away")

    report = erase(project, *KEYS, status=5)

    assert not report["finished"] and "h, sums" in report["waits"]
    assert files_holding(project.dir / ".anydelta", "Alphaville") == []
    project.fails(2, ["being erased"], "rollback", "f", "--to", 2)
    (project.dir / "away").rename(project.dir / "disk")
    project.cli("deliver")
    assert files_holding(project.dir, *PAST) == []
    assert project.json("status")[0]["health"] == "ok"
    project.cli("verify")
    project.fails(2, ["erasure", "--since 3"], "resend", "h", "--since", 1)


def test_a_target_restored_from_before_the_erasure_is_not_given_the_thinned_log(project):
    play(project, LITE + table("m"), DAYS[:1])
    backup = (project.dir / "out.db").read_bytes()
    project.load(HEADER + DAYS[2])
    erase(project, "--key", "id=gone")
    project.write("out.db", backup)
    project.fails(5, ["have been erased", "anydelta resend m"], "deliver")
    project.cli("resend", "m")
    assert bag(lite(project, "select * from m")) == NOW


def test_a_reader_of_the_old_files_holds_it_up(project):
    play(project, days=["".join(f"{n},Alphaville,1\n" for n in range(20_000))])
    project.load(HEADER + DAYS[2], "--allow-mass-delete")
    reader = project.start("changes", "f", "--request", 1)
    reader.stdout.read(1)
    report = erase(project, "--all-keys", status=6)
    assert "anydelta cleanup f" in report["waits"]
    assert project.json("status")[0]["health"] == "waiting"
    reader.send_signal(signal.SIGKILL)
    reader.communicate()
    project.cli("cleanup", "f")
    assert files_holding(project.dir, "Alphaville") == []
    assert project.json("status")[0]["health"] == "ok"


def test_an_update_whose_past_is_gone_already_becomes_an_insert(project):
    """As after an erasure that was cut off between two files."""
    play(project, directory("out", 'format = "csv"'), DAYS[:2])
    (project.dir / "out/f-0000000001.csv").unlink()
    erase(project, "--key", "id=moves")
    rows = csv.DictReader((project.dir / "out/f-0000000002.csv").read_text().splitlines())
    assert {row["id"]: row["_op"] for row in rows} == {"gone": "U", "moves": "I", "other": "U"}


def test_staged_rows_lose_what_a_later_read_replaces(project):
    project.file_feed(FEED, more=LITE + table("h", 'mode = "history"'))
    for day in DAYS:
        project.load(HEADER + day, "--no-activate")
    report = erase(project, "--key", "id=gone")
    assert report["finished"] and files_holding(project.dir, "gone", "Alphaville", "Gammaville") == []
    report = erase(project, "--key", "id=moves")
    assert "request 3 is staged" in report["waits"] and files_holding(project.dir, *PAST) == []
    project.cli("activate", "f")
    project.cli("deliver")
    assert project.image() == NOW
    assert lite(project, "select _op, amount from h where id = 'moves'") == [("I", "3.25")]
    assert [line["finished"] for line in project.json("erase", "f", "--list")] == [True, True]


def test_rows_erased_from_a_staged_read_come_back_if_the_later_read_is_discarded(project):
    project.file_feed('key = ["id"]\nmax_delete = 1\ndelta = { method = "counter", fields = ["n"], safety_lower = 0 }')
    project.load("id,n\nmoves,1\na,2\nb,3\n")
    staged = "id,n\nmoves,4\na,2\nb,9\n"
    project.load(staged, "--no-activate")
    project.load("id,n\nmoves,4\n", "--no-activate", "--full")
    erase(project, "--key", "id=moves")
    project.cli("activate", "f", status=4)
    project.cli("activate", "f", "--discard")
    assert "an erasure took rows" in project.load(staged)["reason"]
    assert project.image() == bag([("moves", "4"), ("a", "2"), ("b", "9")])


def test_a_staged_delete_is_erased_once_it_is_activated(project):
    play(project, LITE + table("h", 'mode = "history"'), DAYS[:2])
    project.load(HEADER + DAYS[2], "--no-activate")
    assert not erase(project, "--key", "id=gone")["finished"]
    assert files_holding(project.dir, "Alphaville") == []
    project.load(HEADER + DAYS[2])
    assert files_holding(project.dir, "gone", "Gammaville") == []


def test_a_stopped_request_can_still_be_approved(project):
    play(project, days=DAYS[:1], settings=FEED + "max_delete = 0")
    project.write("in.csv", HEADER + DAYS[2].replace("Deltaville", "Midway"))
    project.cli("run", "f", status=4)
    erase(project, *KEYS)
    assert files_holding(project.dir, "Midway") == []
    project.write("in.csv", HEADER + DAYS[2])
    project.cli("approve", "f")
    assert project.image() == NOW


@pytest.mark.parametrize("key", ['key = ["id"]', ""])
def test_all_keys_leaves_only_the_image(project, key):
    targets = LITE + table("m") + table("h", 'mode = "history"') + directory("out")
    play(project, targets + (table("s", 'mode = "scd2"') if key else ""), settings=key)
    assert erase(project, "--all-keys")["keys"] is None
    assert files_holding(project.dir, *PAST, "Oldtown") == []
    assert project.image() == bag(lite(project, "select id, city, amount from h")) == NOW
    project.load(HEADER + DAYS[0])
    project.cli("verify")


def test_keys_come_typed_composite_and_from_a_file(project):
    project.file_feed(
        'key = ["day", "no"]\ntypes = { day = "date", no = "int" }',
        'date_format = "%d.%m.%Y"',
        more=LITE + table("h", 'mode = "history"\ndate_format = "%Y%m%d"\nrename = { no = "nr" }') + directory("out"),
    )
    project.load("day,no,city\n01.02.2024,007,Alphaville\n01.02.2024,8,Betaville\n02.02.2024,7,Oldtown\n")
    project.load("day,no,city\n02.02.2024,7,Newtown\n")
    project.fails(2, ['lacks the column "no"', "Nothing was erased"], "erase", "f", "--key", "day=2024-02-01")
    project.fails(2, ['"city" is not a column of the feed\'s key'], "erase", "f", "--key", "city=x")
    project.fails(2, ['"no" is not of the type int'], "erase", "f", "--key", "day=2024-02-01", "--key", "no=x")
    project.fails(2, ["--key COLUMN=VALUE", "--all-keys"], "erase", "f")
    assert erase(project, "--key", "NO=7", "--key", "day=2024-02-01")["versions"] == 1
    project.write("keys.csv", "ticket;No;Day\nT-1;08;01.02.2024\n")
    assert erase(project, "--keys", "keys.csv")["versions"] == 1
    assert files_holding(project.dir, *PAST) == []
    assert lite(project, "select city from h order by _request") == [("Oldtown",), ("Newtown",)]


def test_a_damaged_file_gets_no_new_checksum(project):
    play(project, directory("out", 'format = "csv"'))
    first = project.dir / "out/f-0000000001.csv"
    first.write_text(first.read_text().replace("Oldtown", "Altered"))
    assert "anydelta resend out" in erase(project, *KEYS, status=5)["targets"][0]["error"]
    project.cli("resend", "out")
    assert files_holding(project.dir, *PAST) == []


def test_it_tells_of_keys_that_keep_a_row_and_of_keys_that_it_does_not_know(project):
    play(project)
    kept, unknown = erase(project, *KEYS, "--key", "id=GONE")["warnings"]
    assert "still has a row for 2 keys" in kept and "delete the row in the source" in kept
    assert "knows 1 key." in unknown and "GONE" not in unknown
    project.load(HEADER + DAYS[2] + "late,Latham,1\n", "--no-activate")
    project.load(HEADER + DAYS[2], "--no-activate")
    assert erase(project, "--key", "id=late")["warnings"] == []


def test_rows_from_before_a_column_of_the_key_are_said_to_stay(project):
    play(project, days=DAYS[:1])
    project.file_feed(FEED.replace('["id"]', '["no"]'))
    project.load("no," + HEADER + "1,moves,Betaville,2.00\n", "--allow-mass-delete")
    assert "anydelta erase f --all-keys" in erase(project, "--key", "no=1")["warnings"][-1]
    erase(project, "--all-keys")
    assert "--all-keys" not in str(erase(project, "--key", "no=1")["warnings"])


@pytest.mark.parametrize(
    "options", ['format = "parquet"', 'format = "jsonl"', 'format = "csv"\ndelimiter = ";"\ndecimal = ","']
)
def test_events_for_connect_are_found_by_keys_in_debeziums_encodings(project, options):
    columns = "id,day,at,nanos,clock,bytes,amount"
    types = 'day = "date", at = "timestamp", nanos = "timestamp(9)", clock = "time", bytes = "binary"'
    settings = f'key = {json.dumps(columns.split(","))}\ntypes = {{ {types}, amount = "decimal(5,2)" }}'
    project.file_feed(settings, more=directory("out", f'shape = "debezium_connect"\n{options}'))
    rest = "1969-12-30,1969-12-31T23:59:58.5,2025-03-01T08:30:00.000000001,08:30:00.25,fbff00,1.5"
    other = "1," + rest.replace("12-30", "12-29")
    project.load(f"{columns},city\n1,{rest},Alphaville\n2,{rest},Betaville\n{other},Oldtown\n")
    project.load(f"{columns},city\n2,{rest},St. Delta\n{other},Newtown\n")
    before = records_in(project.dir / "out")
    project.write("keys.csv", f"{columns}\n1,{rest}\n2,{rest}\n")

    assert erase(project, "--keys", "keys.csv")["finished"]

    assert files_holding(project.dir, *PAST) == []
    after = records_in(project.dir / "out")
    assert [row for row in after if "town" in str(row)] == [row for row in before if "town" in str(row)]
    (old,), (new,) = ([row["payload"] for row in rows if "St. Delta" in str(row)] for rows in (before, after))
    old, new = (json.loads(payload) if isinstance(payload, str) else payload for payload in (old, new))
    assert len(after) == 3 and new == old | {"before": None, "op": "c"}


def test_all_keys_finishes_an_erasure_that_a_target_cannot_carry_out(project):
    play(project, LITE + table("h", 'mode = "history"\nshape = "debezium"'))
    assert "from the old one yourself" in erase(project, *KEYS, status=5)["targets"][0]["error"]
    erase(project, "--all-keys")
    assert [line["finished"] for line in project.json("erase", "f", "--list")] == [True, True]
    assert files_holding(project.dir, *PAST) == []


def test_the_server_gives_out_no_erased_version(project):
    play(project, days=DAYS[:1])
    with project.serve() as server:
        stale = server.get("/odata/f/f", {"Prefer": "odata.track-changes"})["@odata.deltaLink"]
        held = server.get("/odata/f/f", {"Prefer": "odata.maxpagesize=1"})["@odata.nextLink"]
        project.load(HEADER + DAYS[2])
        current = server.get("/odata/f/f", {"Prefer": "odata.maxpagesize=1"})["@odata.nextLink"]
        assert "Betaville" in str(server.get(held))
        assert erase(project, *KEYS)["finished"]
        assert [server.send(link).status for link in (stale, held, current)] == [410, 410, 200]
        assert server.get("/api/feeds/f/history?key.id=gone")["changes"] == []


def test_a_target_that_comes_back_is_told_of_the_erasure_that_it_missed(project):
    history = LITE + table("h", 'mode = "history"')
    play(project, history)
    project.file_feed(FEED)
    erase(project, *KEYS)
    project.file_feed(FEED, more=history + directory("new"))
    assert project.cli("deliver").stderr.count("during erasure 1") == 1
    erase(project, *KEYS)
    assert files_holding(project.dir, *PAST) == []
    assert "erasure" not in project.cli("deliver").stderr


@pytest.mark.parametrize("shape", SHAPES)
def test_a_history_from_before_the_key_keeps_the_current_version(project, shape):
    history = LITE + table("h", f'mode = "history"\nshape = "{shape}"')
    play(project, history, ["a,Old,1\n", "a,New,2\n"], FEED.replace('["id"]', "[]"))
    play(project, history, ["a,New,2\n"])
    erase(project, "--key", "id=a")
    assert lite(project, "select id, city, amount from h") == [("a", "New", "2.00")]


def test_a_value_that_an_update_replaced_under_an_earlier_key_is_erased(project):
    history = LITE + table("h", 'mode = "history"') + directory("out")
    play(project, history, ["a,Alphaville,1\n", "a,New,1\n"])
    play(project, history, ["a,New,1\n"], FEED.replace('["id"]', '["city"]'))
    erase(project, "--key", "city=Alphaville")
    assert lite(project, "select city from h") == [("New",)]
    assert files_holding(project.dir, "Alphaville") == []


def test_json_lines_have_a_decimal_point_whatever_the_mark(project):
    files = directory("out", 'format = "jsonl"\ndecimal = ","')
    play(
        project, files, ["a,Alphaville,1.50\nb,New,2\n", "b,New,2\n"], 'key = ["amount"]\n' + FEED.split("\n")[2] + "\n"
    )
    erase(project, "--key", "amount=1.5")
    assert files_holding(project.dir, "Alphaville") == []
