"""A process: one statement, write or task, and the lineage that it creates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from spark_lineage.model.dataset import Column, Dataset
from spark_lineage.model.decoding import process_fields
from spark_lineage.model.encoding import (
    FORMAT,
    encode_change,
    encode_column,
    encode_dataset,
    encode_gap,
    encode_link,
    encode_origin,
    encode_output_column,
    encode_run,
    encode_source,
    encode_step,
    with_present,
)
from spark_lineage.model.flow import Source
from spark_lineage.model.gap import Gap, Origin
from spark_lineage.model.process_parts import Change, Link, OutputColumn, Step
from spark_lineage.model.run import Run

Evidence = Literal["observed", "declared"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Process:
    """Every dataset that it mentions is among `inputs`, `outputs` or `views`, described in full."""

    id: str
    job: str
    #: "spark", "hive", "impala", "hdfs", "airflow", or another producer's own name.
    engine: str
    operation: str
    evidence: Evidence
    origin: Origin | None = None
    inputs: tuple[Dataset, ...] = ()
    outputs: tuple[Dataset, ...] = ()
    #: The persistent views that were looked through.
    views: tuple[Dataset, ...] = ()
    columns: tuple[OutputColumn, ...] = ()
    influences: tuple[Source, ...] = ()
    #: Columns that it names although they reach no output: it breaks without them all the same.
    also_reads: tuple[Column, ...] = ()
    gaps: tuple[Gap, ...] = ()
    changes: tuple[Change, ...] = ()
    #: Beyond each table's own `location`: those of its partitions, for one.
    links: tuple[Link, ...] = ()
    steps: tuple[Step, ...] = ()
    #: With its literals masked.
    sql: str | None = None
    #: Of the unmasked logic that decides the rows: filters, joins, grouping and limits.
    rows_digest: str | None = None
    #: What a lock file in format 1 has in its place, where that differs. It is not in the JSON.
    former_rows_digest: str | None = field(default=None, compare=False, repr=False)
    #: It could not be read, and what can be seen of it suggests that it writes data.
    may_write: bool = False
    run: Run | None = None
    #: In a recording: each of the job's files, with its digest at the time.
    code: tuple[tuple[str, str], ...] = ()

    @property
    def failed(self) -> bool:
        return self.run is not None and self.run.status == "failed"

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        """Each dataset once. An output's description wins over an input's."""
        return tuple({d: d for d in (*self.views, *self.inputs, *self.outputs)}.values())

    @property
    def named_columns(self) -> tuple[OutputColumn, ...]:
        """Those that a catalog may be told of: all but the ones written by position."""
        return tuple(column for column in self.columns if not column.by_position)

    @property
    def positions(self) -> dict[str, int | None]:
        """The position of each column written by position, by the name that it has in a gap."""
        return {column.path[0]: column.position for column in self.columns if column.by_position}

    def storage_links(self) -> Iterator[Link]:
        """Every LOCATION link that the process knows of."""
        yield from (Link(d, d.location) for d in self.datasets if d.location is not None)
        yield from self.links

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as `process.schema.json` describes it."""
        origin = self.origin or Origin()
        positions = self.positions if self.gaps else {}
        return with_present(
            {
                "format": FORMAT,
                "id": self.id,
                "job": self.job,
                "engine": self.engine,
                "operation": self.operation,
                "evidence": self.evidence,
                "origin": encode_origin(origin),
                "inputs": [encode_dataset(dataset) for dataset in self.inputs],
                "outputs": [encode_dataset(dataset) for dataset in self.outputs],
                "columns": [encode_output_column(column) for column in self.columns],
                "influences": [encode_source(source) for source in self.influences],
                "gaps": [encode_gap(gap, positions) for gap in self.gaps],
            },
            views=[encode_dataset(view) for view in self.views],
            also_reads=[encode_column(column) for column in self.also_reads],
            changes=[encode_change(change) for change in self.changes],
            links=[encode_link(link) for link in self.links],
            steps=[encode_step(step) for step in self.steps],
            sql=self.sql,
            rows_digest=self.rows_digest,
            may_write=self.may_write,
            code=dict(self.code),
            run=self.run and encode_run(self.run),
        )

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> Process:
        """Read the JSON form. Raises `FormatError` if it is too new, or with the field at fault."""
        return Process(**process_fields(record))


def restored(record: Mapping[str, Any]) -> Process:
    """What `to_dict` gave, here or in a store. Unchecked: an earlier release let more in."""
    return Process(**process_fields(record, is_own=True))
