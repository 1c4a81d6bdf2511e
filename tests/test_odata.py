"""The OData connector and the method `odata`, against a plain version 4 service."""

import gzip
import random
import signal
import ssl
import time
from decimal import Decimal

import pytest

from tests.project import bag
from tools.odata.server import Reply, Table, error
from tools.odata.v4 import V4
from tools.servers import make_certificate


@pytest.fixture
def parts():
    table = Table("Parts", ["No"], No='Int32"', Name='String"', Price='Decimal" Precision="9" Scale="2"')
    for number in range(1, 8):
        table.put(number, f"part {number}", Decimal(number))
    return table


@pytest.fixture
def service(parts):
    served = V4(parts)
    with served.running():
        yield served


def configure(project, service, method="odata", feed="", logon="", source="", delta="", entity="Parts"):
    project.configure(
        f'[connections.s]\nurl = "{service.url}"\n{logon}\n'
        f'[feeds.f]\nsource = {{ connection = "s", entity = "{entity}"{source} }}\n{feed}\n'
        f'[feeds.f.delta]\nmethod = "{method}"\npage_size = 3\n{delta}\n'
    )


def expected(table):
    return bag((row["No"], row["Name"], f"{row['Price']:.2f}") for row in table.rows.values())


def is_delta(request):
    return "$deltatoken" in request.options


def once(service, applies, change):
    """Lets `change` alter the reply to the first request that `applies`."""
    pending = [change]
    service.intercept = lambda request, answer: pending.pop()(answer) if pending and applies(request) else answer()


@pytest.mark.parametrize("prefix", ["@odata.", "@"])
@pytest.mark.parametrize("where", ["", "Price >= 3", "Name > 'm'"])
@pytest.mark.parametrize("partial", [False, True])
def test_random_edits_arrive_as_deltas(project, service, parts, prefix, where, partial):
    service.prefix, service.partial_rows, service.empty_pages = prefix, partial, partial
    configure(project, service, feed='max_delete = "100%"', source=f', where = "{where}"')
    wanted = {"": lambda row: True, "P": lambda row: Decimal(row[2]) >= 3, "N": lambda row: row[1] > "m"}[where[:1]]
    dice = random.Random(7)
    project.run()
    for _ in range(6):
        for _ in range(8):
            number = dice.randrange(10)
            if (row := parts.rows.get((number,))) and dice.random() < 0.3:
                parts.delete(number)
            elif row and dice.random() < 0.5:
                parts.put(number, row["Name"], Decimal(dice.randrange(6)))
            else:
                parts.put(number, dice.choice(["a", "z", "o'k"]), row["Price"] if row else Decimal(4))
        report = project.run()
        assert project.image() == bag(filter(wanted, expected(parts)))
        assert report["kind"] == "delta" or any(words in report["reason"] for words in ("fetched whole", "was paging"))
    assert project.expect([])["kind"] == "delta"


def test_values_arrive_exactly(project):
    types = {"D": 'Decimal"', "L": 'Int64"', "F": 'Double"', "Day": 'Date"', "At": 'DateTimeOffset" Precision="7"'}
    types |= {"T": 'TimeOfDay"', "B": 'Binary"', "Yes": 'Boolean"'}
    table = Table("Parts", ["id"], id='Guid"', **types)
    digits, guid = "123456789012345678901234567890.123456789", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"
    table.put(
        guid,
        Decimal(digits),
        str(2**63 - 1),
        "-INF",
        "2031-01-02",
        "2031-01-02T03:04:05.1234567+01:00",
        "03:04",
        "-_8",
        True,
    )
    with (service := V4(table)).running():
        configure(project, service)
        row = (
            guid.lower(),
            digits,
            2**63 - 1,
            "-Infinity",
            "2031-01-02",
            "2031-01-02T02:04:05.1234567Z",
            "03:04:00",
            "fbff",
            True,
        )
        project.expect([("I", *row)])
        table.delete(guid)
        assert project.expect([("D", *row)])["kind"] == "delta"


@pytest.mark.parametrize("encoded", [False, True])
def test_deleted_keys_are_parsed_from_the_id(project, encoded):
    names = ["#", "a,b=(c)", "it's", "é 😀", "50%", "Parts(", "A%20B", "A B"]
    table = Table("Parts", ["K", "N"], K='String"', N='Int32"')
    for name in names:
        table.put(name, 1)
    with (service := V4(table)).running():
        service.encodes_ids = encoded
        configure(project, service, feed='max_delete = "100%"')
        project.run()
        for name in names[:-1]:
            project.expect([])
            table.delete(name, 1)
            kind = project.expect([("D", name, 1)])["kind"]
            assert kind == ("full" if name == "A%20B" and not encoded else "delta")


