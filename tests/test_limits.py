"""Past a stated limit, refusal comes within a cap on memory and processor time. Below it, input is read."""

import gzip
import resource
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from tests.project import BINARY

MB = 1 << 20


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


def parquet(**columns):
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table(columns), sink, compression="zstd", store_schema=False)
    return sink.getvalue().to_pybytes()


def header(count):
    return ",".join(f"c{n}" for n in range(count)).encode()


def members(count):
    return b"{" + b",".join(b'"c%d":1' % n for n in range(count)) + b"}"


def cap():
    # A sanitizer needs terabytes of addresses, and many times the time.
    if Path(BINARY).parent.parent.name == "release":
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


PAST = {
    "a long record": ("in.csv", lambda: b"a\n" + b"x" * 65 * MB, "64 MB"),
    "an open quote": ("in.csv", lambda: b'a\n"' + b"x\n" * 33 * MB, "64 MB"),
    "a long JSON line": ("in.jsonl", lambda: b'{"a":"' + b"x" * 65 * MB, "64 MB"),
    "a long Parquet row": ("in.parquet", lambda: parquet(a=["x" * 65 * MB]), "64 MB"),
    "one column too many": ("in.csv", lambda: header(10_001), "10,000"),
    "a header of separators": ("in.csv", lambda: b"a" + b"," * 60 * MB + b"b", "10,000"),
    "a row of separators": ("in.csv", lambda: b"a,b\n1" + b"," * 60 * MB + b"2", "has no column"),
    "a list of separators": ("in.txt", lambda: b"---\n|a" + b"|" * 60 * MB + b"b|\n---\n", "10,000"),
    "JSON members": ("in.jsonl", lambda: members(2_000_000), "10,000"),
    "JSON members that differ by line": (
        "in.jsonl",
        lambda: b"".join(b'{"c%d":1}\n' % n for n in range(200_000)),
        "10,000",
    ),
    "Parquet columns": ("in.parquet", lambda: parquet(**{f"c{n}": [1] for n in range(10_001)}), "10,000"),
    "JSON nesting": ("in.jsonl", lambda: b'{"a":' + b"[" * 10 * MB + b"]" * 10 * MB + b"}", "100"),
    "a zstd bomb": ("in.csv.zst", lambda: zstd(b"a\n") + zstd(b"\n" * 64 * MB) * 10_000, "1000 times"),
    "a gzip bomb": ("in.csv.gz", lambda: gzip.compress(b"a\n") + gzip.compress(b"x" * 64 * MB) * 1000, "64 MB"),
}
BELOW = {
    "a long record": ("in.csv", lambda: b"a\n" + b"x" * 60 * MB),
    "columns": ("in.csv", lambda: header(10_000) + b"\n" + header(10_000)),
    "JSON members": ("in.jsonl", lambda: members(10_000)),
    "JSON nesting": ("in.jsonl", lambda: b'{"a":' + b"[" * 90 + b"]" * 90 + b"}"),
}


def run_capped(project, name, content):
    project.file_feed("", source='format = "sap-list"' if name.endswith(".txt") else "", name=name)
    path = project.write(name, content())
    process = project.start("run", "--threads", 2, preexec_fn=cap)
    message = process.communicate()[1].decode()
    path.unlink()
    return process.returncode, message


@pytest.mark.parametrize("case", PAST)
def test_past_a_limit(project, case):
    name, content, words = PAST[case]
    status, message = run_capped(project, name, content)
    assert status == 3 and name in message and words in message, message[:500]


@pytest.mark.skipif(Path(BINARY).parent.parent.name != "release", reason="a sanitizer cannot start under a cap")
def test_a_lack_of_memory_is_named(project):
    project.file_feed("")
    project.write("in.csv", b"a\n" + b"x" * 60 * MB)
    process = project.start("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 * MB,) * 2))
    assert "refused more memory" in process.communicate()[1].decode() and process.returncode == 3


@pytest.mark.parametrize("case", BELOW)
def test_below_a_limit(project, case):
    status, message = run_capped(project, *BELOW[case])
    assert status == 0 and "1 inserted" in message, message[:500]
