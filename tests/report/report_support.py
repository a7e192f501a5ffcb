"""Records programs, makes their reports, and reads a page's data."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import compile_program, memreel

HERE = Path(__file__).resolve().parent
SHAPE = ("--l1", "8K,4,64", "--l2", "64K,8,64", "--ll", "1M,16,64")


def record_source(folder: Path, source: Path, *flags: str | Path) -> Path:
    compile_program(source, folder / "program", "-O1", *flags, cwd=folder)
    memreel("record", "--", "./program", "</script><img src=x>", cwd=folder)
    return folder / "trace.reel"


@dataclass(frozen=True)
class Report:
    trace: Path
    page: Path
    data: Any


def report(trace: Path, *options: str, name: str = "report.html") -> Report:
    page = trace.with_name(name)
    memreel("report", trace, "-o", page, *SHAPE, *options)
    found = re.search(r'<script id="data" type="application/json">(.*?)</script>', page.read_text())
    assert found
    return Report(trace, page, json.loads(found[1]))


def line_with(comment: str) -> int:
    """In faults.c."""
    lines = (HERE / "programs" / "faults.c").read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if line.endswith(f"// {comment}"))
