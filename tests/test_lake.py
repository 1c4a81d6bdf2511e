"""Delta tables, read back by deltalake and Polars."""

import datetime as dt
import json
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import only
from tests.lake import KEYED, REWRITES, delta_target, lake_feed, load, random_days
from tests.project import bag
from tests.stored_bytes import files_holding

pytestmark = pytest.mark.xdist_group("lake")


def load_parquet(project, **columns):
    pq.write_table(pa.table(columns), project.dir / "in.parquet")
    return project.cli("run")


def test_every_version_of_every_mode_is_right(project, lake):
    settings = {"marks": "", "rewrites": REWRITES, "parts": 'partition_by = ["region"]'}
    settings |= {"history": 'mode = "history"', "scd2": 'mode = "scd2"'}
    lake_feed(project, KEYED, *(delta_target(name, more) for name, more in settings.items()))
    days = list(random_days(1, 13))
    for rows in days:
        load(project, "id,region,v", rows)
    project.cli("verify")
    for name in settings:
        table = lake(name)
        # Each request is one commit. The eleventh is followed by a compaction, and that by a checkpoint.
        assert [table.actions(v, "txn")[0]["version"] for v in range(14)] == [*range(1, 12), *range(11, 14)]
        assert {action["dataChange"] for kind in ("add", "remove") for action in table.actions(11, kind)} == {False}
        assert json.loads((table.url / "_delta_log/_last_checkpoint").read_text())["version"] == 11
        for version, rows in enumerate(days[:11] + days[10:]):
            held = list(table.rows(version).elements())
            if name == "scd2":
                held = [row[:3] for row in held if row[4] is None]
            if name == "history":
                last = {row[1]: row for row in sorted(held, key=lambda row: row[4:])}
                held = [row[1:4] for row in last.values() if row[0] != "D"]
            assert bag(held) == bag(rows), (name, version)
    assert lake("marks").do('table().transaction_version("anydelta")') == 13
    assert any("deletionVector" in add for add in lake("marks").actions(1, "add"))
    assert lake("marks").protocol() == (3, 7, ["deletionVectors"])
    assert lake("rewrites").protocol() == lake("history").protocol() == (1, 2, None)
    assert not list(lake("rewrites").url.glob("*.bin"))

    starts = sorted({row[3] for row in lake("scd2").rows()})
    started = sorted(dt.datetime.fromisoformat(request["started"]) for request in project.json("requests", "f"))
    assert [start.replace(microsecond=0) for start in starts] == started
    versions, open_since = [], {}
    for start, rows in zip(starts, days, strict=True):
        versions += [(*row, open_since.pop(row), start) for row in list(open_since) if row not in rows]
        open_since = dict.fromkeys(rows, start) | open_since
    assert lake("scd2").rows() == bag(versions + [(*row, start, None) for row, start in open_since.items()])


def test_a_mirror_with_no_key_counts_copies(project, lake):
    lake_feed(project, 'types = { n = "float" }', delta_target(), delta_target("rewrites", REWRITES))
    days = [[("a", 0.1)] * 3 + [(None, None)] * 2 + [("", 1.0)], [("a", 0.1), (None, None), ("", 1.0), ("", 1.0)]]
    days.append([("", 1.0), ("b", 1e300)])
    for rows in days:
        load(project, "v,n", rows)
        assert lake().rows() == lake("rewrites").rows() == bag(rows)


def test_odd_partition_values_and_rows_that_move(project, lake):
    values = ["a b", "a/b", "a%20b", "a=b", "é€", "a:b?#+&", "..", " ", "A'\"\\", "null", "007", "x\ny", None]
    lake_feed(project, KEYED, delta_target(more='partition_by = ["p"]'))
    rows = [(n, values[n % len(values)], "v") for n in range(3 * len(values))]
    moved = [(n, values[(n + 1) % len(values)] if n < len(values) else p, v) for n, p, v in rows]
    for day in (rows, moved):
        load(project, "id,p,v", day)
        assert lake().rows() == bag(day)
    project.cli("verify")


