"""What the stand-ins for OData services share: a table with a journal, logon, and faults on demand.

They are written from the protocols' descriptions and use only the standard library.
"""

import base64
import json
import re
import ssl
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

Row = dict[str, Any]
Key = tuple[Any, ...]


class Table:
    def __init__(self, name: str, key: list[str], **types: str) -> None:
        """Each type is the inside of a Property element's tag from the type's name on, such as `Int32"`."""
        self.name, self.key, self.types = name, key, types
        self.rows: dict[Key, Row] = {}
        self.journal: list[tuple[Row | None, Row | None]] = []

    def key_of(self, row: Row) -> Key:
        return tuple(row[name] for name in self.key)

    def put(self, *values: object) -> None:
        row = dict(zip(self.types, values, strict=True))
        self.journal.append((self.rows.get(self.key_of(row)), row))
        self.rows[self.key_of(row)] = row

    def delete(self, *key: object) -> None:
        self.journal.append((self.rows.pop(key), None))

    def entity_type(self, more: str = "", key: list[str] | None = None) -> str:
        refs = "".join(f'<PropertyRef Name="{name}"/>' for name in key or self.key)
        properties = "".join(f'<Property Name="{name}" Type="Edm.{kind}/>' for name, kind in self.types.items())
        return f'<EntityType Name="{self.name}Type"><Key>{refs}</Key>{properties}{more}</EntityType>'


@dataclass
class Request:
    method: str
    path: str
    options: dict[str, str]
    headers: dict[str, str]
    body: bytes

    @property
    def tracked(self) -> bool:
        return "odata.track-changes" in self.headers.get("prefer", "")

    @property
    def page_size(self) -> int:
        wish = re.search(r"maxpagesize=(\d+)", self.headers.get("prefer", ""))
        return int(self.options.get("pagesize") or (wish[1] if wish else 1000))


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # The Content-Length to announce, if not the true one.
    length: int | None = None


def to_json(value: object) -> str:
    """Decimals become bare numbers with all their digits."""
    return re.sub(r'"\\u0000(.*?)"', r"\1", json.dumps(value, default=lambda number: f"\0{number:f}"))


def error(status: int, message: str, code: str = "") -> Reply:
    return Reply(to_json({"error": {"code": code or str(uuid.uuid4()), "message": message}}), status)


def row_filter(text: str) -> Callable[[Row], bool]:
    """Comparisons of a property with a literal, joined by `and`, `or` and brackets."""
    signs = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
    literals: list[object] = []

    def translate(match: re.Match[str]) -> str:
        name, sign, quoted, bare = match.groups()
        if quoted is not None:
            literals.append(quoted.replace("''", "'"))
        else:
            literals.append(Decimal(bare.rstrip("ML")) if re.fullmatch(r"-?[\d.]+[ML]?", bare) else bare)
        return f"(row[{name!r}] is not None and row[{name!r}] {signs[sign]} literals[{len(literals) - 1}])"

    comparison = r"(\w+) (eq|ne|lt|le|gt|ge) (?:[a-z]*'((?:[^']|'')*)'|([^ ()]+))"
    if not re.fullmatch(r"(\(|\)| and | or |#)*", re.sub(comparison, "#", text)):
        raise ValueError(text)
    code = compile(re.sub(comparison, translate, text) or "True", "$filter", "eval")
    return lambda row: bool(eval(code, {"row": row, "literals": literals}))


class Service:
    """Tests set `basic`, `oauth` and `intercept`, and read `requests`."""

    def __init__(self) -> None:
        self.origin = ""
        self.lock = threading.Lock()
        self.requests: list[Request] = []
        self.basic: str | None = None
        self.oauth: str | None = None
        # Each token's remaining uses.
        self.tokens: dict[str, int] = {}
        self.token_uses = 1_000_000
        # Gets each request and the function that answers it, and may do anything with them.
        self.intercept: Callable[[Request, Callable[[], Reply]], Reply] = lambda _, answer: answer()

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def log_on(self, request: Request) -> Reply | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        pair = base64.b64decode(secret).decode() if scheme == "Basic" else None
        if request.path == "/oauth/token":
            if pair != self.oauth or request.body != b"grant_type=client_credentials":
                return Reply('{"error":"unauthorized"}', 401)
            self.tokens[token := uuid.uuid4().hex] = self.token_uses
            return Reply(to_json({"access_token": token, "token_type": "bearer", "expires_in": 3599}))
        if self.oauth or self.tokens:
            self.tokens[secret] = self.tokens.get(secret, 0) - 1
            return None if scheme == "Bearer" and self.tokens[secret] >= 0 else error(401, "token expired")
        return None if pair == self.basic else Reply("<html>Logon failed</html>", 401, {"Content-Type": "text/html"})

    def handle(self, request: Request) -> Reply:
        with self.lock:
            self.requests.append(request)
            return self.intercept(request, lambda: self.log_on(request) or self.answer(request))

    @contextmanager
    def running(self, tls: ssl.SSLContext | None = None) -> Iterator[None]:
        service = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self) -> None:
                path, _, query = self.path.partition("?")
                options = {unquote(k): unquote(v) for k, _, v in (p.partition("=") for p in query.split("&") if p)}
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                reply = service.handle(Request(self.command, unquote(path), options, headers, body))
                content = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.close_connection = reply.length is not None
                with suppress(ConnectionError):
                    self.send_response(reply.status)
                    fixed = {"Content-Type": "application/json", "Content-Length": str(reply.length or len(content))}
                    for name, value in (fixed | reply.headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_POST = do_DELETE = respond

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            self.origin = f"http{'s' if tls else ''}://127.0.0.1:{server.server_address[1]}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()


def edmx(version: str, types: str, container: str) -> Reply:
    return Reply(
        f'<?xml version="1.0"?><edmx:Edmx Version="{version}" xmlns:edmx="urn:edmx" xmlns:sap="urn:sap">'
        f'<edmx:DataServices><Schema Namespace="demo.model" Alias="m">{types}'
        f'<EntityContainer Name="C">{container}</EntityContainer></Schema></edmx:DataServices></edmx:Edmx>',
        headers={"Content-Type": "application/xml"},
    )


def entity_set(name: str, more: str = "") -> str:
    return f'<EntitySet Name="{name}" EntityType="m.{name}Type" {more}/>'
