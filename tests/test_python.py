"""The Python package, as built beside the program."""

import datetime
import importlib
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.project import BINARY, ROOT

PACKAGES = Path(BINARY).parent.parent / "python"
OLD = {"id": [1, 2, 3], "name": ["a", "a name too long to lie in its view", None]}
NEW = {"id": [1, 2, 4], "name": ["a", "größer", ""]}
CHANGES = [("U", 2, "größer"), ("I", 4, ""), ("D", 3, None)]
KINDS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "categories": lambda columns: pl.DataFrame(columns).cast({"name": pl.Categorical}),
    "pyarrow": pa.table,
    "duckdb": lambda columns: duckdb.from_arrow(pa.table(columns)),
}


@pytest.fixture(scope="module")
def anydelta():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PACKAGES)
        yield importlib.import_module("anydelta")


def rows(result):
    return pl.DataFrame(result).rows()


def batches(produce):
    return pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), produce)


@pytest.mark.parametrize("old", KINDS)
@pytest.mark.parametrize("new", KINDS)
def test_any_two_kinds_of_frame_give_the_same_changes(anydelta, old, new):
    changes = anydelta.diff(KINDS[old](OLD), KINDS[new](NEW), key="id")
    assert (rows(changes), len(changes), changes.counts) == (CHANGES, 3, anydelta.Counts(3, 1, 1, 1))


def test_every_library_reads_a_result_with_its_types(anydelta):
    row = {"id": 1, "net": Decimal("2.50"), "day": datetime.date(2025, 3, 1), "raw": b"\0", "ok": True}
    new = pa.Table.from_pylist([row])
    changes = anydelta.diff(new.slice(0, 0), new, key=["id"])
    assert pa.table(changes).drop_columns("_op").schema.types == new.schema.types
    expected = [("I", *row.values())]
    assert rows(changes) == duckdb.sql("from changes").fetchall() == expected
    assert list(pd.DataFrame.from_arrow(changes).itertuples(index=False, name=None)) == expected


def test_a_file_or_a_table_takes_the_types_of_a_frame(anydelta, tmp_path):
    (tmp_path / "old.csv").write_text("title\nid;net\n001;2,50\n2;3\n")
    frame = pl.DataFrame({"id": [1, 2], "net": [2.5, 4.0]})
    options = {"skip_rows": 1, "decimal": ",", "trim": True}
    assert rows(anydelta.diff(tmp_path / "old.csv", frame, "id", old_options=options)) == [("U", 2, 4.0)]
    flags = anydelta.diff(frame, str(tmp_path / "old.csv"), "id", options=options).rows("flags")
    assert rows(flags) == [("D", 2, 4.0), ("A", 2, 3.0)]


def test_two_large_results_of_one_duckdb_connection_are_both_read_whole(anydelta):
    old, new = (duckdb.sql(f"select range id from range({start}, 2000000)") for start in (0, 1))
    assert rows(anydelta.diff(old, new, "id")) == [("D", 0)]


def column(values, kind=pd.DataFrame):
    return kind({"id": range(1, len(values) + 1), "v": values})


def test_a_pandas_column_with_no_values_lends_no_type(anydelta):
    large = pd.DataFrame({"id": [2**60 + 1], "v": ["007"]})
    assert rows(anydelta.diff(pd.DataFrame({"id": [], "v": []}), large, "id")) == [("I", 2**60 + 1, "007")]
    assert rows(anydelta.diff(column([float("nan")]), column(["01067"]), "id")) == [("U", 1, "01067")]


@pytest.mark.parametrize(
    ("old", "new", "common"),
    [
        (7, 7.0, "float"),
        ("007", 7, "int"),
        (datetime.datetime(2025, 1, 1), datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC), "timestamp with zone"),
    ],
)
def test_types_that_do_not_nest_get_a_warning_unless_one_is_named(anydelta, old, new, common):
    for sides in ((old, new), (new, old)):
        frames = [column([value], pl.DataFrame) for value in sides]
        changes = anydelta.diff(*frames, "id")
        assert len(changes) == 0 and [f"compared as {common}" in note for note in changes.notes] == [True]
        assert anydelta.diff(*frames, "id", types={"v": common.split()[0]}).notes == []


def test_integers_of_every_length_keep_their_digits(anydelta):
    numbers = [n * 10**power + more for power in range(19) for n in (1, -1, 9) for more in (-1, 0, 1)]
    numbers += [*range(10_000), *range(0, 10**8, 10_000), *range(0, 10**16, 1_234_567_890_123)]
    assert len(anydelta.diff(column(numbers), column(list(map(str, numbers))), "id", types={"v": "text"})) == 0


def test_a_period_is_its_text(anydelta):
    old, new = (column(pd.PeriodIndex([month, None], freq="M")) for month in ("2025-01", "2025-02"))
    assert rows(anydelta.diff(old, new, "id")) == [("U", 1, "2025-02")]


