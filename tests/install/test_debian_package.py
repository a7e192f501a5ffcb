import re
import shutil
from pathlib import Path

import pytest

from install_support import assert_answers_who, install_package
from support import BUILD, CONDA_TOOLS, run

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")


@pytest.fixture(scope="module")
def package(area: Path) -> Path:
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", area / "package")
    (made,) = (area / "package").glob("memreel_*_*.deb")
    return made


@pytest.fixture(scope="module")
def installed(package: Path, area: Path) -> Path:
    return install_package(package, area / "root")


def test_answers_who(installed: Path, area: Path) -> None:
    assert_answers_who(installed, area / "package user")


def test_depends_on_the_compiler_and_on_each_library_that_it_loads(package: Path, installed: Path) -> None:
    depends = {entry.split()[0] for entry in run("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    newest = max(int(path.stem.removeprefix("tracer-")) for path in installed.glob("lib/memreel/tracer-*.so"))
    machine = (installed / "bin" / "memreel").read_bytes()[18:20]
    needed = set()
    for path in [*installed.glob("bin/*"), *installed.glob("lib/memreel/**/*")]:
        start = path.read_bytes()[:20] if path.is_file() else b""
        if start.startswith(b"\x7fELF") and start.endswith(machine):
            dynamic = run("readelf", "--dynamic", path).stdout
            if str(CONDA_TOOLS) not in dynamic:  # no package holds the LLVM there
                needed |= set(re.findall(r"NEEDED.*\[(.*)\]", dynamic))
    triplet = run("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").stdout.strip()
    owners = run("dpkg-query", "--search", *(f"*/lib/{triplet}/{name}" for name in needed)).stdout.splitlines()
    assert depends == {f"clang-{newest}", f"lld-{newest}"} | {line.split(":")[0] for line in owners}


def test_files_are_where_debian_looks(package: Path) -> None:
    rows = [line.split() for line in run("dpkg-deb", "--contents", package).stdout.splitlines()]
    assert {row[1] for row in rows} == {"root/root"}
    assert {row[0] for row in rows} <= {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    assert {f"./usr/share/{name}" for name in (
        "man/man1/memreel.1.gz", "man/man1/memreel-cc.1.gz", "bash-completion/completions/memreel",
        "zsh/vendor-completions/_memreel", "fish/vendor_completions.d/memreel.fish", "doc/memreel/copyright",
    )} <= {row[5] for row in rows}
