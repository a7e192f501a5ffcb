import os
import sys
from pathlib import Path

import pytest

from export_support import HERE
from support import compile_program, record

sys.path.append(str(HERE.parent / "report"))  # for its browser

CHECKED_ON_OPEN_BYTES = 128 << 20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--spark", action="store_true", help="also run the Spark job, which takes about a minute")


def build(source: Path, folder: Path, level: str) -> Path:
    return compile_program(source, folder / source.stem, level, "-w")


def record_as(program: Path, name: str, *words: str) -> Path:
    return record(program, *words, trace=program.with_name(f"{name}.reel"), flags=["--epoch-ticks", "1500"])


@pytest.fixture(scope="session")
def orders(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(HERE / "programs" / "orders.c", tmp_path_factory.mktemp("orders"), "-O2")


@pytest.fixture(scope="session")
def alone(orders: Path) -> Path:
    return record_as(orders, "alone")


@pytest.fixture(scope="session")
def threaded(orders: Path) -> Path:
    return record_as(orders, "threaded", "threads")


@pytest.fixture(scope="session")
def forked(orders: Path) -> Path:
    return record_as(orders, "forked", "fork")


@pytest.fixture(scope="session")
def unoptimised(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return record_as(build(HERE / "programs" / "orders.c", tmp_path_factory.mktemp("plain"), "-O0"), "plain", "threads")


@pytest.fixture(scope="session")
def paced(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return record_as(build(HERE / "programs" / "paced.ll", tmp_path_factory.mktemp("paced"), "-O0"), "paced")


@pytest.fixture(scope="session")
def endless(tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = build(HERE / "programs" / "endless.c", tmp_path_factory.mktemp("endless"), "-O2")
    return record(program, flags=["--epoch-ticks", "3000000"])


@pytest.fixture(scope="session")
def many_fields(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Writes N to the field Wide.fN, for 300 fields."""
    source = tmp_path_factory.mktemp("wide") / "wide.c"
    fields = "".join(f"long f{number};" for number in range(300))
    writes = "".join(f"wide.f{number} = {number};" for number in range(300))
    source.write_text(f"struct Wide {{ {fields} }} wide; int main(void) {{ {writes} }}")
    return record_as(build(source, source.parent, "-O0"), "wide")


@pytest.fixture(scope="session")
def damaged(alone: Path) -> Path:
    """One of its late epochs does not replay. The file is too large for opening it to find that out."""
    data = bytearray(alone.read_bytes())
    data[data.index(b"\xc5chk\x05\x00", len(data) // 2) + 80] ^= 1
    trace = alone.with_name("damaged.reel")
    trace.write_bytes(data)
    os.truncate(trace, CHECKED_ON_OPEN_BYTES + 1)
    return trace
