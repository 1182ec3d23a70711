"""What the general rules ask of a table format. Each module in formats/ answers for one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from spark_lineage.model import Dataset
from spark_lineage.sources.spark.effect import Effect
from spark_lineage.sources.spark.snapshot import Json, Node

if TYPE_CHECKING:
    from spark_lineage.sources.spark.tracer import Tracer

_FIGURES = ("tinyint", "smallint", "int", "bigint", "float", "double", "boolean", "timestamp")


class Added(NamedTuple):
    """A column that a format shows beside a table's own, or in place of them."""

    #: The table's columns that it is made of. None if it may hold values of any of them.
    made_of: Sequence[str] | None = ()


BOOKKEEPING = Added()
ANY_VALUE = Added(None)


def about_files(type_name: str) -> Added:
    """A column of a list of files or partitions. Text may hold a key, a bound or a partition."""
    return BOOKKEEPING if type_name in _FIGURES else ANY_VALUE


class TableFormat:
    """`holder` is the connector's own object, as the tap copied it."""

    #: A dataset's `format`.
    name = ""
    #: Finds its package in a class's or a provider's name.
    classes = re.compile("(?!)")
    #: Whether the argument of load() and save() is never a table's name.
    loads_only_paths = True
    #: Where in a table's folder it keeps its own records, if it writes them through Spark.
    own_folder: str | None = None

    def table_name(self, parts: Sequence[str], holder: Json) -> Sequence[str]:
        """The table's name, given one that may select a branch, a snapshot or a view of it."""
        return parts

    def folder(self, holder: Json) -> str | None:
        """The table's folder."""
        found = holder.get("location")
        return found if isinstance(found, str) else None

    def added(self, column: str, type_name: str, holder: Json, options: Json) -> Added | None:
        """What a column of a relation is, unless it is the table's own."""
        return None

    def states(self, table: Dataset, node: Node, tracer: Tracer) -> list[Json]:
        """What a command's plan holds of the table that it writes, such as its latest `commits`."""
        return [holder for dataset, holder in tracer.datasets.relations(node) if dataset == table]

    def finished(self, effect: Effect, node: Node, tracer: Tracer) -> Effect | None:
        """What a command really did to a table of this format, given what its rule found."""
        return effect
