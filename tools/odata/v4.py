"""A plain OData 4.0 or 4.01 service that tracks changes, and pages by position over its live rows."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote

from tools.odata.server import Reply, Request, Row, Service, Table, edmx, entity_set, error, row_filter, to_json


@dataclass
class Cursor:
    """A read in progress, or a delta link: its options, and how much of the journal it has seen."""

    table: Table
    options: dict[str, str]
    seen: int
    chain: str
    changes: list[Row] | None = None
    reads: int = 0


class V4(Service):
    root = "/service"
    delta_option = "$deltatoken"
    delta_annotation = "deltaLink"

    def __init__(self, *tables: Table) -> None:
        super().__init__()
        self.tables = {table.name: table for table in tables}
        self.links: dict[str, Cursor] = {}
        self.cursors: dict[str, Cursor] = {}
        self.prefix = "@odata."
        self.partial_rows = False
        self.replays = True
        self.filters = True
        self.encodes_ids = False
        self.empty_pages = False

    @property
    def url(self) -> str:
        return self.origin + self.root

    def tracks(self, table: Table) -> bool:
        return True

    def gone(self) -> Reply:
        return error(410, "The delta link has expired")

    def link(self, table: Table, option: str) -> str:
        return f"{table.name}?{option}"

    def id_of(self, table: Table, row: Row) -> str:
        values = {k: "'" + v.replace("'", "''") + "'" if isinstance(v := row[k], str) else str(v) for k in table.key}
        predicate = ", ".join(value if len(values) == 1 else f"{name}={value}" for name, value in values.items())
        return f"{table.name}({quote(predicate) if self.encodes_ids else predicate})"

    def answer(self, request: Request) -> Reply:
        resource = request.path.removeprefix(self.root + "/")
        if resource == "$metadata":
            types = "".join(table.entity_type() for table in self.tables.values())
            return edmx("4.01" if self.prefix == "@" else "4.0", types, "".join(map(entity_set, self.tables)))
        if not (table := self.tables.get(resource.partition("(")[0])):
            return error(404, "No such entity set [3707]")
        if "(" in resource:
            found = [row for row in table.rows.values() if self.id_of(table, row).replace(", ", ",") == resource]
            return Reply(to_json(found[0])) if found else error(404, "No such entity")
        if "$filter" in request.options and not self.filters:
            return error(501, "$filter is not supported")
        if "nextEntity" in request.options:
            name, _, start = request.options["nextEntity"].partition("_")
            return self.page(request, name, int(start)) if name in self.cursors else self.gone()
        cursor = Cursor(table, request.options, len(table.journal), str(uuid.uuid4()))
        if self.delta_option in request.options:
            link = self.links.get(request.options[self.delta_option])
            if not link or (link.reads and not self.replays):
                return self.gone()
            link.reads += 1
            cursor = Cursor(table, link.options, len(table.journal), link.chain, self.changes(link))
        self.cursors[name := uuid.uuid4().hex] = cursor
        if self.empty_pages:
            return self.envelope([], nextLink=self.link(table, f"nextEntity={name}_0"))
        return self.page(request, name, 0)

    @staticmethod
    def selection(cursor: Cursor) -> tuple[Callable[[Row], bool], Callable[[Row], Row]]:
        names = cursor.options.get("$select")
        project = (lambda row: {name: row[name] for name in names.split(",")}) if names else (lambda row: row)
        return row_filter(cursor.options.get("$filter", "")), project

    def changes(self, link: Cursor) -> list[Row]:
        table, (wanted, project) = link.table, self.selection(link)
        entries: list[Row] = []
        for before, after in table.journal[link.seen :]:
            before = before if before and wanted(before) else None
            if after and wanted(after):
                partial = {k: v for k, v in project(after).items() if before and before[k] != v}
                whole = not (self.partial_rows and before)
                entries.append({f"{self.prefix}id": self.id_of(table, after)} | (project(after) if whole else partial))
            elif before and self.prefix == "@":
                entries.append({"@removed": {"reason": "deleted"}, "@id": self.id_of(table, before)})
            elif before:
                entries.append({"id": self.id_of(table, before), "@odata.context": f"#{table.name}/$deletedEntity"})
        return entries

    def envelope(self, rows: list[Row], **links: str) -> Reply:
        annotations = {self.prefix + name: link for name, link in links.items()}
        return Reply(to_json({f"{self.prefix}context": "$metadata#Set", "value": rows} | annotations))

    def page(self, request: Request, name: str, start: int) -> Reply:
        cursor, size = self.cursors[name], request.page_size
        if cursor.changes is None:
            wanted, project = self.selection(cursor)
            live = cursor.table.rows.values()
            matching = filter(wanted, live) if "$filter" in cursor.options else live
            rows = [project(row) for row in islice(matching, start, start + size + 1)]
        else:
            rows = cursor.changes[start : start + size + 1]
        if len(rows) > size:
            return self.envelope(rows[:size], nextLink=self.link(cursor.table, f"nextEntity={name}_{start + size}"))
        if not (request.tracked and self.tracks(cursor.table)):
            return self.envelope(rows)
        self.links[token := str(uuid.uuid4())] = Cursor(cursor.table, cursor.options, cursor.seen, cursor.chain)
        return self.envelope(rows, **{self.delta_annotation: self.link(cursor.table, f"{self.delta_option}={token}")})
