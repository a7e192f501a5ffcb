
import pytest

from names_support import PROGRAMS, Recording, record_sources
from support import LLVM_VERSIONS, OLDER_LLVM, require_llvm


def record_at(request: pytest.FixtureRequest, factory: pytest.TempPathFactory, *names: str) -> Recording:
    level, age = request.param.split()
    version = OLDER_LLVM if age == "older" else LLVM_VERSIONS[0]
    require_llvm(version)
    # Short epochs put their borders inside functions.
    options = ("--epoch-ticks", "100") if age == "older" else ()
    return record_sources(factory.mktemp("names"), [PROGRAMS / name for name in names], level, options=options,
                          env={"MEMREEL_CLANG": f"clang-{version}"})


@pytest.fixture(scope="session", params=["-O0 newest", "-O2 newest", "-O0 older", "-O2 older"])
def objects(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Recording:
    return record_at(request, tmp_path_factory, "objects.c", "data.c", "helpers.c")


@pytest.fixture(scope="session", params=["-O0 newest", "-O2 newest", "-O2 older"])
def classes(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Recording:
    return record_at(request, tmp_path_factory, "classes.cpp")
