"""Our events and our reading of openlineage.yml, before the consumers' own code."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.sinks.helpers import NOON
from tests.sinks.openlineage.configurations import CASES, lay_out
from tests.sinks.openlineage.test_application import told
from tests.sinks.openlineage.test_consumers import EDGES, all_events, parsed, ran
from tests.support import maven
from tests.support.beside import run
from tests.support.consumers import DataHub
from tests.support.services import QUICK_JVM

JUDGES = Path(__file__).with_name("judges")
ALL_EDGES = {*EDGES, ("mart.kpi.revenue", "mart.report.r")}
TABLES = ["sales.orders", "mart.totals", "mart.kpi", "mart.copy", "mart.report"]


@pytest.fixture
def sent():
    return [*all_events(parsed()), *told([ran()], NOON + 9)]


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.beside
def test_openmetadatas_connector_makes_every_column_edge_and_drops_job_events(beside, sent):
    stdin = lines([*all_events(parsed(), declared_runs=False), *sent])
    printed = run(
        beside("OpenMetadata"), JUDGES / "openmetadata_connector.py", *TABLES, stdin=stdin
    )
    found = json.loads(printed.splitlines()[-1])
    shown = {tuple(end.removeprefix("hive.default.") for end in edge) for edge in found["columns"]}
    assert (found["taken"], shown) == (len(sent), ALL_EDGES)


@pytest.mark.beside
def test_datahubs_classes_take_the_names_and_aspects(beside, sent):
    datahub = DataHub()
    assert set(map(datahub.take, sent)) == {200}
    stdin = json.dumps([datahub.jobs, datahub.schemas])
    printed = run(beside("DataHub"), JUDGES / "datahub_classes.py", stdin=stdin)
    assert set(map(tuple, json.loads(printed))) == ALL_EDGES


@pytest.mark.beside
def test_the_official_client_reads_each_configuration_as_we_do(beside, tmp_path):
    given = {}
    for number, (name, (files, variables, _)) in enumerate(CASES.items()):
        (folder := tmp_path / str(number)).mkdir()
        lay_out(folder, files)
        given[name] = str(folder), variables
    printed = run(beside("DataHub"), JUDGES / "official_client.py", stdin=json.dumps(given))
    found = {name: list(map(tuple, places)) for name, places in json.loads(printed).items()}
    assert found == {name: expected for name, (*_, expected) in CASES.items()}


@pytest.mark.slow
def test_the_official_java_client_reads_every_event(sent):
    jars = os.pathsep.join(map(str, maven.jars("io.openlineage:openlineage-java:1.55.0")))
    command = ["java", *QUICK_JVM, "-cp", jars, JUDGES / "ReadEvents.java"]
    done = subprocess.run(command, input=lines(sent), capture_output=True, text=True)
    assert done.stdout.split() == [str(len(ALL_EDGES))], done.stderr