def test_typed_partition_columns(project, lake):
    types = 'id = "int", n = "int", d = "date", t = "timestamp", b = "bool", m = "decimal(9,2)"'
    lake_feed(
        project,
        f'key = ["id", "d"]\ntypes = {{ {types} }}',
        delta_target(more='partition_by = ["n", "d", "t", "b", "m"]'),
    )
    full = (-5, dt.date(2025, 3, 1), dt.datetime(2025, 3, 1, 8, 30, 0, 250), True, Decimal("-1.50"))
    rows = [(1, *full), (2, *full), (3, *[None] * 5), (4, *[None] * 5)]
    for day in (rows, rows[1:3]):
        load(project, "id,n,d,t,b,m", day)
        assert lake().rows() == bag(day)
    project.cli("verify")


def test_empty_text_is_no_partition_and_a_new_partitioning_needs_no_resend(project, lake):
    def configure(more):
        lake_feed(project, KEYED, delta_target(more=more))

    configure('partition_by = ["p"]')
    project.write("in.csv", "id,p,v\n1,a,x\n2,,y\n")
    project.fails(5, ['id = "2"', 'column "p"', "`partition_by`", "on_unfit"], "run")
    configure('partition_by = ["p"]\non_unfit = "null"')
    assert "wrote NULL for 1 value" in project.cli("run").stderr
    configure('partition_by = ["v"]')
    project.cli("run")
    assert (lake().rows(), lake().do("table().metadata().partition_columns")) == (
        bag([(1, "a", "x"), (2, None, "y")]),
        ["v"],
    )
    configure('partition_by = ["w"]')
    project.fails(5, ["`partition_by`", '"w"'], "check")


def test_types_are_real_and_each_can_be_a_key(project, lake):
    utc = dt.UTC
    columns = {
        "long": pa.array([-(2**63), 2**63 - 1, None]),
        "double": pa.array([0.1, -1e-300, None]),
        "boolean": pa.array([True, False, None]),
        "string": pa.array(['é\0"', "", None]),
        "binary": pa.array([b"\0\xff", b"", None]),
        "date": pa.array([dt.date(1, 1, 1), dt.date(9999, 12, 31), None]),
        "timestamp_ntz": pa.array([dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime.max, None]),
        "timestamp": pa.array([dt.datetime(2025, 3, 1, 1, 2, 3, 4, utc), dt.datetime(1900, 1, 1, tzinfo=utc), None]),
    }
    for digits, scale in ((9, 2), (18, 0), (38, 10)):
        most = Decimal("9" * digits + f"e-{scale}")
        columns[f"decimal({digits},{scale})"] = pa.array([most, most.copy_negate(), None], pa.decimal128(digits, scale))
    project.file_feed(f"key = {json.dumps(list(columns))}", name="in.parquet", more=delta_target())
    for kept in ([0, 1, 2], [1, 2], [0, 1], [0, 2]):
        table = pa.table(columns).take(kept)
        load_parquet(project, **dict(zip(columns, table.columns, strict=True)))
        assert lake().rows() == bag(row.values() for row in table.to_pylist())
    assert lake().types() == [(name, name) for name in columns]
    assert sorted(lake().protocol()[2]) == ["deletionVectors", "timestampNtz"]
    project.cli("verify")


def test_a_value_that_delta_lacks_is_named_by_key_and_column(project, lake):
    types = 'key = ["id"]\ntypes = { id = "int", t = "timestamp(9)", d = "date", c = "time" }'
    lake_feed(project, types)
    project.write("in.csv", "id,t,d,c\n1,2025-03-01T08:00:00.123456789,2025-03-01,08:00\n2,2025-03-01,infinity,\n")
    project.fails(5, ['id = "1"', 'column "t"', "cannot hold"], "run")
    assert lake().data_files() == []
    lake_feed(project, types, delta_target(more='on_unfit = "null"'))
    assert "wrote NULL for 2 values" in project.cli("run").stderr
    assert lake().rows() == bag([(1, None, dt.date(2025, 3, 1), "08:00:00"), (2, dt.datetime(2025, 3, 1), None, None)])
    project.cli("verify")


