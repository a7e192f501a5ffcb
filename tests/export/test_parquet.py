"""DuckDB reads the datasets, with the queries that memreel ships."""

import re
import subprocess
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any

import pytest

from export_support import SMALL_CACHE, assert_refused, cached_dump, duckdb, export, sql
from support import MEMREEL, ROOT, TIMEOUT, answer

IN_ORDER = "ORDER BY stamp, stream, tick"
KEYS_OF_DUMP = "pid thread kind addr size value function file line column atomic library uncertain".split()


@pytest.fixture(scope="module")
def dataset(unoptimised: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write(unoptimised, tmp_path_factory.mktemp("whole") / "a [data] set")


def write(trace: Path, folder: Path, *words: str) -> Path:
    export(trace, "parquet", "-o", folder, *words)
    return folder


def assert_same_as_dump(folder: Path, expected: list[Any]) -> None:
    rows = sql(folder, "SELECT * REPLACE (hex(wide_value) AS wide_value) FROM accesses LEFT JOIN sites USING (site_id)")
    for row in rows:
        wide = row["wide_value"]
        assert (wide is None) == (row["size"] <= 8) != (row["value"] is None)
        assert row["is_write"] == (row["kind"] == "write")
        number = row["value"] % 2**64 if wide is None else int.from_bytes(bytes.fromhex(wide), "little")
        row |= {"pos": f"{row['stream']}:{row['tick']}", "addr": hex(row["addr"]), "value": hex(number),
                "file": row["file"].replace("\\x0a", "\n"), "line": row["line"] or 0, "column": row["column"] or 0}
    by_position = {row["pos"]: row for row in rows}
    assert len(rows) == len(expected)
    assert [[by_position[each["pos"]][key] for key in KEYS_OF_DUMP] for each in expected] == \
        [[each.get(key, False) for key in KEYS_OF_DUMP] for each in expected]


def test_every_access_joins_its_site_and_equals_dump(unoptimised: Path, dataset: Path) -> None:
    assert_same_as_dump(dataset, cached_dump(unoptimised))


@pytest.mark.parametrize("filters", [("--function", "place", "--writes"), ("--from", "close"), ("--thread", "3"),
                                     ("--file", "orders.c:50"), ("--address", "served")])
def test_filters(threaded: Path, tmp_path: Path, filters: tuple[str, ...]) -> None:
    assert_same_as_dump(write(threaded, tmp_path, *filters), cached_dump(threaded, *filters))


def test_many_row_groups_and_their_statistics(endless: Path, tmp_path: Path) -> None:
    write(endless, tmp_path, "--from", "1:3500000", "--to", "1:7500000", "--file", "endless.c:14")
    [groups] = sql(tmp_path, "SELECT max(row_group_id) AS last FROM parquet_metadata('accesses/*/*.parquet')")
    assert groups["last"] > 0
    [whole] = sql(tmp_path, "SELECT count(*) AS rows, count_if(value = 999999) AS ends FROM accesses")
    assert 3_999_900 < whole["rows"] < 4_000_000 and whole["ends"] == 4
    for start in (3_600_000, 4_700_000, 7_400_000):
        expected = cached_dump(endless, "--from", f"1:{start}", "--to", f"1:{start + 2}")
        where = f"tick BETWEEN {start} AND {start + 2} AND thread = 1 AND addr = {int(expected[0]['addr'], 16)}"
        assert [hex(row["value"]) for row in sql(tmp_path, f"SELECT value FROM accesses WHERE {where} {IN_ORDER}")] == \
            [each["value"] for each in expected]


def test_more_fields_than_a_byte_can_number(many_fields: Path, tmp_path: Path) -> None:
    rows = sql(write(many_fields, tmp_path), f"SELECT field, value FROM accesses WHERE field NOT NULL {IN_ORDER}")
    assert rows == [{"field": f"Wide.f{number}", "value": number} for number in range(300)]


def test_the_schema_is_the_documented_one(dataset: Path) -> None:
    manual = (ROOT / "docs" / "export.md").read_text()
    for table in ("accesses", "sites", "objects", "stacks", "blocks"):
        section = manual.split(f"### `{table}")[1].split("\n#")[0]
        documented = [(name, kind) for names, kind in re.findall(r"^\| (`.*?`) \| (\w+) \|", section, re.MULTILINE)
                      for name in re.findall(r"`(\w+)`", names)]
        columns = sql(dataset, f"FROM (DESCRIBE {table})")
        assert [(row["column_name"], row["column_type"]) for row in columns] == documented


def test_hot_objects_and_fields_are_those_of_top(unoptimised: Path, dataset: Path) -> None:
    def top(by: str) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for row in answer("top", unoptimised, "--by", by, "--top", "all")["rows"]:
            counts[row[by] and row[by].replace("\n", "\\x0a")] += row["accesses"]
        return counts

    objects = sql(dataset, "FROM hot_objects")
    assert {row["name"]: row["accesses"] for row in objects} == top("object")
    assert {"name": "cells", "kind": "global", "accesses": 16384, "writes": 8192, "bytes": 65536} in objects
    assert {row["kind"] for row in objects} >= {"global", "stack", "heap"}
    fields = {row["field"]: row["accesses"] for row in sql(dataset, "FROM hot_fields")}
    assert fields == {name: count for name, count in top("field").items() if name and name.startswith("Order.")}
    assert fields["Order.price"] == 300


def test_every_object_joins_and_blocks_are_told_apart(dataset: Path) -> None:
    assert sql(dataset, "FROM accesses ANTI JOIN objects USING (object_id)") == []
    blocks = sql(dataset, "SELECT block, value, addr - object_addr AS at FROM accesses "
                          f"WHERE field = 'Order.price' AND is_write {IN_ORDER}")
    assert blocks == [{"block": number, "value": number, "at": 0} for number in range(1, 101)]


def test_blocks_have_their_sizes_and_lifetimes(dataset: Path) -> None:
    [found] = sql(dataset, """SELECT count(*) AS rows,
                                     count_if(a.addr + a.size <= b.addr + b.size AND a.object_addr = b.addr
                                              AND born_tick <= tick AND tick <= coalesce(freed_tick, tick)) AS inside
                              FROM accesses a JOIN blocks b USING (object_id, block) WHERE field = 'Order.price'""")
    assert found == {"rows": 300, "inside": 300}


def test_stacks_are_those_of_top(unoptimised: Path, dataset: Path) -> None:
    calls = {row["stack_id"]: row for row in sql(dataset, "FROM stacks")}

    def callers(call: int) -> list[tuple[str, int]]:
        return [(calls[call]["function"], calls[call]["line"]), *callers(calls[call]["caller_id"])] if call else []

    rows = sql(dataset, "SELECT stack_id, count(*) AS count FROM accesses JOIN sites USING (site_id) "
                        "WHERE outer_function = 'place' GROUP BY stack_id")
    expected: Counter[tuple[Any, ...]] = Counter()
    for row in answer("top", unoptimised, "--by", "stack", "--top", "all", "--innermost")["rows"]:
        if row["function"] == "place":
            expected[tuple((frame["function"], frame["line"]) for frame in row["stack"][1:])] += row["accesses"]
    assert {tuple(callers(row["stack_id"])): row["count"] for row in rows} == expected != {}


def test_the_other_queries(unoptimised: Path, dataset: Path) -> None:
    hottest = answer("top", unoptimised)["rows"][0]
    assert sql(dataset, "SELECT line, accesses FROM hot_lines LIMIT 1") == \
        [{"line": hottest["line"], "accesses": hottest["accesses"]}]
    assert any("served" in row["objects"] and row["threads"] >= 3 for row in sql(dataset, "FROM shared_lines"))
    writes = [each for each in cached_dump(unoptimised, "--function", "serve", "--writes") if each["value"] == hex(150)]
    found = sql(dataset, f"FROM writes_to('{writes[0]['addr']}')")
    assert [row["value"] for row in found] == list(range(150, 0, -1)) and found[0]["pos"] == writes[0]["pos"]


def test_instructions_count_from_the_access_before(paced: Path, alone: Path, tmp_path: Path) -> None:
    def steps(trace: Path, *words: str, where: str = "true") -> list[int]:
        query = f"SELECT instructions FROM accesses WHERE {where} {IN_ORDER}"
        return [row["instructions"] for row in sql(write(trace, tmp_path, *words), query)]

    assert steps(paced) == [2, 4, 1]
    assert steps(alone, "--writes") == steps(alone, where="is_write")
    behind_a_cache = ("--after-cache", *SMALL_CACHE, "--function", "sweep")
    cycles = [int(line.split()[2]) for line in export(alone, "dramsim3", *behind_a_cache).stdout.splitlines()]
    assert list(accumulate(steps(alone, *behind_a_cache))) == cycles


def test_after_cache_has_the_totals_of_the_cache_command(alone: Path, tmp_path: Path) -> None:
    total = answer("cache", alone, *SMALL_CACHE)["total"]
    query = ("SELECT count(*) AS lines FROM accesses WHERE size = 64 AND addr % 64 = 0 "
             "GROUP BY is_write ORDER BY is_write")
    assert sql(write(alone, tmp_path, "--after-cache", *SMALL_CACHE), query) == \
        [{"lines": total["ll"]["misses"]}, {"lines": total["write_backs"]}]


@pytest.mark.parametrize("count", [2, 7])
def test_shards_written_at_once_equal_the_whole(unoptimised: Path, dataset: Path, tmp_path: Path, count: int) -> None:
    command = [MEMREEL, "export", unoptimised, "--format", "parquet", "-o", tmp_path / "shards", "--shard"]
    shards = [subprocess.Popen([*command, f"{number}/{count}"], stdout=subprocess.DEVNULL)
              for number in range(1, count + 1)]
    assert [shard.wait(TIMEOUT) for shard in shards] == [0] * count
    write(unoptimised, tmp_path / "shards", "--shard", f"2/{count}")  # as a task that is tried again
    digest = "SELECT count(*), md5(string_agg(each::VARCHAR, ' ' ORDER BY each::VARCHAR)) FROM {} each"
    for table in ("accesses", "sites", "objects"):
        assert sql(tmp_path / "shards", digest.format(table)) == sql(dataset, digest.format(table))


def test_the_queries_refuse_a_dataset_that_lacks_a_shard(alone: Path, tmp_path: Path) -> None:
    write(alone, tmp_path, "--shard", "1/2")
    assert "lacks 1 of its shards" in duckdb(tmp_path, "SELECT count(*) FROM accesses", status=1).stderr


def test_shards_of_different_exports_do_not_mix(alone: Path, threaded: Path, tmp_path: Path) -> None:
    write(alone, tmp_path, "--shard", "1/2")
    for trace, *words in ((threaded, "2/2"), (alone, "2/3"), (alone, "2/2", "--reads")):
        assert_refused(export(Path(trace), "parquet", "-o", tmp_path, "--shard", *words, status=None), "another")
    assert_same_as_dump(write(threaded, tmp_path, "--thread", "2"), cached_dump(threaded, "--thread", "2"))


def test_other_files_are_never_replaced(alone: Path, tmp_path: Path) -> None:
    (tmp_path / "accesses").mkdir()
    (tmp_path / "accesses" / "notes").write_text("mine")
    assert_refused(export(alone, "parquet", "-o", tmp_path, status=None), "did not write")
    assert_refused(export(alone, "parquet", "-o", tmp_path / "accesses" / "notes", status=None), "is a file")
    assert (tmp_path / "accesses" / "notes").read_text() == "mine"


def test_an_empty_dataset_still_has_its_columns(alone: Path, tmp_path: Path) -> None:
    export(alone, "parquet", "-o", tmp_path, "--function", "absent", status=1)
    assert sql(tmp_path, "SELECT count(addr) AS rows FROM accesses") == [{"rows": 0}]
