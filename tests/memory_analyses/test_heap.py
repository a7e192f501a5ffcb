from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from memory_support import Program, analyse
from support import memreel


@pytest.fixture
def blocks(program: Callable[..., Program]) -> Program:
    return program("blocks.c")


@pytest.fixture
def mixed(blocks: Program) -> Path:
    return blocks.trace("mixed")


def figures(row: Any, *keys: str) -> list[Any]:
    return [(row[key]["blocks"], row[key]["bytes"]) if isinstance(row[key], dict) else row[key] for key in keys]


def by_line(answer: Any) -> dict[int, Any]:
    return {row["line"]: row for row in answer["rows"]}


def test_each_stack_has_its_figures(blocks: Program, mixed: Path) -> None:
    line = blocks.line
    answer = analyse("heap", mixed, "--from", "start")
    keys = ("allocated", "peak", "at_peak", "never_freed", "never_used", "never_read", "total_lifetime", "read_bytes",
            "written_bytes")
    none = (0, 0)
    assert [([frame["line"] for frame in row["stack"][:-2]], row["line"], figures(row, *keys))
            for row in answer["rows"]] == [
        ([], line("unused"), [(1, 1000), (1, 1000), (1, 1000), none, (1, 1000), none, 0, 0, 0]),
        ([], line("table"), [(1, 800), (1, 800), (1, 800), none, none, (1, 800), 136, 0, 800]),
        ([line("node")], line("node"), [(10, 160), (1, 16), none, none, none, none, 30, 80, 160]),
        ([line("node")], line("node"), [(3, 48), (3, 48), (3, 48), (3, 48), none, none, 6 + 4 + 2, 24, 24]),
    ]
    assert [row["stack"][1]["line"] for row in answer["rows"][2:]] == [line("passing"), line("leaking")]
    assert figures(answer["total"], "allocated", "peak", "never_freed") == [(15, 2008), (5, 1848), (3, 48)]
    assert (answer["duration"], answer["peak_time"]) == (136, 136)
    assert [(advice["kind"], advice["line"]) for advice in answer["advice"]] == [
        ("never_freed", line("node")), ("never_used", line("unused")), ("never_read", line("table"))]


def test_a_peak_is_not_the_sum_of_peaks(blocks: Program, mixed: Path) -> None:
    row = by_line(analyse("heap", mixed, "--by", "line"))[blocks.line("node")]
    assert figures(row, "allocated", "peak") == [(13, 208), (3, 48)]


def test_by_field(mixed: Path) -> None:
    fields = analyse("heap", mixed, "--by", "field")["fields"]
    assert [(row["field"], row["read_bytes"], row["written_bytes"]) for row in fields if row["field"]] == [
        ("Node.key", 104, 104), ("Node.value", 0, 80)]


@pytest.mark.parametrize("filters", [[], ["--writes"], ["--from", "1:40"]], ids=str)
def test_sums_of_accesses_count_as_they_would_one_by_one(mixed: Path, filters: list[str]) -> None:
    summed, listed = (analyse("heap", mixed, "--by", by, *filters) for by in ("object", "field"))
    assert summed["total"]["written_bytes"] > 0
    for key in ("duration", "total", "rows"):
        assert summed[key] == listed[key]


@pytest.mark.parametrize("order, label", [("bytes", "unused"), ("blocks", "node"), ("unfreed", "node")])
def test_sorting(blocks: Program, mixed: Path, order: str, label: str) -> None:
    assert analyse("heap", mixed, "--sort", order)["rows"][0]["line"] == blocks.line(label)


def test_filters_choose_blocks(blocks: Program, mixed: Path) -> None:
    keys = ("allocated", "read_bytes", "written_bytes")
    assert figures(analyse("heap", mixed, "--function", "makeNode")["total"], *keys) == [(13, 208), 104, 184]
    assert figures(analyse("heap", mixed, "--from", "leaks", "--reads")["total"], *keys) == [(4, 1048), 24, 0]
    assert figures(analyse("heap", mixed, "--to", "leaks")["total"], "never_freed") == [(1, 800)]
    table = f"heap@blocks.c:{blocks.line('table')}"
    assert figures(analyse("heap", mixed, "--address", table)["total"], "allocated") == [(1, 800)]
    assert "no allocation passes the filters" in memreel("heap", mixed, "--thread", "9", status=1).stderr


def test_the_allocators_own_writes_are_no_use_and_realloc_keeps_contents_in_use(blocks: Program) -> None:
    rows = by_line(analyse("heap", blocks.trace("resized")))
    assert figures(rows[blocks.line("zeroed")], "never_used", "written_bytes") == [(1, 100), 100]
    for label in ("small", "grown"):
        assert figures(rows[blocks.line(label)], "never_used", "never_read") == [(0, 0), (0, 0)]


def test_blocks_of_a_pool_are_not_counted_twice(blocks: Program) -> None:
    answer = analyse("heap", blocks.trace("pooled"))
    part = by_line(answer)[blocks.line("part")]
    assert figures(part, "pool", "allocated", "never_freed", "written_bytes") == [True, (4, 128), (0, 0), 4]
    assert figures(answer["total"], "allocated", "never_used") == [(1, 1024), (0, 0)]


def test_short_lived_blocks_are_pointed_out(blocks: Program) -> None:
    text = memreel("heap", blocks.trace("churn")).stdout
    assert f"blocks.c:{blocks.line('node')} makeNode\n  2,000 blocks are freed within 1,000 accesses." in text


def test_the_c_librarys_buffer_is_no_leak(blocks: Program) -> None:
    answer = analyse("heap", blocks.trace("prints"))
    assert [row["library"] for row in answer["rows"]] == [True] and answer["advice"] == []


def test_standard_containers_are_charged_to_their_user(program: Callable[..., Program]) -> None:
    for level in ("-O0", "-O2"):
        built = program("containers.cpp", level)
        row = by_line(analyse("heap", built.trace(), "--by", "line"))[built.line("grow")]
        assert figures(row, "allocated", "peak") == [(8, 255 * 4), (2, 192 * 4)]
