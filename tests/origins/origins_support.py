"""Builds and records the programs of this suite, whose comments give names to their lines."""

import re
import resource
from pathlib import Path
from typing import Any

from support import compile_program, record

HERE = Path(__file__).resolve().parent
LEVELS = ["-O0", "-O2"]


class Program:
    def __init__(self, name: str, level: str, folder: Path, *flags: str) -> None:
        source = HERE / "programs" / name
        self.level = level
        self.folder = folder
        self.path = folder / source.stem
        self.labels = {number: found[1] for number, line in enumerate(source.read_text().splitlines(), 1)
                       if (found := re.search(r"// @([\w-]+)$", line))}
        compile_program(source, self.path, level, *flags, "-lm")

    def record(self, name: str, *arguments: str, **options: Any) -> Path:
        trace = self.folder / f"{name}.reel"
        if not trace.exists():
            record(self.path, *arguments, trace=trace, status=None, preexec_fn=limit_resources, **options)
        return trace

    def label(self, located: Any) -> str | None:
        """The name of the line of a hop, a frame or a difference."""
        is_own = Path(located["file"] or "").stem == self.path.name
        return self.labels.get(located["line"]) if is_own else None

    def way(self, trail: Any) -> list[tuple[str, str | None]]:
        return [(hop["kind"], self.label(hop)) for hop in trail["hops"]]


def limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


def passes(way: list[tuple[str, str | None]], *wanted: tuple[str, str | None]) -> bool:
    """Whether it has these hops in this order, and ends with the last."""
    rest = iter(way)
    return all(hop in rest for hop in wanted) and way[-1] == wanted[-1]
