import re
from pathlib import Path

import pytest

from guard_tools import CASES, EXAMPLE, GUARD, attempt, clang, guard_json, needs, write
from support import run

WITHOUT_MUL = EXAMPLE.replace("  %product = mul i64 2114293064, %n\n", "").replace("%product", "%n")
WITHOUT_AND = EXAMPLE.replace("  %low = and i64 %product, 4294967295\n", "").replace("%low", "%product")
WITHOUT_BOTH = WITHOUT_MUL.replace("  %low = and i64 %n, 4294967295\n", "").replace("%low", "%n")
UNVERIFIABLE = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %a\n}\n"
DEBUG_VERSION = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n'


@pytest.fixture
def example(tmp_path: Path) -> Path:
    return write(tmp_path / "example.ll", EXAMPLE)


def test_names_the_function_instruction_and_configurations(example: Path) -> None:
    result = attempt(GUARD, "check", example)
    assert result.returncode == 1
    assert re.match(r"scaled\n  (%\d+) is used twice in: .* = LDRWroX \1:\w+, \1:", result.stdout)
    for configuration in ("SelectionDAG, as given", "GlobalISel, after the -O2 pipeline"):
        assert f"LLVM 22, {configuration}" in result.stdout
    assert example.read_text() == EXAMPLE


@pytest.mark.parametrize("text", [WITHOUT_MUL, WITHOUT_AND, WITHOUT_BOTH], ids=["mul", "and", "both"])
def test_harmless_forms_are_not_flagged(text: str) -> None:
    assert "No function would hit" in run(GUARD, "check", "-", input=text).stdout


def test_optimisation_can_create_the_pattern(tmp_path: Path) -> None:
    bitcode = tmp_path / "unoptimised.bc"
    write(tmp_path / "inlined.c", "static void set(char *p, long i) {\n  p[i] = 1;\n}\n"
                                  "void f(int w) { set((char *)(long)w, w); }\n")
    run(*clang(22), "-g", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "inlined.c", "-o", bitcode, cwd=tmp_path)
    run(GUARD, "check", "--as-is", bitcode)
    found = guard_json("check", bitcode)
    assert {(hit["function"], hit["file"], hit["line"]) for hit in found["hits"]} == {("f", "inlined.c", 2)}
    assert all(found["configurations"][hit["configuration"]]["optimized"] for hit in found["hits"])
    assert attempt(GUARD, "check", bitcode).stdout.startswith("inlined.c:2: f\n")


@pytest.mark.parametrize("options, status", [
    (["-O0"], 0), (["-O1"], 1), (["-O", "3"], 1), (["-O=2"], 1), (["-Oz"], 1), (["-mtriple=x86_64-linux-gnu"], 0),
    (["-mtriple", "arm64-apple-macosx", "-mcpu=apple-m1"], 1), (["--mattr=-neon,+lse", "-mattr", "+crc"], 1),
    (["-mtriple=nonsense"], 2), (["-O7"], 2), (["--llvm", "7"], 2)])
def test_backend_options(example: Path, options: list[str], status: int) -> None:
    assert attempt(GUARD, "check", "--llvm=22" if "--llvm" not in options else "--as-is", *options,
                   example).returncode == status


@pytest.mark.parametrize("option, functions", [("-global-isel", ["f"]), ("-global-isel=0", []),
                                               ("-global-isel=false", [])])
def test_one_selector(option: str, functions: list[str]) -> None:
    assert guard_json("check", "--as-is", option, CASES / "21_gisel_only_udiv.ll")["functions"] == functions


def test_ir_of_another_target_can_be_retargeted(tmp_path: Path) -> None:
    ir = tmp_path / "x86.ll"
    run("clang-22", "--target=x86_64-linux-gnu", "-O2", "-S", "-emit-llvm", CASES / "28_c_index_self.c", "-o", ir)
    assert "does not affect" in run(GUARD, "check", ir).stdout
    result = attempt(GUARD, "check", "-mtriple=aarch64-linux-gnu", ir)
    assert (result.returncode, result.stderr) == (1, "")


def test_odd_names_stay_text(tmp_path: Path) -> None:
    ir = write(tmp_path / "odd 'name'.ll", EXAMPLE.replace("@scaled", r'@"a\22b\1B\FF"'))
    assert guard_json("check", "--llvm=22", ir)["functions"] == ['a"b\x1b\ufffd']
    assert "\x1b" not in attempt(GUARD, "check", "--llvm=22", ir).stdout


def test_another_backend_crash_is_not_a_pass(tmp_path: Path) -> None:
    ir = write(tmp_path / "a.ll", "define i64 @f() {\n  %t = call i64 @llvm.x86.rdtsc()\n  ret i64 %t\n}\n"
                                  "declare i64 @llvm.x86.rdtsc()\n")
    result = attempt(GUARD, "check", "--llvm=22", ir)
    assert result.returncode == 2 and "incomplete" in result.stderr and "No function" not in result.stdout


@pytest.mark.parametrize("command", [["check"], ["fix", "-o", "out.ll"]], ids=["check", "fix"])
@pytest.mark.parametrize("contents, message", [
    (b"define i32 @f( {", "invalid IR: input:1:"), (UNVERIFIABLE.encode(), "fails LLVM's verifier"),
    ((UNVERIFIABLE + DEBUG_VERSION).encode(), "fails LLVM's verifier"), (b"\x7fELF\0\0", "not LLVM bitcode"),
    (b"BC\xc0\xde" + bytes(range(40)), "damaged bitcode"), (None, "cannot read input: No such file")])
def test_bad_input(tmp_path: Path, command: list[str], contents: bytes | None, message: str) -> None:
    if contents is not None:
        (tmp_path / "input").write_bytes(contents)
    result = attempt(GUARD, *command, "input", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr
    assert not (tmp_path / "out.ll").exists()


@pytest.mark.parametrize("writer, reader", [pytest.param(22, 19, marks=needs(19)),
                                            pytest.param(23, 22, marks=needs(23))])
def test_newer_bitcode(tmp_path: Path, writer: int, reader: int) -> None:
    run(*clang(writer), "-emit-llvm", CASES / "28_c_index_self.c", "-o", tmp_path / "new.bc")
    result = attempt(GUARD, "check", f"--llvm={reader}", tmp_path / "new.bc")
    assert result.returncode == 2 and f"bitcode from LLVM {writer}, which is newer than LLVM {reader}" in result.stderr


@pytest.mark.parametrize("text", ["", "\n; only a comment\n"])
@pytest.mark.parametrize("command", [["check"], ["fix", "-o", "-"]])
def test_empty_input_is_refused(command: list[str], text: str) -> None:
    result = attempt(GUARD, *command, "-", input=text)
    assert (result.returncode, result.stdout) == (2, "") and "<stdin> holds no IR" in result.stderr


def test_a_source_without_code_passes() -> None:
    run(GUARD, "check", "-", input=run(*clang(22), "-S", "-emit-llvm", "-xc", "/dev/null", "-o", "-").stdout)
