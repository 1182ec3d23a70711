"""What is shared while one statement is traced."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from spark_lineage.model import Dataset, Flow, Gap, Origin, join_name, symbols
from spark_lineage.model.secrets import without_query
from spark_lineage.sources.sql import gaps, limits
from spark_lineage.sources.sql.catalog import (
    GLOBAL_TEMP,
    Catalog,
    Conflict,
    Table,
    ViewName,
    stored,
)
from spark_lineage.sources.sql.syntax.errors import too_large
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.tracing.values import Named, Rows, SqlRelation, Unlisted, without

if TYPE_CHECKING:
    from sqlglot import exp


class StatementContext:
    def __init__(self, catalog: Catalog, source: Tokens) -> None:
        self.catalog = catalog
        self.source = source
        self.dialect = source.dialect
        self.origin = source.origin_at(source.offset(0))
        #: Names the tables of a query that is not for the session's own engine.
        self.foreign: Callable[[tuple[str, ...]], Dataset] | None = None
        #: The unlisted columns that the text has shown to exist.
        self.proven: set[tuple[str, str]] = set()
        #: The routines being traced, innermost last. Their trees belong to other statements.
        self.calling: list[str] = []
        self.views_read: set[ViewName] = set()
        self.view_defined: ViewName | None = None
        #: Where outer CTEs win: how many definitions and subquery expressions are around each.
        self.cte_depths: dict[SqlRelation, int] = {}
        self._repeats = 0
        self._in_names: set[str] = set()

    def spend(self) -> None:
        """Some tree is traced once more. Nested routines could multiply that without end."""
        self._repeats += 1
        if self._repeats > limits.MAX_REPEATS:
            raise too_large("calls of SQL functions and steps of recursion", limits.MAX_REPEATS)

    def place(self, node: exp.Expr | None) -> Origin:
        start = None if node is None or self.calling or self.foreign else node.meta.get("start")
        return self.origin if start is None else self.source.origin_at(start)

    def loose_variables(self) -> list[str]:
        """Those without a value in the statement's words, but for the names of what it reads."""
        written = symbols.names_in(self.source.outside_literals())
        return [name for name in written if name not in self._in_names] + self.source.left_out()

    def unbound_gaps(self) -> list[Gap]:
        return [gaps.unbound_variable(name, self.origin) for name in self.loose_variables()]

    def read(self, dataset: Dataset, *, is_described: bool = False) -> SqlRelation:
        """A table, a view or a path, as far as it is known. Some files describe their columns."""
        if self.source.has_unbound:
            self._in_names.update(symbols.symbols_of(dataset))
        found = self.catalog.find(dataset) if dataset.kind == "table" or is_described else None
        if isinstance(found, Table):
            if found.view:
                self.views_read.add(dataset)
            if found.dataset.schema or found.view:
                return found.relation
            dataset = found.dataset
        elif self.is_global_view(dataset):
            name = join_name(dataset.parts[-2:])
            return self.unnamed([gaps.undefined_view(name, self.origin)], name)
        relation = stored(dataset)
        if dataset.schema:
            return relation
        gap = self._hidden(dataset, found) or gaps.unknown_schema(dataset, self.origin)
        if isinstance(found, Conflict):
            gap = gaps.conflicting_schema(dataset, found.origins, self.origin)
            relation.rows.gaps.append(gap)
        whole = Flow.of(dataset.column())
        rest = Unlisted(whole, dataset.name, gap, dataset=dataset)
        if isinstance(found, Table) and found.first_columns:
            first = [Named(field.name, rest.typed(field)) for field in found.first_columns]
            others = without([rest], [column.name for column in first])
            return SqlRelation([*first, *others], relation.rows)
        return SqlRelation([rest], relation.rows)

    def is_global_view(self, dataset: Dataset) -> bool:
        """Spark lets no persistent table be in the database of global temporary views."""
        is_sparks = self.dialect.name == "spark" and dataset.kind == "table"
        return is_sparks and dataset.parts[-2:-1] == (GLOBAL_TEMP,)

    def unknown_target(self, table: Dataset, rows: Rows) -> Gap:
        """Values are written to a table whose columns are not known."""
        found = self.catalog.find(table) if table.kind == "table" else None
        if isinstance(found, Conflict):
            gap = gaps.conflicting_schema(table, found.origins, self.origin)
            return gap._replace(datasets=tuple(sorted(rows.tables)))
        if not isinstance(found, Table) and table.kind == "table" and symbols.symbols_of(table):
            return gaps.unbound_variable(symbols.symbols_of(table)[0], self.origin, [table])
        return self._hidden(table, found) or gaps.unknown_target(table, self.origin, rows.tables)

    def _hidden(self, dataset: Dataset, found: Table | Conflict | None) -> Gap | None:
        """The gap of the variable that keeps a table's columns from being known, if one does."""
        if isinstance(found, Table):
            names = [found.hidden_by] if found.hidden_by else []
        else:
            names = symbols.symbols_of(dataset) if dataset.kind == "table" else []
        return gaps.unbound_variable(names[0], self.origin) if names else None

    @staticmethod
    def unnamed(reasons: list[Gap], logic: str) -> SqlRelation:
        """Something is read, but the text does not say what."""
        rows = Rows(logic)
        rows.gaps += reasons
        return SqlRelation([Unlisted(Flow.unknown(reasons[0]), logic, reasons[0])], rows)

    def path(self, text: str, *, local: bool = False, globs: bool = True) -> Dataset:
        if local and "://" not in text and not text.startswith(("file:", symbols.OPENING)):
            text = f"file:{text}"
        return self.catalog.resolver.path(without_query(text), globs=globs, file=self.catalog.file)
