"""Workbooks as spreadsheets and libraries write them, and workbooks that are broken."""

import datetime as dt
import io
import random
import tomllib
import zipfile
from decimal import Decimal

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.project import bag


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def workbook(rows=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in (sheets or {"Sheet": rows}).items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    return book


def packed(parts, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def links(*targets):
    each = [f'<Relationship Id="r{n}" Type="x/{kind}" Target="{path}"/>' for n, (kind, path) in enumerate(targets)]
    return f"<Relationships>{''.join(each)}</Relationships>"


def from_xml(rows, strings="", prefix="", method=zipfile.ZIP_DEFLATED):
    """For what openpyxl does not write. Style 1 is a date."""
    parts = {
        "book/main.xml": '<workbook><sheets><sheet name="S" r:id="r0"/></sheets></workbook>',
        "book/s.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        "book/t.xml": f"<sst>{strings}</sst>",
        "book/f.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    }
    if prefix:
        parts = {n: x.replace("<", f"<{prefix}").replace(f"<{prefix}/", f"</{prefix}") for n, x in parts.items()}
    parts["_rels/.rels"] = links(("officeDocument", "book/main.xml"))
    parts["book/_rels/main.xml.rels"] = links(
        ("worksheet", "/book/S.xml"), ("sharedStrings", "t.xml"), ("styles", "../book/f.xml")
    )
    return packed(parts, method)


def inline(*texts):
    return "".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts)


def read(project, content, source="", settings=""):
    project.write("in.xlsx", content if isinstance(content, bytes) else saved(content))
    project.file_feed(settings, source, "in.xlsx")
    return project.rows("show", "f", "--source")


CELLS = [
    ("000815", "General", "000815"),
    (" a\n<b> & ü 😀 ", "General", " a\n<b> & ü 😀 "),
    (" ", "General", " "),
    (None, "0.00", ""),
    (True, "General", "true"),
    (False, "General", "false"),
    (815, "000000", "815"),
    (12, "Standard", "12"),
    (19.99, "0.0", "19.99"),
    (0.19, "0%", "0.19"),
    (-1e-7, "0.00E+00", "-0.0000001"),
    (1e22, "General", "1" + "0" * 22),
    (12.5, '0.0 "days"', "12.5"),
    (12.5, "[Red]#,##0.00\\ [$USD-409];0\\h", "12.5"),
    (12.5, "#,##0 USD", "12.5"),
    (dt.date(2025, 3, 1), "mm-dd-yy", "2025-03-01"),
    (dt.date(2025, 3, 1), "[$-407]d\\. mmmm yyyy;@", "2025-03-01"),
    (dt.date(2025, 3, 1), "MMM", "2025-03-01"),
    (dt.date(9999, 12, 31), "dd.mm.yyyy", "9999-12-31"),
    (dt.datetime(2025, 3, 1), "yyyy-mm-dd hh:mm", "2025-03-01T00:00:00"),
    (dt.datetime(2025, 3, 1, 23, 59, 59), "dd.mm.yyyy", "2025-03-01T23:59:59"),
    (dt.datetime(2025, 3, 1, 8, 30, 1, 250000), "yyyy-mm-dd hh:mm:ss.000", "2025-03-01T08:30:01.25"),
    (dt.time(8, 30), "h:mm AM/PM", "08:30:00"),
    (dt.timedelta(hours=36, minutes=5), "[h]:mm:ss", "36:05:00"),
    (12.5, "US$ 0.00", "12.5"),
    (-3, "dd.mm.yyyy", "-3"),
    (CellRichText("plain ", TextBlock(InlineFont(b=True), "bold")), "General", "plain bold"),
]


@pytest.mark.parametrize("style", ["1900", "1904", "iso"])
def test_each_kind_of_cell_gives_its_value(project, style):
    book = workbook([["n", "v"]])
    book.iso_dates = style == "iso"
    if style == "1904":
        book.epoch = CALENDAR_MAC_1904
    for n, (value, code, _) in enumerate(CELLS, 2):
        book.active.append([n, value])
        book.active.cell(n, 2).number_format = code
    assert [value for _, value in read(project, book)] == [text for _, _, text in CELLS]


STORED = {
    "<c><v>19.989999999999998</v></c>": "19.99",
    "<c><v>0.30000000000000004</v></c>": "0.30000000000000004",
    "<c><v>1001.0</v></c>": "1001",
    "<c><v>1.5E+3</v></c>": "1500",
    "<c><v>-0</v></c>": "0",
    "<c><v>9007199254740993</v></c>": "9007199254740993",
    "<c><f>A1*2</f><v>42</v></c>": "42",
    '<c t="str"><f>B1</f><v>007</v></c>': "007",
    '<c t="str"><f>""</f><v></v></c>': "",
    '<c s="1"><v>59</v></c>': "1900-02-28",
    '<c s="1"><v>60</v></c>': "60",
    '<c s="1"><v>61</v></c>': "1900-03-01",
    '<c t="s"><v>0</v></c>': "東京",
    '<c t="s"><v>1</v></c>': "",
    '<c t="s"><v>2</v></c>': "a\rb _x000D_ 😀 ä",
}
STRINGS = (
    "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si><si/><si><t>a_x000D_b _x005F_x000D_ _xD83D__xDE00_ &#228;</t></si>"
)


@pytest.mark.parametrize("prefix", ["", "x:"])
def test_cells_as_other_writers_store_them(project, prefix):
    rows = f"<row>{inline('n', 'v')}</row>" + "".join(f"\n <row>{inline('x')}{cell}</row>" for cell in STORED)
    assert [value for _, value in read(project, from_xml(rows, STRINGS, prefix))] == list(STORED.values())


def test_a_number_is_the_shortest_decimal_of_its_double(project):
    rng = random.Random(1)
    numbers = [round(rng.uniform(-1, 1) * 10 ** rng.randint(-3, 12), rng.randint(0, 17)) for _ in range(3000)]
    rows = "".join(f"<row><c><v>{n:.17g}</v></c><c><v>{n!r}</v></c></row>" for n in numbers)
    shortest = [format((Decimal(repr(n)) + 0).normalize(), "f") for n in numbers]
    assert read(project, from_xml(f"<row>{inline('a', 'b')}</row>{rows}")) == [(text, text) for text in shortest]


def price_list(price):
    rows = [["Price list"], [], [None, "item", "from", "price", None, "ask Jo"], [None, None, None, "EUR"]]
    rows += [[None, "000815", dt.date(2025, 3, 1), price], [], [None, "4711", dt.date(2025, 3, 2), 0.1]]
    return saved(workbook(Notes=[["x"]], EU=[*rows, [None, "Total", None, "=SUM(D5:D7)"]]))


def test_a_feed_finds_the_changes_in_its_part_of_a_sheet(project):
    source = 'sheet = "eu", range = "B3:D", skip_units = 1, skip_footer = 1, decimal = ","'
    project.file_feed('key = ["item"]\ntypes = { from = "date", price = "decimal(9,2)" }', source, "in.xlsx")
    project.write("in.xlsx", price_list(19.99))
    assert project.run()["notes"] == []
    assert project.image() == bag([("000815", "2025-03-01", "19.99"), ("4711", "2025-03-02", "0.10")])
    project.write("in.xlsx", price_list(21.5))
    project.expect([("U", "000815", "2025-03-01", "21.50")])
    project.expect([])


def test_diff_compares_a_workbook_with_its_csv_and_reads_standard_input(project):
    project.write("old.csv", "item,from,price\n000815,2025-03-01,19.99\n4711,2025-03-02,0.1\n")
    flags = ["--key", "item", "--sheet", "EU", "--range", "B3:D7"]
    project.write("new.xlsx", price_list(19.99))
    assert project.rows("diff", "old.csv", "new.xlsx", *flags) == [("I", "", "", "EUR")]
    flags += ["--input-format", "xlsx", "--skip-units", 1]
    changes = project.rows("diff", "new.xlsx", "-", *flags, stdin=price_list(5))
    assert changes == [("U", "000815", "2025-03-01", "5")]


def test_init_proposes_the_sheet_and_the_tables_place(project):
    rows = [["Price list"], ["As of", dt.date(2025, 3, 1)], [], [None, "item", "price", "price"]]
    rows += [[None, None, "EUR", "USD"], [None, "a", 1.234, 2], [None, "b", 3, 4], [None, "Total", "=SUM(C6:C7)", 6]]
    project.write("prices.xlsx", saved(workbook(EU=rows, US=[["x"]])))
    assert "row 8 looks like a total row" in project.cli("init", "prices.xlsx").stderr
    feed = tomllib.loads((project.dir / "anydelta.toml").read_text())["feeds"]["prices"]
    margins = {"sheet": "EU", "range": "B4", "skip_units": 1, "skip_footer": 1, "repeated_names": "number"}
    assert feed["source"] == {"file": "prices.xlsx", **margins}
    assert "warning" not in project.cli("run").stderr
    assert project.json("show", "prices")[0] == {"item": "a", "price": "1.234", "price_2": 2}


def test_the_first_visible_sheet_is_read_and_others_are_named(project):
    book = workbook(Hidden=[["id"], [0]], EU=[["id"], [1]], US=[["id"], [2]])
    book["Hidden"].sheet_state = "hidden"
    book.active = 1
    assert read(project, book) == [("1",)]
    project.fails(0, ["warning", '"EU", "US"', "`sheet`"], "run")
    project.fails(3, ["does not have", '"EU", "US"'], "diff", "in.xlsx", "in.xlsx", "--key", "item")
    assert read(project, book, 'sheet = "Hidden"') == [("0",)]


def test_empty_columns_at_the_left_are_no_part_of_the_table(project):
    assert read(project, workbook([[], [None, None, "id"], [None, None, 1]])) == [("1",)]
    assert read(project, workbook([[None, None, "id"], [None, 0, 1]])) == [("0", "1")]
    rows = f"<row><c/>{inline('id')}</row>" + f"<row><c/>{inline('x' * 100)}</row>" * 3000
    project.write("in.xlsx", from_xml(f"{rows}<row>{inline('late', 'x')}</row>"))
    project.fails(3, ["A3002", "no column name"], "run")


def test_error_cells_are_values_only_if_asked(project):
    book = workbook([["id", "v"], [1, "#N/A"], [2, "#DIV/0!"], [3, "=1+1"]])
    assert read(project, book, 'error_cells = "null"') == [("1", None), ("2", None), ("3", None)]
    assert read(project, book, 'error_cells = "text"') == [("1", "#N/A"), ("2", "#DIV/0!"), ("3", "#FORMULA")]
    project.run()
    project.file_feed("", 'null = "#N/A"', "in.xlsx")
    project.fails(3, ["B3", "#DIV/0!"], "run")


def long_sheet(count, numbered, last=""):
    rows = [f"<c><v>{n}</v></c><c t='s'><v>{n}</v></c>" for n in range(count)]
    rows = [inline("id", "v"), *rows, last, *[f'<c s="1"/>{" " * 200}'] * 3000]
    xml = "".join(f'<row r="{n}">{row}</row>' if numbered else f"<row>{row}</row>" for n, row in enumerate(rows, 1))
    return from_xml(xml, "".join(f"<si><t>text {n}</t></si>" for n in range(count)))


@pytest.mark.parametrize("numbered", [True, False])
def test_rows_keep_their_numbers_across_blocks(project, numbered):
    rows = [(str(n), f"text {n}") for n in range(20_000)]
    assert read(project, long_sheet(20_000, numbered), "skip_footer = 7000") == rows[:-7000]
    assert read(project, long_sheet(20_000, numbered), 'range = "A1:B15001"') == rows[:15_000]
    project.write("in.xlsx", long_sheet(20_000, numbered, inline("Total", "5")))
    project.file_feed(name="in.xlsx")
    project.fails(0, ["row 20002 looks like a total row"], "run")


GOOD = [["id", "n"], [1, 5]]
HEAD = f"<row>{inline('id', 'n')}</row>"
STORED_AS_IS = from_xml(f"{HEAD}<row><c><v>1</v></c><c><v>555</v></c></row>", method=zipfile.ZIP_STORED)
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
BROKEN = {
    "error": (workbook([*GOOD, [2, "#REF!"], [3, 1]]), ['sheet "Sheet", row 3', "B3", "#REF!", "`error_cells`"]),
    "formula": (workbook([*GOOD, ["Total", "=SUM(B2)"]]), ["B3", "never calculated", "`skip_footer`"]),
    "title": (workbook([["Stock"], [], *GOOD]), ["row 1 looks like a title", '`range` to "A3"']),
    "cell beside the table": (workbook([*GOOD, [2, 6, None, "note"]]), ["D3", "`range`"]),
    "two columns of one name": (workbook([["id", "n", "N"], [1, 2, 3]]), ["two columns", "`repeated_names`"]),
    "cut off": (saved(workbook(GOOD))[:-100], ["cut off or damaged"]),
    "changed byte": (STORED_AS_IS.replace(b"555", b"556"), ["damaged", "CRC"]),
    "no number": (from_xml(f"{HEAD}<row><c><v>1</v></c><c><v>1,5</v></c></row>"), ["B2", "1,5"]),
    "lost text": (from_xml(f'{HEAD}<row><c t="s"><v>7</v></c></row>'), ["damaged", "row 2"]),
    "cell twice": (from_xml(f'{HEAD}<row><c r="A2"><v>1</v></c><c r="A2"><v>2</v></c></row>'), ["out of order"]),
    "open tag": (from_xml(f"{HEAD}<row><c>"), ["damaged", "XML"]),
    "long row": (lambda: from_xml(f"{HEAD}<row>{inline('x' * (17 << 20))}</row>"), ["limit of 16 MB"]),
    "encrypted": (OLE + "EncryptedPackage".encode("utf-16-le"), ["is encrypted", "no password"]),
    "xls": (OLE + "Workbook".encode("utf-16-le"), ["is an .xls workbook", "Save it as .xlsx"]),
    "xlsb": (packed({"_rels/.rels": links(("officeDocument", "xl/workbook.bin"))}), [".xlsb"]),
    "ods": (packed({"content.xml": ""}), ["OpenDocument"]),
    "csv": (b"id,n\n1,5\n", ["no .xlsx workbook", "csv"]),
    "no bytes": (b"", ["no bytes"]),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_workbook_is_named_and_changes_nothing(project, fault):
    read(project, workbook(GOOD), settings='key = ["id"]')
    project.run()
    content, words = BROKEN[fault]
    content = content() if callable(content) else content
    project.write("in.xlsx", content if isinstance(content, bytes) else saved(content))
    project.fails(3, ["in.xlsx", *words], "run")
    assert project.image() == bag([("1", "5")])


def test_wrong_options_are_refused(project):
    project.write("a.xlsx", saved(workbook(GOOD)))
    project.write("a.xls", OLE)
    project.fails(3, [".xls workbook"], "diff", "a.xls", "a.xls")
    project.fails(3, ['no sheet "EU"', '"Sheet"'], "diff", "a.xlsx", "a.xlsx", "--sheet", "EU")
    project.fails(3, ["no cells", "--range"], "diff", "a.xlsx", "a.xlsx", "--range", "A9:B")
    for cells in ("", "A0", "B1:A5", "A5:B2", "XFE1", "A1:B2:C3", "EU!A1"):
        project.fails(2, ["A4:F"], "diff", "a.xlsx", "a.xlsx", "--range", cells)
    project.file_feed(source='sheet = "EU"')
    project.fails(2, ["goes with a workbook"], "run")
    project.file_feed(more='[targets.t]\nfeed = "f"\ndirectory = "out"\nformat = "xlsx"')
    project.fails(2, ["parquet, csv or jsonl"], "run")
