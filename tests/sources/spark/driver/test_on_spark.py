"""Reads, RDD jobs and values through the driver, on real Spark and against real data."""

import json
import os
from collections import Counter

import pytest

from spark_lineage.sources.spark.driver import fetches
from tests.sources.spark import catalogue
from tests.sources.spark.driver import running

pytestmark = [pytest.mark.spark, pytest.mark.filterwarnings("ignore")]


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    running.make_tables(folder)
    spark.conf.set("spark.sql.scripting.enabled", "true")
    yield folder
    for view in ("people", "visits"):
        spark.catalog.dropTempView(view)


@pytest.fixture
def ran(spark, spark_spool, folder):
    """Runs code as a script. Gives that, the folders that it wrote, and its events."""

    def run(code, **options):
        spark_spool.new_events()
        return *running.run(spark, code, folder, **options), spark_spool.new_events()

    return run


def _possible(found):
    return [
        {(name, source.column) for name, sources in _parts(process) for source in sources}
        for process in found
    ]


def _parts(process):
    return [(c.path[0], c.sources) for c in process.columns] + [(None, process.influences)]


def _contents(folder):
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(folder).to_pydict()
    return {name: Counter(values) for name, values in table.items()}


@pytest.mark.slow
@pytest.mark.parametrize("case", catalogue.cases("driver", "reads"), ids=str)
def test_case(spark, ran, folder, case):
    if case not in catalogue.cases(case.group, major=spark.version[0]):
        pytest.skip(f"it is for {case.only}")
    script, outputs, events = ran(case.code)
    selects = case.group == "reads"
    found = running.processes(events, script, selects=selects)
    assert running.describe(found, folder) == case.expected
    assert running.processes(events, script, selects=selects, restarts=True) == found
    assert "CANARY" not in json.dumps(events)
    unseen = running.processes(events, selects=selects)
    for with_source, without in zip(_possible(found), _possible(unseen), strict=True):
        assert with_source <= without
    if not selects and spark.version >= "4":  # the rules that this proves are the same on 3.5
        assert _moved(ran, case, outputs, _possible(found)) == ("people#" in case.expected)


def _moved(ran, case, outputs, claimed):
    """Changes each column of `people`. Whatever moves must have it as a possible source."""
    moved = False
    for changed in running.CHANGES:
        _, again, _ = ran(case.code, people=f"people.{changed}")
        results = zip(claimed, map(_contents, outputs), map(_contents, again), strict=True)
        for sources, before, after in results:
            fed = {at for at, of in sources if str(of).endswith(f"people#{changed}")}
            moving = {name for name in before if before[name] != after[name]}
            assert None in fed or moving <= fed, f"{changed} moves {moving}"
            moved |= bool(moving)
    return moved


def test_without_source_only_what_was_built_after_the_fetch_may_hold_it(ran, folder):
    (case,) = [case for case in catalogue.cases("driver") if case.name == "built-before-the-fetch"]
    *_, events = ran(case.code)
    (process,) = running.processes(events)
    assert [gap.columns for gap in process.gaps] == [("share",)]


def test_a_script_that_changed_after_the_job_began_rules_nothing_out(ran):
    script, _, events = ran("people.first()\nwrite(visits.select(F.lit('x').alias('tag')))")
    assert not running.processes(events, script)[0].gaps
    os.utime(script, (running.STARTED + 1,) * 2)
    assert [gap.columns for gap in running.processes(events, script)[0].gaps] == [("tag",)]


def test_a_hive_partitions_value(spark, ran):
    spark.sql("CREATE TABLE by_person (id bigint) PARTITIONED BY (who string) STORED AS textfile")
    script, _, events = ran(
        "ssn = people.first().ssn\n"
        "spark.sql(f\"INSERT INTO by_person PARTITION (who = '{ssn}') SELECT id FROM visits\")"
    )
    spark.sql("DROP TABLE by_person")
    (process,) = running.processes(events, script)
    assert [s.column.path for s in process.columns[1].sources] == [("ssn",)]
    assert [gap.columns for gap in process.gaps] == [("who",)]


