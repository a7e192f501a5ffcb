"""Whichever system calls of the runtime fail, the program runs as it would, and its trace is right or has a gap."""

import errno
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from confined_support import counted, gaps
from support import BUILD, Result, memreel, run

SABOTEUR = BUILD / "tests" / "confined" / "failing-calls"
STEPS = ["handle", "count=60", "thread=60", "raise", "thread=60", "count=1"]
TOTAL = 182
NEVER = 1 << 30

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="failing-calls is written for x86-64")


def record_failing(program: Path, trace: Path, first: int, last: int, error: int, steps: list[str]) -> Result:
    trace.unlink(missing_ok=True)
    return memreel("record", "-o", trace, "--epoch-ticks", 200, SABOTEUR, first, last, error, program, *steps,
                   status=(0, 125))


def is_whole(result: Result, trace: Path, total: int) -> bool:
    """Checks that it is right as far as it goes, and that it has a gap unless it is whole."""
    if result.returncode != 0:
        assert len(result.stderr.splitlines()) == 1 and "nothing was recorded" in result.stderr
        return False
    values = counted(trace)
    assert values == sorted(set(values))
    assert gaps(trace) or values == list(range(total))
    return len(values) == total


def test_each_call_fails_in_turn(confined: Path, trace: Path) -> None:
    steps = [*STEPS, "fork", "count=3"]
    calls = int(record_failing(confined, trace, NEVER, NEVER, 0, steps).stdout)

    def stays_whole(call: int) -> bool:
        own = trace.with_name(f"{call}.reel")
        return is_whole(record_failing(confined, own, call, call, errno.ENOMEM, steps), own, TOTAL + 3)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        whole = sum(pool.map(stays_whole, range(calls)))
    assert calls > 100 and calls * 0.9 < whole < calls


def test_every_call_fails_from_some_point_on(confined: Path, trace: Path) -> None:
    calls = int(record_failing(confined, trace, NEVER, NEVER, 0, STEPS).stdout)
    outcomes = {is_whole(record_failing(confined, trace, call, NEVER, errno.EPERM, STEPS), trace, TOTAL)
                for call in range(0, calls, 7)}
    assert outcomes == {False, True}


def test_outside_a_recording_the_runtime_makes_no_call(confined: Path) -> None:
    steps = [*STEPS, "limit-as=1000", "deny=kill:mincore", "allocate=1", "fork", "launch=execve", "count=1"]
    assert run(SABOTEUR, NEVER, NEVER, 0, confined, *steps).stdout == "0\n"
