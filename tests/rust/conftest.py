import os
import re
import shutil
from pathlib import Path

import pytest

from support import CONDA_TOOLS, LLVM_VERSIONS, run


@pytest.fixture(scope="session")
def rust() -> None:
    """Finds a Rust that fits on the PATH, or else the one from `scripts/install-conda-tools rust`."""
    for rustc in filter(None, [shutil.which("rustc"), *map(str, CONDA_TOOLS.glob("rust-*/bin/rustc"))]):
        about = run(rustc, "-vV", status=None).stdout
        version = re.search(r"LLVM version: (\d+)", about)
        if version and int(version[1]) in LLVM_VERSIONS:
            os.environ["PATH"] = f"{Path(rustc).parent}:{os.environ['PATH']}"
            return
    pytest.skip("no Rust with a supported LLVM; run scripts/install-conda-tools rust")
