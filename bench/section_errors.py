"""The time and memory that it takes to check a run for errors, beside Memcheck and the sanitizers."""

from functools import partial

from measure import interleave, measure
from sections import MIB, Plan
from table import Row, print_table
from workshop import SANITIZERS


def errors(plan: Plan) -> None:
    shop = plan.shop
    times: dict[str, Row] = {}
    sanitizer_times: dict[str, Row] = {}
    peaks: dict[str, Row] = {}
    for program in plan.programs:
        # Without a rebuilt C++ library, MSan stops at a false report.
        sanitizers = SANITIZERS if "sanitizers" in plan.peers and not program.is_cxx else ()
        memcheck = ["memcheck"] if "memcheck" in plan.peers else []
        costs = shop.compare(program, ["record", *memcheck, *sanitizers], [plan.size(program)])
        check = interleave({"errors": partial(measure, [shop.memreel, "errors", shop.trace])}, shop.rounds)["errors"]
        untraced = costs["untraced"]
        ours = costs["record"].wall + check.wall
        row = {"untraced s": untraced.wall, "record and errors": ours / untraced.wall}
        if memcheck:
            row["Memcheck"] = costs["memcheck"].wall / untraced.wall
            row["against Memcheck"] = ours / costs["memcheck"].wall
        times[program.name] = row
        if sanitizers:
            ratios = {way: costs[way].wall / untraced.wall for way in sanitizers}
            sanitizer_times[program.name] = ratios | {"all three": sum(ratios.values())}
        peaks[program.name] = {"untraced": untraced.peak / MIB, "errors": check.peak / MIB}
    print_table("Finding errors", "Times the untraced run's wall time.", times)
    print_table("The sanitizers", "Times the untraced run's wall time, on the programs in C.", sanitizer_times)
    print_table("Memory for finding errors", "MiB resident.", peaks, summarise=False)


SECTIONS = {"errors": errors}
