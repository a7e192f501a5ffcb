
import pytest

from names_support import PROGRAMS, Recording, record_sources
from support import require_llvm


def record_at(request: pytest.FixtureRequest, factory: pytest.TempPathFactory, *names: str) -> Recording:
    level, version = request.param.split()
    require_llvm(int(version))
    # Short epochs put their borders inside functions.
    options = ("--epoch-ticks", "100") if version == "19" else ()
    return record_sources(factory.mktemp("names"), [PROGRAMS / name for name in names], level, options=options,
                          env={"MEMREEL_CLANG": f"clang-{version}"})


@pytest.fixture(scope="session", params=["-O0 22", "-O2 22", "-O0 19", "-O2 19"])
def objects(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Recording:
    return record_at(request, tmp_path_factory, "objects.c", "data.c", "helpers.c")


@pytest.fixture(scope="session", params=["-O0 22", "-O2 22", "-O2 19"])
def classes(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Recording:
    return record_at(request, tmp_path_factory, "classes.cpp")
