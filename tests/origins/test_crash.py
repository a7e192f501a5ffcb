from typing import Any

import pytest

from origins_support import LEVELS, Program
from support import answer, memreel


@pytest.fixture(scope="module", params=LEVELS)
def crashes(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("crashes.c", request.param, tmp_path_factory.mktemp("crashes"))


def crash_of(crashes: Program, case: str, *words: str, status: int = 0) -> Any:
    return answer("crash", crashes.record(case, case), *words, status=status)


@pytest.mark.parametrize("case, signal, kind", [
    ("null", "SIGSEGV", "write"), ("wild", "SIGSEGV", "read"), ("library", "SIGSEGV", "untraced"),
    ("copy", "SIGSEGV", "read"), ("call", "SIGSEGV", "call"), ("divide", "SIGFPE", "division"),
    ("divideLate", "SIGFPE", "division")])
def test_the_fault_and_the_line_that_caused_it(crashes: Program, case: str, signal: str, kind: str) -> None:
    crash = crash_of(crashes, case)
    assert (crash["signal_name"], crash["kind"], crashes.label(crash)) == (signal, kind, f"{case}-use")
    assert [frame["function"] for frame in crash["stack"]] == [case, "main"]
    assert crashes.way(crash)[-1] == ("constant", case)
    assert [each["kind"] for each in crash["findings"]] == (["overflow"] if case == "wild" else [])


def test_the_address_is_that_of_the_field(crashes: Program) -> None:
    crash = crash_of(crashes, "null")
    assert (crash["fault_addr"], crash["place"]["addr"], crash["place"]["size"]) == ("0x8", "0x8", 8)


def test_the_argument_of_a_library_call_is_numbered(crashes: Program) -> None:
    assert crash_of(crashes, "library")["argument"] == 1


@pytest.mark.parametrize("case, use, free", [("freed", "freed-use", "freed-free"),
                                             ("dangling", "dangling-use", "dangling-free"),
                                             ("twice", "twice-second", "twice-first")])
def test_a_freed_block_is_named_with_both_places(crashes: Program, case: str, use: str, free: str) -> None:
    [finding] = crash_of(crashes, case)["findings"]
    assert finding["kind"] == "use_after_free"
    assert (crashes.label(finding["access"]), crashes.label(finding["freed"])) == (use, free)
    assert [frame["function"] for frame in finding["allocated"]["stack"]] == [case, "main"]


@pytest.mark.parametrize("case, own", [("field", "connection.name"), ("indexed", "connection.name"),
                                       ("neighbour", "heap@crashes.c")])
def test_an_overflow_onto_the_pointer_is_named(crashes: Program, case: str, own: str) -> None:
    [finding] = crash_of(crashes, case)["findings"]
    assert (finding["kind"], crashes.label(finding["access"])) == ("overflow", case)
    assert finding["object"]["name"].startswith(own)
    assert case == "neighbour" or finding["victim"]["name"].startswith("connection.peer")
    assert "Overflow" in memreel("crash", crashes.record(case, case)).stdout


def test_a_copy_of_a_whole_struct_is_no_overflow(crashes: Program) -> None:
    crash = crash_of(crashes, "whole")
    assert (crashes.way(crash)[-1], crash["findings"]) == (("constant", "whole"), [])


def test_the_other_input_of_an_address_can_be_followed(crashes: Program) -> None:
    [fork] = [hop for hop in crash_of(crashes, "wild")["hops"] if "inputs" in hop]
    other = fork["inputs"][2 - fork["followed"]]
    assert crash_of(crashes, "wild", "--follow", other["follow"])["origin"]["place"]["name"] == "tablePointer"


def test_a_stack_overflow_is_recognised_and_its_stack_is_folded(crashes: Program) -> None:
    assert crash_of(crashes, "overflow")["kind"] == "stack_overflow"
    assert len(memreel("crash", crashes.record("overflow", "overflow")).stdout.splitlines()) < 40


def test_a_failed_assertion_is_followed_to_an_initial_value(crashes: Program) -> None:
    crash = crash_of(crashes, "asserts")
    assert (crash["signal_name"], crashes.label(crash)) == ("SIGABRT", "asserts")
    assert (crash["origin"]["kind"], crash["origin"]["place"]["name"]) == ("unwritten", "number")


def test_the_fault_comes_before_the_abort_of_its_handler(crashes: Program) -> None:
    crash = crash_of(crashes, "handled")
    assert (crash["signal_name"], crashes.way(crash)[-1]) == ("SIGSEGV", ("constant", "null"))
    [other] = crash["others"]
    assert crash_of(crashes, "handled", "--stream", str(other["stream"]))["function"] == "giveUp"
    assert crash_of(crashes, "handled", "--thread", "2", status=1)["crashed"] is False


@pytest.mark.parametrize("case, status", [("fine", 0), ("killed", 137)])
def test_no_crash_is_a_negative_answer(crashes: Program, case: str, status: int) -> None:
    assert crash_of(crashes, case, status=1) == {"crashed": False, "exit_status": status}
    assert f"status {status}" in memreel("crash", crashes.record(case, case), status=1).stdout


@pytest.fixture(scope="module", params=LEVELS)
def objects(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("objects.cpp", request.param, tmp_path_factory.mktemp("objects"))


@pytest.mark.parametrize("case", ["grown", "caught"])
def test_a_pointer_is_followed_through_a_vector_and_past_an_exception(objects: Program, case: str) -> None:
    crash = crash_of(objects, case)
    assert (objects.label(crash), objects.way(crash)[-1], crash["findings"]) == (f"{case}-use", ("constant", case), [])


def test_a_hop_inside_the_library_names_the_line_that_it_came_from(objects: Program) -> None:
    origin = crash_of(objects, "moved")["hops"][-1]
    assert (origin["kind"], objects.label(origin), objects.label(origin["caller"])) == ("constant", None, "moved")
    place = f", from moved {origin['caller']['file']}:{origin['caller']['line']}\n"
    trace = objects.record("moved")
    assert place in memreel("crash", trace).stdout and place in memreel("history", trace, "moved::first").stdout


def test_a_virtual_call_on_a_deleted_object(objects: Program) -> None:
    [finding] = crash_of(objects, "deleted")["findings"]
    assert objects.label(finding["access"]) == "deleted-use"
    assert "deleted-free" in [objects.label(frame) for frame in finding["freed"]["stack"]]
    assert finding["object"]["name"].endswith("#1")
    assert finding["allocated"]["stack"][0]["function"] == "deleted"


def test_a_smashed_stack_is_traced_to_the_copy(objects: Program) -> None:
    [finding] = crash_of(objects, "smashed")["findings"]
    assert (objects.label(finding["access"]), finding["object"]["name"]) == ("smashed", "smashed::buffer")
