"""Each reader here accepts no more than the simulator's own parser does."""

import re
from collections import OrderedDict, defaultdict
from pathlib import Path

import pytest

from export_support import SMALL_CACHE, Access, accesses, assert_refused, cached_dump, export
from support import answer

LINE = 64
GRAMMARS = {
    "din": r"(?P<kind>[rw]) (?P<address>[0-9a-f]{1,16}) (?P<size>[0-9a-f]{1,4})",
    "lackey": r" (?P<kind>[LS]) (?P<address>[0-9a-f]{8,16}),(?P<size>[0-9]+)",
    "ramulator2": r"(?P<kind>LD|ST) 0x(?P<address>[0-9a-f]{1,15})",
    "dramsim3": r"0x(?P<address>[0-9a-f]{1,16}) (?P<kind>READ|WRITE) [0-9]+",
}


def parse(name: str, text: str) -> list[Access]:
    *lines, after_last = text.split("\n")
    assert after_last == ""
    found = []
    for line in lines:
        match = re.fullmatch(GRAMMARS[name], line)
        assert match, line
        size = int(match["size"], 16 if name == "din" else 10) if "size" in match.groupdict() else LINE
        found.append(Access(match["kind"] in ("w", "S", "ST", "WRITE"), int(match["address"], 16), size))
    return found


