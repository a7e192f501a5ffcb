"""Each case, in each variant that suits it."""

import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import Case, Variant, all_cases, check_case
from support import OLDER_LLVM, PARTS, require, require_llvm

QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
AARCH64 = "--target=aarch64-linux-gnu"


def variants_of(index: int, case: Case) -> Iterator[tuple[str, Variant]]:
    needs, also = case.setting("needs"), case.setting("also")
    if "x86_64" in needs and platform.machine() != "x86_64":
        return
    alternating = "-O0" if index % 3 == 0 else "-O2"
    yield "O0", Variant("-O0")
    yield "O2", Variant("-O2")
    yield "tiny", Variant(alternating, "--memreel-mirror=64", epoch_ticks=1000)
    if index % 2 == 0 and "clang22" not in needs:
        yield "older", Variant(alternating, clang=f"clang-{OLDER_LLVM}")
    if "x86_64" not in needs and "native" not in needs:
        yield "aarch64", Variant(f"{alternating} {AARCH64}", launcher=QEMU)
    if "static" in also:
        yield "static", Variant("-O2 -static" if index % 2 else "-O2 -static-pie -fuse-ld=lld")
    if "plain" in also:
        yield "plain", Variant(traced=False)


def all_runs() -> Iterator[Any]:
    for index, case in enumerate(all_cases()):
        for part, variant in variants_of(index, case):
            yield pytest.param(case, variant, id=f"{case.name}-{part}", marks=getattr(pytest.mark, part))


@pytest.mark.parametrize("case, variant", list(all_runs()))
def test_case(case: Case, variant: Variant, tmp_path: Path) -> None:
    if variant.clang:
        require_llvm(OLDER_LLVM)
    if variant.launcher:
        require(variant.launcher[0])
        if not (PARTS / "aarch64").exists():
            pytest.skip("the runtime for AArch64 is not built")
    check_case(case, variant, tmp_path)
