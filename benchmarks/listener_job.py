"""The workload of benchmarks/listener.py. It ends right after its last write, without stop()."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from pyspark.sql import SparkSession

# Ours, then the bus thread, executor and producer on which OpenLineage's agent does its work.
LISTENER_THREADS = re.compile(r"spark-lineage|group-lineage|group-shared|openlineage|kafka", re.I)

workload = json.loads(Path("workload.json").read_text())
spark = SparkSession.builder.getOrCreate()
ours = "sparklineage" in spark.conf.get("spark.sql.queryExecutionListeners", "")
figures = {}


def note_tap(phase):
    """The tap's median is over its last 1,024 executions, and one write may be several."""
    if ours:
        counters = json.loads(spark._jvm.sparklineage.LineageListener.counters())
        figures[f"tap ms an execution, {phase}"] = counters["median_microseconds"] / 1000


def thread_seconds():
    """Linux cuts a thread's name short, so the JVM's dump says which threads these are."""
    jcmd = Path(spark._jvm.System.getProperty("java.home"), "bin/jcmd")
    dump = subprocess.check_output([jcmd, str(os.getppid()), "Thread.print"], text=True)
    threads = re.findall(r'^"(.*?)" .* cpu=([\d.]+)ms', dump, re.M)
    return sum(float(ms) for name, ms in threads if LISTENER_THREADS.search(name)) / 1000


for statement in workload["tables"] + workload["queries"]:
    spark.sql(statement)
if workload["queries"]:
    note_tap("TPC-DS")

Path("in.csv").write_text("1,2\n")
if workload["columns"]:
    names = [f"c{n}" for n in range(workload["columns"])]
    wide = spark.read.schema(",".join(f"{name} INT" for name in names)).csv("in.csv")
    wide.selectExpr(*[f"{name} + 1 AS {name}" for name in names]).write.parquet("wide")

small = spark.read.schema("a INT, b INT").csv("in.csv")
step = 0
for n in range(workload["tiny"]):
    if n % 10 == 9:  # a value that goes through the driver
        step = small.selectExpr("max(b)").first()[0]
    small.selectExpr("a", f"b + {n + step} AS c").write.parquet(f"tiny/{n}")

if workload["tiny"] > 1:
    note_tap("in the end")
    figures["listener threads CPU s"] = thread_seconds()
Path("figures.json").write_text(json.dumps(figures | {"ended": time.time()}))
