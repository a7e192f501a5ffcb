"""Valgrind's callgrind_annotate reads the profiles."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from export_support import SMALL_CACHE, cached_dump, export
from support import answer, run

pytestmark = pytest.mark.skipif(not shutil.which("callgrind_annotate"), reason="needs valgrind")

Costs = tuple[int, ...]


def annotate(trace: Path, folder: Path, *words: str, view: tuple[str, ...] = ("--auto=no",)) -> str:
    export(trace, "callgrind", "-o", folder / "profile", *words)
    result = run("callgrind_annotate", "--threshold=100", "--show-percs=no", *view, "profile", cwd=folder)
    assert result.stderr == ""
    return result.stdout


def rows(text: str) -> dict[str, Costs]:
    """By what follows the counts, without its folder."""
    found = re.findall(r"^ *((?:(?:[\d,]+|\.) +){3,4})(\S.*)$", text, re.MULTILINE)
    return {label.split("/")[-1].strip(): tuple(int(re.sub("[,.]", "", each) or 0) for each in counts.split())
            for counts, label in found}


def costs_of(trace: Path, *filters: str) -> Costs:
    counts: Counter[str] = Counter()
    for access in cached_dump(trace, *filters):
        counts.update({access["kind"]: 1, access["kind"] + " bytes": access["size"]})
    return counts["read"], counts["write"], counts["read bytes"], counts["write bytes"]


@pytest.mark.parametrize("recording", ["alone", "threaded", "forked", "unoptimised"])
def test_totals_are_those_of_top(recording: str, request: pytest.FixtureRequest, tmp_path: Path) -> None:
    trace = request.getfixturevalue(recording)
    total = answer("top", trace)["total"]
    found = rows(annotate(trace, tmp_path))
    expected = (total["reads"], total["writes"], total["read_bytes"], total["written_bytes"])
    assert found.pop("PROGRAM TOTALS") == expected == costs_of(trace)
    assert tuple(map(sum, zip(*found.values()))) == expected


def test_functions_have_their_own_costs_and_inlined_code_its_own_file(alone: Path, tmp_path: Path) -> None:
    found = rows(annotate(alone, tmp_path))
    assert found["orders.c:sweep"] == (8192, 8192, 32768, 32768)
    assert found["tally.h:bill"] == (200, 200, 1600, 1600)
    assert found["orders.c:bill"] == (400, 0, 3200, 0)
    assert found['(1) <b>"odd"\\x0acalls=9 9.c:oddlyPlaced'] == costs_of(alone, "--function", "oddlyPlaced")


def test_inclusive_costs_count_recursion_once(alone: Path, tmp_path: Path) -> None:
    found = rows(annotate(alone, tmp_path, view=("--auto=no", "--inclusive=yes")))
    assert found["orders.c:main"] == costs_of(alone)
    assert found["orders.c:descend"] == (6, 6, 48, 48)


def test_lines_and_calls_are_annotated(alone: Path, tmp_path: Path) -> None:
    found = rows(annotate(alone, tmp_path, view=("--auto=yes",)))
    assert found["order->price = price;"] == (0, 100, 0, 800)
    assert found["orders.c:place (100x)"] == (0, 200, 0, 1600)
    assert found["orders.c:descend (5x)"] == (0, 0, 0, 0)


@pytest.mark.parametrize("filters", [("--from", "open", "--to", "close"), ("--thread", "2"), ("--writes",)])
def test_filters(threaded: Path, tmp_path: Path, filters: tuple[str, ...]) -> None:
    text = annotate(threaded, tmp_path, *filters, view=("--auto=no", "--tree=caller"))
    assert rows(text)["PROGRAM TOTALS"] == costs_of(threaded, *filters)
    assert ("(100x)" in text) == ("--writes" in filters)


def test_shards_add_up(threaded: Path, tmp_path: Path) -> None:
    totals = [rows(annotate(threaded, tmp_path, "--shard", f"{number}/3"))["PROGRAM TOTALS"] for number in (1, 2, 3)]
    assert tuple(map(sum, zip(*totals))) == costs_of(threaded)


def test_after_cache_has_the_totals_of_the_cache_command(alone: Path, tmp_path: Path) -> None:
    total = answer("cache", alone, *SMALL_CACHE)["total"]
    assert rows(annotate(alone, tmp_path, "--after-cache", *SMALL_CACHE))["PROGRAM TOTALS"] == \
        (total["ll"]["read_misses"], total["ll"]["write_misses"], total["write_backs"])
