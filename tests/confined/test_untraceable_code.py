"""Answers warn of code whose accesses cannot be traced, if the function that holds it ran."""

import platform
from pathlib import Path

import pytest

from support import compile_program, memreel, record

STORE = {"x86_64": "movq $1, %0", "aarch64": "str xzr, %0"}[platform.machine()]
SOURCE = f"""volatile long cell;
__attribute__((noinline)) void overwrite(void) {{ __asm__ volatile("{STORE}" : "=m"(cell)); }}
int main(int argc, char **argv) {{
  cell = 99;
  if (argv[argc - 1][0] == 'y')
    overwrite();
}}
"""


@pytest.mark.parametrize("question", [["who", "cell"], ["show", "cell"], ["top"]])
def test_an_answer_names_it(tmp_path: Path, question: list[str]) -> None:
    source = tmp_path / "main.c"
    source.write_text(SOURCE)
    program = compile_program(source, tmp_path / "program")
    command, *location = question
    assert f"inline assembly in overwrite at {source}:2" in memreel(command, record(program, "yes"), *location).stderr
    assert memreel(command, record(program, "no"), *location).stderr == ""
