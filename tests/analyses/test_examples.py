"""Each example's fixed build does what memreel advises for the other, and has fewer misses."""

from pathlib import Path

from analysis_support import COMMON_SHAPE, analyse, build
from support import ROOT, line_of, record, run


def both_traces(source: Path, folder: Path, rounds: str) -> list[Path]:
    programs = [build(source, folder / "slow"), build(source, folder / "fixed", "-DFIXED")]
    assert run(programs[0], rounds).stdout == run(programs[1], rounds).stdout
    return [record(program, rounds) for program in programs]


def test_loop_order(tmp_path: Path) -> None:
    source = ROOT / "examples" / "loop-order" / "columns.c"
    slow, fixed = (analyse("cache", trace, *COMMON_SHAPE) for trace in both_traces(source, tmp_path, "1"))
    [advice] = slow["advice"]
    assert (advice["kind"], advice["stride"], advice["line"]) == ("loop_order", 6000, line_of(source, "+= matrix"))
    assert fixed["advice"] == []
    assert fixed["total"]["l1"]["misses"] < slow["total"]["l1"]["misses"] / 5


def test_hot_fields(tmp_path: Path) -> None:
    traces = both_traces(ROOT / "examples" / "hot-fields" / "orders.c", tmp_path, "10")
    slow, fixed = (analyse("layout", trace, *COMMON_SHAPE) for trace in traces)
    suggestion = slow["structs"][0]["suggestion"]
    built = fixed["structs"][0]["fields"]
    assert [field["name"] for field in suggestion["order"]] == [field["name"] for field in built]
    assert abs(suggestion["after"]["l1"] - fixed["total"]["l1_misses"]) < 10
    assert fixed["total"]["l1_misses"] < slow["total"]["l1_misses"] / 2
    assert fixed["structs"][0]["suggestion"] is None
