"""Records programs and asks questions as a user would."""

import re
from pathlib import Path

from support import answer, compile_program, dump, memreel

HERE = Path(__file__).resolve().parent


ask = answer  # these tests call its result `answer`


def source_of(name: str) -> Path:
    (source,) = (HERE / "programs").glob(f"{name}.*")
    return source


def build(name: str, folder: Path, *flags: str) -> Path:
    return compile_program(source_of(name), folder / name, *flags)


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
