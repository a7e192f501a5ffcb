"""Seeded random programs, against the plainest models of each definition, fed from `memreel dump`."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from memory_support import Program, accesses, analyse
from support import memreel

Build = Callable[..., Program]
SEEDS = ["1", "2", "3", "4"]


def lines_of(access: Any, size: int) -> range:
    return range(access["addr"] // size, (access["addr"] + access["size"] - 1) // size + 1)


def distances(listed: list[Any], line_size: int) -> Iterator[tuple[Any, int | None]]:
    recent: list[int] = []
    for access in listed:
        for line in lines_of(access, line_size):
            distance = recent.index(line) if line in recent else None
            if distance is not None:
                del recent[distance]
            recent.insert(0, line)
            yield access, distance


@pytest.mark.parametrize("seed, line_size, only", [("1", 64, ""), ("2", 8, ""), ("3", 16, "write"), ("4", 4096, "")])
def test_reuse(program: Build, seed: str, line_size: int, only: str) -> None:
    trace = program("random.c").trace("scattered", seed)
    answer = analyse("reuse", trace, "--line-size", str(line_size), "--cache-size", str(5 * line_size),
                     *(["--writes"] if only else []))
    listed = accesses(trace)
    lookups = [(access, distance) for access, distance in distances(listed, line_size) if only in access["kind"]]
    counts = Counter(distance for _, distance in lookups)

    assert answer["curve"][-1]["misses"] == counts[None]
    for point in answer["curve"]:
        hits = sum(count for distance, count in counts.items()
                   if distance is not None and distance < point["size"] // line_size)
        assert point["misses"] == len(lookups) - hits
    for bucket in answer["total"]["distances"]:
        assert bucket["reuses"] == sum(counts[distance] for distance in range(bucket["min"], bucket["max"] + 1))

    by_line: Counter[int] = Counter()
    for row in answer["rows"]:
        by_line[row["line"]] += row["misses"]
    assert by_line == Counter(access["line"] for access, distance in lookups if distance is None or distance >= 5)

    window = answer["working_set"]["window"]
    expected = []
    so_far: set[int] = set()
    for start in range(0, len(listed), window):
        touched = {line for access in listed[start:start + window] if only in access["kind"]
                   for line in lines_of(access, line_size)}
        so_far |= touched
        expected.append({"pos": listed[start]["pos"], "bytes": len(touched) * line_size,
                         "footprint": len(so_far) * line_size})
    assert window > 1 and answer["working_set"]["points"] == expected


@dataclass
class Byte:
    value: int | None = None
    writer: int | None = None
    reader: int | None = None  # if it has not changed since
    unread: bool = False
    starts_store: bool = False


class WasteModel:
    def __init__(self) -> None:
        self.memory: defaultdict[int, Byte] = defaultdict(Byte)
        self.loaders: dict[int, int] = {}  # the last thread, for each word
        self.waste: Counter[tuple[Any, ...]] = Counter()

    def add(self, pair: tuple[Any, ...], count: int, size: int) -> None:
        self.waste[(*pair, "accesses")] += count
        self.waste[(*pair, "bytes")] += size

    def see(self, access: Any) -> None:
        values = dict(enumerate(access["value"].to_bytes(access["size"], "little"), access["addr"]))
        (self.store if access["kind"] == "write" else self.load)(access, values)

    def holds(self, address: int, value: int) -> bool:
        byte = self.memory[address]
        return byte.value == value and (byte.writer is not None or byte.reader is not None)

    def store(self, access: Any, values: dict[int, int]) -> None:
        first = self.memory[access["addr"]]
        changed_words = {address // 8 for address, value in values.items() if not self.holds(address, value)}
        if not changed_words:
            before = ("loaded", first.reader) if first.writer is None else ("stored", first.writer)
            self.add(("silent_stores", access["line"], *before), 1, access["size"])
        for address, value in values.items():
            byte = self.memory[address]
            if byte.unread:
                self.add(("dead_stores", byte.writer, "overwritten", access["line"]), byte.starts_store, 1)
            reader = None if address // 8 in changed_words else byte.reader
            self.memory[address] = Byte(value, access["line"], reader, True, address == access["addr"])

    def load(self, access: Any, values: dict[int, int]) -> None:
        for word in lines_of(access, 8):
            if self.loaders.get(word) != access["thread"]:
                for address in range(8 * word, 8 * word + 8):
                    self.memory[address].reader = None
            self.loaders[word] = access["thread"]
        if all(self.memory[address].reader is not None and self.holds(address, values[address]) for address in values):
            self.add(("repeated_loads", access["line"], "loaded", self.memory[access["addr"]].reader), 1, len(values))
        for address, value in values.items():
            self.memory[address] = Byte(value, self.memory[address].writer, access["line"])

    def end(self) -> None:
        for byte in self.memory.values():
            if byte.unread:
                self.add(("dead_stores", byte.writer, "ended", None), byte.starts_store, 1)


@pytest.mark.parametrize("scenario, seed", [("scattered", seed) for seed in SEEDS] + [("threaded", "1")])
def test_waste(program: Build, scenario: str, seed: str) -> None:
    trace = program("random.c").trace(scenario, seed)
    model = WasteModel()
    for access in accesses(trace):
        if access["function"] == "touch":
            model.see(access)
    model.end()

    answer = analyse("waste", trace, "--function", "touch")
    found: Counter[tuple[Any, ...]] = Counter()
    for kind in ("dead_stores", "silent_stores", "repeated_loads"):
        assert answer[kind]["rows"]
        for row in answer[kind]["rows"]:
            for unit in ("accesses", "bytes"):
                found[kind, row["line"], row["cause"], row["other"] and row["other"]["line"], unit] += row[unit]
    assert found == model.waste


@pytest.mark.parametrize("seed, line_size", [("1", 64), ("2", 64), ("3", 32), ("4", 16)])
def test_seen_transfers(program: Build, seed: str, line_size: int) -> None:
    trace = program("random.c").trace("threaded", seed)
    holders: dict[int, set[int]] = {}  # of the lines that have been written
    transfers = 0
    # The lock's line moves too, but `dump` does not list those writes.
    for access in accesses(trace):
        for line in lines_of(access, line_size) if access["function"] == "touch" else ():
            transfers += line in holders and access["thread"] not in holders[line]
            if access["kind"] == "write":
                holders[line] = set()
            holders.get(line, set()).add(access["thread"])

    answer = analyse("sharing", trace, "--line-size", str(line_size), "--function", "touch")
    total = answer["total"]
    assert answer["crowded_lines"] == 0
    assert 0 < total["seen_transfers"] == transfers <= total["false_transfers"] + total["true_transfers"]


@pytest.mark.parametrize("seed", SEEDS)
def test_possible_transfers(program: Build, seed: str) -> None:
    trace = program("random.c").trace("hammering", seed)
    uses = Counter((access["thread"], access["addr"], access["kind"]) for access in accesses(trace)
                   if access["function"] == "hammer")
    expected: Counter[str] = Counter()
    for (thread, address, _), count in uses.items():
        rivals = [(at, writes) for (other, at, kind), writes in uses.items()
                  if other != thread and kind == "write" and at // 64 == address // 64]
        true = min(count, sum(writes for at, writes in rivals if at == address))
        false = min(count, sum(writes for at, writes in rivals if at != address))
        expected.update({"false_transfers": false} if false >= 2 * true else {"true_transfers": true})

    total = analyse("sharing", trace, "--function", "hammer")["total"]
    del total["seen_transfers"]
    assert expected.total() > 0 and Counter(total) == expected


@dataclass
class Block:
    size: int
    line: int
    born: int
    died: int | None = None
    read: int = 0
    written: int = 0


def amount(blocks: list[Block]) -> dict[str, int]:
    return {"blocks": len(blocks), "bytes": sum(block.size for block in blocks)}


@pytest.mark.parametrize("seed", SEEDS)
def test_heap(program: Build, seed: str) -> None:
    built = program("random.c")
    trace = built.trace("allocating", seed)
    listed = accesses(trace)
    marks = json.loads(memreel("info", trace, "--json").stdout)["marks"]
    sites = [built.line("site 0"), built.line("site 1")]

    blocks: list[Block] = []
    live: dict[int, Block] = {}
    moments: list[list[Block]] = []
    time = 0
    for step in sorted(marks + listed, key=lambda step: int(step["pos"].split(":")[1])):
        if "kind" in step:
            time += 1
            for start, block in live.items():
                if start <= step["addr"] < start + block.size:
                    block.read += step["size"] * (step["kind"] == "read")
                    block.written += step["size"] * (step["kind"] == "write")
            continue
        # One access, that of snprintf, lies between the event and its mark.
        address, *allocation = (int(word, 0) for word in step["name"].split())
        if allocation:
            live[address] = Block(allocation[0], sites[allocation[1]], time - 1)
            blocks.append(live[address])
        else:
            live.pop(address).died = time - 1
        moments.append(list(live.values()))

    def peak(among: list[list[Block]]) -> list[Block]:
        return max(among, key=lambda moment: amount(moment)["bytes"])

    answer = analyse("heap", trace, "--by", "line")
    assert answer["duration"] == time and answer["total"]["peak"] == amount(peak(moments))
    assert max(point["peak_bytes"] for point in answer["timeline"]["points"]) == amount(peak(moments))["bytes"]
    assert sum(point["allocations"] for point in answer["timeline"]["points"]) == len(blocks)
    assert sorted(row["line"] for row in answer["rows"]) == sites
    for row in answer["rows"]:
        def own(some: list[Block]) -> list[Block]:
            return [block for block in some if block.line == row["line"]]

        expected = {
            "allocated": amount(own(blocks)),
            "peak": amount(peak([own(moment) for moment in moments])),
            "at_peak": amount(own(peak(moments))),
            "never_freed": amount(own(moments[-1])),
            "never_used": amount([block for block in own(blocks) if not block.read and not block.written]),
            "never_read": amount([block for block in own(blocks) if not block.read and block.written]),
            "total_lifetime": sum((time if block.died is None else block.died) - block.born for block in own(blocks)),
            "read_bytes": sum(block.read for block in own(blocks)),
            "written_bytes": sum(block.written for block in own(blocks)),
        }
        assert {key: row[key] for key in expected} == expected
