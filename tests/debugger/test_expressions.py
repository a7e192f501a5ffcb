"""C expressions, and how values are shown."""

from pathlib import Path

import pytest

from debugger_support import PROGRAMS, debug, printed
from support import compile_program, record

AT_THE_CRASH = {
    "code * 2 + 1": "55",
    "-code % 4": "-3",
    "code > 3 ? 1.5 : 2": "1.5",
    "1 << 4 | 3 & 1": "17",
    "-1 < 1u": "false",
    "(unsigned char)-1": "255",
    "(char)(code + 38)": "'A'",
    "sizeof(struct Pair)": "32",
    "sizeof table / sizeof table[0]": "4",
    "*which": '{id = 27, name = ADDRESS "first"}',
    "&which->id == &job.id": "true",
    "&table[3] - table": "3",
    "table[1]@2": "{20, 30}",
    "untouched": "77",
    'why == "odd"': "true",
    'why == "od" || why == "odds"': "false",
    "why[1]": "'d'",
    "((struct Pair *)all)->right": "-2",
    "((Pair *)all)->flag + Green": "10",
    "*(Header *)all": "{next = 0x0, tag = <unseen>}",
    "all->tag + 1": "<unseen>",
    "main::total": "21",
    "(enum Colour)5": "Green",
    "/x code": "0x1b",
}
CONTAINERS = {
    "all.indents": "{4}",
    "all.waiting": "{7}",
    "all.many[998]": "999",
    "all.anchors": "{1: 2.5, 2: 0.5, 3: 1.5}",
    "all.anchors[2]": "0.5",
    "all.ages": '{"a name that is too long to lie in place": 30}',
    "all.letters": "{'a', 'b'}",
    "all.tags": "{3: 4}",
    "all.chain": "{1, 2, 3}",
    "all.single": "{8, 9}",
    "all.words": '{"one", "two"}',
    'all.words[1] == "two"': "true",
    "all.owner": "ADDRESS (5)",
    "*all.shared": "6",
    "all.either": '"text"',
    "all.some": "9",
    "all.none": "nullopt",
    "all.text": 'ADDRESS "hello"',
}


def test_expressions_mean_what_they_do_in_c(values: Path) -> None:
    assert dict(zip(AT_THE_CRASH, printed(values, ["continue"], *AT_THE_CRASH))) == AT_THE_CRASH


def test_a_name_is_that_of_the_selected_frame(values: Path) -> None:
    assert printed(values, ["break fibonacci if n == 1", "continue"], "n") == ["1"]
    assert printed(values, ["break fibonacci if n == 1", "continue", "up 2"], "n") == ["3"]


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
def test_containers_show_what_they_hold(tmp_path: Path, library: str) -> None:
    if library == "libc++" and not any(Path("/usr/lib").glob("llvm-*/include/c++/v1/map")):
        pytest.skip("libc++ is not installed")
    source = PROGRAMS / "containers.cpp"
    trace = record(compile_program(source, tmp_path / "containers", "-O1", "-std=c++17", f"-stdlib={library}"))
    setup = ["break look", "continue"]
    assert dict(zip(CONTAINERS, printed(trace, setup, *CONTAINERS))) == CONTAINERS
    assert debug(trace, *setup, "whatis all.anchors")[-1] == "type = std::map<int, double>\n"
