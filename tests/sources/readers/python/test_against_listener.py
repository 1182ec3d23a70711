"""The listener is the judge: the reader agrees with it on every column, or has a gap there."""

import os
import re
import runpy
from collections import Counter

import pytest

from spark_lineage.check.recorded import StableNames, stabilised
from spark_lineage.settings import Settings
from tests.sources.readers.python import agreement, programs
from tests.sources.repository.helpers import parse
from tests.sources.spark import catalogue
from tests.sources.spark.record import SESSIONS
from tests.support.services import REPOSITORY

SEEDS = range(int(os.environ.get("PYTHON_PROGRAMS", "60")))
CUSTOMERS = "jobs/shop/data/customers.csv"
WRITE = "result.write.saveAsTable('mart.result')\n"
#: The names that `catalogue.Runner` gives a case. What it only traces is written here.
CASE_PRELUDE = f"""\
from pathlib import Path
from pyspark.sql import Window, functions as F
h, imports = spark.table("orchard.harvest"), spark.table("orchard.imports")
tmp, url, broker = Path("{catalogue.FOLDER}"), "jdbc:derby:memory:shop", "broker:9092"
def sql(statements):
    for statement in statements.split(";"):
        spark.sql(statement)
def show(query):
    frame = spark.sql(query) if isinstance(query, str) else query
    frame.write.csv("/shown")
def ready():
    pass
sql("")
"""
ONLY_THE_READER_KNOWS = ("table-of-a-memory-sink",)
_USES_FRAMES = re.compile(r"\b(?:h|imports|spark)\.(?!sql|conf)|\bF\.")


def _fills(process):
    return process.columns and not process.failed


def _best_match(observed, declared):
    """A case may write one place several times, in ways that only a run tells apart."""
    wanted = [str(each) for each in observed.outputs[:1]] or ["file:///shown"]
    alike = [each for each in declared if [*map(str, each.outputs[:1])] in (wanted, [])]
    results = [agreement.compare(observed, each) for each in alike]
    nothing = Counter(), ["the write was not found"]
    return min(results, key=lambda r: (len(r[1]), r[0]["gap"]), default=nothing)


@pytest.mark.parametrize("session", SESSIONS)
def test_the_listeners_cases(project, session):
    """They were recorded on real Spark, and `test_cases.py` runs them there again."""
    recording = catalogue.recorded(catalogue.recording("4", session))
    cases = dict(enumerate(catalogue.cases(*SESSIONS[session], major="4")))
    files = {f"{number}.py": CASE_PRELUDE + case.code for number, case in cases.items()}
    project({**files, "../schema.sql": catalogue.TABLES})
    declared = parse(".", "--schema", "../schema.sql").processes
    counts, silent = Counter(), []
    for number, case in cases.items():
        own = [process for process in declared if process.job == f"{number}.py"]
        is_wanted = _USES_FRAMES.search(case.code) and "_jvm" not in case.code
        is_wanted = is_wanted and case.name not in ONLY_THE_READER_KNOWS
        for observed in (
            filter(_fills, catalogue.processes(recording[str(case)])) if is_wanted else ()
        ):
            found, differences = _best_match(observed, own)
            counts.update(found)
            silent += [f"{case}: {each}" for each in differences]
    print(counts)
    assert not silent, "\n".join(silent)
    assert counts["exact"] >= 0.9 * (counts["exact"] + counts["gap"])


@pytest.mark.spark
def test_the_sample_job(spark, lineage, monkeypatch, tmp_path):
    monkeypatch.chdir(REPOSITORY)
    try:
        runpy.run_path(str(REPOSITORY / "jobs/shop/ingest.py"), run_name="__main__")
        observed = list(filter(_fills, lineage.take()))
    finally:
        spark.sql("DROP DATABASE clean CASCADE")
    # Only the file says which columns the job's `distinct` compares.
    heading = (REPOSITORY / CUSTOMERS).read_text().partition("\n")[0].replace(",", " string, ")
    (tmp_path / "paths.sql").write_text(f"CREATE TABLE csv.`{CUSTOMERS}` ({heading} string)")
    read = parse("jobs/shop/ingest.py", "--schema", tmp_path / "paths.sql").processes
    declared = {process.outputs: process for process in read}
    assert len(observed) == 3
    for process in stabilised(observed, StableNames(Settings(root=REPOSITORY))):
        counts, silent = agreement.compare(process, declared[process.outputs])
        assert (silent, counts["gap"]) == ([], 0)


@pytest.fixture(scope="module")
def observed(spark, spark_spool, tmp_path_factory):
    """Each random program, with what the listener makes of its result."""
    from spark_lineage.listener.frames import snapshot_of

    catalogue.Runner(spark, spark_spool, tmp_path_factory.mktemp("programs"))
    found = {}
    for seed in SEEDS:
        code, frame = programs.program(seed)
        events = [{"event": "query", "plan": snapshot_of(frame, Settings())}]
        found[f"job{seed}.py"] = code + WRITE, *catalogue.processes(events)
    return found


def _read(project, observed, *arguments):
    files = {name: code for name, (code, _) in observed.items()}
    project({**files, "../schema.sql": catalogue.TABLES})
    declared = {process.job: process for process in parse(".", *arguments).processes}
    return [(code, process, declared[name]) for name, (code, process) in observed.items()]


@pytest.mark.spark
def test_random_programs(project, observed):
    counts, silent = Counter(), []
    for code, seen, declared in _read(project, observed, "--schema", "../schema.sql"):
        found, differences = agreement.compare(seen, declared)
        counts.update(found)
        silent += [f"{declared.job}\n{code}{differences}"] if differences else []
    print(counts)
    assert not silent, "\n".join(silent)
    assert counts["exact"] >= 0.95 * counts.total()


@pytest.mark.spark
def test_without_a_schema_no_edge_is_invented(project, observed):
    for code, seen, declared in _read(project, observed):
        assert agreement.invented(seen, declared) == {}, code
        possible = [c for c in declared.columns if any(source.opaque for source in c.sources)]
        assert declared.gaps or not possible, code
