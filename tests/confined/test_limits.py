"""The runtime's memory stays out of the program's locks and limits."""

import resource
from collections.abc import Callable
from pathlib import Path

import pytest

from confined_support import assert_one_gap, assert_whole, counted, record_to
from support import MEMREEL, assert_one_line, run

MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4


def limited(kind: int, soft_mebibytes: int, hard_mebibytes: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(kind, (soft_mebibytes << 20, hard_mebibytes << 20))


@pytest.mark.parametrize("flags", [MCL_CURRENT, MCL_FUTURE, MCL_CURRENT | MCL_FUTURE,
                                   MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT])
@pytest.mark.parametrize("user", [[], ["nobody"]])
def test_mlockall_locks_only_the_program(confined: Path, trace: Path, flags: int, user: list[str]) -> None:
    steps = ["limit-memlock=8", *user, f"mlockall={flags}", "thread=100", "count=100", "thread=100", "thread=100",
             "status=VmLck"]
    locked_kibibytes = int(record_to(trace, "--epoch-ticks", 100, confined, *steps).stdout)
    assert_whole(trace, 400)
    untraced = int(run(confined, *steps).stdout)
    assert untraced <= locked_kibibytes < untraced + 2048


def test_mlockall_still_fails_where_the_program_is_too_large(confined: Path, trace: Path) -> None:
    result = record_to(trace, confined, "limit-memlock=8", "nobody", "allocate=9", f"mlockall={MCL_CURRENT}", status=3)
    assert result.stderr == "mlockall: Cannot allocate memory\n"


def test_strict_overcommit_commits_the_buffers_at_once(confined: Path, trace: Path) -> None:
    """Only the setting is faked, in a mount namespace. test_failing_calls.py has the memory run out."""
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        pytest.skip("this user may not make mount namespaces")
    setting = trace.with_name("setting")
    setting.write_text("2\n")
    result = run("unshare", "-rm", "sh", "-c", 'mount --bind "$0" /proc/sys/vm/overcommit_memory && exec "$@"', setting,
                 MEMREEL, "record", "-o", trace, confined, "count=1", "thread=1", "status=RssShmem")
    assert int(result.stdout) > 2 * 3 << 10
    assert_whole(trace, 2)


@pytest.mark.parametrize("limit", ["limit-as=1024", "limit-data=30"])
def test_a_limit_that_the_program_sets_is_all_its_own(confined: Path, trace: Path, limit: str) -> None:
    mebibytes = int(limit.split("=")[1])
    record_to(trace, confined, limit, "threads=4", f"allocate={mebibytes // 2}")
    assert_whole(trace, 4)
    assert "malloc" in record_to(trace, confined, limit, f"allocate={mebibytes + 16}", status=3).stderr


def test_an_inherited_limit_on_data_takes_nothing(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "threads=8", "allocate=60", preexec_fn=limited(resource.RLIMIT_DATA, 100, 100))
    assert_whole(trace, 8)


def test_a_soft_limit_on_address_space_gives_way(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "threads=8", "allocate=150", preexec_fn=limited(resource.RLIMIT_AS, 300, 4000))
    assert_whole(trace, 8)


def test_threads_beyond_a_hard_limit_run_unrecorded(confined: Path, trace: Path) -> None:
    result = record_to(trace, confined, "count=1", "threads=16", "count=1", "allocate=400",
                       preexec_fn=limited(resource.RLIMIT_AS, 1000, 1000))
    assert_one_gap(trace, "threads", "ulimit -v")
    assert "ulimit -v" in result.stderr
    values = counted(trace)
    assert values[0] == 0 and values[-1] == 17 and 4 <= len(values) < 18


def test_a_handler_beyond_a_hard_limit_runs_unrecorded(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "handle", "count=1", "raise", "count=1",
              preexec_fn=limited(resource.RLIMIT_AS, 400, 400))
    assert_one_gap(trace, "signal handler")
    assert counted(trace) == [0, 2]


def test_the_program_runs_where_nothing_can_be_recorded(confined: Path, trace: Path) -> None:
    result = record_to(trace, confined, "threads=4", "allocate=100", status=125,
                       preexec_fn=limited(resource.RLIMIT_AS, 200, 200))
    assert_one_line(result, "nothing was recorded", "ulimit -v")


def test_address_space_is_taken_as_threads_start(confined: Path, trace: Path) -> None:
    before, after = map(int, record_to(trace, confined, "status=VmSize", "threads=10", "status=VmSize").stdout.split())
    assert before < 200 << 10 and after < 1200 << 10


def test_more_threads_than_slots(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "threads=8", preexec_fn=limited(resource.RLIMIT_FSIZE, 5, 5))
    assert_one_gap(trace, "threads", "ulimit -f")
    assert 2 <= len(counted(trace)) < 8
