"""What `who`, `show` and `origin` make of library calls and of races."""

from pathlib import Path

import pytest

from library_support import PROGRAMS, accesses_of
from support import answer, compile_program, line_of, memreel, record

SOURCE = PROGRAMS / "suspects.c"


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def trace(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    work = tmp_path_factory.mktemp("suspects")
    program = compile_program(SOURCE, work / "suspects", request.param, "-w")
    return record(program, "/usr/local/bin/", "program", trace=work / "suspects.reel")


def at(text: str) -> str:
    return f"suspects.c:{line_of(SOURCE, text)}"


def test_overflowing_calls_are_the_writers(trace: Path) -> None:
    assert answer("who", trace, "joined.path[15]")["line"] == line_of(SOURCE, "// overflows into")
    assert "Overflow" in memreel("origin", trace, "joined.name[0]").stdout
    rate = answer("who", trace, "channel.rate")
    assert (rate["line"], rate["location"]["text"], rate["gaps"]) == (line_of(SOURCE, "// too wide"), "0", [])


@pytest.mark.parametrize("index", ["never", "always"])
@pytest.mark.parametrize("command", ["who", "show", "origin"])
def test_call_that_was_given_a_pointer_is_named(trace: Path, command: str, index: str) -> None:
    text = memreel(command, trace, "unconfirmed[1]", "--index", index).stdout
    assert "inet_ntop" in text and at("// unconfirmed") in text
    assert "given a pointer" not in memreel(command, trace, "only_read[1]", "--index", index).stdout


def test_change_is_put_down_to_the_call(trace: Path) -> None:
    (change,) = answer("who", trace, "changed[0]")["untraced_changes"]
    (call,) = change["calls"]
    assert (call["callee"], call["line"]) == ("inet_ntop", line_of(SOURCE, "// changed"))
    assert at("// changed") in memreel("origin", trace, "seen_change").stdout
    assert answer("show", trace, "changed[0]")["doubted"] == []


def test_only_the_lock_of_a_struct_is_doubted(trace: Path) -> None:
    shown = answer("show", trace, "guarded")
    lock = shown["fields"][1]
    assert [(part["addr"], part["size"]) for part in shown["doubted"]] == [(lock["addr"], lock["size"])]


def test_granted_slack_and_moved_mappings(trace: Path) -> None:
    assert "Overflow" not in memreel("origin", trace, "seen_slack").stdout
    assert at("// mapped") in memreel("origin", trace, "seen_moved").stdout


def test_race_is_told_though_both_threads_called_the_library(trace: Path) -> None:
    assert " raced" in memreel("who", trace, "counter").stdout
    last = answer("who", trace, "long_after")
    assert (last["candidates"], last["raced_with"]["line"]) == ([], line_of(SOURCE, "// first"))
    for command in ("who", "origin"):
        assert " raced" in memreel(command, trace, "long_after").stdout
        assert " raced" not in memreel(command, trace, "locked_counter").stdout


def test_programs_own_functions_get_no_model(tmp_path: Path) -> None:
    (tmp_path / "own.c").write_text("""
        unsigned long getline(char *buffer, void *file) { return buffer[0] = file != 0; }
        char *strdup(const char *ignored) { return (char *)8; }""")
    (tmp_path / "main.c").write_text("""
        unsigned long getline(char *buffer, void *file);
        char *strdup(const char *), line[4];
        int main(void) { return getline(line, line) != 1 || strdup((char *)8) != (char *)8; }""")
    flags = ["-std=c11", "-fno-builtin", "-w"]
    library = compile_program(tmp_path / "own.c", tmp_path / "libown.so", *flags, "-shared", "-fPIC")
    for own in (tmp_path / "own.c", library):
        accesses = accesses_of(record(compile_program(tmp_path / "main.c", tmp_path / "main", *flags, own)))
        assert [(access.is_write, access.by_library) for access in accesses] == [(True, False)]
