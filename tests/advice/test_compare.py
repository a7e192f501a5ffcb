"""Two builds of one program, of which the later has a slower loop, more blocks, and every line moved."""

from pathlib import Path

import pytest

from support import answer, assert_one_line, compile_program, line_of, memreel, record

SOURCE = """#include <stdlib.h>
@COMMENT@
struct Cell { long count; long unused[7]; };
volatile struct Cell cells[4096];
volatile int steady[100];
__attribute__((noinline)) static void work(void) {
  for (int i = 0; i < 100; i++)
    steady[i] = i;@COMMENT@
  for (int i = 0; i < @CELLS@; i++)
    cells[i].count++;
}
int main(void) {
  work();
  for (int i = 0; i < @BLOCKS@; i++) {
    void *volatile block = malloc(100);
    free(block);
  }
}
"""


def build(folder: Path, comment: str, cells: int, blocks: int, *flags: str) -> Path:
    source = folder / "cells.c"
    source.write_text(SOURCE.replace("@COMMENT@", comment).replace("@CELLS@", str(cells))
                      .replace("@BLOCKS@", str(blocks)))
    return record(compile_program(source, folder / "cells", "-O1"), flags=flags)


@pytest.fixture(scope="module")
def old(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("old"), "", 1000, 10)


@pytest.fixture(scope="module")
def new(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("new"), "\n// moved\n\n", 4000, 30)


def test_moved_lines_are_matched(old: Path, new: Path) -> None:
    [row] = [row for row in answer("compare", old, new, "--by", "line")["rows"] if row["function"] == "work"]
    assert (row["old_line"], row["line"]) == tuple(line_of(each.with_name("cells.c"), "count++") for each in (old, new))
    assert row["accesses"] == {"old": 2000, "new": 8000, "change": 6000}
    assert row["status"] == "changed" and row["l1_misses"]["change"] == pytest.approx(3000, abs=2)


@pytest.mark.parametrize("by, name", [("function", "work"), ("object", "cells"), ("field", "Cell.count")])
def test_other_groupings(old: Path, new: Path, by: str, name: str) -> None:
    row = answer("compare", old, new, "--by", by, "--metric", "accesses")["rows"][0]
    assert (row[by], row["accesses"]["change"]) == (name, 6000)


def test_totals_are_those_of_the_other_commands(old: Path, new: Path) -> None:
    total = answer("compare", old, new)["total"]
    assert total["accesses"]["new"] == answer("top", new)["total"]["accesses"]
    assert total["allocations"] == {"old": 10, "new": 30, "change": 20}
    assert total["peak_heap"] == {"old": 100, "new": 100, "change": 0}


def test_the_gate(old: Path, new: Path) -> None:
    assert "allocations" in answer("compare", old, new, "--fail-above", "5%", status=1)["failed"]
    assert answer("compare", old, new, "--metric", "allocations", "--fail-above", "200%")["failed"] == []
    assert answer("compare", old, new, "--metric", "allocations", "--fail-above", "199", status=1)["failed"]
    assert answer("compare", new, old, "--fail-above", "0%")["failed"] == []


def test_another_run_of_the_same_build_passes(new: Path) -> None:
    again = record(new.with_name("cells"), trace=new.with_name("again.reel"))
    assert answer("compare", new, again, "--fail-above", "0%")["failed"] == []


def test_a_trace_with_a_gap_does_not_pass(new: Path, tmp_path: Path) -> None:
    partial = build(tmp_path, "", 4000, 30, "--last", "4K", "--epoch-ticks", "200")
    memreel("compare", new, partial, "--fail-above", "5%", status=2)


@pytest.mark.parametrize("words, phrase", [(("--metric", "time"), "l1_misses"), (("--fail-above", "much"), "%"),
                                           (("--fail-above", "-3%"), "%")])
def test_bad_usage(old: Path, new: Path, words: tuple[str, ...], phrase: str) -> None:
    assert_one_line(memreel("compare", old, new, *words, status=2), phrase)