@pytest.mark.parametrize(
    "frame",
    [
        lambda: column([1, "a"]),
        lambda: column(pl.Series([object()], dtype=pl.Object), pl.DataFrame),
        lambda: duckdb.sql("select 1 id, interval 1 day v"),
    ],
)
def test_a_column_that_cannot_be_read_is_named_and_can_be_left_out(anydelta, frame):
    with pytest.raises(anydelta.SourceError, match=r"column \W?v\b.*`exclude`"):
        anydelta.diff(frame(), frame(), "id")
    assert len(anydelta.diff(frame(), frame(), "id", exclude="v")) == 0
    assert len(anydelta.diff(frame(), frame(), None, columns="id")) == 0


def test_an_index_of_pandas_counts_only_if_it_has_a_name(anydelta):
    frame = pd.DataFrame({"id": [1, 2, 3], "v": [1, 2, 3]})
    shuffled = frame.iloc[[2, 0, 1]]
    unchanged = anydelta.diff(frame, shuffled)
    assert (len(unchanged), unchanged.notes) == (0, [])
    assert rows(anydelta.diff(frame.set_index("id"), shuffled.set_index("id").drop(2), "id")) == [("D", 2, 2)]


def test_a_stream_that_breaks_off_is_an_error_and_no_delete(anydelta):
    def breaking():
        yield pa.record_batch({"id": [1]})
        raise OSError("the line is down")

    with pytest.raises(anydelta.SourceError, match="the line is down"):
        anydelta.diff(pa.table({"id": [1, 2]}), batches(breaking()), "id")


def test_mistakes_are_named(anydelta, tmp_path):
    frame = pl.DataFrame(OLD)
    with pytest.raises(anydelta.SourceError, match="nope"):
        anydelta.diff(frame, frame, "nope")
    with pytest.raises(anydelta.SourceError, match="duplicate key"):
        anydelta.diff(frame, pl.concat([frame, frame]), "id")
    with pytest.raises(TypeError, match="collect"):
        anydelta.diff(frame, frame.lazy())
    with pytest.raises(anydelta.UsageError, match="number of bytes"):
        anydelta.diff(frame, frame, memory="2GB")
    with pytest.raises(anydelta.UsageError, match="no known format"):
        anydelta.diff(frame, frame).write(tmp_path / "delta.txt")
    assert list(tmp_path.iterdir()) == []


def test_an_explanation_and_a_workbook(anydelta, tmp_path):
    old, new = (pl.DataFrame({"id": [1, 2], "net": [Decimal("1.50"), Decimal(net)]}) for net in ("2.00", "2.25"))
    changes = anydelta.diff(old, new, "id", measures="net")
    (total,) = changes.explain().totals
    assert (total.column, total.before, total.net, total.after) == (
        "net",
        Decimal("3.5"),
        Decimal(".25"),
        Decimal("3.75"),
    )
    assert anydelta.diff(old, new).explain().suggested_key == ["id"]
    changes.write(tmp_path / "delta.xlsx", title="March")
    assert "March" in [
        cell for sheet in openpyxl.load_workbook(tmp_path / "delta.xlsx") for row in sheet.values for cell in row
    ]


def test_a_project_runs_and_each_exit_status_has_its_exception(anydelta, project):
    target = '[targets.out]\nfeed = "f"\ndirectory = "out"\n'
    project.file_feed(more=target + '[feeds.g]\nsource = { file = "g.csv" }\n')
    project.write("in.csv", "id,v\n1,a\n2,b\n")
    opened = anydelta.Project(project.dir / "anydelta.toml")
    with pytest.raises(anydelta.SourceError, match="g: .*g.csv") as caught:
        opened.run()
    assert [(outcome.feed, outcome.exit_status) for outcome in caught.value.outcomes] == [("f", 0), ("g", 3)]
    assert pickle.loads(pickle.dumps(caught.value)).outcomes == caught.value.outcomes
    assert [(feed.feed, feed.health, feed.rows) for feed in opened.status()] == [("f", "ok", 2), ("g", "failing", 0)]

    project.write("in.csv", "id,v\n1,A\n2,b\n")
    (outcome,) = opened.run("f")
    assert (outcome.request, outcome.deliveries) == (2, [anydelta.Delivery("out", 2, 1, "")])
    assert rows(opened.changes("f")) == [("U", "1", "A")]
    assert (len(opened.changes("f", 1)), len(opened.changes("f", since=0))) == (2, 3)
    assert sorted(rows(opened.show("f"))) == [("1", "A"), ("2", "b")]
    assert sorted(rows(opened.show("f", at=1))) == [("1", "a"), ("2", "b")]

    project.write("in.csv", "id,v\n")
    with pytest.raises(anydelta.GuardError):
        opened.run("f")
    with pytest.raises(anydelta.BusyError):
        project.write("in.csv", "id,v\n1,A\n2,B\n")
        opened.run("f", progress=lambda *_: opened.run("f"))
    (project.dir / "out").rename(project.dir / "moved")
    project.write("out", "in the way")
    with pytest.raises(anydelta.TargetError):
        opened.run("f")
    with pytest.raises(anydelta.UsageError):
        opened.show("nope")


