"""How long `who` takes on a trace of a billion accesses: the first time, when it builds the index, and later."""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from catalog import SINGLE_THREADED, THREADS, Program
from measure import BenchError, Cost, measure
from sections import MIB, Plan
from table import Row, print_table
from workshop import Workshop

ACCESSES = 1_000_000_000
# Their work grows in step with their size.
SCALING = ("duktape", "json", "uthash")
# Where the sampled writes lie in a thread's accesses. The first is likely to be written once, and the others often.
SHARES = (0.0, 0.1, 0.5, 0.9)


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


SECTIONS = {"questions": questions}