@only("postgres")
def test_an_unscaled_numeric_gets_a_decimal_that_holds_it(project, db, lake):
    db.execute("create table t (id int primary key, usual numeric, fine numeric, large numeric)")
    db.execute("insert into t values (1, 1.5, 1::numeric / 3, 1e25)")
    project.configure(db.feed() + delta_target())
    project.cli("run")
    assert [name for _, name in lake().types()] == ["long", "decimal(38,18)", "decimal(38,20)", "decimal(38,12)"]
    first = (1, Decimal("1.5"), Decimal("0." + "3" * 20), Decimal("1e25"))
    db.execute("insert into t values (2, 1e22, 0, 0)")
    project.fails(5, ['id = "2"', 'column "usual"', "decimal(38,18)", "resend"], "run")
    assert lake().rows() == bag([first])
    project.cli("resend", "lake")
    assert lake().rows() == bag([first, (2, Decimal("1e22"), 0, 0)])
    project.cli("verify")


def test_statistics_never_make_a_reader_skip_a_row(project, lake):
    long = "z" * 63
    rows = [
        (1, long + "é" * 9, math.nan, Decimal("12345678901234567890.123456789"), dt.datetime(2025, 3, 1, 0, 0, 0, 999)),
        (2, "\U0010ffff" * 40, math.inf, Decimal("0.1"), dt.datetime.max),
        (3, long + "z" * 5000, 1.0, Decimal("-0.000000001"), dt.datetime(1969, 12, 31, 23, 59, 59, 999_001)),
        (4, long + "\x7f" * 9, 2.0, Decimal("9007199254740993"), dt.datetime(2025, 3, 1)),
    ]
    types = 'id = "int", x = "float", m = "decimal(30,9)", t = "timestamp"'
    lake_feed(project, f'key = ["id"]\ntypes = {{ {types} }}')
    filler = (0, "a", 0.5, 0, dt.datetime(2000, 1, 1))
    for count in range(1, 5):
        # Each comes in a file of its own, beside a row that is lower in every column.
        load(project, "id,s,x,m,t", rows[:count] + [(-n, *filler[1:]) for n in range(count)])
    table = lake()
    for key, text, _, number, stamp in rows:
        conditions = {
            f"s = '{text}'": f"pl.col('s') == {text!r}",
            f"m = cast('{number:f}' as decimal(30,9))": f"pl.col('m') == decimal.{number!r}",
            f"t = arrow_cast('{stamp.isoformat()}', 'Timestamp(Microsecond, None)')": f"pl.col('t') == {stamp!r}",
        }
        for sql, expression in conditions.items():
            assert [row[0] for row in table.ask("by_deltalake", None, sql)] == [key], sql
            assert [row[0] for row in table.ask("by_polars", None, expression)] == [key], expression
    assert sorted(row[0] for row in table.ask("by_deltalake", None, "x > 5")) == [1, 2]
    assert sorted(row[0] for row in table.ask("by_polars", None, "pl.col('x') > 5")) == [1, 2]
    assert json.loads(table.actions(3, "add")[0]["stats"]) == {
        "numRecords": 2,
        "minValues": {"id": -3, "s": "a", "x": 0.5, "m": 0, "t": "2000-01-01T00:00:00.000"},
        "maxValues": {"id": 4, "s": "z" * 62 + "{", "x": 2.0, "m": 9007199254741000, "t": "2025-03-01T00:00:00.000"},
        "tightBounds": False,
        "nullCount": dict.fromkeys(["id", "s", "x", "m", "t"], 0),
    }


def test_a_filter_through_arrow_finds_rows_whose_bounds_are_hard_to_spell(project, lake):
    numbers = ["0.333333333333333333", "-1234567890123456.5", "99999.999999999999999999", "-99999.999999999999999999"]
    odd = [("m", Decimal(text)) for text in numbers] + [("t", dt.datetime.max), ("x", None)]
    unbounded = [("m", Decimal("9" * 20 + ".5")), ("x", math.inf), ("s", "z" * 5000)]
    usual = {"s": "a", "x": 0.5, "m": Decimal(1), "t": dt.datetime(2000, 1, 1)}
    types = 'id = "int", x = "float", m = "decimal(38,18)", t = "timestamp"'
    lake_feed(project, f'key = ["id"]\ntypes = {{ {types} }}', delta_target(more=REWRITES))
    table, rows = lake(), []
    for key, (column, value) in enumerate(odd + unbounded):
        rows.append((key, *(usual | {column: value}).values()))
        load(project, "id,s,x,m,t", rows)
        assert ("maxValues" in table.actions(key, "add")[0]["stats"]) == (key < len(odd))
    for column, value in [*odd, *unbounded, *usual.items()]:
        wanted = bag(row for row in rows if row[1 + list(usual).index(column)] == value)
        if value is not None:
            assert bag(table.ask("by_arrow", column, "=", value)) == wanted, (column, value)


