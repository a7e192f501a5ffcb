import json
from pathlib import Path

from cli_support import HERE
from support import compile_program, memreel

SOURCE = HERE / "programs" / "overhead.c"


def test_the_log_is_charged_to_what_caused_it(tmp_path: Path, trace: Path) -> None:
    memreel("record", "-o", trace, compile_program(SOURCE, tmp_path / "overhead"))
    answer = json.loads(memreel("overhead", trace, "--json", "--top", "1000").stdout)
    lines = SOURCE.read_text().splitlines()

    def events(cause: str, text: str) -> int:
        sites = [site for site in answer["sites"] if site["cause"] == cause]
        return sum(site["events"] for site in sites if text in lines[site["line"] - 1])

    assert (events("load", "first reads"), events("load", "second reads")) == (1000, 0)
    assert events("result of a call", "random()") == 2000
    assert answer["causes"][0]["cause"] == "no rule for fadd"
    assert "no rule for fadd in main" in memreel("overhead", trace).stdout
