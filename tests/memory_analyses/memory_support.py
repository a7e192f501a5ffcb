"""Builds, records and analyses programs as a user would."""

import json
import os
from pathlib import Path
from typing import Any

from support import compile_program, dump, memreel, record

HERE = Path(__file__).resolve().parent


def analyse(command: str, trace: Path, *words: str) -> Any:
    answer = json.loads(memreel(command, trace, "--json", "--top", "all", *words).stdout)
    assert answer["complete"]
    return answer


def accesses(trace: Path) -> list[Any]:
    return [{**access, "addr": int(access["addr"], 16), "value": int(access["value"], 16)} for access in dump(trace)]


def stay_on_one_core() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


class Program:
    """Each run is recorded once, on one core unless asked otherwise."""

    def __init__(self, source: Path, folder: Path, *flags: str) -> None:
        self.source = source
        self.path = folder / source.stem
        compile_program(Path(source.name), self.path, *flags, cwd=source.parent)

    def trace(self, *arguments: str, one_core: bool = True) -> Path:
        trace = self.path.with_name("-".join([self.path.name, *arguments, str(one_core)]) + ".reel")
        if not trace.exists():
            record(self.path, *arguments, trace=trace, preexec_fn=stay_on_one_core if one_core else None)
        return trace

    def line(self, label: str) -> int:
        """The one that ends in a comment with this text."""
        lines = self.source.read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if line.endswith("// " + label))
        return number
