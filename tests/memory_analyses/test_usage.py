"""What the four commands have in common."""

from collections.abc import Callable
from pathlib import Path

import pytest

from memory_support import Program, analyse
from support import memreel

COMMANDS = ["reuse", "sharing", "waste", "heap"]


@pytest.fixture
def trace(program: Callable[..., Program]) -> Path:
    return program("random.c").trace("threaded", "1")


@pytest.mark.parametrize("command", COMMANDS)
def test_totals_do_not_depend_on_the_grouping_or_the_jobs(trace: Path, command: str) -> None:
    totals = []
    for jobs, by in enumerate(["line", "function", "stack", "object", "field"], 1):
        answer = analyse(command, trace, "--by", by, "-j", str(jobs))
        table = answer.get("dead_stores", answer)
        assert answer["by"] == by and table["row_count"] == len(table["rows"]) > 0
        assert by.capitalize() in memreel(command, trace, "--by", by).stdout or (command, by) == ("heap", "field")
        totals.append(table["total"].get("seen_transfers", table["total"]))
    assert all(total == totals[0] for total in totals)


@pytest.mark.parametrize("command", COMMANDS)
def test_filters_that_match_nothing(trace: Path, command: str) -> None:
    result = memreel(command, trace, "--function", "absent", status=1)
    assert result.stdout == "" and "passes the filters" in result.stderr
    assert memreel(command, trace, "--function", "absent", "--json", status=1).stdout.startswith("{")


@pytest.mark.parametrize("words, phrase", [
    (("reuse", "--line-size", "48"), "a power of two"),
    (("reuse", "--cache-size", "100"), "a multiple of the line size"),
    (("reuse", "--cache-size", "0"), "a size"),
    (("sharing", "--line-size", "128"), "from 16 to 64"),
    (("waste", "--max-memory", "1"), "at least 64K"),
    (("heap", "--sort", "age"), "bytes, blocks, peak, unfreed or unused"),
])
def test_bad_options(trace: Path, words: tuple[str, ...], phrase: str) -> None:
    result = memreel(words[0], trace, *words[1:], status=2)
    assert result.stdout == "" and phrase in result.stderr
