"""Finding one's way about the page: what charts say, where links lead, and what is kept."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By

from browser import MARKED_LINE, find, focus, open_page, press, press_button, resize, texts, until
from report_support import HERE, Report, line_with, record_source, report
from support import line_of

WRAPPED = HERE / "programs" / "wrapped.c"


@pytest.fixture(scope="module")
def wrapped(tmp_path_factory: pytest.TempPathFactory) -> Report:
    return report(record_source(tmp_path_factory.mktemp("wrapped"), WRAPPED, "-w"))


@pytest.fixture(params=[1024, 640, 400])
def width(browser: Chrome, request: pytest.FixtureRequest) -> Iterator[int]:
    resize(browser, request.param, 800)
    yield request.param
    resize(browser, 1280, 900)


def follow(browser: Chrome, section: str, label: str) -> None:
    focus(browser, find(browser, section).find_element(By.LINK_TEXT, label))
    press(browser, Keys.ENTER)


def follow_to_source(browser: Chrome, comment: str) -> None:
    follow(browser, "#findings", f"faults.c:{line_with(comment)}")
    until(browser, lambda: f"// {comment}" in "".join(texts(browser, MARKED_LINE)))


def test_charts_over_time_speak_of_the_window_on_their_axis(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    working_set, heap = faults.data["reuse"][0]["working_set"], faults.data["heap"]["timeline"]
    focus(browser, browser.find_elements(By.CSS_SELECTOR, "#reuse canvas")[1])
    press(browser, Keys.RIGHT, Keys.RIGHT)
    window = working_set["window"]
    assert re.fullmatch(f"Accesses {window:,} to {2 * window:,}: .* touched; .* so far",
                        texts(browser, "#reuse .spoken")[1])
    focus(browser, find(browser, "#heap canvas"))
    press(browser, Keys.RIGHT)
    assert texts(browser, "#heap .spoken") == [f"Accesses 0 to {heap['window']:,}: at most 0 B live, and 0 new blocks"]


def test_a_narrow_window_cuts_nothing_off(browser: Chrome, faults: Report, width: int) -> None:
    open_page(browser, faults.page, f"#source-0-{line_with('columns')}")
    cut = browser.execute_script("""
        const boxes = document.querySelectorAll("td.wide, td.wide div, .ranked summary, .excerpt > *, #links");
        return Array.from(boxes).filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)""")
    assert cut == []
    links = browser.find_elements(By.CSS_SELECTOR, "#links a")
    assert all(link.is_displayed() and link.rect["x"] + link.rect["width"] <= width for link in links)
    text = find(browser, f"{MARKED_LINE} td:last-child").rect
    assert min(text["width"], width - text["x"]) > 140


def test_back_returns_to_the_link_that_was_followed(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    follow_to_source(browser, "columns")
    browser.execute_script("scrollTo(0, 0)")
    for comment in ("leak", "leak"):
        follow_to_source(browser, comment)
        until(browser, lambda: browser.execute_script("return scrollY") > 2000)
        browser.back()
        until(browser, lambda: browser.switch_to.active_element.text == f"faults.c:{line_with(comment)}")
        box = browser.execute_script("return document.activeElement.getBoundingClientRect()")
        assert 0 < box["top"] < 900


def test_a_link_shows_the_listing_from_its_left(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    follow_to_source(browser, "columns")
    scrolled = """const listing = document.querySelector(".listing");
                  listing.style.width = "400px";
                  if (arguments[0]) listing.scrollLeft = arguments[0];
                  return listing.scrollLeft"""
    assert browser.execute_script(scrolled, 100) == 100
    follow_to_source(browser, "leak")
    assert browser.execute_script(scrolled, 0) == 0


def test_blocks_are_named_past_their_wrapper(browser: Chrome, wrapped: Report) -> None:
    open_page(browser, wrapped.page)
    assert texts(browser, "#heap tbody summary")[0].startswith(f"wrapped.c:{line_of(WRAPPED, '// churn')} churn")
    assert "Many blocks from churn are short-lived" in texts(browser, "#findings h3")


def test_the_suggested_order_can_be_pasted(browser: Chrome, faults: Report, tmp_path: Path) -> None:
    open_page(browser, faults.page)
    suggestion = faults.data["layout"]["structs"][0]["suggestion"]
    assert ", ".join(field["name"] for field in suggestion["order"]) in find(browser, "#findings").text
    checks = [f"_Static_assert(__builtin_offsetof(struct Body, {field['name']}) == {field['offset']}, \"\");"
              for field in suggestion["order"]]
    (tmp_path / "pasted.c").write_text(f"struct Body {{ {texts(browser, '.struct pre')[0]} }}; {''.join(checks)}")
    subprocess.run(["cc", "-fsyntax-only", "pasted.c"], cwd=tmp_path, check=True)
    spelled = browser.execute_script("return arguments[0].map(type => declarationOf({name: 'x', type, bit_size: 0}))",
                                     ["char *", "int[2][3]", "void (*)(int)", "int (*[4])(void)", "Box<int[2]>"])
    assert spelled == ["char *x;", "int x[2][3];", "void (*x)(int);", "int (*x[4])(void);", "Box<int[2]> x;"]


def test_details_opens_the_table_of_its_finding(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    index = [finding["kind"] for finding in faults.data["findings"]].index("repeated_load")
    follow(browser, f".findings > li:nth-child({index + 1})", "Details")
    assert texts(browser, "#waste [aria-pressed=true]")[0].startswith("Repeated loads")


def test_a_click_on_a_label_of_the_map_opens_no_line(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    overlay = find(browser, ".overlay")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", overlay)
    for down in range(-200, 180, 30):
        left = 20 - overlay.rect["width"] // 2
        ActionChains(browser, duration=0).move_to_element_with_offset(overlay, left, down).click().perform()
    assert "#" not in browser.current_url


def test_a_cell_without_a_line_opens_its_function(browser: Chrome, wrapped: Report) -> None:
    open_page(browser, wrapped.page)
    focus(browser, find(browser, ".overlay"))
    assert "in fill at wrapped.c" in find(browser, ".tip").text and "wrapped.c:" not in find(browser, ".tip").text
    press(browser, Keys.ENTER)
    until(browser, lambda: texts(browser, MARKED_LINE))
    assert "// first of fill" in texts(browser, MARKED_LINE)[0]


def test_findings_have_short_paths_and_figures_that_agree(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    sentences = " ".join(texts(browser, "#findings p"))
    assert f"at faults.c:{line_with('left')} in countLeft" in sentences and str(HERE) not in sentences
    assert "_Alignas(64)" in sentences
    shares = [0.0625, 0.1875, 0.3125, 0.0626]
    assert browser.execute_script("return arguments[0].map(percent)", shares) == [f"{100 * x:.1f}%" for x in shares]


def test_the_order_and_the_theme_are_kept(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    press_button(browser, "top", "Writes")
    press_button(browser, "top", "By object")
    assert texts(browser, "#top th[aria-sort]") == ["Writes"]
    find(browser, "#theme").send_keys(Keys.ENTER)
    theme = find(browser, "html").get_attribute("data-theme")
    browser.refresh()
    assert (texts(browser, "#top th[aria-sort]"), find(browser, "html").get_attribute("data-theme")) == \
        (["Writes"], theme)


def test_the_listing_is_printed(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    assert texts(browser, ".listing tr") == []
    browser.execute_cdp_cmd("Page.printToPDF", {"pageRanges": "1"})
    assert any("// columns" in row for row in texts(browser, ".listing tr"))
