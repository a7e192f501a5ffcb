"""Outside a recording, a program is the one that clang alone builds. Recorded, it still does the same."""

import re
from pathlib import Path

import pytest

from support import answer, compile_program, dump, memreel, record, require, require_llvm, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
AARCH64 = "--target=aarch64-linux-gnu"
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


def compile_plainly(source: Path, program: Path, *flags: str) -> Path:
    run("clang-22", "-O2", "-pthread", source, *flags, "-o", program)
    return program


def assert_same_recorded_or_not(program: Path, output: str, *launcher: str) -> Path:
    trace = program.with_suffix(".reel")
    assert run(*launcher, program, cwd=program.parent).stdout == output
    assert memreel("record", "-o", trace, "--", *launcher, program, cwd=program.parent).stdout == output
    verdict = answer("verify", trace)
    assert verdict["ok"] and verdict["complete"] and verdict["accesses"] > 0
    return trace


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_level_of_recursion_takes_the_same_stack(level: str, tmp_path: Path) -> None:
    plain = compile_plainly(PROGRAMS / "depth.c", tmp_path / "plain", level)
    built = compile_program(PROGRAMS / "depth.c", tmp_path / "built", level)
    assert run(built, "main", 1000).stdout == run(plain, "main", 1000).stdout


def test_runs_where_any_system_call_would_kill_it(tmp_path: Path) -> None:
    assert run(compile_program(PROGRAMS / "strict.c", tmp_path / "strict")).stdout == "done\n"


def test_makes_the_same_system_calls_from_start_to_end(tmp_path: Path) -> None:
    require("strace")

    def calls(program: Path) -> list[str]:
        run("strace", "-o", tmp_path / "calls", program, "main", 1000)
        return re.findall(r"^\w+", (tmp_path / "calls").read_text(), re.MULTILINE)

    # Linked statically, as loading the shared runtime takes system calls of the dynamic linker's.
    plain = calls(compile_plainly(PROGRAMS / "depth.c", tmp_path / "plain", "-static"))
    assert "write" in plain
    assert calls(compile_program(PROGRAMS / "depth.c", tmp_path / "built", "-static")) == plain


@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-O2 -fPIC -flto=thin", "-O2 -fno-pic -no-pie -fcf-protection", "-O2 -fno-integrated-as -gdwarf-4",
    f"-O0 {AARCH64}", f"-O2 {AARCH64} -mbranch-protection=standard",
])
def test_the_two_bodies_are_one_function(flags: str, tmp_path: Path) -> None:
    program = compile_program(PROGRAMS / "identity.cpp", tmp_path / "identity", *flags.split())
    trace = assert_same_recorded_or_not(program, "same\n", *(QEMU if AARCH64 in flags else ()))
    totals = [access for access in dump(trace, "--function", "counted") if access["kind"] == "write"]
    assert [int(access["value"], 16) for access in totals if access["name"].endswith("total")] == [1, 3, 6, 10]


@pytest.mark.parametrize("flags", ["", "-fuse-ld=lld", AARCH64])
def test_a_function_that_is_never_called_need_not_exist(flags: str, tmp_path: Path) -> None:
    compile_program(PROGRAMS / "plugin.c", tmp_path / "plugin.so", "-shared", "-fPIC", *flags.split())
    host = compile_program(PROGRAMS / "plugin_host.c", tmp_path / "host", *flags.split())
    trace = assert_same_recorded_or_not(host, "42\n", *(QEMU if AARCH64 in flags else ()))
    assert [access["name"] for access in dump(trace, "--function", "entry")] == ["calls", "calls"]


@pytest.mark.parametrize("clang, flags", [
    (22, ""), (19, "-fuse-ld=lld"), (22, "-fno-pic -no-pie"), (22, "-fno-plt"), (22, "-fcf-protection -Wl,-z,ibtplt"),
    (22, AARCH64), (19, f"{AARCH64} -O0"),
])
def test_calls_of_another_object_are_followed_and_not_logged(clang: int, flags: str, tmp_path: Path) -> None:
    require_llvm(clang)
    compiler = {"MEMREEL_CLANG": f"clang-{clang}"}
    target = [flag for flag in flags.split() if flag == AARCH64]
    library = compile_program(PROGRAMS / "plugin.c", tmp_path / "plugin.so", "-shared", "-fPIC", *target,
                              variables=compiler)
    program = compile_program(PROGRAMS / "library_caller.c", tmp_path / "caller", library, *flags.split(),
                              variables=compiler)
    trace = assert_same_recorded_or_not(program, "9422\n", *(QEMU if target else ()))
    # Logged, the random arguments and results of 200,000 calls would take over a megabyte.
    assert trace.stat().st_size < 50_000
    assert "4711" in memreel("origin", trace, "result").stdout


@pytest.mark.parametrize("flags", ["-mcmodel=large -fno-pic -no-pie", "-mcmodel=large -fPIC", "-femulated-tls"])
def test_other_models_of_code_and_threads(flags: str, tmp_path: Path) -> None:
    expected = run(compile_plainly(PROGRAMS / "registers.c", tmp_path / "plain")).stdout
    assert_same_recorded_or_not(compile_program(PROGRAMS / "registers.c", tmp_path / "built", *flags.split()), expected)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_the_linker_can_drop_unused_variables(linker: str, tmp_path: Path) -> None:
    flags = ["-fdata-sections", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}"]
    trace = record(compile_program(PROGRAMS / "unused_table.c", tmp_path / "unused", *flags))
    assert [access["name"] for access in dump(trace)] == ["used_table[1]"]
