"""Links a JDBC table that is named without its schema to the one in the default schema.

Spark's jobs say shop.orders where dbt says shop.public.orders. Both keep their names, and the link
is a process of its own, so that the assumption shows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from spark_lineage.model import Dataset, Link, Process, join_name, process_id
from spark_lineage.store.values import dataset_id
from spark_lineage.store.writing.records import ProcessRecord

_DEFAULTS = {"postgres": "public", "redshift": "public", "snowflake": "public", "sqlserver": "dbo"}


def schema_links(
    records: Iterable[ProcessRecord], existing: Callable[[Iterable[str]], set[str]]
) -> list[ProcessRecord]:
    """The links that these records complete. `existing` says which ids are those of nodes."""
    found: dict[Link, int] = {}
    for record in records:
        for dataset in record.datasets:
            if dataset.kind == "jdbc" and (link := _link(dataset)):
                found[link] = min(record.at, found.get(link, record.at))
    processes = {link: _process(link) for link in found}
    known = existing(i for link, p in processes.items() for i in (p.id, *map(dataset_id, link)))
    return [
        ProcessRecord(process, found[link])
        for link, process in processes.items()
        if process.id not in known and known.issuperset(map(dataset_id, link))
    ]


def _link(table: Dataset) -> Link | None:
    schema = _DEFAULTS.get(table.namespace.partition(":")[0])
    parts = [part.lower() for part in table.parts]
    if schema is None or len(parts) < 2 or parts[1:-1] not in ([], [schema]):
        return None

    def named(*parts: str) -> Dataset:
        return Dataset("jdbc", table.namespace, f"{table.namespace}/{join_name(parts)}", parts)

    return Link(named(parts[0], parts[-1]), named(parts[0], schema, parts[-1]))


def _process(link: Link) -> Process:
    job = f"{link.table.name} in the default schema"
    return Process(
        id=process_id(job, "ALTER_TABLE", link),
        job=job,
        engine="spark-lineage",
        operation="ALTER_TABLE",
        evidence="declared",
        outputs=(link.table,),
        links=(link,),
    )
