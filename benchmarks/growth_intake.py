"""Posts each shape of OpenLineage events to a store, at a usual size and at ten times that.

    python benchmarks/growth_intake.py [SHAPE...]

As `growth.py`, but the command is one that gives a new SQLite store the events, a transaction each,
as `serve` does.
"""

import json
import sys
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta

import growth
from growth_shapes import Shape

EVENTS = "events.jsonl"
TAKE = (
    "-c",
    "from spark_lineage.store import Store\n"
    "with Store('lineage.db') as store:\n"
    f"    for line in open('{EVENTS}', 'rb'):\n"
    "        assert store.receive([store.understood(line)])",
)
SHAPES = {}


def shape(usual):
    def register(events):
        def files(size):
            # Made elsewhere, since a child's peak of memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                return {EVENTS: pool.submit(_lines, events, size).result()}

        SHAPES[events.__name__] = Shape(files, usual, (TAKE,), 1, 0)
        return events

    return register


def _lines(events, size):
    return "".join(f"{json.dumps(event)}\n" for event in events(size))


def _event(kind, second, inputs, outputs, **run_facets):
    return {
        "eventType": kind,
        "eventTime": (datetime(2031, 9, 1) + timedelta(seconds=second)).isoformat(),
        "producer": "https://example.org/producer",
        "run": {"runId": str(uuid.UUID(int=1)), "facets": run_facets},
        "job": {"namespace": "etl", "name": "load"},
        "inputs": inputs,
        "outputs": outputs,
    }


def _table(name, width, **facets):
    schema = {"fields": [{"name": f"c{n}", "type": "int"} for n in range(width)]}
    return {"namespace": "hive://metastore", "name": name, "facets": {"schema": schema, **facets}}


def _copy(width, traced):
    """An input, and an output whose first columns are copied from it."""
    source = {"namespace": "hive://metastore", "name": "raw.a"}
    source["transformations"] = [{"type": "DIRECT", "subtype": "IDENTITY"}]
    fields = {f"c{n}": {"inputFields": [{**source, "field": f"c{n}"}]} for n in range(traced)}
    return [_table("raw.a", width)], [_table("mart.t", width, columnLineage={"fields": fields})]


@shape(5000)
def wide_event(width):
    return [_event("COMPLETE", 0, *_copy(width, width))]


@shape(5000)
def half_traced_event(width):
    return [_event("COMPLETE", 0, *_copy(width, width // 2))]


@shape(1000)
def many_outputs(count):
    outputs = [_table(f"mart.t{n}", 2) for n in range(count)]
    return [_event("COMPLETE", 0, [_table("raw.a", 2)], outputs)]


@shape(60)
def long_run(count):
    kinds = ["START", *["RUNNING"] * count, "COMPLETE"]
    return [_event(k, n, *_copy(20, 20), progress={"done": n}) for n, k in enumerate(kinds)]


if __name__ == "__main__":
    sys.exit(growth.main(SHAPES, [sys.executable]))
