"""Each model in the table of library functions, against what the real function does."""

import fnmatch
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from library_support import PROGRAMS, VARIANTS, Access, Variant, accesses_of
from support import LLVM_VERSIONS, ROOT, compile_program, run

SOURCES = ["memory.c", "stdio.c", "system.c", "cxx.cpp"]
FLAGS = ["-fno-builtin", "-w", "-lm", "-latomic", "--memreel-skip=print_bytes*"]


def cases_with_accesses(output: str, trace: Path) -> Iterator[tuple[Any, list[Access]]]:
    cases = [json.loads(line) for line in output.splitlines()]
    remaining = iter(cases)
    inside: list[Access] | None = None
    for access in accesses_of(trace):
        if access.address != cases[0]["marker"]:
            if inside is not None:
                inside.append(access)
        elif inside is None:
            inside = []
        else:
            yield next(remaining), inside
            inside = None
    assert next(remaining, None) is None


def spans(offsets: set[int]) -> str:
    return " ".join(f"{at}{'...' if at + 1 in offsets else ''}" for at in sorted(offsets) if at - 1 not in offsets)


def faults_in(runs: list[tuple[Any, list[Access]]]) -> Iterator[str]:
    """Of the two runs of one case."""
    never_changed: set[int] | None = None
    for case, accesses in runs:
        before, after, roles = bytes.fromhex(case["before"]), bytes.fromhex(case["after"]), case["roles"]
        memory, read, written = bytearray(before), set(), set()
        block: dict[int, int] = {}
        for access in accesses:
            for address, byte in enumerate(access.value, access.address):
                at = address - case["arena"]
                if not 0 <= at < len(before):
                    if access.is_write and access.by_library:
                        block[address - case["block"]] = byte
                elif access.is_write:
                    memory[at] = byte
                    written.add(at)
                elif access.by_library or roles[at] != "o":  # the library may call the program's own std::string
                    read.add(at)
                    if access.by_library and byte != memory[at]:
                        yield f"reads a wrong value at {at}"
        needed = {at for at, role in enumerate(roles) if role == "r"}
        if read != needed:
            yield f"does not read [{spans(needed - read)}], and reads [{spans(read - needed)}]"
        if stale := {at for at in range(len(after)) if memory[at] != after[at] and roles[at] != "d"}:
            yield f"misses the writes at [{spans(stale)}]"
        fresh = bytes.fromhex(case["fresh"])
        if fresh and block != dict(enumerate(fresh)):
            yield f"writes {len(block)} bytes of its block, not {fresh[:20]!r}"
        unchanged = {at for at in written if before[at] == after[at] and roles[at] != "o"}
        never_changed = unchanged if never_changed is None else never_changed & unchanged
    if never_changed:
        yield f"invents writes at [{spans(never_changed)}]"
    if runs[0][0]["result"] != runs[1][0]["result"]:
        yield "has a result that depends on the poison"


def outcomes(output: str) -> list[tuple[int, int, int]]:
    return [(case["line"], case["result"], case["errno"]) for case in map(json.loads, output.splitlines())]


def flags_for(variant: Variant) -> list[str]:
    return [*FLAGS, *variant.flags, *([] if variant.launcher else ["-l:libbsd.so.0"])]


# Under the emulator it is not the kernel that decides what a system call writes.
RUNS = [(source, name) for source in SOURCES for name in VARIANTS if (source, name) != ("system.c", "aarch64")]


@pytest.mark.parametrize("source, name", RUNS)
def test_trace_has_what_the_real_function_did(source: str, name: str, tmp_path: Path) -> None:
    variant = VARIANTS[name].required()
    program = compile_program(PROGRAMS / source, tmp_path / "traced", *flags_for(variant), variables=variant.variables)
    trace, output = variant.record(program)
    runs = list(cases_with_accesses(output, trace))
    assert len(runs) > 40
    pairs = [runs[first:first + 2] for first in range(0, len(runs), 2)]
    faults = {f"{source}:{pair[0][0]['line']} {fault}" for pair in pairs for fault in faults_in(pair)}
    assert not faults, "\n".join(sorted(faults))
    assert outcomes(output) == outcomes(run(*variant.launcher, program, cwd=tmp_path).stdout)


RUST_TABLE = ROOT / "src" / "instrument" / "library" / "table_rust.cpp"


def modelled_names() -> set[str]:
    """The names of the rows that have a model. A prefix keeps its star."""
    names = set()
    # Rust's models have no C names, and tests/rust calls them.
    for table in set((ROOT / "src" / "instrument" / "library").glob("table_*.cpp")) - {RUST_TABLE}:
        rows = table.read_text().split("kTable[] = {")[1]
        for listed, model in re.findall(r'\n    \{((?:"[^"]*"\s*)+),\s*"[^"]+",\s*[\w |]+,\s*(\S+)', rows):
            if not model.startswith("nullptr"):
                names |= set(listed.replace('"', " ").split())
    return names


def test_every_model_is_called_by_a_test(tmp_path: Path) -> None:
    called, compiled = set(), tmp_path / "compiled.o"
    for source in [*sorted(PROGRAMS.glob("*.c*")), ROOT / "tests" / "races" / "programs" / "openmp.c"]:
        for level in ("-O0", "-O2"):
            run(f"clang-{LLVM_VERSIONS[0]}", level, "-fno-builtin", "-w", "-fopenmp", "-c", source, "-o", compiled)
            symbols = run("nm", "--format=just-symbols", compiled).stdout
            called |= {re.sub(r"^__isoc\d\d_", "", symbol) for symbol in symbols.split()}
    names = modelled_names()
    assert len(names) > 300
    assert sorted(name for name in names if not fnmatch.filter(called, name)) == []


@pytest.mark.parametrize("name", ["O0", "O2", "older", "aarch64"])
def test_containers_are_linked_as_the_library_does(name: str, tmp_path: Path) -> None:
    variant = VARIANTS[name].required()
    program = compile_program(PROGRAMS / "node_links.cpp", tmp_path / "links", *variant.flags, "--memreel-skip=*Pool()",
                              variables=variant.variables)
    trace, output = variant.record(program, "7")
    *hashes, last = output.splitlines()
    assert hashes == run(*variant.launcher, program, "7").stdout.splitlines()[:-1]

    pool, address = bytes.fromhex(last.split()[0]), int(last.split()[1])
    memory = bytearray(len(pool))
    writes = accesses_of(trace, "--writes", "--address", f"{address:#x}:{len(pool)}")
    for write in writes:
        memory[write.address - address:write.address - address + len(write.value)] = write.value
    assert memory == pool
    assert sum(write.by_library for write in writes) > 1000
