"""The cases in cases/*.txt: how they are read, run on Spark, and compared.

A case begins with `== name`, and perhaps the only version of Spark that it is for. Python
follows, in which `sql()` runs statements and `show()` traces a DataFrame or a query without
running it. After `--` come the processes that must result, as `describe` spells them.
`note(written=, read=)` gives the versions and rows that the processes' runs must have.
"""

import gzip
import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.sources.spark import ApplicationReader

HERE = Path(__file__).parent
FOLDER = "/data"
HEADER = {"run": "run", "id": "app", "name": "cases", "directory": FOLDER}
TABLES = """
    CREATE DATABASE IF NOT EXISTS orchard; CREATE DATABASE IF NOT EXISTS mart;
    CREATE TABLE orchard.harvest (crate_id bigint, plot_id int, variety string, kg double,
        grade string, picked_on date, tags array<string>, meta string,
        origin struct<valley:string,gps:struct<lat:double,lon:double>>) USING parquet;
    CREATE TABLE orchard.plots (plot_id int, grower string, hectares double) USING parquet;
    CREATE TABLE orchard.recalls (crate_id bigint, reason string) USING parquet;
    CREATE TABLE orchard.imports (lot_no bigint, fruit string, net_kg double) USING parquet;
    CREATE TABLE orchard.seasons (plot_id int, spring_kg double, autumn_kg double) USING parquet;
    CREATE TABLE orchard.boxes (items array<struct<sku:string,qty:int>>,
        notes map<string,struct<who:string,what:string>>) USING parquet;
    INSERT INTO orchard.harvest VALUES (1, 1, 'gala', 12.5, 'A', date'2031-09-01', array('red'),
        '{}', named_struct('valley', 'north', 'gps', named_struct('lat', 1.0, 'lon', 2.0)));
    INSERT INTO orchard.imports VALUES (1, 'pear', 3.5);
    INSERT INTO orchard.imports VALUES (2, 'plum', 4.5)
"""


class Case(NamedTuple):
    group: str
    name: str
    only: str
    code: str
    expected: str

    def __str__(self):
        return f"{self.group}/{self.name}"


@cache
def cases(*groups, major=None):
    found = []
    for group in groups:
        text = (HERE / "cases" / f"{group}.txt").read_text()
        for block in re.split(r"(?m)^== ", text)[1:]:
            title, _, body = block.partition("\n")
            code, expected = re.split(r"(?m)^--\n", body)
            name, _, only = title.partition(" ")
            found.append(Case(group, name, only, code, expected.strip()))
    wanted = ("", f"(Spark {major})", f"(Spark {str(major)[0]})")
    return [case for case in found if not major or case.only in wanted]


class Runner:
    """Runs cases on a session, and gives their events with the scratch folders renamed."""

    def __init__(self, spark, spool, folder, **names):
        self.spark, self._spool, self._folder, self._names = spark, spool, folder, names
        self.major = spark.version[0]
        self._warehouse = spark.conf.get("spark.sql.warehouse.dir").removeprefix("file:")
        if not spark.catalog.databaseExists("orchard"):
            self.sql(TABLES)
            vendors = spark.sql("SELECT 8 AS vendor_no, 'Pips' AS trade_name")
            vendors.write.jdbc("jdbc:derby:memory:shop;create=true", "vendors")

    def sql(self, statements):
        for statement in statements.split(";"):
            self.spark.sql(statement.strip())

    def events(self, case):
        from pyspark.sql import Window
        from pyspark.sql import functions as F

        from spark_lineage.listener.frames import snapshot_of

        events, copied = [], []

        def show(query):
            frame = self.spark.sql(query) if isinstance(query, str) else query
            events.append({"event": "query", "plan": snapshot_of(frame, Settings())})

        names = {
            "spark": self.spark,
            "F": F,
            "Window": Window,
            "h": self.spark.table("orchard.harvest"),
            "imports": self.spark.table("orchard.imports"),
            "tmp": self._folder,
            "url": "jdbc:derby:memory:shop",
            "sql": self.sql,
            "show": show,
            "ready": self._spool.new_events,  # what ran before it only set the stage
            "settle": lambda: copied.extend(self._spool.new_events()),  # waits for the listener
            "note": lambda **facts: events.append({"event": "note", **facts}),
        }
        self._spool.new_events()
        exec(compile(case.code, f"{FOLDER}/job.py", "exec"), names | self._names)
        text = json.dumps(copied + self._spool.new_events() + events)
        text = text.replace(self._warehouse, f"{FOLDER}/warehouse")
        text = text.replace(str(self._folder), FOLDER).replace(f"{HERE}/", "")
        return json.loads(re.sub(r"127\.0\.0\.1:\d+", "broker:9092", text))


def recording(major, session):
    return HERE / "recorded" / f"spark{major}-{session}.json.gz"


@cache
def recorded(file):
    return json.loads(gzip.decompress(file.read_bytes()))


def processes(events, settings=None, *, restarts=False):
    """With `restarts`, the rules are rebuilt from their saved state after every event."""
    settings = Settings(settings or {}, root=Path(FOLDER))
    application = ApplicationReader(HEADER, settings)
    found = []
    for event in events:
        is_query = event["event"] == "query"
        found += [application.query(event["plan"])] if is_query else application.feed(event)
        if restarts:
            application = ApplicationReader(
                HEADER, settings, json.loads(json.dumps(application.state()))
            )
    return found + application.finish()


def check(case, events):
    found = processes(events)
    assert "\n".join(map(describe, found)) == case.expected
    assert [Process.from_dict(process.to_dict()) for process in found] == found
    assert processes(events, restarts=True) == found
    assert "CANARY" not in json.dumps(events).upper()
    for note in [event for event in events if event["event"] == "note"]:
        assert [process.run.version for process in found] == note["written"]
        assert [list(map(list, process.run.reads)) for process in found] == note["read"]


def describe(process):
    title = [process.operation, *map(str, process.outputs)]
    title += ["<-", *map(str, process.inputs)] if process.inputs else []
    title += [f"[{change.kind}]" for change in process.changes]
    title += ["(failed)"] if process.failed else []
    lines = [" ".join(title)]
    lines += [f"  link: {link.storage}" for link in process.links]
    lines += [line for column in process.columns for line in _column(column)]
    for kind in sorted({source.dependency.value for source in process.influences}):
        deciding = [_source(s, False) for s in process.influences if s.dependency.value == kind]
        lines.append(f"  {kind} {', '.join(deciding)}")
    lines += [f"  gap {gap.reason} {', '.join(gap.columns)}".rstrip() for gap in process.gaps]
    return "\n".join(lines).replace("orchard.", "").replace(f"file://{FOLDER}", "")


def _column(column):
    if column.fields:
        return [line for field in column.fields for line in _column(field)]
    sources = ", ".join(_source(source, True) for source in column.sources)
    return [f"  {'.'.join(column.path)}: {sources}".rstrip()]


def _source(source, with_kind):
    kind = source.dependency.value
    words = [str(source.column), *([kind.lower()] if with_kind and kind != "IDENTITY" else [])]
    words += [f"via {view.dataset}" for view in source.via]
    return " ".join([*words, "opaque"] if source.opaque else words)
