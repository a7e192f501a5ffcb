"""Accesses that the compiler or the C++ library would keep out of sight."""

from pathlib import Path

import pytest

from questions_support import ask, build, lines_of
from support import dump, memreel


@pytest.mark.parametrize("flags", [["-std=c++11", "-O0"], ["-std=c++17"], ["-std=c++17", "-static"], ["-std=c++20"]])
def test_changes_to_a_string_are_traced(flags: list[str], tmp_path: Path) -> None:
    trace, line = tmp_path / "trace.reel", lines_of("strings")
    memreel("record", "-o", trace, build("strings", tmp_path, *flags), "Ada")
    writes = ask("history", trace, "user.name._M_string_length", "--writes", "--stack")["events"]
    assert [(write["value"], write["stack"][-1]["line"]) for write in writes[-2:]] == [
        ("0x3", line["ASSIGN"]), ("0x18", line["APPEND"])]
    assert writes[-1]["function"].startswith("std::string::")
    assert ask("show", trace, "user.name")["type"] == "std::string"
    assert ask("show", trace, "user.name")["contents"]["text"] == '"Ada and a good deal more"'


def test_tables_are_traced_and_only_what_can_touch_memory_is_listed(tmp_path: Path) -> None:
    trace, line = tmp_path / "trace.reel", lines_of("hidden")
    memreel("record", "-o", trace, build("hidden", tmp_path, "-fPIC", "-flto"))
    assert [read["size"] for read in dump(trace, "--reads") if read["line"] == line["TABLE"]] == [4]
    untraced = [(code["reason"], code["function"]) for code in ask("info", trace)["untraced"]]
    assert sorted(untraced) == [("inline assembly", "main"), ("variable arguments", "first")]
    assert f"hidden.c:{line['OPAQUE']}\n" in memreel("info", trace).stdout
