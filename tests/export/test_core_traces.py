"""The formats that hold the work of one core, or that are binary. Each has a reader here, made from its definition."""

import struct
from collections.abc import Iterator
from pathlib import Path

import pytest

from export_support import SMALL_CACHE, Access, accesses, assert_refused, export
from support import answer

LINE = 64


def in_lines(trace: list[Access]) -> list[Access]:
    return [Access(each.is_write, start, min(each.address + each.size, (start // LINE + 1) * LINE) - start)
            for each in trace
            for start in [each.address, *range((each.address // LINE + 1) * LINE, each.address + each.size, LINE)]]


def without_sizes(trace: list[Access]) -> list[tuple[bool, int]]:
    return [(each.is_write, each.address) for each in trace]


def exported(trace: Path, name: str, output: Path, *words: str) -> Path:
    export(trace, name, "-o", output, *words)
    return output


def read_champsim(file: Path) -> list[tuple[int, list[tuple[bool, int]]]]:
    """Each instruction's address and accesses."""
    return [(counter, [(index < 2, address) for index, address in enumerate(addresses) if address])
            for counter, *addresses in struct.iter_unpack("<Q8x6Q", file.read_bytes())]


def test_champsim_has_each_access_once(alone: Path, tmp_path: Path) -> None:
    instructions = read_champsim(exported(alone, "champsim", tmp_path / "out"))
    assert [access for _, made in instructions for access in made] == without_sizes(in_lines(accesses(alone)))
    assert all(counter and counter % 4 == 0 for counter, _ in instructions)
    assert len({counter for counter, _ in instructions}) > 10


def test_champsim_has_the_instructions_in_between(paced: Path, tmp_path: Path) -> None:
    instructions = read_champsim(exported(paced, "champsim", tmp_path / "out"))
    assert [number for number, (_, made) in enumerate(instructions, 1) if made] == [2, 6, 7]


def test_champsim_gets_a_file_for_each_thread(threaded: Path, tmp_path: Path) -> None:
    folder = exported(threaded, "champsim", tmp_path / "out")
    for thread in ("1", "2", "3"):
        found = [access for _, made in read_champsim(folder / f"thread-{thread}.champsimtrace") for access in made]
        assert found == without_sizes(in_lines(accesses(threaded, "--thread", thread)))


def varint(data: Iterator[int], first: int) -> int:
    return first if first < 128 else first - 128 + (varint(data, next(data)) << 7)


def read_gem5(file: Path) -> list[dict[int, int | bytes]]:
    """The fields of the header, and then those of each packet."""
    whole = file.read_bytes()
    assert whole[:4] == b"gem5"
    data, messages = iter(whole[4:]), []
    for first in data:
        message, fields = iter([next(data) for _ in range(varint(data, first))]), {}
        for key in message:
            value = varint(message, next(message))
            assert key & 7 in (0, 2)
            fields[key >> 3] = bytes(next(message) for _ in range(value)) if key & 7 else value
        messages.append(fields)
    return messages


def test_gem5_gets_packets_within_lines_in_a_small_memory(alone: Path, tmp_path: Path) -> None:
    header, *packets = read_gem5(exported(alone, "gem5", tmp_path / "out"))
    assert header == {1: b"memreel", 3: 10**12}
    pages: dict[int, int] = {}
    expected = [(4 if each.is_write else 1,
                 pages.setdefault(each.address >> 12, len(pages)) << 12 | each.address & 4095, each.size)
                for each in in_lines(accesses(alone))]
    assert [(packet[2], packet[3], packet[4]) for packet in packets] == expected
    ticks = [packet[1] for packet in packets]
    assert ticks == sorted(ticks) and all(packet[7] for packet in packets)


def read_drmemtrace(file: Path) -> tuple[int, list[Access]]:
    """The thread and its accesses."""
    entries = list(struct.iter_unpack("<HHQ", file.read_bytes()))
    types = [entry[0] for entry in entries]
    assert types[:9] == [25, 28, 28, 22, 24, 28, 28, 28, 28] and types[-2:] == [23, 26]
    assert entries[3][2] == entries[-2][2]
    body = entries[9:-2]
    assert all(entry[:2] == (10, 0) and entry[2] for entry in body[::2])
    assert all(entry[0] in (0, 1) for entry in body[1::2])
    return entries[3][2], [Access(kind == 1, address, size) for kind, size, address in body[1::2]]


@pytest.mark.parametrize("recording, count", [("alone", 1), ("threaded", 4)])
def test_drmemtrace_has_each_threads_accesses(recording: str, count: int, request: pytest.FixtureRequest,
                                              tmp_path: Path) -> None:
    trace = request.getfixturevalue(recording)
    threads = dict(map(read_drmemtrace, exported(trace, "drmemtrace", tmp_path / "out").iterdir()))
    assert len(threads) == count
    for thread, found in threads.items():
        assert found == [Access(each.is_write, each.address + start, min(512, each.size - start))
                         for each in accesses(trace, "--thread", str(thread)) for start in range(0, each.size, 512)]


def test_the_simple_core_gets_misses_with_their_write_backs(alone: Path) -> None:
    lines = [[int(word) for word in line.split(" ")] for line in export(alone, "ramulator2-o3", *SMALL_CACHE).stdout
             .splitlines()]
    total = answer("cache", alone, *SMALL_CACHE)["total"]
    assert {len(line) for line in lines} == {2, 3}
    assert len(lines) == total["ll"]["misses"]
    assert sum(len(line) == 3 for line in lines) == total["write_backs"]


def test_the_simple_core_gets_the_instructions_in_between(paced: Path) -> None:
    lines = export(paced, "ramulator2-o3", "--no-cache").stdout.splitlines()
    assert [int(line.split()[0]) for line in lines] == [1, 3, 0]


@pytest.mark.parametrize("name, words, phrase", [
    ("champsim", (), "-o"), ("drmemtrace", (), "folder"), ("champsim", ("--after-cache", "-o", "out"), "itself"),
    ("gem5", ("--shard", "1/2"), "ticks"),
])
def test_bad_usage(threaded: Path, tmp_path: Path, name: str, words: tuple[str, ...], phrase: str) -> None:
    assert_refused(export(threaded, name, *words, status=None, cwd=tmp_path), phrase)
    assert list(tmp_path.iterdir()) == []
