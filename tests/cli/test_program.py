import re
import subprocess
from pathlib import Path

import pytest

from cli_support import HERE, info
from support import BUILD, assert_one_line, memreel


def test_version_and_help() -> None:
    assert re.fullmatch(r"memreel \d+\.\d+\.\d+\n", memreel("--version").stdout)
    commands = re.findall(r"^  ([a-z]+)  ", memreel("--help").stdout, re.MULTILINE)
    assert {"record", "info", "dump", "verify", "path", "guard"} <= set(commands)
    for command in commands:
        assert command in memreel(command, "--help").stdout
    assert_one_line(memreel("dunp", status=2), "dunp", "--help")


@pytest.mark.parametrize("plugin", ["tracer", "guard"])
def test_path(plugin: str) -> None:
    newest = Path(memreel("path", plugin).stdout.strip())
    assert newest == max((BUILD.resolve() / "lib" / "memreel").glob(f"{plugin}-*.so"))
    assert memreel("path", plugin, "--llvm", newest.stem.split("-")[1]).stdout == f"{newest}\n"
    assert_one_line(memreel("path", plugin, "--llvm", "7", status=2), "LLVM 7", "use LLVM")


def test_guard_is_memreel_guard() -> None:
    direct = subprocess.run([BUILD / "bin" / "memreel-guard", "check", "absent.ll"], capture_output=True, text=True)
    assert memreel("guard", "check", "absent.ll", status=direct.returncode).stderr == direct.stderr


@pytest.mark.parametrize("name", ["sample.reel", "sample-aarch64.reel"])
def test_a_trace_of_format_1_still_reads(name: str) -> None:
    trace = HERE / "format1" / name
    assert memreel("dump", trace, "--format", "log").stdout == trace.with_suffix(".log").read_text()
    summary = info(trace)
    assert summary["complete"] and summary["format_version"] == 1 and summary["epochs"] > 1
    assert summary["marks"][0]["name"] == "sorted" and summary["heap"]["allocations"] > 0
