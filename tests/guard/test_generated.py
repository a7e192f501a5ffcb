"""Generated cases against -O0. MEMREEL_GUARD_CASES and MEMREEL_GUARD_SEED choose how many, and which."""
import os
from collections.abc import Iterable
from pathlib import Path

import pytest

from guard_generator import PRELUDE, generate
from guard_tools import (GUARD, attempt, backend, clang, each_selector, each_version, guard_json, llc, plugin,
                         results_of, write)
from support import run

FUNCTIONS = generate(int(os.environ.get("MEMREEL_GUARD_SEED", 1)), int(os.environ.get("MEMREEL_GUARD_CASES", 200)))
NAMES = list(FUNCTIONS)


def module(path: Path, names: Iterable[str]) -> Path:
    return write(path, PRELUDE + "".join(FUNCTIONS[name] for name in names))


@pytest.fixture(scope="module")
def ir(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return module(tmp_path_factory.mktemp("generated") / "all.ll", NAMES)


@pytest.fixture(scope="module")
def fixed(ir: Path) -> Path:
    run(GUARD, "fix", ir, "-o", ir.with_name("fixed.ll"))
    return ir.with_name("fixed.ll")


def results(folder: Path, *command: object) -> dict[str, str]:
    run(*command, "-o", folder / "all.o")
    return results_of(folder, [folder / "all.o"], NAMES)


@pytest.fixture(scope="module")
def expected(ir: Path) -> dict[str, str]:
    reference = results(ir.parent, *[word.replace("-O2", "-O0") for word in llc(22, "s")], ir)
    assert not [name for name, line in reference.items() if line.endswith("faults=3f")], "a case never ran"
    return reference


@each_version()
@each_selector
def test_plugin(tmp_path: Path, ir: Path, expected: dict[str, str], version: int, selector: str) -> None:
    assert results(tmp_path, *llc(version, selector), f"-load={plugin(version)}", ir) == expected


@each_version(19, 22, 23)
@each_selector
def test_fix(tmp_path: Path, fixed: Path, expected: dict[str, str], version: int, selector: str) -> None:
    assert results(tmp_path, *backend(version, selector), fixed) == expected
    assert results(tmp_path, *clang(version, selector), fixed) == expected


@each_version()
@each_selector
def test_check_is_exact_and_the_rest_is_untouched(tmp_path: Path, ir: Path, version: int, selector: str) -> None:
    options = ["--as-is", f"--llvm={version}", f"-global-isel={int(selector == 'g')}"]
    flagged = guard_json("check", ir, *options)["functions"]
    assert len(flagged) > len(NAMES) / 10, "the generator hardly reaches the bug"
    for name in flagged[::5]:
        result = attempt(*llc(version, selector), module(tmp_path / "one.ll", [name]), "-o", tmp_path / "one.o")
        assert "Machine code sinking" in result.stderr, FUNCTIONS[name]

    rest = module(tmp_path / "rest.ll", sorted(set(NAMES) - set(flagged)))
    run(*llc(version, selector), rest, "-o", tmp_path / "plain.o")
    run(*llc(version, selector), f"-load={plugin(version)}", rest, "-o", tmp_path / "guarded.o")
    assert (tmp_path / "plain.o").read_bytes() == (tmp_path / "guarded.o").read_bytes()
