"""The Data Export Service of SAP Analytics Cloud, with one planning model.

Run as a program, it prints its address and then takes `put` and `delete` lines on standard input.
"""

import re
import sys
from decimal import Decimal

from tools.odata.server import Reply, Request, Table, error
from tools.odata.v4 import V4

BASE = "/api/v1/dataexport"


def planning_model(facts: int) -> tuple[Table, Table]:
    text = 'String"'
    dimensions = ["Version", "Account", "Date"]
    plan = Table(
        "FactData", dimensions, Version=text, Account=text, Date=text, Amount='Decimal" Precision="31" Scale="7"'
    )
    accounts = Table("AccountMaster", ["ID"], ID=text, Description=text)
    for i in range(facts):
        plan.put("public.Plan", f"A{i // 12:06}", f"2031{i % 12 + 1:02}", Decimal(9_000_000 - i % 9000 * 1000))
        if i % 12 == 0:
            accounts.put(f"A{i // 12:06}", f"Account {i // 12}")
    return plan, accounts


class Sac(V4):
    root = f"{BASE}/providers/sac/PLAN"
    delta_option = "deltaid"

    def __init__(self, *tables: Table) -> None:
        super().__init__(*tables)
        self.oauth = "demo-client:demo-secret"
        self.most_chains = 100

    def tracks(self, table: Table) -> bool:
        return table.name == "FactData"

    def gone(self) -> Reply:
        return error(400, "No such subscription [1215]")

    def link(self, table: Table, option: str) -> str:
        return f"{self.url}/{super().link(table, option)}"

    def chains(self) -> set[str]:
        return {link.chain for link in self.links.values()}

    def answer(self, request: Request) -> Reply:
        if request.path == "/api/v1/csrf":
            return Reply(headers={"x-csrf-token": "csrf-1", "Set-Cookie": "session=s1; Path=/"})
        if request.path.startswith(f"{BASE}/administration/"):
            return self.administer(request, request.path.removeprefix(f"{BASE}/administration/"))
        if not request.path.startswith(self.root + "/"):
            return error(404, "Unknown provider [1204]")
        if request.path.endswith("/FactData") and not {"deltaid", "nextEntity"} & request.options.keys():
            selected = request.options.get("$select")
            if selected and not set(self.tables["FactData"].key) <= set(selected.split(",")):
                return error(400, "Key column not selected [1402]")
            if request.tracked and len(self.chains()) >= self.most_chains:
                return error(400, "Limit reached [1618]")
        return super().answer(request)

    def administer(self, request: Request, resource: str) -> Reply:
        if resource == "Namespaces":
            return self.envelope([{"NamespaceID": "sac", "Description": "Models"}])
        if resource == "Namespaces(NamespaceID='sac')/Providers":
            return self.envelope([{"NamespaceID": "sac", "ProviderID": "PLAN", "ProviderName": "Revenue plan"}])
        if resource in ("Subscriptions", "Providers(NamespaceID='sac',ProviderID='PLAN')/Subscriptions"):
            model = {"NamespaceID": "sac", "ProviderID": "PLAN", "EntitySetName": "FactData", "LastAccessed": "null"}
            return self.envelope([model | {"SubscriptionID": k, "ChainID": v.chain} for k, v in self.links.items()])
        named = re.fullmatch(r"Subscriptions\(NamespaceID='sac',ProviderID='PLAN',SubscriptionID='(.*)'\)", resource)
        if not named or request.method != "DELETE":
            return error(404, "Unknown resource [1201]")
        if (request.headers.get("x-csrf-token"), request.headers.get("cookie")) != ("csrf-1", "session=s1"):
            return Reply(status=403, headers={"x-csrf-token": "required"})
        if named[1] == "":
            self.links.clear()
        elif not (dropped := self.links.pop(named[1], None)):
            return self.gone()
        elif request.options.get("deleteChain") == "true":
            self.links = {name: link for name, link in self.links.items() if link.chain != dropped.chain}
        return Reply(status=204)


def main() -> None:
    facts, accounts = planning_model(int(sys.argv[1]))
    service = Sac(facts, accounts)
    with service.running():
        print(service.origin, flush=True)
        for line in sys.stdin:
            verb, *values = line.split()
            with service.lock:
                if verb == "put":
                    facts.put(*values[:-1], Decimal(values[-1]))
                else:
                    facts.delete(*values)
            print("done", flush=True)


if __name__ == "__main__":
    main()
