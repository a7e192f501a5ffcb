"""Generated functions, in which hundreds of values outlive hundreds of calls."""

import random
from pathlib import Path

import pytest

from check_mode import check_program, compiler_for, record, run, untraced_output
from support import MEMREEL

TYPES = ["unsigned char", "unsigned", "unsigned long", "double", "unsigned __int128"]
PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
volatile unsigned long sink, first;
__attribute__((noinline)) unsigned long make(unsigned long seed) { sink = sink * 31 + seed; return sink >> 7; }
__attribute__((noinline)) void use(unsigned long value) { sink += value; }
"""


def long_function(count: int, loops: bool, seed: int = 0) -> str:
    """It calls itself once, half-way, so that two of its frames hold different values."""
    choices = random.Random(seed)
    sources = ["make({})", "sink + {}", "strtoul(\"{}\", 0, 10)", "(depth ? make({}) : sink)"]
    made = [f"{choices.choice(TYPES)} v{i} = {choices.choice(sources).format(i)}; use({i});" for i in range(count)]
    used = [f"use(v{i} * 3);" for i in choices.sample(range(count), count)]
    body = ["unsigned long early = make(4711);", *made, "if (depth) body(depth - 1);", *used, "first = early;"]
    repeated = "for (int round = 0; round < 2 + depth; round++)" if loops else ""
    return (f"{PRELUDE}void body(int depth) {{ {repeated} {{\n" + "\n".join(body) + "\n} }\n"
            'int main(int argc, char **argv) { body(argc); printf("%lx\\n", sink); }\n')


@pytest.mark.parametrize("loops", [False, True])
def test_replay_equals_the_log(loops: bool, tmp_path: Path) -> None:
    (tmp_path / "long.c").write_text(long_function(120, loops))
    arguments: list[object] = ["-O2", "long.c"]
    check_program(tmp_path, arguments, ["./program"], untraced_output(tmp_path, arguments, ["./program"]), 0, 50)


def test_origin_follows_a_value_across_all_the_calls(tmp_path: Path) -> None:
    (tmp_path / "long.c").write_text(long_function(120, loops=False))
    run(tmp_path, compiler_for([]), "-O2", "long.c", "-o", "program")
    record(tmp_path, "./program")
    assert "make" in run(tmp_path, MEMREEL, "origin", "trace.reel", "first")


def test_code_grows_in_step_with_the_function(tmp_path: Path) -> None:
    def object_bytes(count: int) -> int:
        (tmp_path / "long.c").write_text(long_function(count, loops=True))
        run(tmp_path, compiler_for([]), "-O2", "-g0", "-c", "long.c")
        return (tmp_path / "long.o").stat().st_size

    assert object_bytes(400) < 5 * object_bytes(100)
