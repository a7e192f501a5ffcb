"""Builds, records and analyses programs as a user would."""

import json
from pathlib import Path
from typing import Any

from support import compile_program, memreel

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
# Tests never depend on this machine's caches.
COMMON_SHAPE = ("--l1", "32K,8,64", "--l2", "256K,8,64", "--ll", "4M,16,64")


def build(source: Path, program: Path, *flags: str) -> Path:
    return compile_program(Path(source.name), program, *flags, cwd=source.parent)


def analyse(command: str, trace: Path, *words: str) -> Any:
    answer = json.loads(memreel(command, trace, "--json", "--top", "all", *words).stdout)
    assert answer["complete"]
    return answer


def by_key(rows: list[Any], key: str) -> dict[Any, Any]:
    keyed = {row[key]: row for row in rows}
    assert len(keyed) == len(rows)
    return keyed
