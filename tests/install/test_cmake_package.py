import json
import re
from pathlib import Path

import pytest

from install_support import HERE, counts_written
from support import run


def build(source: Path, folder: Path, prefix: Path, *options: str) -> Path:
    run("cmake", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    run("cmake", "--build", folder)
    return folder


@pytest.fixture(scope="module")
def shop(prefix: Path, area: Path) -> Path:
    """With GCC and Make, the furthest from memreel's own tools."""
    return build(HERE / "project", area / "shop build", prefix, "-GUnix Makefiles", "-DCMAKE_BUILD_TYPE=Release",
                 "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++")


def test_only_instrumented_targets_are_traced(shop: Path, prefix: Path) -> None:
    assert counts_written(prefix / "bin" / "memreel", shop / "shop") == [1, 3]
    run("cmake", "--install", shop, "--prefix", shop / "installed")
    assert counts_written(prefix / "bin" / "memreel", shop / "installed" / "bin" / "plain-shop") == [3]


def test_log_mode(shop: Path) -> None:
    run(shop / "logged-shop", cwd=shop)
    assert re.findall(r"Wrote value (0x570\d)", (shop / "memory-traces.log").read_text())[-1:] == ["0x5703"]
    assert "0x5701" not in (shop / "memory-traces.log").read_text()


def test_a_test_can_record(shop: Path, prefix: Path) -> None:
    run("ctest", "--test-dir", shop, "--no-tests=error")
    summary = json.loads(run(prefix / "bin" / "memreel", "info", "--json", shop / "trace.reel").stdout)
    assert [mark["name"] for mark in summary["marks"]] == ["restocking"]


def test_the_guard_links_into_a_c_program(shop: Path) -> None:
    assert run(shop / "guarded").stdout == "hook\n"


def test_the_custom_analysis(shop: Path, prefix: Path, area: Path) -> None:
    example = prefix / "share" / "doc" / "memreel" / "examples" / "custom-analysis"
    assert len((example / "largest_values.cpp").read_text().splitlines()) < 50
    program = build(example, area / "analysis", prefix, "-GNinja") / "largest-values"
    counts_written(prefix / "bin" / "memreel", shop / "shop")
    rows = re.findall(r"(\d+) stores of up to +(\d+) bits  .*/(.*)", run(program, shop / "shop.reel").stdout)
    assert sorted(rows) == [("1", "15", "restock.c:8"), ("1", "15", "shop.cpp:6")]
    assert "absent.reel" in run(program, "absent.reel", status=2).stderr
    listing = run(program.with_name("zero-fields"), shop / "shop.reel").stdout
    assert re.search(r" 2 writes, +0 of zero  apples\n", listing)


@pytest.mark.parametrize("lines, message", [
    ("find_package(memreel REQUIRED COMPONENTS writer)", "no component 'writer'"),
    ("set(LLVM_VERSION_MAJOR 7)\nfind_package(memreel REQUIRED COMPONENTS guard)", "no guard for LLVM 7"),
    ("find_package(memreel REQUIRED COMPONENTS reader)", "install libfmt-dev"),
    ("find_package(memreel 1.0 REQUIRED)", "compatible with requested version"),
    ("find_package(memreel)\nfind_package(memreel)\nmemreel_instrument(absent)", "no target 'absent'"),
    ("find_package(memreel)\nadd_library(headers INTERFACE)\nmemreel_instrument(headers)", "compiles nothing"),
    ("find_package(memreel)\nmemreel_instrument(absent ONLY)", "[ONLY <glob>...]"),
])
def test_mistakes_are_explained(prefix: Path, tmp_path: Path, lines: str, message: str) -> None:
    (tmp_path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.10)\nproject(user NONE)\n{lines}\n")
    no_libraries = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"]
    result = run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *no_libraries, status=1)
    assert message in " ".join(result.stderr.split())
    assert result.stderr.count("CMake Error") == 1
