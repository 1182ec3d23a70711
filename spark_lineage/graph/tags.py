"""Tags: which columns have one of their own, and where it travels."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from spark_lineage.graph.edges import Edge
from spark_lineage.graph.patterns import ColumnPattern
from spark_lineage.graph.traversal import Hop, Neighbours, cross, reach, walk
from spark_lineage.model import Column, Dataset, Field, FieldPath


@dataclass(frozen=True)
class Tag:
    name: str
    columns: tuple[ColumnPattern, ...] = ()
    #: Words that tag a column when its DDL comment holds one.
    comments: tuple[str, ...] = ()
    #: Functions whose result no longer carries the tag, in lower case.
    masks: frozenset[str] = frozenset()
    #: Whether it also follows conditions, window keys, filters, joins and grouping.
    indirect: bool = False

    @cached_property
    def _words(self) -> re.Pattern[str]:
        words = "|".join(map(re.escape, self.comments)) or "(?!)"
        return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE)

    def marks(self, column: Column, comment: str | None = None) -> bool:
        """Whether the column has the tag of its own, whatever flows into it."""
        if comment and self.in_comment(comment):
            return True
        return any(pattern.covers(column) for pattern in self.columns)

    def in_comment(self, comment: str) -> bool:
        return self._words.search(comment) is not None

    def only_looks_marked(
        self,
        column: Column,
        comment: str | None,
        graph: Neighbours,
        masked: dict[Column, bool] | None = None,
    ) -> bool:
        """Whether it only fits a pattern, and holds only masked values: `md5(ip) AS ip`.

        `masked` keeps what was found from call to call, so that a long chain is walked once.
        """
        if not self.masks or (comment and self.in_comment(comment)):
            return False
        if any(pattern.exact and pattern.covers(column) for pattern in self.columns):
            return False
        return self._is_masked(column, graph, {} if masked is None else masked)

    def _is_masked(self, column: Column, graph: Neighbours, masked: dict[Column, bool]) -> bool:
        met_mask = False
        fed_to, pending = {column: column}, [column]
        while pending:
            current = pending.pop()
            if masked.get(current):
                met_mask = True
                continue
            feeding = [
                (edge, source)
                for edge in graph.edges([current], "upstream")
                if edge.dependency.direct and edge.kind != "view"
                if (source := cross(current, edge, "upstream")) is not None
            ]
            # A table that is masked in place held the plain values until then.
            is_plain = not feeding or any(
                edge.possible or (edge.kind == "column" and source.dataset == current.dataset)
                for edge, source in feeding
            )
            if is_plain or current in masked:
                while current in fed_to:
                    masked[current], current = False, fed_to.pop(current)
                return False
            for edge, source in feeding:
                if not self.masks.isdisjoint(edge.functions):
                    met_mask = True
                elif source not in fed_to:
                    fed_to[source] = current
                    pending.append(source)
        if met_mask:
            masked[column] = True
        return met_mask

    def crosses(self, edge: Edge, graph: Neighbours) -> bool:
        if edge.kind == "dataset" or not (self.indirect or edge.dependency.direct):
            return False
        masks = self.masks.intersection(edge.functions)
        if masks and edge.kind == "view":
            # A call inside a view comes before the view's own column, so it cannot mask that.
            for inner in graph.edges([edge.source], "upstream"):
                if inner.target.root == edge.source.root:
                    masks = masks.difference(inner.functions)
        return not masks


def propagate(graph: Neighbours, tag: Tag, marked: Iterable[Column | Hop]) -> dict[Column, Hop]:
    """Every column that has the tag, with the path from one of `marked`."""

    def follow(hop: Hop, edge: Edge) -> bool:
        # What a view inherits travels by its base table's own edge, which knows the exact field.
        return (edge.kind != "view" or hop.edge is None) and tag.crosses(edge, graph)

    return reach(graph, marked, "downstream", follow=follow)


def tags_of(
    graph: Neighbours,
    column: Column,
    tags: Iterable[Tag],
    schema_of: Callable[[Dataset], Sequence[Field]],
) -> Mapping[str, Hop]:
    """The tags of one column, each with the path that leads upstream to where it was given."""
    found: dict[str, Hop] = {}
    for tag in tags:

        def follow(hop: Hop, edge: Edge, tag: Tag = tag) -> bool:
            return (hop.edge is None or hop.edge.kind != "view") and tag.crosses(edge, graph)

        for hop in walk(graph, [column], "upstream", follow=follow):
            if _holds(tag, hop.column, schema_of(hop.column.dataset), graph):
                if not hop.possible:
                    found[tag.name] = hop
                    break
                found.setdefault(tag.name, hop)
    return found


def _holds(tag: Tag, column: Column, schema: Sequence[Field], graph: Neighbours) -> bool:
    """Whether the column, a struct around it or a field inside it has the tag of its own."""
    dataset, path = column
    if not schema and not path:
        return any(pattern.within(column) for pattern in tag.columns)
    relevant = [field for field in schema if not path or field.name == path[0]]
    overlapping = [
        (own, field.comment)
        for own, field in columns_of(dataset, relevant)
        if own.path[: len(path)] == path[: len(own.path)]
    ]
    return any(
        tag.marks(own, comment) and not tag.only_looks_marked(own, comment, graph)
        for own, comment in [(column, None), *overlapping]
    )


def columns_of(
    dataset: Dataset, fields: Sequence[Field], path: FieldPath = ()
) -> Iterator[tuple[Column, Field]]:
    """Every column of a schema, each followed by the fields nested in it."""
    for field in fields:
        column = Column(dataset, (*path, field.name))
        yield column, field
        if field.fields:
            yield from columns_of(dataset, field.fields, column.path)
