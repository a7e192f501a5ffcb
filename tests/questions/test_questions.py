"""One scene of story.c or race.c for each thing that an answer can say."""

import csv
import io
import signal
from pathlib import Path
from typing import Any

import pytest

from questions_support import ask, build, lines_of
from support import dump, memreel

LINE = lines_of("story")


def lines(events: list[Any]) -> list[int]:
    return [event["line"] for event in events]


def found(story: Path, *words: str) -> list[Any]:
    return list(ask("find", story, *words, "--writes", status=(0, 1))["matches"])


def test_who_gives_the_write_the_value_before_and_the_stack(story: Path) -> None:
    answer = ask("who", story, "config.limits[1].low")
    assert (answer["thread"], answer["part"]["text"], answer["before"]["text"]) == (1, "6", "-5")
    assert lines(answer["stack"]) == [LINE["LOW_AGAIN"], LINE["CONFIGURE"]]
    text = memreel("who", story, "config.limits[1].low").stdout
    assert "wrote 6 over -5" in text and "| config.limits[1].low = 6;" in text and "from main" in text


def test_at_takes_a_mark_or_a_position_and_includes_it(story: Path) -> None:
    first = ask("who", story, "config.limits[1].low", "--at", "configured")
    assert first["line"] == LINE["LOW"] and first["before"]["value"] is None
    assert ask("who", story, "config.limits[1].low", "--at", first["pos"]) == first
    stream, tick = first["pos"].split(":")
    assert ask("who", story, "config.limits[1].low", "--at", f"{stream}:{int(tick) - 1}", status=1)["pos"] is None


def test_partial_writes_are_listed_latest_first(story: Path) -> None:
    answer = ask("who", story, "word")
    assert answer["location"]["value"] == "0x1111111122221111"
    assert [(write["line"], write["part"]["size"]) for write in answer["writes"]] == [
        (LINE["MIDDLE"], 2), (LINE["WHOLE"], 2), (LINE["WHOLE"], 4)]
    assert "wrote 0x2222 to bytes 2-3 of word over 0x1111" in memreel("who", story, "word").stdout
    assert "2 earlier writes" in memreel("who", story, "word", "--top", "1").stdout


def test_an_untraced_change_has_its_two_positions(story: Path) -> None:
    answer = ask("who", story, "parsed")
    (change,) = answer["untraced_changes"]
    assert lines([answer, change["after"], change["seen_by"]]) == [LINE["BEFORE_SCAN"], LINE["LAST_OLD"],
                                                                   LINE["FIRST_NEW"]]
    assert answer["location"]["text"] == "42" and change["size"] == 4
    assert f"between {change['after']['pos']} and {change['seen_by']['pos']}" in memreel("who", story, "parsed").stdout
    events = ask("history", story, "parsed")["events"]
    assert [event["pos"] for event in events if event.get("changed_unseen")] == [change["seen_by"]["pos"]]


def test_what_was_never_written_is_a_negative_answer(story: Path) -> None:
    assert "= 77" in memreel("who", story, "initialised", status=1).stdout
    assert "No access" in memreel("who", story, "untouched", status=1).stdout
    assert "<unseen>" in memreel("show", story, "untouched", status=1).stdout
    assert memreel("history", story, "untouched", status=1).stdout == ""


def test_a_bit_field_is_not_blamed_on_its_neighbour(story: Path) -> None:
    assert lines([ask("who", story, "config.level"), ask("who", story, "config.open")]) == [LINE["LEVEL"], LINE["OPEN"]]
    assert ask("history", story, "config.level", "--value", "5", "--first")["events"][0]["line"] == LINE["LEVEL"]


def test_filters_choose_among_the_writes(story: Path) -> None:
    assert ask("who", story, "config", "--file", f"story.c:{LINE['RATIO']}")["part"]["name"] == "config.ratio"
    assert ask("who", story, "config", "--function", "scan", status=1)["pos"] is None
    assert ask("who", story, "config.ratio", "--from", "configured", status=1)["pos"] is None
    assert ask("who", story, "config.limits[1].low", "--to", "configured")["line"] == LINE["LOW"]


def test_a_huge_array_has_a_last_write(story: Path) -> None:
    assert ask("who", story, "large")["part"]["name"] == "large[90000]"
    assert "first 256.0 KiB" in memreel("show", story, "large").stderr


def test_a_handler_comes_after_what_it_interrupted(story: Path) -> None:
    answer = ask("who", story, "flag")
    assert (answer["line"], answer["before"]["text"], answer["candidates"], answer["gaps"]) == (
        LINE["HANDLER"], "1", [], [])


