"""What the listener costs a job, beside OpenLineage's Spark agent.

    python -m benchmarks.listener [--rounds 5] [--tpcds 25] [--columns 1000] [--tiny 200]

One workload runs with no listener, with ours and with OpenLineage's, in alternating order. Both
send OpenLineage events to the same real Kafka broker. CPU time is that of the whole process tree.
As it varies from run to run by more than a listener costs, the time of each listener's own threads
and processes is shown too. Needs Linux, and the corpus for the TPC-DS queries.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from spark_lineage.listener.jar import jar_path
from tests.listener import tpcds
from tests.listener.running import LISTENER, conf, spark_environment, spark_home
from tests.support.kafka import Broker
from tests.support.maven import jars
from tests.support.services import free_port

AGENT = "io.openlineage:openlineage-spark_2.13:1.53.0"
KAFKA_CLIENT = "org.apache.kafka:kafka-clients:4.1.0"
JOB = Path(__file__).with_name("listener_job.py")
COMMON = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": 1}
COMMON |= {"spark.sql.ansi.enabled": "false", "spark.driver.memory": "2g"}
#: The worker outlives the job's script, so its time is taken when it ends.
TIMED_PYTHON = f"""#!/bin/bash
TIMEFORMAT="%U %S"
{{ time "{sys.executable}" "$@" 2>&1; }} 2>>worker.times
"""


def options(variant, bootstrap, topic):
    if variant == "ours":
        to = {"spark.lineage.to": f"openlineage+kafka://{bootstrap}/{topic}"}
        to |= {"spark.lineage.spool": "spool", "spark.lineage.python": "./timed-python"}
        return ["--jars", jar_path(), *conf(LISTENER, to)]
    if variant == "none":
        return []
    serializer = "org.apache.kafka.common.serialization.StringSerializer"
    transport = {
        "type": "kafka",
        "topicName": topic,
        "properties.bootstrap.servers": bootstrap,
        "properties.key.serializer": serializer,
        "properties.value.serializer": serializer,
        "properties.max.request.size": 50 << 20,
    }
    agent = {f"spark.openlineage.transport.{key}": value for key, value in transport.items()}
    agent["spark.extraListeners"] = "io.openlineage.spark.agent.OpenLineageSparkListener"
    classpath = ",".join(map(str, jars(AGENT, KAFKA_CLIENT, transitive=False)))
    return ["--jars", classpath, *conf(agent)]


def measure(variant, workload, bootstrap, topic):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "workload.json").write_text(json.dumps(workload))
        (folder / "timed-python").write_text(TIMED_PYTHON)
        (folder / "timed-python").chmod(0o700)
        command = [spark_home() / "bin/spark-submit", "--master", "local[2]", *conf(COMMON)]
        command += [*options(variant, bootstrap, topic), JOB]
        environment = spark_environment(SPARK_LOCAL_IP="127.0.0.1")
        cpu_before, started = children_cpu(), time.time()
        with (folder / "log").open("w") as log:
            done = subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log)
        ended = time.time()
        if done.returncode:
            raise SystemExit((folder / "log").read_text()[-3000:])
        figures = json.loads((folder / "figures.json").read_text())
        figures["exit s"] = ended - figures.pop("ended")
        if variant == "ours":
            figures["worker CPU s"] = sum(map(float, (folder / "worker.times").read_text().split()))
        if lost := re.search(r"events lost.*", (folder / "log").read_text()):
            print(lost[0])
    return {"wall s": ended - started, "CPU s": children_cpu() - cpu_before, **figures}


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(results):
    names = list(dict.fromkeys(name for runs in results.values() for name in runs[0]))
    print(f"\n{'median (least to most)':34}" + "".join(f"{variant:>26}" for variant in results))
    for name in names:
        cells = [[run[name] for run in runs if name in run] for runs in results.values()]
        texts = [
            f"{statistics.median(c):.2f} ({min(c):.2f} to {max(c):.2f})" if c else "" for c in cells
        ]
        print(f"{name:34}" + "".join(f"{text:>26}" for text in texts))

    print("\nAdded to the CPU time of the same round's run without a listener:")
    for variant in list(results)[1:]:
        pairs = list(zip(results[variant], results["none"], strict=True))
        for label, seconds in (("in all", lambda run: run["CPU s"]), ("its own", own_seconds)):
            added = sorted((seconds(run) - seconds(bare)) / bare["CPU s"] for run, bare in pairs)
            spread = f"{added[0]:+.2%} to {added[-1]:+.2%}"
            print(f"  {variant}, {label}: {statistics.median(added):+.2%} ({spread})")


def own_seconds(run):
    return run["listener threads CPU s"] + run.get("worker CPU s", 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    for name, default in {"rounds": 5, "tpcds": 25, "columns": 1000, "tiny": 200}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    workload = {
        "tables": [statement for statement in tpcds.schema().split(";") if "CREATE" in statement],
        "queries": [case["sql"] for case in tpcds.cases()[: arguments.tpcds]],
        "columns": arguments.columns,
        "tiny": arguments.tiny,
    }
    results = {"none": [], "ours": [], "openlineage": []}
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker:
        for number in range(arguments.rounds):
            order = list(results)[number % 3 :] + list(results)[: number % 3]
            for variant in order:
                topic = broker.topic(config={"max.message.bytes": str(50 << 20)})
                figures = measure(variant, workload, broker.bootstrap, topic)
                results[variant].append(figures | {"messages": len(broker.read(topic))})
                print(variant, json.dumps(results[variant][-1]), flush=True)
        report(results)

        one_write = {"tables": [], "queries": [], "columns": 0, "tiny": 1}
        print(f"\nFrom the end of a one-write script to its exit (load {os.getloadavg()[0]:.1f}):")
        for label, variant, bootstrap in [
            ("no listener", "none", broker.bootstrap),
            ("ours, broker up", "ours", broker.bootstrap),
            ("ours, broker down", "ours", f"127.0.0.1:{free_port()}"),
        ]:
            print(f"  {label}: {measure(variant, one_write, bootstrap, topic)['exit s']:.2f} s")


if __name__ == "__main__":
    main()
