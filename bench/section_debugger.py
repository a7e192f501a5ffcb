"""What the debugger's moves cost on a billion accesses."""

import random
import statistics
import subprocess
import sys
import time

from catalog import SINGLE_THREADED
from measure import BenchError, measure
from section_questions import ACCESSES, record
from sections import Plan
from table import Row, print_table

# For each program, a breakpoint whose condition never holds, in a function that runs throughout.
BREAKPOINTS = {"duktape": "duk_heap_strtable_intern if blen == 1000000"}
JUMPS = 9
STEPS = 10


class Prompt:
    def __init__(self, child: "subprocess.Popen[str]") -> None:
        self.child = child

    def seconds(self, *commands: str) -> float:
        assert self.child.stdin and self.child.stdout
        start = time.monotonic()
        print(*commands, "help quit", sep="\n", file=self.child.stdin, flush=True)
        if not any(line.startswith("quit ") for line in self.child.stdout):
            raise BenchError(f"the debugger ended at {commands}")
        return time.monotonic() - start


def measure_moves(plan: Plan, accesses: int, breakpoint_: str) -> Row:
    shop = plan.shop
    verify = measure(shop.verification(1)).wall
    chance = random.Random(1)
    jumps: list[float] = []
    steps: list[float] = []
    with subprocess.Popen([shop.memreel, "debug", shop.trace], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as child:
        prompt = Prompt(child)
        prompt.seconds("goto end", "backtrace full")  # which builds the index
        for _ in range(JUMPS):
            jumps.append(prompt.seconds(f"goto 1:{chance.randrange(accesses)}", "info locals"))
            moves = ["step"] * STEPS + ["reverse-step"] * 2 * STEPS + ["next"] * STEPS
            steps += [prompt.seconds(move) for move in moves]
        search = prompt.seconds("goto start", f"break {breakpoint_}", "continue")
    if child.returncode != 0:
        raise BenchError("a command of the debugger failed")
    return {"M accesses": accesses / 1e6, "step ms": 1000 * statistics.median(steps),
            "step ms, mean": 1000 * statistics.mean(steps),
            "jump s": statistics.median(jumps), "jump s, worst": max(jumps), "search / verify": search / verify}


def debugger(plan: Plan) -> None:
    rows: dict[str, Row] = {}
    for program in SINGLE_THREADED:
        if program.name in BREAKPOINTS and program in plan.programs:
            print(f"running {program.name}: debugger", file=sys.stderr, flush=True)
            wanted = ACCESSES // 10 if plan.small else ACCESSES
            size = program.small_size * wanted // record(plan.shop, program, program.small_size, 1)
            rows[program.name] = measure_moves(plan, record(plan.shop, program, size, 1), BREAKPOINTS[program.name])
    note = ("Medians at one prompt: a step either way, and a jump with its locals. The search is for a conditional "
            "breakpoint that is never hit, as a multiple of `verify -j1`.")
    print_table("Debugger", note, rows, summarise=False)


SECTIONS = {"debugger": debugger}
