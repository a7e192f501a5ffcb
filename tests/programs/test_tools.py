"""Recording where another tool starts, watches or compiles the program."""

import json
import re
from pathlib import Path

import pytest

from harness import Variant, build, case_named, check_case, check_trace, newest_clang, run
from support import BUILD, MEMREEL, require

pytestmark = pytest.mark.tools

MAKEFILE = """
test: one two
one two: prog
\t./prog > $@.out
"""


def test_make_records_every_test_into_one_trace(tmp_path: Path) -> None:
    require("make")
    build(case_named("order_by_start_and_join"), Variant(), tmp_path)
    (tmp_path / "Makefile").write_text(MAKEFILE)
    run([MEMREEL, "record", "--", "make", "-j2", "test"], tmp_path)
    info = json.loads(run([MEMREEL, "info", "--json", "trace.reel"], tmp_path))
    assert [process["arguments"] for process in info["processes"]] == [["./prog"], ["./prog"]]
    printed = (tmp_path / "one.out").read_text() + (tmp_path / "two.out").read_text()
    check_trace(printed.replace("threads 401", "threads 802"), tmp_path)


def under_gdb(commands: list[str], work: Path) -> str:
    require("gdb")
    steps = [word for command in ["set debuginfod enabled off", *commands] for word in ("-ex", command)]
    return run([MEMREEL, "record", "--", "gdb", "-nx", "-batch", *steps, "./prog"], work)


def test_gdb_stops_steps_and_calls_without_harm_to_the_trace(tmp_path: Path) -> None:
    build(case_named("shared_libraries"), Variant("-O0"), tmp_path)
    said = under_gdb(["break called", "run > printed", "backtrace", "next", "step", "delete", "continue"], tmp_path)
    assert re.search(r"#0 +called .*\n#1 .* call_back .*\n#2 .* main ", said)
    assert "exited normally" in said
    check_trace((tmp_path / "printed").read_text(), tmp_path)


def test_gdb_sees_a_crash_where_it_happens_both_times(tmp_path: Path) -> None:
    build(case_named("end_sigsegv"), Variant(), tmp_path)
    where = ["print/x $pc", "print $_siginfo._sifields._sigfault.si_addr"]
    said = under_gdb(["run > printed", *where, "continue", *where, "continue"], tmp_path)
    values = re.findall(r"^\$\d = (.*)$", said, re.MULTILINE)
    assert len(values) == 4 and values[:2] == values[2:]
    assert "terminated with signal SIGSEGV" in said
    check_trace((tmp_path / "printed").read_text(), tmp_path)


@pytest.mark.parametrize("name", ["value_types", "order_by_locks", "signal_nested"])
def test_code_compiled_by_orc(name: str, tmp_path: Path) -> None:
    source = str(case_named(name).main)
    run([newest_clang(), "-g", "-O2", "-S", "-emit-llvm", source, "-o", "module.ll"], tmp_path)
    tracer = run([MEMREEL, "path", "tracer"], tmp_path).strip()
    jit = str(BUILD / "tests" / "programs" / "traced-jit")
    check_trace(run([MEMREEL, "record", "--", jit, tracer, "module.ll"], tmp_path), tmp_path)


def test_fortified_library_calls(tmp_path: Path) -> None:
    check_case(case_named("library_writes"), Variant("-O2 -D_FORTIFY_SOURCE=3 -Wno-unused-result"), tmp_path)
    imports = run(["nm", "-u", "prog"], tmp_path)
    for name in ["memcpy", "strcpy", "strncat", "sprintf", "snprintf"]:
        assert f"__{name}_chk" in imports


def test_thousands_of_jumps_out_of_handlers_leak_nothing(tmp_path: Path) -> None:
    check_case(case_named("signal_jump"), Variant("-O2 -DJUMPS=6000"), tmp_path)


def test_jumps_between_handlers_that_are_not_traced(tmp_path: Path) -> None:
    build(case_named("signal_jump"), Variant(tracing_flags="--memreel-only=main"), tmp_path)
    run([MEMREEL, "record", "--", "./prog"], tmp_path)
    check_trace("threads 1", tmp_path)


def test_a_program_on_its_own_keeps_its_signal_actions(tmp_path: Path) -> None:
    (tmp_path / "status.c").write_text(
        '#include <stdio.h>\nint main(void) { FILE *file = fopen("/proc/self/status", "r");\n'
        "for (int c; (c = getc(file)) != EOF;) putchar(c); }\n"
    )
    run([f"{MEMREEL}-cc", "status.c", "-o", "prog"], tmp_path)
    none_caught = "SigCgt:\t0000000000000000"
    assert none_caught in run(["./prog"], tmp_path)
    assert none_caught not in run([MEMREEL, "record", "--", "./prog"], tmp_path)


@pytest.mark.parametrize("standard", ["c89", "c++98"])
def test_the_annotations_leave_nothing_in_an_ordinary_build(standard: str, tmp_path: Path) -> None:
    calls = 'memreel_start(); memreel_mark("m"); memreel_allocated(p, 1); memreel_released(p); memreel_stop();'
    compiler = [newest_clang(), "-x", standard.rstrip("0123456789"), f"-std={standard}", "-pedantic", "-Wall"]
    compiler += ["-Werror", f"-I{BUILD / 'include'}", "-O1", "-S", "-o", "-", "-"]
    annotated, bare = (
        run(compiler, tmp_path, stdin=f"#include <memreel/memreel.h>\nvoid f(char *p) {{ *p = 1; {body} }}\n")
        for body in (calls, "")
    )
    assert annotated == bare


def test_the_checker_rejects_each_kind_of_wrong_expectation(tmp_path: Path) -> None:
    build(case_named("annotations"), Variant(), tmp_path)
    printed = run([MEMREEL, "record", "--paused", "--", "./prog"], tmp_path)
    counter = re.findall(r"rises (\S+) 60", printed)[0]
    wrong = [
        f"expect write {counter} 8 0x0000000000000001 2", f"last {counter} 1 0x01", f"rises {counter} 59",
        f"library 1 {counter} 1 0x01", f"stack {counter} 0x1 other", f"uncertain {counter} 0x1",
        f"mark {counter} 0x1 none", f"heap Allocate {counter} 8 0", "stop Fault 11 0", "threads 2",
    ]
    checker = [str(BUILD / "tests" / "programs" / "check-trace"), "trace.reel"]
    complaints = run(checker, tmp_path, 1, stdin="\n".join(wrong)).splitlines()
    assert [line.split(":")[0] for line in complaints] == wrong
