"""What a process is made of, besides its datasets and gaps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from spark_lineage.model.dataset import Column, Dataset, Field, FieldPath
from spark_lineage.model.flow import Flow, Source, listed
from spark_lineage.model.gap import Gap, Origin

ChangeKind = Literal["CREATE", "ALTER", "OVERWRITE", "TRUNCATE", "RENAME", "DROP"]


def position_name(position: int) -> str:
    """What a column is called when only its position is known."""
    return f"#{position}"


class OutputColumn(NamedTuple):
    """A column that a process writes, or that a plain SELECT returns (then with no dataset)."""

    dataset: Dataset | None
    path: FieldPath
    sources: tuple[Source, ...] = ()
    position: int | None = None
    #: The fields of a struct that the process builds. `sources` covers them all as well.
    fields: tuple[OutputColumn, ...] = ()
    #: A gap touches it, so it may have more sources than are listed.
    incomplete: bool = False
    #: With its literals masked.
    expression: str | None = None
    #: Of the unmasked logic, from the inputs on. Formatting and aliases do not change it.
    digest: str | None = None
    origin: Origin | None = None

    @staticmethod
    def traced(
        dataset: Dataset | None,
        path: FieldPath,
        flow: Flow,
        position: int | None = None,
        *,
        expression: str | None = None,
        digest: str | None = None,
        origin: Origin | None = None,
    ) -> OutputColumn:
        """The column that a flow ends in."""
        fields = tuple(
            [
                OutputColumn.traced(dataset, (*path, name), flow.field(name))
                for name in flow.field_names
            ]
        )
        sources = listed(flow.sources)
        return OutputColumn(
            dataset=dataset,
            path=path,
            sources=sources,
            position=position,
            fields=fields,
            incomplete=bool(flow.gaps),
            expression=expression,
            digest=digest,
            origin=origin,
        )

    @property
    def column(self) -> Column | None:
        return None if self.dataset is None else Column(self.dataset, self.path)

    @property
    def by_position(self) -> bool:
        """Whether its dataset's columns are not known, so that `path` is no real name."""
        if self.position is None or self.dataset is None or self.dataset.schema:
            return False
        return self.path == (position_name(self.position),)


def locate_gaps(flows: Iterable[tuple[str, Flow]], others: Iterable[Gap] = ()) -> tuple[Gap, ...]:
    """The gaps of named output flows, each once with the columns it touches; then `others`.

    A gap among `others` concerns the whole process, wherever else it turns up.
    """
    touched: dict[Gap, list[str]] = {}
    for name, flow in flows:
        for gap in flow.gaps:
            touched.setdefault(gap, []).append(name)
    whole = dict.fromkeys(others)
    located = [
        gap._replace(columns=tuple(names)) for gap, names in touched.items() if gap not in whole
    ]
    return tuple(sorted([*located, *whole], key=_in_order))


def _in_order(gap: Gap) -> tuple[object, ...]:
    file, line, column = gap.origin or Origin()
    return gap.reason, gap.message, gap.columns, file or "", line or 0, column or 0


class Change(NamedTuple):
    """A lifecycle event. After a RENAME, `previous` has the former name."""

    kind: ChangeKind
    dataset: Dataset
    previous: Dataset | None = None


class Link(NamedTuple):
    """A table, and a path or other store that holds the same data."""

    table: Dataset
    storage: Dataset


class Step(NamedTuple):
    """A stage inside a process. `after` holds the positions of the steps that feed it."""

    kind: str
    name: str
    schema: tuple[Field, ...] = ()
    after: tuple[int, ...] = ()
    dataset: Dataset | None = None
