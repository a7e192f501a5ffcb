"""Happens-before, on programs that say how each of their variables is handed from thread to thread."""

from pathlib import Path

import pytest

from library_support import PROGRAMS, VARIANTS
from support import BUILD, compile_program, run

LIBRARIES = {
    "threads.c": ["-latomic"],
    "cxx_threads.cpp": ["-std=c++20"],
    "libcxx_threads.c": ["-l:libc++.so.1"],
    "openmp.c": ["-Xclang", "-fopenmp", "-l:libomp.so.5"],
}
RUNS = [(source, name) for source in LIBRARIES for name in ("O0", "O2", "older")]


@pytest.mark.parametrize("source, name", [*RUNS, ("threads.c", "aarch64"), ("cxx_threads.cpp", "aarch64")])
def test_only_real_synchronisation_orders_threads(source: str, name: str, tmp_path: Path,
                                                  monkeypatch: pytest.MonkeyPatch) -> None:
    variant = VARIANTS[name].required()
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    monkeypatch.setenv("KMP_TEAMS_THREAD_LIMIT", "2")
    program = compile_program(PROGRAMS / source, tmp_path / "program", "-w", *variant.flags, *LIBRARIES[source],
                              variables=variant.variables)
    trace, expectations = variant.record(program)
    verdict = run(BUILD / "tests" / "library" / "order-tool", trace, input=expectations).stdout
    assert verdict.splitlines() == [str(len(expectations.splitlines()))]
    assert len(expectations.splitlines()) >= 4
