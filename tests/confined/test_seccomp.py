"""The runtime makes no system call that a filter forbids, and records all the same."""

import signal
from pathlib import Path

import pytest

from confined_support import assert_one_gap, assert_whole, counted, gaps, record_to
from support import MEMREEL, answer, run

# What a program needs that only computes, and what one needs that also starts threads.
COMPUTING = "read,write,exit,exit_group"
THREADING = COMPUTING + ",brk,mmap,munmap,mprotect,clone,clone3,futex,rt_sigprocmask,rt_sigaction,madvise,rseq," \
                        "set_robust_list,getrandom"
# Enough to fill the ring of buffers several times, so that the program has to wait for the recorder.
MANY_EPOCHS = ["--epoch-ticks", "300"]


@pytest.mark.parametrize("action", ["kill", "trap", "errno", "fake"])
def test_records_under_a_filter_that_allows_next_to_nothing(confined: Path, trace: Path, action: str) -> None:
    record_to(trace, *MANY_EPOCHS, confined, "count=5", f"allow={action}:{COMPUTING}", "count=2000")
    assert_whole(trace, 2005)


def test_records_in_strict_mode(confined: Path, trace: Path) -> None:
    record_to(trace, *MANY_EPOCHS, confined, "strict", "count=2000", "exit-thread")
    assert_whole(trace, 2000)


@pytest.mark.parametrize("calls", ["mincore", "madvise", "mincore,madvise", "mremap", "mremap,openat,socket",
                                   "tgkill,gettid,getpid", "munlock,prlimit64,sigaltstack"])
def test_threads_that_reuse_a_mirror_get_right_values(confined: Path, trace: Path, calls: str) -> None:
    record_to(trace, *MANY_EPOCHS, confined, f"deny=errno:{calls}", *["thread=100"] * 4, "count=100")
    assert_whole(trace, 500)


def test_records_threads_that_start_under_an_allow_list(confined: Path, trace: Path) -> None:
    record_to(trace, confined, f"allow=kill:{THREADING}", "threads=4", "thread=10", "thread=10")
    assert_whole(trace, 24)


def test_a_thread_that_cannot_map_its_buffers_is_a_gap(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "deny=kill:fcntl", "deny=kill:mremap,openat,socket", "count=2", "thread=5", "count=1")
    assert_one_gap(trace, "1 thread", "sandbox", "mremap")
    assert counted(trace) == [0, 1, 7]


def test_records_a_handler_though_signals_cannot_be_blocked(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "handle", "deny=kill:rt_sigprocmask", "count=1", "raise", "count=1")
    assert_whole(trace, 3)


def test_a_child_that_is_forked_under_a_filter_is_recorded(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "count=2", "deny=kill:getpid,getppid,mremap,madvise", "fork", "count=2")
    assert_whole(trace, 4)


def test_a_filter_under_which_a_child_could_not_leave_the_log_ends_it(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "count=2", "deny=kill:mmap,mremap", "fork", "count=2")
    assert gaps(trace) and counted(trace) == [0, 1]


def test_a_crash_under_a_filter_keeps_its_signal_and_address(confined: Path, trace: Path) -> None:
    record_to(trace, confined, f"allow=kill:{COMPUTING}", "count=3", "crash=24", status=128 + signal.SIGSEGV)
    assert_whole(trace, 3)
    assert answer("info", trace)["processes"][0]["threads"][0]["fault_addr"] == "0x18"


def test_an_abort_under_a_filter_keeps_its_signal(confined: Path, trace: Path) -> None:
    record_to(trace, confined, "deny=kill:rt_sigreturn", "count=3", "abort", status=128 + signal.SIGABRT)
    assert_whole(trace, 3)


def test_a_filter_from_before_exec_is_not_tried(confined: Path, trace: Path) -> None:
    record_to(trace, *MANY_EPOCHS, confined, "deny=kill:mincore,mremap,sigaltstack,gettid,munlock", "become", confined,
              "count=1000", "thread=10")
    assert_whole(trace, 1010)


def test_the_recorder_learns_what_its_own_filter_forbids(confined: Path, trace: Path) -> None:
    run(confined, "deny=kill:mincore,munlock,sigaltstack", "become", MEMREEL, "record", "-o", trace, *MANY_EPOCHS,
        confined, "count=1000", "thread=10", "crash=24", status=128 + signal.SIGSEGV)
    assert_whole(trace, 1010)
    assert answer("info", trace)["processes"][0]["threads"][0]["fault_addr"] == "0x18"
