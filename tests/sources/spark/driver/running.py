"""Runs a case of cases/driver.txt as a job's script, on the shared session."""

import itertools
import json
import re
import time

from spark_lineage.settings import Settings
from spark_lineage.sources.spark import ApplicationReader

PRELUDE = "from pyspark.sql import functions as F\n"
#: Later than any script is written.
STARTED = time.time() + 86_400
PEOPLE = {"id": [1, 2, 3], "ssn": ["web", "app", "fax"], "score": [1, 2, 3]}
#: Each takes the place of one column, to see which outputs move.
CHANGES = {"id": [3, 4, 1], "ssn": ["x", "web", "zz"], "score": [4, 0, 3]}
VISITS = {"id": [1, 2, 3], "channel": ["web", "app", "web"], "hits": [1, 2, 3]}


def make_tables(folder):
    import pyarrow
    import pyarrow.parquet

    tables = {f"people.{name}": PEOPLE | {name: values} for name, values in CHANGES.items()}
    for name, columns in (tables | {"people": PEOPLE, "visits": VISITS}).items():
        pyarrow.parquet.write_table(pyarrow.table(columns), folder / name)


def run(spark, code, folder, people="people"):
    """Returns the script, and the folders that it wrote."""
    work = next(w for n in itertools.count() if not (w := folder / f"run{n}").exists())
    work.mkdir()
    script = work / "job.py"
    script.write_text(PRELUDE + code)
    names = {
        "people": spark.read.schema("id long, ssn string, score long").parquet(
            f"{folder}/{people}"
        ),
        "visits": spark.read.schema("id long, channel string, hits long").parquet(
            f"{folder}/visits"
        ),
    }
    for name, frame in names.items():
        frame.createOrReplaceTempView(name)
    numbers = itertools.count()
    spark.conf.set("out", f"{work}/out0")
    names |= {"spark": spark, "write": lambda df: df.write.parquet(f"{work}/out{next(numbers)}")}
    names |= {"work": work}
    exec(compile(script.read_text(), str(script), "exec"), names)
    return script, sorted(work.glob("out*"))


def processes(events, script=None, *, restarts=False, **settings):
    """Without a script there is no source to read, as for a jar or a notebook."""
    header = {"run": "run", "script": script and str(script), "started": STARTED * 1000}
    settings = Settings(settings, root=script and script.parent)
    application, found = ApplicationReader(header, settings), []
    for event in events:
        found += application.feed(event)
        if restarts:
            application = ApplicationReader(
                header, settings, json.loads(json.dumps(application.state()))
            )
    return found


def describe(found, folder):
    """A possible source ends in "?". How it is used differs between versions of Spark."""
    lines = []
    for process in found:
        title = [process.operation, *process.outputs, "<-", *process.inputs]
        lines.append(" ".join(map(str, title)) + " (failed)" * process.failed)
        parts = [(column.path[0], column.sources) for column in process.columns]
        for name, sources in parts + [("(rows)", process.influences)] * bool(process.influences):
            names = {f"{source.column}{'?' * source.opaque}" for source in sources}
            lines.append(f"  {name}: {', '.join(sorted(names))}".rstrip())
        for gap in process.gaps:
            if gap.reason == "driver_value":
                call = gap.message.partition(" took")[0]
                lines.append(f"  {call}: {', '.join(gap.columns) or '(rows)'}")
    return re.sub(rf"file://{folder}/(run\d+/)?", "", "\n".join(lines))