def test_other_threads_run_during_a_call_and_may_share_a_result(anydelta, tmp_path):
    """The call waits on a pipe that only another Python thread can fill."""
    os.mkfifo(tmp_path / "new.csv")
    writer = threading.Thread(
        target=(tmp_path / "new.csv").write_text, args=["id\n" + "\n".join(map(str, range(300_000)))]
    )
    writer.start()
    changes = anydelta.diff(pa.table({"id": [0]}), tmp_path / "new.csv", "id")
    writer.join()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: pa.table(changes).num_rows, range(4))) == [299_999] * 4


def test_ctrl_c_ends_a_run_that_would_never_end_and_changes_nothing(project):
    project.file_feed()
    project.load("id\n0\n")
    project.configure(
        '[feeds.f]\nsource = { command = ["sh", "-c", "echo id; seq 1 inf"], format = "csv" }\nkey = ["id"]\n'
    )
    script = "import anydelta; anydelta.Project().run(progress=lambda *_: print(flush=True))"
    options = {"cwd": project.dir, "env": os.environ | {"PYTHONPATH": str(PACKAGES)}}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    ) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")
        finally:
            child.kill()
    assert "cancelled" in project.json("requests", "f")[-1]["error"]
    assert project.rows("show", "f") == [("0",)]


def test_the_examples_of_the_manual(anydelta, project, monkeypatch, capsys):
    notebook, task = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    monkeypatch.chdir(project.dir)
    exec(notebook, {})
    assert capsys.readouterr().out.splitlines() == re.findall("  # (.*)", notebook)
    assert "21" in (project.dir / "report.html").read_text()

    project.configure('[feeds.orders]\nsource = { file = "in.csv" }\n')
    project.write("in.csv", "id\n1\n")
    monkeypatch.setitem(sys.modules, "airflow.sdk", types.SimpleNamespace(task=lambda **_: lambda function: function))
    names = {}
    exec(task.replace("/opt/etl/", ""), names)
    assert names["load_orders"]() == {"request": 1, "updated": 0}


def frame_of(*values, dtype=object):
    return pd.DataFrame({"id": range(len(values)), "v": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize(
    "values",
    [
        (datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 2, 8)),
        (datetime.datetime(2024, 1, 1), datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)),
        (datetime.time(8, tzinfo=datetime.UTC),),
    ],
)
def test_objects_that_arrow_would_cut_are_refused(anydelta, values):
    with pytest.raises(anydelta.SourceError, match="the column 'v' of `old`"):
        anydelta.diff(frame_of(*values), frame_of(*values), key="id")


def test_objects_keep_their_values(anydelta):
    def changes(old, new):
        return pa.table(anydelta.diff(old, new, key="id")).drop_columns("_op").to_pylist()

    assert changes(frame_of(pd.Timestamp(1)), frame_of(pd.Timestamp.min)) == [{"id": 0, "v": pd.Timestamp.min}]
    assert len(changes(frame_of(pd.Timestamp(1)), frame_of(pd.Timestamp(2)))) == 1
    assert changes(frame_of({"a": 1}), frame_of({"a": 1}, {"b": 3})) == [{"id": 1, "v": '{"b":3}'}]
    months = [frame_of(pd.Period(month), dtype="category") for month in ("2024-01", "2024-02")]
    assert changes(*months) == [{"id": 0, "v": "2024-02"}]


def test_a_relation_that_was_looked_at_still_has_all_rows(anydelta):
    relation = duckdb.from_arrow(pa.table(OLD))
    relation.fetchone()
    assert len(anydelta.diff(pa.table(OLD), relation, key="id")) == 0


def test_two_threads_share_a_result(anydelta, tmp_path):
    """In a process of its own, since a deadlock would hold the GIL."""
    script = """
import anydelta, polars as pl
from concurrent.futures import ThreadPoolExecutor
changes = anydelta.diff(pl.DataFrame({"id": [-1]}), pl.DataFrame({"id": range(200_000)}), key="id")
with ThreadPoolExecutor() as pool:
    written = [pool.submit(changes.write, f"{n}.csv") for n in range(3)]
    print({len(pl.DataFrame(changes)) for _ in written}, {task.result() for task in written})
"""
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(PACKAGES)}, "timeout": 100}
    assert subprocess.check_output([sys.executable, "-B", "-c", script], **options) == b"{200001} {None}\n"