def test_a_local_ends_with_its_function(story: Path) -> None:
    assert ask("who", story, "local::mine")["line"] == LINE["LOCAL"]
    assert ask("show", story, "local::mine")["text"] == "31"
    assert {event["function"] for event in ask("history", story, "local::mine")["events"]} == {"local"}
    assert {access["function"] for access in dump(story, "--address", "local::mine")} == {"local"}


def test_history_has_allocation_and_release(story: Path) -> None:
    events = ask("history", story, "dangling->value")["events"]
    assert [(event["kind"], event["line"]) for event in events] == [
        ("allocate", LINE["ALLOCATE"]), ("write", LINE["SECOND"]), ("release", LINE["RELEASE"]),
        ("write", LINE["AFTER_FREE"])]
    assert events[0]["size"] == events[2]["size"] == 16
    assert lines(ask("history", story, "dangling->value", "--writes", "--last", "1")["events"]) == [LINE["AFTER_FREE"]]
    assert ask("who", story, "dangling->value")["after_release"]
    shown = ask("show", story, "dangling->value")
    assert shown["text"] == "8" and "after its release" in shown["gaps"][0]
    assert ask("who", story, "list->next->value", "--at", "linked")["line"] == LINE["SECOND"]


def test_a_block_does_not_inherit_from_an_earlier_one_unless_resized(story: Path) -> None:
    answer = ask("who", story, "fresh[10]")
    assert answer["line"] == LINE["EARLIER_OWNER"] and answer["before_allocation"]
    assert ask("show", story, "fresh[10]", status=1)["bytes"] == "????????"
    assert lines(ask("history", story, "fresh[10]")["events"]) == [LINE["FRESH"]]
    assert "before_allocation" not in ask("who", story, "grown[10]")
    assert ask("show", story, "grown[10]")["text"] == "11"


@pytest.mark.parametrize("location, value, label", [
    ("countdown", "-1", "DOWN"), ("countdown", "0xffffffff", "DOWN"), ("config.colour", "Blue", "COLOUR"),
    ("config.ratio", "0.1", "RATIO"), ("config.limits", "40000", "HIGH"), ("spelled", "needle", "SPELL"),
    ("word", "0x1111111122221111", "MIDDLE"),
])
def test_when_a_value_first_appeared(story: Path, location: str, value: str, label: str) -> None:
    (event,) = ask("history", story, location, "--value", value, "--first")["events"]
    assert (event["kind"], event["line"]) == ("write", LINE[label])
    assert ask("history", story, location, "--value", "987", status=1)["events"] == []


def test_show_marks_what_was_never_seen(story: Path) -> None:
    assert memreel("show", story, "config", "--at", "configured").stdout.splitlines()[1:] == [
        r'  name = "alpha\0" <6 unseen>',
        "  limits = {<unseen>, {low = -5, high = 40000}, <unseen>}",
        "  ratio = 0.1",
        "  colour = Blue",
        "  open = 1",
        "  level = 5",
        "}",
    ]
    fields = {field["field"]: field for field in ask("show", story, "config")["fields"]}
    assert fields["name"]["value"] is None and fields["name"]["bytes"] == b"alpha\0".hex() + "??" * 6
    assert fields["limits"]["elements"][1]["fields"][0]["text"] == "6"


def test_addresses_as_gdb_and_printf_print_them(story: Path) -> None:
    address = int(ask("show", story, "config.ratio")["addr"], 16)
    for text in (f"{address:#x}", f"{address:#X}", f"{address:#018x}", f"{address:#x}:8",
                 f"(double *) {address:#x} <config+40>"):
        assert ask("show", story, text)["text"] == "0.1"


@pytest.mark.parametrize("words, labels", [
    (["40000"], ["HIGH"]), (["0x9C40"], ["HIGH"]), (["-5"], ["LOW", "NARROW"]), (["-5", "--size", "4"], ["LOW"]),
    (["0.1"], ["RATIO", "SINGLE"]), (["1e-1", "--size", "4"], ["SINGLE"]), (["alpha"], ["NAME"]),
    (["needle"], ["SPELL", "BACKWARDS"]), (["eed", "--first"], ["SPELL"]), (["123456789", "--last", "1"], ["COPY"]),
    (["40000", "--string"], []), (['"40000"'], []), (["needles"], []), (["0x11111111"], []), (["1e-60"], []),
])
def test_find(story: Path, words: list[str], labels: list[str]) -> None:
    assert lines(found(story, *words)) == [LINE[label] for label in labels]


