"""Files as people save them, and files that are broken."""

import gzip
import json
import random
import signal
import zlib

import pyarrow as pa
import pyarrow.csv
import pytest

from tests.project import bag

CLEAN = "id,name\n1,Jörg\n2,\n"
SAME_TABLE = {
    "semicolons": ("id;name\n1;Jörg\n2;\n", ""),
    "tabs": ("id\tname\n1\tJörg\n2\t\n", ""),
    "pipes": ("id|name\n1|Jörg\n2|\n", ""),
    "windows": ('\ufeff"id","name"\r\n"1","Jörg"\r\n"2",""', ""),
    "classic mac": ("id,name\r1,Jörg\r2,\r", ""),
    "other order and case": (" NAME ,Id\nJörg,1\n,2\n", ""),
    "empty rows": ("\n,\nid,name\n\n1,Jörg\n,\n2,\n\n\n", ""),
    "empty last column": ("id,name,\n1,Jörg,\n2,,\n", ""),
    "excel sep line": ("sep=;\nid;name\n1;Jörg\n2;\n", ""),
    "title": ("Report\n\nid,name\n1,Jörg\n2,\n", "skip_rows = 2"),
    "latin 1": (CLEAN.encode("cp1252"), 'encoding = "windows-1252"'),
    "utf-16": (CLEAN.encode("utf-16"), 'encoding = "utf-16"'),
    "padded": ("id,name\n 1 , Jörg\n2,  \n", "trim = true"),
}


@pytest.mark.parametrize("spelling", SAME_TABLE)
def test_another_spelling_of_the_same_table_changes_nothing(project, spelling):
    project.file_feed()
    project.load(CLEAN)
    content, options = SAME_TABLE[spelling]
    project.file_feed(source=options)
    project.write("in.csv", content)
    assert project.expect([])["read"] == 2
    assert project.json("show", "f") == [{"id": "1", "name": "Jörg"}, {"id": "2", "name": ""}]


BROKEN = {
    "short row": ("id,n\n1,5\n2\n", ["in.csv, line 3", '"n"', "1 cell"]),
    "long row": ("id,n\n1,5,oops\n", ["in.csv, line 2", "column 3", "oops"]),
    "unclosed quote": ('id,n\n1,5\n2,"7\n3,8\n', ["in.csv, line 3", "column 2", "never closed"]),
    "text after quote": ('id,n\n"1,5\n"2",7\n', ["line 2", "closing quote"]),
    "misfit": ('id,n\n"a\nb",5\n2,five\n', ["line 4", '"n"', '"five"', "int"]),
    "fraction in an int": ("id,n\n1,5.5\n", ["line 2", "5.5"]),
    "decimal comma": ("id;n\n1;5,0\n", ["`decimal`"]),
    "latin 1": ("id,n\nJörg,5\n".encode("cp1252"), ["line 2", "`encoding`"]),
    "utf-16": ("id,n\n1,5\n".encode("utf-16"), ["utf-16"]),
    "workbook": (b"PK\x03\x04rest", ["as CSV"]),
    "title": ("Stock list\nid,n\n1,5\n", ["skip_rows"]),
    "padded title": ("Stock list,\nid,n\n1,5\n", ["skip_rows"]),
    "two columns of one name": ("id,n,N\n1,5,5\n", ["two columns", '"N"']),
    "key gone": ("ident,n\n1,5\n", ['"id"', '"ident"']),
    "new duplicate": ("id,n\n1,5\n7,1\n8,1\n7,2\n", ["duplicate", '"7"', "line 3", "line 5"]),
    "unchanged duplicate": ("id,n\n1,5\n1,5\n", ["duplicate", '"1"', "line 3"]),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_named_and_changes_nothing(project, fault):
    project.file_feed('key = ["id"]\ntypes = { n = "int" }')
    project.load("id,n\n1,5\n")
    content, words = BROKEN[fault]
    project.write("in.csv", content)
    project.fails(3, words, "run")
    assert project.image() == bag([("1", 5)])
    assert [request["status"] for request in project.json("requests", "f")] == ["green", "red"]


def test_a_record_past_the_limit_is_refused(project):
    project.write("in.csv", b'id,v\n1,"' + b"x" * (65 << 20))
    project.file_feed()
    project.fails(3, ["line 2", "64 MB"], "run")


@pytest.mark.parametrize("seed", range(8))
def test_csv_is_read_as_arrow_reads_it(project, seed):
    rng = random.Random(seed)
    delimiter, newline = rng.choice(",;\t|"), rng.choice(["\n", "\r\n"])

    def cell():
        text = "".join(rng.choices('ab é"\n,;\t|', [9, 9, 2, 1, 1, 1, 1, 1, 1, 1], k=rng.choice([0, 1, 3, 9, 40])))
        if rng.random() < 0.0002:
            text *= 30_000
        bare = not text.startswith('"') and not set(text) & {delimiter, "\n"} and rng.random() < 0.7
        return text if bare else '"' + text.replace('"', '""') + '"'

    # Large enough that records straddle the reader's blocks.
    lines = [delimiter.join("abcd")] + [delimiter.join([cell(), cell(), str(i), cell()]) for i in range(40_000)]
    path = project.write("in.csv", newline.join(lines) + rng.choice(["", newline]))
    table = pyarrow.csv.read_csv(
        path,
        read_options=pyarrow.csv.ReadOptions(block_size=1 << 26),
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys("abcd", pa.string())),
    )
    project.file_feed('key = ["c"]')
    project.run()
    assert project.json("show", "f") == table.to_pylist()


