"""What every suite uses to compile, record and question programs as a user would.

    trace = record(compile_program(HERE / "programs" / "steps.c", tmp_path / "steps"), "an argument")
    assert answer("info", trace)["complete"]
"""

import json
import os
import resource
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MEMREEL_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
PARTS = BUILD / "lib" / "memreel"
MEMREEL = BIN / "memreel"
CONDA_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memreel"
# Those that have a tracer plugin, newest first.
LLVM_VERSIONS = sorted((int(path.stem.removeprefix("tracer-")) for path in PARTS.glob("tracer-*.so")), reverse=True)
# What the tests of an older LLVM use, unless MEMREEL_TEST_LLVM names another.
OLDER_LLVM = int(os.environ.get("MEMREEL_TEST_LLVM", LLVM_VERSIONS[-1]))
TIMEOUT = 300

Word = str | bytes | int | Path
Status = int | tuple[int, ...] | None
Result = subprocess.CompletedProcess[str]

# Many of the programs crash on purpose.
resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def run(*words: Word, status: Status = 0, variables: dict[str, str] | None = None, **options: Any) -> Result:
    """Fails the test unless the command ends with `status`, or one of several; None allows any.

    `variables` are added to the environment, and `options` go to `subprocess.run`. The output is decoded strictly, so
    each test also checks that it is UTF-8.
    """
    command = [str(word) if isinstance(word, int) else os.fsdecode(word) for word in words]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", "timeout": TIMEOUT, **options}
    options["env"] = options.get("env", os.environ) | (variables or {})
    result = subprocess.run(command, **options)
    if status is not None and result.returncode not in (status if isinstance(status, tuple) else (status,)):
        said = (result.stdout or "")[-2000:] + (result.stderr or "")[-4000:]
        raise AssertionError(f"{command} exited with {result.returncode}, not {status}\n{said}")
    return result


def memreel(*words: Word, **options: Any) -> Result:
    return run(MEMREEL, *words, **options)


def answer(*words: Word, **options: Any) -> Any:
    """What a command of memreel says with --json."""
    return json.loads(memreel(*words, "--json", **options).stdout)


def dump(trace: Path, *filters: Word, **options: Any) -> list[Any]:
    return [json.loads(line) for line in memreel("dump", trace, "--json", *filters, **options).stdout.splitlines()]


def compiler_for(source: Path) -> Path:
    return BIN / ("memreel-c++" if source.suffix == ".cpp" else "memreel-cc")


def compile_program(source: Path, program: Path, *flags: Word, **options: Any) -> Path:
    """At -O2, unless the flags name another level. They may name further sources and libraries too."""
    run(compiler_for(source), "-O2", "-pthread", source, *flags, "-o", program, **options)
    return program


def record(program: Path, *arguments: str, trace: Path | None = None, flags: Sequence[Word] = (),
           **options: Any) -> Path:
    """Returns the trace, by default named after the program and its arguments. `flags` go to `memreel record`."""
    trace = trace or program.with_name("-".join([program.name, *arguments]) + ".reel")
    memreel("record", "-o", trace, *flags, "--", program, *arguments, **options)
    return trace


def line_of(source: Path, text: str) -> int:
    """The number of the first line that holds the text."""
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)


def assert_one_line(result: Result, *phrases: str) -> None:
    """The command gave no answer, but one line of error that has all the phrases."""
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(phrase in result.stderr for phrase in phrases), result.stderr


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def require_llvm(version: int) -> None:
    if version not in LLVM_VERSIONS:
        pytest.skip(f"memreel was not built for LLVM {version}")
    if not shutil.which(f"clang-{version}"):
        os.environ["PATH"] += f":{CONDA_TOOLS / 'bin'}"
    require(f"clang-{version}")


def conda_tool(name: str, program: str) -> Path:
    """Skips the test if neither scripts/install-conda-tools nor the PATH has the program."""
    found = next(CONDA_TOOLS.glob(f"{name}-*/bin/{program}"), None) or shutil.which(program)
    if not found:
        pytest.skip(f"needs {program}: scripts/install-conda-tools {name}")
    return Path(found)
