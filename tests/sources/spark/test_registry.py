import json
import os
import re
import subprocess
import sys

from spark_lineage.sources.spark import registry
from spark_lineage.sources.spark.snapshot import Snapshot
from tests.sources.spark import catalogue
from tests.sources.spark.test_application import edited, events
from tests.support.services import REPOSITORY

RULES = """
from spark_lineage.sources.spark.registry import operator

@operator("Novel")
def novel(node, inputs, tracer):
    return inputs[0]
"""
#: The rules that no recording can meet.
UNRECORDED = {
    "Outline",  # the tap's own, which test_snapshots.py makes
    *("DeleteCommandEdge", "MergeIntoCommandEdge", "UpdateCommandEdge"),  # only on Databricks
    "InsertOnlyMerge",  # it needs a table format with row-level writes for Spark 4.3
    *("CreateView", "AlterViewAs"),  # they need a catalog of views
    # No analyzed plan holds these.
    *("DataSourceV2ScanRelation", "EmptyRelation", "StreamingExecutionRelation"),
}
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


def classes_in(plan):
    for node in Snapshot(plan).nodes:
        yield node.kind
        waiting = node.expressions()
        while waiting:
            expr = waiting.pop()
            waiting += expr.args
            yield expr.kind


def test_every_rule_has_met_a_real_plan():
    recordings = map(catalogue.recorded, (catalogue.HERE / "recorded").iterdir())
    plans = [e.get("plan") for cases in recordings for case in cases.values() for e in case]
    met = {kind for plan in plans if plan for kind in classes_in(plan)}
    rules = {*registry.operator.kinds(), *registry.function.kinds(), *registry.command.kinds()}
    assert rules - met - UNRECORDED == set()
