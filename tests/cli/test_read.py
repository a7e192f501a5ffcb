import csv
import io
import json
import subprocess
from pathlib import Path
from typing import Any

import pytest

from cli_support import counter_values, info, one_to
from support import MEMREEL, TIMEOUT, assert_one_line, compile_program, dump, memreel


class Sample:
    """A trace of many short epochs."""

    def __init__(self, steps: Path, trace: Path, *words: str) -> None:
        self.trace = trace
        self.counter = int(memreel("record", "-o", trace, "--epoch-ticks", "500", steps, "where", *words).stdout, 16)
        self.all = dump(trace)


@pytest.fixture(scope="module")
def single(steps: Path, tmp_path_factory: pytest.TempPathFactory) -> Sample:
    return Sample(steps, tmp_path_factory.mktemp("single") / "trace.reel",
                  "count=2000", "mark=a", "count=3", "mark=b", "format=12345", "mark=a", "count=1000", "allocate=777")


@pytest.fixture(scope="module")
def threaded(steps: Path, tmp_path_factory: pytest.TempPathFactory) -> Sample:
    return Sample(steps, tmp_path_factory.mktemp("threaded") / "trace.reel",
                  "count=1", "mark=a", "four-threads=500", "mark=b", "count=1")


def test_an_access_has_the_promised_keys(single: Sample) -> None:
    access = dump(single.trace, "--function", "bump", "--writes")[41]
    source = Path(access["file"]).read_text().splitlines()
    assert "counter = counter + 1" in source[access["line"] - 1]
    expected = {"kind": "write", "addr": hex(single.counter), "size": 8, "value": "0x2a", "function": "bump",
                "thread": 1, "pid": info(single.trace)["processes"][0]["pid"]}
    assert expected.items() <= access.items()


def test_epochs_come_in_order_however_many_replay_at_once(single: Sample) -> None:
    assert info(single.trace)["epochs"] > 10
    assert counter_values(single.trace, "-j", "5") == one_to(3003)
    assert dump(single.trace, "-j", "1") == single.all


def test_threads_are_merged(threaded: Sample) -> None:
    assert counter_values(threaded.trace) == one_to(2002)
    assert counter_values(threaded.trace, "--from", "a", "--to", "b") == one_to(2001)[1:]


def test_the_formats_agree(single: Sample) -> None:
    rows = list(csv.DictReader(io.StringIO(memreel("dump", single.trace, "--format", "csv").stdout)))
    lines = memreel("dump", single.trace).stdout.splitlines()
    log = []
    for access, row, line in zip(single.all, rows, lines, strict=True):
        flags = {flag: str(int(access.get(flag, False))) for flag in ("atomic", "library", "uncertain")}
        assert row == {"name": "", "type": "", "text": ""} | {key: str(value) for key, value in access.items()} | flags
        name = " ({name} = {text})" if "text" in access else " ({name})" if "name" in access else ""
        start = "{pos} thread {thread} {kind:5} {addr} size {size} = {value}" + name + " in {function} "
        assert line.startswith(start.format(**access))
        assert line.endswith("(library)") == ("library" in access)
        pattern = "[Write] Wrote value {} to address {}" if row["kind"] == "write" else (
            "[Read] Read value {} from address {}")
        for offset in range(0, 0 if "library" in access else access["size"], 8):
            log.append(pattern.format(hex(int(row["value"], 16) >> 8 * offset & 2**64 - 1),
                                      hex(int(row["addr"], 16) + offset)))
    assert memreel("dump", single.trace, "--format", "log").stdout.splitlines() == log


def test_what_the_library_wrote_is_marked(single: Sample) -> None:
    written = [access for access in single.all if access.get("library") and access["function"] == "format"]
    assert [int(access["value"], 16).to_bytes(access["size"], "little") for access in written] == [b"12345\0"]


def test_stacks(single: Sample) -> None:
    only = ["--function", "bump", "--from", "a", "--to", "b", "--stack"]
    stacks = {tuple(frame["function"] for frame in access["stack"]) for access in dump(single.trace, *only)}
    assert stacks == {("bump", "count", "step", "main")}
    assert memreel("dump", single.trace, *only).stdout.splitlines()[3].startswith("    from main ")
    row = next(csv.DictReader(io.StringIO(memreel("dump", single.trace, "--format", "csv", *only).stdout)))
    assert [frame.split()[0] for frame in row["stack"].split(" | ")] == ["bump", "count", "step", "main"]


def test_each_filter_keeps_just_what_it_says(threaded: Sample) -> None:
    counter = threaded.counter
    line = next(access["line"] for access in threaded.all if access["function"] == "bump")
    cases: list[tuple[list[str], Any]] = [
        (["--reads"], lambda access: access["kind"] == "read"),
        (["--reads", "--writes"], lambda access: True),
        (["--thread", "3"], lambda access: access["thread"] == 3),
        (["--thread", "1", "--thread", "4", "--writes"],
         lambda access: access["thread"] in (1, 4) and access["kind"] == "write"),
        (["--function", "b?m*", "--function", "main"], lambda access: access["function"] in ("bump", "main")),
        (["--file", f"programs/steps.c:{line}"], lambda access: access["line"] == line),
        (["--file", "*.c"], lambda access: access["file"].endswith(".c")),
        (["--address", hex(counter + 7)], lambda access: access["addr"] == hex(counter)),
        (["--address", f"{counter + 1:#x}:2"], lambda access: access["addr"] == hex(counter)),
        (["--address", f"{counter:#x}-{counter + 8:#x}"], lambda access: access["addr"] == hex(counter)),
    ]
    for filters, keeps in cases:
        assert dump(threaded.trace, *filters) == list(filter(keeps, threaded.all)), filters


