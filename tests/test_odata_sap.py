"""SAP Analytics Cloud and ODP, as their stand-ins play them."""

from decimal import Decimal

import pytest

from tools.odata.odp import Odp, v2_error
from tools.odata.sac import BASE, Sac, planning_model
from tools.odata.server import Reply, Table


@pytest.fixture
def sac(project):
    service = Sac(*planning_model(30))
    with service.running():
        feed = 'source = { connection = "sac", entity = "providers/sac/PLAN/FactData" }\ndelta = { method = "odata" }'
        service.settings = (
            f'[connections.sac]\nurl = "{service.origin}{BASE}"\ntoken_url = "{service.origin}/oauth/token"\n'
            f'client_id = "demo-client"\nclient_secret = "demo-secret"\n[feeds.g]\n{feed}\n[feeds.f]\n{feed}\n'
        )
        project.configure(service.settings)
        yield service


def test_discover_walks_from_namespaces_to_entity_sets(project, sac):
    assert [row[:2] for row in project.rows("discover", "sac")] == [
        ("namespace", "sac"),
        ("model", "providers/sac/PLAN"),
    ]
    facts, master = project.json("discover", "sac", "providers/sac/PLAN")
    assert (facts["name"], facts["key"]) == ("providers/sac/PLAN/FactData", ["Version", "Account", "Date"])
    assert "snapshot" in master["description"]
    project.fails(3, ["[1204]", "no such model"], "discover", "sac", "providers/sac/NONE")


def test_two_subscriptions_to_one_model_are_independent(project, sac):
    sac.delta_annotation = "deltalink"
    project.cli("run")
    sac.tables["FactData"].delete("public.Plan", "A000000", "203101")
    assert [project.json("run", feed)[0]["deleted"] for feed in "ffg"] == [1, 0, 1]
    assert {entry["feed"] for entry in project.json("subscriptions", "list")} == {"f", "g"}
    project.cli("subscriptions", "drop", "f")
    assert {entry["feed"] for entry in project.json("subscriptions", "list", "sac")} == {"g"}
    assert [(r["kind"], r["deleted"]) for r in project.json("run")] == [("delta", 0), ("full", 0)]


def test_a_subscription_is_never_dropped_by_an_empty_id(project, sac):
    project.cli("run")
    for empty in ("", " "):
        project.fails(2, ["empty"], "subscriptions", "drop", "sac", empty)
    project.fails(2, ["id"], "subscriptions", "drop", "sac")
    assert len(sac.chains()) == 2
    project.cli("subscriptions", "drop", "sac", project.json("subscriptions", "list")[1]["id"])
    assert len(sac.chains()) == 1
    assert "expired" in project.expect([])["reason"]


def test_a_full_read_drops_the_subscription_that_it_replaces(project, sac):
    for _ in range(3):
        project.run("--full")
    assert len(sac.chains()) == 1
    sac.most_chains = 1
    project.fails(3, ["[1618]", "no more subscriptions"], "run", "g")


def test_a_rollback_leaves_no_subscription_behind(project, sac):
    project.run()
    project.run("--full")
    project.cli("rollback", "f", "--to", 1)
    project.run()
    assert len(sac.chains()) == 1


def test_a_delete_between_the_pages_of_the_first_load_hides_no_other_row(project, sac):
    def delete_after_the_first_page(request, answer):
        if "nextEntity" in request.options:
            sac.intercept = lambda _, answer: answer()
            sac.tables["FactData"].delete("public.Plan", "A000000", "203101")
        return answer()

    project.configure(sac.settings.replace('"odata"', '"odata", page_size = 10'))
    sac.intercept = delete_after_the_first_page
    runs = [project.run() for _ in range(4)]
    assert [(r["kind"], r["inserted"], r["deleted"]) for r in runs] == [
        ("full", 29, 0),
        ("delta", 0, 1),
        ("full", 1, 0),
        ("delta", 0, 0),
    ]


def test_master_data_goes_by_snapshot_and_facts_keep_every_dimension(project, sac):
    master = '[feeds.m]\nsource = { connection = "sac", entity = "providers/sac/PLAN/AccountMaster" }\n'
    project.configure(sac.settings + 'exclude = ["Amount"]\n' + master)
    project.cli("run")
    sac.tables["AccountMaster"].put("A000001", "Renamed")
    assert [report["updated"] for report in project.json("run")] == [0, 0, 1]


