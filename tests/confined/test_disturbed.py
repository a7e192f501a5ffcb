"""Signals arrive as they would untraced, and neither they nor stray writes harm the trace."""

import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from confined_support import PROGRAMS, assert_one_gap, gaps, record_to
from support import MEMREEL, TIMEOUT, answer, compile_program, dump

PROGRESS_OFFSET = 64  # in format::StreamSlot


def as_timeout_does(pid: int, number: int) -> None:
    """The recorder then has the signal twice, and the command once."""
    os.kill(pid, number)
    os.killpg(pid, number)


@pytest.mark.parametrize("number, send", [
    (signal.SIGTERM, os.kill), (signal.SIGTERM, os.killpg), (signal.SIGTERM, as_timeout_does),
    (signal.SIGINT, os.kill), (signal.SIGUSR1, os.killpg), (signal.SIGALRM, os.kill), (signal.SIGRTMIN, os.killpg)])
def test_a_signal_arrives_once(disturbed: Path, trace: Path, number: int, send: Callable[[int, int], None]) -> None:
    # A shell starts its background jobs with SIGINT ignored.
    with subprocess.Popen([MEMREEL, "record", "-o", trace, disturbed, "count-signals", str(int(number))], text=True,
                          stdout=subprocess.PIPE, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) as process:
        assert process.stdout and process.stdout.readline() == "ready\n"
        send(process.pid, number)
        assert process.communicate(timeout=TIMEOUT)[0] == "1\n" and process.returncode == 0


def test_a_thread_parked_in_a_handler_holds_no_lock(disturbed: Path, trace: Path) -> None:
    record_to(trace, disturbed, "stop-the-world", int(signal.SIGUSR1))
    assert gaps(trace) == []
    by_main = dump(trace, "--function", "increment", "--writes", "--thread", 1)
    assert len(by_main) == 100


def test_an_atomic_whose_lock_was_taken_is_a_gap(disturbed: Path, trace: Path) -> None:
    record_to(trace, disturbed, "stop-the-world", int(signal.SIGSEGV))
    assert_one_gap(trace, "order of 1 atomic operation")


def test_a_dropped_heap_note_is_a_gap(disturbed: Path, trace: Path) -> None:
    record_to(trace, disturbed, "unseen-handler")
    assert_one_gap(trace, "allocations or releases")


def test_a_thread_ends_after_its_key_destructors(disturbed: Path, trace: Path) -> None:
    record_to(trace, disturbed, "key-destructor")
    summary = answer("info", trace)
    assert [thread["ending"] for thread in summary["processes"][0]["threads"]] == ["settled", "settled"]
    assert summary["uncertain"] == 0 and dump(trace, "--function", "dropKey", "--writes")


@pytest.mark.parametrize("direction", [1, -1])
def test_an_overflow_does_not_reach_the_runtime(disturbed: Path, trace: Path, direction: int) -> None:
    record_to(trace, disturbed, "overflow", direction, status=128 + signal.SIGSEGV)
    assert gaps(trace) == []
    writes = dump(trace, "--function", "overflowFrom", "--writes", "--to", "2:40")
    assert len(writes) >= 8 and answer("info", trace)["processes"][0]["threads"][1]["ending"] == "fault"


def test_a_stray_write_to_the_state_keeps_what_came_before(disturbed: Path, trace: Path) -> None:
    record_to(trace, disturbed, "hit-state", 0)
    assert gaps(trace) == [] and len(dump(trace, "--function", "hitState", "--writes")) == 4
    result = record_to(trace, disturbed, "hit-state", PROGRESS_OFFSET)
    assert "stray write" in result.stderr
    assert_one_gap(trace, "stray write")
    assert dump(trace, "--function", "hitState", "--writes")[0]["value"] == "0x7"


def test_an_overflow_of_a_global_does_not_reach_a_static_runtime(trace: Path) -> None:
    program = compile_program(PROGRAMS / "disturbed.c", trace.with_name("static"), "-static")
    record_to(trace, "--epoch-ticks", 500, program, "overflow-global", 2000)
    assert gaps(trace) == [] and len(dump(trace, "--function", "overflowGlobal", "--writes")) == 2000 + 1001
