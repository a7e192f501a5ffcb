"""Each faulty scenario gives its one error, at its marked lines, and each correct one gives none."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from scenarios import PROGRAMS, build, check, lines_of, marked_lines, related
from support import line_of, record

SOURCES = ["pthreads.c", "standard_library.cpp", "openmp.c"]
WITH_OWN_TEST = {"speculated", "through_pipe", "deadlock"}
FAULTY = [(source, name) for source in SOURCES for name in marked_lines(PROGRAMS / source)]
CORRECT = [(source, name) for source in SOURCES
           for name in re.findall(r"SCENARIO\((\w+)\)", (PROGRAMS / source).read_text()) if name not in WITH_OWN_TEST]
PTHREADS = PROGRAMS / "pthreads.c"

Programs = Callable[[str], Path]


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def programs(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Programs:
    folder = tmp_path_factory.mktemp("scenarios")
    return functools.cache(lambda source: build(source, request.param, folder))


@pytest.mark.parametrize("source, name", FAULTY)
def test_faulty(programs: Programs, source: str, name: str) -> None:
    kind, lines = marked_lines(PROGRAMS / source)[name]
    found = check(record(programs(source), name, "faulty"), status=1)
    assert [(error["kind"], lines_of(error)) for error in found["errors"]] == [(kind, lines)]
    assert found["gaps"] == []


@pytest.mark.parametrize("source, name", CORRECT)
def test_correct(programs: Programs, source: str, name: str) -> None:
    found = check(record(programs(source), name, "fixed"), status=0)
    assert (found["errors"], found["possible"], found["gaps"]) == ([], [], [])


@pytest.mark.parametrize("source, name", [("pthreads.c", "barrier"), ("standard_library.cpp", "busy_queue"),
                                          ("openmp.c", "many_tasks")])
def test_short_epochs_change_nothing(programs: Programs, source: str, name: str) -> None:
    found = check(record(programs(source), name, "fixed", flags=["--epoch-ticks", 200]), status=0)
    assert (found["errors"], found["possible"]) == ([], [])


def test_a_race_has_both_stacks_and_the_locks_held(programs: Programs) -> None:
    [race] = check(record(programs("pthreads.c"), "mutex", "faulty"), status=1)["errors"]
    [earlier] = related(race, "earlier_access")
    assert race["place"]["name"] == "data"
    assert race["thread"] != earlier["thread"]
    for access, role, which in [(race, "held_lock", "second"), (earlier, "earlier_held_lock", "first")]:
        assert [frame["function"] for frame in access["stack"]] == ["deposit", f"deposit_{which}"]
        assert access["stack"][1]["line"] == line_of(PTHREADS, f"the {which} deposit")
        assert [(lock["place"]["name"], lock["line"], lock["thread"]) for lock in related(race, role)] == [
            (f"{which}_lock", line_of(PTHREADS, f"takes the {which} lock"), access["thread"])]
    assert [spawn["function"] for spawn in related(race, "spawn")] == ["start", "start"]


def test_loads_that_the_optimiser_adds_are_no_error(programs: Programs) -> None:
    program = programs("pthreads.c")
    found = check(record(program, "speculated", "fixed"), status=0)
    assert bool(found["possible"]) == program.name.endswith("-O2")
    assert all("optimiser" in race["doubt"] for race in found["possible"])


def test_what_untraced_code_may_have_ordered_is_only_possible(programs: Programs) -> None:
    [race] = check(record(programs("pthreads.c"), "through_pipe", "fixed"), status=0)["possible"]
    assert "untraced code" in race["doubt"]


def test_threads_that_never_get_their_locks(programs: Programs) -> None:
    [cycle] = check(record(programs("pthreads.c"), "deadlock", "faulty"), status=1)["errors"]
    assert (cycle["kind"], lines_of(cycle)) == ("lock_order", {line_of(PTHREADS, "// hangs")})
    assert "have deadlocked" in cycle["description"]


def test_a_trace_of_only_the_end_invents_nothing(programs: Programs) -> None:
    flags = ["--last", "4K", "--epoch-ticks", "200"]
    found = check(record(programs("standard_library.cpp"), "busy_queue", "fixed", flags=flags), status=0)
    assert found["errors"] == []
    assert found["gaps"]
