import json
import resource
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from guard_tools import CASES, EXAMPLE, FOLD_OFF, GUARD, TRIPLE, attempt, clang, needs, script, write
from support import Result, run

LLC = ["llc-22", f"-mtriple={TRIPLE}"]


def allow_core_files() -> None:
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (limit, limit))


def triage(folder: Path, *arguments: object, **options: Any) -> Result:
    """Also checks that nothing but the results is left behind, and that no input changes."""
    (folder / "tmp").mkdir()
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    env = {"TMPDIR": str(folder / "tmp"), **options.pop("env", {})}
    result = attempt(GUARD, "triage", "--json", "-o", "out", *arguments, cwd=folder, variables=env,
                     preexec_fn=allow_core_files, **options)
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before
    assert not list((folder / "tmp").iterdir())
    return result


def findings(result: Result) -> Any:
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def changes(trials: list[dict[str, str]], result: str) -> list[str]:
    return [trial["change"] for trial in trials if trial["result"] == result]


@pytest.fixture
def without_reducer(tmp_path: Path) -> dict[str, str]:
    """An environment whose llvm-reduce gives up at once, for tests of the other steps."""
    (tmp_path / "tools").mkdir()
    for version in (19, 22):
        script(tmp_path / f"tools/llvm-reduce-{version}", "exit 0")
    return {"PATH": f"{tmp_path}/tools:/usr/bin:/bin"}


def test_one_function_among_200(tmp_path: Path) -> None:
    functions = [f"define i64 @other{n}(i64 %i, ptr %p) {{\n  %q = getelementptr i64, ptr %p, i64 %i\n"
                 f"  %v = load i64, ptr %q\n  %r = mul i64 %v, {n}\n  ret i64 %r\n}}\n" for n in range(200)]
    noisy = EXAMPLE.replace("  ret", "  store volatile i64 %n, ptr @noise\n" * 8 + "  ret") + "@noise = global i64 0\n"
    write(tmp_path / "big.ll", "".join([*functions[:117], noisy, *functions[117:]]))
    result = triage(tmp_path, "--", *LLC, "-O2", "big.ll", "-o", "big.s")
    found = findings(result)
    assert (found["pass"], found["function"], found["sink_and_fold"]) == ("Machine code sinking", "scaled", True)
    assert found["complete"] and found["instructions_before"] == 815 and found["instructions_after"] <= 10
    assert [text.split()[2] for text in changes(found["removals"], "compiles")][:3] == ["mul", "and", "add"]
    assert changes(found["targets"], "same crash") == [TRIPLE, "arm64-apple-macosx", "aarch64-pc-windows-msvc"]
    assert changes(found["selectors"], "same crash") == ["SelectionDAG", "GlobalISel"]
    assert changes(found["levels"], "compiles") == ["-O0"]
    assert any(name.startswith("llc 22") for name in changes(found["versions"], "same crash"))
    assert {FOLD_OFF, "memreel-guard fix", "optnone on scaled"} <= set(changes(found["workarounds"], "compiles"))
    assert "-disable-lsr" in changes(found["workarounds"], "same crash")
    assert found["signal"] == "SIGSEGV" and "-disable-machine-sink" == found["pass_option"]
    assert result.stderr.index("a workaround: ") < result.stderr.index("reducing")

    report = (tmp_path / "out/report.md").read_text()
    assert "sink-and-fold bug" in report and (tmp_path / "out/reduced.ll").read_text().strip() in report
    assert "big.ll" in report.split("## Stack dump")[1] and "Stack dump:" in (tmp_path / "out/crash.txt").read_text()
    command = shlex.split(report.split("```sh\n")[1].splitlines()[0])
    assert "'Machine code sinking'" in attempt(*command, cwd=tmp_path / "out").stderr


def test_another_crash_keeps_its_identity(tmp_path: Path) -> None:
    """Dropping the first function would leave a crash in another pass, which must not count."""
    text = ('define i64 @"odd|`name"() {\n  %t = call i64 @llvm.x86.rdtsc()\n  %u = add i64 %t, 1\n  ret i64 %u\n}\n'
            "declare i64 @llvm.x86.rdtsc()\n" + EXAMPLE)
    found = findings(triage(tmp_path, "--", *LLC, "-o", "/dev/null", input=text))
    assert found["function"] == "odd|`name" and "Instruction Selection" in found["pass"] and not found["sink_and_fold"]
    assert "llvm.x86.rdtsc" in found["message"] and found["instructions_after"] == 2
    assert changes(found["targets"], "compiles") == ["x86_64-linux-gnu"]
    report = (tmp_path / "out/report.md").read_text()
    assert "None found." in report and "sink-and-fold" not in report and "| `` optnone on odd\\|`name `` |" in report


