"""What a build with memreel costs when it is not recorded: its memory, and the time to compile huge functions."""

from functools import partial
from pathlib import Path

from catalog import SHARED_TABLE
from generated import GENERATORS
from measure import interleave, measure
from sections import MIB, Plan
from table import Row, print_table


def idle_memory(plan: Plan) -> None:
    costs = plan.shop.compare(SHARED_TABLE, ["idle"], [plan.size(SHARED_TABLE)])
    row = {f"{way} MiB": cost.peak / MIB for way, cost in costs.items()}
    row["idle against untraced"] = costs["idle"].peak / costs["untraced"].peak
    print_table("Memory when not recorded", "32 threads that read one table.", {SHARED_TABLE.name: row})


def huge_functions(plan: Plan) -> None:
    rows: dict[str, Row] = {}
    source = Path("huge.c").resolve()
    for name, (generate, sizes) in GENERATORS.items():
        for size in sizes[:1] if plan.small else sizes:
            source.write_text(generate(size))
            compilers = {"plain": plan.shop.clang, "record": str(plan.shop.bin_folder / "memreel-cc")}
            runs = {way: partial(measure, [compiler, "-O2", "-g", "-c", source]) for way, compiler in compilers.items()}
            costs = interleave(runs, plan.shop.rounds)
            rows[f"{name} {size}"] = {
                "ordinary s": costs["plain"].cpu,
                "compile CPU": costs["record"].cpu / costs["plain"].cpu,
                "peak memory": costs["record"].peak / costs["plain"].peak,
            }
    print_table("Compiling huge functions", "Times the ordinary build with debug information.", rows, summarise=False)


SECTIONS = {"idle-memory": idle_memory, "huge-functions": huge_functions}
