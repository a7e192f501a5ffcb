"""With the same shape, L1 misses on array kernels are within 5% of Cachegrind's."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from analysis_support import PROGRAMS, analyse, build, by_key
from support import record, run

KERNELS = ("fill", "triad", "gather", "transpose", "stencil", "multiply", "columns")


def misses_by_function(profile: Path) -> Counter[str]:
    misses: Counter[str] = Counter()
    events: list[str] = []
    function = ""
    for line in profile.read_text().splitlines():
        if line.startswith("events:"):
            events = line.split()[1:]
        elif line.startswith("fn="):
            function = line[3:]
        elif line[:1].isdigit():
            counts = dict(zip(events, map(int, line.split()[1:])))
            misses[function] += counts.get("D1mr", 0) + counts.get("D1mw", 0)
    return misses


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
@pytest.mark.parametrize("optimisation, l1", [("-O2", "32768,8,64"), ("-O1", "8192,4,32")])
def test_array_kernels(tmp_path: Path, optimisation: str, l1: str) -> None:
    source, plain, profile = PROGRAMS / "kernels.c", tmp_path / "plain", tmp_path / "profile"
    run("clang-22", optimisation, source, "-o", plain)
    run("valgrind", "--tool=cachegrind", "--cache-sim=yes", f"--D1={l1}", "--I1=32768,8,64", "--LL=1048576,8,64",
        f"--cachegrind-out-file={profile}", plain)
    theirs = misses_by_function(profile)
    trace = record(build(source, tmp_path / "traced", optimisation))
    ours = by_key(analyse("cache", trace, "--l1", l1, "--by", "function")["rows"], "function")
    for kernel in KERNELS:
        assert theirs[kernel] > 5000
        assert ours[kernel]["l1"]["misses"] == pytest.approx(theirs[kernel], rel=0.05), kernel
