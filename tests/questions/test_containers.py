"""`show` follows vectors and strings, but only where their pointers can be trusted."""

from pathlib import Path

import pytest

from questions_support import ask, build
from support import memreel


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def trace(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("containers")
    memreel("record", "-o", folder / "trace.reel", build("containers", folder, request.param, "-std=c++17"))
    return folder / "trace.reel"


def shown(trace: Path, location: str) -> str:
    return memreel("show", trace, location).stdout.split(") = ", 1)[1]


def test_nested_containers_are_shown_by_their_elements(trace: Path) -> None:
    assert shown(trace, "team").splitlines() == [
        "{",
        '  name = "short"',
        "  members = 2 elements: {",
        '    [0] = "Ada"',
        '    [1] = "a name that is too long to lie inside"',
        "  }",
        "  scores = 3 elements: {7, 8, 9}",
        "  none = {}",
        "}",
    ]


def test_json_has_both_the_fields_and_the_contents(trace: Path) -> None:
    scores = ask("show", trace, "team.scores")
    assert [(each["name"], each["text"]) for each in scores["contents"]["elements"]] == [
        ("team.scores[0]", "7"), ("team.scores[1]", "8"), ("team.scores[2]", "9")]
    assert scores["contents"]["addr"] == ask("show", trace, "team.scores[0]")["addr"] and scores["fields"]


def test_a_released_block_is_marked(trace: Path) -> None:
    assert shown(trace, "dangling").startswith('"xxx" (released at 1:')


def test_a_local_is_shown_as_its_function_left_it(trace: Path) -> None:
    assert [each["text"] for each in ask("show", trace, "local::numbers")["contents"]["elements"]] == ["4", "5"]


@pytest.mark.parametrize("location", ["stale", "tooLong"])
def test_a_pointer_that_does_not_fit_is_not_followed(trace: Path, location: str) -> None:
    assert "contents" not in ask("show", trace, location)
    assert "_M_len = " in shown(trace, location)


def test_only_so_many_are_followed(trace: Path) -> None:
    followed = ["contents" in each for each in ask("show", trace, "many")["contents"]["elements"]]
    assert followed == [True] * 31 + [False] * 9
