"""What the C library reads, and how threads synchronise, in the answers of `sharing`, `waste` and `heap`."""

from collections.abc import Callable

import pytest

from memory_support import Program, analyse


@pytest.fixture
def phases(program: Callable[..., Program]) -> Program:
    return program("phases.c")


@pytest.mark.parametrize("scenario, moves", [("once", 1), ("alternating", 99), ("join", 2)])
def test_phases_that_are_kept_apart_share_nothing_falsely(phases: Program, scenario: str, moves: int) -> None:
    answer = analyse("sharing", phases.trace(scenario), "--address", "counts")
    assert answer["total"] == {"false_transfers": 0, "true_transfers": moves, "seen_transfers": moves}
    assert answer["crowded_lines"] == 0 and answer["caveats"] == []


def test_phases_that_overlap_still_do(phases: Program) -> None:
    (pair,) = analyse("sharing", phases.trace("overlapping"))["pairs"]
    assert (pair["kind"], pair["possible_transfers"]) == ("false", 2 * 50 * 1000)


def test_a_lock_is_written_when_it_is_taken(phases: Program) -> None:
    pair = analyse("sharing", phases.trace("locks"))["pairs"][0]
    assert (pair["kind"], [side["name"] for side in pair["sides"]]) == ("false", ["locks[0]", "locks[1]"])


def test_what_the_library_reads_or_is_given_is_not_called_unread(phases: Program) -> None:
    trace = phases.trace("output")
    assert analyse("waste", trace, "--function", "filled")["dead_stores"]["total"]["bytes"] == 40
    assert analyse("heap", trace)["total"]["never_read"] == {"blocks": 1, "bytes": 40}
