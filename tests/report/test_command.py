"""What `memreel report` writes, and what it leaves alone when it fails."""

import json
import resource
import shutil
from pathlib import Path

import pytest

from report_support import SHAPE, Report, line_with, report
from support import memreel


@pytest.mark.parametrize("kind, comments", [
    ("loop_order", ["columns"]),
    ("false_sharing", ["left", "right"]),
    ("dead_store", ["overwritten"]),
])
def test_a_finding_names_the_lines_of_its_fault(faults: Report, kind: str, comments: list[str]) -> None:
    found = [finding for finding in faults.data["findings"] if finding["kind"] == kind]
    assert {line_with(comment) for comment in comments} in [{place["line"] for place in f["places"]} for f in found]


def test_a_struct_with_scattered_hot_fields_is_a_finding(faults: Report) -> None:
    assert any(f["kind"] == "field_order" and "`Body`" in f["title"] for f in faults.data["findings"])


@pytest.mark.parametrize("index, by", enumerate(["line", "function", "object", "field"]))
def test_tables_are_those_of_the_commands(faults: Report, index: int, by: str) -> None:
    cache = json.loads(memreel("cache", faults.trace, "--by", by, "--top", "100", "--json", *SHAPE).stdout)
    assert faults.data["cache"][index]["rows"] == cache["rows"]
    top = json.loads(memreel("top", faults.trace, "--by", by, "--top", "100", "--json").stdout)
    for shown, printed in zip(faults.data["top"][index]["rows"], top["rows"], strict=True):
        assert printed.items() <= shown.items()


def test_source_lines_carry_their_counts(faults: Report) -> None:
    [source] = faults.data["sources"]
    assert [line[1] for line in source["lines"]] == Path(source["directory"], source["file"]).read_text().splitlines()
    assert source["lines"][line_with("columns") - 1][2:4] == [0, 192 * 192]
    assert source["lines"][line_with("left") - 1][2:4] == [10_000, 10_000]


def test_filters_choose_what_is_counted(faults: Report) -> None:
    data = report(faults.trace, "--function", "fillColumns", "--writes", name="filtered.html").data
    assert data["accesses"] == 192 * 192
    assert data["heat_map"]["accesses"] == data["heap"]["duration"] == faults.data["accesses"]  # the charts' one clock
    assert data["filters"] == "--function fillColumns --writes"


def test_the_terminal_gets_the_findings(faults: Report, tmp_path: Path) -> None:
    printed = memreel("report", faults.trace, *SHAPE, cwd=tmp_path).stdout
    assert "The loops in `fillColumns` are nested the slow way round" in printed
    assert printed.splitlines()[-1].startswith("Wrote report.html")
    answer = json.loads(memreel("report", faults.trace, *SHAPE, "--json", cwd=tmp_path).stdout)
    assert answer["findings"] == faults.data["findings"]
    assert answer["bytes"] == (tmp_path / "report.html").stat().st_size
    assert answer["complete"]


def test_the_page_is_the_same_on_standard_output_and_one_core(faults: Report) -> None:
    assert memreel("report", faults.trace, "-o", "-", "-j", "1", *SHAPE).stdout == faults.page.read_text()


def test_a_failed_write_keeps_the_earlier_page(faults: Report, tmp_path: Path) -> None:
    page = tmp_path / "page.html"
    page.write_text("earlier")
    limit = faults.page.stat().st_size // 2
    result = memreel("report", faults.trace, "-o", page, *SHAPE, status=2,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert f"cannot write {page}" in result.stderr
    assert list(tmp_path.iterdir()) == [page]
    assert page.read_text() == "earlier"


def test_bad_input_leaves_no_file(faults: Report, tmp_path: Path) -> None:
    memreel("report", faults.page, cwd=tmp_path, status=2)
    memreel("report", faults.trace, "--from", "no-such-mark", cwd=tmp_path, status=2)
    assert "cannot write" in memreel("report", faults.trace, "-o", "no/folder.html", cwd=tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_trace_is_never_overwritten(faults: Report, tmp_path: Path) -> None:
    trace = Path(shutil.copy(faults.trace, tmp_path))
    assert "the trace itself" in memreel("report", trace, "-o", trace.name, cwd=tmp_path, status=2).stderr
    assert trace.read_bytes() == faults.trace.read_bytes()
