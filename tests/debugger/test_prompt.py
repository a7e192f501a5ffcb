"""Moving about a recording with `memreel debug`."""

import os
import pty
import random
import re
import select
import subprocess
from pathlib import Path

import pytest

from debugger_support import PROGRAMS, debug, line_shown, without_addresses
from support import MEMREEL, line_of, memreel, record

VALUES = PROGRAMS / "values.c"
FLOW = PROGRAMS / "flow.cpp"
WHERE_AM_I = ("info position", "backtrace full")


def test_breakpoints_work_both_ways(values: Path) -> None:
    line = line_of(VALUES, "// each pass")
    said = debug(values, f"b {line} if index % 2", "c", "p index", "c 2", "p index", "rc", "p index", "c 2", "d", "rc")
    assert line_shown(said[1]) == line and "Breakpoint 1, sumUpTo (count=6)" in said[1]
    assert [said[2], said[4], said[6]] == ["$1 = 1\n", "$2 = 5\n", "$3 = 3\n"]
    assert "SIGABRT" in said[7] and "start of the recording" in said[9]


def test_a_watchpoint_finds_the_last_change(values: Path) -> None:
    said = debug(values, "continue", "watch ((struct Pair *)all)->right", "reverse-continue")[-1]
    assert "Old value = <unseen>\nNew value = -2\n" in said and line_shown(said) == line_of(VALUES, "// sets right")


def test_finish_gives_the_result_and_its_reverse_the_call(values: Path) -> None:
    said = debug(values, "tbreak fibonacci if n == 3", "continue", "finish", "reverse-finish")
    assert said[2].startswith("fibonacci (n=4)") and said[2].endswith("Value returned is $1 = 2\n")
    assert said[3].startswith("main (") and line_shown(said[3]) == line_of(VALUES, "scaled(fibonacci(")


def test_next_passes_over_calls_but_not_over_their_breakpoints(flow: Path) -> None:
    line = line_of(FLOW, "// recurses")
    said = debug(flow, f"advance {line}", "next", "reverse-next", "break depthOf if levels == 1", "next")
    assert line_shown(said[1]) > line and line_shown(said[2]) == line
    assert "depthOf (levels=1)" in said[4]


def test_threads_wait_where_they_are(flow: Path) -> None:
    said = debug(flow, f"break {line_of(FLOW, '// works')} if counter == 20", "continue", "thread 1", "print counter")
    assert re.match("Thread [23] hit Breakpoint 1, work", said[1])
    assert "#0  main (" in said[2] and said[3] == "$1 = 20\n"


@pytest.mark.parametrize("epoch_ticks", [7, 1 << 24])
def test_n_steps_back_undo_n_steps(flow_program: Path, tmp_path: Path, epoch_ticks: int) -> None:
    trace = record(flow_program, trace=tmp_path / "flow.reel", flags=["--epoch-ticks", epoch_ticks])
    chance = random.Random(epoch_ticks)
    for start in ("start", "advance work", "advance handle"):
        walk = debug(trace, start, *["step"] * 150)
        lines = next(count for count, said in enumerate(walk) if "the end of thread" in said)
        assert lines > 30 or start != "start"
        for _ in range(2):
            skipped = chance.randrange(lines)
            steps = chance.randrange(lines - skipped)
            said = debug(trace, start, f"step {skipped}", *WHERE_AM_I,
                         f"step {steps}", f"reverse-step {steps}", *WHERE_AM_I)
            assert said[2:4] == said[6:8], (start, skipped, steps)


def test_epochs_change_no_line_and_no_value(flow_program: Path, tmp_path: Path) -> None:
    def walk(epoch_ticks: int) -> list[str]:
        trace = record(flow_program, trace=tmp_path / f"{epoch_ticks}.reel", flags=["--epoch-ticks", epoch_ticks])
        return [without_addresses(said) for said in debug(trace, *["step", "backtrace"] * 70)]

    assert walk(5) == walk(1 << 24)


def test_a_script_may_be_saved_in_any_way_and_goes_on_after_an_error(values: Path) -> None:
    script = "\ufeffbreak fail\r\n\r\n# why\r\nfrobnicate\r\n c \r\n\r\np code"
    result = memreel("debug", values, input=script, status=2)
    assert result.stdout.endswith("$1 = 27\n") and "no command 'frobnicate'" in result.stderr


def test_a_terminal_has_completion_and_history(values: Path, tmp_path: Path) -> None:
    ours, theirs = pty.openpty()
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "dumb"}
    with subprocess.Popen([MEMREEL, "debug", values], stdin=theirs, stdout=theirs, stderr=theirs,
                          env=environment) as child:
        try:
            for keys, expected in (("", "(memreel "), ("cont\t\n", "SIGABRT"),
                                   ("p untou\t\n", "$1 = 77"), ("\x10\n", "$2 = 77")):
                os.write(ours, keys.encode())
                seen = ""
                while expected not in seen or not seen.endswith(") "):
                    assert select.select([ours], [], [], 60)[0], seen
                    seen += os.read(ours, 4096).decode()
            os.write(ours, b"quit\n")
            assert child.wait(60) == 0
        finally:
            child.kill()
            os.close(ours)
            os.close(theirs)
    assert "untouched" in (tmp_path / "memreel" / "history").read_text()