def test_a_partial_row_for_an_unknown_key_is_mended_by_the_next_run(project, service, parts):
    configure(project, service)
    project.run()
    service.partial_rows = True
    parts.rows[(9,)] = {"No": 9, "Name": "unseen", "Price": Decimal(1)}
    parts.put(9, "unseen", Decimal(2))
    assert "without all columns" in project.expect([("I", 9, None, "2.00")])["notes"][0]
    assert project.expect([("U", 9, "unseen", "2.00")])["kind"] == "full"


def test_a_partial_row_brings_the_present_value_of_an_ignored_column(project, service, parts):
    configure(project, service, feed='ignore = ["Name"]')
    project.run()
    service.partial_rows = True
    parts.put(1, "renamed", Decimal(1))
    project.expect([])
    parts.put(1, "renamed", Decimal(2))
    assert project.expect([("U", 1, "renamed", "2.00")])["kind"] == "delta"


def test_a_key_that_an_entity_can_change_leaves_no_row_behind(project, service, parts):
    configure(project, service, feed='key = ["Name"]')
    project.run()
    parts.put(1, "renamed", Decimal(1))
    report = project.expect([("D", 1, "part 1", "1.00"), ("I", 1, "renamed", "1.00")])
    assert "not the service's own key" in report["reason"]


def test_an_expired_link_gives_only_the_true_difference(project, service, parts):
    configure(project, service)
    project.run()
    parts.delete(2)
    service.links.clear()
    assert "expired" in project.expect([("D", 2, "part 2", "2.00")])["reason"]
    assert project.expect([])["kind"] == "delta"


def test_a_guard_stop_keeps_the_fetched_delta(project, service, parts):
    service.replays = False
    configure(project, service, feed="max_delete = 1")
    project.run()
    project.run()
    parts.delete(1)
    parts.delete(2)
    project.fails(4, ["stays staged", "--allow-mass-delete"], "run")
    project.fails(4, ["stays staged"], "run")
    parts.put(8, "new", Decimal(8))
    reports = project.json("run", "--allow-mass-delete")
    assert [(r["kind"], r["inserted"], r["deleted"]) for r in reports] == [("delta", 0, 2), ("delta", 1, 0)]


def test_a_delta_of_rows_that_only_leave_the_selection_is_kept_too(project, service, parts):
    service.replays = False
    configure(project, service, feed="max_delete = 1", source=', where = "Price < 100"')
    project.run()
    for number in (1, 2):
        parts.put(number, "dear", Decimal(500))
    project.fails(4, ["stays staged"], "run")
    assert project.json("run", "--allow-mass-delete")[0]["deleted"] == 2


@pytest.mark.parametrize("replays", [True, False])
def test_a_kill_between_two_pages_loses_nothing(project, service, parts, replays):
    service.replays = replays
    configure(project, service)
    project.run()
    for number in range(1, 8):
        parts.put(number, "changed", Decimal(0))
    with service.lock:
        process = project.start("run")
        once(service, lambda request: "nextEntity" in request.options, lambda answer: process.kill() or answer())
    process.communicate()
    report = project.run()
    assert (report["updated"], report["kind"]) == (7, "delta" if replays else "full")
    assert project.image() == expected(parts)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda reply: Reply(reply.body[:-30]), "cut short"),
        (lambda reply: Reply(reply.body[: reply.body.index("}") + 1]), "cut short"),
        (lambda reply: Reply(reply.body[:-30], length=len(reply.body)), "cut short"),
        (lambda reply: Reply(reply.body + "{}"), "not one whole"),
        (lambda reply: Reply('{"error":{"message":"late"},"value":[]}'), "not one whole"),
        (lambda reply: Reply("{}"), "not one whole"),
        (lambda reply: Reply("<html>Log on</html>"), "not one whole"),
        (lambda reply: Reply(reply.body.replace('"Price": 0', '"Price": 1.234')), "does not fit"),
        (lambda reply: Reply("{", length=1 << 30), "larger than the limit"),
        (lambda reply: Reply(gzip.compress(b" " * (300 << 20), 1), headers={"Content-Encoding": "gzip"}), "the limit"),
    ],
)
def test_a_spoiled_reply_is_red_and_changes_nothing(project, service, parts, spoil, words):
    configure(project, service)
    project.run()
    before = project.image()
    for number in range(1, 8):
        parts.put(number, "changed", Decimal(0))
    once(service, lambda request: "nextEntity" in request.options, lambda answer: spoil(answer()))
    project.fails(3, [words], "run")
    assert project.image() == before
    assert project.run()["updated"] == 7


