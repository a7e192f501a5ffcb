import json
import shutil
from pathlib import Path
from typing import Any

import pytest

from install_support import as_newcomer
from support import run


def newest(prefix: Path) -> int:
    return max(int(path.stem.removeprefix("tracer-")) for path in prefix.glob("lib/memreel/tracer-*.so"))


def checks(prefix: Path, compiler: str | Path) -> Any:
    answer = json.loads(run(prefix / "bin" / "memreel", "doctor", "--json", "--compiler", compiler, status=1).stdout)
    assert not answer["ok"]
    return answer["checks"]


def test_tries_each_clang_on_the_path(prefix: Path, area: Path) -> None:
    answer = json.loads(run("memreel", "doctor", "--json", **as_newcomer(prefix, area / "home")).stdout)
    working = {(check["version"].split(".")[0], check["language"]) for check in answer["checks"]
               if check["status"] == "works" and check["language"] != "Rust"}
    assert answer["ok"] and answer["prefix"] == str(prefix)
    installed = [version for version in answer["llvm_versions"] if Path(f"/usr/bin/clang-{version}").exists()]
    assert working == {(str(version), language) for version in installed for language in ("C", "C++")} != set()


@pytest.mark.parametrize("compiler, problem", [("gcc", "it is not clang"), ("clang-absent", "install it")])
def test_explains_a_wrong_compiler(prefix: Path, compiler: str, problem: str) -> None:
    (check,) = checks(prefix, compiler)
    assert check["status"] == "fails" and problem in check["problem"]


@pytest.mark.parametrize("flag, step, problem", [
    ("-nostdlibinc", "compile", "development files are missing"),
    ("-Xclang -mllvm -Xclang -memreel-skip=note", "replay", "shows 0 of the program's 100 stores"),
    ("-Wl,--dynamic-linker=/absent", "record", "checkup"),
])
def test_names_the_step_that_a_bent_compiler_fails(prefix: Path, tmp_path: Path, flag: str, step: str,
                                                   problem: str) -> None:
    clang = tmp_path / "clang"
    clang.write_text(f'#!/bin/sh\ncase "$*" in *checkup*) set -- "$@" {flag};; esac\n'
                     f'exec clang-{newest(prefix)} "$@"\n')
    clang.chmod(0o755)
    assert [(check["step"], problem in check["problem"]) for check in checks(prefix, clang)] == [(step, True)] * 2


def test_explains_a_damaged_installation(prefix: Path, tmp_path: Path) -> None:
    copy = shutil.copytree(prefix, tmp_path / "prefix", symlinks=True, ignore=shutil.ignore_patterns("share", "*.a"))
    (copy / "lib" / "memreel" / f"tracer-{newest(prefix)}.so").write_text("damaged")
    text = run(copy / "bin" / "memreel", "doctor", "--compiler", f"clang-{newest(prefix)}", status=1).stdout
    assert "fails to compile: memreel's plugin does not fit" in text and text.endswith("2 of 2 checks failed\n")


def test_says_what_to_install_when_there_is_no_compiler(prefix: Path) -> None:
    text = run(prefix / "bin" / "memreel", "doctor", status=1, env={"PATH": str(prefix / "bin")}).stdout
    assert f"install clang-{newest(prefix)}" in text
