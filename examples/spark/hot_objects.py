"""Decodes a trace on Spark's executors, one shard in each task, and ranks its objects by their accesses.

    spark-submit hot_objects.py /shared/trace.reel /shared/dataset --shards 64

The driver and each executor must see the trace and the dataset's folder at the same paths, and executors need memreel.
"""

import argparse
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, functions


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trace", type=Path, help="a file that `memreel record` wrote")
    parser.add_argument("dataset", type=Path, help="the folder for the Parquet dataset, which is kept")
    parser.add_argument("--shards", type=int, help="how many tasks share the trace (default: four for each core)")
    parser.add_argument("--top", type=int, default=20, help="how many objects to list (default: 20)")
    parser.add_argument("--memreel", default="memreel", help="the command on the executors (default: memreel)")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each row")
    arguments = parser.parse_args()
    if not arguments.trace.is_file():
        parser.error(f"there is no trace {arguments.trace}; make one with `memreel record`")
    if arguments.top < 1 or (arguments.shards is not None and arguments.shards < 1):
        parser.error("--shards and --top must be at least 1")
    return arguments


def export_shard(memreel: str, trace: Path, dataset: Path, count: int, number: int) -> tuple[int, list[str]]:
    """Returns its accesses and its warnings. A shard replaces itself, so Spark may try a task again."""
    command = [memreel, "export", str(trace), "--format", "parquet", "--shard", f"{number}/{count}",
               "--output", str(dataset), "--jobs", "1", "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"shard {number} of {count} failed: {result.stderr.strip()}")
    return json.loads(result.stdout)["accesses"], result.stderr.splitlines()


def read_table(spark: SparkSession, path: Path) -> DataFrame:
    # Spark takes a path for a pattern, and without a scheme for one on the cluster's own file system.
    pattern = re.sub(r"([\\*?\[\]{}])", r"\\\1", str(path))
    return spark.read.option("recursiveFileLookup", True).parquet(f"file://{pattern}")


def rank_objects(accesses: DataFrame, objects: DataFrame) -> DataFrame:
    """The row without a name counts what lies in no known object."""
    counts = accesses.groupBy("object_id").agg(
        functions.count("*").alias("accesses"),
        functions.count_if("is_write").alias("writes"),
        functions.sum("size").alias("bytes"),
    )
    named = counts.join(functions.broadcast(objects), "object_id")
    return named.select("name", "kind", "accesses", "writes", "bytes").orderBy(functions.desc("accesses"), "name")


def main() -> None:
    arguments = parse_arguments()
    trace, dataset = arguments.trace.resolve(), arguments.dataset.resolve()
    with SparkSession.builder.appName("memreel hot objects").getOrCreate() as spark:
        count = arguments.shards or 4 * spark.sparkContext.defaultParallelism
        numbers = spark.sparkContext.parallelize(range(1, count + 1), count)
        shards = numbers.map(partial(export_shard, arguments.memreel, trace, dataset, count)).collect()
        for warning in sorted({line for _, lines in shards for line in lines}):
            print(warning, file=sys.stderr)

        accesses = read_table(spark, dataset / "accesses")
        if (found := accesses.count()) != (written := sum(rows for rows, _ in shards)):
            sys.exit(f"the shards wrote {written} accesses, but {dataset} has {found}; use a folder that all share")
        ranking = rank_objects(accesses, read_table(spark, dataset / "objects.parquet"))
        if arguments.json:
            for row in ranking.take(arguments.top):
                print(json.dumps(row.asDict()))
        else:
            ranking.show(arguments.top, truncate=False)


if __name__ == "__main__":
    main()
