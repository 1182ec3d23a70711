"""What a script has defined so far: tables, views, functions and variables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from spark_lineage.model import Dataset, Dependency, Field, Flow, Origin, Resolver, symbols
from spark_lineage.sources.sql.heads import table_parts
from spark_lineage.sources.sql.tracing.values import Entry, Named, Rows, SqlRelation, SqlValue

if TYPE_CHECKING:
    from sqlglot import exp


GLOBAL_TEMP = "global_temp"
#: Kudu adds it to a key that is not unique. Neither `*` nor INSERT counts it.
_KUDU_ID = "auto_incrementing_id"


class Generated(NamedTuple):
    """A column that the table computes from others of its own, where a write leaves it out."""

    name: str
    reads: tuple[str, ...]
    logic: str


class AvroProperty(NamedTuple):
    """A property that gives a table's Avro schema. In sorted order, the first one counts."""

    key: str
    is_serdes: bool
    #: Empty where they cannot be read. None for the value `none`.
    columns: tuple[Field, ...] | None


class ViewQuery(NamedTuple):
    """A view's text, and where its names are looked up."""

    text: str
    database: str
    catalog: str | None


@dataclass(frozen=True)
class Table:
    """A persistent table or view. A dataset with no schema is known to exist, and no more."""

    dataset: Dataset
    origin: Origin | None = None
    #: A view's columns, traced to tables when it was defined.
    view: SqlRelation | None = field(default=None, repr=False)
    generated: tuple[Generated, ...] = ()
    #: The session that defined it had met a variable without a value, so it may hold marks.
    symbolic: bool = False
    #: The variable that stands for some of its columns, and so keeps its schema from being known.
    hidden_by: str | None = None
    #: Kept only for a view of Spark's with a `*`, which WITH SCHEMA EVOLUTION is expanded anew.
    query: ViewQuery | None = field(default=None, repr=False)
    evolves: bool = False
    #: Its first columns, once a write may have added unknown ones and so left it with no schema.
    first_columns: tuple[Field, ...] | None = None
    #: A streaming table that declares no columns takes those of its flows.
    grows: bool = False
    avro: tuple[AvroProperty, ...] = ()

    def same_as(self, other: Table) -> bool:
        return self._definition() == other._definition()

    def _definition(self) -> tuple[object, ...]:
        names = [column.name for column in self.dataset.schema]
        if self.view is None:
            return (names,)
        logic = [e.value.logic if isinstance(e, Named) else e.logic for e in self.view.columns]
        return (names, logic, self.view.rows.logic)

    @cached_property
    def relation(self) -> SqlRelation:
        """The table's columns, made once however often it is read."""
        return stored(self.dataset) if self.view is None else _through(self.dataset, self.view)

    def __reduce__(self) -> tuple[object, ...]:
        return Table, tuple(getattr(self, each.name) for each in fields(self))


def stored(dataset: Dataset) -> SqlRelation:
    def value(name: str, kind: str | None, comment: str | None = None) -> SqlValue:
        column = dataset.column(name)
        return SqlValue(Flow.of(column), f"{dataset.name}.{name}", kind, column, comment)

    columns = [
        Named(name, value(name, kind, comment)) for name, kind, comment, *_ in dataset.schema
    ]
    relation = SqlRelation(columns, Rows(dataset.name, frozenset((dataset,))))
    if dataset.format == "kudu":
        relation.index.setdefault(_KUDU_ID, value(_KUDU_ID, "bigint"))
    return relation


def _through(view: Dataset, body: SqlRelation) -> SqlRelation:
    columns: list[Entry] = []
    for entry in body.columns:
        if isinstance(entry, Named):
            column, value = view.column(entry.name), entry.value
            seen = SqlValue(value.flow.via(column), value.logic, value.type, column, value.comment)
            columns.append(Named(entry.name, seen))
        else:
            columns.append(entry._replace(views=(*entry.views, view)))
    rows = Rows(body.rows.logic, body.rows.tables, body.rows.views | {view})
    rows.tests[Dependency.IDENTITY] = [body.rows.influences().via(view.column())]
    rows.gaps = body.rows.gaps
    return SqlRelation(columns, rows)


def _symbolic(table: Table) -> Table:
    """A table as later statements see it, which need no gap for the place where it is stored."""
    if table.dataset.location and symbols.symbols_of(table.dataset.location):
        table = replace(table, dataset=replace(table.dataset, location=None))
    # A symbol with no plain type after it may stand for any number of columns.
    lists = [
        column.name
        for column in table.dataset.schema
        if symbols.is_mark(column.name) and (not column.type or symbols.is_mark(column.type))
    ]
    names = symbols.names_in("".join(lists))
    if not names or table.view:
        return replace(table, symbolic=True)
    dataset = replace(table.dataset, schema=())
    return replace(table, dataset=dataset, symbolic=True, hidden_by=names[0])


class Conflict(NamedTuple):
    """Other files define a table in different ways."""

    origins: tuple[Origin, ...]


#: A persistent view, or the name of a temporary one.
ViewName = Dataset | tuple[str, ...]
Lookup = Callable[[Dataset], Table | Conflict | None]


class RoutineParameter(NamedTuple):
    name: str
    type: str
    default: exp.Expr | None


