"""`who`, `show`, `history`, `origin` and `crash` give one answer about the same bytes."""

import platform
from pathlib import Path
from typing import Any

import pytest

from origins_support import LEVELS, Program
from support import answer, dump, memreel

COMMANDS = ["who", "show", "history", "origin"]


@pytest.fixture(scope="module", params=LEVELS)
def program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("agreement.c", request.param, tmp_path_factory.mktemp("agreement"))


def ask(command: str, trace: Path, name: str, *words: str) -> Any:
    return answer(command, trace, name, *words, status=(0, 1))


def values(trace: Path, name: str, *words: str) -> set[str]:
    who, show, history, origin = (ask(command, trace, name, *words) for command in COMMANDS)
    last = [event for event in history["events"] if "part" in event][-1]
    return {who["location"]["value"], show["value"], last["part"]["value"], origin["value"]}


def test_a_read_after_free(program: Program) -> None:
    trace = program.record("freed", "freed")
    read = [each for each in dump(trace, "--reads") if program.label(each) == "read-after-free"][-1]
    assert read["value"] != "0x3" and read["freed"]
    for words in [["table->slot"], ["table->slot", "--at", read["pos"]], [f"{read['addr']}:8", "--at", read["pos"]]]:
        assert values(trace, *words) == {read["value"]}
        [finding] = ask("origin", trace, *words)["findings"]
        assert (finding["kind"], finding["access"]["pos"]) == ("use_after_free", read["pos"])
        assert program.label(finding["freed"]) == "free"


def test_a_write_after_free(program: Program) -> None:
    trace = program.record("rewritten", "rewritten")
    assert values(trace, "table->slot") == {"0x4"}
    assert program.label(ask("origin", trace, "table->slot")["findings"][0]["access"]) == "write-after-free"
    assert "after its release" in ask("show", trace, "table->slot")["gaps"][0]


def test_memory_that_its_owner_never_wrote(program: Program) -> None:
    trace = program.record("reused", "reused")
    assert len(values(trace, "table->slot")) == 1
    who = ask("who", trace, "table->slot")
    assert who["before_allocation"] and who["untraced_changes"] == []
    assert program.way(ask("origin", trace, "sink"))[-1] == ("leftover", "allocate")


def test_a_load_just_before_a_fatal_division(program: Program) -> None:
    if platform.machine() != "x86_64":
        pytest.skip("only x86 faults in a division")
    trace = program.record("divided", "divided")
    assert values(trace, "level") == {answer("crash", trace)["origin"]["value"]} == {"0x0"}
    assert ask("who", trace, "level")["untraced_changes"]


def test_the_copy_that_realloc_makes_is_no_use_after_free(program: Program) -> None:
    trail = ask("origin", program.record("moved", "moved"), "items[2]")
    assert (program.way(trail)[-1], trail["findings"]) == (("constant", "before-move"), [])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["level", "served"])
def test_an_answer_names_its_process_if_another_wrote_too(program: Program, command: str, name: str) -> None:
    trace = program.record("detached", "detached")
    parent, child = (process["pid"] for process in answer("info", trace)["processes"])
    assert ask(command, trace, name)["other_process"]["pid"] == child
    text = memreel(command, trace, name, status=(0, 1)).stdout
    assert f"about process {parent}" in text and f"--pid {child}" in text
    for pid in (parent, child):
        assert ask(command, trace, name, "--pid", str(pid))["other_process"] is None


@pytest.mark.parametrize("case, name, value, line", [
    ("inherited", "table->slot", "0x5", "inherited"), ("twice", "table->slot", "0x5", "twice"),
    ("twice", "table->owner", "0x6", "earlier-mapping"), ("copied", "table->slot", "0x4", "copied")])
def test_shared_memory_is_followed_and_private_memory_is_not(program: Program, case: str, name: str, value: str,
                                                             line: str) -> None:
    trace = program.record(case, case)
    for index in ["never", "always"]:
        assert values(trace, name, "--index", index) == {value}
        who = ask("who", trace, name, "--index", index)
        assert (program.label(who), who["untraced_changes"]) == (line, [])
        assert (who["other_process"] is not None) == (case == "copied")
        assert program.way(ask("origin", trace, name, "--index", index))[-1] == ("constant", line)
