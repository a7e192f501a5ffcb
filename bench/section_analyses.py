"""`record` and then `cache` against Cachegrind, and what following the advice gains in the examples."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from catalog import Program
from measure import interleave, measure
from sections import MIB, Plan
from table import Row, print_table
from workshop import require_same_output

EXAMPLES_FOLDER = Path(__file__).resolve().parent.parent / "examples"
EXAMPLES = [
    Program("loop-order", str(EXAMPLES_FOLDER / "loop-order" / "columns.c"), 200, 20),
    Program("false-sharing", str(EXAMPLES_FOLDER / "false-sharing" / "counters.c"), 20_000_000, 2_000_000),
    Program("hot-fields", str(EXAMPLES_FOLDER / "hot-fields" / "orders.c"), 400, 40),
]


def cache(plan: Plan) -> None:
    shop = plan.shop
    rows: dict[str, Row] = {}
    for program in plan.programs:
        arguments = [plan.size(program)]
        recording = shop.command(program, "record", arguments)
        print(f"running {program.name}: record, cache", file=sys.stderr, flush=True)
        shop.trace.unlink(missing_ok=True)
        record = measure(recording)
        simulation = measure([shop.memreel, "cache", shop.trace, "-j", 2])
        row = {
            "record s": record.wall,
            "cache s": simulation.wall,
            "cache CPU s": simulation.cpu,
            "cache MiB": simulation.peak / MIB,
        }
        if "cachegrind" in plan.peers:
            peer = measure(shop.command(program, "cachegrind", arguments))
            require_same_output(f"{program.name} with record", peer, record)
            row |= {"cachegrind s": peer.wall, "both / cachegrind": (record.wall + simulation.wall) / peer.wall}
        rows[program.name] = row
    note = "Wall time of one run of each, on 2 cores. Cachegrind runs with its cache simulation."
    print_table("Simulating caches", note, rows)


def advice(plan: Plan) -> None:
    shop = plan.shop
    rows: dict[str, Row] = {}
    for example in EXAMPLES:
        builds = {"before": example, "after": replace(example, name=f"{example.name}-fixed", flags=("-DFIXED",))}
        commands = {name: shop.command(build, "untraced", [plan.size(example)]) for name, build in builds.items()}
        costs = interleave({name: partial(measure, command) for name, command in commands.items()}, shop.rounds)
        before, after = costs["before"], costs["after"]
        require_same_output(f"{example.name}, once fixed,", before, after)
        rows[example.name] = {"before s": before.wall, "after s": after.wall, "speed-up": before.wall / after.wall}
    print_table("Following the advice", "Wall time of the examples, untraced.", rows, summarise=False)


SECTIONS = {"cache": cache, "advice": advice}
