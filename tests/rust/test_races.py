"""`memreel errors` follows the synchronisation of Rust's standard library."""

import shutil
from pathlib import Path

import pytest

from support import answer, line_of, memreel


@pytest.mark.usefixtures("rust")
@pytest.mark.parametrize("profile", ["dev", "release"])
def test_only_the_relaxed_flag_races(profile: str, tmp_path: Path) -> None:
    project = Path(shutil.copytree(Path(__file__).with_name("threads"), tmp_path / "threads"))
    check = ["errors", str(project / "trace.reel"), "--kind", "race,lock_order"]
    memreel("cargo", "run", "-q", "--profile", profile, cwd=project)
    found = answer(*check)
    assert (found["errors"], found["possible"]) == ([], [])

    memreel("cargo", "run", "-q", "--profile", profile, "--", "faulty", cwd=project)
    [race] = answer(*check, status=1)["errors"]
    [earlier] = [moment for moment in race["related"] if moment["role"] == "earlier_access"]
    source = project / "src" / "main.rs"
    assert (earlier["line"], race["line"]) == (line_of(source, "MESSAGE = 42"), line_of(source, "let received"))
