import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from confined_support import PROGRAMS
from support import compile_program


@pytest.fixture(scope="session")
def confined(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program(PROGRAMS / "confined.c", tmp_path_factory.mktemp("confined") / "confined", "-lseccomp")


@pytest.fixture(scope="session")
def public_confined() -> Iterator[Path]:
    """Linked statically, in a folder that every user can reach."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield compile_program(PROGRAMS / "confined.c", folder / "confined", "-static", "-lseccomp")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def disturbed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program(PROGRAMS / "disturbed.c", tmp_path_factory.mktemp("disturbed") / "disturbed")


@pytest.fixture
def trace(tmp_path: Path) -> Path:
    return tmp_path / "trace.reel"
