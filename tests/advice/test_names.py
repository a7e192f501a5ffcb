"""Rows have names that tell them apart."""

from pathlib import Path

import pytest

from advice_support import PROGRAMS
from support import answer, compile_program, compiler_for, line_of, memreel, record, run

NAMES = PROGRAMS / "names.cpp"


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def names(tmp_path_factory: pytest.TempPathFactory, request: pytest.FixtureRequest) -> Path:
    return record(compile_program(NAMES, tmp_path_factory.mktemp("names") / "names", request.param))


@pytest.fixture(scope="module")
def regions(tmp_path_factory: pytest.TempPathFactory) -> Path:
    program, source = tmp_path_factory.mktemp("regions") / "regions", PROGRAMS / "regions.cpp"
    compile_program(source, program.with_suffix(".o"), "-fopenmp", "-c")
    run(compiler_for(source), program.with_suffix(".o"), "-l:libomp.so.5", "-o", program)
    return record(program, variables={"OMP_WAIT_POLICY": "passive"})


def test_blocks_are_named_after_their_variables(names: Path) -> None:
    rows = answer("top", names, "--by", "object", "--top", "all")["rows"]
    lines = {row.get("variable"): row["line"] for row in rows if row["object_kind"] == "heap"}
    for variable in ("heights", "widths", "masses", "charges"):
        assert lines[variable] == line_of(NAMES, variable)


def test_alloc_fn_covers_other_wrappers(names: Path) -> None:
    def lines(*words: str) -> set[int]:
        rows = answer("top", names, "--by", "object", "--top", "all", *words)["rows"]
        return {row["line"] for row in rows if row["object_kind"] == "heap"}

    callers = {line_of(NAMES, "// left"), line_of(NAMES, "// right")}
    assert not callers & lines()
    assert callers <= lines("--alloc-fn", "*provid?")


def test_rows_keep_the_template_arguments_that_differ(names: Path) -> None:
    rows = [row for row in memreel("top", names, "--by", "function", "--top", "all").stdout.splitlines()
            if "total<" in row]
    assert sorted(row[row.index("total<"):].replace(" ", "") for row in rows) == \
        ["total<std::set<...>>", "total<std::unordered_set<...>>"]


def test_a_parallel_region_belongs_to_its_function(regions: Path) -> None:
    whole = answer("top", regions, "--by", "function")
    assert whole["rows"][0]["function"] == "grid::smooth (parallel region)"
    assert answer("top", regions, "--function", "smooth")["total"]["accesses"] >= whole["rows"][0]["accesses"]


def test_workers_have_the_stack_of_the_thread_that_began_the_region(regions: Path) -> None:
    rows = answer("top", regions, "--by", "stack", "--top", "all")["rows"]
    [loop] = [row for row in rows if row["line"] == line_of(PROGRAMS / "regions.cpp", "after[i]")]
    assert loop["stack"][-1]["function"] == "main"


def test_openmp_gives_no_advice_about_its_own_blocks_and_no_line_zero(regions: Path, tmp_path: Path) -> None:
    assert answer("heap", regions)["advice"] == []
    assert "regions.cpp:0" not in memreel("report", regions, "-o", tmp_path / "page.html").stdout
