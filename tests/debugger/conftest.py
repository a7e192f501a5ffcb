from pathlib import Path

import pytest

from debugger_support import ABORTED, PROGRAMS
from support import compile_program, record


@pytest.fixture(scope="session", params=["-O0", "-O2"])
def values_program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program(PROGRAMS / "values.c", tmp_path_factory.mktemp("values") / "values", request.param)


@pytest.fixture(scope="session")
def values(values_program: Path) -> Path:
    return record(values_program, status=ABORTED)


@pytest.fixture(scope="session", params=["-O0", "-O2"])
def flow_program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program(PROGRAMS / "flow.cpp", tmp_path_factory.mktemp("flow") / "flow", request.param)


@pytest.fixture(scope="session")
def flow(flow_program: Path) -> Path:
    return record(flow_program)
