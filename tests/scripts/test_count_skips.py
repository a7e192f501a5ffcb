"""scripts/count-skips finds the skips of every kind of suite in a real run of ctest."""

import sys
from pathlib import Path

from support import LLVM_VERSIONS, ROOT, run

COUNT_SKIPS = ROOT / "scripts" / "count-skips"
FILES = {
    "test_sample.py": "import pytest\n"
                      "@pytest.mark.parametrize('n', [1, 2])\ndef test_skips(n): pytest.skip('no tool: get it')\n"
                      "def test_passes(): pass\n",
    "passes/lit.cfg": "import lit.formats\nconfig.name = 'passes'\nconfig.suffixes = ['.ll']\n"
                      "config.test_format = lit.formats.ShTest()\n",
    "passes/lanes.ll": "; REQUIRES: absent\n; RUN: false\n",
    "CTestTestfile.cmake": f"""
        add_test(python {sys.executable} -m pytest -q -c "{ROOT / 'setup.cfg'}" test_sample.py)
        add_test(passes lit-{LLVM_VERSIONS[0]} -v passes)
        add_test(whole echo "skipped: no fuzzer")
        add_test(clean echo "0 skipped")
    """,
}


def test_skips_are_counted_and_can_be_forbidden(tmp_path: Path) -> None:
    (tmp_path / "passes").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    log = tmp_path / "Testing" / "Temporary" / "LastTest.log"

    run("ctest", "--parallel", 2, cwd=tmp_path)
    assert run(COUNT_SKIPS, log).stdout.splitlines() == [
        "4 tests were skipped:",
        "     1  passes: lanes.ll lacks what its REQUIRES line names",
        "     2  python: no tool: get it",
        "     1  whole: no fuzzer",
    ]
    assert "counts as a failure" in run(COUNT_SKIPS, "--forbid", log, status=1).stdout

    run("ctest", "-R", "clean", cwd=tmp_path)
    assert run(COUNT_SKIPS, "--forbid", log).stdout == "0 tests were skipped.\n"
