import json
import subprocess
import sys
from pathlib import Path

from spark_lineage.model import Change, Run
from tests.support.builders import RESOLVER, process

NOON = 1_767_614_400_000  # 2026-01-05T12:00:00Z


def numbered(count, start=0, ran=False):
    """Small processes whose job is their number."""
    return [
        process(
            {f"mart.t{number}.total": ["sales.orders.amount AGGREGATION"]},
            job=str(number),
            run=Run(f"run-{number}", NOON, NOON + 1500) if ran else None,
        )
        for number in range(start, start + count)
    ]


def changing(job, operation, kind, name, previous=None):
    """A run, numbered `job`, that changes one dataset."""
    dataset, previous = RESOLVER.named(name), previous and RESOLVER.named(previous)
    return process(
        {},
        job=str(job),
        operation=operation,
        inputs=(previous,) if previous else (),
        outputs=(dataset,),
        changes=(Change(kind, dataset, previous),),
        run=Run(f"run-{job}", NOON, NOON),
    )


def writing(job, name):
    return changing(job, "CREATE_TABLE", "CREATE", name)


def dropping(job, name):
    return changing(job, "DROP", "DROP", name)


def wide(columns, **details):
    lineage = {f"mart.wide.column_{n:05}": [f"raw.wide.source_{n:05}"] for n in range(columns)}
    return process(lineage, ["raw.wide.paid FILTER"], **details)


def jobs_in(file):
    return [int(json.loads(line)["job"]) for line in Path(file).read_text().splitlines()]


def jobs_posted(server):
    return [int(request.json()["job"]["name"].partition(".")[0]) for request in server.requests]


def start_python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], **options)
