"""memreel-cc and memreel-c++ as a build system meets them. Log mode shows what was instrumented."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN, BUILD, LLVM_VERSIONS, Result, require_llvm, run

SOURCES = {
    "main.c": "void step(void); volatile int cell; int main(void) { cell = 0xab1; step(); }\n",
    "lib/step.c": "extern volatile int cell; void step(void) { cell = 0xab2; }\n",
    "names.cpp": """
        volatile int cell;
        namespace ns { static void inner(int) { cell = 0xab3; } }
        int main() { cell = 0xab1; ns::inner(1); delete new volatile int; }
    """,
    "empty.s": '.section .note.GNU-stack,"",@progbits\n',
    "header.h": "int declared(void);\n",
}


@pytest.fixture(autouse=True)
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "lib").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.delenv("MEMREEL_CLANG", raising=False)


def attempt(command: str) -> Result:
    return run("bash", "-c", command, status=None, stdin=subprocess.DEVNULL)


def shell(command: str) -> str:
    result = attempt(command)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def marks(program: str = "./a.out") -> str:
    """The last digit of each value 0xabN that the program writes."""
    Path("memory-traces.log").write_text("")
    shell(program)
    return "".join(re.findall(r"Wrote value 0xab(\d) ", Path("memory-traces.log").read_text()))


@pytest.mark.parametrize("arguments", [
    "-c main.c", "-S main.c", "-E main.c", "-M main.c", "-fsyntax-only main.c", "-MD -MF deps -c main.c",
    "-c empty.s", "-x assembler-with-cpp -c empty.s", "-x c -c - -o out.o < main.c", "header.h -o header.pch",
    "-x c-header header.h -o header.pch", "-x c main.c lib/step.c", "-- main.c lib/step.c", "-r main.c -o part.o",
    "-shared -fPIC -nostdlib lib/step.c", "-fuse-ld=lld main.c lib/step.c empty.s", "--version", "-dumpmachine",
    "-Wl,--version", "-fsanitize=address -fno-sanitize=all -c main.c", "-fsanitize-coverage=trace-pc-guard -c main.c",
])
def test_accepts_what_clang_does_without_warnings(arguments: str) -> None:
    shell(f"memreel-cc --memreel-skip=none -Werror {arguments}")


def test_verbose_alone_links_nothing() -> None:
    result = attempt("memreel-cc -v")
    assert result.returncode == 0 and "clang version" in result.stderr
    assert not Path("a.out").exists()


@pytest.mark.parametrize("flag, defined", [("", True), ("--memreel-check", True), ("--memreel-log", False)])
def test_macro_and_headers(flag: str, defined: bool) -> None:
    assert ("#define __MEMREEL__ 1" in shell(f"memreel-cc {flag} -E -dM main.c")) == defined
    shell(f"echo '#if !__has_include(<memreel/trace.h>)\n#error\n#endif' | memreel-cc {flag} -E -")


@pytest.mark.parametrize("flag, present", [("", True), ("-g0", False)])
def test_debug_info_unless_told_otherwise(flag: str, present: bool) -> None:
    assert (".debug_info" in shell(f"memreel-cc --memreel-log {flag} -S main.c -o -")) == present


def test_runtime_comes_first_and_is_found() -> None:
    shell("memreel-cc -Wl,--as-needed main.c lib/step.c -lm && ./a.out")
    assert re.findall(r"NEEDED.*\[(.*)\]", shell("readelf -d a.out"))[0] == "libmemreel-rt.so"
    assert not Path("memory-traces.log").exists()


@pytest.mark.parametrize("flags", ["--memreel-log", "-static"])
def test_needs_no_shared_runtime(flags: str) -> None:
    shell(f"memreel-cc {flags} main.c lib/step.c && ./a.out")
    assert "memreel" not in shell("readelf -d a.out")


def test_response_files() -> None:
    Path("outer").write_text("-o 'my program' @inner\nmain.c")
    Path("inner").write_text('--memreel-log "lib/step.c"')
    shell("memreel-cc @outer")
    assert marks("'./my program'") == "12"
    shell("memreel-cc --memreel-log @<(echo main.c lib/step.c)")
    assert marks() == "12"


@pytest.mark.parametrize("flags, expected", [
    ("--memreel-only=step", "2"), ("--memreel-skip=st?p", "1"), ("--memreel-only=*.c --memreel-skip=main", "2"),
    ("--memreel-only=lib/*", "2"), ("--memreel-skip=step.c -g0", "1"),
    ("--memreel-only=main --memreel-only=step", "12"),
    ("-flto --memreel-only=step", "2"), ("-flto=thin --memreel-skip=step", "1"),
])
def test_selection(flags: str, expected: str) -> None:
    shell(f"set -f; memreel-cc --memreel-log -O2 {flags} main.c lib/step.c")
    assert marks() == expected


@pytest.mark.parametrize("glob", ["ns::inner", "ns::inner(int)", "_ZN2ns*"])
def test_selection_by_cxx_name_outlasts_inlining(glob: str) -> None:
    shell(f"memreel-c++ --memreel-log -O2 '--memreel-only={glob}' names.cpp")
    assert marks() == "3"


@pytest.mark.parametrize("version", LLVM_VERSIONS)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiling, linking", [
    ("-flto", "-flto"), ("-flto=thin", "-flto=thin"), ("-flto=thin", ""),
    ("-flto -ffat-lto-objects", "-flto -ffat-lto-objects"), ("-flto=thin -ffat-lto-objects", ""),
])
def test_lto_instruments_once(version: int, level: str, compiling: str, linking: str) -> None:
    require_llvm(version)
    compiler = f"MEMREEL_CLANG=clang-{version} memreel-cc --memreel-log -Werror {level}"
    shell(f"{compiler} {compiling} -c main.c lib/step.c && {compiler} {linking} main.o step.o")
    assert marks() == "12"


@pytest.mark.parametrize("version", LLVM_VERSIONS)
def test_lto_instruments_at_link_time_with_the_guard(version: int) -> None:
    require_llvm(version)
    compiler = f"MEMREEL_CLANG=clang-{version} memreel-cc --memreel-log -O2 -flto"
    assert "_TraceMemory" not in shell(f"{compiler} -S main.c -o -")
    assert re.search(rf"--load-pass-plugin=\S*guard-{version}.so", attempt(f"{compiler} -### main.c").stderr)


def test_undefined_behaviour_sanitizer() -> None:
    shell("memreel-cc --memreel-check -fsanitize=undefined main.c lib/step.c")
    assert marks() == "12"


@pytest.mark.skipif(not shutil.which("qemu-aarch64"), reason="qemu-user is not installed")
def test_cross_compiles() -> None:
    shell("memreel-cc --memreel-check --target=aarch64-linux-gnu -O2 main.c lib/step.c")
    assert marks("qemu-aarch64 -L /usr/aarch64-linux-gnu ./a.out") == "12"


def test_cmake_project() -> None:
    Path("CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(sample C)
        add_library(step STATIC lib/step.c)
        add_executable(sample main.c)
        target_link_libraries(sample step)
    """)
    shell("CC=memreel-cc CFLAGS=--memreel-log cmake -G Ninja -B out && cmake --build out")
    assert marks("out/sample") == "12"


