"""Under a sanitizer, every reading command finds no fault in itself, and answers as the ordinary build does."""

import re
import shlex
from pathlib import Path

import pytest

from support import compile_program, memreel, record, run

HERE = Path(__file__).resolve().parent
FOUND_A_FAULT = 99
SETTINGS = {f"{name}SAN_OPTIONS": f"exitcode={FOUND_A_FAULT}:halt_on_error=1:print_stacktrace=1"
            for name in ("A", "UB", "T")}
SHAPE = "--l1 1K,2,64 --l2 4K,4,64 --ll 16K,8,64"
# The arguments after the trace. A command that is not listed is run with none.
ARGUMENTS = {
    "dump": ["", "--json --stack --thread 2", "--address ledger --writes", "--format log --from threads"],
    "export": [f"--format {name} -o out" for name in ("din", "lackey", "callgrind", "dhat", "gem5")]
    + [f"--format {name} -o {name}" for name in ("champsim", "drmemtrace", "parquet")]
    + [f"--format {name} --after-cache {SHAPE} -o out" for name in ("ramulator2", "dramsim3")],
    "who": ["ledger --index never", "ledger.next->owner --index always", "racing --at threads --json"],
    "history": ["ledger.balance", "racing --json"],
    "show": ["ledger", "*ledger.next --json"],
    "origin": ["ledger.balance", "racing[0] --json"],
    "find": ["42", "owner"],
    "diff": ["other.reel", "other.reel --addresses"],
    "print": ["work id rounds ledger"],
    "calls": ["", "work"],
    "compare": ["other.reel"],
    "top": ["", "--by object --json"],
    "cache": [f"{SHAPE} --causes"],
    "layout": [SHAPE],
    "report": [f"{SHAPE} -o out"],
}
DEBUGGER_INPUT = "break work\ncontinue\nnext\nnext\ninfo locals\nwatch ledger.balance\ncontinue\nreverse-step\nbt\n"

pytestmark = pytest.mark.only_with("--sanitized")


def reading_commands() -> list[str]:
    """From --help, so that a new command cannot go untested."""
    groups = re.findall(r"^(?:Read|Debug|Analyse):\n((?:  .*\n)+)", memreel("--help").stdout, re.MULTILINE)
    names = re.findall(r"^  (\w+)", "".join(groups), re.MULTILINE)
    assert set(ARGUMENTS) <= set(names)
    return [f"{name} {arguments}" for name in [*names, "overhead"] for arguments in ARGUMENTS.get(name, [""])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Short epochs give every thread of the reader something to do."""
    folder = tmp_path_factory.mktemp("traces")
    program = compile_program(HERE / "workload.cpp", folder / "workload")
    record(program, trace=folder / "other.reel", flags=["--epoch-ticks", 2000])
    trace = record(program, "crash", trace=folder / "whole.reel", flags=["--epoch-ticks", 1000], status=128 + 11)
    damaged = bytearray(trace.read_bytes()[:-200])
    damaged[len(damaged) * 3 // 4] ^= 0xff
    (folder / "damaged.reel").write_bytes(damaged)
    return folder


@pytest.mark.parametrize("trace, interprets", [("whole.reel", False), ("damaged.reel", True)])
@pytest.mark.parametrize("command", reading_commands())
def test_command(request: pytest.FixtureRequest, folder: Path, command: str, trace: str, interprets: bool) -> None:
    name, *arguments = shlex.split(command)
    words = [name, trace, *arguments, *(["--jobs", "3"] if "--jobs" in memreel(name, "--help").stdout else [])]
    variables = SETTINGS | ({"MEMREEL_INTERPRET": "1"} if interprets else {})
    sanitized = run(request.config.getoption("--sanitized"), *words, cwd=folder, variables=variables,
                    input=DEBUGGER_INPUT, status=(0, 1) if trace == "whole.reel" else (0, 1, 2))
    ordinary = memreel(*words, cwd=folder, input=DEBUGGER_INPUT, status=sanitized.returncode)
    assert sanitized.stdout == ordinary.stdout