def test_new_and_widened_columns_follow_at_the_lowest_protocol(project, lake):
    def configure(types):
        targets = delta_target(more=REWRITES), delta_target("history", 'mode = "history"')
        lake_feed(project, f'key = ["id"]\ntypes = {{ id = "int", {types} }}', *targets)

    configure('n = "int"')
    load(project, "id,n", [(1, 5), (2, 6)])
    configure('n = "int", d = "date"')
    load(project, "id,n,d", [(1, 5, None), (2, 6, None), (3, 7, "2025-03-01")])
    assert lake().actions(1, "remove") == []
    configure('n = "decimal(22,2)", d = "date"')
    load(project, "id,n,d,note", [(1, 5, None, ""), (2, "6.5", None, "x"), (3, 7, "2025-03-01", "")])
    assert lake().rows(1) == bag([(1, 5, None), (2, 6, None), (3, 7, dt.date(2025, 3, 1))])
    assert lake().rows() == bag([(1, 5, None, ""), (2, Decimal("6.5"), None, "x"), (3, 7, dt.date(2025, 3, 1), "")])
    assert lake().types()[1] == ("n", "decimal(22,2)") and lake().protocol() == (1, 2, None)
    assert lake("history").rows()[("I", 2, 6, None, "", 1, 2)] == 1
    project.cli("verify")

    configure('n = "decimal(22,2)", d = "timestamp"')
    project.fails(5, ['"d" changed from date to timestamp', "resend lake"], "check")
    project.fails(5, ['"d" changed from date to timestamp', "resend lake"], "run")
    project.cli("resend", "lake")
    assert lake().rows()[(3, 7, dt.datetime(2025, 3, 1), "")] == 1 and lake().protocol() == (3, 7, ["timestampNtz"])


def test_a_renamed_column_follows_with_its_values(project, lake):
    targets = delta_target(more='partition_by = ["p"]'), delta_target("scd2", 'mode = "scd2"\n' + REWRITES)
    lake_feed(project, 'key = ["no"]', *targets)
    load(project, "no,p,v", ["1ax", "2by", "3by"])
    lake_feed(project, 'key = ["id"]\nrenamed = { no = "id", p = "part", v = "value" }', *targets)
    load(project, "id,part,value", ["1ax", "2bz", "3by"])
    assert (lake().rows(0), lake().rows()) == (bag(["1ax", "2by", "3by"]), bag(["1ax", "2bz", "3by"]))
    assert [name for name, _ in lake().types()] == ["id", "part", "value"]
    assert bag(row[:3] for row in lake("scd2").rows()) == bag(["1ax", "2by", "2bz", "3by"])
    assert lake("scd2").protocol() == (1, 2, None)


def test_awkward_column_names_need_no_column_mapping(project, lake):
    names = ["/BIC/ID", "net amount", "a.b", "größe (m²)", "x=1;{y}", "Q"]
    lake_feed(
        project, 'key = ["/BIC/ID", "a.b"]', delta_target(more='partition_by = ["Q"]\nrename = { Q = "Quarter" }')
    )
    for rows in ([tuple("123456"), tuple("223456"), tuple("323456")], [tuple("123456"), tuple("2x3456")]):
        load(project, ",".join(names), rows)
        assert lake().rows() == bag(rows)
    assert [name for name, _ in lake().types()] == [*names[:-1], "Quarter"]


