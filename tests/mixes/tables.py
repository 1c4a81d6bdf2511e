"""Sources of a random build, which edit themselves. All have the columns id, u, a, b, big, n and odd."""

import random
import sqlite3
from contextlib import suppress

import psycopg
import pymysql

from tools.odata.server import Table
from tools.odata.v4 import V4

#: So long and irregular that PostgreSQL stores them apart, and leaves them out of the log of an update.
LONG = [random.Random(seed).randbytes(2000).hex() for seed in (1, 2)]
#: What a table answers to an edit that breaks one of its rules.
REFUSED = (sqlite3.IntegrityError, psycopg.IntegrityError, pymysql.IntegrityError)

# Types with constants of them, which often differ only in spelling.
KEYS = {
    "": {"int": "1|2|3|4|5|6", "varchar(9)": "'a'|'A'|'a '|'b'|''|'é'|'o''k'"},
    "sqlite": {"text collate nocase": "'a'|'A'|'b'|'c'|'C'|'d'"},
    "postgres": {
        "numeric": "2.5|2.50|1|2|3.0|3|4",
        "char(3)": "'a'|'a '|'A'|'b'|''|'c'",
        "timestamptz": "|".join(f"'2030-01-01 0{n}:00+0{n % 2}'" for n in range(6)),
        "bytea": r"''|'\x00'|'\x0000'|'a'|'A'",
        "uuid": "|".join(f"'{str(n) * 32}'" for n in range(6)),
    },
    "mysql": {
        "varchar(9) character set latin1": "'a'|'A'|'ä'|'b'|'b '|'€'",
        "varbinary(4)": "''|x'00'|x'0000'|'a'|'A'",
        "datetime(3)": "|".join(f"'2030-01-01 00:00:00.{n}'" for n in range(6)),
        "bigint unsigned": "0|1|2|3|9223372036854775808|18446744073709551615",
        "enum('x', 'y', 'z', '1', '0')": "'x'|'y'|'z'|'1'|'0'",
    },
}
ODD = {
    "": {"decimal(9,2)": "2.5|2.50|-1|0", "double precision": "0e0|-0e0|1.5|1e300"},
    "sqlite": {"blob": "x''|x'00'|x'61'"},
    "postgres": {
        "jsonb": """'1.0'|'1'|'{"a": [1]}'|'null'""",
        "xml": "'<a/>'|'<a></a>'",
        "interval": "'1 day'|'24 hours'",
        "numeric[]": "'{1.0}'|'{1}'|'{}'|'{null}'",
        "real": "0.1|'NaN'|'-0'|0",
        "int generated always as (n + 1) stored": "default",
    },
    "mysql": {
        "json": """'1.0'|'1'|'{"a": [1]}'|'null'""",
        "float": "0.1|1.0000001|1.0000002",
        "char(3)": "'a'|'A'|''",
        "bit(3)": "0|1|7",
        "set('x', 'y')": "''|'x'|'y,x'",
        "time(1)": "'00:00:00'|'23:59:59.9'",
        "int as (n + 1) virtual": "default",
    },
}


