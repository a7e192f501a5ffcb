"""Drives `memreel debug` through a pipe."""

import re
from pathlib import Path
from typing import Any

from support import memreel

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
ABORTED = 134
SEPARATOR = "help quit"


def debug(trace: Path, *commands: str, **options: Any) -> list[str]:
    """What each command prints."""
    script = "".join(f"{SEPARATOR}\n{command}\n" for command in commands)
    output = memreel("debug", trace, input=script, **options).stdout
    return re.split(r"^quit +q +Leave\n", output, flags=re.MULTILINE)[1:]


def printed(trace: Path, setup: list[str], *expressions: str) -> list[str]:
    """The value of each expression, after some commands. Addresses are spelled ADDRESS."""
    answers = debug(trace, *setup, *(f"print {expression}" for expression in expressions))[len(setup):]
    return [without_addresses(text.split(" = ", 1)[1].rstrip("\n")) for text in answers]


def without_addresses(text: str) -> str:
    return re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", text)


def line_shown(text: str) -> int:
    return int(re.findall(r"^(\d+)\t", text, re.MULTILINE)[-1])


def by_name(variables: list[dict[str, str]]) -> dict[str, str]:
    return {variable["name"]: without_addresses(variable["text"]) for variable in variables}
