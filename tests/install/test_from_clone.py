"""Whole builds of the last commit, from its git URL. They take many minutes, so they need --from-clone.

CMAKE_CXX_COMPILER_LAUNCHER in the environment reaches both builds, as do the words of MEMREEL_CMAKE_ARGS.
"""

import os
import shutil
from pathlib import Path

import pytest

from install_support import HERE, assert_answers_who, counts_written, install_package
from support import ROOT, run

HOURS = 4 * 3600
ARGUMENTS = os.environ.get("MEMREEL_CMAKE_ARGS", "").split()

pytestmark = pytest.mark.only_with("--from-clone")


@pytest.fixture
def commit() -> str:
    return run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()


def test_a_clone_installs_and_is_then_not_needed(commit: str, area: Path) -> None:
    clone = area / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    run("git", "checkout", commit, cwd=clone)
    run("cmake", "-B", "build", "-GNinja", "-DMEMREEL_TESTS=OFF", *ARGUMENTS, cwd=clone)
    run("cmake", "--build", "build", "--target", "package", cwd=clone, timeout=HOURS)
    run("cmake", "--install", "build", "--prefix", area / "from a clone", cwd=clone)
    (package,) = clone.glob("build/memreel_*.deb")
    package = package.rename(area / package.name)
    shutil.rmtree(clone)
    assert_answers_who(area / "from a clone", area / "first user")
    assert_answers_who(install_package(package, area / "second root"), area / "second user")


def test_fetch_content(commit: str, area: Path) -> None:
    build = area / "fetching"
    run("cmake", "-S", HERE / "project", "-B", build, "-GNinja", "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++",
        f"-DMEMREEL_URL={ROOT.as_uri()}", f"-DMEMREEL_COMMIT={commit}", f"-DMEMREEL_CMAKE_ARGS={';'.join(ARGUMENTS)}")
    run("cmake", "--build", build, timeout=HOURS)
    tools = build / "_deps" / "memreel-build" / "build"
    assert counts_written(tools / "bin" / "memreel", build / "shop") == [1, 3]
    assert counts_written(tools / "bin" / "memreel", build / "plain-shop") == [3]
    assert "restock.c:8" in run(tools / "bin" / "memreel", "who", build / "shop.reel", "apples").stdout
    assert "restock.c:8" in run(build / "largest-values", build / "shop.reel").stdout
    assert run(build / "guarded").stdout == "hook\n"
    run("ctest", "--test-dir", build, "--no-tests=error")
