"""Records confined.c, and checks what its trace says against what it must have done."""

from pathlib import Path
from typing import Any

import pytest

from support import Result, Word, answer, dump, memreel

PROGRAMS = Path(__file__).resolve().parent / "programs"
NOT_ALLOWED = 77
SLOTS = 512
LONG_BYTES = 8


def record_to(trace: Path, *words: Word, status: int = 0, **options: Any) -> Result:
    result = memreel("record", "-o", trace, *words, status=(status, NOT_ALLOWED), **options)
    if result.returncode == NOT_ALLOWED:
        pytest.skip("this user may not change users or make namespaces")
    return result


def counted(trace: Path) -> list[int]:
    """The values that `count` wrote to its tally. Each is checked against the index that it was written at."""
    writes = [(int(access["addr"], 16), int(access["value"], 16))
              for access in dump(trace, "--function", "count", "--writes", status=(0, 1))][::2]
    assert all(address // LONG_BYTES % SLOTS == value % SLOTS for address, value in writes)
    return [value for _, value in writes]


def gaps(trace: Path) -> list[str]:
    """Also checks that all of the trace replays."""
    summary = answer("info", trace)
    assert not summary["failures"]
    return list(summary["gaps"])


def assert_whole(trace: Path, total: int) -> None:
    assert gaps(trace) == []
    assert counted(trace) == list(range(total))


def assert_one_gap(trace: Path, *phrases: str) -> None:
    [gap] = gaps(trace)
    assert all(phrase in gap for phrase in phrases), gap
