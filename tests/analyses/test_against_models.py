"""Random traces, shapes and filters, against models that read `memreel dump`."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from analysis_support import analyse
from reference_cache import Hierarchy, Shape
from support import dump, record

SEEDS = range(12)


def random_filter(chance: random.Random, trace: list[Any]) -> tuple[list[str], Callable[[int], bool]]:
    """Its options, and whether it passes the access with an index."""
    first, last = sorted(chance.sample(range(len(trace)), 2))
    start = int(chance.choice([each for each in trace if each["function"] == "reader"])["addr"], 16)

    def overlaps(index: int) -> bool:
        address = int(trace[index]["addr"], 16)
        return address < start + 2000 and address + trace[index]["size"] > start

    choices: list[tuple[list[str], Callable[[int], bool]]] = [
        ([], lambda index: True),
        (["--writes"], lambda index: trace[index]["kind"] == "write"),
        (["--function", "reader"], lambda index: trace[index]["function"] == "reader"),
        (["--thread", "1"], lambda index: trace[index]["thread"] == 1),
        (["--address", f"{start:#x}:2000"], overlaps),
        (["--from", trace[first]["pos"], "--to", trace[last]["pos"]], lambda index: first <= index <= last),
    ]
    return choices[chance.randrange(len(choices))]


def random_shapes(chance: random.Random) -> tuple[Shape, Shape | None, Shape, Shape]:
    lines = sorted(chance.choice([16, 32, 64, 64, 128]) for _ in range(3))
    l1 = Shape(chance.choice([1, 3, 4, 8]), chance.choice([1, 2, 4, 8]), lines[0])
    l2 = Shape(chance.choice([6, 8, 16]), chance.choice([1, 2, 4]), lines[1])
    ll = Shape(chance.choice([7, 16, 32]), chance.choice([2, 3, 8]), lines[2])
    tlb = Shape(chance.choice([1, 2, 3]), chance.choice([1, 2, 4]), chance.choice([64, 256, 1024]))
    return l1, l2 if chance.random() < 0.7 else None, ll, tlb


def flattened(row: Any) -> Counter[str]:
    counts = Counter({key: row[key] for key in ("reads", "writes", "lookups", "write_backs", "used_bytes")})
    for level in ("l1", "l2", "ll", "tlb"):
        counts.update({f"{level}.{key}": value for key, value in (row[level] or {}).items()
                       if key != "prefetchable"})
    return +counts


@pytest.mark.parametrize("seed", SEEDS)
def test_cache_and_top(random_program: Path, seed: int) -> None:
    chance = random.Random(seed)
    trace = record(random_program, str(seed), str(1 + seed % 4), flags=("--epoch-ticks", "2000"))
    every = dump(trace)
    words, passes = random_filter(chance, every)
    l1, l2, ll, tlb = random_shapes(chance)
    cores = chance.choice([1, 2, 4, 4])

    model = Hierarchy(l1, l2, ll, tlb, cores)
    sums: dict[int, Counter[str]] = defaultdict(Counter)
    for index in range(max(filter(passes, range(len(every)))) + 1 if "--to" in words else len(every)):
        access = every[index]
        model.access(access, passes(index))
        if passes(index):
            kind = {"read": ("reads", "read_bytes"), "write": ("writes", "written_bytes")}[access["kind"]]
            sums[access["line"]].update({kind[0]: 1, kind[1]: access["size"]})
    expected = model.finish()

    shape = ["--l1", l1.option(), "--l2", l2.option() if l2 else "none", "--ll", ll.option(), "--cores", str(cores)]
    options = [*shape, "--tlb", tlb.tlb_option(), "--by", "function", *words]
    answer = analyse("cache", trace, *options, "--causes")
    assert {row["function"]: flattened(row) for row in answer["rows"]} == expected
    assert flattened(answer["total"]) == sum(expected.values(), Counter())

    # Without causes, other code runs.
    plain = flattened(analyse("cache", trace, *options, "-j", "1")["total"])
    causes = ("compulsory", "capacity", "conflict", "coherence")
    assert plain == {key: count for key, count in flattened(answer["total"]).items() if not key.endswith(causes)}

    found: dict[int, Counter[str]] = defaultdict(Counter)
    for row in analyse("top", trace, *words)["rows"]:
        found[row["line"]] += Counter({key: row[key] for key in ("reads", "writes", "read_bytes", "written_bytes")})
    assert found == sums
