"""Random C++ programs whose values cross calls, throws and jumps, in check mode. `--unwinding N` tries N of them."""

import random
from pathlib import Path

import pytest
from check_mode import TINY_MIRROR, check_program, launcher_for, level_flags, untraced_output

FUNCTIONS = 9
LOCALS = ("a", "b", "c", "d")
LEVELS = ("O2", "O0", "O2", "O3avx2", "O2aarch64")
PRELUDE = """
#include <setjmp.h>
#include <stdio.h>
#define APART __attribute__((noinline))
using Word = unsigned long;
using Function = Word (*)(Word, Word);
struct Pair { Word low, high; };
Word cells[16], fuel;
jmp_buf *landing;
struct Guard { Word &held; Word slot; ~Guard() { cells[slot % 16] += held; } };
extern "C" {
APART Word outsideMix(Word x) noexcept { return x * 0x9e3779b97f4a7c15 >> 23 ^ fuel; }
APART Word outsideThrow(Word x) { if ((x ^ fuel) % 3 == 0) throw x; return x + fuel; }
APART Pair outsidePair(Word x) { if ((x ^ fuel) % 7 == 0) throw int(x); return {x + 1, x ^ fuel}; }
APART double outsideReal(Word x) { return double(x % 1000) / 8; }
APART Word outsideCall(Function f, Word x) { return f(x, fuel) + 1; }
APART Word outsideCatch(Function f, Word x) { try { return f(x, 1); } catch (...) { return x; } }
}
APART Word jumpAt(Word depth, Word x) { if (depth == 0) longjmp(*landing, x % 5 + 1); return jumpAt(depth - 1, x) * x; }
APART Word jumpBack(Word x) {
  jmp_buf here;
  volatile Word kept = x;
  landing = &here;
  if (setjmp(here) != 0) return kept + x;
  kept = outsideMix(x);
  return jumpAt(x % 3, x);
}
"""
MAIN = """
int main() {
  Word sum = 0;
  for (Word round = 0; round < 60; ++round) {
    fuel = 40;
    try { sum += f0(round, sum); } catch (Word thrown) { sum ^= thrown; } catch (int thrown) { sum -= thrown; }
  }
  for (Word cell : cells) sum = sum * 31 + cell;
  printf("%lu\\n", sum);
}
"""


class Generator:
    """Each statement makes one call at most, so that no order of evaluation is left open."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def local(self) -> str:
        return self.random.choice(LOCALS)

    def value(self) -> str:
        x, y = self.local(), self.local()
        return self.random.choice([x, x, f"({x} + {y})", f"({x} ^ {y} >> 3)", f"cells[{x} % 16]", f"({x} * 5 + 1)"])

    def call(self) -> str:
        callee, x = f"f{self.random.randrange(FUNCTIONS)}", self.value()
        return self.random.choice([
            f"{callee}({x}, {self.value()})", f"{callee}({x}, 2)", f"table[{x} % {FUNCTIONS}]({self.value()}, 3)",
            f"outsideMix({x})", f"outsideThrow({x})", f"outsideThrow({x})", f"outsidePair({x}).high",
            f"Word(outsideReal({x}))", f"outsideCall({callee}, {x})", f"outsideCatch({callee}, {x})", f"jumpBack({x})",
        ])

    def block(self, depth: int) -> str:
        return "{\n" + "".join(self.statement(depth - 1) + "\n" for _ in range(self.random.randint(1, 3))) + "}"

    def statement(self, depth: int) -> str:
        x = self.local()
        simple = [
            lambda: f"{x} = {self.call()};",
            lambda: f"{x} = {self.call()};",
            lambda: f"cells[{x} % 16] = {self.value()};",
            lambda: f"if ({x} % 5 == 0) throw {self.value()};",
            lambda: f"if ({x} % 11 == 0) return {self.call()};",
        ]
        nested = [
            lambda: f"try {self.block(depth)} catch (Word thrown) {{ {x} += thrown; {self.block(depth)} }}",
            lambda: f"try {self.block(depth)} catch (...) {{ {self.block(depth)} if ({x} % 3 == 0) throw; }}",
            lambda: f"{{ Guard guard{{{x}, {self.value()}}}; {self.block(depth)} }}",
            lambda: f"if ({self.value()} & 2) {self.block(depth)} else {self.block(depth)}",
            lambda: f"for (Word left = {x} % 4; left > 0; --left) {self.block(depth)}",
        ]
        return self.random.choice(nested if depth > 0 and self.random.random() < 0.6 else simple)()

    def program(self) -> str:
        names = [f"f{number}" for number in range(FUNCTIONS)]
        text = PRELUDE + "".join(f"Word {name}(Word, Word);\n" for name in names)
        text += f"Function table[] = {{{', '.join(names)}}};\n"
        for name in names:
            text += f"Word {name}(Word a, Word b) {{\nif (fuel == 0) return a;\nWord c = --fuel, d = outsideMix(b);\n"
            text += f"{self.block(3)}\n{self.block(2)}\nreturn {self.value()};\n}}\n"
        return text + MAIN


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    first = metafunc.config.getoption("seed")
    metafunc.parametrize("seed", range(first, first + metafunc.config.getoption("unwinding")))


def test_program(seed: int, tmp_path: Path) -> None:
    level = LEVELS[seed % len(LEVELS)]
    (tmp_path / "random.cpp").write_text(Generator(seed).program())
    arguments: list[object] = [*level_flags(level), "-w", "random.cpp"]
    command: list[object] = [*launcher_for(level), "./program"]
    output = untraced_output(tmp_path, arguments, command)
    arguments += ["--memreel-skip=outside*", *[TINY_MIRROR] * (seed % 2)]
    check_program(tmp_path, arguments, command, output, 0, 3 + seed % 40)
