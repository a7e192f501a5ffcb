"""Builds each program in each way once, and knows how to run it under each tool."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from catalog import FOLDER, Program
from measure import BenchError, Command, Cost, interleave, measure

SANITIZERS = {"asan": "address", "msan": "memory", "tsan": "thread"}
# The build that each way of running needs.
BUILD_FOR = {
    "untraced": "plain", "record": "record", "idle": "record",
    "cachegrind": "plain", "memcheck": "plain", "log": "log", "drmemtrace": "plain",
    **{name: name for name in SANITIZERS},
}


def require_same_output(what: str, untraced: Cost, traced: Cost) -> None:
    if traced.output != untraced.output:
        raise BenchError(f"{what} printed {traced.output!r}, but untraced it prints {untraced.output!r}")


class Workshop:
    """Keeps its files in the current directory."""

    def __init__(self, bin_folder: Path, rounds: int) -> None:
        self.bin_folder = bin_folder
        self.memreel = bin_folder / "memreel"
        self.rounds = rounds
        self.clang = os.environ.setdefault("MEMREEL_CLANG", "clang-22")
        self.trace = Path("trace.reel").resolve()
        self._compile_costs: dict[Path, Cost] = {}

    def executable(self, program: Program, build: str, rebuild: bool = False) -> Path:
        output = Path(f"{program.name}.{build}").resolve()
        inputs = [FOLDER / program.source, FOLDER / "common.h"]
        compiler: Command
        if build in ("record", "log"):
            wrapper = self.bin_folder / ("memreel-c++" if program.is_cxx else "memreel-cc")
            compiler = [wrapper, "--memreel-log"] if build == "log" else [wrapper]
            inputs += [wrapper, *self.bin_folder.parent.glob("lib/memreel/*.so")]
        else:
            compiler = [self.clang, "--driver-mode=g++" if program.is_cxx else "--driver-mode=gcc"]
            compiler = [*compiler, f"-fsanitize={SANITIZERS[build]}"] if build in SANITIZERS else compiler
        command = [*compiler, *program.compiler_arguments(), "-o", output]

        stamp = Path(f"{output}.stamp")
        state = repr((self.clang, command, sorted((str(path), path.stat().st_mtime_ns) for path in inputs)))
        if rebuild or not output.exists() or not stamp.exists() or stamp.read_text() != state:
            print(f"building {output.name}", file=sys.stderr, flush=True)
            self._compile_costs[output] = measure(command)
            stamp.write_text(state)
        return output

    def compile_cost(self, program: Program, build: str) -> Cost:
        """Always from this run, so that it can be compared with another."""
        output = self.executable(program, build)
        if output not in self._compile_costs:
            self.executable(program, build, rebuild=True)
        return self._compile_costs[output]

    def recording(self, command: Command) -> Command:
        return [self.memreel, "record", "-o", self.trace, "--", *command]

    def command(self, program: Program, way: str, arguments: Sequence[int]) -> Command:
        command: Command = [self.executable(program, BUILD_FOR[way]), *arguments]
        if way == "record":
            return self.recording(command)
        if way == "cachegrind":
            return ["valgrind", "--tool=cachegrind", "--cache-sim=yes", *command]
        if way == "memcheck":
            return ["valgrind", "--tool=memcheck", "--leak-check=full", *command]
        if way == "drmemtrace":
            # drrun finds its tools from the path that it was started by.
            return [shutil.which("drrun") or "drrun", "-t", "drmemtrace", "-offline", "--", *command]
        return command

    def compare(self, program: Program, ways: Sequence[str], arguments: Sequence[int]) -> dict[str, Cost]:
        """Runs the program untraced and in each of `ways`. The last recording stays in `self.trace`."""
        commands = {way: self.command(program, way, arguments) for way in ("untraced", *ways)}
        print(f"running {program.name}: {', '.join(commands)}", file=sys.stderr, flush=True)
        costs = interleave({way: partial(self._run, way, command) for way, command in commands.items()}, self.rounds)
        for way, cost in costs.items():
            require_same_output(f"{program.name} with {way}", costs["untraced"], cost)
        return costs

    def _run(self, way: str, command: Command) -> Cost:
        if way == "record":
            self.trace.unlink(missing_ok=True)  # so that freeing the last trace is not timed
        return measure(command)

    def accesses(self) -> int:
        info = json.loads(measure([self.memreel, "info", self.trace, "--json"]).output)
        if not info["complete"]:
            raise BenchError(f"the trace is not complete: {info['gaps'] + info['failures']}")
        return int(info["accesses"])

    def verification(self, jobs: int) -> Command:
        return [self.memreel, "verify", self.trace, "-j", jobs]

    def delivery_cost(self) -> Cost:
        """Of handing each access in turn, on one core, to a filter that none passes."""
        command: Command = [self.memreel, "dump", self.trace, "--no-names", "--address", "0x1:1", "-j", 1]
        return measure(command, expected_status=1)
