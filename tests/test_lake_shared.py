"""A Delta table among other engines, other deliveries and kills, on a disk, on S3 and on Azure."""

import http.server
import json
import random
import re
import shutil
import threading
import time
import uuid
from contextlib import contextmanager

import pyarrow.parquet as pq
import pytest

from tests.lake import KEYED, REWRITES, Table, csv, delta_target, lake_feed, load, random_days
from tests.project import Project, bag
from tests.test_workbooks import saved, workbook
from tools.proxy import Proxy
from tools.servers import HOST

pytestmark = pytest.mark.xdist_group("lake")
DAYS = [[(1, "a"), (2, "b"), (3, "c")], [(1, "x"), (3, "c"), (4, "d")], [(1, "x"), (3, "y"), (5, "e")], [(5, "z")]]


@pytest.fixture
def place(request, project, lake_engines):
    """An empty place for a table in the given store, which the project can reach."""
    if request.param == "disk":
        return Table(lake_engines, project.dir / "lake")
    server = request.getfixturevalue(request.param)
    project.env = server.environment()
    root = "s3://ready" if request.param == "minio" else "abfs://lake@etl.dfs.core.windows.net"
    table = Table(lake_engines, f"{root}/{uuid.uuid4().hex}", project.env | {"allow_http": "true"})
    table.port, table.files = server.port, server.files
    return table


def stores(*names):
    return pytest.mark.parametrize("place", names, indirect=True)


@contextmanager
def through_proxy(project, place):
    proxy = Proxy(place.port)
    project.env = {name: proxy.divert(value) for name, value in project.env.items()}
    with proxy.listener:
        yield proxy


def is_commit(data):
    return re.match(rb"PUT \S*_delta_log(/|%2F)\d+\.json", data)


@stores("minio", "azurite")
def test_every_version_is_right_in_an_object_store(project, place):
    def configure(more=""):
        lake_feed(project, KEYED, delta_target(more=f'partition_by = ["region"]\n{more}', directory=place.url))

    configure()
    days = [[(key, "U S/é%" if region == "US" else region, v) for key, region, v in rows] for rows in random_days(2, 3)]
    for rows in days:
        load(project, "id,region,v", rows)
    assert [place.rows(version) for version in range(3)] == [bag(rows) for rows in days]
    configure('keep = "0s"')
    project.cli("cleanup")
    with pytest.raises(RuntimeError):
        place.rows(0)
    load(project, "id,region,v", days[0])
    assert place.rows() == bag(days[0])
    project.cli("verify")


@stores("minio", "azurite")
def test_init_diff_and_feeds_read_folders_and_workbooks_in_an_object_store(project, place):
    project.file_feed()
    for path, rows in {"year=2024/a.parquet": [(1, "a")], "year=2025/more/b.parquet": [(2, "b")]}.items():
        project.load(csv("id,v", rows))
        project.cli("show", "f", "--output", f"{place.url}/{path}")
    with place.files().open_output_stream(re.sub(r"^\w+://|@[^/]*", "", place.url) + "/book.xlsx") as out:
        out.write(saved(workbook([["id", "v"], [2, "b"]])))
    assert project.rows("diff", "in.csv", f"{place.url}/book.xlsx", "--key", "id") == []
    flags = ["--config", "job.toml"]
    project.cli("init", f"{place.url}/**/*.parquet", *flags)
    project.cli("run", *flags)
    assert bag(project.rows("show", "rows", *flags)) == bag([("1", "a", "2024"), ("2", "b", "2025")])


