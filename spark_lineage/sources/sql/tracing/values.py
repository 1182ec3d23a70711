"""What the tracer knows of a value, of a relation's columns, and of what decides its rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spark_lineage.model import (
    CONSTANT,
    Column,
    Dataset,
    Dependency,
    Field,
    Flow,
    Gap,
    symbols,
)
from spark_lineage.model.process_parts import position_name
from spark_lineage.sources.sql.tracing.logic import LONGEST, compared, shortened

NO_DATASETS: frozenset[Dataset] = frozenset()


class SqlValue:
    """An expression's lineage.

    `logic` spells the computation from the inputs on, with its literals and without aliases.
    """

    __slots__ = ("column", "comment", "flow", "logic", "type")

    def __init__(
        self,
        flow: Flow,
        logic: str,
        type: str | None = None,
        column: Column | None = None,
        comment: str | None = None,
    ) -> None:
        self.flow = flow
        self.logic = logic if len(logic) <= LONGEST else shortened(logic)
        self.type = type
        #: The column of a table or a view that it is, if it is just that.
        self.column = column
        self.comment = comment

    @staticmethod
    def unknown(gap: Gap, logic: str = "") -> SqlValue:
        return SqlValue(Flow.unknown(gap), f"{gap.reason} {logic}")

    @staticmethod
    def either(values: Sequence[SqlValue]) -> SqlValue:
        """One of several values: the branches of a UNION, or the clauses of a MERGE."""
        if len(values) == 1:
            return values[0]
        flow = Flow.merge([value.flow for value in values])
        return SqlValue(flow, spelt("either", values), common_type(values))


NULL = SqlValue(CONSTANT, "null")


def spelt(name: str, values: Iterable[SqlValue]) -> str:
    return f"{name}({','.join([value.logic for value in values])})"


def common_type(values: Iterable[SqlValue]) -> str | None:
    types = {value.type for value in values if value is not NULL}
    return types.pop() if len(types) == 1 else None


#: Where a select item stands: its first and last token, the alias left out.
Item = tuple[int, int]


class Named(NamedTuple):
    """A column of a relation."""

    name: str
    value: SqlValue
    item: Item | None = None
    #: Spark makes its name from its text, and that name holds a literal or else is not known.
    generated: bool = False
    #: Where it is written in a table whose columns are not known. `name` is then no real one.
    position: int | None = None

    def at(self, position: int) -> Named:
        """The column as written by position. So are a struct's fields, whose names say nothing."""
        value = self.value
        if value.flow.fields:
            value = SqlValue(Flow(mixed=value.flow.sources, gaps=value.flow.gaps), value.logic)
        return Named(position_name(position), value, self.item, position=position)


class Unlisted(NamedTuple):
    """Columns whose names and number are not known. Any one asked for is a field of `whole`."""

    whole: Flow
    logic: str
    #: Why they cannot be listed.
    gap: Gap
    #: Names known not to be among them.
    without: frozenset[str] = frozenset()
    #: The views that they were read through, innermost first.
    views: tuple[Dataset, ...] = ()
    #: The table whose columns they are, if they are just that.
    dataset: Dataset | None = None
    #: The only names that they may have, if that much is known.
    among: frozenset[str] | None = None

    def may_hold(self, name: str) -> bool:
        return name not in self.without and (self.among is None or name in self.among)

    def value(self, name: str) -> SqlValue:
        flow = self.whole.field(name).via(*[view.column(name) for view in reversed(self.views)])
        owner = self.views[-1] if self.views else self.dataset
        return SqlValue(flow, f"{self.logic}.{name}", None, owner.column(name) if owner else None)

    def typed(self, field: Field) -> SqlValue:
        value = self.value(field.name)
        return SqlValue(value.flow, value.logic, field.type, value.column, field.comment)

    def all(self) -> SqlValue:
        return SqlValue(
            Flow(gaps=self.whole.gaps | {self.gap}), f"{self.logic}.*{sorted(self.without)}"
        )


Entry = Named | Unlisted