def test_fetches_beyond_the_bound_leave_a_gap(ran, monkeypatch):
    monkeypatch.setattr(fetches, "MOST_FETCHES", 1)
    script, _, events = ran(
        "ssn = people.first().ssn\n"
        "people.select('id').first()\n"
        "write(visits.select(F.lit(ssn).alias('who')))\n"
        "score = people.first().score\n"
        "write(visits.select(F.lit(ssn).alias('who'), F.lit(score).alias('score')))"
    )
    kept, forgotten = running.processes(events, script)
    assert [gap.reason for gap in kept.gaps] == ["driver_value"]
    assert ("unknown_source", ("who", "score")) in [(g.reason, g.columns) for g in forgotten.gaps]


def test_a_job_that_was_over_too_soon_has_what_its_event_names(spark):
    level = {"Use Disk": False, "Use Memory": False, "Deserialized": False, "Replication": 1}
    sizes = ("Number of Partitions", "Number of Cached Partitions", "Memory Size", "Disk Size")
    common = {"Parent IDs": [], "Storage Level": level} | dict.fromkeys(sizes, 0)
    scope = json.dumps({"id": "1", "name": "Scan parquet spark_catalog.crm.people"})
    rdds = [{"Name": "/in/a,/in/{b,c}"}, {"Name": "FileScanRDD", "Scope": scope}]
    stage = {"Stage ID": 0, "Stage Name": "", "Number of Tasks": 1}
    stage["RDD Info"] = [common | rdd | {"RDD ID": n} for n, rdd in enumerate(rdds)]
    start = {"Event": "SparkListenerJobStart", "Job ID": 0, "Stage IDs": [0], "Properties": {}}
    protocol, copy = spark._jvm.org.apache.spark.util.JsonProtocol, spark._jvm.sparklineage.snapshot
    event = protocol.sparkEventFromJson(json.dumps(start | {"Stage Infos": [stage]}))
    scans, output = map(json.loads, (copy.Rdds.scans(event, None), copy.Rdds.output(None)))
    (process,) = running.processes(
        [{"event": "rdd_job", "id": 0, "scans": scans, "output": output}]
    )
    assert [d.name for d in process.inputs] == ["crm.people", "file:///in", "file:///in/a"]
    assert [gap.reason for gap in process.gaps] == ["unknown_source", "unknown_target"]


def test_a_fetched_key_is_not_shown(ran):
    script, _, events = ran(
        "ssn = people.first().ssn\n"
        "write(visits.select(F.create_map('channel', 'id')[ssn].alias('found')))"
    )
    (process,) = running.processes(events, script)
    assert process.columns[0].expression == "map(channel, id)[?]"


def test_a_read_through_a_view_is_another_read(spark, ran):
    spark.sql("CREATE TABLE read_twice (id bigint) USING parquet")
    spark.sql("CREATE VIEW over_it AS SELECT id FROM read_twice")
    script, _, events = ran("for t in ['read_twice', 'over_it'] * 2: spark.table(t).collect()")
    spark.sql("DROP VIEW over_it")
    spark.sql("DROP TABLE read_twice")
    found = running.processes(events, script, selects=True)
    assert [[view.name for view in read.views] for read in found] == [[], ["default.over_it"]]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("USING parquet", [("id", [])]),
        ("STORED AS textfile", [("id", ["unknown_effect"]), ("hits", ["unknown_effect"])]),
    ],
)
def test_an_overwrite_unless_the_partition_exists(spark, ran, stored, expected):
    spark.sql(f"CREATE TABLE once (id bigint, p string) {stored} PARTITIONED BY (p)")
    statement = "INSERT OVERWRITE once PARTITION (p = 'x') IF NOT EXISTS SELECT {} FROM visits"
    script, _, events = ran(f"for c in ('id', 'hits'): spark.sql({statement!r}.format(c))")
    spark.sql("DROP TABLE once")
    assert expected == [
        (process.columns[0].sources[0].column.path[0], [gap.reason for gap in process.gaps])
        for process in running.processes(events, script)
    ]
