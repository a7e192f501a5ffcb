"""How fast `memreel export` writes each format, in how much memory, and what a trillion accesses would come to."""

import json
import statistics
import sys
from dataclasses import dataclass

from measure import BenchError, Cost, measure
from sections import MIB, Plan
from table import print_table
from workshop import Workshop

CACHE = ("--l1", "32K,8,64", "--l2", "1M,16,64", "--ll", "8M,16,64")
EXPORTS = {
    "din": (), "lackey": (), "ramulator2": CACHE, "dramsim3": CACHE, "callgrind": (), "dhat": (), "parquet": (),
}
TRILLION = 1e12
GIGABYTE = 1e9
HOUR = 3600


@dataclass(frozen=True)
class Output:
    accesses: int
    size: int  # bytes
    cost: Cost


def export(shop: Workshop, name: str) -> Output:
    cost = measure([shop.memreel, "export", shop.trace, "--format", name, *EXPORTS[name], "-o", "export", "--json"])
    summary = json.loads(cost.output)
    return Output(summary["accesses"], summary["bytes"], cost)


def print_trillion(outputs: list[dict[str, Output]]) -> None:
    rows = {}
    for name in ("trace", "din", "lackey", "parquet"):
        runs = [each[name] for each in outputs if name in each]
        sizes = [run.size / run.accesses * TRILLION / GIGABYTE for run in runs]
        if runs:
            hours = statistics.median(run.cost.cpu / run.accesses * TRILLION / HOUR for run in runs)
            rows[name] = {"least GB": min(sizes), "median GB": statistics.median(sizes), "most GB": max(sizes),
                          "median CPU hours": hours}
    note = "Worked out from the runs above. The trace's time is that of the recorded program with its recorder."
    print_table("A trillion accesses", note, rows, summarise=False)


def exports(plan: Plan) -> None:
    shop = plan.shop
    outputs: dict[str, dict[str, Output]] = {}
    formats = list(EXPORTS)
    for program in plan.programs:
        recording = measure(shop.command(program, "record", [program.small_size]))
        accesses = shop.accesses()
        print(f"exporting {program.name}: {', '.join(formats)}", file=sys.stderr, flush=True)
        outputs[program.name] = {name: export(shop, name) for name in formats}
        outputs[program.name]["trace"] = Output(accesses, shop.trace.stat().st_size, recording)
        for name, output in outputs[program.name].items():
            # What calloc or realloc only mapped is left out of most formats.
            if not 0.99 * accesses <= output.accesses <= accesses:
                raise BenchError(f"{name} took {output.accesses} of the {accesses} accesses of {program.name}")

    rates = {program: {"M accesses": row["trace"].accesses / 1e6}
             | {name: row[name].accesses / 1e6 / row[name].cost.wall for name in formats}
             for program, row in outputs.items()}
    peaks = {program: {name: row[name].cost.peak / MIB for name in formats} for program, row in outputs.items()}
    sizes = {program: {name: row[name].size / row[name].accesses for name in row if name not in ("callgrind", "dhat")}
             for program, row in outputs.items()}
    note = ("Million accesses a second, to a file, from one run each on about a tenth of the input. "
            f"The DRAM formats are written after a cache, `{' '.join(CACHE)}`.")
    print_table("Export", note, rates)
    print_table("Peak memory of export", "MiB resident.", peaks)
    print_table("Size of exports", "Bytes for each access of the trace.", sizes)
    print_trillion(list(outputs.values()))


SECTIONS = {"exports": exports}
