"""The options, answers and statuses of `memreel errors`."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from scenarios import PROGRAMS, THREAD_KINDS, build, check
from support import ROOT, answer, assert_one_line, compile_program, line_of, memreel, record

SOURCE = PROGRAMS / "pthreads.c"
RACING_LINE = line_of(SOURCE, "// race: mutex")


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build("pthreads.c", "-O0", tmp_path_factory.mktemp("my command"))


@pytest.fixture(scope="module")
def racy(program: Path) -> Path:
    return record(program, "mutex", "faulty")


def test_text_leads_with_the_line_and_ends_with_a_command(racy: Path) -> None:
    lines = memreel("errors", racy, *THREAD_KINDS, status=1).stdout.splitlines()
    assert f"pthreads.c:{RACING_LINE}: data race in deposit" in lines[0]
    assert sum("| data += amount;" in line for line in lines) == 2
    assert lines[-3].startswith("  next: memreel ")
    assert lines[-1] == "1 error: 1 race."


@pytest.mark.parametrize("name", ["mutex", "early_free", "inversion"])
def test_the_next_command_shows_the_line(program: Path, name: str) -> None:
    [error] = check(record(program, name, "faulty"), status=1)["errors"]
    assert "pthreads.c" in memreel(*shlex.split(error["next"])[1:]).stdout


def test_kinds(racy: Path) -> None:
    assert answer("errors", racy, "--kind", "Lock-Order")["errors"] == []
    assert len(answer("errors", racy, "--kind", "race", "--kind", "lock_order", status=1)["errors"]) == 1
    assert_one_line(memreel("errors", racy, "--kind", "races", status=2), "'races'", "use_after_free")


@pytest.mark.parametrize("text, hides", [
    (b"race:deposit\n", True),
    (b"race:deposit_first", True),  # a caller of the earlier access
    (b"*:data\n", True),
    (b"leak, race: programs/*.c  # known\n", True),
    (f"race:pthreads.c:{RACING_LINE}\n".encode(), True),
    (b"\xef\xbb\xbf# ours\r\n\r\n\tRACE : deposit \r\n", True),
    (b"leak:x\rrace:deposit\r", True),
    (b"", False),
    (b"leak:deposit\n", False),
    (b"race:depos\n", False),
    (b"race:start\n", False),  # it only started the threads
    (f"race:pthreads.c:{RACING_LINE + 1}\n".encode(), False),
])
def test_suppressions(racy: Path, tmp_path: Path, text: bytes, hides: bool) -> None:
    (tmp_path / "known").write_bytes(text)
    found = answer("errors", racy, *THREAD_KINDS, "--suppress", tmp_path / "known", status=int(not hides))
    assert (len(found["errors"]), found["suppressed"]) == ((0, 1) if hides else (1, 0))


@pytest.mark.parametrize("text, phrases", [(b"\ndeposit\n", ["known:2", "KIND:PATTERN"]),
                                           (b"races:deposit\n", ["known:1", "'races'", "lock_order"]),
                                           ("race:deposit\n".encode("utf-16"), ["UTF-8"])])
def test_bad_suppressions(racy: Path, tmp_path: Path, text: bytes, phrases: list[str]) -> None:
    (tmp_path / "known").write_bytes(text)
    assert_one_line(memreel("errors", racy, "--suppress", tmp_path / "known", status=2), *phrases)


def test_sarif(tmp_path: Path) -> None:
    shutil.copytree(PROGRAMS, tmp_path / "my src")
    compile_program(Path("my src/pthreads.c"), Path("program"), "-O0", cwd=tmp_path)
    memreel("errors", *THREAD_KINDS, "--sarif", "out.sarif", "--", "./program", "mutex", "faulty",
            cwd=tmp_path, status=1)
    [run] = json.loads((tmp_path / "out.sarif").read_text())["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "race"
    assert result["level"] == "error"
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20src/pthreads.c", RACING_LINE)
    assert any(location["message"]["text"] == "wrote data" for location in result["relatedLocations"])


def test_sarif_never_replaces_the_trace(racy: Path) -> None:
    assert_one_line(memreel("errors", racy, "--sarif", racy, status=2), "overwrite")


def test_a_clean_run_leaves_an_earlier_trace_alone(program: Path, tmp_path: Path) -> None:
    (tmp_path / "trace.reel").write_text("earlier")
    assert memreel("errors", *THREAD_KINDS, "--", program, "mutex", "fixed", cwd=tmp_path).stdout == "No errors.\n"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_run_with_errors_keeps_its_trace_and_its_output_out_of_the_json(program: Path, tmp_path: Path) -> None:
    result = memreel("errors", "--json", *THREAD_KINDS, "-o", "kept.reel", "--", program, "library_read", "faulty",
                     cwd=tmp_path, status=1)
    assert "0x" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["kept.reel"]
    assert json.loads(result.stdout) == answer("errors", "kept.reel", *THREAD_KINDS, cwd=tmp_path, status=1)


def test_a_command_that_fails_keeps_its_trace_and_status(program: Path, tmp_path: Path) -> None:
    memreel("errors", *THREAD_KINDS, "--", "sh", "-c", '"$0" mutex fixed; exit 7', program, cwd=tmp_path, status=7)
    assert [path.name for path in tmp_path.iterdir()] == ["trace.reel"]


def test_a_command_that_is_not_instrumented_does_not_pass(tmp_path: Path) -> None:
    assert_one_line(memreel("errors", "--", "true", cwd=tmp_path, status=2), "memreel-cc")
    assert list(tmp_path.iterdir()) == []


def test_format_1_has_to_be_recorded_again() -> None:
    assert_one_line(memreel("errors", ROOT / "tests/cli/format1/sample.reel", status=2), "record it again")


def test_record_says_how_to_explain_a_crash(program: Path, tmp_path: Path) -> None:
    said = memreel("record", "-o", "my crash.reel", "--", program, cwd=tmp_path, status=139).stderr
    assert "SIGSEGV" in memreel(*shlex.split(said.split("`")[1])[1:], cwd=tmp_path).stdout
