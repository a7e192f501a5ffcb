"""Builds and records programs, and compares what each reader replays with the log that the same run wrote."""

import filecmp
import itertools
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import pytest

import support
from support import BUILD, LLVM_VERSIONS, MEMREEL, PARTS, ROOT, Result, Word

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
RECIPE_TOOL = BUILD / "tests" / "exactness" / "recipe-tool"
LLVM = int(os.environ.get("MEMREEL_TEST_LLVM", LLVM_VERSIONS[0]))
TRACER = PARTS / f"tracer-{LLVM}.so"
LOG = "memory-traces.log"
READERS = {"native": {}, "interpreting": {"MEMREEL_INTERPRET": "1"}}
TINY_MIRROR = "--memreel-mirror=64"
COUNTING = ["-fsanitize-coverage=func,trace-loads,trace-stores", "-fno-sanitize-link-runtime"]  # with counters.c
TIMEOUT_SECONDS = 1200


@dataclass(frozen=True)
class Target:
    triple: str = "x86_64-unknown-linux-gnu"
    features: str = "+sse2"
    flags: tuple[str, ...] = ()
    launcher: tuple[str, ...] = ()

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86")

    def require(self) -> None:
        if self.launcher and not (shutil.which(self.launcher[0]) and (TRACER.parent / "aarch64").exists()):
            pytest.skip("qemu-user or the runtime for AArch64 is missing")
        if "-mavx2" in self.flags and not {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()):
            pytest.skip("this processor lacks AVX2 or FMA")


TARGETS = {
    "x86": Target(),
    "avx2": Target(features="+avx,+avx2,+fma", flags=("-mavx2", "-mfma")),
    "aarch64": Target("aarch64-unknown-linux-gnu", "+neon", ("--target=aarch64-linux-gnu",),
                      ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")),
}
# The levels at which whole programs are built.
LEVELS = {"O0": ("-O0", "x86"), "O2": ("-O2", "x86"), "O3avx2": ("-O3", "avx2"), "O2aarch64": ("-O2", "aarch64")}


def level_flags(level: str) -> list[str]:
    optimisation, target = LEVELS[level]
    TARGETS[target].require()
    return [optimisation, *TARGETS[target].flags]


def launcher_for(level: str) -> tuple[str, ...]:
    return TARGETS[LEVELS[level][1]].launcher


def attempt(work: Path, *command: Word, reader: str = "native", **options: Any) -> Result:
    options = {"status": None, "timeout": TIMEOUT_SECONDS, **options}
    return support.run(*command, cwd=work, variables={"MEMREEL_CLANG": f"clang-{LLVM}", **READERS[reader]}, **options)


def run(work: Path, *command: Word, reader: str = "native") -> str:
    return attempt(work, *command, reader=reader, status=0).stdout


def record(work: Path, *command: Word, epoch_ticks: int = 0) -> str:
    """Returns what the program printed."""
    return run(work, MEMREEL, "record", *(["--epoch-ticks", epoch_ticks] if epoch_ticks else []), "--", *command)


def verified(work: Path) -> dict[str, Any]:
    """What `verify` says of a trace that must be sound, with either reader."""
    native, interpreted = (
        json.loads(run(work, MEMREEL, "verify", "--json", "trace.reel", reader=reader)) for reader in READERS
    )
    assert native == interpreted
    assert native["ok"] and native["complete"] and native["accesses"] > 0 and native["uncertain"] == 0
    return native


def first_difference(logged: Path, replayed: Path) -> str:
    with logged.open() as left, replayed.open() as right:
        for number, (wanted, got) in enumerate(itertools.zip_longest(left, right), 1):
            if wanted != got:
                return f"line {number}: logged {wanted!r}, replayed {got!r}"
    return "no line differs"


def expect_replay_equals_log(work: Path, explain: Callable[[Path, Path], str] = first_difference) -> None:
    logged, replayed = work / LOG, work / "replayed.log"
    assert logged.stat().st_size > 0
    for reader in READERS:
        with replayed.open("w") as output:
            dump = attempt(work, MEMREEL, "dump", "--format", "log", "trace.reel", reader=reader, stdout=output)
        filecmp.clear_cache()
        if dump.returncode != 0 or not filecmp.cmp(logged, replayed, shallow=False):
            pytest.fail(f"the {reader} reader, in {work}: {dump.stderr}\n{explain(logged, replayed)}", pytrace=False)
    logged.unlink()
    replayed.unlink()


def opcodes() -> dict[str, int]:
    """Read from the format's header, so that a new opcode is missed by no test."""
    text = (ROOT / "src" / "format" / "recipe.h").read_text()
    members = re.sub(r"//.*", "", text.split("enum class Opcode : uint8_t {")[1].split("};")[0])
    numbers: dict[str, int] = {}
    number = -1
    for name, given in re.findall(r"(\w+)(?: = (\d+))?,", members):
        numbers[name] = number = int(given) if given else number + 1
    return numbers


def recipes(work: Path) -> dict[str, set[str]]:
    """The opcodes of each function in the trace."""
    names = {str(number): name for name, number in opcodes().items()}
    lines = (line.split() for line in run(work, RECIPE_TOOL, "list", "trace.reel").splitlines())
    return {function: {names[number] for number in numbers} for function, *numbers in lines}


def check_program(work: Path, arguments: list[object], command: list[object], output: str, *epoch_ticks: int) -> None:
    """Builds ./program in check mode, and runs it once for each length of epoch. Zero is the default."""
    run(work, compiler_for(arguments), "--memreel-check", *arguments, "-o", "program")
    for ticks in epoch_ticks:
        assert record(work, *command, epoch_ticks=ticks) == output
        expect_replay_equals_log(work)


def is_cxx(arguments: list[object]) -> bool:
    return any(str(argument).endswith(".cpp") for argument in arguments)


def compiler_for(arguments: list[object]) -> str:
    return f"{MEMREEL}-c++" if is_cxx(arguments) else f"{MEMREEL}-cc"


def untraced_output(work: Path, arguments: list[object], command: list[object]) -> str:
    run(work, f"clang++-{LLVM}" if is_cxx(arguments) else f"clang-{LLVM}", *arguments, "-o", "program")
    return run(work, *command)


def compile_ir(work: Path, target: Target, tracing_pass: str, level: str) -> None:
    """From cases.ll to cases.o. No optimiser runs, so the tracer sees each operation as it was written."""
    run(work, f"opt-{LLVM}", f"-load-pass-plugin={TRACER}", f"-passes={tracing_pass}", "cases.ll", "-o", "cases.bc")
    run(work, f"{MEMREEL}-cc", *target.flags, level, "-fPIE", "-Xclang", "-disable-llvm-passes", "-c", "cases.bc")
