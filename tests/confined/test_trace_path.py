"""A recording destroys no program, and its trace is not lost when its path is."""

import re
import shutil
from pathlib import Path

import pytest

from confined_support import assert_whole, counted, record_to
from support import MEMREEL, Result, answer, assert_one_line, memreel

# The recorder puts the trace at its path a moment after the first traced program has started.
WAIT_FOR_TRACE = 'while [ ! -e "$1" ]; do sleep 0.01; done'


def saved_elsewhere(result: Result) -> Path:
    found = re.search(r"the trace is in (.*)", result.stderr)
    assert found, result.stderr
    return Path(found[1])


@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_a_program_is_not_replaced(confined: Path, tmp_path: Path, launcher: list[str]) -> None:
    program = Path(shutil.copy(confined, tmp_path / "program"))
    assert_one_line(record_to(program, *launcher, program, "count=1", status=125), "is a program", "-o")
    assert program.read_bytes() == confined.read_bytes()


def test_a_script_is_not_replaced(tmp_path: Path) -> None:
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    assert_one_line(memreel("record", "-o", "script", "./script", cwd=tmp_path, status=125), "is a program")


@pytest.mark.parametrize("removal", ['rm "$1"', 'rm -r "${1%/*}"', 'echo other > "$1.new"; mv "$1.new" "$1"'])
def test_a_trace_whose_path_is_lost_is_saved_beside_it(confined: Path, tmp_path: Path, removal: str) -> None:
    trace = tmp_path / "build" / "trace.reel"
    trace.parent.mkdir()
    result = record_to(trace, "sh", "-c", f'"$0" count=2; {WAIT_FOR_TRACE}; {removal}; "$0" count=1', confined, trace)
    saved = saved_elsewhere(result)
    assert saved.parent == (trace.parent if trace.parent.exists() else tmp_path)
    assert counted(saved) == [0, 1, 0] and saved.stat().st_mode & 0o777 == 0o600
    assert not trace.exists() or trace.read_text() == "other\n"


@pytest.mark.parametrize("first", ['true', f'"$0" count=1; {WAIT_FOR_TRACE}'])
@pytest.mark.parametrize("options", [[], ["--last", "4K", "--epoch-ticks", "100"]])
def test_another_recording_keeps_the_path_that_it_took(confined: Path, trace: Path, first: str,
                                                       options: list[str]) -> None:
    result = record_to(trace, *options, "sh", "-c", f'{first}; "$2" record -o "$1" "$0" count=7; "$0" count=900',
                       confined, trace, MEMREEL)
    assert_whole(trace, 7)
    assert counted(saved_elsewhere(result))[-1] == 899
    assert len(list(trace.parent.iterdir())) == 2


def test_the_index_of_a_replaced_trace_goes_with_it(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "count=1")
    index = trace.with_name("trace.reel.index")
    index.write_text("values of the earlier run")
    record_to(trace, confined, "count=1")
    assert not index.exists()


def test_an_answer_says_that_last_has_dropped_a_thread(confined: Path, trace: Path) -> None:
    record_to(trace, "--last", "4K", "--epoch-ticks", 100, confined, "thread=1", "thread=1", "thread=1", "count=5000")
    assert len(answer("info", trace)["processes"][0]["threads"]) < 4
    assert "--last" in memreel("who", trace, "counter").stderr
