"""The ways in which this suite builds its programs, and their traces as lists of accesses."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support import OLDER_LLVM, PARTS, Word, dump, memreel, require, require_llvm

PROGRAMS = Path(__file__).resolve().parent / "programs"
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


@dataclass(frozen=True)
class Variant:
    flags: tuple[str, ...]
    llvm: int = 0
    launcher: tuple[str, ...] = ()
    recording: tuple[str, ...] = ()

    @property
    def variables(self) -> dict[str, str]:
        return {"MEMREEL_CLANG": f"clang-{self.llvm}"} if self.llvm else {}

    def required(self) -> "Variant":
        if self.llvm:
            require_llvm(self.llvm)
        require(*self.launcher[:1])
        if self.launcher and not (PARTS / "aarch64" / "libmemreel-rt.so").exists():
            pytest.skip("the runtime for AArch64 is not built")
        return self

    def record(self, program: Path, *arguments: str) -> tuple[Path, str]:
        """Returns the trace and what the program printed."""
        trace = program.with_suffix(".reel")
        command = [*self.launcher, program, *arguments]
        return trace, memreel("record", "-o", trace, *self.recording, "--", *command, cwd=program.parent).stdout


VARIANTS = {
    "O0": Variant(("-O0",)),
    "O2": Variant(("-O2",)),
    "fortified": Variant(("-O2", "-D_FORTIFY_SOURCE=1", "--memreel-mirror=64"), recording=("--epoch-ticks", "1000")),
    "older": Variant(("-O2",), llvm=OLDER_LLVM),
    "aarch64": Variant(("-O2", "--target=aarch64-linux-gnu"), launcher=QEMU),
}


@dataclass(frozen=True)
class Access:
    is_write: bool
    by_library: bool
    address: int
    value: bytes


def accesses_of(trace: Path, *filters: Word) -> list[Access]:
    return [
        Access(each["kind"] == "write", each.get("library", False), int(each["addr"], 16),
               int(each["value"], 16).to_bytes(each["size"], "little"))
        for each in dump(trace, *filters)
    ]
