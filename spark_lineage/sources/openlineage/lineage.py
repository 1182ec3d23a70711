"""The inputs, outputs, columns and gaps that an event states."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from spark_lineage.model import Dataset, Gap, OutputColumn, Process, Source, listed
from spark_lineage.sources.openlineage.columns import column_lineage
from spark_lineage.sources.openlineage.datasets import ReceivedDatasets
from spark_lineage.sources.openlineage.parts import Part


def with_lineage(
    process: Process, event: Part, datasets: ReceivedDatasets, more_outputs: Sequence[Part] = ()
) -> Process:
    inputs = [datasets.add(part) for part in event.get("inputs").items()]
    outputs = [
        (part, datasets.add(part)) for part in (*event.get("outputs").items(), *more_outputs)
    ]
    entries = event.get("job").facet("lineage").get("entries").items()
    stated = {datasets.named(e): e for e in entries if e.get("type").value == "DATASET"}
    described = {output for _, output in outputs}
    outputs += [(entry, output) for output, entry in stated.items() if output not in described]
    columns: list[OutputColumn] = []
    influences: set[Source] = set()
    untraced: set[Dataset] = set()
    omitted: dict[Dataset, tuple[str, ...]] = {}
    for part, output in outputs:
        newer = stated.get(output) or part.facet("lineage")
        own, deciding, whole = column_lineage(newer, part.facet("columnLineage"), output, datasets)
        inputs += whole
        if len(outputs) == 1:
            influences = deciding
        else:  # a process's influences bear on all of its outputs, and these do not
            own = [column._replace(sources=listed({*column.sources, *deciding})) for column in own]
        columns += own
        if not own or any(column.incomplete for column in own):
            untraced.add(output)
        traced = {column.path[0] for column in own}
        left = tuple(field.name for field in output.schema if field.name not in traced)
        if left and output not in untraced:
            omitted[output] = left
            columns += (
                OutputColumn(output, (field.name,), (), position, incomplete=True)
                for position, field in enumerate(output.schema)
                if field.name not in traced
            )
    changes = [change for part, output in outputs for change in datasets.changes(part, output)]
    sources = [*influences, *(source for column in columns for source in column.sources)]
    inputs += [source.column.dataset for source in sources]
    inputs += [change.previous for change in changes if change.previous]
    renamed = bool(changes) and all(change.previous for change in changes)
    return replace(
        process,
        operation="RENAME" if renamed else process.operation,
        inputs=tuple(sorted(dict.fromkeys(inputs))),
        outputs=tuple(sorted(dict.fromkeys(output for _, output in outputs))),
        columns=tuple(columns),
        influences=listed(influences),
        changes=tuple(changes),
        gaps=(
            *_omissions(omitted if inputs else {}),
            *_gaps(event, untraced if inputs and (columns or influences) else []),
        ),
    )


def _omissions(omitted: dict[Dataset, tuple[str, ...]]) -> Iterator[Gap]:
    """A producer leaves out a constant and a column that it could not trace alike."""
    for output, names in sorted(omitted.items()):
        yield Gap(
            "unknown_source",
            f"the producer sent no lineage for {', '.join(names)} of {output}",
            "Unless they are constants, see the producer's log.",
            columns=names,
            subject=output.name,
        )


def _gaps(event: Part, untraced: Collection[Dataset]) -> Iterator[Gap]:
    if untraced:
        names = ", ".join(map(str, sorted(untraced)))
        yield Gap(
            "unknown_source",
            f"the producer did not send all column lineage of {names}",
            "Turn on column lineage in the producer.",
            subject=min(untraced).name,
        )
    for error in event.get("run").facet("extractionError").get("errors").items():
        message = error.get("errorMessage").optional_text() or "no reason given"
        yield Gap(
            "unsupported_statement",
            f"the producer could not work out all of the lineage: {message}",
            "See the producer's log.",
        )
