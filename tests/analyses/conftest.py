from pathlib import Path

import pytest

from analysis_support import PROGRAMS, build
from support import record


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("analyses")


@pytest.fixture(scope="session")
def walks(folder: Path) -> Path:
    return record(build(PROGRAMS / "walks.c", folder / "walks"))


@pytest.fixture(scope="session")
def random_program(folder: Path) -> Path:
    return build(PROGRAMS / "random.c", folder / "random")


@pytest.fixture(scope="session")
def classes(folder: Path) -> Path:
    return record(build(PROGRAMS / "classes.cpp", folder / "classes", "-O0"))
