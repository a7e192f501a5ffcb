import shlex
from pathlib import Path
from typing import Any

import pytest

from origins_support import LEVELS, Program, passes
from support import answer, memreel


@pytest.fixture(scope="module", params=LEVELS)
def flows(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("flows.c", request.param, tmp_path_factory.mktemp("flows"))


@pytest.fixture
def trace(flows: Program) -> Path:
    return flows.record("flows", input="abcd")


WAYS: dict[str, tuple[int, list[tuple[str, str | None]]]] = {
    "passed": (1234, [("write", "passed"), ("return", "identity"), ("argument", "passed"), ("constant", "constant")]),
    "scaled": (120, [("computation", "scaled"), ("write", "forty"), ("constant", "forty")]),
    "packed": (22, [("write", "right"), ("constant", "right")]),
    "byValue": (333, [("argument", "take"), ("write", "large"), ("constant", "large")]),
    "far": (77, [("copy", "memcpy"), ("write", "near"), ("constant", "near")]),
    "filled": (7, [("write", "memset"), ("constant", "memset")]),
    "input[2]": (ord("c"), [("library_write", "read")]),
    "scanned": (55, [("library_write", None)]),
    "middle": (99, [("write", "middle"), ("constant", "middle")]),
    "flags.middle": (99, [("write", "middle"), ("constant", "middle")]),
    "handed": (4321, [("write", "handed"), ("write", "before-thread"), ("constant", "before-thread")]),
    "published": (8765, [("write", "publish"), ("constant", "publish")]),
    "resized": (67, [("write", "before-realloc"), ("constant", "before-realloc")]),
    "jumped": (17, [("untraced_result", "setjmp")]),
}


@pytest.mark.parametrize("name", WAYS)
def test_a_value_is_followed_to_what_made_it(flows: Program, trace: Path, name: str) -> None:
    value, hops = WAYS[name]
    trail = answer("origin", trace, name)
    assert int(trail["value"], 16) == value
    assert passes(flows.way(trail), *hops), flows.way(trail)
    assert trail["origin"] == trail["hops"][-1]
    assert trail["findings"] == []


def test_results_of_untraced_code_end_a_trail(flows: Program, trace: Path) -> None:
    assert flows.way(answer("origin", trace, "drawn"))[-1] == ("untraced_result", "rand")
    assert flows.way(answer("origin", trace, "sine"))[-1] in [("untraced_result", "sin"), ("unexplained", "sin")]


def test_each_access_of_a_trail_is_in_the_dump(trace: Path) -> None:
    for name in ["passed", "handed", "far"]:
        for hop in answer("origin", trace, name)["hops"]:
            if hop["kind"] not in ("read", "write", "copy"):
                continue
            access = answer("dump", trace, "--from", hop["pos"], "--to", hop["pos"])
            offset = int(hop["place"]["addr"], 16) - int(access["addr"], 16)
            assert (int(access["value"], 16) >> 8 * offset) % 256 ** hop["place"]["size"] == int(hop["value"], 16)
            assert (access["kind"] == "read", access["thread"]) == (hop["kind"] == "read", hop["thread"])


def test_a_trail_changes_threads(trace: Path) -> None:
    hops = answer("origin", trace, "handed")["hops"]
    assert (hops[0]["thread"], hops[-1]["thread"]) == (2, 1)


def ends_of_inputs(flows: Program, trace: Path, name: str) -> dict[int, Any]:
    inputs = answer("origin", trace, name)["origin"]["inputs"]
    return {int(each["value"], 16): flows.way(answer("origin", trace, name, "--follow", each["follow"]))[-1]
            for each in inputs}


def test_each_input_of_a_computation_can_be_followed(flows: Program, trace: Path) -> None:
    assert answer("origin", trace, "sum")["origin"]["operations"] == ["add"]
    assert ends_of_inputs(flows, trace, "sum") == {40: ("constant", "forty"), 2: ("constant", "two")}


def test_the_printed_command_follows_an_input(trace: Path) -> None:
    command = shlex.split(memreel("origin", trace, "sum").stdout.splitlines()[-1].partition(": ")[2])
    assert command[0] == "memreel" and command[-1] == "N"
    assert "constant" in memreel(*command[1:-1], "2").stdout


def test_bytes_from_several_writes_are_listed(flows: Program, trace: Path) -> None:
    end = answer("origin", trace, "joined.whole")["origin"]
    assert end["kind"] == "parts"
    assert [flows.label(each) for each in end["inputs"]] == ["low-half", "high-half"]


def test_a_loop_is_folded(flows: Program, trace: Path) -> None:
    trail = answer("origin", trace, "counter")
    assert flows.way(trail)[-1] == ("constant", "start")
    assert len(trail["hops"]) < 60
    assert len(trail["hops"]) + sum(hop.get("skipped_before", 0) for hop in trail["hops"]) == 3 * 3000 + 2


def test_a_limit_stops_a_trail_and_says_so(trace: Path) -> None:
    trail = answer("origin", trace, "counter", "--limit", "4")
    assert (len(trail["hops"]), trail["origin"]) == (4, None)
    assert "--limit" in memreel("origin", trace, "counter", "--limit", "4").stdout


def test_what_an_earlier_block_left_is_no_origin(flows: Program, trace: Path) -> None:
    trail = answer("origin", trace, "stale")
    assert flows.way(trail)[-1] == ("leftover", "second-owner")
    assert flows.way(answer("origin", trace, "stale", "--follow", "1"))[-1] == ("constant", "first-owner")


def test_an_unseen_argument_is_not_blamed_on_an_old_frame(flows: Program, trace: Path) -> None:
    way = flows.way(answer("origin", trace, "varied"))
    assert way[-1][0] in ("leftover", "untraced_write", "unwritten"), way


def test_a_write_during_a_pause_is_not_explained_away(flows: Program, trace: Path) -> None:
    assert flows.way(answer("origin", trace, "unseen"))[-1] == ("untraced_write", None)


def test_a_position_or_mark_chooses_the_time(flows: Program, trace: Path) -> None:
    assert flows.way(answer("origin", trace, "seed", "--at", "planted"))[-1] == ("constant", "before-thread")
    write = answer("origin", trace, "passed")["hops"][0]
    assert flows.way(answer("origin", trace, "seed", "--at", write["pos"]))[-1] == ("constant", "constant")
    by_address = answer("origin", trace, write["place"]["addr"] + ":4", "--at", write["pos"])
    assert by_address["hops"][0]["pos"] == write["pos"]


def test_what_was_never_written_is_a_negative_answer(trace: Path) -> None:
    assert answer("origin", trace, "untouched", status=1)["origin"]["kind"] == "unwritten"


@pytest.mark.parametrize("words, phrase", [(["sum", "--follow", "3"], "1 to 2"), (["sum", "--follow", "0"], "--follow"),
                                           (["sum", "--follow", "1,1"], "--follow"), (["beyond"], "at most"),
                                           (["summ"], "sum")])
def test_bad_requests_are_refused(trace: Path, words: list[str], phrase: str) -> None:
    result = memreel("origin", trace, *words, status=2)
    assert result.stdout == "" and phrase in result.stderr


def test_a_value_is_followed_across_epochs_and_a_fork(tmp_path: Path) -> None:
    far = Program("far.c", "-O2", tmp_path)
    trace = far.record("far")
    info = answer("info", trace)
    assert info["epochs"] > 2
    trail = answer("origin", trace, "inherited", "--pid", str(info["processes"][1]["pid"]))
    assert passes(far.way(trail), ("write", "result"), ("argument", "hold"), ("constant", "constant")), far.way(trail)
    assert trail["hops"][0]["pid"] != trail["hops"][-1]["pid"]


def test_racing_writes_are_candidates(tmp_path: Path) -> None:
    race = Program("../../questions/programs/race.c", "-O2", tmp_path)
    trace = race.record("race")
    trail = answer("origin", trace, "unread")
    assert (trail["origin"]["kind"], trail["value"]) == ("race", None)
    assert ends_of_inputs(race, trace, "unread") == {1: ("constant", None), 2: ("constant", None)}
    assert answer("origin", trace, "reread")["origin"]["function"] == "first"


@pytest.mark.parametrize("way", ["threads", "signals", "lock", "batons"])
def test_a_value_is_followed_through_every_hand_over(tmp_path: Path, way: str) -> None:
    relay = Program("../../../bench/programs/relay.c", "-O2", tmp_path)
    trail = answer("origin", relay.record(way, way, "600"), "result")
    assert (trail["text"], relay.way(trail)[-1], trail["findings"]) == ("1600", ("constant", "start"), [])
    assert len(trail["hops"]) + sum(hop.get("skipped_before", 0) for hop in trail["hops"]) == 3 * 600 + 4
