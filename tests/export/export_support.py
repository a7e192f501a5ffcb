"""Runs memreel as a user would, and the programs that read its exports."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("MEMREEL_BUILD", ROOT / "build"))
MEMREEL = BUILD / "bin" / "memreel"
CONDA_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memreel"
TIMEOUT = 300
SMALL_CACHE = ("--l1", "512,2,64", "--l2", "none", "--ll", "4K,4,64")

Word = str | Path
Result = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Access:
    is_write: bool
    address: int
    size: int


def run(*words: Word, status: int | None = 0, **options: Any) -> Result:
    result = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def export(trace: Path, name: str, *words: Word, **options: Any) -> Result:
    return run(MEMREEL, "export", trace, "--format", name, *words, **options)


def answer(command: str, trace: Path, *words: Word) -> Any:
    return json.loads(run(MEMREEL, command, trace, "--json", *words).stdout)


@cache
def dump(trace: Path, *filters: str) -> list[Any]:
    return [json.loads(line) for line in run(MEMREEL, "dump", trace, "--json", *filters).stdout.splitlines()]


def accesses(trace: Path, *filters: str) -> list[Access]:
    return [Access(each["kind"] == "write", int(each["addr"], 16), each["size"]) for each in dump(trace, *filters)]


def assert_refused(result: Result, *phrases: str) -> None:
    assert result.returncode == 2 and result.stdout == "", result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(phrase in result.stderr for phrase in phrases), result.stderr


def conda_tool(name: str, program: str) -> Path:
    found = next(CONDA_TOOLS.glob(f"{name}-*/bin/{program}"), None) or shutil.which(program)
    if not found:
        pytest.skip(f"needs {program}: scripts/install-conda-tools {name}")
    return Path(found)


def need_parquet() -> None:
    """Where Arrow has been installed for memreel, a build without Parquet is a failure."""
    if (BUILD / "lib" / "memreel" / "memreel-parquet").exists():
        return
    is_turned_off = "MEMREEL_PARQUET:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text()
    assert is_turned_off or not any(CONDA_TOOLS.glob("arrow-*/lib")), "Arrow is there, but Parquet export was not built"
    pytest.skip("needs a build with Apache Arrow: scripts/install-conda-tools arrow")


def duckdb(dataset: Path, query: str, **options: Any) -> Result:
    """With the views that memreel ships."""
    return run(conda_tool("duckdb", "duckdb"), "-bail", "-cmd", "SET autoinstall_known_extensions = false",
               "-init", ROOT / "examples" / "duckdb" / "queries.sql", "-c", query, cwd=dataset, **options)


def sql(dataset: Path, query: str) -> list[Any]:
    lines = duckdb(dataset, f"COPY ({query}) TO '/dev/stdout' (FORMAT json)").stdout.splitlines()
    return [json.loads(line) for line in lines]
