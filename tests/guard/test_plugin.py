"""The guard takes effect however it is loaded, and changes nothing else."""
import signal
from pathlib import Path

import pytest

from guard_tools import (CASES, EXAMPLE, GUARD, HERE, attempt, clang, each_selector, each_version, llc, needs, plugin,
                         results_of, write)
from support import BUILD, run


@each_version()
@pytest.mark.parametrize("kind", ["full", "thin"])
@pytest.mark.parametrize("method", ["hook", "option"])
def test_link_time_optimisation(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, version: int, kind: str,
                                method: str) -> None:
    monkeypatch.setenv("MEMREEL_GUARD_METHOD", method)
    objects = [tmp_path / "one.o", tmp_path / "two.o"]
    for output, source in zip(objects, ["28_c_index_self.c", "30_c_hash_mask.c"]):
        run(*clang(version), "-g", f"-flto={kind}", f"-Df={output.stem}", CASES / source, "-o", output)
    if method == "hook":
        with pytest.raises(AssertionError, match="linker command failed"):
            results_of(tmp_path, objects, ["one", "two"], "-fno-crash-diagnostics", version=version)
    assert results_of(tmp_path, objects, ["one", "two"], f"-Wl,--load-pass-plugin={plugin(version)}",
                      version=version) == {"one": "b97affe5f7424428 faults=30", "two": "f2373c0c69bcabd8 faults=00"}


@each_version()
def test_jit_example(version: int) -> None:
    example = BUILD / f"examples/guard-jit/guard-jit-{version}"
    assert run(example).stdout.startswith("guard: hook\ncompiled scaled()")
    by_option = run(example, variables={"MEMREEL_GUARD_METHOD": "option"}).stdout
    assert by_option.startswith("guard: option\ncompiled scaled()")
    unguarded = attempt(example, "--no-guard")
    assert (unguarded.returncode, unguarded.stdout) == (-signal.SIGSEGV, "guard: none\n")


@each_version()
@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "arm64-apple-macosx", "aarch64-pc-windows-msvc"])
def test_speaks_only_when_asked(tmp_path: Path, version: int, triple: str) -> None:
    command = [f"llc-{version}", f"-mtriple={triple}", f"-load={plugin(version)}", write(tmp_path / "a.ll", EXAMPLE)]
    assert run(*command).stderr == ""
    assert run(*command, variables={"MEMREEL_GUARD_VERBOSE": "1"}).stderr == "memreel guard: method: hook\n"


@each_version()
@each_selector
def test_other_folds_still_happen(tmp_path: Path, version: int, selector: str) -> None:
    source = write(tmp_path / "mixed.c", """
        void f(int w, volatile char *p, int i, int c) {
          long x = w, y = i;
          ((volatile char *)x)[x] = 1;
          p[y] = 2;
          if (c) p[y] = 3;
        }""")
    command = [*clang(version, selector), "-S", f"-fpass-plugin={plugin(version)}", source, "-o", "-"]
    hooked = run(*command).stdout
    assert hooked.count("[x1, w2, sxtw]") == 2
    if selector == "s":
        assert run(*command, variables={"MEMREEL_GUARD_METHOD": "option"}).stdout != hooked


@each_version()
@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "x86_64-linux-gnu"])
def test_ordinary_code_is_identical(version: int, triple: str) -> None:
    command = [f"clang-{version}", f"--target={triple}", "-O2", "-g", "-S", HERE / "driver.c", "-o", "-"]
    assert run(*command).stdout == run(*command, f"-fpass-plugin={plugin(version)}").stdout


@each_version()
def test_machine_sink_keeps_its_name(tmp_path: Path, version: int) -> None:
    result = run(*llc(version, "s"), f"-load={plugin(version)}", "-print-after=machine-sink",
                 "-stop-after=machine-sink", write(tmp_path / "a.ll", EXAMPLE), "-o", "-")
    assert "IR Dump After Machine code sinking" in result.stderr
    assert "SUBREG_TO_REG" in result.stdout and "nzcv" not in result.stdout


@needs(19)
@needs(22)
@pytest.mark.parametrize("version, other", [(19, 22), (22, 19)])
def test_another_version_is_refused(tmp_path: Path, version: int, other: int) -> None:
    result = attempt(*clang(version), f"-fpass-plugin={plugin(other)}", HERE / "driver.c", "-o", tmp_path / "a.o")
    assert result.returncode == 1 and "unable to load plugin" in result.stderr
    result = attempt(*llc(version, "s"), f"-load={plugin(other)}", write(tmp_path / "a.ll", ""), "-o", tmp_path / "a.o")
    assert result.returncode == 1 and f"memreel path guard --llvm {version}" in result.stderr
    assert not (tmp_path / "a.o").exists()


def test_installed_copy_finds_its_parts(tmp_path: Path) -> None:
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", BUILD / "src/guard", "--prefix", prefix)
    assert (prefix / "lib/libmemreel-guard-22.a").exists()
    installed = prefix / "bin" / GUARD.name
    assert attempt(installed, "check", write(tmp_path / "a.ll", EXAMPLE)).returncode == 1
    assert f"'-load={prefix}/lib/memreel/guard-22.so'" in run(installed, "probe", "llc-22").stdout
