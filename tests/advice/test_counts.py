"""The caches see what the machine does, no more and no less."""

from collections.abc import Callable
from pathlib import Path

import pytest

from advice_support import PROGRAMS, SHAPE, cache, cachegrind_misses
from support import ROOT, answer, compile_program, record, require, run

Habit = Callable[[str, int], Path]
LINES = (8 << 18) // 64  # of the array in habits.c


def l1_misses(trace: Path, *words: str) -> int:
    return cache(trace, *words)["total"]["l1"]["misses"]


def test_a_prefetch_takes_the_miss_from_the_load(habit: Habit) -> None:
    assert l1_misses(habit("scan", 0)) == pytest.approx(LINES, abs=30)
    assert l1_misses(habit("scan", 1)) < 30


def test_streaming_stores_pass_the_caches(habit: Habit) -> None:
    plain, streaming = (cache(habit(name, 1))["total"] for name in ("fill", "stream"))
    assert plain["l1"]["misses"] == pytest.approx(LINES, abs=30)
    assert streaming["l1"]["misses"] < 30
    assert streaming["write_backs"] == LINES


def test_pages_that_were_only_mapped_cause_no_traffic(habit: Habit, tmp_path: Path) -> None:
    trace = habit("reserve", 64)
    assert l1_misses(trace) < 200
    assert answer("reuse", trace)["footprint"] < 20_000
    assert answer("waste", trace)["dead_stores"]["total"]["bytes"] < 20_000
    assert answer("export", trace, "--format", "dramsim3", *SHAPE, "-o", tmp_path / "out")["bytes"] < 10_000


def test_a_fill_looks_up_each_page_and_is_sequential(habit: Habit) -> None:
    total = cache(habit("clear", 1), "--function", "clear")["total"]
    assert LINES // 64 <= total["tlb"]["misses"] <= total["tlb_lookups"]
    row = answer("top", habit("clear", 1), "--function", "clear")["rows"][0]
    assert row["strides"][0]["bytes"] == 1


def test_the_prefetcher_hides_a_sweep_and_not_a_random_walk(habit: Habit) -> None:
    assert l1_misses(habit("scan", 0), "--prefetcher") < LINES // 100
    assert l1_misses(habit("hop", 50_000), "--prefetcher") > 0.95 * l1_misses(habit("hop", 50_000)) > 40_000


def test_four_threads_take_a_quarter_of_the_cycles(habit: Habit, tmp_path: Path) -> None:
    one, four = (answer("export", habit("share", threads), "--format", "dramsim3", *SHAPE, "-o", tmp_path / "out")
                 for threads in (1, 4))
    assert four["last_cycle"] == pytest.approx(one["last_cycle"] / 4, rel=0.05)
    requests = [line.split() for line in (tmp_path / "out").read_text().splitlines()]
    early = [int(address, 16) for address, kind, _ in requests[100:500] if kind == "READ"]
    assert len({address >> 19 for address in early}) >= 4


def test_false_sharing_causes_coherence_misses(tmp_path: Path) -> None:
    trace = record(compile_program(ROOT / "examples" / "false-sharing" / "counters.c", tmp_path / "counters"))
    found = cache(trace, "--causes")
    assert found["total"]["l1"]["coherence"] > 1000
    assert found["advice"][0]["kind"] == "coherence"


def test_a_map_of_strings_misses_as_in_cachegrind(tmp_path: Path) -> None:
    require("valgrind")
    run("clang++-22", "-O2", PROGRAMS / "words.cpp", "-o", tmp_path / "plain")
    ours = l1_misses(record(compile_program(PROGRAMS / "words.cpp", tmp_path / "traced")))
    assert ours == pytest.approx(cachegrind_misses(tmp_path / "plain"), rel=0.15)
