"""`memreel cargo` builds what cargo itself would, whatever its configuration says."""

from pathlib import Path

import pytest

from support import dump, memreel, run

FILES = {
    "Cargo.toml": '[package]\nname = "configured"\nversion = "0.1.0"\nedition = "2021"\n',
    "build.rs": 'fn main() { println!("cargo:rustc-env=SCRIPT={} {}", cfg!(wrapped), cfg!(flag)); }',
    "src/main.rs": 'fn main() { println!("{} {} {}", cfg!(wrapped), cfg!(flag), env!("SCRIPT")); }',
    "tools/wrap.sh": '#!/bin/sh\nexec "$@" --cfg wrapped\n',
}

pytestmark = pytest.mark.usefixtures("rust")


def make_project(folder: Path, configuration: str) -> Path:
    """Returns a folder inside it, since paths in the configuration do not start from the working directory."""
    for name, text in (FILES | {".cargo/config.toml": configuration}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    (folder / "tools/wrap.sh").chmod(0o755)
    return folder / "src"


@pytest.mark.parametrize("configuration, variables, options", [
    ('build.rustc-wrapper = "tools/wrap.sh"', {"RUSTFLAGS": "--cfg flag"}, []),
    ('build.rustc-workspace-wrapper = "./tools/wrap.sh"\nbuild.rustflags = "--cfg flag"', {}, ["--no-deps"]),
    ("""build.rustc-wrapper = "tools/wrap.sh"
        build.rustflags = ["--cfg", "overridden"]
        target.'cfg(all(unix, not(target_os = "macos")))'.rustflags = ["--cfg", "flag"]
        target.'cfg(any(windows))'.rustflags = ["--no-such-flag"]""", {}, ["--no-deps"]),
])
def test_wrappers_and_flags_apply(tmp_path: Path, configuration: str, variables: dict[str, str],
                                  options: list[str]) -> None:
    inside = make_project(tmp_path, configuration)
    assert run("cargo", "run", cwd=inside, variables=variables).stdout == "true true true true\n"
    assert memreel("cargo", *options, "run", cwd=inside, variables=variables).stdout == "true true true true\n"
    assert dump(inside / "trace.reel", "--function", "configured::main")


def test_the_configured_target_is_used(tmp_path: Path) -> None:
    inside = make_project(tmp_path, 'build.target = "wasm32-unknown-unknown"')
    assert "cannot trace code built for wasm32" in memreel("cargo", "run", cwd=inside, status=2).stderr