@pytest.mark.parametrize("codec", ["gz", "zst"])
def test_compressed_files_and_cut_off_ones(project, codec):
    text = ("id,v\n" + "".join(f"{i},{i * i}\n" for i in range(5000))).encode()
    packed = gzip.compress(text) if codec == "gz" else pa.compress(text, "zstd", asbytes=True)
    project.file_feed(name=f"in.csv.{codec}")
    project.write(f"in.csv.{codec}", packed)
    assert project.run()["inserted"] == 5000
    project.write(f"in.csv.{codec}", packed[:-20])
    project.fails(3, ["cut off"], "run")


def test_a_gzip_file_of_several_members_is_read_whole_or_refused(project):
    members = [gzip.compress(text) for text in (b"id,v\n1,a\n2,", b"", b"b\n3,c\n")]
    whole = b"".join(members)
    project.file_feed(name="in.csv.gz")
    project.write("in.csv.gz", whole)
    project.expect([("I", "1", "a"), ("I", "2", "b"), ("I", "3", "c")])
    last = len(whole) - len(members[-1])
    wrong_sum = whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:]
    for broken in [whole[:size] for size in range(last + 1, len(whole))] + [
        wrong_sum,
        whole + b"more rows, by mistake",
    ]:
        project.write("in.csv.gz", broken)
        project.fails(3, ["in.csv.gz", "Export it again"], "run")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('{"id":2,"v":"\\"\\\\","new":"x"}', "x"),
        ('{"id":2,"v":{"v":"}","a":[{}]},"new":"x"}', "x"),
        ('{"id":2,"new":"10:30"}', "10:30"),
        ('{"id":2,"new" :"x"}', "x"),
        ('{"id":{"v":1},"new":"x"}', "x"),
        ('{ "new" : 1 , "id" : 2 }', "1"),
        ('{"id":2,"v":null,"n\\u0065w":true}', "true"),
    ],
)
def test_a_member_that_first_comes_late_in_json_lines_is_a_column(project, line, value):
    project.file_feed(name="in.jsonl")
    project.write("in.jsonl", '{"id":1,"v":"a"}\n')
    project.run()
    project.write("in.jsonl", f'{{"id":1,"v":"a"}}\n{line}\n')
    project.run()
    assert [row["new"] for row in project.json("show", "f")] == [None, value]


@pytest.mark.parametrize("name", ["xvalue", 'x"value', "valuf"])
def test_a_json_member_whose_name_ends_like_a_known_one_is_new(project, name):
    project.file_feed(name="in.jsonl")
    project.write("in.jsonl", '{"id":1,"value":"a"}\n' + json.dumps({"id": 2, name: "b"}))
    project.run()
    assert [row[name] for row in project.json("show", "f")] == [None, "b"]


def test_json_lines_keep_digits_and_ignore_member_order(project):
    project.file_feed('key = ["id"]\ntypes = { net = "decimal(22,2)" }', name="in.jsonl")
    project.write("in.jsonl", '{"id":1,"net":12345678901234567890.1,"tags":{"b":[1.0,null],"a":"é"}}\n\n{"id":2}\n')
    project.expect([("I", "1", "12345678901234567890.10", '{"a":"é","b":[1,null]}'), ("I", "2", None, None)])
    project.write(
        "in.jsonl", '{"net":null,"id":2}\n{"tags":{"a":"\\u00e9","b":[1,null]},"ID":1,"net":"12345678901234567890.10"}'
    )
    project.expect([])