def test_pages_that_lead_in_a_circle_are_refused(project, service):
    configure(project, service)
    page = Reply('{"value":[],"@odata.nextLink":"Parts?again"}')
    service.intercept = lambda request, answer: page if request.path.endswith("Parts") else answer()
    project.fails(3, ["circle"], "run")


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_service_is_asked_again_when_it_says(project, service, parts, status):
    configure(project, service)
    once(service, lambda request: "nextEntity" in request.options, lambda _: Reply("", status, {"Retry-After": "1"}))
    begun = time.monotonic()
    assert project.run()["inserted"] == 7
    assert time.monotonic() - begun >= 1
    service.intercept = lambda *_: Reply("", status, {"Retry-After": "7200"})
    project.fails(3, [str(status), "wait of 2h"], "run")


def test_basic_logon_and_secrets(project, service):
    service.basic = "etl:right-password"
    configure(project, service, logon='user = "etl"\npassword = "wrong-password"\nparams = { apikey = "key-123" }')
    assert "wrong-password" not in project.fails(3, ["401", "`password`"], "run")
    configure(project, service, logon='user = "etl"\npassword = "right-password"\nparams = { apikey = "key-123" }')
    service.link = lambda table, option: f"{table.name}?apikey=key-123&{option}"
    project.run()
    project.run()
    assert all(request.options["apikey"] == "key-123" for request in service.requests)
    stored = b"".join(path.read_bytes() for path in (project.dir / ".anydelta").rglob("*") if path.is_file())
    assert [secret for secret in (b"-password", b"key-123") if secret in stored] == []


def test_tokens_are_renewed_between_pages(project, service):
    service.oauth, service.token_uses = "id:hush-hush", 1
    configure(
        project,
        service,
        logon=f'token_url = "{service.origin}/oauth/token"\nclient_id = "id"\nclient_secret = "hush-hush"',
    )
    assert project.run()["inserted"] == 7
    service.oauth = "id:other"
    project.fails(3, ["gave no token", "`client_secret`"], "run")
    service.tokens["fixed"] = 100
    configure(project, service, logon='token = "fixed"')
    project.run()


@pytest.mark.parametrize("by_redirect", [False, True])
def test_credentials_never_follow_a_link_to_another_origin(project, service, parts, by_redirect):
    service.basic = "etl:right-password"
    configure(project, service, logon='user = "etl"\npassword = "right-password"')
    with (other := V4(parts)).running():
        away = f"{other.origin}/elsewhere/Parts"
        reply = (
            Reply("", 302, {"Location": away}) if by_redirect else Reply(f'{{"value":[],"@odata.nextLink":"{away}"}}')
        )
        once(service, lambda request: request.path.endswith("Parts"), lambda _: reply)
        project.fails(3, ["no other origin"], "run")
        assert other.requests == []


def test_tls_is_verified(project, parts):
    make_certificate(project.dir)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(project.dir / "ca.pem", project.dir / "key.pem")
    with (service := V4(parts)).running(tls):
        configure(project, service)
        project.fails(3, ["certificate", "`ca_file`"], "run")
        configure(project, service, logon='ca_file = "ca.pem"')
        assert project.run()["inserted"] == 7


def test_plain_http_needs_permission_and_a_proxy_is_used(project, service):
    proxy, service.origin = service.origin, "http://service.invalid"
    service.root = service.origin + service.root
    stanza = f'[connections.s]\nurl = "{service.root}"\nproxy = "{proxy}"\n%s\n[feeds.f]\nsource = {{ connection = "s", entity = "Parts" }}\n'
    project.configure(stanza % "")
    project.fails(2, ["plain HTTP", "allow_http"], "run")
    assert service.requests == []
    project.configure(stanza % "allow_http = true")
    assert project.run()["inserted"] == 7


def test_previews_follow_no_link_and_open_no_subscription(project, service, parts):
    configure(project, service)
    assert project.run("--dry-run")["inserted"] == 7
    assert bag(project.rows("show", "f", "--source")) == expected(parts)
    assert service.links == {}
    project.run()
    parts.delete(1)
    service.requests.clear()
    assert project.run("--dry-run")["deleted"] == 1
    assert not any(request.tracked or is_delta(request) for request in service.requests)


