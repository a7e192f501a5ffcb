"""who, history and show agree with a model that goes through `dump` byte by byte."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from questions_support import Shuffle, ask
from support import memreel

QUESTIONS = 25


@dataclass
class Byte:
    value: int | None = None
    last: str | None = None
    write: str | None = None
    before: int | None = None
    change: tuple[str | None, str] | None = None


def covered(entry: Any) -> range:
    return range(int(entry["addr"], 16), int(entry["addr"], 16) + entry["size"])


def touching(accesses: list[Any], span: range) -> list[Any]:
    return [access for access in accesses if covered(access).start < span.stop and span.start < covered(access).stop]


def model(accesses: list[Any], span: range) -> dict[int, Byte]:
    memory = {address: Byte() for address in span}
    for access in touching(accesses, span):
        for address, value in zip(covered(access), int(access["value"], 16).to_bytes(access["size"], "little")):
            byte = memory.get(address, Byte())
            if access["kind"] == "write":
                byte.write, byte.before, byte.change = access["pos"], byte.value, None
            elif byte.value not in (None, value):
                byte.change = (byte.last, access["pos"])
            byte.value, byte.last = value, access["pos"]
    return memory


def spelled(values: list[int | None]) -> str:
    return "".join("??" if value is None else f"{value:02x}" for value in values)


def check_who(answer: Any, memory: dict[int, Byte], order: dict[str, int]) -> None:
    writes = {address: write["pos"] for write in answer["writes"] for address in covered(write["part"])}
    assert writes == {address: byte.write for address, byte in memory.items() if byte.write}
    assert answer["pos"] == max(writes.values(), key=order.__getitem__, default=None)
    assert {address for part in answer["unwritten"] for address in covered(part)} == memory.keys() - writes.keys()
    for write in answer["writes"]:
        assert write["before"]["bytes"] == spelled([memory[address].before for address in covered(write["part"])])
        assert write["candidates"] == []
    assert answer["location"]["bytes"] == spelled([byte.value for byte in memory.values()])

    # One load may show several changes, which are told as the latest.
    changes = {address: (change["after"]["pos"], change["seen_by"]["pos"])
               for change in answer["untraced_changes"] for address in covered(change)}
    for address, byte in memory.items():
        assert byte.change is None or order[changes[address][1]] >= order[byte.change[1]]
    assert set(changes.values()) <= {byte.change for byte in memory.values()}
    assert answer["gaps"] == []


def check(sample: Shuffle, accesses: list[Any], span: range, *words: str) -> Any:
    location = f"{span.start:#x}:{len(span)}"
    memory = model(accesses, span)
    answer = ask("who", sample.trace, location, "--top", "all", "--index", "never", *words, status=(0, 1))
    check_who(answer, memory, {access["pos"]: index for index, access in enumerate(accesses)})
    assert ask("who", sample.trace, location, "--top", "all", "--index", "always", *words, status=(0, 1)) == answer
    for write in answer["writes"]:
        assert write["stack"] == next(access for access in accesses if access["pos"] == write["pos"])["stack"]
    assert ask("show", sample.trace, location, *words, status=(0, 1))["bytes"] == answer["location"]["bytes"]
    events = ask("history", sample.trace, location, "--stack", *words, status=(0, 1))["events"]
    expected = touching(accesses, span)
    assert [{key: event[key] for key in access} for event, access in zip(events, expected, strict=True)] == expected
    return answer


def pick_span(sample: Shuffle, chance: random.Random) -> range:
    start = sample.arena + chance.randrange(Shuffle.BYTES - 16)
    return range(start, start + chance.choice([1, 2, 4, 8, 16]))


@pytest.mark.parametrize("mode, seed, steps", [("alone", 1, 1300), ("alone", 2, 900), ("threads", 3, 420)])
def test_any_bytes_at_any_position(shuffle: Path, tmp_path: Path, mode: str, seed: int, steps: int) -> None:
    sample = Shuffle(shuffle, tmp_path / "trace.reel", mode, seed, steps)
    assert ask("info", sample.trace)["epochs"] > 15
    chance = random.Random(seed)
    answers = [check(sample, sample.accesses, range(sample.arena, sample.arena + Shuffle.BYTES))]
    for _ in range(QUESTIONS):
        last = chance.randrange(len(sample.accesses))
        answers.append(check(sample, sample.accesses[:last + 1], pick_span(sample, chance), "--at",
                             sample.accesses[last]["pos"]))
    assert any(answer["untraced_changes"] for answer in answers)
    assert any(len(answer["writes"]) > 1 for answer in answers)


def test_a_child_inherits_only_what_came_before_the_fork(shuffle: Path, tmp_path: Path) -> None:
    sample = Shuffle(shuffle, tmp_path / "trace.reel", "fork", 4, 100)
    parent, child = (process["pid"] for process in ask("info", sample.trace)["processes"])
    fork = next(index for index, access in enumerate(sample.accesses) if access["function"] == "main" and
                any(earlier["function"] == "step" for earlier in sample.accesses[:index]))
    inherited = sample.accesses[:fork] + [access for access in sample.accesses if access["pid"] == child]
    whole = range(sample.arena, sample.arena + Shuffle.BYTES)
    answer = check(sample, inherited, whole, "--pid", str(child))
    assert {write["pid"] for write in answer["writes"]} == {parent, child}
    assert "before the fork" in memreel("who", sample.trace, sample.whole, "--pid", str(child), "--top", "all").stdout
    check(sample, [access for access in sample.accesses if access["pid"] == parent], whole, "--pid", str(parent))
    check(sample, inherited, whole, "--at", inherited[-1]["pos"])


def test_a_long_epoch_is_thinned_without_changing_the_answer(shuffle: Path, tmp_path: Path) -> None:
    sample = Shuffle(shuffle, tmp_path / "trace.reel", "alone", 5, 9400, epoch_ticks=1 << 24)
    whole = range(sample.arena, sample.arena + Shuffle.BYTES)
    assert len(touching(sample.accesses, whole)) > 2 * 4096
    check(sample, sample.accesses, whole)
