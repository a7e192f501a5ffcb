"""The counts are worked out from programs/walks.c."""

from pathlib import Path

import pytest

from analysis_support import PROGRAMS, analyse, build, by_key
from support import line_of, memreel, record

WALKS = PROGRAMS / "walks.c"


@pytest.mark.parametrize("function, reads, writes, size, pattern, stride", [
    ("fits", 256, 0, 2048, "stride", 8),
    ("overflows", 0, 64, 512, "stride", 64),
    ("backwards", 100, 0, 800, "stride", -24),
    ("stays", 50, 50, 400, "constant", None),
    ("jumps", 60, 0, 480, "irregular", None),
    ("spans", 0, 1, 140, "unknown", None),
])
def test_counts_and_pattern(walks: Path, function: str, reads: int, writes: int, size: int, pattern: str,
                            stride: int | None) -> None:
    [row] = analyse("top", walks, "--function", function)["rows"]
    assert (row["reads"], row["writes"], row["read_bytes"] + row["written_bytes"]) == (reads, writes, size)
    assert (row["file"], row["function"], row["pattern"]) == ("walks.c", function, pattern)
    assert (row["strides"][0]["bytes"] if row["strides"] else None) == stride


def test_by_stack_tells_callers_apart(walks: Path) -> None:
    rows = analyse("top", walks, "--by", "stack", "--function", "leaf")["rows"]
    assert [(row["writes"], row["stack"][1]["line"]) for row in rows] == [
        (5, line_of(WALKS, "leaf(5)")), (3, line_of(WALKS, "leaf(3)"))]
    assert [frame["function"] for frame in rows[0]["stack"]] == ["leaf", "callsTwice", "main"]


def test_by_object(walks: Path) -> None:
    rows = by_key(analyse("top", walks, "--by", "object", "--to", "shares")["rows"], "object")
    assert {name: row["accesses"] for name, row in rows.items()} == {
        "words": 256 + 64 + 1500 + 100 + 60 + 8, "counter": 100, "bytes": 1}


@pytest.mark.parametrize("by", ["line", "function", "stack", "object", "field"])
def test_rows_add_up_whatever_the_grouping(walks: Path, by: str) -> None:
    answer = analyse("top", walks, "--by", by)
    assert sum(row["accesses"] for row in answer["rows"]) == len(memreel("dump", walks).stdout.splitlines())


def test_text_is_short_and_ranked(walks: Path) -> None:
    lines = memreel("top", walks, "--top", "2", "--sort", "writes", "--to", "shares").stdout.splitlines()
    assert lines[2].split() == ["Share", "Reads", "Writes", "Bytes", "Pattern", "Line"]
    assert [line.split()[-1] for line in lines[3:5]] == ["overflows", "stays"]
    assert lines[5].startswith("... and 6 more")


def test_system_headers_are_charged_to_their_caller(classes: Path) -> None:
    source = PROGRAMS / "classes.cpp"
    rows = analyse("top", classes)["rows"]
    assert {row["file"] for row in rows} <= {"classes.cpp", ""}
    [iota] = [row for row in rows if row["line"] == line_of(source, "std::iota")]
    assert iota["writes"] >= 300
    innermost = analyse("top", classes, "--innermost")["rows"]
    assert any(row["file"].endswith("stl_numeric.h") for row in innermost)


@pytest.mark.parametrize("command", ["top", "cache", "layout"])
def test_nothing_to_count_is_a_negative_answer(walks: Path, command: str) -> None:
    result = memreel(command, walks, "--function", "absent", status=1)
    assert result.stdout == "" and "no access passes the filters" in result.stderr


def test_without_debug_information(folder: Path) -> None:
    result = memreel("top", record(build(WALKS, folder / "bare", "-g0")))
    assert "no debug information" in result.stderr and "collides" in result.stdout


def test_an_epoch_that_does_not_replay_is_reported(random_program: Path, tmp_path: Path) -> None:
    data = bytearray(record(random_program, "99", "1", flags=("--epoch-ticks", "2000")).read_bytes())
    data[data.index(b"\xc5chk\x05\x00", len(data) // 2) + 80] ^= 1
    damaged = tmp_path / "damaged.reel"
    damaged.write_bytes(data)
    with damaged.open("ab") as file:
        file.truncate(129 << 20)  # a larger file is not checked as it is opened
    result = memreel("top", damaged, "--json", status=1)
    assert '"complete": false' in result.stdout and "the counts lack" in result.stderr
