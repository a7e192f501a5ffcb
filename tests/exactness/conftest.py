import pytest

from check_mode import LLVM
from support import require_llvm


@pytest.fixture(scope="session", autouse=True)
def compiler() -> None:
    require_llvm(LLVM)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--seed", type=int, default=1, help="of generated operations, and of the first random program")
    parser.addoption("--vectors", type=int, default=2, help="how many vector types to try with each operation")
    parser.addoption("--csmith", type=int, default=24, help="how many csmith programs to try")
    parser.addoption("--unwinding", type=int, default=5, help="how many programs with exceptions to try")
    parser.addoption("--all-benchmarks", action="store_true", help="try every benchmark program at every level")
