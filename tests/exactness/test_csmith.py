"""Random C programs in check mode. `--csmith N --seed S` tries N of them, from seed S on."""

import itertools
import shutil
from pathlib import Path

import pytest
from check_mode import COUNTING, LLVM, PROGRAMS, TINY_MIRROR, attempt, check_program, launcher_for, level_flags, run

SHAPE = "--max-funcs 4 --max-block-depth 4 --max-block-size 4 --max-expr-complexity 6 --max-array-len-per-dim 5".split()
SOURCE = ["-w", "-I/usr/include/csmith", "random.c"]
SOURCE_BYTES = range(8000, 30000)  # smaller programs hardly do anything, and larger ones compile slowly
TOO_LONG_STATUS = 77
LEVELS = ("O0", "O2", "O3avx2", "O2", "O0", "O3avx2", "O2aarch64")
# Flags, and the length of an epoch. Their number shares no factor with that of the levels, so all pairs occur.
BOUNDS = (([], 0), ([TINY_MIRROR], 5), ([], 47), ([TINY_MIRROR], 300))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    first = metafunc.config.getoption("seed")
    metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("csmith")))


@pytest.fixture(scope="module")
def counters(tmp_path_factory: pytest.TempPathFactory) -> Path:
    work = tmp_path_factory.mktemp("counters")
    run(work, f"clang-{LLVM}", "-O1", "-DMOST_ACCESSES=60000", "-c", PROGRAMS / "counters.c")
    return work / "counters.o"


def generate(work: Path, seed: int, counters: Path) -> str:
    """Writes the first program that is worth trying and ends soon, judged by its accesses. Returns its output."""
    for turn in itertools.count():
        run(work, "csmith", "--seed", 1000 * seed + turn, *SHAPE, "--output", "random.c")
        if (work / "random.c").stat().st_size not in SOURCE_BYTES:
            continue
        run(work, f"clang-{LLVM}", *COUNTING, *SOURCE, counters, "-o", "untraced")
        result = attempt(work, "./untraced")
        if result.returncode != TOO_LONG_STATUS:
            break
    assert result.returncode == 0 and result.stdout.startswith("checksum = ")
    return result.stdout


def test_program(seed: int, counters: Path, tmp_path: Path) -> None:
    level = LEVELS[seed % len(LEVELS)]
    flags, epoch_ticks = BOUNDS[seed % len(BOUNDS)]
    arguments = [*level_flags(level), *flags, *SOURCE]
    output = generate(tmp_path, seed, counters)
    check_program(tmp_path, arguments, [*launcher_for(level), "./program"], output, epoch_ticks)
    shutil.rmtree(tmp_path)
