"""What `submit` hands to spark-submit, seen by a stand-in that records it."""

import json
import os
import signal
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.listener.jar import (
    CONTEXT_LISTENERS,
    LISTENER_CLASS,
    SESSION_LISTENERS,
    jar_path,
)
from spark_lineage.listener.spark_arguments import SparkArguments
from tests.listener.running import COMMAND
from tests.support.services import wait_until

STAND_IN = f"""#!{sys.executable}
import json, os, shutil, sys, time
words = sys.argv[1:]
shutil.copy(words[words.index("--jars") + 1].split(",")[-1], "shipped.jar")
open(os.environ["_SPARK_LINEAGE_RECEIPT"], "w").write(os.environ.get("NOTES", "started done"))
json.dump(words, open("words.json", "w"))
time.sleep(float(os.environ.get("SLEEP", 0)))
sys.exit(int(os.environ.get("STATUS", 0)))
"""
BROKER = "atlas+kafka://127.0.0.1:9/ATLAS_HOOK"


@pytest.fixture(autouse=True)
def spark_home(tmp_path, monkeypatch):
    for folder in ("bin", "conf", "jars"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bin/spark-submit").write_text(STAND_IN)
    (tmp_path / "bin/spark-submit").chmod(0o755)
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    monkeypatch.delenv("SPARK_CONF_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


def submit(*words, status=0, **environment):
    result = CliRunner().invoke(cli, ["submit", *words], env=environment, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def received(folder):
    return SparkArguments(json.loads((folder / "words.json").read_text()), folder)


@pytest.mark.parametrize(
    "words",
    [
        ["--jars", "a.jar,b.jar", "--conf", f"{SESSION_LISTENERS}=my.Own"],
        ["--jars=a.jar,b.jar", f"--conf={SESSION_LISTENERS}=my.Own", "--verbose"],
        ["-c", "spark.jars=a.jar, b.jar", "-c", f"{SESSION_LISTENERS}=my.Own,{LISTENER_CLASS}"],
        ["--properties-file", "own.conf"],
        [
            "--jars",
            "a.jar,b.jar",
            "--conf",
            "spark.jars=unused.jar",
            "-c",
            f"{SESSION_LISTENERS}=my.Own",
        ],
    ],
)
def test_it_adds_to_the_jobs_own_jars_and_listeners(tmp_path, words):
    (tmp_path / "own.conf").write_text(
        f"spark.jars a.jar,\\\n  b.jar\r\n{SESSION_LISTENERS}=my.Own\n"
    )
    submit("--to", "out.jsonl", "--", *words, "job.py", "--jars", "an argument")
    got = received(tmp_path)
    assert got.properties["spark.jars"] == f"a.jar,b.jar,{jar_path()}"
    assert got.properties[SESSION_LISTENERS] == f"my.Own,{LISTENER_CLASS}"
    assert got.application == ["job.py", "--jars", "an argument"]


def test_it_adds_to_the_listeners_of_the_context(tmp_path):
    submit("--to", "out.jsonl", "--", "--conf", f"{CONTEXT_LISTENERS}=my.Own", "job.py")
    assert received(tmp_path).properties[CONTEXT_LISTENERS] == f"my.Own,{LISTENER_CLASS}"


def test_it_keeps_what_spark_defaults_gives(tmp_path):
    defaults = f"spark.jars site.jar\n{SESSION_LISTENERS} site.Audit\nspark.lineage.to {BROKER}\n"
    (tmp_path / "conf/spark-defaults.conf").write_text(defaults)
    submit("--", "job.py")
    properties = received(tmp_path).properties
    assert properties["spark.jars"].startswith("site.jar,")
    assert properties[SESSION_LISTENERS].startswith("site.Audit,")
    assert properties["spark.lineage.to"] == BROKER


def test_flags_win_over_properties_and_those_over_the_environment(tmp_path):
    properties = ["--conf", "spark.lineage.job=property", "--conf", f"spark.lineage.to={BROKER}"]
    submit("--set", "job=flag", "--", *properties, "job.py", SPARK_LINEAGE_TO="unused.jsonl")
    assert received(tmp_path).properties["spark.lineage.job"] == "flag"
    assert received(tmp_path).properties["spark.lineage.to"] == BROKER


@pytest.mark.parametrize(
    ("strict", "job_status", "notes", "status"),
    [
        (False, 7, "started done", 7),
        (False, 0, "started incomplete", 0),
        (True, 0, "started done", 0),
        (True, 0, "started incomplete", 3),
        (True, 0, "started done started", 3),
        (True, 0, "", 3),
        (True, 7, "started incomplete", 7),
    ],
)
def test_the_exit_status_is_the_jobs_except_by_fail_on_error(strict, job_status, notes, status):
    words = ["--to", BROKER, "--set", f"fail_on_error={strict}", "--", "job.py"]
    submit(*words, status=status, STATUS=str(job_status), NOTES=notes)


def test_it_says_so_when_the_listener_never_started():
    assert "never started" in submit("--to", BROKER, "--", "job.py", NOTES="").stderr


def test_stopping_it_stops_the_job(tmp_path):
    command = [*COMMAND, "submit", "--to", BROKER, "--", "job.py"]
    with subprocess.Popen(command, env={**os.environ, "SLEEP": "300"}) as process:
        wait_until((tmp_path / "words.json").exists, "the job")
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--to", BROKER, "--master", "yarn", "job.py"], "own options go after --"),
        (["--to", BROKER, "--", "bin/spark-submit", "job.py"], "leave out spark-submit"),
        (["job.py", "--to", BROKER], "--to goes before"),
        (["--", "job.py"], "name a destination"),
        (["--to", BROKER], "name the job"),
        (["--to", "nonsense://x", "--", "job.py"], "nonsense"),
        (["--to", BROKER, "--", "--remote", "sc://127.0.0.1", "job.py"], "Spark Connect"),
        (["--to", "out.jsonl", "--", "--deploy-mode", "cluster", "job.py"], "driver's disk"),
        (["--to", "sqlite:///a.db", "--", "-c", "spark.submit.deployMode=cluster", "j.py"], "disk"),
    ],
)
def test_wrong_usage_is_refused_before_the_job_runs(tmp_path, words, message):
    assert message in submit(*words, status=2).stderr
    assert not (tmp_path / "words.json").exists()


def test_cluster_mode_ships_the_bundle_the_settings_and_their_files(tmp_path):
    (tmp_path / "password.txt").write_text("hunter2")
    (tmp_path / "spark-lineage.toml").write_text(
        f'to = ["{BROKER}"]\nmounts = {{"/mnt/a" = "s3://a"}}\nkafka.password_file = "password.txt"'
    )
    result = submit("--", "--deploy-mode", "cluster", "--files", "own.txt", "job.py")
    properties = received(tmp_path).properties
    assert properties["spark.files"] == f"own.txt,{tmp_path / 'password.txt'}"
    assert properties["spark.lineage.kafka.password_file"] == "password.txt"
    assert json.loads(properties["spark.lineage.mounts"]) == {"/mnt/a": "s3://a"}
    assert "spark.lineage.python" not in properties
    assert "set spool to an HDFS or S3 URI" in result.stderr
    with zipfile.ZipFile(tmp_path / "shipped.jar") as shipped:
        assert "spark_lineage/listener/worker.py" in shipped.namelist()
