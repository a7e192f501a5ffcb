"""Every recipe operation against the compiled instruction, on seeded edge values."""

import random
from pathlib import Path

import pytest
from arithmetic_cases import ArithmeticCases
from check_mode import (LLVM, PROGRAMS, TARGETS, Target, compile_ir, expect_replay_equals_log, first_difference,
                        opcodes, recipes, record, run, verified)
from flow_cases import flow_cases
from ir_program import CASE_MARK, Case, module_text
from support import MEMREEL

MARK_LINE = f"[Write] Wrote value {CASE_MARK >> 48:#x}00"


def write_cases(work: Path, target: Target, seed: int, vectors: int, salt: str) -> list[Case]:
    target.require()
    rng = random.Random(f"{seed} {salt}")
    generated = [*ArithmeticCases(rng, vectors, target.is_x86).all(), *flow_cases(rng)]
    cases = list({case.name: case for case in generated}.values())
    (work / "cases.ll").write_text(module_text(cases, target.triple, target.features, rng))
    return cases


def build(work: Path, target: Target, tracing_pass: str, level: str) -> None:
    compile_ir(work, target, tracing_pass, level)
    run(work, f"clang-{LLVM}", *target.flags, "-O1", "-c", PROGRAMS / "driver.c")
    run(work, f"{MEMREEL}-cc", *target.flags, "cases.o", "driver.o", "-lm", "-o", "cases")


def failing_cases(cases: list[Case], logged: Path, replayed: Path) -> str:
    failures: dict[str, str] = {}
    name, mode, reads, writes = "", 0, [], 0
    with logged.open() as left, replayed.open() as right:
        for wanted, got in zip(left, right):
            value = wanted.split()[3]
            if wanted.startswith(MARK_LINE) and len(value) == 18:
                if wanted != got:
                    break  # the replay has lost its way
                number, mode = divmod(int(value, 16) - CASE_MARK, 256)
                name, reads, writes = cases[number].name, [], 0
            elif wanted.startswith("[Read]"):
                reads.append(value)
            else:
                writes += 1
            if wanted != got and (name not in failures or mode == 0):
                failures[name] = (f"{name}, rounding {mode % 4}, flushing {mode // 4}, write {writes}: "
                                  f"{value}, not {got.split()[3]}, after reading {' '.join(reads[:8])}")
    return "\n".join([first_difference(logged, replayed), *failures.values()])


@pytest.mark.parametrize("name, level", [("x86", "-O2"), ("x86", "-O0"), ("avx2", "-O2"), ("aarch64", "-O2")])
def test_replay_equals_log(name: str, level: str, tmp_path: Path, pytestconfig: pytest.Config) -> None:
    target = TARGETS[name]
    cases = write_cases(tmp_path, target, pytestconfig.option.seed, pytestconfig.option.vectors, name + level)
    build(tmp_path, target, "memreel-check", level)
    record(tmp_path, *target.launcher, "./cases")
    expect_replay_equals_log(tmp_path, lambda logged, replayed: failing_cases(cases, logged, replayed))

    found = recipes(tmp_path)
    assert [case.name for case in cases if case.must_be_replayed and "Predict" in found[case.name]] == []
    assert "Predict" in found["no.rule.i256"]
    # Only a library call is Written or Read, which test_corners.py covers, and FloatToSigned is an x86 instruction.
    elsewhere = {"Written", "Read"} if target.is_x86 else {"Written", "Read", "FloatToSigned"}
    assert set(opcodes()) - set().union(*found.values()) == elsewhere


def test_ordinary_build_passes_checkpoints(tmp_path: Path, pytestconfig: pytest.Config) -> None:
    """Without the calls of log mode between them, the backend can combine the operations with their accesses."""
    write_cases(tmp_path, TARGETS["avx2"], pytestconfig.option.seed, pytestconfig.option.vectors, "ordinary")
    build(tmp_path, TARGETS["avx2"], "memreel-record", "-O2")
    record(tmp_path, "./cases")
    assert verified(tmp_path)["unchecked"] == 0
