"""`memreel cargo` on a workspace with a build script, a procedural macro and an outside dependency."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest

from support import LLVM_VERSIONS, Result, dump, memreel

HERE = Path(__file__).resolve().parent


def memreel_in(folder: Path, *words: str, status: int = 0, **variables: str) -> Result:
    return memreel(*words, cwd=folder, status=status, variables=variables)


def writes(folder: Path, *filters: str) -> list[Any]:
    return dump(folder / "trace.reel", "--writes", *filters)


def totals(folder: Path) -> list[int]:
    rows = writes(folder, "--function", "sample::Counter::set", "--file", "lib.rs:12")
    return [int(row["value"], 16) for row in rows]


@pytest.fixture(scope="module")
def project(rust: None, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("rust") / "my work"
    for name in ("project", "outside"):
        shutil.copytree(HERE / name, folder / name)
    (folder / "project" / ".cargo").mkdir()
    (folder / "project" / ".cargo" / "config.toml").write_text('[build]\nrustflags = ["--cfg", "users_flag"]\n')
    return folder / "project"


@pytest.fixture(scope="module")
def bank(rust: None, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return Path(shutil.copytree(HERE.parents[1] / "examples" / "rust", tmp_path_factory.mktemp("example") / "bank",
                                ignore=shutil.ignore_patterns("target")))


@pytest.mark.parametrize("profile", ["dev", "release"])
class TestProfile:
    def test_replay_equals_the_log(self, project: Path, profile: str) -> None:
        assert memreel_in(project, "cargo", "--check", "run", "--profile", profile).stdout == "42 deb00001 true\n"
        log = (project / "memory-traces.log").read_text()
        assert memreel_in(project, "dump", "trace.reel", "--format", "log").stdout == log
        (row,) = [row for row in writes(project, "--function", "outside::stamp") if row["value"] == "0xdeb00001"]
        assert row["line"] == 5 and row["file"].endswith("lib.rs")
        assert json.loads(memreel_in(project, "info", "trace.reel", "--json").stdout)["threads"] == 1
        assert not (project / "target" / "debug").exists()

    def test_threads(self, project: Path, profile: str) -> None:
        memreel_in(project, "cargo", "--check", "run", "--profile", profile, "--", "threads")
        memreel_in(project, "verify", "trace.reel")
        assert totals(project) == list(range(1, 151))

    def test_panics(self, project: Path, profile: str) -> None:
        memreel_in(project, "cargo", "--check", "run", "--profile", profile, "--", "panic", status=101)
        memreel_in(project, "verify", "trace.reel")
        assert totals(project) == [0xd4099ed0, 0xca094700, 0xd4099ed0]
        answer = memreel_in(project, "who", "trace.reel", "sample::COUNTER.total").stdout
        assert "sample::Counter::set" in answer and "<sample::SetsWhenDropped as core::ops::drop::Drop>::drop" in answer

    def test_fields_of_vectors_boxes_tuples_and_enums(self, project: Path, profile: str) -> None:
        memreel_in(project, "cargo", "--check", "run", "--profile", profile, "--", "keep")
        for location, value in [("KEPT.0[5].total", "55"), ("KEPT.0.len", "6"), ("KEPT.1.Some.0.total", "66"),
                                ("KEPT.2.tag", "Square"), ("KEPT.2.Square.side", "7"), ("KEPT.0", "6 elements")]:
            assert re.search(rf"\) = {value}\b", memreel_in(project, "show", "trace.reel", location).stdout)
        names = re.findall(r"\((heap@.*?) = ", memreel_in(project, "dump", "trace.reel", "--file", "lib.rs:12").stdout)
        assert names == ["heap@main.rs:61#2[5].total", "heap@main.rs:64#1.total"]

    def test_who_names_the_function_and_the_field(self, bank: Path, profile: str) -> None:
        assert memreel_in(bank, "cargo", "run", "--profile", profile).stdout == "the fee is 0\n"
        answer = memreel_in(bank, "who", "trace.reel", "bank::LEDGER.fee").stdout
        assert "bank::close_account" in answer and "src/main.rs:17" in answer
        assert "LEDGER.balances[3]" in memreel_in(bank, "dump", "trace.reel", "--function", "close_account").stdout


def test_unit_tests_and_documentation_tests_are_recorded(project: Path) -> None:
    memreel_in(project, "cargo", "--check", "test", "--lib")
    assert totals(project) == [0x7e577e57]
    memreel_in(project, "cargo", "--check", "test", "--doc")
    assert totals(project) == [0xd0c7e570]


def test_changed_settings_take_effect(project: Path) -> None:
    memreel_in(project, "cargo", "--no-deps", "--only", "sample::Counter::*", "--only", "outside::*",
               "run", "--release")
    assert {row["function"] for row in writes(project)} == {"sample::Counter::set"}


def test_build_makes_a_program_to_record_later(bank: Path) -> None:
    (bank / "trace.reel").unlink(missing_ok=True)
    memreel_in(bank, "cargo", "--skip", "bank::main", "build")
    assert not (bank / "trace.reel").exists()
    memreel_in(bank, "record", "--", *map(str, bank.glob("target/memreel/*/debug/bank")))
    functions = {row["function"] for row in writes(bank)}
    assert "bank::close_account" in functions and "bank::main" not in functions


def test_a_failed_build_ends_as_cargo_does(bank: Path) -> None:
    (bank / "trace.reel").write_text("an earlier trace")
    result = memreel_in(bank, "cargo", "run", "--bin", "absent", status=101)
    assert "absent" in result.stderr and "memreel:" not in result.stderr
    assert (bank / "trace.reel").read_text() == "an earlier trace"


@pytest.mark.parametrize("words, message", [
    (["clippy"], "give build, run or test"),
    (["build", "--target", "wasm32-unknown-unknown"], "cannot trace code built for wasm32"),
    (["build"], "could not find `Cargo.toml`"),
])
def test_mistakes_are_explained(rust: None, tmp_path: Path, words: list[str], message: str) -> None:
    assert message in memreel_in(tmp_path, "cargo", *words, status=2).stderr


def test_another_llvm_is_refused_with_both_versions(rust: None, tmp_path: Path) -> None:
    rustc = tmp_path / "rustc"
    rustc.write_text("#!/bin/sh\necho 'rustc 1.75.0\nhost: x86_64-unknown-linux-gnu\n"
                     "release: 1.75.0\nLLVM version: 17.0.6'")
    rustc.chmod(0o755)
    message = f"Rust 1.75.0 uses LLVM 17, but memreel was built for LLVM {LLVM_VERSIONS[0]}"
    assert message in memreel_in(tmp_path, "cargo", "run", status=2, RUSTC=str(rustc)).stderr
    assert message in memreel_in(tmp_path, "doctor", "--compiler", "cargo", status=1, RUSTC=str(rustc)).stdout


def test_the_doctor_tries_rust(rust: None, tmp_path: Path) -> None:
    (check,) = json.loads(memreel_in(tmp_path, "doctor", "--compiler", "cargo", "--json").stdout)["checks"]
    assert (check["language"], check["status"]) == ("Rust", "works")
