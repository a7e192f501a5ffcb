"""`crash` finds a cause that lies far from the signal."""

from typing import Any

import pytest

from origins_support import LEVELS, Program
from support import answer, memreel


@pytest.fixture(scope="module", params=LEVELS)
def aborts(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("aborts.c", request.param, tmp_path_factory.mktemp("aborts"))


@pytest.fixture(scope="module", params=LEVELS)
def throws(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("throws.cpp", request.param, tmp_path_factory.mktemp("throws"))


def crash_of(program: Program, case: str, *words: str) -> Any:
    return answer("crash", program.record(case, case), *words)


def text_of(program: Program, case: str) -> str:
    return memreel("crash", program.record(case, case)).stdout


def origins(program: Program, crash: Any) -> list[tuple[str, str | None]]:
    """Where the trail of each tested value ends."""
    return [program.way(trail)[-1] for trail in crash["hops"][0].get("inputs", [crash])]


@pytest.mark.parametrize("case, kind, cause, lines", [
    ("single", "untraced", "assertion", ["single"]), ("pair", "untraced", "assertion", ["pair-low", "pair-high"]),
    ("either", "untraced", "assertion", ["either-low", "either-high"]), ("both", "untraced", "assertion", ["both"]),
    ("endless", "untraced", "assertion", ["endless"]), ("helper", "untraced", "abort", ["helper"]),
    ("trap", "trap", "unknown", ["trap"])])
def test_the_values_that_decided_it_are_followed(aborts: Program, case: str, kind: str, cause: str,
                                                 lines: list[str]) -> None:
    crash = crash_of(aborts, case)
    assert (crash["kind"], crash["cause"], crash["findings"]) == (kind, cause, [])
    assert aborts.way(crash)[0] == ("branch", f"{case}-use")
    assert origins(aborts, crash) == [("constant", line) for line in lines]


def test_one_tested_value_can_be_chosen(aborts: Program) -> None:
    assert "Value 2 came from" in text_of(aborts, "pair")
    assert aborts.way(crash_of(aborts, "pair", "--follow", "2"))[-1] == ("constant", "pair-high")


def test_an_assertion_on_freed_memory(aborts: Program) -> None:
    [finding] = crash_of(aborts, "stale")["findings"]
    assert (finding["kind"], aborts.label(finding["access"])) == ("use_after_free", "stale-use")
    assert aborts.label(finding["freed"]) == "stale-free"


@pytest.mark.parametrize("case, kind, reach", [("overrun", "overflow", 80), ("copied", "overflow", 40),
                                               ("scribble", "use_after_free", 8)])
def test_the_write_that_broke_the_heap(aborts: Program, case: str, kind: str, reach: int) -> None:
    crash = crash_of(aborts, case)
    [finding] = crash["findings"]
    assert (crash["cause"], finding["kind"], aborts.label(finding["access"])) == ("broken_heap", kind, case)
    assert aborts.label(finding["allocated"]) == f"{case}-allocate"
    assert int(finding["furthest_addr"], 16) + 1 - int(finding["object"]["addr"], 16) == reach


def test_a_free_of_what_is_no_block(aborts: Program) -> None:
    crash = crash_of(aborts, "interior")
    assert (crash["cause"], crash["callee"]) == ("invalid_free", "free")
    assert aborts.way(crash)[-1] == ("untraced_result", "interior")


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
@pytest.mark.parametrize("protector", ["-fno-stack-protector", "-fstack-protector-strong"])
def test_the_write_that_smashed_the_stack(tmp_path: Any, level: str, protector: str) -> None:
    program = Program("aborts.c", level, tmp_path, protector)
    crash = crash_of(program, "smash")
    [finding] = crash["findings"]
    assert (finding["kind"], program.label(finding["access"])) == ("overflow", "smash")
    assert finding["object"]["name"] == "widen::digits"


@pytest.mark.parametrize("case", ["returned", "jumped"])
def test_a_use_after_return(aborts: Program, case: str) -> None:
    [finding] = crash_of(aborts, case)["findings"]
    assert (finding["kind"], aborts.label(finding["access"])) == ("use_after_return", "apply")
    assert finding["object"]["name"] == "install::options"
    assert case == "jumped" or aborts.label(finding["freed"]) == "install-end"


@pytest.mark.parametrize("case, name", [("unset", "serve::options"), ("unsetBlock", "heap@aborts.c")])
def test_an_uninitialised_pointer(aborts: Program, case: str, name: str) -> None:
    [finding] = crash_of(aborts, case)["findings"]
    assert (finding["kind"], aborts.label(finding["access"])) == ("uninitialised", "apply")
    assert finding["object"]["name"].startswith(name)


@pytest.mark.parametrize("case", ["down", "even", "large"])
def test_a_stack_overflow_wherever_the_stack_ends(aborts: Program, case: str) -> None:
    for run in range(6):
        trace = aborts.record(f"{case}-{run}", case, variables={"PADDING": "x" * 8 * run})
        text = memreel("crash", trace).stdout
        assert "a stack overflow" in text and "from begin " in text and len(text.splitlines()) < 24


@pytest.mark.parametrize("case", ["uncaught", "escaping"])
def test_the_value_that_caused_an_exception(throws: Program, case: str) -> None:
    crash = crash_of(throws, case)
    assert (crash["cause"], throws.label(crash["thrown"] or crash)) == ("exception", "throw")
    assert (throws.way(crash)[0], origins(throws, crash)) == (("branch", "check"), [("constant", case)])


def test_an_exception_of_the_standard_library(throws: Program) -> None:
    crash = crash_of(throws, "beyond")
    assert crash["cause"] == "exception" and ("constant", "beyond") in origins(throws, crash)


def test_a_missing_return(throws: Program) -> None:
    crash = crash_of(throws, "fall")
    assert (crash["kind"], crash["function"]) == ("trap", "load")
    assert [frame["function"] for frame in crash["stack"]] == ["load", "main"]
