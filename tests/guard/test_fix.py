from pathlib import Path

import pytest

from guard_tools import EXAMPLE, GUARD, attempt, backend, clang, llc, needs, write
from support import run


@pytest.fixture
def example(tmp_path: Path) -> Path:
    return write(tmp_path / "example.ll", EXAMPLE)


def test_fixing_twice_changes_nothing(example: Path) -> None:
    once = run(GUARD, "fix", example, "-o", "-")
    twice = run(GUARD, "fix", "-", "-o", "-", input=once.stdout)
    assert "Guarded 1 address" in once.stderr and "Guarded 0 addresses" in twice.stderr
    assert once.stdout.splitlines()[1:] == twice.stdout.splitlines()[1:]
    assert "target" not in once.stdout and example.read_text() == EXAMPLE


@needs(19)
def test_bitcode_stays_readable_by_its_writer(tmp_path: Path, example: Path) -> None:
    run("llvm-as-19", example, "-o", tmp_path / "in.bc")
    run(GUARD, "fix", tmp_path / "in.bc", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes().startswith(b"BC")
    run(*llc(19, "s"), tmp_path / "out", "-o", tmp_path / "out.o")


def test_the_input_is_never_the_output(tmp_path: Path, example: Path) -> None:
    (tmp_path / "link.ll").symlink_to(example)
    for output in (example, tmp_path / "link.ll"):
        result = attempt(GUARD, "fix", example, "-o", output)
        assert result.returncode == 2 and "never modified" in result.stderr
    assert example.read_text() == EXAMPLE


@pytest.mark.parametrize("output", ["missing/out.ll", "/dev/full"])
def test_unwritable_output(tmp_path: Path, example: Path, output: str) -> None:
    result = attempt(GUARD, "fix", "--no-verify", example, "-o", output, cwd=tmp_path)
    assert result.returncode == 2 and f"cannot write {output}" in result.stderr


def test_guarded_loops_still_vectorise(tmp_path: Path) -> None:
    source = write(tmp_path / "sum.c", "int sum(int *v, long n) { int s = 0; while (n--) s += *v++; return s; }")
    plain = run(*clang(22), "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", "-").stdout
    fixed = run(GUARD, "fix", "-", "-o", "-", input=plain).stdout
    assert "guard.zero" in fixed
    assert ".4s" in run(*clang(22), "-S", "-x", "ir", "-", "-o", "-", input=fixed).stdout


@needs(23)
def test_llvm_23_text_keeps_its_meaning(tmp_path: Path) -> None:
    literals = ["0.1", "-1.5", "1.0 / 3", "1e30", "1e-40", "-0.0", "__builtin_inf()", "-__builtin_inf()",
                '__builtin_nan("")', '-__builtin_nan("0x1234000000000")']
    types = ["float", "double", "long double", "_Float16", "__bf16"]
    source = write(tmp_path / "numbers.cpp", "".join(
        f"{kind} table{index}[] = {{{', '.join(f'({kind})({literal})' for literal in literals)}}};\n"
        for index, kind in enumerate(types)) + """
        float signalling = -__builtin_nansf("5");
        const char *text() { return "float 0.1 +inf target_mem: none"; }
        float scale(float x, double y) { return x > 0.7f ? x * 0.1f : y + 0.1; }
        struct Holder { long held; ~Holder(); };
        Holder::~Holder() {}""")
    run(*clang(23), "-S", "-emit-llvm", source, "-o", tmp_path / "new.ll")
    run(GUARD, "fix", tmp_path / "new.ll", "-o", tmp_path / "fixed.ll")
    for name in ("new", "fixed"):
        run(*backend(23, "s"), tmp_path / f"{name}.ll", "-o", tmp_path / f"{name}.o")
    assert (tmp_path / "new.o").read_bytes() == (tmp_path / "fixed.o").read_bytes()