@pytest.fixture
def odp(project):
    date, time = 'DateTime" sap:display-format="Date"', 'Time"'
    table = Table(
        "FactsOfZORD", ["DOC"], DOC='String"', NET='Decimal" Precision="17" Scale="2"', BUDAT=date, UZEIT=time
    )
    for number in range(5):
        table.put(f"000{number}", Decimal("120.50"), "/Date(1740787200000)/", "PT03H04M05S")
    with (service := Odp(table)).running():
        service.settings = (
            f'[connections.gw]\nurl = "{service.url}"\nuser = "EXTRACT"\npassword = "odp-password"\n'
            'params = { sap-client = "100" }\n[feeds.f]\nsource = { connection = "gw", entity = "FactsOfZORD" }\n'
            'delta = { method = "odata", page_size = 2 }\nmeasures = ["NET"]\n'
        )
        project.configure(service.settings + 'key = ["DOC"]')
        yield service


OLD = ("120.50", "2025-03-01", "03:04:05")


@pytest.mark.parametrize("link_in", ["__delta", "__next", None])
@pytest.mark.parametrize("before_images", [False, True])
def test_odp_deltas(project, odp, link_in, before_images):
    odp.link_in, odp.before_images = link_in, before_images
    project.expect([("I", f"000{number}", *OLD) for number in range(5)])
    odp.table.put("0001", Decimal(99), None, "PT0H0M0S")
    odp.table.put("0007", Decimal(1), "/Date(-86400000)/", None)
    odp.table.delete("0002")
    changes = [("U", "0001", "99.00", None, "00:00:00"), ("I", "0007", "1.00", "1969-12-31", None), ("D", "0002", *OLD)]
    assert project.expect(changes)["kind"] == "delta"
    assert project.expect([])["kind"] == "delta"


def test_odp_additive_and_unknown_modes(project, odp):
    project.run()
    odp.queued = [odp.marked(odp.table.rows["0001",] | {"NET": Decimal("0.25")}, "U", 0)] * 2
    project.expect([("U", "0001", "121.00", *OLD[1:])])
    odp.queued = [odp.marked(odp.table.rows["0001",], "Q", 1)]
    project.fails(3, ['change mode "Q"'], "run")


def test_odp_needs_the_business_key(project, odp):
    project.configure(odp.settings)
    project.fails(2, ["business key"], "run")
    assert odp.listed == {}


def test_odp_subscription_ends(project, odp):
    project.run()
    assert [entry["feed"] for entry in project.json("subscriptions", "list", "f")] == ["f"]
    project.cli("subscriptions", "drop", "f")
    assert odp.live == set()
    odp.table.delete("0001")
    assert project.expect([("D", "0001", *OLD)])["kind"] == "full"
    odp.live = set()
    assert "ended" in project.expect([])["reason"]
    odp.listed["D2_1"], odp.live = (0, True), {*odp.live, "D2_1"}
    assert "another initial load" in project.expect([])["reason"]


def test_odp_reads_in_full_after_a_failed_initial_load(project, odp):
    project.run()
    busy = v2_error(400, "RSODP_ODATA/013", "Extraction running")
    odp.intercept = lambda request, answer: busy if "$skiptoken" in request.options else answer()
    project.fails(3, ["Another read"], "run", "--full")
    waiting = [Reply("", 202, {"Retry-After": "0"})]
    odp.intercept = lambda request, answer: waiting.pop() if request.tracked and waiting else answer()
    assert "a full read failed" in project.expect([])["reason"]


def test_retire_ends_the_subscription(project, sac):
    project.cli("run")
    project.cli("retire", "f")
    assert [entry["feed"] for entry in project.json("subscriptions", "list", "sac")] == ["g"]


def test_a_stopped_delta_is_approved_from_its_staged_rows(project, sac):
    project.configure(sac.settings + "max_delete = 0")
    project.run()
    sac.tables["FactData"].delete("public.Plan", "A000000", "203101")
    project.cli("run", "f", status=4)
    assert [row[:4] for row in project.rows("changes", "f", "--request", "2")] == [
        ("D", "public.Plan", "A000000", "203101")
    ]
    assert [request["deleted"] for request in project.json("approve", "f")] == [1, 0]


@pytest.mark.parametrize("doubt", ["repair", "measures"])
def test_an_addition_that_cannot_be_added_is_read_whole(project, odp, doubt):
    if doubt == "measures":
        project.configure(odp.settings.replace('measures = ["NET"]', 'key = ["DOC"]'))
    project.run()
    row = odp.table.rows["0001",]
    row["NET"] += 5
    odp.queued = [odp.marked(row | {"NET": Decimal(5)}, "U", 0)]
    if doubt == "repair":
        project.run("--where", "DOC = '0001'")
    assert doubt in project.run()["reason"]
    assert ("0001", "125.50", *OLD[1:]) in project.image()