@pytest.mark.parametrize("command", [
    pytest.param(["clang-19", "@flags", "-c", "a b.c", "-o", "a.o"], marks=needs(19), id="response-file"),
    pytest.param(["sh", "-c", "clang-22 @flags -c 'a b.c' -o a.o"], id="script"),
    pytest.param(["clang-22", "@flags", "-flto=thin", "-fuse-ld=lld", "-shared", "-nostdlib", "a b.c"], id="lto"),
    pytest.param([*clang(23, "g"), "a b.c"], marks=needs(23), id="clang-23")])
def test_clang_commands(tmp_path: Path, without_reducer: dict[str, str], command: list[str]) -> None:
    shutil.copy(CASES / "28_c_index_self.c", tmp_path / "a b.c")
    write(tmp_path / "flags", f"--target={TRIPLE} -O2 -g")
    found = findings(triage(tmp_path, "--", *command, env=without_reducer))
    assert (found["function"], found["sink_and_fold"]) == ("f", True)
    assert "'Machine code sinking'" in attempt(*found["command"], cwd=tmp_path).stderr


@pytest.mark.parametrize("command", [
    [*LLC, "-mcpu=neoverse-n1", "-mattr=+sve"],
    ["clang-22", f"--target={TRIPLE}", "-mcpu=neoverse-n1+sve", "-O2", "-Xclang", "-disable-llvm-passes", "-c"]])
def test_other_targets_and_versions_keep_the_features(tmp_path: Path, without_reducer: dict[str, str],
                                                      command: list[str]) -> None:
    """Without SVE this crashes elsewhere, before it gets to the bug."""
    scalable = "  store volatile <vscale x 4 x i32> zeroinitializer, ptr @noise\n  ret"
    write(tmp_path / "a.ll", EXAMPLE.replace("  ret", scalable) + "@noise = external global i64\n")
    found = findings(triage(tmp_path, "--", *command, "a.ll", "-o", "/dev/null", env=without_reducer))
    assert found["pass"] == "Machine code sinking"
    assert found["targets"][0] == {"change": found["triple"], "result": "same crash",
                                   "detail": "with the same CPU and features"}
    assert [trial["change"] for trial in found["targets"] if trial["change"].startswith("aarch64")] == [
        found["triple"], "aarch64-pc-windows-msvc"]
    assert {name.split()[1][:2] for name in changes(found["versions"], "same crash")} >= {"19", "22"}


def test_a_slow_crash_still_gets_a_useful_report(tmp_path: Path, without_reducer: dict[str, str]) -> None:
    """As a crash that takes 11 of 300 seconds, but ten times quicker."""
    slow = script(tmp_path / "tools/llc", 'case "$*" in *empty.ll*|*--version*) ;; *) sleep 1.1;; esac\n'
                                          'exec llc-22 "$@"')
    hang_script(tmp_path / "tools/llvm-reduce-22")
    write(tmp_path / "a.ll", EXAMPLE)
    found = findings(triage(tmp_path, "--timeout=30", "--", slow, *LLC[1:], "a.ll", "-o", "/dev/null",
                            env=without_reducer))
    assert not found["complete"] and FOLD_OFF in changes(found["workarounds"], "compiles")
    assert "Running pass 'Machine code sinking'" in (tmp_path / "out/report.md").read_text()


@pytest.mark.parametrize("name, option", [
    ("AArch64 load / store optimization pass", "-aarch64-enable-ldst-opt=false"),
    ("Tail Duplication", "-disable-tail-duplicate"),
    ("Machine InstCombiner", "-aarch64-enable-mcr=false"),
])
def test_the_option_of_any_pass_is_found(tmp_path: Path, without_reducer: dict[str, str], name: str,
                                         option: str) -> None:
    """This llc crashes on a.ll for as long as its pipeline has the pass."""
    broken = script(tmp_path / "tools/llc", f"""
        case "$*" in *empty.ll*|*--version*) exec llc-22 "$@";; esac
        llc-22 "$@" -debug-pass=Structure 2>&1 | grep -qx ' *{name}' || exit 0
        printf "Stack dump:\\n0. Running pass '{name}' on function '@f'\\n" >&2
        kill -ABRT $$""")
    script(tmp_path / "tools/llvm-reduce-22", "kill -TERM $PPID; sleep 600")  # the rest is not needed
    write(tmp_path / "a.ll", "define void @f() {\n  ret void\n}\n")
    found = json.loads(triage(tmp_path, "--", broken, *LLC[1:], "a.ll", "-o", "/dev/null", env=without_reducer).stdout)
    assert (found["signal"], found["pass_option"]) == ("SIGABRT", option)
    assert option in changes(found["workarounds"], "compiles")


