"""Valgrind's DHAT viewer reads the profiles, in Chromium."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from selenium.webdriver import Chrome
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from browser import chromium, console_errors, open_page
from export_support import export
from support import TIMEOUT, answer

VIEWER = Path("/usr/libexec/valgrind/dh_view.html")

pytestmark = pytest.mark.skipif(not VIEWER.exists(), reason="needs valgrind")


@pytest.fixture(scope="module")
def browser() -> Iterator[Chrome]:
    with chromium() as started:
        yield started


def view(browser: Chrome, profile: Path) -> list[str]:
    """The text before the tree, and then that of each of its nodes, without their lines and commas."""
    open_page(browser, VIEWER)
    browser.execute_script("document.querySelector('select').selectedIndex = 0")  # rank by total bytes
    browser.find_element(By.CSS_SELECTOR, "input[type=file]").send_keys(str(profile))
    WebDriverWait(browser, TIMEOUT, 0.05).until(lambda _: browser.find_elements(By.CSS_SELECTOR, ".threshold, .error"))
    assert [error.text for error in browser.find_elements(By.CLASS_NAME, "error")] == console_errors(browser) == []
    text = browser.execute_script("return document.body.textContent")
    return re.sub(r"[\s│]+", " ", text).replace(",", "").split("PP 1")


def amounts(node: str, label: str) -> list[int]:
    match = re.search(rf"{label}: (\d+) bytes(?: \([^)]*\))?(?: in (\d+) blocks)?", node)
    assert match, node
    return [int(number) for number in match.groups() if number]


@pytest.mark.parametrize("filters", [(), ("--function", "place", "--reads"), ("--from", "close")])
def test_totals_are_those_of_heap(browser: Chrome, threaded: Path, tmp_path: Path, filters: tuple[str, ...]) -> None:
    export(threaded, "dhat", "-o", tmp_path / "profile", *filters)
    heading, root, *_ = view(browser, tmp_path / "profile")
    heap = answer("heap", threaded, *filters)
    total = heap["total"]
    for label, key in {"Total": "allocated", "At t-gmax": "peak", "At t-end": "never_freed"}.items():
        assert amounts(root, label) == [total[key]["bytes"], total[key]["blocks"]]
    assert amounts(root, "Reads") + amounts(root, "Writes") == [total["read_bytes"], total["written_bytes"]]
    assert f"t-gmax: {heap['peak_time']} accesses" in heading and f"t-end: {heap['duration']} accesses" in heading
    assert total["read_bytes"] > 0 and ("(filtered)" in heading) == bool(filters)


def test_each_stack_has_its_blocks_and_their_use(browser: Chrome, alone: Path, tmp_path: Path) -> None:
    export(alone, "dhat", "-o", tmp_path / "profile")
    nodes = view(browser, tmp_path / "profile")
    [orders] = [node for node in nodes if re.search(r"#1: place \(\S*orders.c:27\) #2: main \(\S*:83\)", node)]
    assert amounts(orders, "Total") == amounts(orders, "Max") == [1600, 100] and amounts(orders, "At t-end") == [0, 0]
    assert (amounts(orders, "Reads"), amounts(orders, "Writes")) == ([4000], [1600])
    assert f"[ 0] 300 {'〃 ' * 7}400 {'〃 ' * 7}}}" in orders
    [kept] = [node for node in nodes if "#1: keep (" in node]
    assert amounts(kept, "At t-end") == [1000, 1]


def test_names_stay_text(browser: Chrome, alone: Path, tmp_path: Path) -> None:
    export(alone, "dhat", "-o", tmp_path / "profile", "--function", "oddlyPlaced")
    assert 'oddlyPlaced ((1) <b>"odd"\\x0acalls=9 9.c:8)' in view(browser, tmp_path / "profile")[1]


def test_counts_saturate(browser: Chrome, endless: Path, tmp_path: Path) -> None:
    export(endless, "dhat", "-o", tmp_path / "profile", "--to", "1:70000")
    assert f"[ 0] ∞ {'〃 ' * 7}- " in view(browser, tmp_path / "profile")[1]


def test_no_blocks_is_a_negative_answer(browser: Chrome, paced: Path, tmp_path: Path) -> None:
    assert "no allocation" in export(paced, "dhat", "-o", tmp_path / "profile", status=1).stderr
    assert amounts(view(browser, tmp_path / "profile")[1], "Total") == [0, 0]
