"""tests/file tries every byte and bit of a container. These try some, through replay and the commands."""

import os
import random
from pathlib import Path

import pytest

from cli_support import info
from support import assert_one_line, memreel

FILE_HEADER_BYTES = 32
CHECKED_ON_OPEN_BYTES = 128 << 20


@pytest.mark.parametrize("command", ["info", "dump", "verify"])
def test_what_is_not_a_trace(tmp_path: Path, command: str) -> None:
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("[Read] Read value 0x2a from address 0x7ffd5c1e0a4c\n")
    os.mkfifo(tmp_path / "pipe")
    for name in ("empty", "text", "pipe", "absent", "."):
        assert_one_line(memreel(command, name, status=2, cwd=tmp_path), name, "memreel record")


def record_sample(steps: Path, trace: Path, *words: str) -> tuple[bytes, list[str]]:
    memreel("record", "-o", trace, "--epoch-ticks", "300", steps, *words, status=None)
    return trace.read_bytes(), memreel("dump", trace).stdout.splitlines()


def flipped(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1:]


@pytest.mark.parametrize("words", [["scatter=500", "count=500", "crash=8"], ["four-threads=100", "churn=100"]])
def test_damage_gives_a_warning_and_no_wrong_access(steps: Path, trace: Path, words: list[str]) -> None:
    data, truth = record_sample(steps, trace, *words)
    places = random.Random(1).sample(range(FILE_HEADER_BYTES, len(data)), 30)
    places += range(len(data) - 400, len(data), 40)
    most = 0
    for damaged in [data[:at] for at in places] + [flipped(data, at) for at in places]:
        trace.unlink()
        trace.write_bytes(damaged)
        result = memreel("dump", trace, status=None)
        assert result.returncode in (0, 1) and "warning" in result.stderr
        assert set(result.stdout.splitlines()) <= set(truth)
        most = max(most, len(result.stdout.splitlines()))
        memreel("verify", trace, status=1)
    assert most == len(truth)


@pytest.mark.parametrize("words", [["scatter=20000"], ["four-threads=10", "scatter=20000"]])
def test_damage_that_shows_only_in_replay_costs_one_epoch(steps: Path, trace: Path, words: list[str]) -> None:
    data, truth = record_sample(steps, trace, *words)
    in_a_log = data.index(b"\xc5chk\x05\x00", len(data) // 2) + 80
    trace.write_bytes(flipped(data, in_a_log))
    os.truncate(trace, CHECKED_ON_OPEN_BYTES + 1)
    result = memreel("dump", trace, status=1)
    lines = result.stdout.splitlines()
    assert "checksum" in result.stderr
    assert set(lines) < set(truth) and len(truth) - 300 < len(set(lines)) == len(lines)
    assert len(info(trace)["failures"]) == 1
