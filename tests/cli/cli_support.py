"""Reads the traces of this suite's programs."""

from pathlib import Path
from typing import Any

from support import Word, answer, dump

HERE = Path(__file__).resolve().parent


def info(trace: Path) -> Any:
    return answer("info", trace)


def counter_values(trace: Path, *filters: Word) -> list[int]:
    """What steps.c wrote to its counter."""
    return [int(access["value"], 16) for access in dump(trace, "--function", "bump", "--writes", *filters)]


def one_to(last: int) -> list[int]:
    return list(range(1, last + 1))
