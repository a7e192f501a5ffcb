"""The heat map's cells against the accesses that `dump` lists."""

import bisect
import csv
import string
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest

from report_support import Report, report
from support import memreel

BASE64 = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def unpack(letters: str) -> Iterator[int]:
    number = shift = 0
    for digit in map(BASE64.index, letters):
        number |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            yield number
            number = shift = 0


def cells(heat_map: Any) -> Iterator[tuple[int, int, int, int, str]]:
    """The column, the row, the bytes read and written, and the object."""
    for column, packed in enumerate(heat_map["columns"]):
        numbers = unpack(packed["cells"])
        row = -1
        for skipped, read, written, example in zip(numbers, numbers, numbers, numbers):
            row += skipped + 1
            yield column, row, read, written, heat_map["texts"][heat_map["examples"][example >> 1][0]]


@pytest.mark.parametrize("filters", [[], ["--function", "moveBodies", "--reads"]])
def test_each_cell_has_the_bytes_of_its_accesses(faults: Report, filters: list[str]) -> None:
    heat_map = report(faults.trace, *filters, name="map.html").data["heat_map"]
    rows = [
        (int(stretch["addr"], 16) + row * band["row_bytes"], band["row_bytes"])
        for band in heat_map["bands"] for stretch in band["ranges"] for row in range(stretch["rows"])
    ]
    starts = sorted((start, size, row) for row, (start, size) in enumerate(rows))
    expected: Counter[tuple[int, int, str]] = Counter()
    listed = list(csv.DictReader(memreel("dump", faults.trace, "--format", "csv").stdout.splitlines()))
    times = {access["pos"]: time for time, access in enumerate(listed)}
    for access in csv.DictReader(memreel("dump", faults.trace, "--format", "csv", *filters).stdout.splitlines()):
        time = times[access["pos"]]
        address, left = int(access["addr"], 16), int(access["size"])
        while left:
            start, size, row = starts[bisect.bisect(starts, (address + 1,)) - 1]
            taken = min(left, start + size - address)
            assert taken > 0
            expected[time // heat_map["column_accesses"], row, access["kind"]] += taken
            address, left = address + taken, left - taken

    found: Counter[tuple[int, int, str]] = Counter()
    for column, row, read, written, _ in cells(heat_map):
        found[column, row, "read"], found[column, row, "write"] = read, written
    assert +found == expected
    assert [column["from"] for column in heat_map["columns"]] == [
        access["pos"] for access in listed[::heat_map["column_accesses"]]
    ]


def test_cells_name_their_objects(faults: Report) -> None:
    written: Counter[str] = Counter()
    for *_, count, name in cells(faults.data["heat_map"]):
        written[name] += count
    # A cell in which two objects were touched goes to one of them.
    assert written["grid"] == pytest.approx(192 * 192 * 4, rel=0.01)
    assert written["bodies"] == pytest.approx(20 * 1024 * 8, rel=0.01)
