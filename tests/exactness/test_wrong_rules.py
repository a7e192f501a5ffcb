"""A reader that follows a wrong rule fails `verify`. The rules are changed in the trace itself."""

import json
from pathlib import Path

import pytest
from check_mode import PROGRAMS, READERS, RECIPE_TOOL, attempt, opcodes, recipes, record, run, verified
from support import MEMREEL

OPCODES = opcodes()


def verdicts(work: Path, program: str, edit: list[str], epoch_ticks: int) -> list[tuple[int, list[str]]]:
    run(work, f"{MEMREEL}-cc", "-O1", PROGRAMS / f"{program}.c", "-o", "program")
    record(work, "./program", epoch_ticks=epoch_ticks)
    assert verified(work)["unchecked"] == 0
    assert set(edit) & set(OPCODES) & recipes(work)["main"] or edit == ["misstore"]
    run(work, RECIPE_TOOL, edit[0], "trace.reel", "wrong.reel", *(OPCODES.get(word, word) for word in edit[1:]))
    results = [attempt(work, MEMREEL, "verify", "--json", "wrong.reel", reader=reader) for reader in READERS]
    return [(result.returncode, json.loads(result.stdout)["failures"]) for result in results]


@pytest.mark.parametrize("epoch_ticks", [0, 200])
@pytest.mark.parametrize("program, edit, complaint", [
    ("wrong_rules", "replace Multiply Add", "the contents of memory"),
    ("wrong_rules", "replace FloatDivide FloatMultiply", "the contents of memory"),
    ("wrong_rules", "replace SignedToFloat UnsignedToFloat", "the contents of memory"),
    ("wrong_rules", "replace Add Subtract", "does not replay"),
    ("wrong_rules", "misstore", "the contents of memory"),
    ("wrong_rules", "displace Store 8", "the contents of memory"),
    ("wrong_rules", "displace Load 8", "a checkpoint finds"),
    ("only_loads", "displace Load 8", "the addresses of loads"),
    ("only_loads", "displace Load 4096", "the addresses of loads"),
])
def test_wrong_rule_fails(program: str, edit: str, complaint: str, epoch_ticks: int, tmp_path: Path) -> None:
    for status, failures in verdicts(tmp_path, program, edit.split(), epoch_ticks):
        assert status == 1
        assert complaint in failures[0]


def test_rewriting_alone_does_no_harm(tmp_path: Path) -> None:
    assert verdicts(tmp_path, "wrong_rules", ["displace", "Load", "0"], 0) == [(0, [])] * len(READERS)