def lines_of(access: Access) -> range:
    return range(access.address // LINE, (access.address + access.size - 1) // LINE + 1)


def in_pieces(trace: list[Access], most: int) -> list[Access]:
    return [Access(each.is_write, each.address + start, min(most, each.size - start))
            for each in trace for start in range(0, each.size, most)]


def memory_traffic(trace: list[Access]) -> list[list[Access]]:
    """What each access moves to and from memory behind SMALL_CACHE."""
    near: dict[int, OrderedDict[int, bool]] = defaultdict(OrderedDict)
    far: dict[int, OrderedDict[int, bool]] = defaultdict(OrderedDict)

    def make_room(ways: OrderedDict[int, bool], count: int) -> int | None:
        line, dirty = ways.popitem(last=False) if len(ways) == count else (0, False)
        return line if dirty else None

    traffic = []
    for access in trace:
        moved = []
        for line in lines_of(access):
            first, last = near[line % 4], far[line % 16]
            if line not in first:
                if line not in last:
                    moved.append(Access(False, line * LINE, LINE))
                    if (victim := make_room(last, 4)) is not None:
                        moved.append(Access(True, victim * LINE, LINE))
                last[line] = last.pop(line, False)
                if (victim := make_room(first, 2)) is not None:
                    if victim in far[victim % 16]:
                        far[victim % 16][victim] = True
                    else:
                        moved.append(Access(True, victim * LINE, LINE))
            first[line] = first.pop(line, False) or access.is_write
        traffic.append(moved)
    return traffic


def cycles(trace: Path, *words: str) -> list[int]:
    return [int(line.split()[2]) for line in export(trace, "dramsim3", *words).stdout.splitlines()]


@pytest.mark.parametrize("name", ["din", "lackey"])
@pytest.mark.parametrize("recording", ["alone", "threaded"])
def test_every_access_comes_in_order(name: str, recording: str, request: pytest.FixtureRequest) -> None:
    trace = request.getfixturevalue(recording)
    result = export(trace, name)
    expected = in_pieces(accesses(trace), 512 if name == "lackey" else 0x8000)
    assert parse(name, result.stdout) == expected and result.stderr == ""


@pytest.mark.parametrize("name", ["ramulator2", "dramsim3"])
def test_without_a_cache_dram_gets_a_request_for_each_burst(alone: Path, name: str) -> None:
    expected = [Access(each.is_write, max(each.address, line * LINE), LINE)
                for each in accesses(alone) for line in lines_of(each)]
    assert len(expected) > len(accesses(alone))
    assert parse(name, export(alone, name, "--no-cache").stdout) == expected


@pytest.mark.parametrize("filters", [
    ("--writes",), ("--function", "bill", "--reads"), ("--file", "tally.h"), ("--thread", "2"),
    ("--thread", "1", "--thread", "3"), ("--from", "open", "--to", "close"), ("--from", "close", "--thread", "2"),
    ("--thread", "1", "--from", "open"), ("--address", "served"), ("--address", "cells[17]"),
])
def test_filters_mean_what_they_mean_for_dump(threaded: Path, filters: tuple[str, ...]) -> None:
    expected = accesses(threaded, *filters)
    assert 0 < len(expected) < len(accesses(threaded))
    assert parse("din", export(threaded, "din", *filters).stdout) == expected


def test_parts_that_are_made_at_once_come_in_order(endless: Path) -> None:
    laps = parse("din", export(endless, "din", "--function", "finishLap", "--to", "1:20500000", "-j", "3").stdout)
    assert [lap.address - laps[0].address for lap in laps] == list(range(20))


def test_a_filter_that_nothing_passes_is_a_negative_answer(alone: Path) -> None:
    result = export(alone, "din", "--function", "absent", status=1)
    assert result.stdout == "" and "no access" in result.stderr


@pytest.mark.parametrize("name", GRAMMARS)
def test_after_cache_equals_a_plain_model(alone: Path, name: str) -> None:
    expected = [line for moved in memory_traffic(accesses(alone)) for line in moved]
    assert {line.is_write for line in expected} == {False, True}
    wanted = ["--after-cache"] if name in ("din", "lackey") else []
    assert parse(name, export(alone, name, *wanted, *SMALL_CACHE).stdout) == expected


@pytest.mark.parametrize("filters", [("--function", "bill"), ("--from", "open", "--to", "close"), ("--reads",)])
def test_the_cache_also_sees_what_the_filters_leave_out(alone: Path, filters: tuple[str, ...]) -> None:
    chosen = {each["pos"] for each in cached_dump(alone, *filters)}
    traffic = zip(cached_dump(alone), memory_traffic(accesses(alone)))
    expected = [line for each, moved in traffic if each["pos"] in chosen for line in moved]
    assert parse("ramulator2", export(alone, "ramulator2", *SMALL_CACHE, *filters).stdout) == expected != []


@pytest.mark.parametrize("filters", [(), ("--thread", "2"), ("--from", "close")])
def test_after_cache_has_the_totals_of_the_cache_command(threaded: Path, tmp_path: Path,
                                                         filters: tuple[str, ...]) -> None:
    shape = ("--l1", "512,2,64", "--l2", "1K,2,64", "--ll", "4K,4,64", *filters)
    total = answer("cache", threaded, *shape)["total"]
    summary = answer("export", threaded, "--format", "dramsim3", *shape, "-o", tmp_path / "out")["after_cache"]
    kinds = [line.is_write for line in parse("dramsim3", (tmp_path / "out").read_text())]
    assert kinds.count(False) == summary["misses"] == total["ll"]["misses"] > 0
    assert kinds.count(True) == summary["write_backs"] == total["write_backs"]


def test_cycles_are_instructions_times_a_factor(paced: Path) -> None:
    assert cycles(paced, "--no-cache") == [2, 6, 7]
    assert cycles(paced, "--no-cache", "--cycles-per-instruction", "2.5") == [5, 15, 17]


def test_the_summary_has_the_last_cycle(paced: Path, tmp_path: Path) -> None:
    assert answer("export", paced, "--format", "dramsim3", "--no-cache", "-o", tmp_path / "out")["last_cycle"] == 7


def test_a_long_line_takes_a_request_for_each_burst(alone: Path) -> None:
    requests = parse("ramulator2", export(alone, "ramulator2", *SMALL_CACHE[:-1], "4K,4,128").stdout)
    assert requests and requests[1::2] == [Access(each.is_write, each.address + LINE, LINE) for each in requests[::2]]


def test_cycles_never_fall(threaded: Path) -> None:
    every, missing = cycles(threaded, "--no-cache"), cycles(threaded, *SMALL_CACHE)
    assert every == sorted(every) and every[-1] > len(accesses(threaded))
    assert missing == sorted(missing) and set(missing) < set(every)


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_shards_in_turn_are_the_whole(alone: Path, count: int) -> None:
    shards = [export(alone, "din", "--shard", f"{number}/{count}").stdout for number in range(1, count + 1)]
    assert "".join(shards) == export(alone, "din").stdout
    assert count > 5 or all(shards)


def test_shards_of_threads_hold_every_access_and_warn_of_their_order(threaded: Path) -> None:
    shards = [export(threaded, "lackey", "--shard", f"{number}/3") for number in (1, 2, 3)]
    assert sorted("".join(each.stdout for each in shards).split("\n")) == \
        sorted(export(threaded, "lackey").stdout.split("\n"))
    assert "not interleaved" in shards[0].stderr


def test_shards_of_a_range_of_threads_hold_its_accesses(threaded: Path) -> None:
    words = ("--from", "open", "--to", "close")
    shards = [export(threaded, "din", "--shard", f"{number}/3", *words).stdout for number in (1, 2, 3)]
    assert sorted("".join(shards).split("\n")) == sorted(export(threaded, "din", *words).stdout.split("\n"))


def test_a_shard_decodes_only_its_own_epochs(alone: Path, damaged: Path) -> None:
    shards = [export(damaged, "din", "--shard", f"{number}/4", status=None) for number in (1, 2, 3, 4)]
    assert sorted(each.returncode for each in shards) == [0, 0, 0, 2]
    assert shards[0].stdout == export(alone, "din", "--shard", "1/4").stdout


def test_several_processes_get_a_warning(forked: Path) -> None:
    assert "--pid" in export(forked, "din").stderr
    child = str(cached_dump(forked, "--function", "serve")[0]["pid"])
    result = export(forked, "din", "--pid", child)
    assert parse("din", result.stdout) == accesses(forked, "--pid", child) and result.stderr == ""


@pytest.mark.parametrize("name, words, phrase", [
    ("din", ("--shard", "1/2", "--after-cache"), "all that came before"),
    ("parquet", ("--shard", "1/2", "--after-cache", "-o", "out"), "all that came before"),
    ("ramulator2", ("--shard", "1/2"), "--no-cache"),
    ("dramsim3", ("--shard", "1/2", "--no-cache"), "cycles"),
    ("dhat", ("--shard", "1/2"), "--shard"),
    ("dhat", ("--after-cache",), "--after-cache"),
    ("din", ("--shard", "0/2"), "1/4"),
    ("din", ("--shard", "3/2"), "1/4"),
    ("din", ("--ll", "8M,16,64"), "--after-cache"),
    ("din", ("--after-cache", "--no-cache"), "opposites"),
    ("din", ("--cycles-per-instruction", "2"), "dramsim3"),
    ("dramsim3", ("--cycles-per-instruction", "nan"), "number"),
    ("din", ("--json",), "-o"),
    ("parquet", (), "folder"),
    ("tenet", (), "ramulator2"),
])
def test_bad_usage(threaded: Path, tmp_path: Path, name: str, words: tuple[str, ...], phrase: str) -> None:
    assert_refused(export(threaded, name, *words, status=None, cwd=tmp_path), phrase)
    assert list(tmp_path.iterdir()) == []
