"""The counts are worked out from programs/structs.c and classes.cpp, for an L1 of 16 lines."""

from pathlib import Path
from typing import Any

import pytest

from analysis_support import PROGRAMS, analyse, build, by_key
from support import line_of, memreel, record

SOURCE = PROGRAMS / "structs.c"
TINY = ("--l1", "1K,2,64", "--l2", "none", "--ll", "64K,8,64")


@pytest.fixture(scope="module")
def program(folder: Path) -> Path:
    return build(SOURCE, folder / "structs")


@pytest.fixture(scope="module")
def trace(program: Path) -> Path:
    return record(program, "10")


def layout_of(trace: Path, name: str, *words: str) -> Any:
    [found] = analyse("layout", trace, *TINY, "--struct", name, *words)["structs"]
    return found


def column(layout: Any, key: str) -> dict[str, Any]:
    return {field["name"]: field[key] for field in layout["fields"]}


def order_of(layout: Any) -> list[tuple[str, int]]:
    return [(field["name"], field["offset"]) for field in layout["suggestion"]["order"]]


def test_fields(trace: Path) -> None:
    split = layout_of(trace, "Split")
    assert (split["size"], split["padding"], split["accesses"]) == (128, 7, 1282)
    assert (split["file"], split["line"]) == ("structs.c", line_of(SOURCE, "struct Split {"))
    keys = ("name", "offset", "size", "reads", "writes", "heat", "never_read", "padding_after")
    assert [tuple(field[key] for key in keys) for field in split["fields"]] == [
        ("flag", 0, 1, 1, 0, "cold", False, 7),
        ("key", 8, 8, 640, 0, "hot", False, 0),
        ("written", 16, 8, 0, 1, "cold", True, 0),
        ("unused", 24, 96, 0, 0, "untouched", True, 0),
        ("value", 120, 8, 640, 0, "hot", False, 0),
    ]


def test_the_order_halves_the_misses(trace: Path) -> None:
    split = layout_of(trace, "Split", "--from", memreel("dump", trace, "--function", "visit").stdout.split()[0],
                      "--warm-up", "0", "--function", "visit")
    suggestion = split["suggestion"]
    assert order_of(split)[:2] == [("key", 0), ("value", 8)]
    assert (suggestion["before"], suggestion["after"]) == (
        {"l1": 1280, "l2": None, "ll": 128}, {"l1": 640, "l2": None, "ll": 64})
    assert (suggestion["saved_l1_misses"], suggestion["estimated"]) == (640, False)


def test_a_trace_longer_than_the_sample_is_simulated_whole(program: Path) -> None:
    rounds = 20000
    answer = analyse("layout", record(program, str(rounds)), *TINY, "--struct", "Split")
    suggestion = answer["structs"][0]["suggestion"]
    assert answer["sampled_accesses"] < answer["total"]["accesses"]
    assert (suggestion["saved_l1_misses"], suggestion["estimated"]) == (64 * rounds, False)


def test_misses_are_those_of_cache(trace: Path) -> None:
    cache = analyse("cache", trace, *TINY, "--by", "field")
    assert analyse("layout", trace, *TINY)["total"]["l1_misses"] == cache["total"]["l1"]["misses"]
    rows = {row["field"]: row["l1"]["misses"] for row in cache["rows"]}
    misses = column(layout_of(trace, "Split"), "l1_misses")
    assert (misses["key"], misses["value"]) == (rows["Split.key"], rows["Split.value"]) == (639, 640)


def test_a_struct_counts_also_inside_another(trace: Path) -> None:
    assert column(layout_of(trace, "Point"), "never_read") == {"x": True, "y": False}
    assert column(layout_of(trace, "Shape"), "reads") == {"id": 0, "corners": 1}


def test_a_copy_reads_every_field(trace: Path) -> None:
    label = layout_of(trace, "Label")
    assert column(label, "reads") == column(label, "copies") == {"length": 1, "text": 1}
    assert column(label, "writes") == {"length": 2, "text": 1}
    assert label["suggestion"] is None


def test_a_flexible_array_stays_last(trace: Path) -> None:
    message = layout_of(trace, "Message")
    assert column(message, "reads") == {"kind": 0, "id": 0, "urgent": 0, "body": 1}
    assert (message["size"], message["suggestion"]["size"], order_of(message)[-1]) == (24, 16, ("body", 10))


def test_by_function(trace: Path) -> None:
    rows = layout_of(trace, "Split", "--by", "function")["rows"]
    assert [(row["function"], row["accesses"]) for row in rows] == [("visit", 1280), ("prepare", 2)]


def test_text(trace: Path) -> None:
    text = memreel("layout", trace, *TINY, "--top", "1").stdout
    for phrase in ("Split (structs.c:", "128 bytes with 7 of padding", "written  (never read)", "(padding)",
                   "Suggested order: key, value,", "saves 640 L1 misses", "... and 4 more"):
        assert phrase in text


def test_an_unknown_struct(trace: Path) -> None:
    assert "no access lies in a struct of that name" in memreel("layout", trace, "--struct", "Nil", status=1).stderr


def test_bases_stay_in_front(classes: Path) -> None:
    item = layout_of(classes, "Item")
    assert (item["struct"], item["size"], item["suggestion"]["size"]) == ("shop::Item<double>", 48, 32)
    assert dict(order_of(item))["(base shop::Base)"] == 0
    assert {name for name, offset in order_of(item) if 12 <= offset < 16} == {"inPadding", "sold", "shelf"}


def test_a_virtual_base_rules_out_other_orders(classes: Path) -> None:
    shared = layout_of(classes, "Shared")
    assert (shared["movable"], shared["suggestion"]) == (False, None)


def test_structs_of_system_headers_are_left_out(classes: Path) -> None:
    assert all(name.startswith("shop::") for name in by_key(analyse("layout", classes)["structs"], "struct"))
    every = analyse("layout", classes, "--innermost")["structs"]
    assert any(each["struct"].startswith("std::vector") for each in every)