class Rows:
    """What a relation reads, and what decides its rows. Parts are shared, never copied."""

    __slots__ = ("gaps", "logic", "named", "parts", "tables", "tested", "tests", "views")

    def __init__(
        self,
        logic: str = "",
        tables: frozenset[Dataset] = NO_DATASETS,
        views: frozenset[Dataset] = NO_DATASETS,
    ) -> None:
        self.logic = logic
        self.tables = tables
        self.views = views
        self.parts: list[Rows] = []
        self.tests: dict[Dependency, list[Flow]] = {}
        #: The subqueries of EXISTS: whatever decides their rows decides these, in one more way.
        self.tested: list[tuple[Dependency, Rows]] = []
        #: Every value that was asked for by name.
        self.named: set[SqlValue] = set()
        #: What is unknown about the statement as a whole.
        self.gaps: list[Gap] = []

    def include(self, other: Rows) -> None:
        """Another relation is read. Its logic is for the caller to place."""
        self.parts.append(other)
        if not self.tables:
            self.tables = other.tables
        elif not other.tables <= self.tables:
            self.tables |= other.tables
        if other.views:
            self.views |= other.views

    def add(self, logic: str) -> None:
        text = f"{self.logic} {logic}" if self.logic else logic
        self.logic = text if len(text) <= LONGEST else shortened(text)

    def decide(self, how: Dependency, flows: Iterable[Flow], logic: str) -> None:
        self.tests.setdefault(how, []).extend(flows)
        self.add(logic)

    def flat(self) -> Rows:
        """The same, with no parts: to be kept with a view, or read at a statement's end."""
        flat = Rows(self.logic, self.tables, self.views)
        tests: dict[Dependency, set[Flow]] = {}
        tested: dict[Dependency, list[Rows]] = {}
        gaps: dict[Gap, None] = {}
        for rows in _walk([self]):
            flat.named |= rows.named
            if rows.gaps:
                gaps.update(dict.fromkeys(rows.gaps))
            for how, flows in rows.tests.items():
                tests.setdefault(how, set()).update(flows)
            for how, subquery in rows.tested:
                tested.setdefault(how, []).append(subquery)
        for how, subqueries in tested.items():
            for rows in _walk(subqueries):
                tests.setdefault(how, set()).update(*rows.tests.values())
        flat.gaps = list(gaps)
        # IDENTITY leaves each source's dependency as it is.
        composed = [Flow.merge(flows).through(how) for how, flows in tests.items()]
        flat.tests = {Dependency.IDENTITY: [Flow.merge(composed)]}
        return flat

    def influences(self) -> Flow:
        is_flat = not self.parts and self.tests.keys() == {Dependency.IDENTITY}
        return Flow.merge((self if is_flat else self.flat()).tests[Dependency.IDENTITY])


def _walk(starts: Iterable[Rows]) -> Iterator[Rows]:
    waiting = list(starts)
    seen = set(waiting)
    while waiting:
        rows = waiting.pop()
        yield rows
        for part in rows.parts:
            if part not in seen:
                seen.add(part)
                waiting.append(part)


class SqlRelation:
    """The result of a query, or a table."""

    __slots__ = ("_index", "columns", "inner", "is_frame", "rows", "unlisted")

    def __init__(
        self,
        columns: Sequence[Entry],
        rows: Rows,
        inner: Sequence[FromItem] = (),
        *,
        is_frame: bool = False,
    ) -> None:
        self.columns = columns
        self.rows = rows
        #: What its FROM named, for the pipe operator that follows it.
        self.inner = inner
        #: It is a DataFrame, whose readers too see the `inner` names.
        self.is_frame = is_frame
        self.unlisted = [entry for entry in columns if type(entry) is Unlisted]
        for entry in self.unlisted:
            compared(entry.logic)
        self._index: dict[str, SqlValue | None] | None = None

    @property
    def index(self) -> dict[str, SqlValue | None]:
        """The listed columns by name. None is for a name that two different values have."""
        if self._index is None:
            index: dict[str, SqlValue | None] = {}
            for entry in self.columns:
                if type(entry) is Named:
                    earlier = index.setdefault(entry.name, entry.value)
                    if earlier is not None and earlier.logic != entry.value.logic:
                        index[entry.name] = None
            self._index = index
        return self._index

    @property
    def listed(self) -> list[Named]:
        return [entry for entry in self.columns if isinstance(entry, Named)]


