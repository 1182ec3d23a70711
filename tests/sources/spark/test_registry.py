import json
import os
import re
import subprocess
import sys

from spark_lineage.sources.spark import registry
from tests.sources.spark.test_application import edited, events
from tests.support.services import REPOSITORY

RULES = """
from spark_lineage.sources.spark.registry import operator

@operator("Novel")
def novel(node, inputs, tracer):
    return inputs[0]
"""
JOB = """
import json, sys
from tests.sources.spark.catalogue import describe, processes
print(describe(*processes(json.load(sys.stdin))))
"""


def test_a_package_adds_rules_and_a_broken_one_costs_a_warning(tmp_path):
    (tmp_path / "novel_rules.py").write_text(RULES)
    (tmp_path / "novel-1.dist-info").mkdir()
    (tmp_path / "novel-1.dist-info/METADATA").write_text("Name: novel\nVersion: 1\n")
    (tmp_path / "novel-1.dist-info/entry_points.txt").write_text(
        f"[{registry.ENTRY_POINT}]\nbroken = absent_rules\nnovel = novel_rules\n"
    )
    stream = edited(events("reported/cache"), '"SubqueryAlias"', '"Novel"')
    result = subprocess.run(
        [sys.executable, "-c", JOB],
        input=json.dumps(stream),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.endswith("  mass: harvest.kg transformation\n")
    assert "absent_rules could not be loaded" in result.stderr


def test_the_manual_lists_every_operator_and_command():
    pages = [REPOSITORY / "docs" / name for name in ("spark-coverage.md", "table-formats.md")]
    listed = {word for page in pages for word in re.findall(r"\w+", page.read_text())}
    assert {*registry.operator.kinds(), *registry.command.kinds()} - listed == set()
