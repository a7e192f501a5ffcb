from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sanitized", type=Path, help="the memreel to test, from a build with MEMREEL_SANITIZED_TESTS")
