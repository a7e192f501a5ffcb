"""Runs memreel's programs as a user would."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("MEMREEL_BUILD", HERE.parents[1] / "build"))
MEMREEL = BUILD / "bin" / "memreel"
TIMEOUT = 120

Word = str | bytes | Path


def memreel(*words: Word, status: int | None = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    """Decodes the output strictly, so that each test also checks that it is UTF-8."""
    result = subprocess.run([MEMREEL, *words], capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


def compile_program(source: Path, program: Path) -> Path:
    wrapper = "memreel-cc" if source.suffix == ".c" else "memreel-c++"
    subprocess.run([BUILD / "bin" / wrapper, "-O2", "-pthread", source, "-o", program], check=True, timeout=TIMEOUT)
    return program


def info(trace: Path) -> Any:
    return json.loads(memreel("info", trace, "--json").stdout)


def accesses(trace: Path, *filters: Word) -> list[Any]:
    return [json.loads(line) for line in memreel("dump", trace, "--json", *filters).stdout.splitlines()]


def counter_values(trace: Path, *filters: Word) -> list[int]:
    """What steps.c wrote to its counter."""
    return [int(access["value"], 16) for access in accesses(trace, "--function", "bump", "--writes", *filters)]


def one_to(last: int) -> list[int]:
    return list(range(1, last + 1))


def assert_one_line(result: subprocess.CompletedProcess[str], *phrases: str) -> None:
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(phrase in result.stderr for phrase in phrases), result.stderr