def test_a_member_that_first_appears_late_in_json_lines_is_kept(project):
    project.file_feed(name="in.jsonl")
    project.write("in.jsonl", "".join(f'{{"id":{i}}}\n' for i in range(150_000)) + '{"id":"last","note":"x"}\n')
    project.run()
    assert project.image() == bag([(str(i), None) for i in range(150_000)] + [("last", "x")])
    project.expect([])


@pytest.mark.parametrize(
    "line",
    ['{"id":2', "[1]", '{"id":2} {"id":3}', '{"id":2,"id":3}', '{"id":nope}', '{"id":' + "[" * 200 + "]" * 200 + "}"],
)
def test_a_bad_json_line_is_named(project, line):
    project.file_feed(name="in.jsonl")
    project.write("in.jsonl", json.dumps({"id": 1}) + "\n" + line)
    project.fails(3, ["in.jsonl, line 2"], "run")


SAP_LIST = """\
Table:          ZSALES
Displayed Fields:  4 of  4
------------------------------------------------
| |VBELN     |TEXT  |       NETWR |BUDAT     |
|----------------------------------------------|
| |0000004711|Größe |    1.234,56-|01.03.2025|
| |0000004712|ä|b   |        0,50 |00.00.0000|
------------------------------------------------
\f25.03.2025     Dynamic List Display        2
------------------------------------------------
| |VBELN     |TEXT  |       NETWR |BUDAT     |
|----------------------------------------------|
| |0000004713|      |       12,00 |31.12.9999|
------------------------------------------------
"""


def test_sap_list(project):
    project.file_feed('key = ["vbeln"]\ntypes = { netwr = "decimal(9,2)", budat = "date" }', 'format = "sap-list"')
    project.write("in.csv", SAP_LIST)
    project.expect(
        [
            ("I", "0000004711", "Größe", "-1234.56", "2025-03-01"),
            ("I", "0000004712", "ä|b", "0.50", None),
            ("I", "0000004713", "", "12.00", "9999-12-31"),
        ]
    )
    project.write("in.csv", SAP_LIST[: SAP_LIST.index("12,00")])
    project.fails(3, ["line 13", "complete"], "run")


def test_a_glob_is_one_table_or_its_latest_file(project):
    project.write("parts/a.csv", "id,v\n1,a\n")
    project.write("parts/b.csv", "V;ID\nb;2\n")
    project.file_feed(name="parts/*.csv")
    project.expect([("I", "1", "a"), ("I", "2", "b")])
    project.file_feed(name="parts/*.csv", source='pick = "latest"')
    project.expect([("D", "1", "a")])
    project.write("parts/c.csv", "id,other\n3,c\n")
    project.file_feed(name="parts/*.csv")
    project.fails(3, ["parts/c.csv", "same columns"], "run")


def test_each_new_file_is_a_request_once_it_is_ready(project):
    project.file_feed(name="drop/*", source='pick = "each", ready = "{file}.done"')
    for day in "123":
        project.write(f"drop/{day}.csv", f"id,v\n1,{day}\n")
    project.write("drop/1.csv.done", "")
    project.write("drop/2.csv.done", "")
    assert [(r["request"], r["inserted"], r["updated"]) for r in project.json("run")] == [(1, 1, 0), (2, 0, 1)]
    project.expect([])
    project.write("drop/3.csv.done", "")
    project.expect([("U", "1", "3")])


def test_a_repair_does_not_use_up_a_new_file(project):
    project.file_feed(name="d-*.csv", source='pick = "each"')
    project.write("d-1.csv", "id,v\n1,a\n2,a\n")
    project.run()
    project.write("d-2.csv", "id,v\n1,b\n2,b\n")
    project.expect([("U", "1", "b")], "--where", "id = '1'")
    project.expect([("U", "2", "b")])


