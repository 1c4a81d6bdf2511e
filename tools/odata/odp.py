"""An ODP source behind SAP Gateway: OData 2, with one subscription and a list of its delta tokens."""

import re
from decimal import Decimal

from tools.odata.server import Reply, Request, Row, Service, Table, edmx, entity_set, row_filter, to_json


def v2_error(status: int, code: str, text: str) -> Reply:
    return Reply(to_json({"error": {"code": code, "message": {"lang": "en", "value": text}}}), status)


class Odp(Service):
    root = "/sap/opu/odata/sap/ZDEMO_SRV"

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self.basic = "EXTRACT:odp-password"
        # Each token's place in the journal, and whether an initial load made it. Ended ones stay listed.
        self.listed: dict[str, tuple[int, bool]] = {}
        self.live: set[str] = set()
        self.extracts: list[tuple[list[Row], str | None]] = []
        # Where the last page names the token: "__delta", "__next", or nowhere.
        self.link_in: str | None = "__delta"
        self.before_images = False
        # Rows for the next delta, as they are.
        self.queued: list[Row] = []

    @property
    def url(self) -> str:
        return self.origin + self.root

    def metadata(self) -> Reply:
        name, control = self.table.name, ["ODQ_CHANGEMODE", "ODQ_ENTITYCNTR"]
        properties = (
            '<Property Name="ODQ_CHANGEMODE" Type="Edm.String" sap:semantics="change-mode"/>'
            '<Property Name="ODQ_ENTITYCNTR" Type="Edm.Decimal" sap:semantics="entity-counter"/>'
        )
        tokens = Table(f"DeltaLinksOf{name}", ["DeltaToken"], DeltaToken='String"', CreatedAt='DateTime"')
        functions = "".join(f'<FunctionImport Name="{verb}{name}"/>' for verb in ("SubscribedTo", "TerminateDeltasFor"))
        return edmx(
            "1.0",
            self.table.entity_type(properties, [*self.table.types, *control]) + tokens.entity_type(),
            entity_set(name, 'sap:change-tracking="true"') + entity_set(tokens.name) + functions,
        )

    @staticmethod
    def marked(row: Row, mode: str, counter: int) -> Row:
        values = {name: str(value) if isinstance(value, Decimal) else value for name, value in row.items()}
        return {"__metadata": {"type": "m.T"}, **values, "ODQ_CHANGEMODE": mode, "ODQ_ENTITYCNTR": str(counter)}

    def changes(self, seen: int) -> list[Row]:
        rows, self.queued = self.queued, []
        for before, after in self.table.journal[seen:]:
            if before and after and self.before_images:
                negated = {name: -value if isinstance(value, Decimal) else value for name, value in before.items()}
                rows.append(self.marked(negated, "U", -1))
            if after:
                rows.append(self.marked(after, "U" if before else "C", 1))
            elif before:
                rows.append(self.marked(dict.fromkeys(before) | {k: before[k] for k in self.table.key}, "D", -1))
        return rows

    def extract(self, request: Request, rows: list[Row], initial: bool) -> Reply:
        token = None
        if request.tracked:
            token = f"D20310102030405_{len(self.listed):09}"
            self.listed[token] = (len(self.table.journal), initial)
            self.live = {token} if initial else self.live | {token}
        self.extracts.append((rows, token))
        return self.page(request, len(self.extracts) - 1, 0)

    def page(self, request: Request, extract: int, start: int) -> Reply:
        (rows, token), end = self.extracts[extract], start + request.page_size
        # Gateway names its inner host in links.
        address = f"http://gateway.invalid:8000{self.root}/{self.table.name}"
        body: Row = {"results": rows[start:end]}
        if end < len(rows):
            body["__next"] = f"{address}?$skiptoken={extract}_{end}"
        elif token and self.link_in:
            body[self.link_in] = f"{address}?&!deltatoken='{token}'"
        return Reply(to_json({"d": body}))

    def answer(self, request: Request) -> Reply:
        resource, name = request.path.removeprefix(self.root + "/"), self.table.name
        if request.options.get("sap-client") != "100":
            return v2_error(400, "CLIENT", "Wrong client")
        if resource == "$metadata":
            return self.metadata()
        if request.options.get("$format") != "json":
            return Reply("<feed/>")
        if resource == f"SubscribedTo{name}":
            return Reply(to_json({"d": {resource: {"SubscribedFlag": bool(self.live)}}}))
        if resource == f"TerminateDeltasFor{name}":
            ended, self.live = bool(self.live), set()
            return Reply(to_json({"d": {resource: {"ResultFlag": ended}}}))
        if resource == f"DeltaLinksOf{name}":
            rows = [
                {"DeltaToken": token, "CreatedAt": f"/Date({i * 1000})/", "IsInitialLoad": initial}
                for i, (token, (_, initial)) in enumerate(self.listed.items())
            ]
            return Reply(to_json({"d": {"results": rows[::-1]}}))
        if "$skiptoken" in request.options:
            return self.page(request, *map(int, request.options["$skiptoken"].split("_")))
        if named := re.search(r"'(D\w+)'", request.options.get("!deltatoken", resource)):
            if named[1] not in self.live:
                return v2_error(400, "RSODP_ODATA/007", "The delta token is not valid")
            return self.extract(request, self.changes(self.listed[named[1]][0]), False)
        wanted = row_filter(request.options.get("$filter", ""))
        return self.extract(request, [self.marked(row, "", 0) for row in self.table.rows.values() if wanted(row)], True)
