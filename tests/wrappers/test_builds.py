"""Builds that work with plain clang work with the wrappers too, and do what was asked or say why not."""

import os
import re
from pathlib import Path

import pytest

from support import BIN, LLVM_VERSIONS, answer, conda_tool, record, require, require_llvm, run

CC, CXX = BIN / "memreel-cc", BIN / "memreel-c++"
CLANG = f"clang-{LLVM_VERSIONS[0]}"


@pytest.fixture(autouse=True)
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MEMREEL_CLANG", raising=False)
    Path("main.c").write_text("void step(void); volatile int cell; int main(void) { cell = 0xab1; step(); }\n")
    Path("step.c").write_text("extern volatile int cell; __attribute__((noinline)) void step(void) { cell = 0xab2; }\n")


def logged() -> str:
    """The last digit of each value 0xabN that a.out writes."""
    Path("memory-traces.log").write_text("")
    run("./a.out")
    return "".join(re.findall(r"Wrote value 0xab(\d) ", Path("memory-traces.log").read_text()))


@pytest.mark.parametrize("action", ["-E", "-M", "-fsyntax-only"])
@pytest.mark.parametrize("flag", ["-m32", "--target=riscv64-linux-gnu", "-fsanitize=address"])
def test_what_makes_no_code_is_never_refused(action: str, flag: str) -> None:
    run(CC, action, flag, "main.c")


def test_a_response_file_too_long_for_a_command_line() -> None:
    padding = "".join(f"-Wl,--defsym=unused_{number:0100}=0\n" for number in range(25_000))
    Path("flags").write_text(f"\ufeff--memreel-log\r\n-o 'a.out' main.c step.c -fuse-ld=lld\r\n{padding}")
    assert Path("flags").stat().st_size > os.sysconf("SC_ARG_MAX")
    run(CC, "@flags")
    assert logged() == "12"


@pytest.mark.parametrize("wrap", ["-Wl,--wrap=malloc", "-Wl,--wrap,malloc"])
def test_a_static_link_cannot_share_a_wrap(wrap: str) -> None:
    assert "link dynamically, or drop the --wrap" in run(CC, "-static", wrap, "main.c", "step.c", status=1).stderr
    run(CC, "-static", wrap.replace("malloc", "puts"), "main.c", "step.c")


@pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
def test_a_selection_given_only_to_the_link(lto: str) -> None:
    run(CC, "--memreel-log", "-O2", lto, "-c", "main.c", "step.c")
    run(CC, "--memreel-log", "-O2", lto, "--memreel-skip=main", "main.o", "step.o")
    assert logged() == "2"


def test_lto_in_a_configuration_file() -> None:
    Path("lto.cfg").write_text("# not -fno-lto\n-flto\n")
    run(CC, "--memreel-log", "--config", "./lto.cfg", "-O2", "main.c", "step.c")
    assert logged() == "12"


@pytest.mark.parametrize("flags", ["-flto", "-flto=thin -Wl,--gc-sections", "-flto -shared -fPIC"])
def test_plain_clang_cannot_link_lto_objects_untraced(flags: str) -> None:
    run(CC, "-O2", *flags.split(), "-c", "main.c", "step.c")
    assert "link_it_with_memreel_cc" in run(CLANG, "-fuse-ld=lld", *flags.split(), "main.o", "step.o", status=1).stderr
    run(CC, *flags.split(), "main.o", "step.o")


def test_ccache_sees_every_setting(tmp_path: Path) -> None:
    require("ccache")
    require_llvm(19)
    os.utime("step.c", (0, 0))  # ccache distrusts new files
    cache = {"CCACHE_DIR": str(tmp_path / "cache")}

    def compiled(**variables: str) -> bytes:
        run("ccache", CC, "--memreel-log", "-Werror", "-MD", "-c", "step.c", variables=cache | variables)
        return Path("step.o").read_bytes()

    first = compiled()
    assert b"_TraceMemory" in first
    assert b"_TraceMemory" not in compiled(MEMREEL_SKIP="step")
    assert b"clang version 19" in compiled(MEMREEL_CLANG="clang-19")
    assert compiled() == first
    assert "preprocessed_cache_hit\t1" in run("ccache", "--print-stats", variables=cache).stdout


def test_cmake_scans_modules_and_archives_lto_objects() -> None:
    cmake = conda_tool("cmake", "cmake")
    if int(run(cmake, "--version").stdout.split()[2].replace(".", "")[:3]) < 328:
        pytest.skip("needs CMake 3.28 or later: scripts/install-conda-tools cmake")
    Path("CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.28)
        project(sample CXX)
        set(CMAKE_CXX_STANDARD 20)
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_library(counter STATIC)
        target_sources(counter PUBLIC FILE_SET CXX_MODULES FILES counter.cppm)
        add_executable(sample main.cpp)
        target_link_libraries(sample counter)
    """)
    Path("counter.cppm").write_text("export module counter;\nvolatile int total;\nexport void add() { total = 42; }\n")
    Path("main.cpp").write_text('#include <memreel/memreel.h>\nimport counter;\n'
                                'int main() { add(); memreel_mark("done"); }\n')
    run(cmake, "-G", "Ninja", "-B", "out", variables={"CXX": str(CXX), "CXXFLAGS": "--memreel-skip=none"})
    run(cmake, "--build", "out")
    assert answer("find", record(Path("out/sample").resolve()), "42")


@pytest.mark.parametrize("compiler", [CC, CXX])
def test_valgrind_runs_the_program(compiler: Path) -> None:
    require("valgrind")
    Path("leak.c").write_text("#include <stdlib.h>\nvoid *volatile p; int main(void) { p = malloc(123); p = 0; }\n")
    run(compiler, "-gdwarf-4", "-xc", "leak.c")
    assert "definitely lost: 123 bytes" in run("valgrind", "./a.out").stderr
