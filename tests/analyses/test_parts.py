"""An analysis that divides the trace into parts gives the answer of one pass in order, for any number of threads."""

import json
import random
import re
from pathlib import Path

import pytest

from analysis_support import analyse
from support import memreel, record
from test_against_models import random_shapes


def short_epochs(program: Path, seed: int, threads: int) -> Path:
    return record(program, str(seed), str(threads), flags=("--epoch-ticks", "300"))


@pytest.mark.parametrize("seed", range(100, 108))
def test_cache_in_parts_equals_one_simulation(random_program: Path, seed: int) -> None:
    trace = short_epochs(random_program, seed, 1)
    l1, l2, ll, tlb = random_shapes(random.Random(seed))
    shape = ["--l1", "2K,4,64" if seed % 2 else l1.option(), "--l2", l2.option() if l2 and seed % 2 == 0 else "none",
             "--ll", "16K,4,64" if seed % 2 else ll.option(), "--tlb", "2,1,4K" if seed % 2 else tlb.tlb_option()]
    # The report runs every analysis in order.
    page = memreel("report", trace, "-o", "-", "--top", "all", *shape).stdout
    found = re.search(r'<script id="data" type="application/json">(.*?)</script>', page)
    assert found
    in_order = json.loads(found[1])["cache"][0]
    assert in_order["cores_used"] == 1 and in_order["total"]["l1"]["misses"] > 100
    for jobs in ("1", "3"):
        assert analyse("cache", trace, *shape, "-j", jobs) == in_order | {"complete": True}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("command", ["top", "cache", "heap"])
def test_any_number_of_jobs_gives_the_same_answer(random_program: Path, command: str, threads: int) -> None:
    trace = short_epochs(random_program, 7, threads)
    for by in ("line", "stack", "field"):
        one, *more = [memreel(command, trace, "--json", "--top", "all", "--by", by, "-j", jobs, status=None).stdout
                      for jobs in ("1", "2", "5")]
        assert json.loads(one)["by"] == by and more == [one, one]
