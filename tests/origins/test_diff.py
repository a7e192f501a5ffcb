import os
import shlex
from pathlib import Path

import pytest

from origins_support import LEVELS, Program
from support import answer, memreel

# In the order of the digits of twins.c's secret.
DIGITS = ["value", "index", "branch", "rounds", "callee", "length", "literal", "block", "stack", "worker", "pointer",
          "exit"]
FIRST = {"value": "value", "index": "address", "branch": "branch", "rounds": None, "callee": None, "length": "size",
         "literal": "address", "stack": "address", "worker": "address", "pointer": "value", "exit": "branch"}


@pytest.fixture(scope="module", params=LEVELS)
def twins(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("twins.c", request.param, tmp_path_factory.mktemp("twins"))


def run(twins: Program, *changed: str, padding: int = 0) -> Path:
    """The padding moves the stack, even where addresses are not randomised."""
    secret = sum(1 << 4 * DIGITS.index(each) for each in changed)
    return twins.record(f"{secret:x}-{padding}", env={**os.environ, "SECRET": f"{secret:x}", "PADDING": "x" * padding})


@pytest.mark.parametrize("words", [[], ["--addresses"]])
def test_where_things_lie_is_no_difference(twins: Program, words: list[str]) -> None:
    for padding in [0, 100, 5000]:
        result = answer("diff", run(twins), run(twins, padding=padding + 1), *words)
        assert result["same"] and result["accesses"] > 2000


@pytest.mark.parametrize("digit", FIRST)
def test_the_first_difference(twins: Program, digit: str) -> None:
    first = answer("diff", run(twins), run(twins, digit), status=1)["differences"][0]
    assert twins.label(first) == digit
    assert FIRST[digit] in (None, first["kind"])
    assert first["stack"][-1]["function"] == ("work" if digit == "worker" else "main")


def test_a_difference_is_shown_by_name(twins: Program) -> None:
    runs = answer("diff", run(twins), run(twins, "index"), status=1)["differences"][0]["runs"]
    assert [each["place"]["name"] for each in runs] == ["table[0]", "table[1]"]
    runs = answer("diff", run(twins), run(twins, "value"), status=1)["differences"][0]["runs"]
    assert [(each["place"]["name"], each["value"]) for each in runs] == [("sink", "0x0"), ("sink", "0x1")]


def test_the_printed_command_follows_a_value_that_differs(twins: Program) -> None:
    last = memreel("diff", run(twins), run(twins, "value"), status=1).stdout.splitlines()[-1]
    assert "returned by untraced code" in memreel(*shlex.split(last.partition(": ")[2])[1:]).stdout


def test_values_do_not_count_for_addresses(twins: Program) -> None:
    assert answer("diff", run(twins), run(twins, "value", "pointer"), "--addresses")["same"]


def test_every_dependent_line_is_listed_and_no_other(twins: Program) -> None:
    result = answer("diff", run(twins), run(twins, *DIGITS), "--addresses", status=1)
    found = {twins.label(each) for each in result["differences"]}
    assert found - {"pick-block"} == set(DIGITS) - {"value", "pointer"}
    assert all(result["uncompared_ticks"])


def test_a_missing_or_unlike_trace_is_refused(twins: Program, tmp_path: Path) -> None:
    assert "missing.reel" in memreel("diff", run(twins), tmp_path / "missing.reel", status=2).stderr
    other = Program("crashes.c", twins.level, tmp_path).record("fine", "fine")
    assert "different builds" in memreel("diff", run(twins), other, "--addresses", status=2).stderr
