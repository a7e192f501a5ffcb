#!/usr/bin/python3
"""Runs the `console` blocks of a page. As a program, puts the real output into the pages that it is given.

The commands follow "$ ", and run one after another in a folder with a copy of `examples`. A line "..." stands for any
lines. Addresses, positions and pids may differ from the page's, and later commands get the real ones.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # as pytest does
from support import BUILD, ROOT  # noqa: E402

VARYING = {
    "address": r"\b0x[0-9a-f]{7,12}\b",
    "position": r"(?<![\w.:])\d+:\d+\b",
    "pid": r"(?<=\bpid )\d+",
}
ANY_VARYING = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in VARYING.items()))


@dataclass
class Step:
    command: str
    first_line: int  # of its output in the page, from 0
    output: list[str] = field(default_factory=list)


def steps_of(page: Path) -> list[Step]:
    steps: list[Step] = []
    inside = False
    for number, line in enumerate(page.read_text().splitlines()):
        if line.startswith("```"):
            inside = line == "```console"
        elif inside and line.startswith("$ "):
            steps.append(Step(line[2:], number + 1))
        elif inside:
            steps[-1].output.append(line)
    return steps


def compare(shown: list[str], real: str) -> dict[str, str] | None:
    """If the outputs agree, the real value of each varying one."""
    pattern = ""
    tokens = []
    for line in shown:
        if line.strip() == "...":
            pattern += r"(?:.*\n)*?"
            continue
        done = 0
        for token in ANY_VARYING.finditer(line):
            pattern += f"{re.escape(line[done:token.start()])}({VARYING[str(token.lastgroup)]})"
            tokens.append(token[0])
            done = token.end()
        pattern += re.escape(line[done:]) + r" *\n"
    found = re.fullmatch(pattern, real)
    return dict(zip(tokens, found.groups())) if found else None


def run(page: Path, folder: Path) -> Iterator[tuple[Step, str, bool]]:
    """Yields each step, what it printed, and whether that agrees with the page."""
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("target", "*.reel*"))
    place = folder / "working-directory"
    place.write_text(str(folder))
    environment = os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "PLACE": str(place), "LC_ALL": "C"}
    real_values: dict[str, str] = {}
    status = 0
    for step in steps_of(page):
        command = ANY_VARYING.sub(lambda token: real_values.get(token[0], token[0]), step.command)
        script = f"""trap 'printf %s "$PWD" >"$PLACE"' EXIT; (exit {status}); {command}"""
        result = subprocess.run(["bash", "-c", script], cwd=place.read_text(), env=environment, encoding="utf-8",
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
        status = result.returncode
        values = compare(step.output, result.stdout)
        real_values |= values or {}
        yield Step(command, step.first_line, step.output), result.stdout, values is not None


def refresh(page: Path) -> None:
    """Output that has been shortened with "..." stays as it is while it agrees."""
    lines = page.read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        results = list(run(page, Path(folder)))
    for step, real, agrees in reversed(results):
        is_shortened = agrees and "..." in map(str.strip, step.output)
        output = step.output if is_shortened else real.splitlines()
        lines[step.first_line - 1:step.first_line + len(step.output)] = [f"$ {step.command}", *output]
    page.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        refresh(Path(argument))
