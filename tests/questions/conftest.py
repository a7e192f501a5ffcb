import platform
from pathlib import Path

import pytest

from questions_support import build
from support import memreel


@pytest.fixture(scope="session")
def shuffle(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build("shuffle", tmp_path_factory.mktemp("shuffle"))


@pytest.fixture(scope="session")
def story_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build("story", tmp_path_factory.mktemp("story"))


@pytest.fixture(scope="session")
def story(story_program: Path) -> Path:
    trace = story_program.with_suffix(".reel")
    memreel("record", "-o", trace, story_program)
    return trace


@pytest.fixture(scope="session")
def race(tmp_path_factory: pytest.TempPathFactory) -> Path:
    if platform.machine() != "x86_64":
        pytest.skip("race.c takes turns in x86 assembly")
    program = build("race", tmp_path_factory.mktemp("race"))
    memreel("record", "-o", program.with_suffix(".reel"), program)
    return program.with_suffix(".reel")
