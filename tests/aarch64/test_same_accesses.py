"""The AArch64 reader gives the accesses that this machine's gives, which the exactness tests compare with the truth."""

import sys
from pathlib import Path

import pytest

from support import BUILD, ROOT, compile_program, record, run

sys.path.append(str(ROOT / "tests" / "exactness"))
import check_mode  # noqa: E402
import test_operations  # noqa: E402

TOOLS = BUILD / "tests" / "aarch64"


def assert_both_read_alike(trace: Path) -> None:
    ours = run(TOOLS / "access-digest", trace).stdout
    assert int(ours.split()[0]) > 100
    assert run(*check_mode.TARGETS["aarch64"].launcher, TOOLS / "aarch64-access-digest", trace).stdout == ours


@pytest.mark.parametrize("name", ["avx2", "aarch64"])
def test_every_operation(name: str, tmp_path: Path) -> None:
    target = check_mode.TARGETS[name]
    test_operations.write_cases(tmp_path, target, seed=2, vectors=1, salt=name)
    test_operations.build(tmp_path, target, "memreel-record", "-O2")
    # A reader flushes to zero by its own processor's rules.
    check_mode.record(tmp_path, *target.launcher, "./cases", "without flushing")
    assert_both_read_alike(tmp_path / "trace.reel")


@pytest.mark.parametrize("name", ["float_modes", "barely_normal"])
def test_it_flushes_as_an_aarch64_program_does(name: str, tmp_path: Path) -> None:
    target = check_mode.TARGETS["aarch64"]
    compile_program(check_mode.PROGRAMS / f"{name}.c", tmp_path / "program", *target.flags, "-lm")
    check_mode.record(tmp_path, *target.launcher, "./program")
    run(*target.launcher, TOOLS / "aarch64-access-digest", tmp_path / "trace.reel")  # it throws if a checkpoint fails


@pytest.mark.parametrize("source", [check_mode.PROGRAMS / "float_modes.c", check_mode.PROGRAMS / "large_ranges.c",
                                    ROOT / "examples" / "false-sharing" / "counters.c"], ids=lambda path: path.stem)
def test_programs(source: Path, tmp_path: Path) -> None:
    assert_both_read_alike(record(compile_program(source, tmp_path / "program", "-lm")))


@pytest.mark.parametrize("name", ["sample.reel", "sample-aarch64.reel"])
def test_format_1(name: str) -> None:
    assert_both_read_alike(ROOT / "tests" / "cli" / "format1" / name)
