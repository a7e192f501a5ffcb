"""The misses are worked out from programs/walks.c, for an L1 of 8 sets with 2 lines each."""

from pathlib import Path
from typing import Any

import pytest

from analysis_support import analyse
from support import memreel

TINY = ("--l1", "1K,2,64", "--l2", "4K,4,64", "--ll", "64K,8,64", "--tlb", "2,2,4K")
CASES = ("fits", "overflows", "collides", "backwards", "spans", "callsTwice")


def cold(walks: Path, function: str, *words: str) -> Any:
    options = ["--causes", "--from", function, "--function", function, *(words or ("--warm-up", "0"))]
    return analyse("cache", walks, *TINY, *options)


def causes(level: Any) -> tuple[int, ...]:
    return tuple(level[cause] for cause in ("compulsory", "capacity", "conflict", "coherence"))


@pytest.mark.parametrize("function, lookups, l1, l2, tlb, used", [
    ("fits", 256, (16, 0, 0, 0), 16, 1, 1024),
    ("overflows", 64, (32, 32, 0, 0), 32, 1, 64 * 8),
    ("collides", 1500, (3, 0, 1497, 0), 3, 1500, 1500 * 8),
    ("spans", 4, (4, 0, 0, 0), 4, 1, 140),
])
def test_misses(walks: Path, function: str, lookups: int, l1: tuple[int, ...], l2: int, tlb: int, used: int) -> None:
    total = cold(walks, function, "--warm-up", "0", "--to", CASES[CASES.index(function) + 1])["total"]
    assert (total["lookups"], causes(total["l1"]), total["l1"]["misses"]) == (lookups, l1, sum(l1))
    assert (total["l2"]["misses"], total["ll"]["misses"], total["tlb"]["misses"]) == (l2, l2, tlb)
    assert (total["used_bytes"], total["fetched_bytes"]) == (used, 64 * sum(l1))


def test_a_write_takes_the_line_from_other_cores(walks: Path) -> None:
    words = ["--address", first_word(walks), "--warm-up", "0"]
    assert causes(cold(walks, "shares", *words)["total"]["l1"]) == (1, 0, 0, 1)
    assert causes(cold(walks, "shares", *words, "--cores", "1")["total"]["l1"]) == (1, 0, 0, 0)


def first_word(walks: Path) -> str:
    """That of words[0]."""
    return memreel("dump", walks, "--function", "leaf").stdout.split()[4]


def test_the_warm_up_is_simulated_but_not_counted(walks: Path) -> None:
    total = cold(walks, "fits", "--warm-up", "128")["total"]
    assert (total["accesses"], total["l1"]["misses"]) == (128, 0)
    total = cold(walks, "fits", "--warm-up", "100")["total"]
    assert (total["accesses"], total["l1"]["misses"]) == (156, 3)


def test_what_comes_before_from_warms_the_cache(walks: Path) -> None:
    # `fits` has left the first 16 of the 32 lines there.
    total = cold(walks, "overflows", "--to", "collides")["total"]
    assert (total["accesses"], causes(total["l1"])) == (64, (16, 32, 0, 0))


def test_a_warm_up_that_takes_everything_is_explained(walks: Path) -> None:
    assert "shorten it" in memreel("cache", walks, "--warm-up", "1000000", status=1).stderr


def test_advice_on_conflicts(walks: Path) -> None:
    [advice] = cold(walks, "collides")["advice"]
    assert (advice["function"], advice["kind"], advice["l1_misses"]) == ("collides", "conflict", 1500)


def test_the_default_shape_is_this_machines(walks: Path) -> None:
    first = Path("/sys/devices/system/cpu/cpu0/cache/index0")
    if not (first / "ways_of_associativity").exists() or (first / "type").read_text() == "Instruction\n":
        pytest.skip("this machine does not describe its first data cache")
    size, ways, line = ((first / name).read_text() for name in ("size", "ways_of_associativity", "coherency_line_size"))
    expected = {"size": int(size.rstrip("K\n")) << 10, "ways": int(ways), "line_size": int(line)}
    assert analyse("cache", walks)["shape"]["l1"] == expected


@pytest.mark.parametrize("words, said", [
    (["--l1", "32K"], "SIZE,WAYS,LINE"),
    (["--l1", "32K,0,64"], "SIZE,WAYS,LINE"),
    (["--l1", "32K,8,48"], "power of two"),
    (["--ll", "1000G,16,64"], "33 million"),
    (["--l1", "1G,8,64"], "make it smaller"),
    (["--l1", "32K,8,128", "--ll", "1M,8,64"], "shorter lines"),
    (["--l2", "none", "--sort", "l2"], "second level"),
    (["--tlb", "10,4,4K"], "multiple of WAYS"),
    (["--by", "file"], "line, function, stack, object or field"),
    (["--from", "absent"], "nor a mark"),
])
def test_bad_options(walks: Path, words: list[str], said: str) -> None:
    result = memreel("cache", walks, *words, status=2)
    assert result.stdout == "" and said in result.stderr and len(result.stderr.splitlines()) == 1
