"""What the questions cost: `who` on a billion accesses, and long trails and large heaps."""

import json
import signal
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from catalog import SINGLE_THREADED, THREADS, Program
from measure import BenchError, Command, Cost, interleave, measure
from sections import MIB, Plan
from table import Row, print_table
from workshop import Workshop

ACCESSES = 1_000_000_000
# Their work grows in step with their size.
SCALING = ("duktape", "json", "uthash")
# Where the sampled writes lie in a thread's accesses. The first is likely to be written once, and the others often.
SHARES = (0.0, 0.1, 0.5, 0.9)
RELAY = Program("relay", "relay.c", 1000, 100)
LIVE_BLOCKS = Program("live-list", "live_list.c", 10_000_000, 1_000_000)


def record(shop: Workshop, program: Program, size: int, threads: int) -> int:
    shop.trace.unlink(missing_ok=True)
    measure(shop.command(program, "record", [size, threads] if threads > 1 else [size]))
    return shop.accesses()


def first_write_from(shop: Workshop, position: str) -> Any:
    command: list[str | Path] = [shop.memreel, "dump", shop.trace, "--json", "--writes", "--from", position]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dump:
        line = dump.stdout.readline() if dump.stdout else ""
        dump.terminate()
    if not line:
        raise BenchError(f"the trace has no write from {position} on")
    return json.loads(line)


def who(shop: Workshop, location: str, *words: str) -> Cost:
    return measure([shop.memreel, "who", shop.trace, location, "--json", "-j", 2, *words])


def measure_program(plan: Plan, program: Program, threads: int) -> Row:
    shop = plan.shop
    print(f"running {program.name}: questions", file=sys.stderr, flush=True)
    wanted = ACCESSES // 10 if plan.small else ACCESSES
    size = program.small_size * wanted // record(shop, program, program.small_size, threads)
    accesses = record(shop, program, size, threads)
    stream = 2 if threads > 1 else 1
    writes = [first_write_from(shop, f"{stream}:{int(accesses / threads * share)}") for share in SHARES]

    index = Path(f"{shop.trace}.index")
    index.unlink(missing_ok=True)
    try:
        first = who(shop, f"{writes[0]['addr']}:{writes[0]['size']}")
        later = []
        for write in writes:
            later.append(who(shop, f"{write['addr']}:{write['size']}"))
            later.append(who(shop, f"{write['addr']}:{write['size']}", "--at", write["pos"]))
            if json.loads(later[-1].output)["pos"] != write["pos"]:
                raise BenchError(f"in {program.name}, `who` does not find the write at {write['pos']}")
        index_bytes = index.stat().st_size if index.exists() else 0
    finally:
        index.unlink(missing_ok=True)
    return {
        "M accesses": accesses / 1e6,
        "first s": first.wall,
        "later s, median": statistics.median(cost.wall for cost in later),
        "later s, worst": max(cost.wall for cost in later),
        "peak MiB": max(cost.peak for cost in [first, *later]) / MIB,
        "trace MiB": shop.trace.stat().st_size / MIB,
        "index MiB": index_bytes / MIB,
    }


def questions(plan: Plan) -> None:
    chosen = [program for program in SINGLE_THREADED if program.name in SCALING and program in plan.programs]
    rows = {program.name: measure_program(plan, program, 1) for program in chosen}
    rows["2 threads"] = measure_program(plan, THREADS, 2)
    note = (f"`memreel who` on 2 cores, one run of each question. The {2 * len(SHARES)} later ones are about addresses "
            "written throughout the trace, as of that write and of the end.")
    print_table("Questions", note, rows, summarise=False)


def trails(plan: Plan) -> None:
    shop = plan.shop

    def cost(way: str, command: Command, count: int) -> float:
        shop.trace.unlink(missing_ok=True)
        measure(shop.recording([shop.executable(RELAY, "record"), way, count]), expected_status=128 + signal.SIGSEGV)
        words: Command = [shop.memreel, *command, "--limit", 100 * count, "--json"]
        result = interleave({way: partial(measure, words)}, shop.rounds)[way]
        if (json.loads(result.output)["origin"] or {}).get("kind") != "constant":
            raise BenchError(f"`{command[0]}` does not follow {count} hand-overs by {way} to their start")
        return result.cpu

    rows: dict[str, Row] = {}
    commands: list[Command] = [["origin", shop.trace, "result"], ["crash", shop.trace]]
    for way in ("threads", "signals", "lock", "batons"):
        print(f"running relay: {way}", file=sys.stderr, flush=True)
        row: dict[str, float] = {}
        for command in commands:
            few, many = (cost(way, command, factor * plan.size(RELAY)) for factor in (1, 10))
            row |= {f"{command[0]} s": few, f"{command[0]}, 10 times as many": many / few}
        rows[way] = row
    note = (f"CPU time to follow a value through {plan.size(RELAY):,} hand-overs, and the multiple of that for ten "
            "times as many. Batons go under a lock too, each at its own address.")
    print_table("Trails", note, rows, summarise=False)


def large_heap(plan: Plan) -> None:
    shop = plan.shop
    other = shop.trace.with_name("other.reel")
    record(shop, LIVE_BLOCKS, plan.size(LIVE_BLOCKS), 1)
    shop.trace.replace(other)
    record(shop, LIVE_BLOCKS, plan.size(LIVE_BLOCKS), 1)
    rows: dict[str, Row] = {}
    for words in (["diff"], ["diff", "--addresses"]):
        cost = measure([shop.memreel, *words, shop.trace, other])
        rows[" ".join(words)] = {"s": cost.wall, "peak MiB": cost.peak / MIB}
    for words in (["heap"], ["report", "-o", "report.html"]):
        cost = measure([shop.memreel, *words, shop.trace])
        rows[words[0]] = {"s": cost.wall, "peak MiB": cost.peak / MIB}
    other.unlink()
    print_table("A large heap", f"Runs with {plan.size(LIVE_BLOCKS):,} live blocks.", rows, summarise=False)


SECTIONS = {"questions": questions, "trails": trails, "large-heap": large_heap}