@pytest.mark.parametrize("filters", [["--function", "bum"], ["--file", "teps.c"], ["--address", "0x1"],
                                     ["--thread", "9"], ["--from", "b", "--to", "1:0"]])
def test_no_match_is_a_negative_answer(threaded: Sample, filters: list[str]) -> None:
    assert memreel("dump", threaded.trace, *filters, status=1).stdout == ""


@pytest.mark.parametrize("name", ["single", "threaded"])
def test_from_and_to_take_any_positions(request: pytest.FixtureRequest, name: str) -> None:
    sample = request.getfixturevalue(name)
    places = [len(sample.all) * part // 5 for part in range(5)] + [len(sample.all) - 1]
    for first in places:
        for last in places:
            bounds = ["--from", sample.all[first]["pos"], "--to", sample.all[last]["pos"]]
            lines = memreel("dump", sample.trace, "--json", *bounds, status=int(last < first)).stdout.splitlines()
            assert [json.loads(line) for line in lines] == sample.all[first:last + 1], bounds


def test_from_and_to_take_marks(single: Sample) -> None:
    assert counter_values(single.trace, "--from", "a", "--to", "b") == [2001, 2002, 2003]
    assert counter_values(single.trace, "--from", "a", "--to", "a") == [2001, 2002, 2003]
    assert counter_values(single.trace, "--to", "a") == one_to(2000)


def test_info_and_verify_count_what_dump_prints(threaded: Sample, single: Sample) -> None:
    summary = info(threaded.trace)
    assert summary["complete"] and summary["threads"] == 5 and summary["accesses"] == len(threaded.all)
    assert summary["writes"] == sum(access["kind"] == "write" for access in threaded.all)
    for thread in summary["processes"][0]["threads"]:
        assert thread["accesses"] == sum(access["thread"] == thread["thread"] for access in threaded.all)
    verdict = json.loads(memreel("verify", threaded.trace, "--json", "-j", "3").stdout)
    assert verdict["ok"] and verdict["accesses"] == len(threaded.all) and verdict["checkpoints"] > 0
    assert f"{len(threaded.all):,}" in memreel("info", threaded.trace).stdout
    assert info(single.trace)["heap"]["allocated_bytes"] >= 777


def test_a_closed_pipe_ends_quietly(single: Sample) -> None:
    result = subprocess.run(["bash", "-o", "pipefail", "-c", '"$0" dump "$1" --json --stack | head -1', MEMREEL,
                             single.trace], capture_output=True, timeout=TIMEOUT)
    assert (result.returncode, result.stderr, result.stdout.count(b"\n")) == (0, b"", 1)


def test_a_full_disk_is_reported(single: Sample) -> None:
    with open("/dev/full", "w") as full:
        result = subprocess.run([MEMREEL, "dump", single.trace], stdout=full, stderr=subprocess.PIPE, timeout=TIMEOUT)
    assert result.returncode == 2 and b"No space left" in result.stderr


def test_names_stay_text(tmp_path: Path, trace: Path) -> None:
    source = tmp_path / "names.cpp"
    source.write_text(r"""
        #include <memreel/memreel.h>
        volatile int sink;
        namespace outer { template <class A, class B> struct Box { void operator[](int v) { sink = v; } }; }
        #line 1 "=cmd|\"a,b\"\\\033[2J\n\303\251\377.cpp"
        int main() { memreel_mark("\033[2J\377\""); sink = 1; outer::Box<int, char>()[2]; }
        """)
    memreel("record", "-o", trace, compile_program(source, tmp_path / "names"), b"\xff\n'")
    assert dump(trace, "--function", "main")[0]["file"] == '=cmd|"a,b"\\\x1b[2J\né\ufffd.cpp'
    rows = list(csv.DictReader(io.StringIO(memreel("dump", trace, "--format", "csv", "--stack").stdout)))
    assert rows[0]["file"] == """'=cmd|"a,b"\\\\x1b[2J\\x0aé\\xff.cpp"""
    summary = info(trace)
    assert summary["marks"][0]["name"] == '\x1b[2J\ufffd"' and summary["command"][1] == "\ufffd\n'"
    assert "\x1b" not in memreel("info", trace).stdout + memreel("dump", trace, "--stack").stdout
    for name in ("operator[]", "Box::operator[]", "outer::Box<int, char>::*"):
        assert [access["value"] for access in dump(trace, "--function", name)] == ["0x2"]


@pytest.mark.parametrize("words, phrases", [
    (["--format", "xml"], ["xml", "jsonl"]),
    (["--format", "csv", "--json"], ["--json"]),
    (["--format", "log", "--stack"], ["--stack"]),
    (["--address", "0x10:0"], ["0xADDRESS"]),
    (["--address", "0xffffffffffffffff:2"], ["0xADDRESS"]),
    (["--thread", "-1"], ["--thread"]),
    (["--from", "nowhere"], ["nowhere", "memreel info"]),
    (["--format", "csv", "--to", "77:1"], ["77:1"]),
    (["--colour"], ["--colour", "memreel dump --help"]),
])
def test_bad_usage(single: Sample, words: list[str], phrases: list[str]) -> None:
    assert_one_line(memreel("dump", single.trace, *words, status=2), *phrases)