@stores("azurite")
def test_azure_serves_wherever_s3_does(project, place):
    short = place.url.replace("@etl.dfs.core.windows.net", "")
    follower = f'[feeds.g]\nsource = {{ file = "{short}/f-*", pick = "each" }}\nkey = ["id"]\n'
    follower += 'delta = { method = "changes", mode_field = "_op" }\n'
    project.file_feed(more=f'[targets.out]\nfeed = "f"\ndirectory = "{place.url}"\nformat = "csv"\n' + follower)
    # The first file is sent in several blocks.
    for rows in ([(n, "x" * 1_000_000) for n in range(9)], [(1, "y")]):
        project.load(csv("id,v", rows))
        project.cli("run", "g")
    assert project.image("g") == bag([("1", "y")])
    project.cli("show", "f", "--output", f"{short}/copy.parquet")
    project.cli("diff", "in.csv", f"{place.url}/copy.parquet", "--key", "id")
    project.env |= {"AZURE_STORAGE_ACCOUNT_KEY": "d3Jvbmcta2V5"}
    assert "d3Jvbmcta2V5" not in project.fails(5, [place.url], "deliver")


@stores("minio", "azurite")
def test_a_commit_never_overwrites_another(project, place):
    lake_feed(project, KEYED, delta_target(more=REWRITES, directory=place.url))
    load(project, "id,v", DAYS[0])
    load(project, "id,v", DAYS[0] + [(9, "z")])
    races = []

    def optimize_first(data):
        if is_commit(data) and not races:
            races.append(place.do("table().optimize.compact()['numFilesRemoved']"))

    with through_proxy(project, place) as proxy:
        proxy.before_request = optimize_first
        load(project, "id,v", DAYS[1])
    assert races == [2] and place.do("[commit['operation'] for commit in table().history(2)]") == ["MERGE", "OPTIMIZE"]
    assert place.rows() == bag(DAYS[1])


@stores("minio", "azurite")
def test_a_commit_whose_answer_is_lost_counts_once(project, place):
    lake_feed(project, KEYED, delta_target(more='mode = "history"', directory=place.url))
    cuts = []

    def cut_once(data):
        if b'"commitInfo"' in data and not cuts:
            cuts.append(data)
            # The store takes the commit, and what it answers never arrives.
            proxy.cuts = 1

    with through_proxy(project, place) as proxy:
        proxy.before_request = cut_once
        load(project, "id,v", DAYS[0])
    assert cuts and (place.version(), place.rows().total()) == (0, 3)


