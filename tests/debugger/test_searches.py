"""stack, calls, print and output."""

from pathlib import Path

import pytest

from debugger_support import ABORTED, PROGRAMS, by_name
from support import answer, assert_one_line, compile_program, line_of, memreel, record, run

VALUES = PROGRAMS / "values.c"
FLOW = PROGRAMS / "flow.cpp"
EACH_PASS = f"values.c:{line_of(VALUES, '// each pass')}"


def texts(trace: Path, *words: str) -> list[list[str]]:
    return [[value["text"] for value in hit["values"]] for hit in answer("print", trace, *words)["hits"]]


def test_every_frame_of_a_crash_has_its_arguments_and_locals(values: Path) -> None:
    fail, check, main = answer("stack", values, "--locals")["threads"][0]["frames"]
    assert (fail["function"], fail["line"]) == ("fail", line_of(VALUES, "// fails"))
    assert by_name(fail["arguments"]) == {"which": "ADDRESS <job>", "code": "27", "why": 'ADDRESS "odd"'}
    assert (check["function"], by_name(check["arguments"])) == ("check", {"total": "21", "colour": "Blue"})
    assert by_name(main["arguments"])["argc"] == "1"
    assert by_name(main["locals"]) == {"pair": "ADDRESS", "ratio": "0.25", "total": "21"}


@pytest.mark.parametrize("epoch_ticks", [50, 1 << 24])
def test_values_outlast_epochs_and_long_loops(values_program: Path, tmp_path: Path, epoch_ticks: int) -> None:
    passes = 200_000 if epoch_ticks > 1000 else 300
    trace = tmp_path / "long.reel"
    said = memreel("record", "-o", trace, "--epoch-ticks", epoch_ticks, "--", "stdbuf", "-o0", values_program, passes,
                   status=ABORTED).stdout
    [printing] = answer("output", trace)["matches"]
    assert printing["text"] == said
    inner, outer = answer("stack", trace, "--at", printing["pos"], "--locals")["threads"][0]["frames"]
    assert by_name(inner["arguments"]) == {"count": str(passes)}
    assert f"sum={by_name(inner['locals'])['onlyPrinted']}\n" == said
    assert by_name(outer["locals"])["ratio"] == "0.5"
    assert texts(trace, EACH_PASS, "index", "--if", "index % 100 == 99", "--limit", "3") == [["99"], ["199"], ["299"]]


def test_print_gives_the_values_at_each_pass(values: Path) -> None:
    assert texts(values, EACH_PASS, "index", "table[3]", "count - index") == [
        [str(index), str(index - 1 if index else 40), str(6 - index)] for index in range(6)]
    assert texts(values, EACH_PASS, "index", "--if", "index > 1 && index != 3", "--limit", "2") == [["2"], ["4"]]
    assert texts(values, "scaled", "value", "factor") == [["3", "7"]]


def test_a_condition_that_cannot_be_decided_is_reported(values: Path) -> None:
    result = memreel("print", values, "fail", "code", "--if", "all->tag == 1")
    assert "the condition needs a value that the trace lacks" in result.stdout and "at 1 of" in result.stderr
    memreel("print", values, "fail", "code", "--if", "all->tag == 1 && code == 0", status=1)


@pytest.mark.parametrize("words, phrase", [
    (["fibonaci", "n"], "did you mean fibonacci"),
    (["value.c:3", "n"], "did you mean values.c"),
    (["values.c:900", "n"], "no code at line 900"),
    (["fail", "code +"], "at its end"),
    (["fail", "code = 1"], "=="),
    (["fail", "(struct Nothing *)which"], "no such type"),
    (["fail", "which->nothing"], "id or name"),
    (["fail", "(" * 5000 + "1" + ")" * 5000], "at most"),
])
def test_bad_questions_get_one_line(values: Path, words: list[str], phrase: str) -> None:
    assert_one_line(memreel("print", values, *words, status=2), phrase)


def test_calls_have_arguments_and_results(values: Path) -> None:
    calls = answer("calls", values, "fibonacci")["calls"]
    assert [(int(call["arguments"][0]["text"]), int(call["result"]["text"])) for call in calls] == [
        (4, 3), (3, 2), (2, 1), (1, 1), (0, 0), (1, 1), (2, 1), (1, 1), (0, 0)]
    assert len(answer("calls", values, "fibonacci", "--if", "n == 2")["calls"]) == 2
    tree = answer("calls", values, "--depth", "2")["calls"]
    assert [(call["depth"], call["function"]) for call in tree] == [
        (0, "main"), (1, "make"), (1, "sumUpTo"), (1, "fibonacci"), (1, "scaled"), (1, "check")]
    assert tree[0]["end"] is None and tree[1]["end"] is not None


def test_calls_that_are_unwound_have_no_result(flow: Path) -> None:
    for function in ("thrower", "jumper"):
        [call] = answer("calls", flow, function)["calls"]
        assert call["unwound"] and call["result"] is None
    assert texts(flow, f"flow.cpp:{line_of(FLOW, '// catches')}", "caught", "kept") == [["7", "1234"]]


def test_passes_of_several_threads_come_in_order(flow: Path) -> None:
    hits = answer("print", flow, f"flow.cpp:{line_of(FLOW, '// works')}", "counter")["hits"]
    assert [hit["values"][0]["text"] for hit in hits] == [str(count) for count in range(21)]
    assert {hit["thread"] for hit in hits} == {2, 3}
    threads = answer("stack", flow, "--at", hits[-1]["pos"])["threads"]
    assert [thread["frames"][0]["function"] for thread in threads[:2]] == ["work", "main"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_output_equals_what_the_program_printed(tmp_path: Path, level: str) -> None:
    source = PROGRAMS / "printing.cpp"
    program = compile_program(source, tmp_path / "printing", level)
    real = run(program)
    trace = record(program)
    lines = answer("output", trace)["matches"]
    for descriptor, text in ((1, real.stdout), (2, real.stderr)):
        assert "".join(line["text"] for line in lines if line["fd"] == descriptor) == text
    for wanted, marker in (("total=41", "// prints the total"), ("answer=42", "// reports")):
        assert [line["line"] for line in answer("output", trace, wanted)["matches"]] == [line_of(source, marker)]
    memreel("output", trace, "not shown", status=1)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_search_stays_with_a_call_that_can_come_back_to_the_place(tmp_path: Path, level: str) -> None:
    source = PROGRAMS / "comes_back.c"
    trace = record(compile_program(source, tmp_path / "program", level))
    assert texts(trace, f"comes_back.c:{line_of(source, '// after setjmp')}", "seen") == [
        ["0"], ["1"], ["2"], ["3"], ["6"]]
    assert texts(trace, f"comes_back.c:{line_of(source, '// after the label')}", "left") == [["3"], ["2"], ["1"]]
    assert texts(trace, "inlined", "turn") == [["0"], ["1"], ["2"], ["3"]]
