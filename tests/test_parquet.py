import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NOON = dt.datetime(2025, 3, 1, 12, 0, 0, 250000)
# For each Arrow type: a value, another one, and how the first reads in JSON.
TYPES = [
    (pa.bool_(), True, False, True),
    (pa.int8(), -8, 8, -8),
    (pa.uint32(), 2**32 - 1, 0, 2**32 - 1),
    (pa.int64(), -(2**63), 1, -(2**63)),
    (pa.uint64(), 2**64 - 1, 1, "18446744073709551615"),
    (pa.float16(), 0.5, 1.5, 0.5),
    (pa.float32(), 0.1, 0.2, 0.1),
    (pa.float64(), float("nan"), 1.0, "NaN"),
    (pa.decimal32(5, 2), Decimal("-1.50"), Decimal(1), "-1.50"),
    (pa.decimal128(38, 9), Decimal("0.000000001"), Decimal(1), "0.000000001"),
    (pa.decimal256(60, 0), Decimal(10**59), Decimal(1), str(10**59)),
    (pa.string(), "", "x", ""),
    (pa.large_string(), "é", "e", "é"),
    (pa.string_view(), "a text longer than twelve", "b", "a text longer than twelve"),
    (pa.binary(), b"\x00\xff", b"", "00ff"),
    (pa.binary(2), b"ab", b"cd", "6162"),
    (pa.uuid(), bytes(range(16)), bytes(16), "00010203-0405-0607-0809-0a0b0c0d0e0f"),
    (pa.date32(), dt.date(9999, 12, 31), dt.date(1, 1, 1), "9999-12-31"),
    (pa.date64(), dt.date(1969, 12, 31), dt.date(2000, 1, 1), "1969-12-31"),
    (pa.time32("ms"), NOON.time(), dt.time(0), "12:00:00.25"),
    (pa.time64("ns"), 1, 2, "00:00:00.000000001"),
    (pa.timestamp("ms"), NOON, dt.datetime(1900, 1, 1), "2025-03-01T12:00:00.25"),
    (pa.timestamp("ns", "Asia/Tokyo"), -1, 1, "1969-12-31T23:59:59.999999999Z"),
    (pa.duration("ms"), 1500, 91, "1.500"),
    (pa.dictionary(pa.int8(), pa.string()), "red", "blue", "red"),
    (pa.list_(pa.int32()), [1, None], [], [1, None]),
    (pa.large_list(pa.list_(pa.string())), [['a"'], []], [[], ['a"']], [['a"'], []]),
    (pa.list_(pa.float64()), [1.5, 2], [2, 1.5], [1.5, 2]),
    (pa.struct({"on": pa.date32(), "n": pa.int8()}), {"on": NOON.date()}, {"n": 1}, {"on": "2025-03-01", "n": None}),
    (pa.map_(pa.string(), pa.int8()), [("k", 1)], [("k", 2)], [{"key": "k", "value": 1}]),
]


def save(project, columns, **options):
    pq.write_table(pa.table(columns), project.dir / "in.parquet", **options)


def test_every_arrow_type_is_read_and_each_change_is_seen(project):
    project.file_feed(name="in.parquet")
    ids = list(range(len(TYPES) + 1))
    columns = {f"c{i}": pa.array([one] * len(TYPES) + [None], kind) for i, (kind, one, _, _) in enumerate(TYPES)}
    save(project, {"id": ids, **columns, "nothing": pa.nulls(len(ids))})
    project.run()
    rows = project.rows("show", "f")
    assert rows[0] == (0, *(spelled for *_, spelled in TYPES), None)
    assert rows[-1] == (len(TYPES), *[None] * (len(TYPES) + 1))
    for i, (kind, one, other, _) in enumerate(TYPES):
        columns[f"c{i}"] = pa.array([other if row == i else one for row in ids[:-1]] + [None], kind)
    save(project, {"id": ids, **columns, "nothing": pa.nulls(len(ids))})
    assert project.run()["updated"] == len(TYPES)


def test_lists_of_fixed_size(project):
    project.file_feed(name="in.parquet")
    save(project, {"id": [1, 2], "v": pa.array([[1, 2], [3, None]], pa.list_(pa.int8(), 2))})
    project.run()
    assert project.rows("show", "f") == [(1, [1, 2]), (2, [3, None])]


