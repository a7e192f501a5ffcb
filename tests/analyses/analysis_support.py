"""Builds, records and analyses programs as a user would."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROGRAMS = HERE / "programs"
BIN = Path(os.environ.get("MEMREEL_BUILD", ROOT / "build")) / "bin"
TIMEOUT = 120
# Tests never depend on this machine's caches.
COMMON_SHAPE = ("--l1", "32K,8,64", "--l2", "256K,8,64", "--ll", "4M,16,64")

Word = str | Path


def run(*words: Word, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)
    assert result.returncode == status, result.stderr
    return result


def memreel(*words: Word, status: int = 0) -> subprocess.CompletedProcess[str]:
    return run(BIN / "memreel", *words, status=status)


def build(source: Path, program: Path, *flags: str) -> Path:
    wrapper = BIN / ("memreel-cc" if source.suffix == ".c" else "memreel-c++")
    run(wrapper, "-O2", "-pthread", *flags, source.name, "-o", program, cwd=source.parent)
    return program


def record(program: Path, *arguments: str, options: tuple[str, ...] = ()) -> Path:
    trace = program.with_name("-".join([program.name, *arguments]) + ".reel")
    memreel("record", "-o", trace, *options, "--", program, *arguments)
    return trace


def analyse(command: str, trace: Path, *words: str) -> Any:
    answer = json.loads(memreel(command, trace, "--json", "--top", "all", *words).stdout)
    assert answer["complete"]
    return answer


def accesses(trace: Path) -> list[Any]:
    return [json.loads(line) for line in memreel("dump", trace, "--json").stdout.splitlines()]


def by_key(rows: list[Any], key: str) -> dict[Any, Any]:
    keyed = {row[key]: row for row in rows}
    assert len(keyed) == len(rows)
    return keyed


def line_of(source: Path, text: str) -> int:
    """The first that holds the text."""
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)
