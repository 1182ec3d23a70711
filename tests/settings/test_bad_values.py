"""Whatever one setting holds, a command works or says which setting is wrong."""

import json
import os
import random

import pytest

from spark_lineage.settings.values import declared
from tests.sources.repository.helpers import run

NESTED = "[" * 2000 + "]" * 2000
#: As TOML.
VALUES = [
    *map(json.dumps, ["~nobody-at-all/x", "x" * 400 + "/y", "x/" * 3000, "a\0b", "", "[" * 2000]),
    *map(json.dumps, ["-1", "9" * 5000, "9" * 400, "{", '{"a": []}', "(", "%s {0}", "\n", "é"]),
    *["-1", "0", "9" * 30, "nan", "1e308", "true", "1979-05-27", "[]", "[[]]", "[1, {}]", "{}"],
    *["{a = 1}", "{a = {b = []}}", '["~nobody-at-all"]', f'["{"x" * 400}"]', NESTED],
]
COMMANDS = [
    ("parse", "a.sql", "--to", "out.jsonl"),
    ("snapshot", "."),
    ("check", "."),
    ("spool", "status"),
    ("search", "t"),
]
PIPES = ["pipe", "pipe.sh", "pipe.sql", "README.md", "job.properties"]
#: With this a command would speak to whatever it names.
SKIPPED = ("to",)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    (root / "a.sql").write_text("CREATE TABLE u AS SELECT a FROM t")
    monkeypatch.chdir(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return root


@pytest.mark.parametrize("count", [15, pytest.param(600, marks=pytest.mark.slow)])
def test_one_wrong_setting(folder, count):
    cases = [(name, value) for name in declared() if name not in SKIPPED for value in VALUES]
    rng = random.Random(count)
    for name, value in rng.sample(cases, count):
        (folder / "spark-lineage.toml").write_text(f"{name} = {value}\n", "utf-8")
        ran = run(*rng.choice(COMMANDS))
        errors = [line for line in ran.stderr.splitlines() if line.startswith("error: ")]
        assert ran.status in (0, 1) or len(errors) == 1, (name, value[:50])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('spool = "~nobody-at-all/x"', "spool: ~nobody-at-all is not the home of any user"),
        ('store = "sqlite:///~nobody-at-all/x"', "store: ~nobody-at-all is not the home of any"),
        (f'store = "{"x" * 400}/y.db"', "store: a path may have 3,500 bytes"),
        ('to = "sqlite:///~nobody-at-all/x"', "to: cannot use '~nobody-at-all/x': ~nobody"),
        (f'schema = ["{"x" * 400}"]', "schema: a path may have 3,500 bytes, and each name 255"),
        (f'job = "[["\nexclude = {NESTED}', "exclude has more than 30 levels (at line 2)"),
        (f'exclude = "{NESTED}"', "exclude: it is nested too deeply"),
        (f"[{'a.' * 2000}b]", "a key has more than 30 levels (at line 1)"),
    ],
    ids=lambda value: value[:12],
)
def test_the_setting_is_named(folder, line, said):
    (folder / "spark-lineage.toml").write_text(line)
    ran = run("parse", "a.sql")
    assert (ran.status, said in ran.stderr) == (2, True)


def test_a_policy_that_nests_too_deeply(folder):
    (folder / "lineage-policy.toml").write_text(f"# [\n[tags.pii]\ncolumns = {NESTED}")
    run("snapshot", ".")
    ran = run("check", ".")
    assert (ran.status, "columns has more than 30 levels (at line 3)" in ran.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (("snapshot", ".", "--lock=loop/x"), "cannot write"),
        (("check", ""), "no such file or folder"),
        (("check", ".", "--baseline=deep.json"), "deep.json nests too deeply"),
        (("airflow", "x" * 400), "no such file or folder"),
    ],
)
def test_a_file_that_cannot_be_used(folder, command, said):
    run("snapshot", ".")
    (folder / "loop").symlink_to("loop")
    (folder / "deep.json").write_text("[" * 100_000)
    ran = run(*command)
    assert (ran.status, said in ran.stderr) == (2, True)


def test_folders_that_nest_too_deeply(folder):
    folder.joinpath(*"a" * 200).mkdir(parents=True)
    ran = run("parse", ".")
    assert (ran.status, "folders may nest 200 deep" in ran.stderr) == (2, True)


@pytest.mark.timeout(60)
@pytest.mark.parametrize("command", ["parse", "snapshot", "coverage", "init"])
def test_a_pipe_in_a_folder_is_passed_over_and_counted(folder, command):
    for name in PIPES:
        os.mkfifo(folder / name)
    assert run(command, ".").status == 0
    assert json.loads(run("coverage", ".", "--format=json").stdout)["passed_over"] == PIPES[:3]