def test_find_names_the_part_of_a_copy(story: Path) -> None:
    assert "copied[3] = 123456789" in memreel("find", story, "123456789", "--address", "copied").stdout
    assert memreel("find", story, "31337", status=1).stdout == ""


def test_dump_has_names_and_typed_values(story: Path) -> None:
    only = ["--address", "config.limits[1].low", "--to", "configured"]
    named = {"name": "config.limits[1].low", "type": "int", "text": "-5"}
    assert named.items() <= dump(story, *only)[0].items()
    row = next(csv.DictReader(io.StringIO(memreel("dump", story, "--format", "csv", *only).stdout)))
    assert named.items() <= row.items()
    assert "= 0xfffffffb (config.limits[1].low = -5) in configure" in memreel("dump", story, *only).stdout
    assert "name" not in dump(story, *only, "--no-names")[0]
    assert [access["text"] for access in dump(story, "--address", "config.colour", "--address", "single")] == [
        "Blue", "0.1"]


def test_a_pause_makes_the_answer_doubtful(story_program: Path, tmp_path: Path) -> None:
    trace = tmp_path / "trace.reel"
    memreel("record", "-o", trace, story_program, "pause")
    answer = ask("who", trace, "paused")
    assert answer["line"] == LINE["BEFORE_PAUSE"] and "the trace lacks" in answer["gaps"][0]
    assert "may not be the whole answer" in memreel("who", trace, "paused").stderr
    assert ask("who", trace, "sink")["gaps"] == []


def test_the_last_write_of_a_killed_program_is_uncertain(story_program: Path, tmp_path: Path) -> None:
    trace = tmp_path / "trace.reel"
    memreel("record", "-o", trace, story_program, "kill", status=128 + signal.SIGKILL)
    assert ask("who", trace, "sink")["uncertain"]
    assert "may not have happened" in memreel("who", trace, "sink").stdout
    assert "may not have happened" in memreel("show", trace, "sink").stderr


@pytest.mark.parametrize("index", ["always", "never"])
def test_races(race: Path, index: str) -> None:
    line = lines_of("race")
    unread, reread, guarded = (ask("who", race, name, "--index", index) for name in ("unread", "reread", "guarded"))
    assert sorted(lines(unread["candidates"])) == [line["FIRST_UNREAD"], line["SECOND_UNREAD"]]
    assert "value" not in unread["location"]
    assert "any of these 2" in memreel("who", race, "unread").stdout
    assert "raced" in memreel("show", race, "unread").stderr
    # The merged order has these two the wrong way round.
    assert dump(race, "--writes", "--address", "reread")[-1]["line"] == line["SECOND_REREAD"]
    assert lines([reread, reread["raced_with"]]) == [line["FIRST_REREAD"], line["SECOND_REREAD"]]
    assert reread["candidates"] == reread["untraced_changes"] == []
    assert (guarded["line"], guarded["candidates"]) == (line["GUARDED"], []) and "raced_with" not in guarded
    (load,) = dump(race, "--reads", "--address", "relayed")
    relayed = ask("who", race, "relayed", "--at", load["pos"], "--index", index)
    assert (relayed["line"], relayed["untraced_changes"]) == (line["RELAYED"], [])


def test_changes_that_were_not_checked_for_races_are_a_gap(tmp_path: Path) -> None:
    trace = tmp_path / "trace.reel"
    memreel("record", "-o", trace, build("scatter", tmp_path))
    start = ask("who", trace, "bytes[0]")["location"]["addr"]
    within, beyond = (ask("who", trace, f"{start}:{size}", "--top", "all") for size in (512, 514))
    assert (len(within["untraced_changes"]), within["gaps"]) == (256, [])
    assert len(beyond["untraced_changes"]) == 257 and "only the first 256" in beyond["gaps"][0]


@pytest.mark.parametrize("words, phrase", [
    (["who", "confg"], "config"), (["who", "config", "--at", "1:99999999"], "not in this trace"),
    (["show", "config", "--at", "never"], "memreel info"), (["who", "config", "--reads"], "history"),
    (["who", "config", "--index", "maybe"], "always"), (["who", "0x10:0"], "0x"), (["find", ""], "4096"),
    (["find", "1" * 50], "128 bits"), (["find", "1", "--size", "3"], "1, 2, 4"), (["find", "1e9999"], "too large"),
    (["dump", "--address", "confg"], "config"),
])
def test_bad_usage(story: Path, words: list[str], phrase: str) -> None:
    result = memreel(words[0], story, *words[1:], status=2)
    assert result.stdout == "" and phrase in result.stderr
