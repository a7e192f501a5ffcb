import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import BUILD, run


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--from-clone", action="store_true", help="also build the last commit twice from its git URL")


@pytest.fixture(scope="session")
def area() -> Iterator[Path]:
    """Unlike pytest's own folders, other users may enter this one."""
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="memreel-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
    os.umask(mask)


@pytest.fixture(scope="session")
def prefix(area: Path) -> Path:
    """Moved after installing, to a name with a space."""
    run("cmake", "--install", BUILD, "--prefix", area / "first")
    return (area / "first").rename(area / "my tools")
