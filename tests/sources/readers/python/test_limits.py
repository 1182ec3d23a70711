"""Reading runs nothing, needs nothing, ends, and is not repeated without cause."""

import os
import subprocess
import sys

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sources.readers import python
from spark_lineage.sources.repository.project import Project
from tests.sources.repository.helpers import parse, reasons

WRITE = "spark.table('raw.t').select('a').write.saveAsTable('mart.t')\n"


def test_a_job_with_side_effects_has_none_and_needs_no_pyspark(project):
    effects = """import os, pathlib, subprocess
open('made', 'w').write('x'); pathlib.Path('made').touch(); os.mkdir('made'); os.remove('job.py')
os.system('touch made'); subprocess.run(['touch', 'made']); exec("open('made', 'w')")
import yaml; yaml.load('!!python/object/apply:os.mkdir [made]', yaml.Loader)
"{0.__class__.__init__.__globals__}".format(pathlib.Path('x'))
"""
    root = project({"lib.py": effects, "job.py": f"import lib\n{effects}{WRITE}"})
    code = """import sys
sys.modules['pyspark'] = sys.modules['py4j'] = None
from spark_lineage.cli.main import cli
cli(['parse', '.'])"""
    env = {**os.environ, "PATH": "", "JAVA_HOME": ""}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "a <- raw.t.a" in done.stdout, done.stderr
    assert sorted(each.name for each in root.iterdir()) == [".git", "job.py", "lib.py"]


@pytest.mark.parametrize(
    "code",
    [
        "def f(n):\n    return f(n + 1) + f(n + 2)\nf(0)",
        "def f(df):\n    return f(df.union(df))\nf(spark.table('a'))",
        "while True:\n    pass",
        "sum(range(10**12)), max(range(10**12)), 'a' in range(10**12)",
        "x = [0]\nfor i in range(10**12):\n    x = [x, x]\nstr(x)",
        "x = 'ab'\nfor i in range(200):\n    x = x + x * 2\n9**9**9",
        "from pyspark.sql.functions import col\nc = col('a')\nfor i in range(99):\n    c = c + c",
        "import re\nre.match('(a+)+$', 'a' * 100 + 'b')",
        "import job\nclass A(A): pass\nA().a.b()",
        "".join(f"if f({n}):\n    x{n % 3} = g(x0, x1, '{n}')\n" for n in range(200)),
    ],
)
def test_what_follows_endless_code_is_read_or_counted(project, code):
    project({"job.py": f"{code}\n{WRITE}"})
    processes = parse(".").processes
    written = [str(output) for process in processes for output in process.outputs]
    assert written == ["mart.t"] or reasons(processes) == ["not_reached", "too_large"]


def test_a_huge_loop_of_frames_is_a_gap(project):
    loop = "df = spark.table('raw.t')\nfor i in range(999):\n  for j in range(999):\n"
    project({"job.py": f"{loop}    df = df.filter(df.a > j)\ndf.write.saveAsTable('mart.t')"})
    assert {"opaque_code", "too_large"} & set(reasons(parse(".").processes))


@pytest.mark.parametrize("code", ["print 'two'", "x = (", "(" * 500 + ")" * 500, "x = 1\0"])
def test_a_file_that_is_not_python_fails_only_when_it_is_named(project, code):
    project({"job.py": f"{WRITE}{code}"})
    assert (parse(".").status, parse("job.py").status) == (0, 1)
    assert "0 read, 1 passed over" in parse(".").stderr


def test_tests_are_left_out_and_a_job_that_only_imports_is_read(project):
    files = {"test_a.py": f"def test_a():\n    {WRITE}", "ab_test.py": WRITE}
    project({**files, "main.py": "import job\njob.go()", "job.py": f"def go():\n    {WRITE}"})
    assert [process.job for process in parse(".").processes] == ["ab_test.py", "main.py"]


def test_a_second_reading_follows_only_what_a_change_can_reach(project, tmp_path, monkeypatch):
    job = "import {0}\nspark.table('raw.t').select({0}.NAME).write.saveAsTable('mart.{0}')"
    files = {f"{name}_job.py": job.format(name) for name in "ab"}
    settings = "import json\nNAME = json.load(open('b.json'))"
    root = project({**files, "a.py": "NAME = 'x'", "b.py": settings, "b.json": '"x"'})
    read, followed = python.read, []
    monkeypatch.setattr(python, "read", lambda file: followed.append(file.name) or read(file))

    def after(changes):
        project(changes)
        followed.clear()
        analysed = Project(["."], Settings(root=root), cache=tmp_path / "cache").analyse()
        return [c.path[0] for _, some in analysed for p in some for c in p.columns], followed

    assert after({}) == (["x", "x"], ["a_job.py", "b_job.py"])
    assert after({"notes.py": "pass"}) == (["x", "x"], [])
    assert after({"a.py": "NAME = 'y'"}) == (["y", "x"], ["a_job.py"])
    assert after({"b.json": '"z"'}) == (["y", "z"], ["b_job.py"])


def test_invalid_python_is_told_with_its_line_and_cause(project):
    project({"job.py": f"import pyspark\n{WRITE}total\u00a0= 1\n"})
    [gap] = [gap for process in parse(".").processes for gap in process.gaps]
    assert (gap.reason, gap.origin.line) == ("syntax_error", 3)
    assert "U+00A0" in gap.message
