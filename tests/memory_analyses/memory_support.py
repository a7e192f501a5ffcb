"""Builds, records and analyses programs as a user would."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BIN = Path(os.environ.get("MEMREEL_BUILD", ROOT / "build")) / "bin"
TIMEOUT = 120

Word = str | Path


def run(*words: Word, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)
    assert result.returncode == status, result.stderr
    return result


def memreel(*words: Word, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    return run(BIN / "memreel", *words, status=status, **options)


def analyse(command: str, trace: Path, *words: str) -> Any:
    answer = json.loads(memreel(command, trace, "--json", "--top", "all", *words).stdout)
    assert answer["complete"]
    return answer


def accesses(trace: Path) -> list[Any]:
    listed = [json.loads(line) for line in memreel("dump", trace, "--json").stdout.splitlines()]
    return [{**access, "addr": int(access["addr"], 16), "value": int(access["value"], 16)} for access in listed]


def stay_on_one_core() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


class Program:
    """Each run is recorded once, on one core unless asked otherwise."""

    def __init__(self, source: Path, folder: Path, *flags: str) -> None:
        self.source = source
        self.path = folder / source.stem
        wrapper = BIN / ("memreel-cc" if source.suffix == ".c" else "memreel-c++")
        run(wrapper, "-O2", "-pthread", *flags, source.name, "-o", self.path, cwd=source.parent)

    def trace(self, *arguments: str, one_core: bool = True) -> Path:
        trace = self.path.with_name("-".join([self.path.name, *arguments, str(one_core)]) + ".reel")
        if not trace.exists():
            memreel("record", "-o", trace, "--", self.path, *arguments,
                    preexec_fn=stay_on_one_core if one_core else None)
        return trace

    def line(self, label: str) -> int:
        """The one that ends in a comment with this text."""
        lines = self.source.read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if line.endswith("// " + label))
        return number
