"""What `diff` leaves out on request, and what it must not pass."""

import os
import shutil
from pathlib import Path

import pytest

from origins_support import LEVELS, Program
from support import answer, memreel, record


@pytest.fixture(scope="module", params=LEVELS)
def seeded(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Program:
    return Program("seeded.c", request.param, tmp_path_factory.mktemp("seeded"))


def run(seeded: Program, seed: int, secret: int, *arguments: str) -> Path:
    return seeded.record("-".join([str(seed), str(secret), *arguments]), *arguments,
                         variables={"SEED": str(seed), "SECRET": str(secret)})


def line(seeded: Program, label: str) -> str:
    return next(f"seeded.c:{number}" for number, name in seeded.labels.items() if name == label)


def test_a_seed_is_passed_by_a_start_or_by_skips(seeded: Program) -> None:
    first = answer("diff", run(seeded, 1, 0), run(seeded, 4, 1), status=1)["differences"][0]
    assert seeded.label(first) == "seed"
    for words in [["--from", "ready"], ["--from", "work"], ["--skip", "state.seed", "--skip", "probe"],
                  ["--skip", "seed", "--skip", line(seeded, "insert")],
                  ["--skip", line(seeded, "seed"), "--skip", "pro*"]]:
        [first] = answer("diff", run(seeded, 1, 0), run(seeded, 4, 1), *words, status=1)["differences"]
        assert (first["kind"], seeded.label(first)) == ("value", "work"), words
        assert [frame["function"] for frame in first["stack"]] == ["work", "main"]
        for mode in [[], ["--addresses"]]:
            assert answer("diff", run(seeded, 1, 0), run(seeded, 4, 0), *words, *mode)["same"], words


def test_a_skip_hides_only_what_it_names(seeded: Program) -> None:
    result = answer("diff", run(seeded, 1, 0), run(seeded, 4, 0), "--skip", "seed", "--skip", "see", status=1)
    assert result["differences"][0]["function"] == "probe"
    assert result["skipped"]["seed"] > 0 and result["skipped"]["see"] == 0


def test_an_unknown_start_is_refused(seeded: Program) -> None:
    assert "no mark 'redy'" in memreel("diff", run(seeded, 1, 0), run(seeded, 4, 0), "--from", "redy", status=2).stderr


def test_an_index_of_whole_pages_does_not_pass(seeded: Program) -> None:
    result = answer("diff", run(seeded, 0, 1, "pages"), run(seeded, 0, 2, "pages"), "--addresses", status=(1, 2))
    assert not result["same"]
    assert [seeded.label(each) for each in result["differences"] + result["undecided"]] == ["page"]
    assert answer("diff", run(seeded, 0, 1, "pages"), run(seeded, 1, 1, "pages"), "--addresses")["same"]


@pytest.mark.parametrize("mode", [[], ["--addresses"]])
def test_runs_without_accesses_do_not_pass(seeded: Program, tmp_path: Path, mode: list[str]) -> None:
    traces = [record(seeded.path, trace=tmp_path / f"{secret}.reel", flags=["--paused"],
                     variables={"SEED": "1", "SECRET": secret}) for secret in "12"]
    assert "no access was compared" in memreel("diff", *traces, *mode, status=2).stdout


@pytest.mark.parametrize("mode", [[], ["--addresses"]])
def test_runs_with_gaps_do_not_pass(seeded: Program, tmp_path: Path, mode: list[str]) -> None:
    cut = Path(shutil.copy(run(seeded, 1, 0), tmp_path / "cut.reel"))
    os.truncate(cut, cut.stat().st_size - 1)
    result = answer("diff", cut, cut, *mode, status=2)
    assert not result["same"] and result["gaps"]
