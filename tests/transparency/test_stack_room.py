"""A program that fits its stack untraced fits when it is recorded, though traced frames are larger."""

import resource
from pathlib import Path

import pytest

from support import answer, compile_program, memreel, record, run

SOURCE = Path(__file__).resolve().parent / "programs" / "depth.c"
LIMIT = 2 << 20
SMALL_STACK = 256 << 10


def limit_stack() -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (LIMIT, LIMIT))


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -static"])
def test_a_recursion_that_nearly_fills_its_stack(flags: str, tmp_path: Path) -> None:
    program = compile_program(SOURCE, tmp_path / "depth", *flags.split())
    level_bytes = int(run(program, "main", 1000).stdout)
    for where, stack_bytes in ("main", LIMIT), ("default", LIMIT), ("small", SMALL_STACK):
        levels = str(stack_bytes * 9 // 10 // level_bytes)
        run(program, where, levels, preexec_fn=limit_stack)
        verdict = answer("verify", record(program, where, levels, preexec_fn=limit_stack))
        assert verdict["ok"] and verdict["complete"] and verdict["accesses"] > int(levels)


def test_an_endless_recursion_still_overflows(tmp_path: Path) -> None:
    program = compile_program(SOURCE, tmp_path / "depth")
    for where in "main", "small":
        record(program, where, "2000000", preexec_fn=limit_stack, status=139)


def test_the_limit_that_children_inherit_is_unchanged(tmp_path: Path) -> None:
    (tmp_path / "parent.c").write_text('#include <stdlib.h>\nint main(void) { return system("ulimit -s"); }\n')
    program = compile_program(tmp_path / "parent.c", tmp_path / "parent")
    printed = memreel("record", "--", program, cwd=tmp_path, preexec_fn=limit_stack).stdout
    assert int(printed) == LIMIT >> 10
