from collections.abc import Callable
from functools import cache

import pytest

from memory_support import HERE, Program


@pytest.fixture(scope="session")
def program(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Program]:
    @cache
    def build(name: str, *flags: str) -> Program:
        return Program(HERE / "programs" / name, tmp_path_factory.mktemp("program"), *flags)

    return build