def test_a_store_that_ignores_put_if_absent_is_refused(project, minio):
    written = []

    class CarelessStore(http.server.BaseHTTPRequestHandler):
        def answer(self, status, body=b""):
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def do_HEAD(self):
            self.answer(404)

        def do_GET(self):
            self.answer(200, b"<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>")

        def do_PUT(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            written.append(self.path)
            self.answer(200)

        def do_DELETE(self):
            self.answer(204)

    with http.server.ThreadingHTTPServer((HOST, 0), CarelessStore) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.env = minio.environment() | {"AWS_ENDPOINT_URL": f"http://{HOST}:{server.server_port}"}
        lake_feed(project, KEYED, delta_target(directory="s3://bucket/t"))
        project.write("in.csv", csv("id,v", DAYS[0]))
        project.fails(5, ["ignores put-if-absent"], "run")
        server.shutdown()
    assert set(written) == {"/bucket/t/_anydelta_probe"}


@stores("disk", "minio", "azurite")
def test_two_deliveries_at_once_count_once_even_from_two_stores(project, place, tmp_path_factory):
    lake_feed(project, KEYED, delta_target(more='mode = "history"', directory=place.url))
    for rows in DAYS:
        load(project, "id,v", rows, *(["--no-deliver"] if rows != DAYS[0] else []))
    twin = Project(tmp_path_factory.mktemp("twin"))
    shutil.copytree(project.dir, twin.dir, dirs_exist_ok=True)
    twin.env = project.env
    for process in [each.start("deliver") for each in (project, twin)]:
        error = process.communicate()[1]
        assert process.returncode == 0 or b"another process has moved" in error, error
    project.cli("deliver")
    assert place.version() == 3 and (place.rows().total(), len(place.rows())) == (12, 12)


def test_kills_lose_and_double_nothing(project, lake):
    rng = random.Random(4)
    lake_feed(project, KEYED, delta_target(more='mode = "scd2"\npartition_by = ["region"]'))
    killed = 0
    for rows in random_days(3, 100):
        load(project, "id,region,v", rows, "--no-deliver")
        before = set(project.dir.glob("lake/*/*"))
        process = project.start("deliver")
        while process.poll() is None and set(project.dir.glob("lake/*/*")) == before:
            pass
        time.sleep(rng.random() * rng.choice([0, 0.005, 0.03]))
        process.kill()
        error = process.communicate()[1]
        assert process.returncode in (0, -9), error
        killed += process.returncode == -9
        if killed == 8:
            break
    project.cli("deliver")
    versions = lake().rows()
    assert killed > 0 and max(versions.values()) == 1
    assert bag(row[:3] for row in versions if row[4] is None) == bag(rows)


@pytest.mark.parametrize("more", ["", REWRITES])
def test_optimize_vacuum_and_checkpoints_of_another_engine_do_no_harm(project, lake, more):
    lake_feed(project, KEYED, delta_target(more=more))
    table = lake()
    for rows in (DAYS[0], DAYS[0] + [(9, "z")]):
        load(project, "id,v", rows)
    table.do("table().alter.set_table_properties({'delta.logRetentionDuration': 'interval 0 seconds'})")
    assert table.do("table().optimize.z_order(['v'])['numFilesRemoved']") == 2
    table.do("table().create_checkpoint(), table().cleanup_metadata()")
    table.do("table().vacuum(0, dry_run=False, enforce_retention_duration=False)")
    assert not table.entry(0).exists() and len(table.data_files()) == 1
    for rows in DAYS[1:]:
        load(project, "id,v", rows)
        table.do("table().create_checkpoint()")
        assert table.rows() == bag(rows)
        # With deletion vectors, this engine leaves copies of rows, which the next request must remove.
        table.do("table().optimize.compact(), table().optimize.compact()")
        table.do("table().vacuum(0, dry_run=False, enforce_retention_duration=False)")
    project.cli("run")
    assert table.rows() == bag(rows)
    project.cli("verify")
    assert table.do("table().metadata().configuration['delta.logRetentionDuration']") == "interval 0 seconds"


def test_verify_says_what_mends_the_copies_that_an_optimize_has_left(project, lake):
    lake_feed(project, KEYED)
    for last in "abc":
        load(project, "id,v", [(1, "a"), (2, "b"), (3, last)])
    lake().do("table().optimize.compact()")
    told = project.cli("verify", status=5)
    assert "The next run of the feed mends that" in told.stdout + told.stderr
    project.cli("run")
    project.cli("verify")


def test_a_checkpoint_in_parts_is_read_with_or_without_its_note(project, lake):
    lake_feed(project, KEYED)
    for rows in DAYS[:2]:
        load(project, "id,v", rows)
    lake().do("table().create_checkpoint()")
    log = lake().url / "_delta_log"
    whole = log / f"{1:020}.checkpoint.parquet"
    actions = pq.read_table(whole)
    for number, part in enumerate((actions[:3], actions[3:]), 1):
        pq.write_table(part, log / f"{1:020}.checkpoint.{number:010}.{2:010}.parquet")
    for path in (whole, lake().entry(0)):
        path.unlink()
    for rows, note in zip(
        DAYS[2:], ["torn", json.dumps({"version": 1, "size": len(actions), "parts": 2})], strict=True
    ):
        (log / "_last_checkpoint").write_text(note)
        load(project, "id,v", rows)
    assert lake().rows() == bag(DAYS[3])
    lake().entry(2).unlink()
    project.fails(5, ["lacks version 2", "new `directory`"], "deliver")


@pytest.mark.parametrize(
    "write", ["write({'id': [7], 'v': ['q']}, mode='append')", "table().update({'v': \"'q'\"}, predicate='id = 3')"]
)
def test_a_foreign_write_is_refused_until_it_is_undone_or_the_table_is_resent(project, lake, write):
    lake_feed(project, KEYED, delta_target(more=REWRITES))
    load(project, "id,v", DAYS[0])
    table = lake()
    table.do(f"{write}, table().optimize.compact(), table().create_checkpoint()")
    project.fails(5, ["1 difference"], "verify")
    project.write("in.csv", csv("id,v", DAYS[1]))
    for command in ("check", "run"):
        project.fails(5, ["someone else has written", "version 1", "to version 0", "resend lake"], command)
    table.do("table().restore(0)")
    project.cli("deliver")
    assert table.rows() == bag(DAYS[1])
    table.do(write)
    project.fails(5, ["someone else has written"], "run")
    project.cli("resend", "lake")
    assert table.rows() == bag(DAYS[1])


def test_rules_and_features_that_anydelta_cannot_keep_are_refused(project, lake):
    lake_feed(project, KEYED, delta_target(more=REWRITES))
    load(project, "id,v", DAYS[0])
    load(project, "id,v", DAYS[1], "--no-deliver")
    table = lake()
    table.do("table().alter.add_constraint({'small': 'id < 4'})")
    project.fails(5, ['"checkConstraints"', "new `directory`"], "deliver")
    table.do("table().alter.drop_constraint('small'), table().alter.set_table_properties({'delta.appendOnly': 'true'})")
    project.fails(5, ["delta.appendOnly"], "deliver")
    table.do("table().alter.set_table_properties({'delta.appendOnly': 'false'})")
    project.cli("deliver")
    assert table.rows() == bag(DAYS[1])
    protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["rowTracking"]}
    table.entry(table.version() + 1).write_text(json.dumps({"protocol": protocol}))
    project.fails(5, ['"rowTracking"', "new `directory`"], "resend", "lake")


