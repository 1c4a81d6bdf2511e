"""Files about which a guess of `init` could lose or alter data."""

import pytest

from tests.project import bag
from tests.test_setup import init


def feed_of(project, *args):
    (settings,) = init(project, *args).values()
    return settings


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("invoice", ("20250301-0001", "20250301-0002")),
        ("lot", ("20250301-01", "20250302-01")),
        ("build", ("2025.03.01.1", "2025.03.01.10")),
        ("lap", ("12:34.5", "12:35.1")),
        ("price_change", ("0", "0")),
    ],
)
def test_a_value_that_only_resembles_a_date_or_a_time_stays_as_it_is(project, name, values):
    project.write("f.csv", f"id,{name}\na,{values[0]}\nb,{values[1]}\n")
    init(project, "f.csv")
    assert [str(row[1]) for row in project.rows("show", "f")] == list(values)


@pytest.mark.parametrize(("second_ends_with", "skipped"), [("", None), ("Total,,7\n", 1)])
def test_a_footer_is_skipped_only_if_each_file_has_one(project, second_ends_with, skipped):
    project.write("p1.csv", "id,name,net\n1,a,10\n2,b,20\nTotal,,30\n")
    project.write("p2.csv", "id,name,net\n3,c,3\n4,d,4\n" + second_ends_with)
    assert feed_of(project, "p*.csv")["source"].get("skip_footer") == skipped
    assert project.json("run")[0]["read"] == (4 if skipped else 5)


@pytest.mark.parametrize(
    ("folders", "pick"), [(("plant=1", "plant=2"), None), (("d=20250301", "d=20250302"), "latest")]
)
def test_partitions_are_not_taken_for_exports(project, folders, pick):
    for folder in folders:
        project.write(f"stock/{folder}/part.csv", "material,text\nA,a\nB,b\nC,c\n")
    assert feed_of(project, "stock/**/*.csv")["source"].get("pick") == pick


def test_an_sap_list_may_have_a_decimal_point(project):
    rule = "-" * 30 + "\n"
    project.write(
        "f.txt", f"{rule}|MATNR|MENGE |NETWR   |\n{rule}|A    |12.000|1,234.56|\n|B    | 2.500|    7.00|\n{rule}"
    )
    init(project, "f.txt")
    assert project.image() == bag([("A", "12.000", "1234.56"), ("B", "2.500", "7.00")])


@pytest.mark.parametrize(
    "content", [",born\nAl,1990\nBo,1985\nCy,1970\n", "id,mail,name\nA100,,Al\n200,b@x,Bo\n300,c@x,Cy\n"]
)
def test_a_first_row_of_data_is_not_skipped(project, content):
    project.write("f.csv", content)
    init(project, "f.csv")
    assert project.image().total() == 3
