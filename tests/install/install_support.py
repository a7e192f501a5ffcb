"""What a user does with an installed memreel."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from support import run

HERE = Path(__file__).resolve().parent


def as_newcomer(prefix: Path, home: Path) -> dict[str, Any]:
    """Options for `run`: a user who is not root, with nothing but the system and the prefix on the PATH."""
    home.mkdir(exist_ok=True)
    options: dict[str, Any] = {"cwd": home, "env": {"PATH": f"{prefix / 'bin'}:/usr/bin:/bin", "HOME": str(home)}}
    if os.geteuid() == 0:
        shutil.chown(home, "nobody")
        options |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
    return options


def assert_answers_who(prefix: Path, home: Path, *flags: str) -> None:
    newcomer = as_newcomer(prefix, home)
    shutil.copy(HERE / "stock.c", home)
    run("memreel-cc", "-O2", *flags, "stock.c", "-o", "stock", **newcomer)
    run("memreel", "record", "--", "./stock", **newcomer)
    answer = run("memreel", "who", "trace.reel", "stock.apples", **newcomer).stdout
    assert "sell" in answer and "stock.c:8" in answer and "42" in answer
    assert (home / "trace.reel").stat().st_uid != 0
    assert Path(run("memreel", "path", "tracer", **newcomer).stdout.strip()).is_relative_to(prefix)


def counts_written(memreel: Path, program: Path) -> list[int]:
    """The last digit of each value 0x570N that a recording of the sample project shows as written."""
    trace = program.with_suffix(".reel")
    run(memreel, "record", "-o", trace, "--", program)
    lines = run(memreel, "dump", trace, "--json", "--writes").stdout.splitlines()
    values = [json.loads(line)["value"] for line in lines]
    return [int(value[-1]) for value in values if value[:-1] == "0x570"]


def install_package(package: Path, root: Path) -> Path:
    """Has dpkg install into `root`, and check the dependencies against a copy of this system's list of packages."""
    database = root / "var" / "lib" / "dpkg"
    (database / "updates").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    run("dpkg", f"--root={root}", "--force-not-root", "--force-bad-path", "--log=/dev/null", "--no-triggers",
        "--path-include=*", "--install", package)
    return root / "usr"
