"""The benchmark's programs on small inputs. `--all-benchmarks` tries each at every level and with both mirrors."""

import itertools
import runpy
from pathlib import Path

import pytest
from check_mode import (COUNTING, LLVM, PROGRAMS, TINY_MIRROR, attempt, check_program, level_flags, record, run,
                        untraced_output, verified)
from support import BUILD, MEMREEL, ROOT

CATALOG = {program.name: program for program in runpy.run_path(str(ROOT / "bench" / "catalog.py"))["SINGLE_THREADED"]}
# Log mode writes 50 bytes for each access, which for Duktape at -O0 makes 1.7 GB even so.
SIZES = {"duktape": 1, "stb": 1, "json": 1, "eigen": 18, "uthash": 1500, "stream": 64, "sort": 500, "virtual": 1,
         "graph": 300, "matmul": 20}
LEVELS = ("O0", "O2", "O3avx2")
MIRRORS = {"usual": [], "tiny": [TINY_MIRROR]}
TINY_EPOCH_TICKS = 1000
QUICK_SHARE = [("uthash", "O2", "tiny"), ("stream", "O3avx2", "tiny"), ("sort", "O0", "tiny"),
               ("graph", "O2", "usual"), ("stb", "O3avx2", "usual")]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "mirror" in metafunc.fixturenames:
        everything = metafunc.config.getoption("all_benchmarks")
        metafunc.parametrize("name, level, mirror",
                             itertools.product(SIZES, LEVELS, MIRRORS) if everything else QUICK_SHARE)


def arguments_for(name: str, level: str) -> list[object]:
    return [*CATALOG[name].compiler_arguments(), *level_flags(level)]


def test_check_mode(name: str, level: str, mirror: str, tmp_path: Path) -> None:
    command = ["./program", SIZES[name]]
    # A program's checksum is the same at every level, and this one compiles fastest.
    output = untraced_output(tmp_path, [*arguments_for(name, "O0"), "-g0"], command)
    # This run is so long that the usual tiny epochs would be tens of thousands, and each takes milliseconds to set up.
    ticks = TINY_EPOCH_TICKS * (50 if (name, level) == ("json", "O0") else 1)
    check_program(tmp_path, [*MIRRORS[mirror], *arguments_for(name, level)], command, output, 0, ticks)


@pytest.mark.parametrize("name, level", [("uthash", "O0"), ("uthash", "O2"), ("sort", "O2"), ("stream", "O3avx2")])
def test_ordinary_build_against_coverage_counts(name: str, level: str, tmp_path: Path) -> None:
    """Log mode finds accesses with the recorder's own code. This oracle shares none."""
    run(tmp_path, f"clang-{LLVM}", "-O1", "-c", PROGRAMS / "counters.c")
    run(tmp_path, f"clang-{LLVM}", *COUNTING, *arguments_for(name, level), "counters.o", "-o", "counted")
    counted = attempt(tmp_path, "./counted", SIZES[name], check=True)
    run(tmp_path, f"{MEMREEL}-cc", *arguments_for(name, level), "-o", "program")
    for ticks in (0, TINY_EPOCH_TICKS):
        assert record(tmp_path, "./program", SIZES[name], epoch_ticks=ticks) == counted.stdout
        assert verified(tmp_path)["epochs"] > (10 if ticks else 0)
        assert run(tmp_path, BUILD / "tests" / "exactness" / "access-sizes", "trace.reel") == counted.stderr
