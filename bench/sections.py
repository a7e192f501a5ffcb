"""The benchmark's sections. Each measures and prints its own tables."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from catalog import CHURN, NOTHING, OPENMP, QUEUE, THREADS, Program
from measure import Command, Cost, accounted, interleave, measure, read_account
from table import Row, print_table
from workshop import Workshop, require_same_output

MIB = 1 << 20
FULL_INPUT_PEERS = ("asan", "tsan", "cachegrind")
SMALL_INPUT_PEERS = ("log", "drmemtrace")
CHECKING_PEERS = ("memcheck", "sanitizers")


@dataclass(frozen=True)
class Plan:
    shop: Workshop
    programs: list[Program]
    peers: list[str]
    small: bool

    def size(self, program: Program) -> int:
        return program.small_size if self.small else program.size


def ratios(costs: dict[str, Cost]) -> dict[str, float]:
    untraced = costs["untraced"]
    row = {"untraced s": untraced.wall}
    for way, cost in costs.items():
        if cost is not untraced:
            row |= {f"{way} wall": cost.wall / untraced.wall, f"{way} CPU": cost.cpu / untraced.cpu}
    return row


def recording(plan: Plan) -> None:
    shop = plan.shop
    times: dict[str, Row] = {}
    traces: dict[str, Row] = {}
    peaks: dict[str, Row] = {}
    ways = ["record", "idle", *(peer for peer in plan.peers if peer in FULL_INPUT_PEERS)]
    for program in plan.programs:
        costs = shop.compare(program, ways, [plan.size(program)])
        millions = shop.accesses() / 1e6
        verifications = {str(jobs): partial(measure, shop.verification(jobs)) for jobs in (1, 2)}
        replays = interleave({**verifications, "delivery": shop.delivery_cost}, shop.rounds)
        times[program.name] = ratios(costs)
        traces[program.name] = {
            "M accesses": millions,
            "bytes per access": shop.trace.stat().st_size / millions / 1e6,
            "replay M/s, 1 core": millions / replays["1"].wall,
            "replay M/s, 2 cores": millions / replays["2"].wall,
            "2 cores against 1": replays["1"].wall / replays["2"].wall,
            "filtered dump M/s, 1 core": millions / replays["delivery"].wall,
        }
        peaks[program.name] = {way: cost.peak / MIB for way, cost in (costs | {"replay": replays["2"]}).items()}
    print_table("Recording", "Times the untraced run. CPU includes the recorder. Idle is built, not recorded.", times)
    note = "Replay is `memreel verify`, which only counts accesses. The dump hands each to a filter that none passes."
    print_table("Trace size and replay", note, traces)
    print_table("Peak memory", "MiB resident in the largest process.", peaks)


def writers(plan: Plan) -> None:
    peers = [peer for peer in plan.peers if peer in SMALL_INPUT_PEERS]
    rows: dict[str, Row] = {}
    for program in plan.programs if peers else []:
        costs = plan.shop.compare(program, ["record", *peers], [program.small_size])
        against = {f"{peer} / record, wall": costs[peer].wall / costs["record"].wall for peer in peers}
        rows[program.name] = ratios(costs) | against
    note = "Times the untraced run, on about a tenth of the input, where each tool's start-up weighs more."
    print_table("Tools that write every access", note, rows)


def building(plan: Plan) -> None:
    def section_bytes(executable: Path) -> tuple[int, int]:
        listing = [line.split() for line in measure(["size", "-A", executable]).output.splitlines()]
        loaded = {row[0]: int(row[1]) for row in listing if len(row) == 3 and row[2].isdigit() and row[2] != "0"}
        return sum(size for name, size in loaded.items() if name.startswith(".text")), sum(loaded.values())

    rows: dict[str, Row] = {}
    for program in plan.programs:
        plain_time, traced_time = (plan.shop.compile_cost(program, build).cpu for build in ("plain", "record"))
        plain, traced = (section_bytes(plan.shop.executable(program, build)) for build in ("plain", "record"))
        rows[program.name] = {
            "ordinary s": plain_time,
            "compile CPU": traced_time / plain_time,
            "ordinary code KiB": plain[0] / 1024,
            "code": traced[0] / plain[0],
            "traced bodies": traced[0] / plain[0] - 1,
            "code, data and recipes": traced[1] / plain[1],
        }
    note = "Times the ordinary build with debug information, from one build of each."
    print_table("Building", f"{note} The traced bodies are the code that it does not have.", rows)


def record_apart(shop: Workshop, command: Command) -> tuple[Cost, Cost]:
    """The cost of the whole recording, with the recorder's own peak, and that of the program alone."""
    account = Path("program.account").resolve()
    shop.trace.unlink(missing_ok=True)
    whole = measure(shop.recording(accounted(command, account)), own_peak=True)
    return whole, read_account(account)


