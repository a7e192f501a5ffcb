"""How the cost of a recording grows with the number of threads that are alive at once."""

from catalog import THREADS
from sections import Plan
from table import Row, print_table

STEPS = 100


def live_threads(plan: Plan) -> None:
    few, many = (100, 400) if plan.small else (1000, 4000)
    costs = {}
    for count in few, many:
        costs[count] = plan.shop.compare(THREADS, ["idle", "record"], [STEPS, count])
        plan.shop.accesses()  # fails unless every thread was recorded
    rows: dict[str, Row] = {}
    for way, one in costs[few].items():
        other = costs[many][way]
        rows[way] = {f"{few} threads s": one.wall, f"{many} threads s": other.wall,
                     "growth, wall": other.wall / one.wall, "growth, CPU": other.cpu / one.cpu}
    print_table("Live threads", "Four times the threads should cost at most five times as much.", rows, summarise=False)


SECTIONS = {"live-threads": live_threads}
