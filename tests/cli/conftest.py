from pathlib import Path

import pytest

from cli_support import HERE
from support import compile_program


@pytest.fixture(scope="session")
def steps(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program(HERE / "programs" / "steps.c", tmp_path_factory.mktemp("steps") / "steps")


@pytest.fixture
def trace(tmp_path: Path) -> Path:
    return tmp_path / "trace.reel"
