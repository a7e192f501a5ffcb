"""However an export ends, it leaves nothing that could be taken for a whole one."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from export_support import accesses, assert_refused, export
from support import MEMREEL, TIMEOUT

FORMATS = ["din", "lackey", "ramulator2", "dramsim3", "callgrind", "dhat", "parquet"]


def contents(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def limit_file_size() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_write_leaves_all_as_it_was(alone: Path, tmp_path: Path, name: str) -> None:
    for _ in ("with no earlier export", "with one"):
        before = contents(tmp_path)
        result = export(alone, name, "-o", tmp_path / "out", status=2, preexec_fn=limit_file_size)
        assert_refused(result, "cannot write", "too large")
        assert contents(tmp_path) == before
        export(alone, name, "-o", tmp_path / "out")


@pytest.mark.parametrize("name", FORMATS)
def test_an_epoch_that_does_not_replay_fails_the_export(alone: Path, damaged: Path, tmp_path: Path, name: str) -> None:
    assert "--skip-damaged" in export(damaged, name, "-o", tmp_path / "out", status=2).stderr
    assert contents(tmp_path) == {}
    result = export(damaged, name, "-o", tmp_path / "out", "--skip-damaged", "--json", status=1)
    summary = json.loads(result.stdout)
    assert "checksum" in result.stderr and not summary["complete"] and (tmp_path / "out").exists()
    assert len(accesses(alone)) / 2 < summary["accesses"] < len(accesses(alone))


def wait_until_it_writes(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + TIMEOUT
    while int(Path(f"/proc/{process.pid}/io").read_text().split("wchar:")[1].split()[0]) < 20_000:
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("name", ["din", "parquet"])
def test_a_signal_leaves_no_export(endless: Path, alone: Path, tmp_path: Path, name: str, number: int) -> None:
    with subprocess.Popen([MEMREEL, "export", endless, "--format", name, "-o", tmp_path / "out"]) as process:
        wait_until_it_writes(process)
        process.send_signal(number)
    assert process.returncode == -number
    left = [path for path in contents(tmp_path) if path.is_file()]
    assert all(path.suffix == ".unfinished" and number == signal.SIGKILL for path in left)
    export(alone, name, "-o", tmp_path / "out")
    assert not list(tmp_path.rglob("*unfinished*"))


@pytest.mark.parametrize("name", FORMATS[:-1])
def test_a_closed_pipe_ends_it_quietly(alone: Path, name: str) -> None:
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        result = subprocess.run([MEMREEL, "export", alone, "--format", name], stdout=pipe, stderr=subprocess.PIPE,
                                timeout=TIMEOUT)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_named_pipe_is_written_in_place_until_its_reader_leaves(endless: Path, tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    command = [MEMREEL, "export", endless, "--format", "din", "-o", tmp_path / "pipe"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        with open(tmp_path / "pipe") as pipe:
            assert pipe.readline().startswith("w ")
        assert process.communicate(timeout=TIMEOUT) == (b"", b"")
    assert process.returncode == 0 and (tmp_path / "pipe").is_fifo()


def test_a_file_gets_what_a_pipe_gets(alone: Path, tmp_path: Path) -> None:
    said = export(alone, "din", "-o", tmp_path / "out").stdout
    assert said.startswith(f"Wrote {len(accesses(alone)):,} accesses to ")
    assert (tmp_path / "out").read_text() == export(alone, "din", "-o", "-").stdout


@pytest.mark.parametrize("name", ["din", "parquet"])
def test_paths_that_cannot_be_written(alone: Path, tmp_path: Path, name: str) -> None:
    assert_refused(export(alone, name, "-o", tmp_path / "absent" / "out", status=None), "No such file")
    (tmp_path / "link").symlink_to(alone)
    assert_refused(export(alone, name, "-o", tmp_path / "link", status=None), "overwrite the trace")
