"""Builds the programs of scenarios, and reads from their sources what each should give: see programs/scenario.h."""

import re
from pathlib import Path
from typing import Any

from support import answer, compile_program

PROGRAMS = Path(__file__).resolve().parent / "programs"
THREAD_KINDS = ("--kind", "race,lock_order")


def build(source: str, level: str, folder: Path) -> Path:
    program = folder / (Path(source).stem + level)
    if source != "openmp.c":
        return compile_program(PROGRAMS / source, program, level)
    # The system's OpenMP library may belong to another clang, so the driver is not asked to find it.
    unit = compile_program(PROGRAMS / source, program.with_suffix(".o"), level, "-fopenmp", "-c")
    return compile_program(unit, program, "-l:libomp.so.5")


def marked_lines(source: Path) -> dict[str, tuple[str, set[int]]]:
    """For each scenario that can be faulty, the kind of its error and the lines that have a part in it."""
    marked: dict[str, tuple[str, set[int]]] = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r"// (race|lock_order): (\w+)$", line):
            marked.setdefault(mark[2], (mark[1], set()))[1].add(number)
    return marked


def check(trace: Path, status: int) -> Any:
    return answer("errors", trace, *THREAD_KINDS, status=status)


def related(error: Any, role: str) -> list[Any]:
    return [moment for moment in error["related"] if moment["role"] == role]


def lines_of(error: Any) -> set[int]:
    return {moment["line"] for moment in [error, *related(error, "earlier_access"), *related(error, "acquisition")]}
