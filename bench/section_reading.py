"""What each reading command costs, as a multiple of replaying the same trace on one core."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from measure import BenchError, Command, interleave, measure
from sections import Plan
from table import Row, print_table
from workshop import Workshop

# A write in the middle of the run gives the address and the value to look for. One of a large value is taken, since a
# search for a small one would mostly print.
SAMPLED_WRITES = 20_000
LEAST_VALUE = 1 << 24


def sample_write(shop: Workshop, accesses: int) -> Any:
    """Of the writes that follow the middle of the run, one whose address and value are among the rarest."""
    command: list[str | Path] = [shop.memreel, "dump", shop.trace, "--json", "--writes", "--no-names", "--from",
                                 f"1:{accesses // 2}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dump:
        lines = [line for line, _ in zip(dump.stdout or [], range(SAMPLED_WRITES))]
        dump.terminate()
    writes = [json.loads(line) for line in lines]
    writes = [write for write in writes if not write.get("library")] or writes
    if not writes:
        raise BenchError("the second half of the trace has no write")
    seen: dict[str, int] = {}
    for write in writes:
        for key in (write["addr"], write["value"]):
            seen[key] = seen.get(key, 0) + 1
    return min(writes, key=lambda write: (seen[write["addr"]], write["size"] not in (4, 8),
                                          int(write["value"], 16) < LEAST_VALUE, seen[write["value"]]))


def commands(shop: Workshop, accesses: int) -> dict[str, Command]:
    write = sample_write(shop, accesses)
    place = f"{write['addr']}:{min(write['size'], 8)}"
    words: dict[str, Command] = {
        "find": ["find", shop.trace, hex(int(write["value"], 16) & (1 << 64) - 1), "--last", 1],
        "history": ["history", shop.trace, place, "--index", "never", "--last", 1],
        "filtered dump": ["dump", shop.trace, "--address", place],
        "top": ["top", shop.trace],
        "cache": ["cache", shop.trace],
        "heap": ["heap", shop.trace],
        "report": ["report", shop.trace, "-o", "report.html"],
    }
    return {name: [shop.memreel, *rest, "-j", 2] for name, rest in words.items()}


def reading(plan: Plan) -> None:
    shop = plan.shop
    rows: dict[str, Row] = {}
    for program in plan.programs:
        print(f"running {program.name}: reading", file=sys.stderr, flush=True)
        shop.trace.unlink(missing_ok=True)
        measure(shop.command(program, "record", [plan.size(program)]))
        runs = {"verify": shop.verification(1), **commands(shop, shop.accesses())}
        costs = interleave({name: partial(measure, command) for name, command in runs.items()}, shop.rounds)
        verify = costs.pop("verify").wall
        rows[program.name] = {"verify -j1, s": verify} | {name: cost.wall / verify for name, cost in costs.items()}
    note = ("Wall time on 2 cores, as a multiple of `verify -j1`. `find`, `history` and `dump` look for the value and "
            "the address of a write in the middle of the run, with no index.")
    print_table("Reading", note, rows)


SECTIONS = {"reading": reading}
