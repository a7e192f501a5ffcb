"""Programs written by hand for what generated ones do not reach, and random IR from llvm-stress."""

import re
from pathlib import Path

import pytest
from check_mode import (LEVELS, LLVM, PROGRAMS, TARGETS, TINY_MIRROR, check_program, compile_ir,
                        expect_replay_equals_log, launcher_for, level_flags, recipes, record, run, untraced_output)
from support import MEMREEL

STRESS_MAIN = """
@memory = global [3 x [1024 x i8]] zeroinitializer, align 1024
define i32 @main() {
  %second = getelementptr i8, ptr @memory, i64 1024
  %third = getelementptr i8, ptr @memory, i64 2048
  call void @autogen_SDSEED(ptr @memory, ptr %second, ptr %third, i32 -7, i64 123456789012345, i8 3)
  call void @autogen_SDSEED(ptr %third, ptr @memory, ptr @memory, i32 40, i64 -1, i8 -128)
  ret i32 0
}
"""


@pytest.mark.parametrize("name, level, flags", [
    ("large_ranges", "O0", [TINY_MIRROR]), ("large_ranges", "O2", []),
    *(("float_modes", level, []) for level in LEVELS),
])
def test_program(name: str, level: str, flags: list[str], tmp_path: Path) -> None:
    arguments = [*level_flags(level), PROGRAMS / f"{name}.c", "-lm"]
    command = [*launcher_for(level), "./program"]
    check_program(tmp_path, [*flags, *arguments], command, untraced_output(tmp_path, arguments, command), 0, 16)
    if name == "large_ranges":
        assert {"Copy", "Fill", "Written"} <= recipes(tmp_path)["main"]


@pytest.mark.xfail(strict=True, reason="the reader flushes to zero by the rule of the processor that it runs on")
def test_aarch64_flushes_before_rounding(tmp_path: Path) -> None:
    arguments = [*level_flags("O2aarch64"), PROGRAMS / "barely_normal.c"]
    check_program(tmp_path, arguments, [*launcher_for("O2aarch64"), "./program"], "", 0)


def runnable(stress: str) -> str:
    """As generated, it loops for ever, divides by zero, overruns its variables and loads flags from any byte."""
    for pattern, replacement in (
        (r"br i1 \S+, label \S+, (label \S+)", r"br \1"),
        (r"= [su](div|rem) ", "= mul "),
        (r"= alloca .*", "= alloca [1024 x i8], align 1024"),
        (r"= load (i1|<\d+ x i1>),.*", r"= freeze \1 undef"),
    ):
        stress = re.sub(pattern, replacement, stress)
    return stress


@pytest.mark.parametrize("number", range(8))
def test_llvm_stress(number: int, tmp_path: Path, pytestconfig: pytest.Config) -> None:
    seed = 100 * pytestconfig.getoption("seed") + number
    target = TARGETS["avx2" if number % 2 else "x86"]
    target.require()
    stress = run(tmp_path, f"llvm-stress-{LLVM}", f"-seed={seed}", "-size=400", "-o", "-")
    stress = f'target triple = "{target.triple}"\n' + stress.replace(") {\n", ") #0 {\n", 1)
    stress += f'attributes #0 = {{ "target-features"="{target.features}" }}\n'
    for text in (stress, runnable(stress) + STRESS_MAIN.replace("SEED", str(seed))):
        (tmp_path / "cases.ll").write_text(text)
        compile_ir(tmp_path, target, "memreel-check", "-O2")
    run(tmp_path, f"{MEMREEL}-cc", "cases.o", "-lm", "-o", "program")
    record(tmp_path, "./program")
    expect_replay_equals_log(tmp_path)
