"""Runs commands and says what they cost."""

import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path | int]


class BenchError(Exception):
    """Something that stops the benchmark, in words for its user."""


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, of the command and its children
    peak: int  # resident bytes
    output: str = ""


def resident_peak(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def accounted(command: Command, report: Path) -> Command:
    """`command` under GNU time, since a child of Python would start out with Python's memory as its peak."""
    return ["time", "-f", "%e %U %S %M", "-o", report, *command]


def read_account(report: Path) -> Cost:
    wall, user, system, kibibytes = report.read_text().split()[-4:]
    return Cost(float(wall), float(user) + float(system), int(kibibytes) * 1024)


def measure(command: Command, own_peak: bool = False, expected_status: int = 0) -> Cost:
    """Runs `command` in a fresh folder, which is then deleted with whatever the command wrote there.

    The peak is that of the largest process, or with `own_peak` that of the command without its children.
    """
    with tempfile.TemporaryDirectory(dir=".", prefix="run-") as name:
        folder = Path(name).resolve()
        words = [str(word) for word in (command if own_peak else accounted(command, folder / "account"))]
        with open(folder / "stdout", "w") as stdout, open(folder / "stderr", "w") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        peak = 0
        while own_peak and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, resident_peak(process.pid))
            time.sleep(0.005)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != expected_status:
            said = (folder / "stderr").read_text(errors="replace")[-2000:]
            raise BenchError(f"`{shlex.join(map(str, command))}` exited with {process.returncode}:\n{said}")
        peak = peak if own_peak else read_account(folder / "account").peak
        return Cost(wall, usage.ru_utime + usage.ru_stime, peak, (folder / "stdout").read_text())


def interleave(runs: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Takes turns, so that a slow spell of the machine hits all alike. Gives median times and the highest peak."""
    turns = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {
        name: Cost(
            statistics.median(turn[name].wall for turn in turns),
            statistics.median(turn[name].cpu for turn in turns),
            max(turn[name].peak for turn in turns),
            turns[-1][name].output,
        )
        for name in runs
    }
