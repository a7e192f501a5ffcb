"""The page in Chromium. The `browser` fixture also fails a test on a console error or a network request."""

import shutil
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from browser import MARKED_LINE, find, focus, open_page, prefer_scheme, press, press_button, resize, texts, until
from report_support import HERE, Report, line_with, record_source, report


def open_everything(browser: Chrome) -> None:
    """Each view, fold and sort order, so that any script that can fail has run."""
    browser.execute_async_script("""
        (async () => {
          const pause = () => new Promise(resume => setTimeout(resume));
          for (let folds; (folds = document.querySelectorAll("details:not([open])")).length; await pause())
            for (const fold of folds) fold.open = true;
          for (const choice of document.querySelectorAll("main .toolbar button")) {
            choice.click();
            for (const heading of choice.closest("section")?.querySelectorAll("th button") || []) heading.click();
          }
        })().finally(arguments[0]);""")


def test_every_part_is_there(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    assert texts(browser, "h2") == texts(browser, "#links a") == [
        "Errors", "Findings", "Heat map", "Cache", "Reuse", "Structs", "Sharing", "Waste", "Heap", "Accesses", "Source",
    ]
    assert texts(browser, "header .notice") == []
    curve, working_set, heap = browser.execute_script("""
        return Array.from(document.querySelectorAll(".chart canvas"),
                          canvas => Chart.getChart(canvas).data.datasets[0].data.map(point => point.y))""")
    assert curve == sorted(curve, reverse=True) and curve[0] > curve[-1]
    assert working_set == [point["bytes"] for point in faults.data["reuse"][0]["working_set"]["points"]]
    assert max(heap) == faults.data["heap"]["total"]["peak"]["bytes"] >= 50 * 4096
    open_everything(browser)
    assert not {"NaN", "undefined", "null", "Infinity"} & set(find(browser, "main").text.replace("%", " ").split())


def test_errors_come_first_with_their_lines(browser: Chrome, tmp_path: Path) -> None:
    source = tmp_path / "stale.c"
    source.write_text("#include <stdlib.h>\nint main(void) {\n  int *volatile cell = malloc(4);\n  free(cell);\n"
                      "  *(volatile int *)cell = 1; // too late\n}\n")
    open_page(browser, report(record_source(tmp_path, source)).page)
    assert texts(browser, "#errors h3") == ["Use after free in main"]
    assert "// too late" in find(browser, "#errors").text and "Next: memreel" in find(browser, "#errors").text


def test_a_comparison_is_shown(browser: Chrome, faults: Report, tmp_path: Path) -> None:
    earlier = record_source(tmp_path, HERE / "programs" / "wrapped.c", "-w")
    compared = report(faults.trace, "--compare", str(earlier), name="compared.html")
    open_page(browser, compared.page)
    assert "(gone)" in find(browser, "#compare").text and "(new)" in find(browser, "#compare").text
    open_everything(browser)
    assert not {"NaN", "undefined", "null", "Infinity"} & set(find(browser, "#compare").text.replace("%", " ").split())


def test_a_finding_leads_to_its_line_by_keyboard(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    for _ in range(40):
        press(browser, Keys.TAB)
        if browser.switch_to.active_element.text == f"faults.c:{line_with('columns')}":
            break
    press(browser, Keys.ENTER)
    until(browser, lambda: texts(browser, MARKED_LINE))
    assert "// columns" in texts(browser, MARKED_LINE)[0]
    box = browser.execute_script("return arguments[0].getBoundingClientRect()", find(browser, MARKED_LINE))
    assert 0 < box["top"] < 900


def test_the_address_of_a_line_opens_on_it(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page, f"#source-0-{line_with('leak')}")
    assert "// leak" in texts(browser, MARKED_LINE)[0]


def test_the_heat_map_names_and_zooms_by_pointer(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    overlay = find(browser, ".overlay")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", overlay)
    whole = texts(browser, "#map-range")
    # The grid is filled in the first quarter of the run. Which object lies where is up to the linker.
    for down in range(-200, 200, 40):
        ActionChains(browser, duration=0).move_to_element_with_offset(overlay, -280, down).perform()
        if texts(browser, ".tip strong") == ["grid"]:
            break
    assert f"fillColumns at faults.c:{line_with('columns')}" in find(browser, ".tip").text
    ActionChains(browser, duration=0).click_and_hold().move_by_offset(60, 0).release().perform()
    assert texts(browser, "#map-range") != whole
    ActionChains(browser, duration=0).click().perform()
    until(browser, lambda: texts(browser, MARKED_LINE))
    assert "// columns" in texts(browser, MARKED_LINE)[0]


def test_the_heat_map_names_and_zooms_by_keyboard(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    focus(browser, find(browser, ".overlay"))
    whole = texts(browser, "#map-range")
    named = set()
    for keys in (Keys.LEFT * 4 + Keys.UP * 2, *[Keys.DOWN] * 4):
        ActionChains(browser).key_down(Keys.SHIFT).send_keys(keys).key_up(Keys.SHIFT).perform()
        named.update(texts(browser, ".tip strong"))
    assert "grid" in named
    press(browser, "+")
    assert texts(browser, "#map-range") != whole
    press(browser, "0")
    assert texts(browser, "#map-range") == whole


def test_charts_are_read_by_keyboard(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    focus(browser, find(browser, "#reuse canvas"))
    press(browser, Keys.RIGHT)
    assert "cache of 1 KiB" in texts(browser, "#reuse .spoken")[0]


def test_tables_sort_and_regroup(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    press_button(browser, "top", "By object")
    assert texts(browser, "#top tbody td:first-child > code:first-child")[0] == "bodies"
    press_button(browser, "top", "Writes")
    falling = texts(browser, "#top tbody td:first-child > code:first-child")
    assert falling[:2] == ["grid", "bodies"]
    press(browser, Keys.ENTER)
    assert texts(browser, "#top tbody td:first-child > code:first-child")[-2:] == ["bodies", "grid"]
    assert find(browser, "#top th[aria-sort]").get_attribute("aria-sort") == "ascending"


def test_struct_fields_are_placed_and_coloured_by_heat(browser: Chrome, faults: Report) -> None:
    open_page(browser, faults.page)
    declared, suggested = find(browser, ".struct").find_elements(By.CSS_SELECTOR, "[role=img]")

    def box(diagram: WebElement, field: str) -> WebElement:
        return diagram.find_element(By.CSS_SELECTOR, f"[title^='{field}:']")

    colours = [box(declared, name).value_of_css_property("background-color") for name in ("position", "speed", "name")]
    assert len(set(colours)) == 3
    assert box(declared, "position").rect["y"] < box(declared, "speed").rect["y"]
    assert box(suggested, "position").rect["y"] == box(suggested, "speed").rect["y"]


def test_the_theme_follows_the_system_and_its_button(browser: Chrome, faults: Report) -> None:
    def is_dark() -> bool:
        return int(find(browser, "body").value_of_css_property("background-color").split(",")[1]) < 64

    prefer_scheme(browser, "dark")
    open_page(browser, faults.page)
    assert is_dark()
    find(browser, "#theme").send_keys(Keys.ENTER)
    assert not is_dark()
    prefer_scheme(browser, "light")
    open_page(browser, faults.page)
    assert not is_dark()


def test_a_narrow_window_does_not_scroll_sideways(browser: Chrome, faults: Report) -> None:
    resize(browser, 400, 800)
    try:
        open_page(browser, faults.page)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 400
    finally:
        resize(browser, 1280, 900)


def test_markup_in_names_paths_and_source_stays_text(browser: Chrome, tmp_path: Path) -> None:
    source = Path("<!--<script></script><img src=x>.cpp")
    (tmp_path / source).parent.mkdir()
    shutil.copy(HERE / "programs" / "markup.cpp", tmp_path / source)
    open_page(browser, report(record_source(tmp_path, source)).page)
    open_everything(browser)
    shown = find(browser, "main").text
    for text in (str(source), "fill<img>", "Box<img>", "./program '</script><img src=x>'",
                 '// </script><script>document.title = "ran"</script><!-- <img src=x> &amp; @DATA@'):
        assert text in shown
    assert texts(browser, "img, main script") == []
    assert browser.title.startswith("./program")


@pytest.mark.parametrize("text, flags, notice", [
    ("int main(void) {}", [], "The trace holds no accesses"),
    ("volatile int x; int main(void) { x = 1; }", ["-g0"], "no debug information"),
])
def test_the_page_says_what_is_missing(
    browser: Chrome, tmp_path: Path, text: str, flags: list[str], notice: str
) -> None:
    (tmp_path / "main.c").write_text(text)
    open_page(browser, report(record_source(tmp_path, Path("main.c"), *flags)).page)
    assert notice in find(browser, "header .notice").text
    open_everything(browser)


def test_changed_source_is_not_shown(browser: Chrome, tmp_path: Path) -> None:
    source = tmp_path / "main.c"
    source.write_text("volatile int x; int main(void) { x = 1; }")
    trace = record_source(tmp_path, source)
    source.write_text("int rewritten;")
    made = report(trace)
    assert "rewritten" not in made.page.read_text()
    open_page(browser, made.page, "#source-0-1")
    assert "has changed" in find(browser, "#source .notice").text


def test_a_page_that_would_be_huge_stays_under_10_mb(browser: Chrome, tmp_path: Path) -> None:
    """Scattered accesses fill the map, and the source takes over 10 MB when it is escaped."""
    comment = f"// {'<' * 390}\n"
    for name in "abc":
        body = f"{comment * 2000}static void {name}(unsigned at) {{ cells[at] = at; }}\n"
        (tmp_path / f"{name}.h").write_text(body)
    (tmp_path / "main.c").write_text("""
        volatile unsigned cells[1 << 20];
        #include "a.h"
        #include "b.h"
        #include "c.h"
        int main(void) {
          for (unsigned i = 0, seed = 1; i < 1200000; ++i)
            seed = seed * 1664525 + 1013904223, (i % 3 == 0 ? a : i % 3 == 1 ? b : c)(seed >> 12);
        }""")
    made = report(record_source(tmp_path, Path("main.c")), "--top", "all")
    assert 3_000_000 < made.page.stat().st_size < 10_000_000
    assert all(any("static void" in line[1] for line in file["lines"]) for file in made.data["sources"][:3])
    open_page(browser, made.page)
    assert "1,200,000" in find(browser, "#map-range").text
