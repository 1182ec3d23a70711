"""Iceberg, Hudi and Paimon: from recorded snapshots, and on their real jars."""

import copy
import importlib.util

import pytest

from spark_lineage.sources.spark import registry
from tests.sources.spark import catalogue
from tests.sources.spark.record import FORMATS, cases_of, installed_spark, recorded_apart
from tests.support.process_schema import assert_valid

RECORDED = [
    pytest.param(catalogue.recording(version, name), case, id=f"spark{version}/{case}")
    for name, jars in FORMATS.items()
    for version in jars
    for case in cases_of(name, version)
]
INSTALLED = installed_spark() if importlib.util.find_spec("pyspark") else None
#: The tests of each version of Spark run Iceberg. `make test-formats` runs them all.
LIVE = [
    pytest.param(name, marks=[pytest.mark.spark] if name == "iceberg" else [])
    for name, jars in FORMATS.items()
    if INSTALLED in jars
]
#: No plan of theirs can be had here. docs/table-formats.md says why.
NEVER_MET = {
    *("MergeIntoCommandEdge", "UpdateCommandEdge", "DeleteCommandEdge"),
    *("CreateView", "AlterViewAs", "InsertOnlyMerge"),
}


def events(name, case, version="4.0"):
    return copy.deepcopy(catalogue.recorded(catalogue.recording(version, name))[f"{name}/{case}"])


@pytest.mark.parametrize(("recording", "case"), RECORDED)
def test_recorded(recording, case):
    catalogue.check(case, catalogue.recorded(recording)[str(case)])


@pytest.mark.slow
@pytest.mark.parametrize("name", LIVE)
def test_on_spark(name, tmp_path):
    found = recorded_apart(name, tmp_path)
    for case in cases_of(name, INSTALLED):
        catalogue.check(case, found[str(case)])


def test_each_rule_for_a_write_or_a_format_has_met_a_plan():
    met = {
        node["@"]
        for file in (catalogue.HERE / "recorded").glob("*.json.gz")
        for stream in catalogue.recorded(file).values()
        for event in stream
        for node in (event.get("plan") or {}).get("nodes", ())
    }
    ours = ("formats.", "writes", "row_level", "procedures")
    modules = {kind: registry.command.find(kind).__module__ for kind in registry.command.kinds()}
    kinds = {kind for kind, module in modules.items() if any(word in module for word in ours)}
    assert kinds - met == NEVER_MET


@pytest.mark.parametrize(
    ("name", "case", "schemas"),
    [
        ("iceberg", "metadata-tables", [[], [], ["lot_no", "fruit"]]),
        ("iceberg", "changes", [["lot_no", "fruit"]] * 2),
        ("iceberg", "earlier-states", [[]] * 6),
        ("hudi", "own-columns", [["lot_no", "net_kg", "fruit"]] * 2),
        ("paimon", "system-tables", [[], []]),
    ],
)
def test_an_input_has_the_tables_columns_of_today_or_none(name, case, schemas):
    found = catalogue.processes(events(name, case))
    assert [[field.name for field in process.inputs[0].schema] for process in found] == schemas


def test_hudis_own_columns_are_in_no_schema():
    for stream in catalogue.recorded(catalogue.recording("4.0", "hudi")).values():
        for process in catalogue.processes(stream):
            datasets = [*process.inputs, *process.outputs, *(c.dataset for c in process.changes)]
            assert not [
                f for d in datasets if d.format == "hudi" for f in d.schema if "_hoodie" in f.name
            ]


def test_a_commit_that_may_be_anothers_is_no_version_and_the_id_stays():
    stream = events("iceberg", "versions")
    *_, known = catalogue.processes(stream)
    assert_valid(known)
    write = [event for event in stream if event.get("plan") and not event.get("fetch")][-1]
    for node in write["plan"]["nodes"]:
        node.get("table", {}).get("commits", []).append(["1", write["ended"]])
    *_, unsure = catalogue.processes(stream)
    assert (unsure.run.version, unsure.id, unsure.outputs) == (None, known.id, known.outputs)
    assert known.run.version


def test_a_name_that_is_not_given_in_full_is_a_gap():
    stream = events("iceberg", "branches")
    for event in stream:
        event["plan"].pop("resolved", None)
    *_, dropped = catalogue.processes(stream)
    assert (dropped.outputs, [gap.reason for gap in dropped.gaps]) == ((), ["unknown_target"])


def test_a_call_without_its_arguments_is_a_gap():
    """As in the snapshots of an earlier release."""
    stream = events("iceberg", "procedures", "3.5")
    for event in stream:
        for node in (event.get("plan") or {}).get("nodes", ()):
            node.pop("arguments", None)
    found = catalogue.processes(stream)
    assert [[gap.reason for gap in process.gaps] for process in found] == [["unknown_target"]] * 6
