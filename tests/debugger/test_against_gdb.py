"""gdb is the oracle: it runs the same program, built by plain clang."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from debugger_support import HERE, PROGRAMS, debug, line_shown
from support import LLVM_VERSIONS, compile_program, record, require, run

ORACLE = PROGRAMS / "oracle.c"
Frames = list[dict[str, Any]]


def ask_gdb(program: Path, stops: int, **variables: str) -> list[Frames]:
    require("gdb")
    answers = program.with_suffix(".json")
    run("gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", "-x", HERE / "gdb_oracle.py", program,
        variables={"ORACLE_FILE": str(answers), "ORACLE_STOPS": str(stops), **variables})
    found: list[Frames] = json.loads(answers.read_text())
    return found


def build_both(work: Path, source: Path, *flags: str) -> tuple[Path, Path]:
    """The plain program, and a trace of the traced one."""
    run(f"clang-{LLVM_VERSIONS[0]}", "-g", "-w", source, *flags, "-o", work / "plain")
    return work / "plain", record(compile_program(source, work / "traced", "-w", *flags))


def frames_in(backtrace: str) -> Frames:
    """From `backtrace full`."""
    frames = []
    for text in re.split(r"^#\d+ +", backtrace, flags=re.MULTILINE)[1:]:
        heading, *lines = text.splitlines()
        pairs = [re.findall(r"^ +(\w+) = (-?\d+|<unseen>|<optimised out>)$", line) for line in lines]
        pairs.append(re.findall(r"[( ](\w+)=(-?\d+|<unseen>|<optimised out>)(?=[,)])", heading))
        values = {name: value for found in reversed(pairs) for name, value in found}
        frames.append({"function": heading.split(" (")[0], "line": int(heading.rsplit(":", 1)[1]),
                       "integers": {name: None if value[0] == "<" else int(value) for name, value in values.items()}})
    return frames


@dataclass
class Tally:
    variables: int = 0
    known_to_gdb: int = 0
    known_to_memreel: int = 0

    def compare(self, ours: dict[str, Any], theirs: dict[str, Any], unoptimised: dict[str, Any] | None = None) -> None:
        """Optimised code may mislead gdb. A value may differ from its only by being what it gives at -O0."""
        assert ours["function"] == theirs["function"]
        for name, expected in theirs["integers"].items():
            value = ours["integers"].get(name)
            assert value is None or expected is None or value == expected or (
                unoptimised and value == unoptimised["integers"][name]), (name, ours, theirs)
            self.variables += 1
            self.known_to_gdb += expected is not None
            self.known_to_memreel += value is not None


def check_steps(plain: Path, trace: Path, steps: int) -> None:
    stops = ask_gdb(plain, steps)
    said = debug(trace, "start", *["backtrace full 1", "step"] * len(stops))
    assert [line_shown(text) for text in said[0:-1:2]] == [frames[0]["line"] for frames in stops]
    tally = Tally()
    for backtrace, frames in zip(said[1::2], stops):
        tally.compare(frames_in(backtrace.replace("(more frames follow)\n", ""))[0], frames[0])
    # gdb also shows whatever a variable holds before it is first set.
    assert len(stops) > 20 and tally.known_to_memreel > tally.variables / 2


def test_lines_and_values_at_o0(tmp_path: Path) -> None:
    check_steps(*build_both(tmp_path, ORACLE, "-O0"), 1000)


@pytest.mark.parametrize("seed", [3, 8])
def test_lines_and_values_of_random_programs_at_o0(tmp_path: Path, seed: int) -> None:
    require("csmith")
    source = tmp_path / "random.c"
    run("csmith", "--seed", seed, "--max-funcs", 3, "--max-block-depth", 3, "--max-expr-complexity", 3,
        "--no-safe-math", "--no-divs", "--max-array-dim", 1, "--no-checksum", "--output", source, cwd=tmp_path)
    headers = tmp_path / "csmith"  # stepping passes over what lies in /usr/include, and gdb's does not
    headers.symlink_to("/usr/include/csmith")
    check_steps(*build_both(tmp_path, source, "-O0", f"-I{headers}"), 300)


def compare_callers(unoptimised: Path, plain: Path, trace: Path, function: str, stops: int, every: int = 1) -> Tally:
    """Callers stand at a call, which is the same point of the program for both debuggers."""
    expected = ask_gdb(plain, stops, ORACLE_BREAK=function, ORACLE_EVERY=str(every))
    truths = ask_gdb(unoptimised, stops, ORACLE_BREAK=function, ORACLE_EVERY=str(every))
    said = debug(trace, f"break {function}", "continue", *["backtrace full", f"continue {every}"] * len(expected))
    tally = Tally()
    for backtrace, theirs, truth in zip(said[2::2], expected, truths, strict=True):
        ours = frames_in(backtrace)
        assert [frame["function"] for frame in ours] == [frame["function"] for frame in theirs]
        for own, other, at_o0 in zip(ours[1:], theirs[1:], truth[1:], strict=True):
            tally.compare(own, other, at_o0)
    return tally


def test_no_value_is_wrong_at_o2_and_no_fewer_are_known(tmp_path: Path) -> None:
    run(f"clang-{LLVM_VERSIONS[0]}", "-g", ORACLE, "-o", tmp_path / "unoptimised")
    plain, trace = build_both(tmp_path, ORACLE, "-O2", "-fno-optimize-sibling-calls")
    tally = compare_callers(tmp_path / "unoptimised", plain, trace, "probe", 100)
    assert tally.known_to_memreel >= tally.known_to_gdb > 20
