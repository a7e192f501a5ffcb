import shutil
from pathlib import Path

import pytest

from guard_tools import CLANG_23, FOLD_OFF, GUARD, attempt, each_version, guard_json, needs, plugin, script
from support import conda_tool, run


@each_version()
def test_affected_compilers(version: int) -> None:
    clang, llc = guard_json("probe", f"clang-{version}", f"llc-{version}")["compilers"]
    for result in (clang, llc):
        assert (result["direct"], result["through_copy"], result["silent"]) == ("crash", "crash", "wrong code")
    assert (clang["flag"], clang["plugin"]) == (["-mllvm", FOLD_OFF], [f"-fpass-plugin={plugin(version)}"])
    assert (llc["flag"], llc["plugin"]) == ([FOLD_OFF], [f"-load={plugin(version)}"])


@needs(23)
def test_llvm_23_is_only_partly_mended() -> None:
    [result] = guard_json("probe", CLANG_23)["compilers"]
    assert (result["direct"], result["through_copy"], result["silent"]) == ("ok", "crash", "wrong code")
    assert (result["flag"], result["plugin"]) == (["-mllvm", FOLD_OFF], [])


def test_rustc() -> None:
    rustc = conda_tool("rust", "rustc")
    llvm = int(run(rustc, "-vV").stdout.split("LLVM version: ")[1].split(".")[0])
    if not 18 <= llvm <= 23:
        pytest.skip(f"nothing is known of LLVM {llvm}")
    [result] = guard_json("probe", rustc)["compilers"]
    assert result["affected"] and result["flag"] == [f"-Cllvm-args={FOLD_OFF}"]


def test_behaviour_decides_not_the_version(tmp_path: Path) -> None:
    real = shutil.which("llc-22")
    script(tmp_path / "llc", f'exec {real} {FOLD_OFF} "$@"')
    script(tmp_path / "llc-3",
           f'[ "$1" = --version ] && exec {real} --version\necho "error: no such target" >&2; exit 1')
    script(tmp_path / "clang-format", "exit 1")
    text = run(GUARD, "probe", variables={"PATH": str(tmp_path)}).stdout
    assert "llc is not affected" in text and "clang" not in text
    assert "llc-3 was not tested: it cannot compile for AArch64: error: no such target" in text


@pytest.mark.parametrize("arguments, message", [(["/no/such/clang"], "cannot run /no/such/clang"),
                                                (["/bin/true"], "is not clang, llc or rustc"), ([], "on the PATH")])
def test_nothing_to_probe(tmp_path: Path, arguments: list[str], message: str) -> None:
    result = attempt(GUARD, "probe", *arguments, variables={"PATH": str(tmp_path)})
    assert result.returncode == 2 and message in result.stderr
