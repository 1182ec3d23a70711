"""The parts of the Java tap that need no Spark. Where Python has the same rule, they must agree."""

import base64
import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from spark_lineage.listener import build_jar
from spark_lineage.listener.bundle import write_bundle
from spark_lineage.listener.installation import find_java
from spark_lineage.listener.jar import jar_path
from spark_lineage.listener.job_settings import job_settings
from spark_lineage.settings import load_settings
from spark_lineage.settings.values import declared
from spark_lineage.sinks.spool import spool_folder
from tests.listener.running import spark_home
from tests.model.test_secrets import CASES, LONG

SUBMIT = "org.apache.spark.deploy.SparkSubmit"
PYPROJECT = """
[ tool."spark-lineage" ]  # ours
to = [
  "a.jsonl",  # why
]
spool = 'b\\c'
exit_wait = 1.5
[tool.other]
queue_size = 1
[tool.'spark-lineage'.mounts]
"/a" = "s3://b"
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Starts the probe, given its environment and the tap's jar."""
    folder = tmp_path_factory.mktemp("probe")
    wanted = ("slf4j-api", "jackson-core", "jackson-databind", "jackson-annotations")
    jars = [jar for name in wanted for jar in spark_home().glob(f"jars/{name}-[0-9]*.jar")]
    source = Path(__file__).with_name("TapProbe.java")
    subprocess.run([build_jar.find_javac(), "-cp", jar_path(), "-d", folder, source], check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    with contextlib.ExitStack() as running:

        def start(environment, jar=None):
            jar = jar or shutil.copy(jar_path(), tmp_path_factory.mktemp("jar"))
            classpath = os.pathsep.join(map(str, [folder, jar, *jars]))
            command = [find_java(), "-cp", classpath, "sparklineage.TapProbe"]
            java = running.enter_context(subprocess.Popen(command, env=environment, **pipes))

            def ask(*words):
                java.stdin.write(base64.b64encode("\0".join(map(str, words)).encode()) + b"\n")
                java.stdin.flush()
                return json.loads(java.stdout.readline())

            return ask

        yield start


@pytest.fixture(scope="module")
def ask(probe):
    return probe({"PYSPARK_PYTHON": sys.executable})


@pytest.fixture(scope="module")
def ask_without_python(probe, tmp_path_factory):
    return probe({"PATH": str(tmp_path_factory.mktemp("empty"))})


@pytest.mark.parametrize("asking", ["ask", "ask_without_python"])
@pytest.mark.parametrize(
    ("file", "encoding", "content", "given"),
    [
        ("unrelated.toml", "utf-8", "", {}),
        ("spark-lineage.toml", "utf-8-sig", 'spool = "s"\r\nexit-wait = 3\r\nliterals = true', {}),
        ("spark-lineage.toml", "utf-16", 'job = "é"\n[mounts]\n"/a" = "s3://b"\n', {}),
        ("pyproject.toml", "utf-8", '[a]\nb = 1\n[tool.spark-lineage]\nbuffer_size = "2 MiB"', {}),
        ("pyproject.toml", "utf-8", PYPROJECT, {}),
        ("pyproject.toml", "utf-8", '[project]\ndependencies = ["spark-lineage"]', {}),
        (
            "spark-lineage.toml",
            "utf-8",
            'queue_size = 1\nexit_wait = "1m"\nspool = "unused"\nkafka.password_file = "p"',
            {
                "SPARK_LINEAGE_QUEUE_SIZE": "2",
                "SPARK_LINEAGE_EXIT_WAIT": "2min",
                "SPARK_LINEAGE_SPOOL": "",
                "spark.lineage.exit_wait": "250ms",
                "spark.lineage.spool": "here",
                "spark.lineage.fail_on_error": "Yes",
            },
        ),
    ],
)
def test_settings_are_found_and_ranked_as_on_the_command_line(
    request, asking, tmp_path, monkeypatch, file, encoding, content, given
):
    ask = request.getfixturevalue(asking)
    (tmp_path / file).write_bytes(content.encode(encoding))
    below = tmp_path / "jobs"
    below.mkdir()
    monkeypatch.chdir(below)
    expected = load_settings(spark_conf=given, environ=given)
    pairs = {**given, "XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}
    found = ask("settings", below, *map("=".join, pairs.items()))
    assert found["values"] == {name: expected[declared()[name]] for name in found["values"]}
    assert Path(found["spool"]) == spool_folder(expected).absolute()
    assert job_settings(found["header"]).given() == expected.given()
    assert job_settings(found["header"]).root == expected.root


def test_the_file_is_read_by_a_real_parser(ask, tmp_path):
    content = 'tool = { spark-lineage = { "queue_size" = 1_000, job = "\\u00e9" } }'
    (tmp_path / "pyproject.toml").write_text(f"a = [nan, 2031-09-01]\n{content}")
    found = ask("settings", tmp_path)
    assert found["header"]["settings"]["values"] == {"queue_size": 1000, "job": "é"}


def test_a_broken_file_is_ignored(ask, tmp_path):
    (tmp_path / "spark-lineage.toml").write_text("queue_size = 1\nkey = hunter2")
    found = ask("settings", tmp_path)
    assert found["values"]["queue_size"] == 1000
    assert "hunter2" not in json.dumps(found)


def test_a_python_that_fails_or_hangs_costs_no_setting(ask, tmp_path):
    for name, code in {"fails": "echo oops; exit 1", "hangs": "exec sleep 600"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
        (tmp_path / name).chmod(0o755)
        (tmp_path / "spark-lineage.toml").write_text(
            f'python = "{tmp_path / name}"\nqueue_size = 7'
        )
        assert ask("settings", tmp_path)["values"]["queue_size"] == 7


@pytest.mark.parametrize("asking", ["ask", "ask_without_python"])
def test_a_secret_in_the_file_stays_out_of_the_spool(request, asking, tmp_path):
    (tmp_path / "spark-lineage.toml").write_text(
        """# the password is hunter2
        to = ["atlas+https://me:hunter2@host", "a.jsonl"]  # or hunter2
        job = "refresh_tokens.py"
        kafka.password = '''
        hunter2'''
        [variables]
        api_token = "hunter2"
        """
    )
    header = request.getfixturevalue(asking)("settings", tmp_path)["header"]
    assert "hunter2" not in json.dumps(header)
    assert job_settings(header).given()["to"] == ["atlas+https://***:***@host", "a.jsonl"]
    assert job_settings(header).given()["job"] == "refresh_tokens.py"


def test_the_bundle_has_a_parser_for_python_3_10(probe, tmp_path):
    (tmp_path / "python3").write_text(
        f"#!{sys.executable} -S\nimport sys\nsys.modules['tomllib'] = None\n"
        "code, sys.argv = sys.argv[2], sys.argv[2:]\nexec(code)\n"
    )
    (tmp_path / "python3").chmod(0o755)
    (tmp_path / "spark-lineage.toml").write_text("kafka = { user = 'etl' }")
    ask = probe({"PATH": str(tmp_path)}, write_bundle(tmp_path / "bundle.jar"))
    assert ask("settings", tmp_path)["header"]["settings"]["values"] == {"kafka": {"user": "etl"}}


def test_exactly_the_secret_settings_are_kept_out_of_the_spool(ask):
    for setting in declared().values():
        for name in (setting.name, setting.variable):
            assert ask("secret", name, "x") == {name: None if setting.secret else "x"}


@pytest.mark.parametrize(("rule", "text", "expected"), CASES)
def test_the_table_of_secrets(ask, rule, text, expected):
    assert ask(rule, text) == expected


def test_long_text_is_read_to_its_end(ask):
    for text in LONG:
        for rule in ("masked", "sql_without_credentials"):
            assert "hunter2" not in ask(rule, f"{text} ftp://me:hunter2@host")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ([SUBMIT, "--py-files", "lib.py", "-v", "/my jobs/a.py", "b.py"], ["/my jobs/a.py", None]),
        ([SUBMIT, "--class=com.x.Main", "--jars", "a.jar", "b.jar", "c.py"], [None, "com.x.Main"]),
        ([SUBMIT, "--class", "org.apache.spark.repl.Main", "spark-shell"], [None, None]),
        (
            [SUBMIT, "--class", "org.apache.spark.deploy.PythonRunner", "local:///opt/a.py"],
            ["local:///opt/a.py", None],
        ),
        (
            [
                "org.apache.spark.deploy.yarn.ApplicationMaster",
                *("--class", "org.apache.spark.deploy.PythonRunner"),
                *("--primary-py-file", "a.py", "--arg", "b.py"),
            ],
            ["a.py", None],
        ),
        (["org.apache.spark.deploy.worker.DriverWrapper", "url", "a.jar", "x.Y"], [None, "x.Y"]),
        (["some.Launcher", "a.py"], [None, None]),
    ],
)
def test_the_script_or_main_class_is_read_from_the_command_line(ask, command, expected):
    assert ask("program", *command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -m ipykernel_launcher -f kernel.json", True),
        ("python -Xfrozen_modules=off /lib/db_ipykernel_launcher.py", True),
        ("python /bin/ipython", True),
        ("python /bin/ipython job.py", False),
        ("python -m shop.job ipython", False),
        ("python job.py", False),
    ],
)
def test_a_notebook_is_told_from_a_script(ask, command, expected):
    assert ask("interactive", *command.split()) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("storage: file:///s\r\nname: daily sales  # ours\r\n", "daily sales"),
        ("configuration:\n  name: inner\nname: 'a#b'", "a#b"),
        ("{name: on one line}", "shop"),
    ],
)
def test_a_declarative_pipeline_is_named_by_its_specification(ask, tmp_path, text, expected):
    (tmp_path / "shop/below").mkdir(parents=True)
    file = tmp_path / "shop/spark-pipeline.yml"
    file.write_text(text)
    run = ["/lib/pyspark/pipelines/cli.py", "run"]
    assert ask("pipeline", tmp_path / "shop/below", SUBMIT, *run) == expected
    assert ask("pipeline", tmp_path, SUBMIT, *run, "--spec", file) == expected
    launcher = "org.apache.spark.deploy.SparkPipelines"
    assert ask("pipeline", tmp_path, launcher, *run, f"--spec={file}") == expected


def test_only_supported_versions_of_spark_are_listened_to(ask):
    for version in ("3.5.0", "3.5.2-amzn-1", "4.0.0-preview2", "4.3.0"):
        assert ask("version", version) is True
    for version in ("2.4.8", "3.4.4", "5.0.0"):
        assert f"Spark {version} is not supported" in ask("version", version)["problem"]