def test_files_behind_one_that_is_not_ready_stay_loaded(project):
    project.file_feed('key = ["id"]\ndelta = { method = "changes" }', 'pick = "each", ready = "{file}.ok"', "*.csv")
    for day in "1345":
        project.write(f"{day}.csv", f"id,v\n1,{day}\n")
        project.write(f"{day}.csv.ok", "")
    project.run()
    for name, content in (("0.csv", "id,v\n2,0\n"), ("0.csv.ok", ""), ("2.csv", "id,v\n3,2\n")):
        project.write(name, content)
    project.run()
    project.write("2.csv.ok", "")
    project.run()
    assert project.image() == bag([("1", "5"), ("2", "0"), ("3", "2")])


def test_nothing_is_read_before_the_ready_marker(project):
    project.file_feed(source='ready = "done"')
    project.write("in.csv", CLEAN)
    project.fails(3, ["ready", "done"], "run")
    project.write("done", "")
    assert project.run()["inserted"] == 2


def test_standard_input(project):
    project.file_feed(name="-")
    assert project.run(stdin=CLEAN.encode())["inserted"] == 2


def test_a_command_that_fails_after_some_rows_is_a_red_request(project):
    project.configure('[feeds.f]\nsource = { command = ["sh", "export.sh"] }\nkey = ["id"]\n')
    project.write("export.sh", "printf 'id\\n1\\n2\\n'")
    project.expect([("I", "1"), ("I", "2")])
    project.write("export.sh", "printf 'id\\n1\\n'; exit 7")
    project.fails(3, ["status 7"], "run")
    deaf = project.start("run", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert b"status 7" in deaf.communicate()[1]
    assert project.image() == bag([("1",), ("2",)])


def test_a_silent_command_times_out(project):
    project.configure('[feeds.f]\nsource = { command = ["sleep", "60"] }\ntimeout = "1s"\n')
    project.fails(3, ["`timeout`"], "run")


def test_each_rereads_a_corrected_file_and_warns_of_one_that_sorts_too_early(project):
    project.file_feed(name="d-*.csv", source='pick = "each"')
    project.write("d-9.csv", "id,v\n1,a\n")
    project.run()
    project.write("d-9.csv", "id,v\n1,b\n")
    project.expect([("U", "1", "b")])
    assert project.run("--full")["read"] == 1
    project.write("d-10.csv", "id,v\n1,c\n")
    project.fails(0, ["d-10.csv", "passed over"], "run")
    assert project.rows("show", "f", "--source") == [("1", "b")]


def test_json_numbers_keep_their_own_point_whatever_the_marks(project):
    project.file_feed('types = { v = "decimal(9,3)" }', 'decimal = ",", thousands = "."', name="in.jsonl")
    project.write("in.jsonl", '{"v":1.234}\n{"v":"1.234"}\n')
    project.expect([("I", "1.234"), ("I", "1234.000")])


def test_a_header_is_never_taken_from_the_wrong_line_in_silence(project):
    project.write("a.csv", "id,v\n1,a\n")
    project.write("b.csv", "Report, March\nid,v\n1,a\n")
    project.fails(3, ["skip_rows"], "diff", "a.csv", "b.csv")
    project.fails(3, ["skip_rows"], "diff", "a.csv", "b.csv", "--skip-rows", 99)


@pytest.mark.parametrize(
    "damaged",
    [SAP_LIST.rstrip("-\n"), SAP_LIST.partition("| |0000004713")[0], SAP_LIST.replace("| |0000004712", " 0000004712")],
)
def test_a_sap_list_that_lost_rows_is_refused(project, damaged):
    project.file_feed("", 'format = "sap-list"')
    project.write("in.csv", damaged)
    project.fails(3, ["in.csv, line"], "run")


def test_changes_on_both_sides_of_an_ignored_column_do_not_cancel(project):
    project.file_feed('key = ["id"]\nignore = ["t1", "t2"]')
    project.load("id,t1,a,t2,b0\n23,x,01110,x,02220\n")
    project.write("in.csv", "id,t1,a,t2,b0\n23,x,22222,x,21112\n")
    project.expect([("U", "23", "x", "22222", "x", "21112")])


def test_the_order_of_the_key_means_nothing_in_any_file(project):
    project.file_feed('key = ["a", "b"]', name="p*.csv")
    project.write("p1.csv", "a,b,v\n1,2,x\n")
    project.write("p2.csv", "a,b,v\n3,4,x\n")
    project.run()
    project.file_feed('key = ["b", "a"]', name="p*.csv")
    project.write("p2.csv", "a,b,v\n3,4,y\n")
    project.expect([("U", "3", "4", "y")])


def test_a_column_that_where_tests_catches_up_when_no_longer_ignored(project):
    where = "where = \"s <> 'x'\""
    project.file_feed('key = ["id"]\nignore = ["s"]', where)
    project.load("id,s\n1,old\n")
    project.load("id,s\n1,new\n")
    project.file_feed(source=where)
    project.expect([("U", "1", "new")])


@pytest.mark.parametrize(("pattern", "cell"), [("MM.DD.YYYY hh:mm", "03.04.2025"), ("YYYY-DD-MM hh:mm", "2025-03-04")])
def test_a_date_that_misses_its_pattern_is_not_read_the_other_way_round(project, pattern, cell):
    project.file_feed('types = { at = "timestamp" }', f'date_format = "{pattern}"')
    project.write("in.csv", f"at\n{cell}\n")
    project.fails(3, [cell], "run")


@pytest.mark.parametrize("name", ["in.jsonl.gz", "in.jsonl.zst"])
def test_a_packed_file_of_no_bytes_is_cut_off(project, name):
    project.file_feed("", name=name)
    project.write(name, b"")
    project.fails(3, [name, "cut off"], "run")


def test_an_encoding_that_holds_a_letter_back_gives_it_up_at_the_end(project):
    project.file_feed(source='encoding = "windows-1258"')
    project.write("in.csv", "id,city\n1,Hanoi")
    project.expect([("I", "1", "Hanoi")])


def test_an_absent_json_member_is_null_whatever_the_feed_read_before(project):
    project.file_feed(name="in-*")
    first = project.write("in-1.csv", "id,memo\n1,x\n2,y\n")
    project.run()
    first.unlink()
    project.write("in-1.jsonl", '{"id": "1"}\n')
    project.write("in-2.jsonl", '{"id": "2", "memo": "y"}\n')
    project.expect([("U", "1", None)])


def test_a_file_stays_done_however_the_project_file_is_named(project):
    project.file_feed('delta = { method = "changes" }', 'pick = "each"', f"{project.dir}/d-*.csv")
    project.write("d-1.csv", "v\na\n")
    project.run()
    assert project.run("--config", project.dir / "anydelta.toml")["inserted"] == 0


def test_a_gzip_member_may_start_anywhere_and_zeros_may_follow(project):
    """The second member's header has every optional field, and lies across the end of the first read."""
    rest = gzip.compress(b"2,b\n")
    header = rest[:3] + b"\x1e" + rest[4:10] + b"\x02\x00xyname\0comment\0"
    second = header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + rest[10:]
    first = gzip.compress(b"id,v\n1,a\n")
    project.file_feed(name="in.csv.gz")
    for cut in range(len(header) + 4):
        project.write("in.csv.gz", first.ljust((256 << 10) - cut, b"\0") + second + bytes(100))
        assert project.rows("show", "f", "--source") == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize("escape", ["", ", escape = '\\'"])
def test_under_trim_a_quote_opens_after_blanks(project, escape):
    project.file_feed(source="trim = true" + escape)
    project.load('"id", "a, b"\n"1",  "Ann, ""A""\nB" \n 2, 5" nail\n')
    assert project.json("show", "f") == [{"id": "1", "a, b": 'Ann, "A"\nB'}, {"id": "2", "a, b": '5" nail'}]


def test_the_folder_of_the_project_is_no_pattern(project):
    config = project.write("sales[eu]/anydelta.toml", '[feeds.f]\nsource = { file = "*/in.csv" }')
    project.write("sales[eu]/y=1/in.csv", "id\nright\n")
    project.write("salese/y=1/in.csv", "id\nwrong\n")
    assert project.rows("show", "f", "--source", "--config", config) == [("right", "1")]


def test_a_part_whose_link_leads_nowhere_is_no_delete(project):
    project.file_feed(name="in/*.csv")
    project.write("in/a.csv", "id\n1\n")
    (project.dir / "in/b.csv").symlink_to("unmounted/b.csv")
    project.fails(3, ["b.csv is a link to a file that is not there"], "run")


def test_a_column_that_was_away_when_it_got_its_type_comes_back_with_it(project):
    project.file_feed()
    project.load("id,n\n1,05\n")
    project.file_feed('key = ["id"]\ntypes = { n = "int" }')
    project.load("id\n1\n")
    project.load("id,n\n1,05\n")
    assert project.image() == bag([("1", 5)])
