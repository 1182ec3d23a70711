"""The jar, the bundle and doctor, on machines that lack something."""

import shutil
import venv
import zipfile

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.listener import build_jar
from spark_lineage.listener.jar import jar_path
from spark_lineage.settings.loading import load_settings
from spark_lineage.sinks.security.properties import read_properties
from tests.listener.running import run
from tests.support.services import REPOSITORY, free_port


def invoke(*words, status=0, **environment):
    result = CliRunner().invoke(cli, list(map(str, words)), env=environment, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_jar_is_for_java_8_and_holds_nothing_of_sparks():
    with zipfile.ZipFile(invoke("jar").stdout.strip()) as jar:
        assert {name.split("/")[0] for name in jar.namelist()} == {"META-INF", "sparklineage"}
        assert jar.read("sparklineage/LineageListener.class")[7] == 52


def test_a_jar_is_stale_once_a_source_changes(tmp_path):
    sources = shutil.copytree(build_jar.JVM, tmp_path / "jvm")
    assert build_jar.is_current(jar_path(), sources)
    (sources / "New.java").write_text("class New {}")
    assert not build_jar.is_current(jar_path(), sources)


@pytest.mark.parametrize("command", ["jar", "bundle"])
def test_without_a_jdk_the_commands_say_what_is_missing(tmp_path, monkeypatch, command):
    monkeypatch.setattr(build_jar, "is_current", lambda: False)
    assert "Install a JDK" in invoke(command, status=2, PATH=str(tmp_path), JAVA_HOME="").stderr


def test_the_bundle_runs_the_workers_whole_path_without_any_package(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    bundle = invoke("bundle", tmp_path).stdout.strip()
    code = f"""
import sys
sys.path[0] = {bundle!r}
import spark_lineage.listener.worker, spark_lineage.sources.sql.pushdown, kafka, sqlglot, yaml
from spark_lineage.settings import Settings
from spark_lineage.sinks.registry import open_sink
for scheme in "atlas+kafka", "atlas+http", "openlineage+kafka", "openlineage+https":
    open_sink(scheme + "://127.0.0.1:1/topic", Settings()).close()
print(sqlglot.transpile("select 1", read="postgres")[0], kafka.__file__)
"""
    output = run([tmp_path / "bare/bin/python", "-c", code], tmp_path).stdout
    assert output.startswith(f"SELECT 1 {bundle}")


def test_a_bundle_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot write" in invoke("bundle", tmp_path / "file/b.jar", status=2).stderr


def test_a_bundle_never_replaces_a_file_that_is_not_a_jar(tmp_path):
    (tmp_path / "job.py").write_text("print()")
    assert "is not a jar" in invoke("bundle", tmp_path / "job.py", status=2).stderr
    assert (tmp_path / "job.py").read_text() == "print()"


def test_doctor_finds_a_healthy_machine_healthy_and_leaves_nothing(tmp_path):
    output = invoke("doctor", "--to", tmp_path / "a.jsonl", "--spool", tmp_path / "spool").stdout
    subjects = ["Java", "Spark", "jar", "worker", "spool", "destination"]
    assert [line.split()[:2] for line in output.splitlines()] == [["ok", s] for s in subjects]
    assert list(tmp_path.iterdir()) == []


def test_doctor_reports_every_problem_with_its_remedy(tmp_path):
    for name in ("bin/spark-submit", "jars/spark-core_2.12-3.3.2.jar", "file"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    venv.create(tmp_path / "bare", symlinks=True)
    words = ["--to", f"openlineage+http://127.0.0.1:{free_port()}", "--spool", tmp_path / "file/x"]
    words += ["--set", f"python={tmp_path}/bare/bin/python"]
    homes = {"SPARK_HOME": str(tmp_path), "JAVA_HOME": str(tmp_path)}
    output = invoke("doctor", *words, status=1, **homes).stdout
    problems = [line.split()[1] for line in output.splitlines() if line.startswith("problem")]
    assert problems == ["Java", "Spark", "worker", "spool", "destination"]
    for remedy in ("correct JAVA_HOME", "only on Spark 3.5", "spark-lineage bundle", "Set spool"):
        assert remedy in output


def test_every_setting_in_the_sample_properties_exists(tmp_path, caplog):
    sample = (REPOSITORY / "conf/spark-defaults.conf").read_text()
    (tmp_path / "all.conf").write_text(sample.replace("#spark.", "spark."))
    properties = read_properties(tmp_path / "all.conf")
    given = load_settings(spark_conf=properties, environ={}).given()
    assert len(given) == sum(key.startswith("spark.lineage.") for key in properties) > 5
