from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from advice_support import PROGRAMS
from support import compile_program, record


@pytest.fixture(scope="session")
def habit(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str, int], Path]:
    """The trace of one function of habits.c."""
    program = compile_program(PROGRAMS / "habits.c", tmp_path_factory.mktemp("habits") / "habits")
    return cache(lambda name, number: record(program, name, str(number)))
