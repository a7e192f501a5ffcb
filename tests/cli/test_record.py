import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from cli_support import counter_values, info, one_to
from support import MEMREEL, TIMEOUT, Word, assert_one_line, compile_program, dump, memreel, record


@contextmanager
def recording(trace: Path, *words: Word) -> Iterator[subprocess.Popen[str]]:
    """Yields once the program has said something. It has a process group of its own, as under a shell."""
    pipe = subprocess.PIPE
    with subprocess.Popen([MEMREEL, "record", "-o", trace, *words], stdin=pipe, stdout=pipe, stderr=pipe, text=True,
                          start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
                          ) as process:
        assert process.stdout and process.stdout.readline()
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_leaves_the_streams_and_the_status_to_the_command(steps: Path, tmp_path: Path) -> None:
    result = memreel("record", "--", "sh", "-c", 'cat; "$0" count=3 say=hello exit=7', steps,
                     status=7, input="typed\n", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("typed\nhello\n", "")
    trace = tmp_path / "trace.reel"
    assert list(tmp_path.iterdir()) == [trace]
    assert trace.stat().st_mode & 0o777 == 0o600
    assert counter_values(trace) == one_to(3)
    assert info(trace)["exit_status"] == 7


def test_records_every_process_under_the_command(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, "sh", "-c", 'for i in $(seq 30); do "$0" count=2 & done; wait', steps)
    summary = info(trace)
    assert summary["complete"] and summary["threads"] == len(summary["processes"]) == 30
    assert counter_values(trace, "--pid", str(summary["processes"][9]["pid"])) == one_to(2)


def test_many_short_threads(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, steps, "short-threads=5000")
    summary = info(trace)
    assert summary["complete"] and summary["threads"] == 5001
    assert counter_values(trace) == one_to(5000)


def test_a_crash_keeps_all_before_it(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, steps, "count=5", "crash=24", status=128 + signal.SIGSEGV)
    assert counter_values(trace) == one_to(5)
    thread = info(trace)["processes"][0]["threads"][0]
    assert (thread["ending"], thread["signal"], thread["fault_addr"]) == ("fault", signal.SIGSEGV, "0x18")
    assert "SIGSEGV on an access to 0x18" in memreel("info", trace).stdout


@pytest.mark.parametrize("words, status, phrases", [
    (["true"], 125, ["true", "memreel-cc"]),
    (["no-such-command"], 127, ["no-such-command", "PATH"]),
    (["/dev/null"], 126, ["/dev/null", "executable"]),
    ([], 125, ["no command", "--help"]),
    (["--colour", "--", "true"], 125, ["--colour"]),
    (["--last", "lots", "true"], 125, ["--last", "lots", "100M"]),
    (["--last", "1M", "--max-size", "1M", "true"], 125, ["only one"]),
])
def test_a_failed_recording_keeps_the_earlier_trace(trace: Path, words: list[str], status: int,
                                                    phrases: list[str]) -> None:
    trace.write_text("earlier")
    assert_one_line(memreel("record", "-o", trace, *words, status=status), *phrases)
    assert trace.read_text() == "earlier"
    assert list(trace.parent.iterdir()) == [trace]


@pytest.mark.parametrize("name", ["missing/trace.reel", "."])
def test_an_unwritable_path_is_refused_before_the_command_runs(steps: Path, tmp_path: Path, name: str) -> None:
    assert_one_line(memreel("record", "-o", tmp_path / name, steps, "say=ran", status=125), "cannot write", "-o")


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_leaves_a_whole_trace(steps: Path, trace: Path, send: Callable[[int, int], None],
                                           number: int) -> None:
    with recording(trace, steps, "count=100", "say=ready", "wait") as process:
        send(process.pid, number)
        assert process.wait(TIMEOUT) == 128 + number
    assert info(trace)["complete"]
    assert counter_values(trace) == one_to(100)


@pytest.mark.parametrize("options", [[], ["--last", "200K"]])
def test_the_program_outlives_a_killed_recorder(steps: Path, trace: Path, options: list[str]) -> None:
    with recording(trace, *options, steps, "scatter=1000000", "say=ready", "wait", "scatter=1000000",
                   "say=done") as process:
        wait_until(lambda: info(trace)["accesses"] > 0)
        process.kill()
        assert process.communicate("\n", TIMEOUT)[0] == "done\n"
    summary = info(trace)
    assert summary["accesses"] > 0 and not summary["failures"]
    assert not summary["complete"] and "cut short" in summary["gaps"][0]


def test_the_program_outlives_a_full_disk(steps: Path, trace: Path) -> None:
    limit = 3 << 20
    result = memreel("record", "-o", trace, steps, "scatter=3000000", "say=done", status=125,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert result.stdout == "done\n" and "cut short" in result.stderr
    summary = info(trace)
    assert summary["file_bytes"] > limit * 0.9 and summary["accesses"] > 0 and not summary["failures"]
    assert "cut short" in summary["gaps"][0]


@pytest.mark.parametrize("kibibytes", [64, 1000])
def test_max_size_keeps_the_start(steps: Path, trace: Path, kibibytes: int) -> None:
    result = memreel("record", "-o", trace, "--max-size", f"{kibibytes}K", steps, "count=4", "scatter=1000000",
                     "exit=3", status=3)
    assert "--max-size" in result.stderr
    assert kibibytes << 9 < trace.stat().st_size <= kibibytes << 10
    assert counter_values(trace) == one_to(4)
    assert not info(trace)["complete"]
    memreel("verify", trace)


def test_last_keeps_the_end_and_the_live_blocks(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, "--last", "128K", steps, "count=4", "allocate=1000000000", "churn=500000",
            "scatter=100000", "mark=end", "count=2")
    assert 64 << 10 < trace.stat().st_size <= 128 << 10
    assert counter_values(trace) == [5, 6]
    summary = info(trace)
    assert summary["gaps"] == ["Only the end of the run was kept, by --last."] and summary["only_end"]
    assert summary["heap"]["allocations"] < 10 and summary["heap"]["allocated_bytes"] >= 1000000000
    assert [mark["name"] for mark in summary["marks"]] == ["end"]
    assert dump(trace, "--function", "scatter", "--stack")[0]["stack"][-1]["function"] == "main"


def test_last_with_threads(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, "--last", "32K", steps, "scatter=200000", "four-threads=20000", "count=1")
    assert counter_values(trace)[-1] == 80001
    assert len(info(trace)["gaps"]) == 1 and not info(trace)["failures"]


def test_paused_records_from_where_the_program_starts(steps: Path, trace: Path) -> None:
    memreel("record", "-o", trace, "--paused", steps, "count=3", "start", "count=2")
    assert counter_values(trace) == [4, 5]
    assert info(trace)["started_paused"]


@pytest.mark.parametrize("interrupt", [False, True])
def test_waits_for_a_daemon_until_it_ends_or_an_interrupt(steps: Path, trace: Path, interrupt: bool) -> None:
    with recording(trace, steps, "daemon", "count=2", "say=ready", "wait", "count=1", "say=done") as process:
        assert process.stderr and "Ctrl-C" in process.stderr.readline()
        if interrupt:
            process.send_signal(signal.SIGINT)
            process.wait(TIMEOUT)
        assert process.communicate("\n", TIMEOUT)[0] == "done\n" and process.returncode == 0
    assert counter_values(trace) == one_to(2 if interrupt else 3)
    assert info(trace)["complete"] != interrupt
    memreel("verify", trace)


def test_only_the_owner_can_open_the_buffers(steps: Path, trace: Path) -> None:
    result = memreel("record", "-o", trace, "sh", "-c", '"$0"; stat -Lc %a "${MEMREEL_SESSION#*:}"', steps)
    assert result.stdout == "600\n"


def test_only_an_epoch_with_a_costly_start_runs_long(tmp_path: Path) -> None:
    program = compile_program(Path(__file__).parent / "programs" / "epoch_lengths.c", tmp_path / "program")
    assert info(record(program, "large-array"))["epochs"] == 1
    assert info(record(program))["epochs"] > 1