def test_a_table_that_another_tool_loaded_is_adopted_with_a_baseline(project, lake):
    table = lake()
    table.do("write({'V': ['a', 'old', 'gone'], 'id': pa.array([1, 2, 8], pa.int32())}, name='orders')")
    lake_feed(project, KEYED)
    project.write("in.csv", csv("id,v", DAYS[0]))
    project.fails(5, ["did not write", "--baseline"], "check")
    project.cli("run", "f", "--baseline", "--from", "lake")
    report = project.run()
    assert (report["inserted"], report["updated"], report["deleted"]) == (1, 1, 1)
    assert table.rows() == bag(row[::-1] for row in DAYS[0]) and table.do("table().metadata().name") == "orders"
    project.cli("verify")


def test_an_adopted_table_that_is_ahead_of_its_baseline_doubles_no_row(project, lake):
    lake().do("write({'id': [1, 2, 3], 'v': ['a', 'b', 'old']})")
    lake_feed(project, KEYED)
    load(project, "id,v", DAYS[0][:1], "--baseline")
    for rows in (DAYS[0][:2], DAYS[0]):
        load(project, "id,v", rows)
    assert lake().rows() == bag(DAYS[0])


def test_other_files_are_refused_and_a_lost_table_starts_again(project, lake):
    lake_feed(project, KEYED)
    stray = project.write("lake/part-0.parquet", "theirs")
    project.write("in.csv", csv("id,v", DAYS[0]))
    project.fails(5, ["did not write"], "run")
    stray.unlink()
    project.cli("deliver")
    shutil.rmtree(lake().url)
    assert "starts again from the image" in project.cli("deliver").stderr
    assert lake().rows() == bag(DAYS[0])
    load(project, "id,v", DAYS[1])
    shutil.rmtree(lake().url / "_delta_log")
    assert "starts again from the image" in project.cli("deliver").stderr
    assert lake().rows() == bag(DAYS[1])
