"""Drivers whose disks do not outlive them: a spool on HDFS or S3, and YARN's cluster mode."""

import json
import os
import shutil
import signal
import sys
import venv
from pathlib import Path

import pytest

from spark_lineage.listener.installation import find_java
from tests.listener import running
from tests.listener.running import LISTENER, PATIENT, QUICK, conf, processes, written
from tests.support.hdfs import mini_hadoop, write_site_file
from tests.support.s3 import s3a_jars
from tests.support.services import QUICK_JVM, free_port, wait_until

pytestmark = pytest.mark.slow


def completed(records):
    events = [json.loads(record.value) for record in records]
    outputs = [event["outputs"] for event in events if event["eventType"] == "COMPLETE"]
    return [output["name"].split("/")[-1] for some in outputs for output in some]


def test_a_killed_drivers_writes_go_from_hdfs_to_a_kerberised_broker(tmp_path, hdfs, secure_kafka):
    spool, topic = hdfs.folder(), secure_kafka.topic()
    bundle = running.spark_lineage(tmp_path, "bundle").stdout.strip()
    settings = {
        "spark.lineage.to": f"openlineage+kafka://{secure_kafka.address('KERBEROS')}/{topic}",
        "spark.lineage.spool": spool,
        "spark.lineage.python": "/no/such/python",
    }
    credentials = running.as_flags(secure_kafka.kerberos_settings())
    watch = [*running.COMMAND, "flush", "--watch", "--spool", spool, *credentials]
    gateway = {**os.environ, **hdfs.environment}
    disk = tmp_path / "container"
    disk.mkdir()
    environment = running.spark_environment(XDG_STATE_HOME=str(disk))
    with running.driver_process(disk, "--jars", bundle, environment=environment) as driver:
        driver.start(LISTENER, settings)
        driver.run("spark.range(1).write.csv('live')")
        with running.background(watch, tmp_path / "gateway.log", gateway):
            assert completed(secure_kafka.wait_for(topic, 3)) == ["live"]
        driver.run("spark.range(1).write.csv('last')")
        driver.await_spooled()
        assert "WARN sparklineage" not in driver.log
        os.kill(driver.run("jvm_pid()"), signal.SIGKILL)
    shutil.rmtree(disk)

    with running.background(watch, tmp_path / "gateway.log", gateway):
        wait_until(lambda: "last" in completed(secure_kafka.read(topic)), "the last write")
    assert set(completed(secure_kafka.read(topic))) == {"live", "last"}


def test_data_and_spool_on_s3(tmp_path, s3):
    bucket, file = s3.bucket(), tmp_path / "lineage.jsonl"
    spool = f"s3a://{bucket}/spool"
    environment = running.spark_environment(HADOOP_CONF_DIR=str(s3.conf(tmp_path / "conf")))
    job = running.script(tmp_path, f"spark.range(1).write.csv('s3a://{bucket}/out')")
    spark = ["--master", "local[1]", "--jars", ",".join(map(str, s3a_jars()))]
    spark += [*conf(QUICK, PATIENT), job]
    arguments = ["--to", file, "--spool", spool, "--set", "fail_on_error=true"]
    running.spark_lineage(tmp_path, "submit", *arguments, "--", *spark, environment=environment)
    assert not file.exists()

    classpath = os.pathsep.join(map(str, [running.spark_home() / "jars/*", *s3a_jars()]))
    arguments = ["--spool", spool, "--set", f"hadoop_classpath={classpath}"]
    running.flush(tmp_path, *arguments, environment=environment)
    [record] = processes(file)
    assert [output["name"] for output in record["outputs"]] == [f"s3://{bucket}/out"]
    assert [key for key in s3.keys(bucket) if key.startswith("spool/") and key[-1] != "/"] == []


def test_writes_wait_out_an_hdfs_that_takes_none_for_a_while(tmp_path, hdfs, driver):
    parent, file = hdfs.folder(), tmp_path / "lineage.jsonl"
    hdfs.dfs("-touchz", parent)
    settings = {"spark.lineage.to": file, "spark.lineage.spool": f"{parent}/spool"}
    driver.start(LISTENER, PATIENT, settings)
    driver.run(f"spark.range(1).write.csv('{tmp_path}/out')")
    wait_until(lambda: "cannot write to the spool" in driver.log, "the warning")
    hdfs.dfs("-rm", parent)
    driver.stop()
    # With no hadoop command, Spark's own jars are the client.
    running.flush(tmp_path, "--spool", f"{parent}/spool")
    assert written(processes(file)) == ["out"]
    assert hdfs.dfs("-ls", f"{parent}/spool/snapshots") == ""


@pytest.fixture
def yarn_conf(hdfs, tmp_path):
    folder = tmp_path / "yarn"
    shutil.copytree(hdfs.conf, folder / "conf")
    services = ["", "scheduler.", "admin.", "resource-tracker.", "webapp."]
    site = {f"yarn.resourcemanager.{name}address": f"127.0.0.1:{free_port()}" for name in services}
    site |= {
        "yarn.minicluster.fixed.ports": "true",
        "yarn.minicluster.use-rpc": "true",
        "yarn.resourcemanager.hostname": "127.0.0.1",
        "yarn.nodemanager.hostname": "127.0.0.1",
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.pmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.resourcemanager.scheduler.class": (
            "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"
        ),
    }
    write_site_file(folder / "conf/yarn-site.xml", site)
    with mini_hadoop("yarn", folder, folder / "conf"):
        yield folder / "conf"


def test_submit_in_yarns_cluster_mode(tmp_path, hdfs, yarn_conf, kafka):
    venv.create(tmp_path / "bare", symlinks=True)
    topic = kafka.topic()
    java_home = os.environ.get("JAVA_HOME") or Path(find_java()).resolve().parents[1]
    variables = {"SPARK_LOCAL_IP": "127.0.0.1", "JAVA_HOME": java_home}
    cluster = {
        "spark.yarn.jars": f"local:{running.spark_home()}/jars/*",
        "spark.yarn.maxAppAttempts": "1",
        "spark.yarn.am.waitTime": "600s",
        "spark.pyspark.python": sys.executable,
        "spark.executor.instances": "1",
        "spark.executor.extraJavaOptions": " ".join(QUICK_JVM),
        **{f"spark.yarn.appMasterEnv.{name}": value for name, value in variables.items()},
        **{f"spark.executorEnv.{name}": value for name, value in variables.items()},
    }
    job = running.script(tmp_path, f"spark.range(1).write.csv('{hdfs.folder()}/out')")
    ours = ["--to", f"openlineage+kafka://{kafka.bootstrap}/{topic}"]
    ours += ["--set", f"python={tmp_path}/bare/bin/python"]
    spark = ["--master", "yarn", "--deploy-mode", "cluster", *conf(QUICK, PATIENT, cluster), job]
    environment = running.spark_environment(HADOOP_CONF_DIR=str(yarn_conf))
    running.spark_lineage(tmp_path, "submit", *ours, "--", *spark, environment=environment)

    records = kafka.wait_for(topic, 4)
    assert completed(records) == ["out"]
    assert b'"job.py"' in records[-1].value