def test_a_crash_in_the_optimiser(tmp_path: Path, without_reducer: dict[str, str]) -> None:
    write(tmp_path / "a.ll", """define ptr @f(ptr %buffer, i32 %size) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 %size, i32 4, ptr %buffer, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  ret ptr %frame
}
""")
    found = findings(triage(tmp_path, "--", "clang-22", "-O2", "-c", "a.ll", env=without_reducer))
    assert found["pass"] == "cgscc" and "must be constant" in found["message"]
    assert "-disable-llvm-passes" not in found["command"]


def test_silent_wrong_code_is_no_workaround(tmp_path: Path, without_reducer: dict[str, str]) -> None:
    run("llvm-as-22", CASES / "26_wrong_gisel_load.ll", "-o", tmp_path / "a.bc")
    found = findings(triage(tmp_path, "--", *LLC, "-filetype=obj", "a.bc", "-o", "a.o", env=without_reducer))
    assert changes(found["selectors"], "wrong code") == ["GlobalISel"]
    assert not [change for change in changes(found["workarounds"], "compiles") if "-global-isel=1" in change]


@pytest.mark.parametrize("name, text, command, status, message", [
    ("a.ll", "define void @f() { ret void }", LLC, 1, "did not crash"),
    ("a.c", 'int f() { return "Stack dump:" + y; }', ["clang-22", "-c"], 1, "ordinary compile error"),
    ("a.ll", "define void @f( {", LLC, 2, "invalid IR: a.ll:1:"),
    ("a.ll", "define i8 @f() {\n%a = add i8 %a, 1\nret i8 %a\n}", LLC, 2, "fails LLVM's verifier"),
    ("a.ll", "define i8 @f() {\n%a = add i8 %a, 1\nret i8 %a\n}", ["clang-22", "-c"], 2, "fails LLVM's verifier"),
    ("a.c", "#pragma clang __debug parser_crash\n", ["clang-22", "-c"], 1, "outside LLVM's passes"),
    ("a.ll", "", ["no-such-llc"], 2, "cannot run no-such-llc")])
def test_nothing_to_reduce(tmp_path: Path, name: str, text: str, command: list[str], status: int, message: str) -> None:
    write(tmp_path / name, text)
    result = triage(tmp_path, "--", *command, name, "-o", "/dev/null")
    assert result.returncode == status and message in result.stderr
    assert not (tmp_path / "out").exists()


@needs(19)
def test_newer_bitcode(tmp_path: Path) -> None:
    run(*clang(22), "-emit-llvm", CASES / "28_c_index_self.c", "-o", tmp_path / "a.bc")
    result = triage(tmp_path, "--", "llc-19", "a.bc")
    assert result.returncode == 2 and "newer than this compiler" in result.stderr


def test_an_earlier_result_is_not_overwritten_as_input(tmp_path: Path) -> None:
    (tmp_path / "out").mkdir()
    earlier = write(tmp_path / "out/reduced.ll", EXAMPLE)
    assert triage(tmp_path, "--", *LLC, earlier).returncode == 2 and earlier.read_text() == EXAMPLE


def hang_script(path: Path) -> Path:
    """Never ends, and leaves the number of a child of its own in the file `child` beside it."""
    return script(path, f"sleep 600 &\necho $! > {path.parent}/child\nwait")


def child_is_gone(folder: Path) -> bool:
    return not Path("/proc", (folder / "child").read_text().strip()).exists()


def test_a_hang_is_stopped_with_its_children(tmp_path: Path) -> None:
    (tmp_path / "tools").mkdir()
    result = triage(tmp_path, "--timeout=2", "--", hang_script(tmp_path / "tools/clang"))
    assert result.returncode == 1 and "hangs" in result.stderr and child_is_gone(tmp_path / "tools")


def test_timeout_keeps_the_best_so_far(tmp_path: Path, without_reducer: dict[str, str]) -> None:
    hang_script(tmp_path / "tools/llvm-reduce-22")
    write(tmp_path / "a.ll", "define void @other() {\n  ret void\n}\n" + EXAMPLE)
    found = findings(triage(tmp_path, "--timeout=8", "--", *LLC, "a.ll", env=without_reducer))
    assert (found["complete"], found["instructions_before"], found["instructions_after"]) == (False, 8, 7)
    assert "time ran out" in (tmp_path / "out/report.md").read_text() and child_is_gone(tmp_path / "tools")


def test_interruption_keeps_the_best_so_far(tmp_path: Path, without_reducer: dict[str, str]) -> None:
    script(tmp_path / "tools/llvm-reduce-22", f"sleep 600 &\necho $! > {tmp_path}/child\nkill -TERM $PPID\nwait")
    result = subprocess.run([GUARD, "triage", "-o", "out", "--", *LLC, write(tmp_path / "a.ll", EXAMPLE)], cwd=tmp_path,
                            env=without_reducer, capture_output=True, timeout=120)
    assert result.returncode == 128 + signal.SIGTERM and child_is_gone(tmp_path)
    assert "it was interrupted" in (tmp_path / "out/report.md").read_text()
