"""Records the programs, and asks the library about them."""

import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from support import BUILD, compiler_for, memreel, run

PROGRAMS = Path(__file__).resolve().parent / "programs"


class Access(NamedTuple):
    position: str
    pid: str
    kind: str
    file: str
    line: str
    address: str
    name: str
    type: str
    member: str
    by_library: str


class Located(NamedTuple):
    address: str
    size: str
    type: str
    value: str
    declaration: str
    released: str
    released_by: str
    born: str


@dataclass
class Recording:
    trace: Path
    output: str
    source: Path

    def ask(self, *words: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        return run(BUILD / "tests" / "names" / "names-tool", self.trace, *words, status=status)

    @cached_property
    def accesses(self) -> list[Access]:
        return [Access(*line.split("\t")) for line in self.ask("accesses").stdout.splitlines()]

    def writes(self, name: str) -> list[Access]:
        return [access for access in self.accesses if access.kind == "write" and access.name == self.expand(name)]

    def expand(self, text: str) -> str:
        """Replaces LINE:tag by the number of the line that ends in `// @tag`."""
        lines = self.source.read_text().splitlines()
        tags = {line.split("// @")[1]: str(number) for number, line in enumerate(lines, 1) if "// @" in line}
        return re.sub(r"LINE:(\w+)", lambda match: tags[match[1]], text)

    def locate(self, text: str, *rest: str) -> Located:
        return Located(*self.ask("locate", self.expand(text), *rest).stdout.rstrip("\n").split("\t"))

    def refusal(self, text: str, *rest: str) -> str:
        return self.ask("locate", self.expand(text), *rest, status=2).stderr


def record_sources(folder: Path, sources: list[Path], *flags: str | Path, options: tuple[str, ...] = (),
                   status: int = 0, env: dict[str, str] | None = None) -> Recording:
    """Deletes the program afterwards, since the trace must not need it."""
    program, trace = folder / "program", folder / "trace.reel"
    run(compiler_for(sources[0]), "-pthread", *sources, *flags, "-o", program, cwd=folder, variables=env)
    output = memreel("record", "-o", trace, *options, "--", program, status=status).stdout
    program.unlink()
    return Recording(trace, output, sources[0])


def record_text(folder: Path, text: str, *flags: str | Path, options: tuple[str, ...] = (),
                status: int = 0) -> Recording:
    source = folder / "main.c"
    source.write_text(text)
    return record_sources(folder, [source], *flags, options=options, status=status)