def test_works_from_another_prefix_through_a_link() -> None:
    shell(f"mkdir -p 'my,prefix'/{{bin,lib}} && cp '{BUILD}/bin/memreel-cc' my,prefix/bin")
    shell(f"ln -s '{BUILD}/lib/memreel' my,prefix/lib && ln -s my,prefix/bin/memreel-cc cc")
    shell("./cc main.c lib/step.c && ./a.out")
    assert "my,prefix/lib/memreel" in shell("readelf -d a.out")


@pytest.mark.parametrize("command, message", [
    ("memreel-cc --memreel-logg main.c", "unknown flag '--memreel-logg'; use"),
    ("memreel-cc --memreel-mirror=100 main.c", "not a power of two from 64 to 64M"),
    ("memreel-cc --memreel-mirror=32 main.c", "not a power of two from 64 to 64M"),
    ("memreel-cc --memreel-mirror=128M main.c", "not a power of two from 64 to 64M"),
    ("memreel-cc -fsanitize=undefined,address -c main.c", "-fsanitize=address cannot be combined"),
    ("memreel-cc -m32 -c main.c", "cannot record code built for -m32"),
    ("memreel-cc -target riscv64-linux-gnu -c main.c", "cannot record code built for riscv64-linux-gnu"),
    ("memreel-cc -flto -fuse-ld=gold main.c", "use -fuse-ld=lld"),
    ("memreel-cc -static -nostdlib main.c", "add -lc"),
    ("echo @loop > loop; memreel-cc @loop", "does not name itself"),
    ("MEMREEL_CLANG=missing memreel-cc main.c", "not a compiler that can be found and run; set it to clang-"),
    ("MEMREEL_CLANG=memreel-cc memreel-cc main.c", "not a compiler that can be found and run"),
    ("MEMREEL_CLANG=gcc memreel-cc main.c", "is not clang; set it to clang-"),
    ("printf '#!/bin/sh\\necho \"#define __clang_major__ 14\"' > old; chmod +x old;"
     "MEMREEL_CLANG=./old memreel-cc main.c", "is clang 14, which is not supported; set it to clang-"),
    (f"PATH='{BUILD}/bin' memreel-cc main.c", "no supported clang on the PATH; install clang-"),
])
def test_refuses_in_one_line(command: str, message: str) -> None:
    result = attempt(command)
    assert result.returncode == 1
    assert result.stderr.startswith("memreel-cc: error: ") and result.stderr.count("\n") == 1
    assert message in result.stderr


def test_bad_glob_is_named() -> None:
    result = attempt("memreel-cc --memreel-log '--memreel-only=a[' -c main.c")
    assert result.returncode == 1 and result.stderr.count("'a[' is not a glob") == 1


def test_mirror_size_reaches_the_pass() -> None:
    assert "-memreel-mirror-bits=12" in attempt("memreel-cc --memreel-mirror=4K -### -c main.c").stderr
