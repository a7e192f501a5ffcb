"""Vector code for AArch64 is traced whichever processor it is compiled for."""

from pathlib import Path

import pytest

from check_mode import PROGRAMS, TARGETS, compiler_for, record, run, untraced_output, verified
from support import answer, dump

TARGET = TARGETS["aarch64"]


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -mcpu=neoverse-v1", "-O3 -march=armv9-a -flto=thin"])
def test_recorded_writes_make_up_the_result(flags: str, tmp_path: Path) -> None:
    TARGET.require()
    arguments: list[object] = [*TARGET.flags, *flags.split(), PROGRAMS / "neon_structures.c", "-fuse-ld=lld"]
    command = [*TARGET.launcher, "-cpu", "max", "./program"]
    expected = untraced_output(tmp_path, arguments, [*command]).split()[1]
    run(tmp_path, compiler_for(arguments), *map(str, arguments), "-o", "program")
    start, printed = record(tmp_path, *command).split()
    assert printed == expected
    verified(tmp_path)
    assert answer("info", tmp_path / "trace.reel")["untraced"] == []

    written = bytearray(len(expected) // 2)
    for access in dump(tmp_path / "trace.reel", "--writes", "--address", f"{start}:{len(written)}"):
        offset = int(access["addr"], 16) - int(start, 16)
        written[offset:offset + access["size"]] = int(access["value"], 16).to_bytes(access["size"], "little")
    assert written.hex() == expected
