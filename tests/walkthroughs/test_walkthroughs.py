from pathlib import Path

import pytest

from walkthrough import ROOT, compare, run, steps_of

PAGES = sorted((ROOT / "docs" / "walkthroughs").glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_shows_what_its_commands_print(page: Path, tmp_path: Path) -> None:
    assert any(step.output for step in steps_of(page))
    for step, real, agrees in run(page, tmp_path):
        assert agrees, f"{page.name}:{step.first_line}: `{step.command}` printed\n{real}"


def test_only_addresses_positions_and_pids_may_differ() -> None:
    shown = ["1:5 wrote 0x2a at 0x55d0c0a01040 in a.c:7", "...", "end"]
    assert compare(shown, "2:9 wrote 0x2a at 0x7ffd5c1e0a4c in a.c:7\nx\ny\nend\n") == {
        "1:5": "2:9", "0x55d0c0a01040": "0x7ffd5c1e0a4c"}
    assert compare(shown, "1:5 wrote 0x2b at 0x55d0c0a01040 in a.c:7\nend\n") is None
    assert compare(shown, "1:5 wrote 0x2a at 0x55d0c0a01040 in a.c:8\nend\n") is None
    assert compare(shown, "1:5 wrote 0x2a at 0x55d0c0a01040 in a.c:7\nend\nmore\n") is None
