"""Expressions and variables in registers, in the commands that take a LOCATION."""

from pathlib import Path

from debugger_support import PROGRAMS, without_addresses
from support import answer, line_of, memreel

VALUES = PROGRAMS / "values.c"


def test_a_cast_gives_bytes_a_type(values: Path) -> None:
    assert answer("show", values, "((struct Pair *)all)->right")["text"] == "-2"
    assert answer("who", values, "((Pair *)all)->right")["writes"][0]["line"] == line_of(VALUES, "// sets right")
    address = answer("show", values, "all")["text"]
    assert "right = -2" in memreel("show", values, f"(struct Pair *) {address}").stdout


def test_a_bare_name_is_the_innermost_frames(values: Path) -> None:
    innermost = answer("calls", values, "fibonacci", "--if", "n == 0", "--first")["calls"][0]
    assert answer("show", values, "n", "--at", innermost["pos"])["text"] == "0"
    assert answer("show", values, "fail::code")["text"] == "27"
    assert answer("who", values, "fail::code")["writes"][0]["function"] == "fail"
    assert answer("show", values, "job.id + 1")["text"] == "28"


def test_a_crash_has_the_arguments_of_its_frames(values: Path) -> None:
    assert 'fail (which=ADDRESS <job>, code=27, why=ADDRESS "odd")' in \
        without_addresses(memreel("crash", values).stdout)