def test_rollback_resend_and_verify(project, lake):
    lake_feed(project, KEYED, delta_target(), delta_target("history", 'mode = "history"\nshape = "flags"'))
    days = [[(1, "a"), (2, "b")], [(1, "c"), (3, "d")], [(3, "e"), (2, "f")]]
    for rows in days:
        load(project, "id,v", rows)
    history = lake("history").rows()
    for name in ("lake", "history"):
        project.cli("resend", name, "--since", 1)
    assert (lake().version(), lake().rows(), lake("history").rows()) == (3, bag(days[2]), history)
    project.cli("rollback", "f", "--to", 1)
    project.cli("deliver")
    assert lake().rows() == bag(days[0])

    for path in lake().data_files():
        path.write_bytes(path.read_bytes()[:-9])
    project.fails(5, ["cannot read the table's file"], "verify")
    project.cli("verify", "--repair")
    assert lake().rows() == bag(days[0])


def test_a_pattern_gives_each_feed_a_table(project, lake):
    feeds = "".join(f'[feeds.erp_{name}]\nsource = {{ file = "{name}.csv" }}\nkey = ["id"]\n' for name in "ab")
    project.configure(feeds + '[targets.lake]\nfeed = "erp_*"\ndirectory = "lake/{feed}"\nformat = "delta"\n')
    project.write("a.csv", "id,v\n1,a\n")
    project.write("b.csv", "id\n")
    project.cli("check")
    assert not (project.dir / "lake").exists()
    project.cli("run")
    assert (lake("lake/erp_a").rows(), lake("lake/erp_b").ask("by_deltalake")) == (bag([("1", "a")]), [])


def test_keep_removes_old_files_log_and_rows(project, lake):
    modes = {"lake": "", "lake/inner": "", "history": 'mode = "history"', "scd2": 'mode = "scd2"'}

    def configure(keep):
        lake_feed(
            project,
            KEYED,
            *(delta_target(n.split("/")[-1], f'{more}\nkeep = "{keep}"', n) for n, more in modes.items()),
        )

    configure("1d")
    days = [[(1, n), (2, n), (3, "same")] for n in "abc"]
    for rows in days:
        load(project, "id,v", rows)
    project.cli("cleanup")
    assert lake().rows(0) == bag(days[0]) and lake("history").rows().total() == 7
    configure("0s")
    project.cli("cleanup")
    for table in (lake(), lake("lake/inner")):
        assert table.rows() == bag(days[2])
        assert sorted(path.name for path in table.url.glob("_delta_log/*")) == [
            f"{2:020}.checkpoint.parquet",
            f"{2:020}.json",
            "_last_checkpoint",
        ]
        assert [len(list(table.url.glob(pattern))) for pattern in ("*.parquet", "*.bin")] == [2, 1]
    # The files of expired rows are themselves kept for `keep`.
    project.cli("cleanup")
    assert lake("history").data_files() == []
    assert bag(row[:2] for row in lake("scd2").rows()) == bag(days[2])
    load(project, "id,v", days[0])
    project.cli("verify")


def test_a_masked_value_never_reaches_the_table(project, lake):
    project.env = {"MASK_KEY": "a long enough key for the masks"}
    lake_feed(project, KEYED + '\nmask = { mail = "hash", phone = "null" }\nmask_key = "${MASK_KEY}"')
    for rows in (
        [(1, "secret-1", "secret-2"), (2, "secret-1", "")],
        [(1, "secret-3", "secret-2"), (2, "secret-1", "")],
    ):
        load(project, "id,mail,phone", rows)
    assert lake().rows() == project.image() and len({row[1] for row in lake().rows()}) == 2
    assert files_holding(lake().url, "secret") == []


