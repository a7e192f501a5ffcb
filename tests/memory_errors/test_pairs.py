"""Each faulty program has exactly its one error, at the marked lines, and each fixed or correct one has none."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from support import answer, compile_program, record

PROGRAMS = Path(__file__).resolve().parent / "programs"
KINDS = {"overflow", "use_after_free", "use_after_return", "double_free", "invalid_free", "mismatched_free",
         "uninitialized", "leak"}
LEVELS = ["-O0", "-O2"]
Builder = Callable[[str, str], Path]


def cases_in(*sources: str) -> list[tuple[str, str]]:
    return [(source, name) for source in sources
            for name in re.findall(r"^CASE\((\w+)\)", (PROGRAMS / source).read_text(), re.MULTILINE)]


def marked_lines(source: str, case: str) -> dict[str, int]:
    """By the word in their comment: those in the case itself, and those elsewhere that name it."""
    marks = {}
    current = None
    for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1):
        current = found[1] if (found := re.match(r"CASE\((\w+)\)", line)) else current
        if mark := re.search(r"; +// (\w+)(?: in ([\w, ]+))?$|\) +// (\w+)$", line):
            if case in mark[2].split(", ") if mark[2] else current == case:
                marks[mark[1] or mark[3]] = number
    return marks


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Builder:
    @cache
    def build(source: str, level: str) -> Path:
        return compile_program(PROGRAMS / source, tmp_path_factory.mktemp("pairs") / "program", level, "-w")

    return build


def errors_of(program: Path, *arguments: str, status: int, flags: tuple[str, ...] = ()) -> Any:
    return answer("errors", record(program, *arguments, flags=flags, status=None), status=status)


def lines_of(moment: Any) -> set[int]:
    return {moment.get("line"), *(frame["line"] for frame in moment.get("stack", []))}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("source, case", cases_in("faults.c", "faults.cpp"))
def test_faulty_and_fixed(source: str, case: str, level: str, built: Builder) -> None:
    marks = marked_lines(source, case)
    [kind] = KINDS & set(marks)
    found = errors_of(built(source, level), case, "faulty", status=1)
    [error] = found["errors"]
    assert (error["kind"], found["possible"]) == (kind, [])
    assert marks.pop(kind) in lines_of(error)
    related = {each["role"]: lines_of(each) for each in error["related"]}
    for role, line in marks.items():
        assert line in related[role], role

    fixed = errors_of(built(source, level), case, "fixed", status=0)
    assert (fixed["errors"], fixed["possible"]) == ([], [])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("source, case", cases_in("correct.c"))
def test_correct(source: str, case: str, level: str, built: Builder) -> None:
    for flags in (), ("--epoch-ticks", "20"):
        found = errors_of(built(source, level), case, "fixed", status=0, flags=flags)
        assert (found["errors"], found["possible"], found["gaps"]) == ([], [], [])


@pytest.mark.parametrize("case", ["heap_write_past_end", "stack_write_in_callee", "read_after_free", "after_return",
                                  "branch_on_bit_field_after_copy", "list_is_dropped"])
def test_short_epochs_lose_nothing(case: str, built: Builder) -> None:
    def summary(*flags: str) -> list[tuple[str, int, int]]:
        found = errors_of(built("faults.c", "-O2"), case, "faulty", status=1, flags=flags)
        return [(error["kind"], error["line"], error["count"]) for error in found["errors"]]

    assert summary("--epoch-ticks", "2") == summary()


def test_a_paused_stretch_is_a_gap_and_invents_nothing(tmp_path: Path) -> None:
    (tmp_path / "paused.c").write_text("""
        #include <memreel/memreel.h>
        #include <stdlib.h>
        int *volatile block, *volatile moved;
        int main(void) {
          block = malloc(8);
          memreel_stop();
          block[0] = 0, moved = block, block = 0;
          memreel_start();
          if (moved[0])
            abort();
        }""")
    found = errors_of(compile_program(tmp_path / "paused.c", tmp_path / "paused"), status=0)
    assert (found["errors"], found["possible"]) == ([], [])
    assert any("missing" in gap for gap in found["gaps"])
