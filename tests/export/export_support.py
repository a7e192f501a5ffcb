"""Runs memreel as a user would, and the programs that read its exports."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from support import ROOT, Result, Word, assert_one_line, conda_tool, dump, memreel, run

HERE = Path(__file__).resolve().parent
SMALL_CACHE = ("--l1", "512,2,64", "--l2", "none", "--ll", "4K,4,64")


@dataclass(frozen=True)
class Access:
    is_write: bool
    address: int
    size: int


def export(trace: Path, name: str, *words: Word, **options: Any) -> Result:
    return memreel("export", trace, "--format", name, *words, **options)


@cache
def cached_dump(trace: Path, *filters: str) -> list[Any]:
    return dump(trace, *filters)


def accesses(trace: Path, *filters: str) -> list[Access]:
    listed = cached_dump(trace, *filters)
    return [Access(each["kind"] == "write", int(each["addr"], 16), each["size"]) for each in listed]


def assert_refused(result: Result, *phrases: str) -> None:
    assert result.returncode == 2, result.stderr
    assert_one_line(result, *phrases)


def duckdb(dataset: Path, query: str, **options: Any) -> Result:
    """With the views that memreel ships."""
    return run(conda_tool("duckdb", "duckdb"), "-bail", "-cmd", "SET autoinstall_known_extensions = false",
               "-init", ROOT / "examples" / "duckdb" / "queries.sql", "-c", query, cwd=dataset, **options)


def sql(dataset: Path, query: str) -> list[Any]:
    lines = duckdb(dataset, f"COPY ({query}) TO '/dev/stdout' (FORMAT json)").stdout.splitlines()
    return [json.loads(line) for line in lines]
