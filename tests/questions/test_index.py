"""Whatever has happened to the index, the answer is that of the trace."""

import os
import random
import resource
import stat
from pathlib import Path
from typing import Any

import pytest

from questions_support import Shuffle, ask
from support import compile_program, dump, memreel, record


@pytest.fixture
def sample(shuffle: Path, tmp_path: Path) -> Shuffle:
    return Shuffle(shuffle, tmp_path / "trace.reel", "alone", 1, 440)


def index_of(sample: Shuffle) -> Path:
    return sample.trace.with_suffix(".reel.index")


def who(sample: Shuffle, index: str, **options: Any) -> tuple[str, str]:
    result = memreel("who", sample.trace, sample.whole, "--top", "all", "--index", index, **options)
    return result.stdout, result.stderr


def test_a_short_trace_gets_none(sample: Shuffle) -> None:
    who(sample, "auto")
    assert not index_of(sample).exists()


def test_it_is_private_and_built_once(sample: Shuffle) -> None:
    who(sample, "always", umask=0)
    first = index_of(sample).stat()
    assert stat.S_IMODE(first.st_mode) == stat.S_IMODE(sample.trace.stat().st_mode) == 0o600
    who(sample, "always")
    assert index_of(sample).stat().st_mtime_ns == first.st_mtime_ns
    assert sorted(os.listdir(sample.trace.parent)) == ["trace.reel", "trace.reel.index"]


def test_a_stale_one_is_replaced(shuffle: Path, sample: Shuffle) -> None:
    who(sample, "always")
    stale = index_of(sample).read_bytes()
    again = Shuffle(shuffle, sample.trace, "alone", 2, 440)
    assert who(again, "always") == who(again, "never")
    assert index_of(sample).read_bytes() != stale
    index_of(sample).write_bytes(stale)
    assert who(again, "auto") == who(again, "never")
    assert not index_of(sample).exists()


def test_damage_does_no_harm(sample: Shuffle) -> None:
    expected = who(sample, "always")
    sound = index_of(sample).read_bytes()
    chance = random.Random(1)
    for _ in range(30):
        damaged = bytearray(sound)
        at = chance.randrange(16, len(sound))
        if chance.random() < 0.3:
            del damaged[at - 16:]
        else:
            damaged[at:at + 40] = chance.randbytes(40)
        index_of(sample).write_bytes(damaged)
        assert who(sample, "always") == expected


@pytest.mark.parametrize("obstacle", ["file", "folder", "link"])
def test_what_is_in_the_way_is_left_alone(sample: Shuffle, obstacle: str) -> None:
    notes = index_of(sample) if obstacle == "file" else sample.trace.with_name("notes")
    notes.write_text("my notes")
    if obstacle == "folder":
        index_of(sample).mkdir()
    elif obstacle == "link":
        index_of(sample).symlink_to(notes)
    output, warnings = who(sample, "always")
    assert output == who(sample, "never")[0] and "cannot keep an index" in warnings
    assert notes.read_text() == "my notes"


def test_a_failed_write_leaves_nothing(sample: Shuffle) -> None:
    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    output, warnings = who(sample, "always", preexec_fn=limit_files)
    assert output == who(sample, "never")[0] and "File too large" in warnings
    assert os.listdir(sample.trace.parent) == ["trace.reel"]


@pytest.mark.parametrize("index", ["always", "never"])
def test_a_cut_trace_answers_from_what_is_left_and_says_so(sample: Shuffle, index: str) -> None:
    who(sample, "always")
    os.truncate(sample.trace, sample.trace.stat().st_size * 9 // 10)
    answer = ask("who", sample.trace, sample.whole, "--index", index)
    assert answer["pos"] == dump(sample.trace, "--writes", "--address", sample.whole)[-1]["pos"]
    assert "the trace lacks what thread 1 did" in answer["gaps"][0]
    assert ask("who", sample.trace, sample.whole, "--index", index, "--at", answer["pos"])["gaps"] == []


@pytest.mark.parametrize("index", ["always", "never"])
def test_a_damaged_epoch_is_named_if_it_could_matter(sample: Shuffle, index: str) -> None:
    whole = ask("who", sample.trace, sample.whole)
    damaged = bytearray(sample.trace.read_bytes())
    damaged[len(damaged) * 9 // 10] ^= 0xff
    sample.trace.write_bytes(damaged)
    assert len(dump(sample.trace, "--no-names")) < len(sample.accesses)
    for command in ("who", "show", "history"):
        assert ask(command, sample.trace, sample.whole, "--index", index)["gaps"]
    assert ask("who", sample.trace, sample.whole, "--index", index, "--at", whole["pos"])["gaps"] == []


def test_it_shows_no_value_without_its_trace(tmp_path: Path) -> None:
    """Random bytes do not compress, so they would stand in the file as they are."""
    source = tmp_path / "secret.c"
    secret = random.Random(1).randbytes(32)
    source.write_text(f"volatile unsigned char secret[] = {{{', '.join(map(str, secret))}}}, sink;\n"
                      "int main(void) { for (int i = 0; i < 32; ++i) sink = secret[i]; }\n")
    trace = record(compile_program(source, tmp_path / "secret"))
    assert ask("show", trace, "secret", "--index", "always")["bytes"] == secret.hex()
    assert secret[:8] not in trace.with_suffix(".reel.index").read_bytes()
