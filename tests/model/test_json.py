import json
from dataclasses import replace
from pathlib import Path

import pytest

from spark_lineage.errors import FormatError
from spark_lineage.model import (
    Application,
    Change,
    Column,
    Dependency,
    Field,
    Flow,
    Gap,
    Link,
    Origin,
    OutputColumn,
    ParentRun,
    Process,
    ProcessIds,
    Run,
    Source,
    Step,
)
from tests.support.builders import RESOLVER, process
from tests.support.process_schema import assert_valid

STORED = Path(__file__).parent / "format-1.json"


def full_process():
    files, view = RESOLVER.path("s3a://lake/raw"), RESOLVER.table(["db", "v"])
    schema = (
        Field("box", "struct<a.b:int>", "pii", fields=(Field("a.b", "int"),)),
        Field("day", partition=True),
    )
    table = replace(
        RESOLVER.table(["db", "t"]),
        schema=schema,
        location=RESOLVER.path("hdfs://ns/t"),
        category="external",
        format="orc",
        temporary=True,
        metastore="hive://hms:9083",
    )
    gap = Gap("opaque_code", "a function", "declare it", Origin("job.py", 3, 9), (files,), ("box",))
    value = (
        Flow.of(files.column("x"))
        .via(view.column("y"))
        .through(Dependency.AGGREGATION, function="sum")
    )
    box = Flow.struct({"a.b": value.opaque(gap)})
    parent = ParentRun("airflow", "dag.task", "r2", ParentRun("airflow", "dag", "r3"))
    return Process(
        id="1",
        job="job.py",
        engine="spark",
        operation="INSERT",
        evidence="observed",
        origin=Origin("job.py", 3),
        inputs=(files,),
        outputs=(table,),
        views=(view,),
        columns=(
            OutputColumn.traced(
                table, ("box",), box, 0, expression="f(?)", digest="d", origin=Origin("job.py", 2)
            ),
        ),
        influences=(Source(files.column("z"), Dependency.FILTER, (Column(view, ()),)),),
        also_reads=(files.column("w"),),
        gaps=(gap,),
        changes=(Change("RENAME", table, RESOLVER.table(["db", "old"])),),
        links=(Link(table, RESOLVER.path("s3://cold/t")),),
        steps=(Step("read", "raw", dataset=files), Step("write", "t", schema, (0,), table)),
        sql="SELECT ?",
        rows_digest="r",
        run=Run(
            "r1",
            0,
            5,
            user="etl",
            application=Application("app-1", "job", 0),
            parent=parent,
            rows=0,
        ),
    )


def test_every_part_survives_the_json_form():
    assert_valid(full_process())


def test_format_1_still_opens_whole():
    record = json.loads(STORED.read_text())
    assert Process.from_dict(record) == full_process()
    assert Process.from_dict(record).to_dict() == record


def test_the_fixed_keys():
    record = process({"sales.daily.usd": ["sales.orders.amount AGGREGATION"]}).to_dict()
    source = {
        "dataset": "sales.orders",
        "column": "amount",
        "type": "DIRECT",
        "subtype": "AGGREGATION",
    }
    assert record["columns"] == [
        {"dataset": "sales.daily", "column": "usd", "sources": [source], "position": 0}
    ]
    assert (record["format"], record["influences"], record["gaps"]) == (1, [], [])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "upgrade spark-lineage"),
        ({"format": None}, "not a spark-lineage process"),
        (
            {"inputs": []},
            r"sources\[0\].dataset must be among its inputs",
        ),
        ({"gaps": [{}]}, r"gaps\[0\].message is missing"),
        ({"columns": 3}, "columns must be a list, not 3"),
    ],
)
def test_bad_records_name_their_fault(change, message):
    with pytest.raises(FormatError, match=message):
        Process.from_dict({**full_process().to_dict(), **change})


def test_ids_count_only_different_writes_to_the_same_outputs():
    a, b = RESOLVER.table(["a"]), RESOLVER.table(["b"])
    ids = ProcessIds("job")
    first, second, repeat = (ids.assign("INSERT", [a], shape) for shape in ("x", "y", "x"))
    assert first == repeat != second
    assert ids.assign("INSERT", [b], "y") == ProcessIds("job").assign("INSERT", [b], "z")
    assert first != ProcessIds("other").assign("INSERT", [a], "x")
