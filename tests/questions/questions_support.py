"""Records programs and asks questions as a user would."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MEMREEL_BUILD", HERE.parents[1] / "build")) / "bin"
TIMEOUT = 120

Word = str | Path


def memreel(*words: Word, status: int | None = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run([BIN / "memreel", *words], capture_output=True, encoding="utf-8", timeout=TIMEOUT,
                            **options)
    assert result.returncode in ((0, 1) if status is None else (status,)), result.stdout + result.stderr
    return result


def ask(*words: Word, status: int | None = 0) -> Any:
    return json.loads(memreel(*words, "--json", status=status).stdout)


def dump(trace: Path, *filters: Word) -> list[Any]:
    return [json.loads(line) for line in memreel("dump", trace, "--json", *filters, status=None).stdout.splitlines()]


def source_of(name: str) -> Path:
    (source,) = (HERE / "programs").glob(f"{name}.*")
    return source


def build(name: str, folder: Path, *flags: str) -> Path:
    program, source = folder / name, source_of(name)
    compiler = BIN / ("memreel-c++" if source.suffix == ".cpp" else "memreel-cc")
    subprocess.run([compiler, "-O2", "-pthread", *flags, source, "-o", program], check=True, timeout=TIMEOUT)
    return program


def lines_of(name: str) -> dict[str, int]:
    """The lines that end in a comment in capitals."""
    source = source_of(name).read_text().splitlines()
    return {label[1]: number for number, line in enumerate(source, 1) if (label := re.search(r"// ([A-Z_]+)$", line))}


class Shuffle:
    """A recording of shuffle.c in many short epochs."""

    BYTES = 96

    def __init__(self, program: Path, trace: Path, mode: str, seed: int, steps: int, epoch_ticks: int = 400) -> None:
        self.trace = trace
        self.arena = int(memreel("record", "-o", trace, "--epoch-ticks", str(epoch_ticks), program, mode, str(seed),
                                 str(steps)).stdout, 16)
        self.whole = f"{self.arena:#x}:{self.BYTES}"
        self.accesses = dump(trace, "--no-names", "--stack")