class SqlTable:
    def __init__(self, db, dice, tell):
        self.db, self.dice, self.tell = db, dice, tell
        self.stanza, self.source = db.stanza, 'connection = "db", table = "t"'
        self.methods = ["checksum", "pushdown", "change_table"] + ["log"] * (db.family != "sqlite")
        key, keys = dice.choice(list((KEYS[""] | KEYS[db.family]).items()))
        odd, odds = dice.choice(list((ODD[""] | ODD[db.family]).items()))
        self.id_is_text = any(word in key for word in ("char", "text", "enum", "uuid"))
        self.values = {
            "id": keys.split("|"),
            "u": list(map(str, range(12))),
            "a": ["'x'", "'X'", "'y'", "''", "null"],
            "b": ["'1'", "'01'", "'2'", "null"],
            "big": [f"'{text}'" for text in (*LONG, *LONG, "short")] + ["null"],
            "n": ["0", "1", "2", "null"],
            "odd": odds.split("|") + ["null"] * (odds != "default"),
        }
        self.names = {name: name for name in self.values}
        self.primary_key = dice.choice([["id"], ["id"], ["id", "u"], []])
        self.create(f"id {key} not null, u int not null, a varchar(9), b varchar(9), big text, n int, odd {odd}")

    def execute(self, sql):
        self.tell(sql)
        self.db.execute(sql)

    def create(self, columns):
        dice, family = self.dice, self.db.family
        is_parted = family != "sqlite" and self.primary_key != ["id"] and dice.random() < 0.4
        if self.primary_key:
            defers = family == "postgres" and dice.random() < 0.15
            columns += f", primary key ({', '.join(self.primary_key)}){' deferrable' * defers}"
        if dice.random() < 0.6:
            columns += ", unique (u)"
        parts = " partition by hash (u)" + " partitions 2" * (family == "mysql")
        self.execute(f"create table t ({columns}){parts * is_parted}")
        if family == "mysql":
            self.execute(f"set binlog_row_image = {dice.choice(['FULL', 'FULL', 'MINIMAL', 'NOBLOB'])}")
        if family != "postgres":
            return
        logs_old_rows = not self.primary_key or dice.random() < 0.4
        for number, table in enumerate(["t0", "t1"] if is_parted else ["t"]):
            if is_parted:
                self.execute(f"create table {table} partition of t for values with (modulus 2, remainder {number})")
            if logs_old_rows:
                self.execute(f"alter table {table} replica identity full")

    def value(self, column):
        return self.dice.choice(self.values[column])

    def insert(self):
        verb = self.dice.choice(["insert", "insert", "insert" if self.db.family == "postgres" else "replace"])
        return f"{verb} into t ({', '.join(self.names.values())}) values ({', '.join(map(self.value, self.names))})"

    def statement(self):
        dice = self.dice
        rows = dice.choice([f"id = {self.value('id')}", f"u % 4 = {dice.randrange(4)}", f"n = {dice.randrange(3)}"])
        if (choice := dice.random()) < 0.35:
            return self.insert()
        if choice < 0.45:
            return f"delete from t where {rows}"
        if choice < 0.5:
            return "update t set u = (u + 1) % 12"
        columns = dice.sample(list(self.names), dice.choice([1, 1, 2]))
        return f"update t set {', '.join(f'{self.names[c]} = {self.value(c)}' for c in columns)} where {rows}"

    def fill(self):
        for _ in range(10):
            with suppress(*REFUSED):
                self.execute(self.insert())

    def edit(self):
        """One transaction, parts of which are taken back."""
        self.execute("begin immediate" if self.db.family == "sqlite" else "begin")
        for _ in range(self.dice.randint(1, 5)):
            self.db.execute("savepoint s")
            with suppress(*REFUSED):
                self.execute(self.statement())
                if self.dice.random() < 0.9:
                    continue
            self.execute("rollback to savepoint s")
        self.execute("commit" if self.dice.random() < 0.9 else "rollback")

    def alter(self):
        """Returns what `renamed` must now hold."""
        choice = self.dice.choice(["x", "b", "big", "empty", "widen"])
        if choice == "empty":
            self.execute("delete from t" if self.db.family == "sqlite" else "truncate table t")
            self.fill()
        elif choice == "widen":
            if self.db.family != "sqlite":
                self.execute(f"alter table t {'modify u' if self.db.family == 'mysql' else 'alter u type'} bigint")
        elif choice not in self.names:
            self.execute(f"alter table t add x int default {self.dice.choice(['null', '1'])}")
            self.names["x"], self.values["x"] = "x", ["1", "2", "null"]
        elif choice == "x":
            # SQLite will not drop a column that a trigger lists.
            if self.db.family != "sqlite":
                self.execute(f"alter table t drop column {self.names.pop('x')}")
        elif self.names[choice] == choice:
            self.names[choice] += "2"
            self.execute(f"alter table t rename column {choice} to {choice}2")
        return {old: new for old, new in self.names.items() if old != new}


class EntitySet:
    source = 'connection = "s", entity = "t"'
    methods = ["odata"]

    def __init__(self, dice, tell):
        self.dice, self.tell = dice, tell
        self.id_is_text = dice.random() < 0.5
        self.values = {
            "id": ["a", "A", "a ", "o'k", "a,b=c", "é"] if self.id_is_text else range(6),
            "u": range(30),
            "a": ["x", "X", "y", "", None],
            "b": ["1", "01", "2", None],
            "big": ["long", "short", None],
            "n": [0, 1, 2, None],
            "odd": [True, False, None],
        }
        self.primary_key = dice.choice([["id"], ["id", "u"]])
        types = {"id": "String" if self.id_is_text else "Int32", "u": "Int32", "n": "Int32", "odd": "Boolean"}
        self.table = Table("t", self.primary_key, **{name: types.get(name, "String") + '"' for name in self.values})
        self.service = V4(self.table)
        manners = {name: dice.random() < 0.5 for name in ("partial_rows", "replays", "filters", "empty_pages")}
        vars(self.service).update(manners, prefix=dice.choice(["@", "@odata."]))
        tell(f"a service with the key {self.primary_key} and {manners}")

    @property
    def stanza(self):
        return f'[connections.s]\nurl = "{self.service.url}"\n'

    def put(self, row, columns):
        row = row | {name: self.dice.choice(self.values[name]) for name in columns}
        self.tell(f"put {row}")
        self.table.put(*row.values())

    def fill(self):
        for _ in range(6):
            self.put({}, self.values)

    def edit(self):
        for _ in range(self.dice.randint(1, 5)):
            if (choice := self.dice.random()) < 0.2 or not self.table.rows:
                self.put({}, self.values)
                continue
            key, row = self.dice.choice(list(self.table.rows.items()))
            if choice < 0.45:
                self.tell(f"delete {key}")
                self.table.delete(*key)
            else:
                self.put(row, self.dice.sample(list(self.values), self.dice.choice([1, 1, 2])))

    def alter(self):
        self.tell("the links expire")
        self.service.links.clear()
        return {}