WRITINGS = [
    {},
    {"use_dictionary": False},
    {"dictionary_pagesize_limit": 300, "data_page_size": 500},
    {"data_page_version": "2.0", "compression": "zstd", "row_group_size": 777},
    {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
    {"version": "1.0", "compression": "none", "write_page_checksum": True},
]


@pytest.mark.parametrize("writing", WRITINGS, ids=str)
def test_text_pages_are_decoded_however_they_were_written(project, writing):
    rng = random.Random(1)
    rows = range(5000)
    columns = {
        "id": [str(i) for i in rows],
        "few": [rng.choice(["a", "b", "", None]) for _ in rows],
        "runs": [None if i // 700 % 2 else "x" * (i // 100) for i in rows],
        "many": [None if rng.random() < 0.1 else "é" * rng.randrange(30) + str(rng.randrange(900)) for _ in rows],
        "none": pa.array([None] * len(rows), pa.string()),
    }
    table = pa.table(columns)
    table = table.cast(table.schema.set(0, pa.field("id", pa.string(), nullable=False)))
    project.file_feed(name="in.parquet")
    pq.write_table(table, project.dir / "in.parquet", **writing)
    project.run()
    assert project.json("show", "f") == table.to_pylist()


def test_a_huge_row_group_is_read_in_slices(project):
    rows = 1_100_000
    project.file_feed(name="in.parquet")
    save(project, {"id": range(rows), "v": ["x"] * rows}, row_group_size=rows)
    assert project.run()["inserted"] == rows
    save(project, {"id": range(rows), "v": ["x"] * (rows - 1) + ["y"]}, row_group_size=100_000)
    project.expect([("U", rows - 1, "y")])


def test_a_cut_off_file_is_refused(project):
    project.file_feed(name="in.parquet")
    save(project, {"id": range(100)})
    project.write("in.parquet", (project.dir / "in.parquet").read_bytes()[:-9])
    project.fails(3, ["in.parquet", "cut off"], "run")


def test_a_wider_type_is_taken_and_another_one_stops_the_run(project):
    project.file_feed(name="in.parquet")
    save(project, {"id": [1, 2], "n": [5, 6]})
    project.run()
    save(project, {"id": [1, 2], "n": pa.array([Decimal(5), Decimal("6.5")], pa.decimal128(9, 1))})
    assert "from int to decimal(20,1)" in project.expect([("U", 2, "6.5")])["notes"][0]
    save(project, {"id": [1, 2], "n": ["5", "6.5"]})
    project.fails(3, ['"n"', "`types`"], "run")


def test_output_keeps_types(project):
    types = 'types = { n = "int", d = "decimal(40,2)", f = "float", b = "bool", day = "date", at = "timestamp", t = "time", x = "binary" }'
    project.file_feed(f'key = ["id"]\n{types}')
    project.load("id,n,d,f,b,day,at,t,x\n007,1,-0.5,1e3,X,99991231,20250301120000.25,083000,00FF\n8,,,,,,,,\n")
    project.cli("show", "f", "--output", "out.parquet")
    assert [tuple(row.values()) for row in pq.read_table(project.dir / "out.parquet").to_pylist()] == [
        ("007", 1, Decimal("-0.50"), 1000.0, True, dt.date(9999, 12, 31), NOON, dt.time(8, 30), b"\x00\xff"),
        ("8", *[None] * 8),
    ]
    assert project.rows("diff", "in.csv", "out.parquet", "--key", "id") == []


def test_nested_values_and_durations_compare_by_value(project):
    project.file_feed(name="in.parquet")
    for members, scale, unit, ticks in (("ab", 1, "s", 1), ("ba", 2, "ms", 1000)):
        record = pa.struct({name: pa.decimal128(5, scale) for name in members})
        columns = {"s": pa.array([{"a": Decimal("1.5")}], record), "d": pa.array([ticks], pa.duration(unit))}
        save(project, {"id": [1], **columns})
        assert project.run()["updated"] == 0


def test_text_beside_a_nested_column_must_be_json(project):
    pq.write_table(pa.table({"id": [1, 2], "v": [[1, 2], None]}), project.dir / "old.parquet")
    project.write("new.csv", 'id,v\n1,"[1,2]"\n2,\n')
    assert project.json("diff", "old.parquet", "new.csv", "--key", "id") == []
    project.write("new.csv", "id,v\n1,abc\n")
    project.fails(3, ['"abc" does not fit'], "diff", "old.parquet", "new.csv", "--key", "id")
