from collections.abc import Callable
from typing import Any

import pytest

from memory_support import Program, analyse
from support import memreel

KINDS = ("dead_stores", "silent_stores", "repeated_loads")


@pytest.fixture
def wasteful(program: Callable[..., Program]) -> Program:
    return program("wasteful.c")


def pairs(answer: Any, kind: str) -> list[tuple[Any, ...]]:
    return [(row["at"]["line"], row["cause"], row["other"] and row["other"]["line"], row["accesses"], row["bytes"])
            for row in answer[kind]["rows"]]


def test_each_kind_has_its_pair_of_lines(wasteful: Program) -> None:
    line = wasteful.line
    answer = analyse("waste", wasteful.trace("three"), "--from", "start")
    assert pairs(answer, "dead_stores") == [(line("clear"), "overwritten", line("draw"), 100, 400)]
    assert pairs(answer, "silent_stores") == [(line("redraw"), "stored", line("draw"), 30, 120)]
    assert pairs(answer, "repeated_loads") == [(line("poll"), "loaded", line("poll"), 49, 196),
                                               (line("show again"), "loaded", line("show"), 30, 120)]
    assert answer["dead_stores"]["total"] == {"accesses": 100, "bytes": 400, "all_accesses": 300, "all_bytes": 1200}

    text = memreel("waste", wasteful.trace("three"), "--from", "start").stdout
    assert "Stores never read: 100 of 300 stores, and 33.3% of the 1.2 KiB stored" in text
    assert f"overwritten at wasteful.c:{line('draw')} three" in text


def test_filters_choose_the_wasted_access_and_not_its_partner(wasteful: Program) -> None:
    trace = wasteful.trace("three")
    late = analyse("waste", trace, "--from", "drawn")
    assert [late[kind]["total"]["accesses"] for kind in KINDS] == [0, 30, 79]
    clear = analyse("waste", trace, "--file", f"wasteful.c:{wasteful.line('clear')}")
    assert [clear[kind]["total"]["accesses"] for kind in KINDS] == [100, 0, 0]


def test_by_field_keeps_the_lines(wasteful: Program) -> None:
    answer = analyse("waste", wasteful.trace("three"), "--by", "field")
    assert [(row["field"], row["object"] if row["field"] is None else None, row["at"]["line"])
            for row in answer["repeated_loads"]["rows"]] == [(None, "limit", wasteful.line("poll")),
                                                             ("Pixel.shade", None, wasteful.line("show again"))]


def test_free_kills_unread_stores_and_a_new_block_starts_unknown(wasteful: Program) -> None:
    answer = analyse("waste", wasteful.trace("freed"))
    assert pairs(answer, "dead_stores") == [(wasteful.line("store all"), "released", wasteful.line("free"), 6, 48)]
    assert pairs(answer, "silent_stores") == pairs(answer, "repeated_loads") == []


def test_realloc_kills_only_what_it_cuts_off(wasteful: Program) -> None:
    answer = analyse("waste", wasteful.trace("resized"))
    of_the_program = [pair for pair in pairs(answer, "dead_stores") if pair[0] != wasteful.line("moved") + 1]
    assert of_the_program == [(wasteful.line("cut off"), "released", wasteful.line("shrink"), 1, 8)]


def test_a_last_store_is_dead_only_if_the_replay_reaches_the_end(wasteful: Program) -> None:
    trace = wasteful.trace("unread")
    assert pairs(analyse("waste", trace), "dead_stores") == [(wasteful.line("last store"), "ended", None, 1, 8)]
    assert pairs(analyse("waste", trace, "--to", "end"), "dead_stores") == []


@pytest.mark.parametrize("scenario", ["innocent", "paused"])
def test_atomics_and_what_is_not_recorded_cause_no_waste(wasteful: Program, scenario: str) -> None:
    answer = analyse("waste", wasteful.trace(scenario))
    assert [pairs(answer, kind) for kind in KINDS] == [[], [], []]


def test_variables_that_share_a_stack_slot_are_unrelated(wasteful: Program) -> None:
    answer = analyse("waste", wasteful.trace("scopes"))
    assert pairs(answer, "dead_stores") == [(wasteful.line("first local"), "released", None, 10, 80)]
    assert pairs(answer, "silent_stores") == []


def test_a_memory_limit_is_stated(wasteful: Program) -> None:
    words = (wasteful.trace("wide"), "--function", "wide")
    assert analyse("waste", *words)["silent_stores"]["total"]["accesses"] == 256
    answer = analyse("waste", *words, "--max-memory", "1M")
    followed = answer["silent_stores"]["total"]["accesses"]
    assert 0 < followed < 256 and answer["unfollowed_accesses"] == 2 * (256 - followed)
    assert "Give a greater --max-memory" in " ".join(memreel("waste", *words, "--max-memory", "1M").stdout.split())
