"""The Spark job, in local mode with two workers."""

import json
import os
from pathlib import Path

import pytest

from support import MEMREEL, ROOT, answer, conda_tool, run


@pytest.mark.only_with("--spark")
def test_the_ranking_is_that_of_top(unoptimised: Path, tmp_path: Path) -> None:
    submit = conda_tool("spark", "spark-submit")
    environment = os.environ | {"PATH": f"{submit.parent}:{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1",
                                "SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_LOCAL_DIRS": str(tmp_path)}
    if (java := submit.parents[1] / "lib" / "jvm").exists():
        environment["JAVA_HOME"] = str(java)
    dataset = tmp_path / "a [data] set"
    result = run(submit, "--master", "local[2]", "--conf", "spark.ui.enabled=false",
                 ROOT / "examples" / "spark" / "hot_objects.py", unoptimised, dataset,
                 "--shards", "4", "--top", "1000", "--memreel", MEMREEL, "--json", env=environment, cwd=tmp_path)

    ranking = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
    top = answer("top", unoptimised, "--by", "object", "--top", "all")
    assert {row["name"]: (row["accesses"], row["writes"], row["bytes"]) for row in ranking} == {
        row["object"] and row["object"].replace("\n", "\\x0a"):
            (row["accesses"], row["writes"], row["read_bytes"] + row["written_bytes"])
        for row in top["rows"]
    }
    assert [row["accesses"] for row in ranking] == sorted((row["accesses"] for row in top["rows"]), reverse=True)
    assert sorted(path.name for path in (dataset / "accesses").iterdir()) == [f"{n}-of-4" for n in (1, 2, 3, 4)]