def runtime_heavy(plan: Plan) -> None:
    shop = plan.shop
    rows: dict[str, Row] = {}
    for program in (QUEUE, CHURN, OPENMP):
        row = ratios(shop.compare(program, [*({"asan"} & set(plan.peers)), "record"], [plan.size(program)]))
        rows[program.name] = row | {"bytes per access": shop.trace.stat().st_size / shop.accesses()}
    print_table("Atomics, allocations and OpenMP", "Times the untraced run.", rows, summarise=False)


def threads(plan: Plan) -> None:
    shop = plan.shop
    accesses: dict[int, int] = {}

    def program_cost(count: int) -> Cost:
        _, program = record_apart(shop, [shop.executable(THREADS, "record"), plan.size(THREADS), count])
        if count not in accesses:
            accesses[count] = shop.accesses()
        return program

    costs = interleave({str(count): partial(program_cost, count) for count in (1, 2)}, shop.rounds)
    each = {count: costs[str(count)].cpu / accesses[count] * 1e9 for count in accesses}
    rows = {f"{count} at once": {"ns per access": cpu, "against one": cpu / each[1]} for count, cpu in each.items()}
    print_table("Independent threads", "CPU time of the recorded program alone.", rows, summarise=False)


def start_up(plan: Plan) -> None:
    ways = ("untraced", "idle", "record")
    costs = interleave({way: partial(measure, plan.shop.command(NOTHING, way, [])) for way in ways}, 21)
    row = {f"{way} ms": cost.wall * 1000 for way, cost in costs.items()}
    print_table("A program that does nothing", "Wall time, the median of 21 runs.", {NOTHING.name: row})


def scale(plan: Plan) -> None:
    shop = plan.shop
    divisor = 100 if plan.small else 1
    # Steps of four accesses, threads at once, and waves of threads. The two long runs show that memory stays flat.
    cases = {
        "256 live threads": (1_000_000 // divisor, 256, 1),
        "10,000 short threads": (10_000 // divisor, 8, 1250),
        "long run": (500_000_000 // divisor, 1, 1),
        "ten times as long": (5_000_000_000 // divisor, 1, 1),
    }
    rows: dict[str, Row] = {}
    for name, arguments in cases.items():
        print(f"running {name}", file=sys.stderr, flush=True)
        untraced = measure(shop.command(THREADS, "untraced", arguments))
        whole, program = record_apart(shop, shop.command(THREADS, "idle", arguments))
        require_same_output(name, untraced, whole)
        replay = measure(shop.verification(2))
        rows[name] = {
            "M accesses": shop.accesses() / 1e6,
            "record wall": whole.wall / untraced.wall,
            "trace MiB": shop.trace.stat().st_size / MIB,
            "program MiB": program.peak / MIB,
            "recorder MiB": whole.peak / MIB,
            "reader MiB": replay.peak / MIB,
            "replay s": replay.wall,
        }
    print_table("Scale", "One run of each. Memory is the resident peak. Replay uses 2 cores.", rows, summarise=False)


SECTIONS = {
    "recording": recording, "writers": writers, "building": building,
    "runtime": runtime_heavy, "threads": threads, "start-up": start_up, "scale": scale,
}
