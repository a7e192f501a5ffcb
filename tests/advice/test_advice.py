"""Following the advice does no harm, and none is given that cannot be followed."""

import random
from collections.abc import Callable
from pathlib import Path

import pytest

from advice_support import PROGRAMS, cache, cachegrind_misses, layout
from support import answer, compile_program, line_of, record, require, run

Habit = Callable[[str, int], Path]


@pytest.mark.parametrize("by_rows", [0, 1])
def test_a_transposition_is_told_to_tile(habit: Habit, by_rows: int) -> None:
    [advice] = cache(habit("transpose", by_rows))["advice"]
    assert (advice["kind"], advice["line"]) == ("tile", line_of(PROGRAMS / "habits.c", "// transposed"))


def test_padding_between_threads_stays(habit: Habit) -> None:
    assert layout(habit("padded", 0), "Queue")["suggestion"]
    found = layout(habit("padded", 1), "Queue")
    assert found["suggestion"] is None and found["keeps_threads_apart"]


def test_a_key_that_strcmp_reads_is_hot(habit: Habit) -> None:
    found = layout(habit("lookUp", 40), "Entry")
    assert found["fields"][0]["heat"] == "hot" and not found["fields"][0]["never_read"]
    offsets = {field["name"]: field["offset"] for field in found["suggestion"]["order"]}
    assert abs(offsets["key"] - offsets["next"]) <= 24


def test_a_librarys_own_blocks_get_no_advice(habit: Habit) -> None:
    heap = answer("heap", habit("open", 5000))
    assert heap["total"]["short_lived"] >= 5000 and heap["advice"] == []


def test_a_large_block_that_is_made_again_and_again(habit: Habit) -> None:
    assert answer("heap", habit("scratch", 2))["advice"] == []
    [advice] = answer("heap", habit("scratch", 6))["advice"]
    assert (advice["kind"], advice["line"]) == ("large_temporaries", line_of(PROGRAMS / "habits.c", "// scratch"))


def test_a_partial_trace_gets_no_advice(tmp_path: Path) -> None:
    program = compile_program(PROGRAMS / "habits.c", tmp_path / "habits")
    trace = record(program, "setAside", "1000", flags=["--last", "32K", "--epoch-ticks", "20000"])
    heap = answer("heap", trace)
    assert heap["total"]["never_used"]["bytes"] == 1 << 20 and heap["advice"] == [] and heap["caveats"]


def random_program(chance: random.Random) -> tuple[dict[str, str], str]:
    """The fields of struct Item, and the code after it. Each of two threads changes fields of its own."""
    kinds = ["char {};", "int {};", "long {};", "char {}[40];", "long {}[9];", "char {}[24];"]
    fields = {f"f{index}": chance.choice(kinds).format(f"f{index}") for index in range(chance.randint(8, 14))}

    def use(name: str, writes: bool) -> str:
        if fields[name].startswith("char") and "[" in fields[name] and not writes:
            return f"sum += strcmp(item->{name}, wanted);"
        place = f"*(volatile char *)&item->{name}"
        return f"++{place};" if writes else f"sum += {place};"

    def loop(names: list[str], writes: bool) -> str:
        step = chance.choice([1, 1, 7, 1237])
        uses = " ".join(use(name, writes and chance.random() < 0.6) for name in names)
        return f"for (long i = 0; i < {chance.randint(2, 6)} * 4096; i++) " \
               f"{{ struct Item *item = &items[i * {step} % 4096]; {uses} }}"

    names = chance.sample(list(fields), 6)
    second = loop(names[4:], True) if chance.random() < 0.5 else ""
    return fields, f"""
_Alignas(64) struct Item items[4096];
char wanted[] = "text";
void *other(void *sum_) {{ long sum = 0; {second} return (char *)sum_ + sum; }}
int main(void) {{
  long sum = 0;
  pthread_t thread;
  pthread_create(&thread, 0, other, 0);
  {loop(names[:2], True)} {loop(names[1:4], False)}
  pthread_join(thread, 0);
  return sum == 1;
}}
"""


@pytest.mark.parametrize("seed", range(8))
def test_following_layout_adds_no_misses_and_no_false_sharing(tmp_path: Path, seed: int) -> None:
    require("valgrind")
    fields, code = random_program(random.Random(seed))

    def build(name: str, order: list[str]) -> tuple[Path, int, int]:
        source = tmp_path / f"{name}.c"
        declarations = " ".join(fields[field] for field in order)
        source.write_text(f"#include <pthread.h>\n#include <string.h>\nstruct Item {{ {declarations} }};{code}")
        run("clang-22", "-O1", source, "-o", tmp_path / f"{name}-plain")
        trace = record(compile_program(source, tmp_path / name, "-O1"))
        false_transfers = answer("sharing", trace)["total"]["false_transfers"]
        return trace, cachegrind_misses(tmp_path / f"{name}-plain"), false_transfers

    trace, misses, transfers = build("before", list(fields))
    found = layout(trace, "Item")
    if not found["suggestion"]:
        assert found["keeps_threads_apart"]
        return
    _, new_misses, new_transfers = build("after", [field["name"] for field in found["suggestion"]["order"]])
    assert new_misses <= 1.02 * misses and new_transfers <= transfers
