import json
import re
from pathlib import Path

import pytest

from install_support import as_newcomer, assert_answers_who
from support import BUILD, CONDA_TOOLS, ROOT, run


@pytest.mark.parametrize("flags", [[], ["-static"], ["-flto=thin"]], ids=str)
def test_a_moved_prefix_answers_who_for_another_user(prefix: Path, area: Path, flags: list[str]) -> None:
    assert_answers_who(prefix, area / f"home{len(str(flags))}", *flags)


def test_nothing_leads_back_to_the_checkout(prefix: Path) -> None:
    for path in prefix.rglob("*"):
        assert path.resolve().is_relative_to(prefix)
        if path.is_file() and "doc" not in path.relative_to(prefix).parts:
            contents = path.read_bytes()
            if contents.startswith(b"\x7fELF"):
                elsewhere = rf"R(UN)?PATH.*\[(?!/usr/|{re.escape(str(CONDA_TOOLS))})/"
                assert not re.search(elsewhere, run("readelf", "--dynamic", path).stdout), path
            elif b"\0" not in contents:
                assert not any(f"{folder}/".encode() in contents for folder in (ROOT, BUILD)), path


def test_the_guard_finds_its_worker(prefix: Path, area: Path) -> None:
    case = (ROOT / "tests" / "guard" / "cases" / "01_sext_add.ll").read_text()
    result = run("memreel", "guard", "check", "--json", "-", input=case, status=1, **as_newcomer(prefix, area / "home"))
    assert json.loads(result.stdout)


def test_the_wrapper_adds_no_headers_but_its_own(prefix: Path, area: Path) -> None:
    (prefix / "include" / "neighbour.h").touch()
    source = "#include <memreel/memreel.h>\n#if __has_include(<neighbour.h>)\n#error\n#endif\n"
    run("memreel-cc", "-E", "-", input=source, **as_newcomer(prefix, area / "home"))
