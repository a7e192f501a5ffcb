"""An answer shows its source line wherever the project now is, or says why it cannot."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN, TIMEOUT, memreel

HEADER = b"extern volatile int y;\nstatic inline void setY(void) { y = 2; }\n"
SOURCE = b'volatile int x, y; void setX(void) { x = 1; }\n#include "y.h"\nint main(void) {\n  setX();\n  setY();\n}\n'
X_LINE = "| volatile int x, y; void setX(void) { x = 1; }\n"
Y_LINE = "| static inline void setY(void) { y = 2; }\n"


def record_project(project: Path, *flags: str, source: bytes = SOURCE, header: bytes = HEADER) -> Path:
    for folder in ["src", "include", "build"]:
        (project / folder).mkdir(parents=True)
    (project / "src/a.c").write_bytes(source)
    (project / "include/y.h").write_bytes(header)
    subprocess.run([BIN / "memreel-cc", "-O1", *flags, f"-I{project}/include", project / "src/a.c", "-o", "a"],
                   cwd=project / "build", check=True, timeout=TIMEOUT)
    memreel("record", "./a", cwd=project / "build")
    return project / "build/trace.reel"


def assert_shown(trace: Path, *words: str) -> None:
    for name, line in [("x", X_LINE), ("y", Y_LINE)]:
        result = memreel("who", trace, name, *words, cwd="/")
        assert line in result.stdout and result.stderr == ""


def test_a_project_that_has_moved(tmp_path: Path) -> None:
    record_project(tmp_path / "old")
    assert_shown((tmp_path / "old").rename(tmp_path / "new") / "build/trace.reel")


@pytest.mark.parametrize("prefix", [".", "/usr/src/package"])
def test_a_prefix_map(tmp_path: Path, prefix: str) -> None:
    assert_shown(record_project(tmp_path / "project", f"-ffile-prefix-map={tmp_path}/project={prefix}"))


def test_sources_far_from_the_trace_need_a_map(tmp_path: Path) -> None:
    trace = Path(shutil.copy(record_project(tmp_path / "old"), tmp_path))
    (tmp_path / "old").rename(tmp_path / "new")
    result = memreel("who", trace, "x", cwd="/")
    assert "|" not in result.stdout and "no such file" in result.stderr and "--source-map" in result.stderr
    assert_shown(trace, "--source-map", f"{tmp_path}/old/={tmp_path}/new")
    assert "two folders" in memreel("who", trace, "x", "--source-map", "new", status=2).stderr


def test_a_file_that_has_changed_is_not_shown(tmp_path: Path) -> None:
    trace = record_project(tmp_path)
    (tmp_path / "src/a.c").write_bytes(b"\n" + SOURCE)
    result = memreel("origin", trace, "x")
    assert "|" not in result.stdout and "has changed since it was compiled" in result.stderr


@pytest.mark.parametrize("start, end", [(b"", b"\r\n"), (b"", b"\r"), (b"\xef\xbb\xbf", b"\n")])
def test_line_ends_and_a_byte_order_mark(tmp_path: Path, start: bytes, end: bytes) -> None:
    assert_shown(record_project(tmp_path, source=start + SOURCE.replace(b"\n", end),
                                header=start + HEADER.replace(b"\n", end)))
