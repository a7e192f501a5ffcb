"""Where the guard's tests find their programs, and how they run them."""
import functools
import json
import os
from pathlib import Path
from typing import Any

import pytest

from support import BIN, CONDA_TOOLS, PARTS, Result, Word, require, run

HERE = Path(__file__).resolve().parent
CASES = HERE / "cases"
GUARD = BIN / "memreel-guard"
CLANG_23 = CONDA_TOOLS / "clang-23/bin/clang-23"
TRIPLE = "aarch64-linux-gnu"
FOLD_OFF = "-aarch64-enable-sink-fold=false"

EXAMPLE = """define i64 @scaled(i64 %n) {
  %product = mul i64 2114293064, %n
  %low = and i64 %product, 4294967295
  %twice = add i64 %low, %low
  %p = inttoptr i64 %twice to ptr
  %word = load i32, ptr %p, align 4
  %result = zext i32 %word to i64
  ret i64 %result
}
"""

os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # names in a stack dump cost about a second


def plugin(version: int) -> Path:
    return PARTS / f"guard-{version}.so"


def needs(version: int) -> pytest.MarkDecorator:
    if version == 23:
        return pytest.mark.skipif(not CLANG_23.exists(), reason="no clang 23: run scripts/install-conda-tools")
    return pytest.mark.skipif(not plugin(version).exists(), reason=f"not built for LLVM {version}")


def each_version(*versions: int) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("version", [pytest.param(v, marks=needs(v)) for v in versions or (19, 22)])


each_selector = pytest.mark.parametrize("selector", ["s", "g"])


def attempt(*command: Word, **options: Any) -> Result:
    """For a command that may fail or crash, and then print anything."""
    return run(*command, status=None, errors="replace", **options)


def guard_json(subcommand: str, *arguments: Word) -> Any:
    result = attempt(GUARD, subcommand, "--json", *arguments)
    assert result.returncode in (0, 1) and result.stdout, result.stderr
    return json.loads(result.stdout)


def write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def script(path: Path, body: str) -> Path:
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path


def llc(version: int, selector: str) -> list[str]:
    """A command that compiles IR to an object at -O2, with the machine verifier."""
    return [f"llc-{version}", f"-mtriple={TRIPLE}", "-O2", "-filetype=obj", "-relocation-model=pic",
            "-verify-machineinstrs", f"-global-isel={int(selector == 'g')}"]


def clang(version: int, selector: str = "s") -> list[str]:
    """Likewise for C or IR, optimising first."""
    return [str(CLANG_23) if version == 23 else f"clang-{version}", f"--target={TRIPLE}", "-O2", "-c", "-w",
            "-fno-crash-diagnostics", "-mllvm", "-verify-machineinstrs", *(["-fglobal-isel"] * (selector == "g"))]


def backend(version: int, selector: str) -> list[str]:
    """Compiles IR as it stands. conda-forge has no llc 23."""
    return [*clang(23, selector), "-Xclang", "-disable-llvm-passes"] if version == 23 else llc(version, selector)


@functools.cache
def driver_object(folder: Path) -> Path:
    run("clang-22", f"--target={TRIPLE}", "-O1", "-c", HERE / "driver.c", "-o", folder / "driver.o")
    return folder / "driver.o"


def results_of(folder: Path, objects: list[Path], functions: list[str], *link_options: str,
               version: int = 22) -> dict[str, str]:
    """Runs each function under qemu, and returns what driver.c prints for it."""
    require("qemu-aarch64")
    table = write(folder / "table.s", ".data\n.globl cases\n.p2align 3\ncases:\n"
                  + "".join(f".quad {name}\n" for name in [*functions, "0"]))
    run(f"clang-{version}", f"--target={TRIPLE}", "-fuse-ld=lld", "-static-pie", driver_object(folder.parent), table,
        *objects, *link_options, "-o", folder / "program")
    return dict(zip(functions, run("qemu-aarch64", folder / "program").stdout.splitlines(), strict=True))
