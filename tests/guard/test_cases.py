"""Every known case fails without the guard, and gives its listed result with the plugin or through `fix`."""
import csv
import re
from pathlib import Path

import pytest

from guard_tools import (CASES, GUARD, TRIPLE, attempt, backend, clang, each_selector, each_version, guard_json, llc,
                         plugin, results_of, write)
from support import run

ROWS = {f"case_{row['file'][:2]}": row
        for row in csv.DictReader((CASES / "index.tsv").read_text().splitlines(), delimiter="\t")}
EXPECTED = {name: row["expected_output"] for name, row in ROWS.items()}


def all_cases(suffix: str) -> str:
    return "".join(re.sub(r"(?<=[@ ])f\(", f"{name}(", (CASES / row["file"]).read_text())
                   for name, row in ROWS.items() if row["file"].endswith(suffix))


def fails_on(version: int, selector: str, suffix: str) -> list[str]:
    return [name for name, row in ROWS.items() if row["file"].endswith(suffix)
            and f"{version}{selector}" in f"{row['crashes_on']},{row['wrong_code_on']}".split(",")]


@pytest.fixture
def ir(tmp_path: Path) -> Path:
    return write(tmp_path / "cases.ll", all_cases(".ll"))


@pytest.fixture
def source(tmp_path: Path) -> Path:
    return write(tmp_path / "source.c", all_cases(".c"))


@each_version(19, 22, 23)
@each_selector
def test_each_fails_unguarded(tmp_path: Path, version: int, selector: str) -> None:
    for suffix, command in ((".ll", backend(version, selector)), (".c", clang(version, selector))):
        for name in fails_on(version, selector, suffix):
            result = attempt(*command, CASES / ROWS[name]["file"], "-o", tmp_path / "out.o")
            assert re.search("Running pass 'Machine code sinking'|After Machine code sinking", result.stderr), name
    assert fails_on(version, selector, ".ll")


@each_version()
def test_wrong_code_is_silent_unguarded(tmp_path: Path, version: int) -> None:
    command = [word for word in llc(version, "g") if word != "-verify-machineinstrs"]
    run(*command, CASES / ROWS["case_26"]["file"], "-o", tmp_path / "wrong.o")
    assert results_of(tmp_path, [tmp_path / "wrong.o"], ["f"])["f"] != EXPECTED["case_26"]


@each_version()
@each_selector
@pytest.mark.parametrize("method", ["hook", "option"])
def test_plugin(tmp_path: Path, ir: Path, source: Path, version: int, selector: str, method: str) -> None:
    objects = [tmp_path / "ir.o", tmp_path / "c.o"]
    env = {"MEMREEL_GUARD_METHOD": method}
    run(*llc(version, selector), f"-load={plugin(version)}", ir, "-o", objects[0], variables=env)
    run(*clang(version, selector), "-g", f"-fpass-plugin={plugin(version)}", source, "-o", objects[1], variables=env)
    assert results_of(tmp_path, objects, list(ROWS)) == EXPECTED


@each_version(19, 22, 23)
@pytest.mark.parametrize("optimised", ["before", "afterwards"])
def test_fix(tmp_path: Path, ir: Path, source: Path, version: int, optimised: str) -> None:
    late = ["-Xclang", "-disable-llvm-passes"] if optimised == "afterwards" else []
    run(*clang(version), "-g", "-S", "-emit-llvm", *late, source, "-o", tmp_path / "source.ll")
    for name in (ir.stem, "source"):
        run(GUARD, "fix", "--no-verify", tmp_path / f"{name}.ll", "-o", tmp_path / f"{name}.fixed.ll")
    for selector in "sg":
        objects = [tmp_path / f"{name}.o" for name in (ir.stem, "source")]
        for output in objects:
            run(*(clang if late else backend)(version, selector), output.with_suffix(".fixed.ll"), "-o", output)
        assert results_of(tmp_path, objects, list(ROWS)) == EXPECTED, selector


@each_version()
@each_selector
def test_check_finds_exactly_the_failing_cases(ir: Path, version: int, selector: str) -> None:
    found = guard_json("check", ir, "--as-is", f"--llvm={version}", f"-global-isel={int(selector == 'g')}")
    assert found["functions"] == fails_on(version, selector, ".ll")


@each_version()
def test_double_to_shift_mends_only_some(tmp_path: Path, ir: Path, version: int) -> None:
    run(f"opt-{version}", f"-load-pass-plugin={plugin(version)}", "-passes=double-to-shift", f"-mtriple={TRIPLE}", ir,
        "-o", tmp_path / "shifted.bc")
    left = guard_json("check", tmp_path / "shifted.bc", "--as-is", f"--llvm={version}")["functions"]
    assert "case_05" in left
    assert not [name for name in left if ROWS[name]["fixed_by_shl"] == "y"]
