from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from memory_support import Program, analyse
from support import memreel


@pytest.fixture
def sweeps(program: Callable[..., Program]) -> Program:
    return program("sweeps.c")


@pytest.fixture
def cycles(sweeps: Program) -> Path:
    return sweeps.trace("cycles")


def misses_by_lines(answer: Any) -> dict[int, int]:
    return {point["size"] // 64: point["misses"] for point in answer["curve"]}


def test_a_cycle_misses_until_it_fits(sweeps: Program, cycles: Path) -> None:
    answer = analyse("reuse", cycles, "--from", "first", "--cache-size", "4K")
    curve = misses_by_lines(answer)
    assert (curve[3], curve[4], curve[96], curve[104], max(curve)) == (800, 404, 404, 104, 104)
    assert answer["footprint"] == 104 * 64 and answer["sampled"] is False
    assert [(row["line"], row["lookups"], row["first"], row["misses"], row["size_for_90_percent"])
            for row in answer["rows"]] == [(sweeps.line("sweep"), 300, 0, 300, 128 * 64),
                                           (sweeps.line("fill"), 100, 100, 100, None),
                                           (sweeps.line("spin"), 400, 4, 4, 4 * 64)]
    assert [(advice["kind"], advice["line"]) for advice in answer["advice"]] == [("far_reuse", sweeps.line("sweep"))]


@pytest.mark.parametrize("lines, misses", [(99, 404), (100, 104)])
def test_any_cache_size_is_exact(cycles: Path, lines: int, misses: int) -> None:
    assert analyse("reuse", cycles, "--from", "first", "--cache-size", str(64 * lines))["total"]["misses"] == misses


def test_distances_stay_exact_in_a_long_trace(sweeps: Program) -> None:
    curve = misses_by_lines(analyse("reuse", sweeps.trace("shuttle"), "--from", "first"))
    assert max(curve) == 40960
    assert curve == {lines: 40000 + 19 * max(40000 - lines, 0) for lines in curve}


def test_working_set_follows_the_phases(cycles: Path) -> None:
    working_set = analyse("reuse", cycles, "--from", "first")["working_set"]
    assert working_set["window"] == 4
    assert [point["footprint"] // 64 for point in working_set["points"]] == (
        list(range(4, 101, 4)) + [100] * 75 + [104] * 100)
    text = memreel("reuse", cycles, "--from", "first").stdout
    table = text[text.index("Working set, in windows of 64 accesses"):].split("\n\n")[0].splitlines()[2:]
    assert [" ".join(row.split()[1:3]) for row in table] == ["4.0 KiB"] * 6 + ["1.2 KiB"] + ["256 B"] * 6


def test_what_comes_before_from_warms_the_cache_unless_a_warm_up_is_given(cycles: Path) -> None:
    window = ("--from", "again", "--to", "small")
    assert analyse("reuse", cycles, *window)["total"]["first"] == 0
    total = analyse("reuse", cycles, *window, "--warm-up", "40")["total"]
    assert (total["first"], total["lookups"]) == (60, 260)


def test_by_object(cycles: Path) -> None:
    rows = analyse("reuse", cycles, "--from", "first", "--by", "object", "--cache-size", "4K")["rows"]
    assert [(row["object"], row["misses"]) for row in rows] == [("large", 400), ("small", 4)]
