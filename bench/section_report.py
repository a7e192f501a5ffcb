"""What `memreel report` costs for a billion accesses, and how that grows with the trace."""

import os
import shutil
import sys
from pathlib import Path

from catalog import Program
from measure import measure
from sections import MIB, Plan
from table import Row, print_table

ACCESSES = 1_000_000_000
# An interpreter has many lines, types and heap blocks. Its accesses grow in step with its argument.
PROGRAM = "duktape"


def record_accesses(plan: Plan, program: Program, size: int) -> int:
    shop = plan.shop
    shop.trace.unlink(missing_ok=True)
    measure(shop.command(program, "record", [size]))
    return shop.accesses()


def seconds_to_draw(page: Path) -> float:
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # it does not start as root otherwise
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--no-first-run"]
    return measure(["chromium", "--headless", *sandbox, *quiet, "--screenshot", page.as_uri()]).wall


def report(plan: Plan) -> None:
    program = next((program for program in plan.programs if program.name == PROGRAM), None)
    if not program:
        print(f"Skipped the report: it needs the program {PROGRAM}.")
        return
    page = Path("report.html").resolve()
    most = ACCESSES // 20 if plan.small else ACCESSES
    each = record_accesses(plan, program, program.small_size) / program.small_size
    rows: dict[str, Row] = {}
    for name, wanted in (("a tenth", most // 10), ("in full", most)):
        accesses = record_accesses(plan, program, int(wanted * 1.02 / each) + 1)
        print(f"making the report of {accesses:,} accesses", file=sys.stderr, flush=True)
        cost = measure([plan.shop.memreel, "report", plan.shop.trace, "-o", page, "-j", 2])
        row = {
            "M accesses": accesses / 1e6,
            "wall s": cost.wall,
            "CPU s": cost.cpu,
            "wall s per billion": cost.wall / accesses * 1e9,
            "peak MiB": cost.peak / MIB,
            "page MB": page.stat().st_size / 1e6,
        }
        if shutil.which("chromium"):
            row["drawn in s"] = min(seconds_to_draw(page) for _ in range(2))
        rows[f"{PROGRAM}, {name}"] = row
    note = "One run of each, on 2 cores. Drawing, if Chromium is installed, includes starting it and a screenshot."
    print_table("The report", note, rows, summarise=False)


SECTIONS = {"report": report}
