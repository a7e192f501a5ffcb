"""Whatever a program overflows, and however it then ends, its trace holds all that it did up to the guilty write."""

import random
import re
from pathlib import Path

import pytest

from check_mode import PROGRAMS, attempt, compiler_for, run
from support import MEMREEL

REGIONS = ["stack", "heap", "data", "bss"]
WAYS = ["loop", "callee", "memcpy"]
ROUNDS = 3
LINE = re.compile(r"\[(Read|Write)\] \w+ value 0x(\w+) \w+ address 0x(\w+)")


def up_to_guilty_write(log: str, buffer: int, length: int) -> list[str]:
    """The lines up to the last one of the overflow. Without optimisation, that ends when it hits its own counter."""
    lines = [line for line in log.splitlines() if LINE.fullmatch(line)]
    guilty = [number for number, (kind, value, address) in enumerate(LINE.findall(log))
              if kind == "Write" and value.startswith("41") and 0 <= int(address, 16) - buffer < length]
    return lines[:guilty[-1] + 1]


@pytest.mark.parametrize("protector", ["-fno-stack-protector", "-fstack-protector-all"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_overflows_of_random_lengths(level: str, protector: str, tmp_path: Path) -> None:
    source = PROGRAMS / "overflows.c"
    run(tmp_path, compiler_for([source]), "--memreel-check", level, protector, source, "-o", "program")
    lengths = random.Random(level + protector)
    endings = set()
    for region in REGIONS:
        for way in WAYS:
            for _ in range(ROUNDS):
                length = 16 + int(2 ** lengths.uniform(0, 10))
                case = f"{region} {way} {length}"
                ran = attempt(tmp_path, MEMREEL, "record", "--", "./program", *case.split(), errors="replace")
                endings.add(ran.returncode)
                logged = up_to_guilty_write(ran.stderr, int(ran.stdout, 16), length)
                replayed = attempt(tmp_path, MEMREEL, "dump", "--format", "log", "trace.reel").stdout.splitlines()
                assert replayed[:len(logged)] == logged, case
                if region in ("data", "bss"):
                    assert ran.returncode == 0 and any(" 0x600d " in line for line in replayed), case
    assert len(endings) > 1, "no overflow was fatal"
