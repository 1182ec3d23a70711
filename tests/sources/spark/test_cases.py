"""Each case gives the expected processes: from its recorded snapshots, and on real Spark."""

import pytest

from tests.sources.spark import catalogue
from tests.sources.spark.record import SESSIONS, cases_of, installed_spark, recorded_apart

RECORDED = [
    pytest.param(catalogue.recording(major, session), case, id=f"spark{major}/{case}")
    for major in "34"
    for session, groups in SESSIONS.items()
    for case in catalogue.cases(*groups, major=major)
]


@pytest.mark.parametrize(("recording", "case"), RECORDED)
def test_recorded(recording, case):
    catalogue.check(case, catalogue.recorded(recording)[str(case)])


@pytest.fixture(scope="module")
def runner(spark, spark_spool, tmp_path_factory):
    return catalogue.Runner(spark, spark_spool, tmp_path_factory.mktemp("cases"))


@pytest.mark.spark
@pytest.mark.parametrize("group", SESSIONS["plain"])
def test_on_spark(runner, group):
    """A group's cases build on one another, so they are one test."""
    for case in catalogue.cases(group, major=runner.major):
        catalogue.check(case, runner.events(case))


@pytest.mark.spark
@pytest.mark.slow
def test_on_spark_with_delta_and_kafka(kafka, tmp_path):
    major = installed_spark()[0]
    found = recorded_apart("connectors", tmp_path, "--broker", kafka.bootstrap)
    for case in cases_of("connectors", major):
        catalogue.check(case, found[str(case)])
