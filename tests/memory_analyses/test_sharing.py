from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from memory_support import Program, analyse
from support import ROOT, memreel, run


@pytest.fixture
def neighbours(program: Callable[..., Program]) -> Program:
    return program("neighbours.c")


def pairs(trace: Path, *words: str) -> list[Any]:
    return list(analyse("sharing", trace, *words)["pairs"])


def cure(pair: Any) -> tuple[str, str, int]:
    return pair["cure"]["kind"], pair["cure"]["subject"], pair["cure"]["padding"]


@pytest.mark.parametrize("one_core", [True, False])
def test_false_sharing_has_both_fields_both_lines_and_the_padding(neighbours: Program, one_core: bool) -> None:
    trace = neighbours.trace("fields", one_core=one_core)
    (pair,) = pairs(trace)
    assert (pair["kind"], pair["possible_transfers"], pair["cache_lines"]) == ("false", 2000, 1)
    assert [(side["name"], side["field"], side["line"], side["reads"], side["writes"]) for side in pair["sides"]] == [
        ("pair.left", "Pair.left", neighbours.line("bump"), 1000, 1000),
        ("pair.right", "Pair.right", neighbours.line("drop"), 1000, 1000)]
    assert cure(pair) == ("pad_field", "Pair.right", 48)
    assert "Declare Pair.right with _Alignas(64), which puts 48 bytes of padding" in memreel("sharing", trace).stdout


@pytest.mark.parametrize("scenario, transfers, expected", [
    ("reader", 1000, ("pad_field", "Pair.middle", 56)),
    ("mainWorks", 2000, ("pad_field", "Pair.right", 48)),
    ("onStack", 2000, ("pad_field", "Pair.middle", 56)),
    ("wrapped", 2000, ("pad_field", "Twins.other", 40)),
    ("nested", 2000, ("pad_field", "Twins.other.right", 24)),
    ("elements", 2000, ("pad_element", "totals", 56)),
    ("structs", 2000, ("pad_struct", "Worker", 40)),
    ("striped", 800, ("partition", "stripes", 0)),
])
def test_each_shape_has_its_cure(neighbours: Program, scenario: str, transfers: int, expected: Any) -> None:
    (pair,) = pairs(neighbours.trace(scenario))
    assert (pair["kind"], pair["possible_transfers"], cure(pair)) == ("false", transfers, expected)


def test_neighbouring_blocks(neighbours: Program) -> None:
    (pair,) = pairs(neighbours.trace("blocks"))
    assert (pair["kind"], pair["cure"]["kind"]) == ("false", "align_block")


def test_the_same_bytes_are_true_sharing(neighbours: Program) -> None:
    (pair,) = pairs(neighbours.trace("same"))
    assert (pair["kind"], pair["possible_transfers"], pair["cure"]) == ("true", 2000, None)
    assert [side["line"] for side in pair["sides"]] == [neighbours.line("add")] * 2


def test_handing_data_over_is_not_false_sharing(neighbours: Program) -> None:
    total = analyse("sharing", neighbours.trace("handOver"))["total"]
    assert total == {"false_transfers": 0, "true_transfers": 200, "seen_transfers": 200}


@pytest.mark.parametrize("scenario", ["apart", "readers", "inSuccession", "recycled", "alone"])
def test_what_is_not_shared(neighbours: Program, scenario: str) -> None:
    trace = neighbours.trace(scenario)
    assert analyse("sharing", trace)["rows"] == []
    assert "cache line moves between threads" in memreel("sharing", trace).stdout


def test_transfers_are_seen_where_threads_take_turns_by_a_semaphore(neighbours: Program) -> None:
    (pair,) = pairs(neighbours.trace("inTurns"))
    assert (pair["kind"], pair["possible_transfers"], pair["seen_transfers"]) == ("false", 200, 199)


def test_options(neighbours: Program) -> None:
    trace = neighbours.trace("fields")
    assert pairs(trace, "--line-size", "16") == pairs(trace, "--min-transfers", "2001") == []
    assert len(pairs(trace, "--function", "drop")) == 1 and pairs(trace, "--function", "main") == []
    rows = analyse("sharing", trace, "--by", "function")["rows"]
    assert [(row["function"], row["false_transfers"]) for row in rows] == [("bump", 1000), ("drop", 1000)]


def test_it_needs_no_debug_information(program: Callable[..., Program]) -> None:
    (pair,) = pairs(program("neighbours.c", "-g0").trace("fields"))
    assert (pair["kind"], [side["function"] for side in pair["sides"]]) == ("false", ["bump", "drop"])


def test_the_example_is_cured_by_the_advice(tmp_path_factory: pytest.TempPathFactory) -> None:
    source = ROOT / "examples" / "false-sharing" / "counters.c"
    before = Program(source, tmp_path_factory.mktemp("before"))
    after = Program(source, tmp_path_factory.mktemp("after"), "-DFIXED")
    (pair,) = pairs(before.trace("5000"))
    assert [side["name"] for side in pair["sides"]] == ["stats.sent", "stats.received"]
    assert cure(pair) == ("pad_field", "Stats.received", 56)
    assert pairs(after.trace("5000")) == []
    assert run(before.path).stdout == run(after.path).stdout
