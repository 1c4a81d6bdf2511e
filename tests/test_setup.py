"""init, check, and the aids for shells and editors."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import tomllib

from tests.conftest import only
from tests.project import BINARY, SCHEMA
from tools.servers import PASSWORD


def init(project, *args):
    """The proposal, which must pass the schema and `check`, and run."""
    project.cli("init", *args)
    settings = tomllib.loads((project.dir / "anydelta.toml").read_text())
    SCHEMA.validate(settings)
    project.cli("check")
    project.cli("run")
    assert {report["inserted"] + report["updated"] + report["deleted"] for report in project.json("run")} == {0}
    return settings["feeds"]


def files(project):
    return {
        path: path.read_bytes() for path in project.dir.rglob("*") if path.is_file() and not path.name.endswith("-shm")
    }


def test_an_sap_export(project):
    project.write(
        "exports/VBAP 2025.csv",
        "MANDT;VBELN;POSNR;MATNR;NETWR;NETPR;KWMENG;PSTLZ;ERDAT;AEDAT;LOADED_AT\n"
        "100;0000004711;10;815;1.234,50;1,5;3;10115;20250301;00000000;2025-03-04 02:00:00\n"
        "100;0000004711;20;815;12,00-;2,25;1;01067;20250301;20250302;2025-03-04 02:00:00\n",
    )
    feed = init(project, "exports/VBAP 2025.csv")["vbap_2025"]
    assert (feed["key"], feed["measures"], feed["ignore"]) == (
        ["MANDT", "VBELN", "POSNR"],
        ["NETWR", "KWMENG"],
        ["LOADED_AT"],
    )
    assert feed["types"] == {
        "NETWR": "decimal(15,2)",
        "NETPR": "decimal(15,2)",
        "KWMENG": "int",
        "ERDAT": "date",
        "AEDAT": "date",
        "LOADED_AT": "timestamp",
    }
    assert feed["delta"] == {"method": "snapshot"}
    assert '# fields = ["ERDAT", "AEDAT"]' in (project.dir / "anydelta.toml").read_text()
    assert project.json("show", "vbap_2025")[0]["NETWR"] == "1234.50"
    project.fails(2, ["exists", "--dry-run"], "init", "exports/VBAP 2025.csv")


@pytest.mark.parametrize(
    ("content", "key", "types"),
    [
        ("name,id\na,1\nb,2\n", ["id"], {}),
        ("a,b\n1,1\n1,1\n", None, {}),
        ("a,b\n", None, {}),
        ("k,when,v\n1,03/04/2025,1E5\n", ["k"], {}),
        ("k,when\n1,03/04/2025\n2,13/04/2025\n", ["k"], {"when": "date"}),
        ('k,amount\n1,"1,234"\n', ["k"], {}),
        ('k,amount\n1,"1,234.5"\n', ["k"], {"amount": "decimal(15,2)"}),
        ("k;Menge;Betrag\n1;1.250;1,50\n2;17;2,00\n", ["k"], {"Betrag": "decimal(15,2)"}),
        ("k;Menge\n1;1.250\n2;17\n", ["k"], {}),
        ("k,version,chapter\n1,1.1,2.10\n2,1.2,2.1\n", ["k"], {}),
        (",order_no\n0,7\n1,8\n", ["order_no"], {}),
        ("customer,order_no\na,7\na,8\n", ["order_no"], {}),
        ('"${K} ""x""\n[y]",a.b\n1,true\n', ['$${K} "x"\n[y]'], {"a.b": "bool"}),
    ],
)
def test_nothing_is_proposed_that_the_rows_do_not_bear_out(project, content, key, types):
    project.write("in.csv", content)
    feed = init(project, "in.csv")["in"]
    assert (feed.get("key"), feed.get("types", {})) == (key, types)


def test_only_a_stamp_that_all_rows_share_is_ignored(project):
    project.write("Über.txt", "Title\n-----\n|id|load_date |\n-----\n|1 |01.03.2025|\n|2 |07.04.2025|\n-----\n")
    feed = init(project, "Über.txt")["Über"]
    assert (feed["source"]["format"], feed.get("ignore")) == ("sap-list", None)


def test_the_key_and_the_types_hold_for_the_last_row_too(project):
    rows = "".join(f"{n},1,1.5{',' * 37}\n" for n in range(60_000))
    project.write("in.csv", f"document,item,amount,{','.join(f'c{n}' for n in range(37))}\n{rows}7,2,n/a{',' * 37}\n")
    feed = init(project, "in.csv")["in"]
    assert (feed["key"], feed.get("types")) == (["document", "item"], None)


def test_file_options_and_paths_reach_the_project_file(project):
    project.write("in.csv", "Title\nid|v\n1|é\n".encode("cp1252"))
    project.fails(3, ["--skip-rows"], "init", "in.csv")
    flags = ["in.csv", "--skip-rows", 1, "--encoding", "cp1252", "--config", "jobs/a.toml"]
    (project.dir / "jobs").mkdir()
    printed = project.cli("init", *flags, "--dry-run").stdout
    assert list((project.dir / "jobs").iterdir()) == []
    project.cli("init", *flags)
    assert (project.dir / "jobs/a.toml").read_text() == printed
    assert project.json("run", "--config", "jobs/a.toml")[0]["inserted"] == 1


@only("sqlite", "postgres", "mysql")
def test_a_database_gets_a_method_per_table(project, db):
    db.script(
        "create table orders (id int primary key, net decimal(9,2), created_at timestamp, updated_at timestamp null)",
        'create table vbak (vbeln char(10), "ERDAT" char(8), "ERZET" char(6), "AEDAT" char(8))',
        "create table log (id int primary key, created_at timestamp)",
    )
    db.insert("orders", (1, 2.5, "2025-03-01 08:00:00", None))
    db.insert("vbak", ("1", "20250301", "083000", "00000000"), ("2", "20250301", "083000", "20250302"))
    project.env["ANYDELTA_PASSWORD"] = PASSWORD
    feeds = init(project, db.url)
    assert feeds["orders"]["measures"] == ["net"]
    assert feeds["orders"]["delta"] == {
        "method": "timestamp",
        "fields": ["created_at", "updated_at"],
        "reconcile_every": "1d",
    }
    assert (feeds["vbak"]["key"], feeds["vbak"]["delta"]["fields"]) == (
        ["vbeln"],
        [{"date": "ERDAT", "time": "ERZET"}, "AEDAT"],
    )
    assert feeds["log"]["delta"] == {"method": "snapshot"}


@only("sqlite")
def test_many_tables_become_one_stanza(project, db):
    db.script(*(f"create table t{n} (id int primary key)" for n in range(30)))
    assert list(init(project, db.url)) == ["{table}"]
    assert len(project.json("status")) == 30


@only("postgres", "postgres-odbc")
def test_a_password_stays_out_of_the_file(project, db):
    db.script("create table t (id int primary key)")
    done = project.cli("init", f"{db.url}#t")
    assert PASSWORD not in (project.dir / "anydelta.toml").read_text() + done.stderr
    project.fails(2, ["ANYDELTA_PASSWORD"], "run")
    project.env["ANYDELTA_PASSWORD"] = PASSWORD
    project.cli("run")


def test_an_odata_service_with_a_delta(project):
    project.file_feed()
    project.load("id\n1\n")
    with project.serve() as server:
        proposal = tomllib.loads(project.cli("init", f"{server.url}/odata/f", "--dry-run").stdout)
    assert (proposal["feeds"]["f"]["key"], proposal["feeds"]["f"]["delta"]) == (["id"], {"method": "odata"})


def test_check_names_each_fault_and_changes_nothing(project):
    feeds = {
        "good": "",
        "key": 'key = ["di"]',
        "typed": 'types = { v = "int" }',
        "stamp": 'key = ["id"]\ndelta = { method = "day", fields = ["d"] }',
    }
    project.configure(
        "".join(f'[feeds.{name}]\nsource = {{ file = "in.csv" }}\n{more}\n' for name, more in feeds.items())
        + '[feeds.command]\nsource = { command = ["touch", "ran"] }\n'
        + '[connections.new]\nurl = "sqlite:new.db"\n[connections.unset]\nurl = "${NO_SUCH_VARIABLE}"\n'
        + '[targets.table]\nfeed = "good"\nconnection = "new"\ntable = "t"\n[targets.files]\nfeed = "good"\ndirectory = "out/a"\n'
        + '[targets.blocked]\nfeed = "good"\ndirectory = "in.csv/a"\n[targets.taken]\nfeed = "good"\ndirectory = "."\n'
    )
    project.write("in.csv", "id,v\n1,a\n")
    before = files(project)
    faults = {line["name"]: line["error"] for line in project.json("check", status=2) if line["status"] == "red"}
    expected = {
        "unset": "NO_SUCH_VARIABLE",
        "key": '"id"',
        "typed": "line 2",
        "stamp": "`fields`",
        "blocked": "cannot write",
        "taken": "--baseline",
    }
    assert faults.keys() == expected.keys()
    assert [name for name, words in expected.items() if words not in faults[name]] == []
    project.cli("check", "good", status=5)
    assert files(project) == before and not (project.dir / "out").exists()


@only("postgres")
def test_check_tries_rights(project, db):
    role = f"r{db.name}"
    db.script(
        "create table t (id int primary key)",
        "create table copy (id int)",
        f"create role {role} login password '{PASSWORD}'",
    )
    project.configure(
        db.stanza.replace("etl:", f"{role}:")
        + '[feeds.f]\nsource = { connection = "db", table = "t" }\ndelta = { method = "pushdown" }\n'
        + "".join(f'[targets.{name}]\nfeed = "f"\nconnection = "db"\ntable = "{name}"\n' for name in ("copy", "new"))
    )

    def denied(status):
        return [
            line["name"]
            for line in project.json("check", status=status)
            if "permission denied" in (line["error"] or "")
        ]

    assert denied(3) == ["f", "copy", "new"]
    db.script(f"grant select on t, copy to {role}")
    assert denied(3) == ["f", "copy", "new"]
    db.script(f"grant create on schema public to {role}")
    assert denied(5) == ["copy"]
    db.script(f"grant all on copy to {role}")
    assert denied(0) == []
    assert db.execute("select count(*) from pg_tables where schemaname = 'public'").fetchone() == (2,)


def test_every_help_ends_in_examples(project):
    def visit(*path):
        text = project.cli(*path, "--help").stdout
        assert re.search(r"Examples: *\n( *anydelta .*\n?)+\s*$", text), path
        listed = text.partition("SUBCOMMANDS:")[2].partition("\n\n")[0]
        return 1 + sum(visit(*path, name) for name in re.findall(r"^  (\w+)", listed, re.MULTILINE))

    assert visit() > 25


def test_the_schema_is_strict_and_in_the_program(project):
    assert json.loads(project.cli("schema").stdout) == SCHEMA.schema
    SCHEMA.check_schema(SCHEMA.schema)
    for wrong in (
        {"keys": ["id"]},
        {"keep": "7"},
        {"delta": {"method": "magic"}},
        {"source": {"file": "a", "command": ["b"]}},
    ):
        assert not SCHEMA.is_valid({"feeds": {"f": wrong}})


# Each prints what its shell would offer for the words in "$@", of which the last is unfinished.
COMPLETERS = {
    "bash": 'source <(anydelta completions bash); COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _anydelta; echo "${COMPREPLY[@]}"',
    "zsh": "compdef() { : }; compadd() { shift; print -- ${(M)@:#$PREFIX*} }; source <(anydelta completions zsh); words=($0 $@) CURRENT=$#words PREFIX=$@[-1]; _anydelta",
    "fish": 'anydelta completions fish | source; complete -C "$argv" | cut -f1',
}


@pytest.mark.parametrize("shell", COMPLETERS)
def test_completions(project, shell):
    def offered(*words):
        env = os.environ | {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}", "HOME": str(project.dir)}
        command = [shell, "-c", COMPLETERS[shell], "anydelta", *words]
        return subprocess.run(
            command[:3] + ["--"] * (shell == "fish") + command[3:], env=env, check=True, capture_output=True, text=True
        ).stdout.split()

    assert "rollback" in offered("rol")
    assert offered("run", "f", "--allow-m") == ["--allow-mass-delete"]
    assert offered("trigger", "ins") == ["install"]
    assert offered("trigger", "print", "--dia") == ["--dialect"]