@pytest.mark.parametrize("method", ["snapshot", "odata"])
@pytest.mark.parametrize("filters", [True, False])
def test_rows_that_move_between_pages_are_not_deleted(project, service, parts, method, filters):
    service.filters = filters
    configure(project, service, method)
    project.run()
    parts.delete(7)
    # With the first row gone, the fourth moves up to the page that is already read.
    once(service, lambda request: "nextEntity" in request.options, lambda answer: parts.delete(1) or answer())
    project.expect([("D", 7, "part 7", "7.00")], "--full")
    project.expect([("D", 1, "part 1", "1.00")])


def test_a_row_on_two_pages_is_read_once(project, service, parts):
    def push_rows_down(answer):
        parts.rows = {(0,): {"No": 0, "Name": "first", "Price": Decimal(0)}} | parts.rows
        return answer()

    configure(project, service, "snapshot")
    once(service, lambda request: "nextEntity" in request.options, push_rows_down)
    assert project.run()["inserted"] == 7


def test_pointers_push_filter_and_select_down(project):
    table = Table("Parts", ["No"], No='Int32"', At='DateTimeOffset"', Secret='String"')
    table.put(1, "2025-01-01T00:00:00Z", "x")
    table.put(2, "2025-03-01T00:00:00Z", "x")
    with (service := V4(table)).running():
        configure(project, service, "timestamp", 'exclude = ["Secret"]', delta='fields = ["At"]')
        project.run()
        table.put(3, "2025-03-02T00:00:00Z", "x")
        assert project.expect([("I", 3, "2025-03-02T00:00:00Z")])["read"] == 2
        assert service.requests[-1].options == {"$select": "No,At", "$filter": "At ge 2025-02-28T23:30:00Z"}
        table.delete(1)
        project.expect([("D", 1, "2025-01-01T00:00:00Z")], "--where", "No < 2")


def test_a_service_without_tracking_says_so(project, service):
    service.tracks = lambda _: False
    configure(project, service)
    project.fails(3, ["no delta link", "snapshot"], "run")
    configure(project, service, entity="Part")
    project.fails(3, ['nearest is "Parts"'], "run")
    service.intercept = lambda *_: error(404, "nothing here")
    project.fails(3, ["nothing here", "service's root"], "run")


def test_diff_reads_an_entity_set(project, service):
    project.write("old.csv", "No,Name,Price\n" + "".join(f"{n},part {n},{n}\n" for n in range(2, 8)))
    assert project.rows("diff", "old.csv", f"{service.url}#Parts") == [("I", 1, "part 1", "1.00")]


def test_watch_polls_and_ends_cleanly(project, service, parts):
    configure(project, service, feed='every = "1s"')
    process = project.start("run", "--watch", "--json")
    assert b'"inserted":7' in process.stdout.readline()
    with service.lock:
        parts.delete(3)
    assert any(b'"deleted":1' in process.stdout.readline() for _ in range(10))
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=30)
    assert process.returncode == 0
    assert {request["status"] for request in project.json("requests", "f")} == {"green"}


def test_a_masked_value_that_does_not_fit_is_withheld_but_its_column_is_named(project, service, parts):
    parts.put(8, "part 8", "secret")
    configure(project, service, feed='mask = { Price = "null" }')
    assert "secret" not in project.fails(3, ['column "Price": *** does not fit'], "run")


@pytest.fixture
def texts():
    """The feed's key is only a part of the service's."""
    table = Table("Parts", ["No", "Lang"], No='Int32"', Lang='String"', Text='String"')
    for number in range(4):
        for language in "DE":
            table.put(number, language, "old")
    return table


def test_a_change_to_another_entity_with_the_same_key_deletes_no_row(project, texts):
    with (service := V4(texts)).running():
        configure(project, service, feed='key = ["No"]', source=", where = \"Lang = 'E'\"")
        project.run()
        texts.put(1, "D", "new")
        texts.delete(2, "D")
        assert "not the service's own key" in project.expect([])["reason"]


def test_a_row_that_slips_between_pages_is_not_taken_for_another_with_its_key(project, texts):
    with (service := V4(texts)).running():
        service.filters = False
        configure(project, service, "snapshot", 'key = ["No"]', source=", where = \"Lang = 'E'\"")
        project.run()
        once(service, lambda request: "nextEntity" in request.options, lambda answer: texts.delete(0, "D") or answer())
        project.expect([])