class FromItem:
    """A relation in a FROM clause."""

    __slots__ = ("index", "names", "relation", "tag")

    def __init__(
        self, relation: SqlRelation, tag: str = "", names: Sequence[tuple[str, ...]] = ()
    ) -> None:
        self.relation = relation
        self.index = relation.index
        #: Sets its columns' logic apart from those of an earlier source that reads the same tables.
        self.tag = tag
        #: The ways to name it: ("o",), or ("orders",) and ("sales", "orders").
        self.names = names

    def tagged(self, value: SqlValue) -> SqlValue:
        if not self.tag:
            return value
        return SqlValue(value.flow, value.logic + self.tag, value.type, value.column, value.comment)

    def entries(self) -> Sequence[Entry]:
        if not self.tag:
            return self.relation.columns
        return [
            Named(entry.name, self.tagged(entry.value), entry.item, entry.generated)
            if isinstance(entry, Named)
            else entry._replace(logic=entry.logic + self.tag)
            for entry in self.relation.columns
        ]


def values_of(entries: Iterable[Entry]) -> list[SqlValue]:
    return [entry.value if isinstance(entry, Named) else entry.all() for entry in entries]


def without(entries: Iterable[Entry], names: Iterable[str]) -> list[Entry]:
    dropped = frozenset(names)
    return [
        entry if isinstance(entry, Named) else entry._replace(without=entry.without | dropped)
        for entry in entries
        if not isinstance(entry, Named) or entry.name not in dropped
    ]


def with_bookkeeping(table: SqlRelation, fields: Iterable[Field]) -> SqlRelation:
    """A table's change feed, which adds columns that have no source."""
    added = [Named(field.name, SqlValue(CONSTANT, field.name, field.type)) for field in fields]
    return SqlRelation([*table.columns, *added], table.rows)


def unplaced(entries: Sequence[Entry]) -> Flow:
    """One of these columns, though unlisted ones among them make it unknown which."""
    flow = Flow.merge([value.flow for value in values_of(entries)])
    datasets = {source.column.dataset for source in flow.sources}
    widened = [
        gap._replace(datasets=tuple(sorted(datasets.union(gap.datasets)))) if gap.datasets else gap
        for gap in flow.gaps
    ]
    return Flow(gaps=frozenset(widened))


def as_list(entry: Entry) -> Entry:
    """A variable without a value may stand for several select items."""
    if isinstance(entry, Named) and symbols.is_mark(entry.name) and entry.value.flow.gaps:
        return Unlisted(entry.value.flow, entry.value.logic, min(entry.value.flow.gaps, key=str))
    return entry


def by_position(entries: Sequence[Entry], count: int) -> list[Named] | None:
    """Exactly `count` columns, or None if there cannot be that many.

    Around unlisted columns, positions are certain counting from either end.
    """
    if len(entries) < count:
        entries = [as_list(entry) for entry in entries]
    places = [place for place, entry in enumerate(entries) if isinstance(entry, Unlisted)]
    listed = [entry for entry in entries if isinstance(entry, Named)]
    if not places:
        return listed if len(listed) == count else None
    if len(listed) > count:
        return None
    head, tail = listed[: places[0]], listed[len(listed) - (len(entries) - places[-1] - 1) :]
    between = values_of(entries[places[0] : places[-1] + 1])
    gaps = unplaced(entries[places[0] : places[-1] + 1])
    logic = spelt("", between)
    middle = [
        Named("", SqlValue(gaps, f"{logic}[{n}]")) for n in range(count - len(head) - len(tail))
    ]
    return [*head, *middle, *tail]
