"""Builds a test program, records it, and checks its trace.

A case is a file in cases/, or a folder there with a main file and a file `commands` that makes ./prog from $CC, $CXX,
$OPT and $PLAIN_CC, which does not instrument. The main file's first comment may have these lines:

    flags: ...    for the compiler, if the case is one file
    record: ...   options of `memreel record`
    status: N     the exit status, as a shell reports it
    needs: ...    x86_64; clang22; native, if it cannot run under an emulator
    also: ...     static, plain: further variants to run
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import pytest

from support import BUILD, LLVM_VERSIONS, MEMREEL, Word

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Case:
    name: str
    main: Path

    def setting(self, key: str) -> list[str]:
        return " ".join(re.findall(rf"^// {key}: (.*)$", self.main.read_text(), re.MULTILINE)).split()

    @property
    def status(self) -> int:
        return int((self.setting("status") or ["0"])[0])

    def commands(self) -> list[str]:
        if self.main.stem == "main":
            return (self.main.parent / "commands").read_text().splitlines()
        compiler = "$CXX -std=c++20" if self.main.suffix == ".cpp" else "$CC"
        return [f"{compiler} $OPT {self.main.name} -o prog {' '.join(self.setting('flags'))}"]


@dataclass(frozen=True)
class Variant:
    flags: str = "-O2"  # for both compilers
    tracing_flags: str = ""
    epoch_ticks: int = 0
    clang: Optional[str] = None
    launcher: tuple[str, ...] = ()
    traced: bool = True


def all_cases() -> list[Case]:
    return [
        Case(path.stem, next(path.glob("main.*")) if path.is_dir() else path)
        for path in sorted((HERE / "cases").iterdir())
    ]


def case_named(name: str) -> Case:
    return next(case for case in all_cases() if case.name == name)


def newest_clang() -> str:
    return f"clang-{LLVM_VERSIONS[0]}"


def run(command: list[Word], work: Path, status: int = 0, env: Optional[dict[str, str]] = None, stdin: str = "") -> str:
    """Returns what the command printed. Unlike `support.run`, it ends whatever that leaves running."""
    with subprocess.Popen(
        command, cwd=work, env={**os.environ, **(env or {})}, text=True, errors="replace", start_new_session=True,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as process:
        try:
            output, errors = process.communicate(stdin, TIMEOUT_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    actual = process.returncode if process.returncode >= 0 else 128 - process.returncode
    if actual != status:
        said = output[-1500:] + errors[-3000:]
        pytest.fail(f"{command} exited with {actual}, not {status}\n{said}", pytrace=False)
    return output


def build(case: Case, variant: Variant, work: Path) -> None:
    for source in case.main.parent.iterdir() if case.main.stem == "main" else [case.main]:
        shutil.copy(source, work)
    clang = variant.clang or newest_clang()
    compilers = (
        (f"{MEMREEL}-cc {variant.tracing_flags}", f"{MEMREEL}-c++ {variant.tracing_flags}")
        if variant.traced
        else (clang, f"{clang} --driver-mode=g++")
    )
    env = {
        "CC": compilers[0],
        "CXX": compilers[1],
        "PLAIN_CC": clang,
        "OPT": f"{variant.flags} -Wall -Wextra -Werror -Wno-unused-command-line-argument",
        "MEMREEL_CLANG": clang,
        "CPATH": f"{case.main.parent}:{HERE.parent.parent / 'include'}",
    }
    for line in case.commands():
        run(["sh", "-c", line], work, env=env)


def check_trace(expectations: str, work: Path) -> None:
    run([MEMREEL, "verify", "trace.reel"], work)
    run([str(BUILD / "tests" / "programs" / "check-trace"), "trace.reel"], work, stdin=expectations)


def check_case(case: Case, variant: Variant, work: Path) -> None:
    build(case, variant, work)
    command = [*variant.launcher, "./prog"]
    run(command, work, case.status)
    if variant.traced:
        options = case.setting("record")
        if variant.epoch_ticks and "--epoch-ticks" not in options:
            options += ["--epoch-ticks", str(variant.epoch_ticks)]
        check_trace(run([MEMREEL, "record", *options, "--", *command], work, case.status), work)