class Routine(NamedTuple):
    """A macro or a SQL function. It is traced again at each call."""

    parameters: tuple[RoutineParameter, ...]
    body: exp.Expr
    #: A table function's columns, if it gives them. None for a scalar function.
    columns: tuple[Field, ...] | None
    database: str
    #: The type of a scalar function, if it gives one.
    returns: str | None = None


@lru_cache(maxsize=8192)
def _named(
    resolver: Resolver, parts: tuple[str, ...], database: str, catalog: str | None, file: str | None
) -> Dataset:
    return resolver.table(table_parts(parts), database, catalog, file=file)


@dataclass
class SessionState:
    """What ends with a session. `Catalog` has these attributes for the one that is current."""

    database: str
    catalog: str | None = None
    temporary_tables: dict[Dataset, Table] = field(default_factory=dict)
    temporary_views: dict[tuple[str, ...], SqlRelation] = field(default_factory=dict)
    routines: dict[str, Routine] = field(default_factory=dict)
    variables: dict[str, SqlRelation] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)


class Footprint(NamedTuple):
    """What one statement asked of a catalog, and did to it."""

    #: Each table as it was found first, with its columns seen, and whether it had been dropped.
    asked: dict[Dataset, tuple[Table | None, frozenset[str], bool]]
    #: None stands for any change but a table's definition.
    defined: list[Table | None]


class Catalog:
    def __init__(self, resolver: Resolver, database: str, lookup: Lookup | None) -> None:
        self.resolver = resolver
        self.database = database
        self.catalog: str | None = None
        self.tables: dict[Dataset, Table] = {}
        #: Hive's temporary tables. Each hides a persistent table of its name.
        self.temporary_tables: dict[Dataset, Table] = {}
        self.temporary_views: dict[tuple[str, ...], SqlRelation] = {}
        self.routines: dict[str, Routine] = {}
        #: Spark's session variables, each as a relation of one column.
        self.variables: dict[str, SqlRelation] = {}
        #: Those of them whose value is a known string.
        self.constants: dict[str, str] = {}
        #: The columns that statements have qualified with a table whose schema is not known.
        self.columns_seen: dict[Dataset | None, set[str]] = {}
        #: Tables of its own that it has dropped. What other files say of them holds no more.
        self.dropped: set[Dataset] = set()
        #: The file of the statement being read. A name that is only a symbol belongs to it.
        self.file: str | None = None
        #: Whether anything that it holds or has looked up may have a mark or a symbol in it.
        self.symbolic = False
        self._lookup = lookup
        self._elsewhere: dict[Dataset, Table | Conflict | None] = {}
        #: Kept only while a statement's shape is learnt.
        self.footprint: Footprint | None = None

    def exchange(self, state: SessionState) -> SessionState:
        """Make another session's state current, and return that of the one that was."""
        former = SessionState(**{name: getattr(self, name) for name in vars(state)})
        vars(self).update(vars(state))
        return former

    def name(self, parts: tuple[str, ...]) -> Dataset:
        file = self.file if self.symbolic else None
        return _named(self.resolver, parts, self.database, self.catalog, file)

    def find(self, dataset: Dataset) -> Table | Conflict | None:
        own = self.own(dataset)
        if own is not None or self._lookup is None or dataset in self.dropped:
            return own
        if dataset not in self._elsewhere:
            found = self._elsewhere[dataset] = self._lookup(dataset)
            self.symbolic |= isinstance(found, Table) and found.symbolic
        return self._elsewhere[dataset]

    def own(self, dataset: Dataset) -> Table | None:
        table = self.temporary_tables.get(dataset) if self.temporary_tables else None
        table = table or self.tables.get(dataset)
        if self.footprint and dataset not in self.footprint.asked:
            seen = frozenset(self.columns_seen.get(dataset, ()))
            self.footprint.asked[dataset] = table, seen, dataset in self.dropped
        return table

    def described(self, dataset: Dataset) -> Dataset:
        table = self.find(dataset)
        return table.dataset if isinstance(table, Table) else dataset

    def define(self, table: Table, *, even_files: bool = False) -> None:
        if table.dataset.kind != "table" and not even_files:
            return
        if self.footprint:
            self.footprint.defined.append(table)
        if self.symbolic:
            table = _symbolic(table)
        shelf = self.temporary_tables if table.dataset.temporary else self.tables
        self.columns_seen.pop(table.dataset, None)
        shelf.pop(table.dataset, None)  # so that the key too is the new description
        shelf[table.dataset] = table

    def drop(self, dataset: Dataset) -> None:
        if self.footprint:
            self.footprint.defined.append(None)
        self.columns_seen.pop(dataset, None)
        if self.temporary_tables.pop(dataset, None) is None and dataset in self.tables:
            del self.tables[dataset]
            self.dropped.add(dataset)

    def rename(self, old: Dataset, new: Dataset) -> Dataset:
        """Returns the new name, described."""
        table = self.find(old)
        self.drop(old)
        if not isinstance(table, Table):
            self.define(Table(new))
            return new
        renamed = replace(table.dataset, namespace=new.namespace, name=new.name, parts=new.parts)
        self.define(replace(table, dataset=renamed))
        return renamed
