"""A program that a traced one starts is recorded, or else is a gap."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from confined_support import assert_one_gap, assert_whole, counted, gaps, record_to
from support import MEMREEL, answer, memreel


@pytest.mark.parametrize("how", ["execve", "execle", "execlp", "execv", "posix_spawn", "system", "popen"])
@pytest.mark.parametrize("linking", ["confined", "public_confined"])
def test_an_emptied_environment_is_followed(request: pytest.FixtureRequest, trace: Path, how: str,
                                            linking: str) -> None:
    record_to(trace, request.getfixturevalue(linking), "clearenv", f"launch={how}", "count=3")
    assert_whole(trace, 3)


def test_a_crash_after_exec_as_another_user_is_recorded(public_confined: Path, trace: Path) -> None:
    record_to(trace, public_confined, "fork", "nobody", "launch=execve", "crash=24", status=128 + signal.SIGSEGV)
    assert gaps(trace) == []
    assert answer("info", trace)["processes"][-1]["threads"][0]["fault_addr"] == "0x18"


@pytest.mark.parametrize("steps", [["count=300"], ["thread=100", "fork", "count=200"], ["launch=execve", "count=300"]])
def test_a_new_pid_namespace_is_followed(confined: Path, trace: Path, steps: list[str]) -> None:
    record_to(trace, confined, "new-pids", "fork", *steps)
    assert_whole(trace, 300)
    pids = [process["pid"] for process in answer("info", trace)["processes"]]
    assert min(pids) > 2


def test_a_program_that_cannot_reach_the_recorder_is_a_gap(public_confined: Path, trace: Path) -> None:
    result = record_to(trace, public_confined, "count=1", "new-network", "nobody", "launch=execve", "count=1")
    assert_one_gap(trace, str(public_confined), "could not be reached")
    assert str(public_confined) in result.stderr


def test_a_launch_that_fails_is_no_gap(public_confined: Path, trace: Path) -> None:
    record_to(trace, public_confined, "count=1", "new-network", "nobody", "become", "/absent", status=3)
    assert_whole(trace, 1)


def test_a_child_that_cannot_learn_its_pid_is_a_gap(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "count=1", "new-pids", "deny=errno:openat,socket", "fork", "count=1")
    assert_one_gap(trace, "PID namespace")


@pytest.mark.parametrize("linking", ["confined", "public_confined"])
def test_a_program_behind_an_untraced_launcher_is_not_passed_over(request: pytest.FixtureRequest, trace: Path,
                                                                  linking: str) -> None:
    program = request.getfixturevalue(linking)
    record_to(trace, "sh", "-c", '"$0" count=1; env -i "$0" count=2; true', program)
    summary = answer("info", trace)
    # Whether it is a gap or only a doubt depends on whether this system lets the recorder watch.
    assert summary["may_lack_programs"] or (not summary["complete"] and str(program) in summary["gaps"][0])
    record_to(trace, "sh", "-c", '"$0" count=1; true', program)
    assert_whole(trace, 1)


def test_complete_claims_no_more_than_is_known(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "count=1", "become", "env", "-i", confined, "count=1")
    assert answer("info", trace)["may_lack_programs"]
    assert "as far as is known" in memreel("info", trace).stdout
    record_to(trace, confined, "count=1", "fork", "launch=execve", "count=1")
    assert not answer("info", trace)["may_lack_programs"]


def test_a_nested_recording_is_a_gap_in_the_outer_one(confined: Path, trace: Path) -> None:
    inner = trace.with_name("inner.reel")
    record_to(trace, "sh", "-c", '"$0" count=1; "$1" record -o "$2" "$0" count=2', confined, MEMREEL, inner)
    assert_one_gap(trace, "nested")
    assert_whole(inner, 2)


def test_a_program_that_gains_privileges_ignores_the_session(public_confined: Path, trace: Path) -> None:
    if os.geteuid() != 0:
        pytest.skip("only root can make a program that runs in another group")
    privileged = Path(shutil.copy(public_confined, trace.with_name("privileged")))
    os.chown(privileged, -1, 65534)
    privileged.chmod(0o2755)
    record_to(trace, public_confined, "count=1", "become", privileged, "count=5")
    assert counted(trace) == [0]
