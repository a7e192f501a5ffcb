"""Records programs, makes their reports, and reads a page's data."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MEMREEL_BUILD", HERE.parents[1] / "build")) / "bin"
SHAPE = ("--l1", "8K,4,64", "--l2", "64K,8,64", "--ll", "1M,16,64")
TIMEOUT = 120


def memreel(*words: str | Path, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [BIN / "memreel", *words], capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options
    )
    assert result.returncode == status, result.stderr
    return result


def record(folder: Path, source: Path, *flags: str | Path) -> Path:
    wrapper = BIN / ("memreel-cc" if source.suffix == ".c" else "memreel-c++")
    subprocess.run([wrapper, "-O1", "-pthread", source, *flags, "-o", "program"], cwd=folder, check=True)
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
