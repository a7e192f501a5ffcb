"""Records the programs of this suite, and asks about them with caches that are the same on every machine."""

from pathlib import Path
from typing import Any

from support import Word, answer, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
SHAPE = ("--l1", "32K,8,64", "--l2", "128K,8,64", "--ll", "512K,16,64")


def cache(trace: Path, *words: Word) -> Any:
    return answer("cache", trace, *SHAPE, "--top", "all", *words)


def layout(trace: Path, struct: str) -> Any:
    return answer("layout", trace, *SHAPE, "--struct", struct)["structs"][0]


def cachegrind_misses(plain: Path) -> int:
    """With the L1 of SHAPE."""
    profile = plain.with_suffix(".profile")
    run("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64", "--I1=32768,8,64", "--LL=1048576,8,64",
        f"--cachegrind-out-file={profile}", plain)
    fields = dict(line.split(":", 1) for line in profile.read_text().splitlines() if ":" in line)
    totals = dict(zip(fields["events"].split(), map(int, fields["summary"].split())))
    return totals["D1mr"] + totals["D1mw"]