def test_erase_leaves_no_trace_in_any_file_statistic_or_log_entry(project, lake):
    settings = {"lake": 'partition_by = ["mail"]', "marks": "", "scd2": 'mode = "scd2"'}
    settings |= {shape: f'mode = "history"\nshape = "{shape}"' for shape in ("rows", "flags", "debezium")}
    lake_feed(project, KEYED, *(delta_target(name, more) for name, more in settings.items()))
    days = [[(1, "secret-1"), (2, "secret-2"), (3, "other"), (4, "same")], [(1, "secret-3"), (2, "now"), (4, "same")]]
    days.append(days[1][1:])
    for rows in days:
        load(project, "id,mail", rows)
    lake("marks").do("table().create_checkpoint()")
    assert all(files_holding(lake(name).url, "secret") for name in settings)
    project.write("keys.csv", "id\n1\n2\n")
    project.cli("erase", "f", "--keys", "keys.csv")
    assert [name for name in settings if files_holding(lake(name).url, "secret")] == []
    assert list(project.dir.rglob("*secret*")) == []
    assert lake().rows() == lake("marks").rows() == bag(days[2])
    assert bag(row[:2] for row in lake("scd2").rows()) == bag([*days[2], (3, "other")])
    changes = [("I", 2, "now"), ("I", 3, "other"), ("D", 3, "other"), ("I", 4, "same")]
    assert bag(row[:3] for row in lake("rows").rows()) == bag(changes)
    assert lake("flags").rows().total() == lake("debezium").rows().total() == len(changes)
    load(project, "id,mail", [(2, "later")])
    project.cli("verify")


def test_turning_deletion_vectors_off_clears_those_that_exist(project, lake):
    lake_feed(project, KEYED)
    for rows in ([(1, "a"), (2, "b")], [(1, "a")]):
        load(project, "id,v", rows)
    lake_feed(project, KEYED, delta_target(more=REWRITES))
    project.cli("run")
    assert lake().rows() == bag(rows) and lake().do("pa.table(table().deletion_vectors()).num_rows") == 0


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (delta_target(more='mode = "upsert"'), "mirror, history and scd2"),
        (delta_target(more='date_format = "YYYYMMDD"'), "have types"),
        (delta_target(more='delimiter = ";"'), "have types"),
        ('[targets.t]\nfeed = "f"\ndirectory = "t"\npartition_by = ["v"]', 'format = "delta"'),
    ],
)
def test_settings_that_do_not_fit_are_refused(project, target, words):
    lake_feed(project, KEYED, target)
    project.fails(2, [words], "run")


def test_erasing_finds_a_key_as_it_was_spelled_under_its_earlier_type(project, lake):
    history = delta_target(more='mode = "history"')
    lake_feed(project, 'key = ["id"]', history)
    load(project, "id,v", [("017", "secret"), ("2", "b")])
    lake_feed(project, 'key = ["id"]\ntypes = { id = "int" }', history)
    load(project, "id,v", [("2", "b")])
    project.cli("erase", "f", "--key", "id=17")
    assert [row[:3] for row in lake().rows()] == [("I", "2", "b")]


def test_erasing_leaves_no_folder_with_the_name_of_a_value(project):
    lake_feed(project, KEYED)
    load(project, "id,v", [(1, "alice"), (2, "b")])
    lake_feed(project, KEYED, delta_target(more='partition_by = ["v"]'))
    load(project, "id,v", [(2, "b")])
    project.cli("erase", "f", "--key", "id=1")
    assert [path.name for path in project.dir.glob("lake/v=*")] == ["v=b"]


def test_a_mirror_that_missed_an_erasure_warns_of_its_versions(project):
    lake_feed(project, KEYED)
    for rows in ([(1, "secret"), (2, "b")], [(2, "b")]):
        load(project, "id,v", rows)
    lake_feed(project, KEYED, "\n")
    project.cli("erase", "f", "--key", "id=1")
    lake_feed(project, KEYED)
    assert "still holds that past" in project.cli("run").stderr


def test_a_column_that_the_owner_added_first_is_taken_over(project, lake):
    lake_feed(project, KEYED)
    load(project, "id,v", [(1, "a"), (2, "b")])
    lake().do("table().alter.add_columns([__import__('deltalake').Field('c', 'long')])")
    load(project, "id,v,c", [(1, "a", "x"), (2, "b", "")])
    assert lake().rows() == bag([(1, "a", "x"), (2, "b", "")])


def test_a_measure_that_cannot_be_negated_is_named(project):
    settings = 'key = ["id"]\nmeasures = ["n"]\ntypes = { n = "int" }'
    lake_feed(project, settings, delta_target(more='mode = "history"\nshape = "bw"'))
    load(project, "id,n", [(1, -(2**63))])
    project.write("in.csv", "id,n\n1,0\n")
    project.fails(5, [f'cannot hold "{2**63}"', "decimal"], "run")
