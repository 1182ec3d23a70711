"""Which column a name means, by the rules that the engines share."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from spark_lineage.model import CONSTANT, Dataset, Dependency, Flow, Gap, join_name, symbols
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.tracing.aliases import looks_like_alias
from spark_lineage.sources.sql.tracing.context import StatementContext
from spark_lineage.sources.sql.tracing.values import (
    Entry,
    FromItem,
    Rows,
    SqlRelation,
    SqlValue,
    Unlisted,
)

if TYPE_CHECKING:
    from sqlglot import exp

#: A value, and how many parts of the name it took. The others are fields.
Found = tuple[SqlValue, int]
_NOTHING: Mapping[str, SqlValue] = {}
_LONGEST_QUALIFIER = 4
#: Marks and digits may as well become a number or an expression as a column's name.
_ANY_VALUE = re.compile(rf"\d*(?:{symbols.OPENING}[0-9a-f]+{symbols.CLOSING}\d*)+")


class SelectScope:
    """The names that one SELECT sees."""

    __slots__ = (
        "aggregated",
        "aggregates",
        "aliases",
        "bound",
        "context",
        "ctes",
        "grouping",
        "in_condition",
        "listed",
        "merged",
        "outer",
        "preferred",
        "qualified",
        "rows",
        "sources",
        "windows",
    )

    def __init__(
        self,
        context: StatementContext,
        outer: SelectScope | None = None,
        ctes: Mapping[str, SqlRelation] | None = None,
    ) -> None:
        self.context = context
        self.outer = outer
        self.ctes = {} if ctes is None else ctes
        self.rows = Rows()
        self.sources: list[FromItem] = []
        self.qualified: dict[tuple[str, ...], list[FromItem]] = {}
        #: What `*` stands for.
        self.listed: list[FromItem | Entry] = []
        #: The keys of USING joins, which belong to neither side.
        self.merged: dict[str, SqlValue] = {}
        #: A lambda's or a routine's parameters.
        self.bound = _NOTHING
        #: Select items that a name means if no column has it; and those that it means anyway.
        self.aliases = _NOTHING
        self.preferred = _NOTHING
        #: How many aggregates have been called, and the select items that call them.
        self.aggregates = 0
        self.aggregated: list[SqlValue] = []
        self.windows: dict[str, exp.Expr] = {}
        #: In WHERE or ON, where a subquery may mean the columns of the query around it.
        self.in_condition: Dependency | None = None
        #: In GROUP BY or after it, where a column that an alias hid could not be used anyway.
        self.grouping = False

    def child(self) -> SelectScope:
        is_empty = not self.sources and not self.bound
        return SelectScope(self.context, self.outer if is_empty else self, self.ctes)

    def sibling(self) -> SelectScope:
        """The scope of a subquery in FROM, which does not see the tables beside it."""
        return SelectScope(self.context, self.outer, self.ctes)

    def add(self, relation: SqlRelation, names: Sequence[tuple[str, ...]] = ()) -> FromItem:
        tables = relation.rows.tables
        repeats = 0
        scope: SelectScope | None = self
        while scope is not None:
            if not tables.isdisjoint(scope.rows.tables):
                repeats += sum(
                    [not tables.isdisjoint(s.relation.rows.tables) for s in scope.sources]
                )
            scope = scope.outer
        source = FromItem(relation, f"#{repeats}" if repeats else "", names)
        self.sources.append(source)
        self.listed.append(source)
        self.expose(source)
        self.rows.include(relation.rows)
        self.rows.add(relation.rows.logic)
        return source

    def expose(self, source: FromItem) -> None:
        for name in source.names:
            self.qualified.setdefault(name, []).append(source)

    def hide(self, hidden: Sequence[FromItem]) -> None:
        """The side of a semi join that only its condition sees."""
        self.sources = [source for source in self.sources if source not in hidden]
        self.listed = [entry for entry in self.listed if entry not in hidden]
        self.qualified = {}
        for source in self.sources:
            self.expose(source)

    def star(self) -> list[Entry]:
        entries: list[Entry] = []
        for entry in self.listed:
            if isinstance(entry, FromItem):
                entries += entry.entries()
            else:
                entries.append(entry)
        return entries

    def named(self, qualifier: tuple[str, ...]) -> list[FromItem]:
        scope: SelectScope | None = self
        while scope is not None:
            if qualifier in scope.qualified:
                return scope.qualified[qualifier]
            scope = scope.outer
        return []

    def fetched(self, text: str) -> list[SqlValue]:
        """The values that a program fetched from other data, and then put into a string."""
        variables = self.context.catalog.variables
        marks = map(symbols.mark, symbols.names_in(text)) if variables else ()
        found = [variables[mark] for mark in marks if mark in variables]
        for variable in found:
            self.rows.include(variable.rows)
        return [variable.listed[0].value for variable in found]

    def datasets(self) -> frozenset[Dataset]:
        return self.rows.tables | self.rows.views

    def column(self, table: str | None, name: str) -> SqlValue | None:
        """The common case, quickly: one of this SELECT's own sources lists the column."""
        if self.bound or self.preferred or self.merged:
            return None
        found = None
        for source in self.sources if table is None else self.qualified.get((table,), ()):
            if name in source.index:
                if found is not None or (found := source.index[name]) is None:
                    return None
                if source.tag:
                    found = source.tagged(found)
        if found is not None:
            self.rows.named.add(found)
        return found

    def resolve(self, parts: Sequence[str], node: exp.Expr | None = None) -> Found:
        found = self._resolve(parts, node)
        self.rows.named.add(found[0])
        return found

    def _resolve(self, parts: Sequence[str], node: exp.Expr | None) -> Found:
        name = parts[0]
        if name in self.bound:
            return self.bound[name], 1
        if name in self.preferred and (len(parts) == 1 or (name,) not in self.qualified):
            return self.preferred[name], 1
        #: For each scope from the innermost on, where a column of this name may be hiding.
        possible: list[list[tuple[FromItem, Unlisted]]] = []
        scope: SelectScope | None = self
        while scope is not None:
            if name in scope.bound:
                return scope.bound[name], 1
            if len(parts) > 1 and (found := scope._qualified(parts, node)):
                return found
            value = scope._listed(name, node)
            if value is not None:
                return self._choose(parts, node, possible, value) if possible else (value, 1)
            if len(parts) == 1 or (name,) not in scope.qualified:
                hiding = _hiding(scope.sources, name)
                possible += [hiding] if hiding else []
            if (
                scope is self
                and name in self.aliases
                and (len(parts) == 1 or not self.named((name,)))
            ):
                return self._choose(parts, node, possible, self.aliases[name], is_alias=True)
            scope = scope.outer
        return self._elsewhere(parts, node, possible)

    def _listed(self, name: str, node: exp.Expr | None) -> SqlValue | None:
        if name in self.merged:
            return self.merged[name]
        found = None
        for source in self.sources:
            index = source.index
            if name in index:
                value = index[name]
                if value is None or found is not None:
                    return self._ambiguous(name, node, self.sources)
                found = source.tagged(value) if source.tag else value
        return found

    def _qualified(self, parts: Sequence[str], node: exp.Expr | None) -> Found | None:
        for length in range(min(len(parts) - 1, _LONGEST_QUALIFIER), 0, -1):
            sources = self.qualified.get(tuple(parts[:length]))
            if sources and (value := self.column_of(sources, parts[length], node)):
                return value, length + 1
        return None

    def column_of(
        self, sources: Sequence[FromItem], name: str, node: exp.Expr | None
    ) -> SqlValue | None:
        holders = [source for source in sources if name in source.index]
        if holders:
            value = holders[0].index[name]
            if value is None or len(holders) > 1:
                return self._ambiguous(name, node, holders)
            return holders[0].tagged(value)
        if name in self.context.dialect.builtins and ("__" in name or name == "_metadata"):
            return SqlValue(CONSTANT, name)  # a virtual column, such as the file's name
        hiding = _hiding(sources, name)
        if len(hiding) == 1 and (table := hiding[0][1].dataset) and table.kind == "table":
            self.context.catalog.columns_seen.setdefault(table, set()).add(name)
        return self._among(name, node, hiding) if hiding else None

    def _choose(
        self,
        parts: Sequence[str],
        node: exp.Expr | None,
        possible: list[list[tuple[FromItem, Unlisted]]],
        farther: SqlValue,
        *,
        is_alias: bool = False,
    ) -> Found:
        """A table of unknown schema may hide a column that is known to be farther out."""
        name = parts[0]
        if not possible:
            return farther, 1
        proven = any((unlisted.logic, name) in self.context.proven for _, unlisted in possible[0])
        if proven or not (is_alias or self.in_condition):
            return self._among(name, node, possible[0]), 1
        if is_alias and self.grouping:
            return farther, 1
        return self._ambiguous(name, node, [source for source, _ in possible[0]], widely=True), 1

    def _elsewhere(
        self,
        parts: Sequence[str],
        node: exp.Expr | None,
        possible: list[list[tuple[FromItem, Unlisted]]],
    ) -> Found:
        name, context = parts[0], self.context
        if name in context.dialect.builtins and not (possible and name in ("user", "_row_id")):
            return SqlValue(CONSTANT, join_name(parts)), len(parts)
        for length in range(1, min(len(parts), 3) + 1):
            variable = context.catalog.variables.get(parts[length - 1])
            if variable and tuple(parts[: length - 1]) in ((), ("session",), ("system", "session")):
                self.rows.include(variable.rows)
                return variable.listed[0].value, length
        if not possible or _ANY_VALUE.fullmatch(name) or self._lacks_alias(parts, possible):
            holders = self.qualified.get(tuple(parts[:-1])) or self.sources
            gap = self._unseen(parts, holders) or gaps.unknown_column(
                join_name(parts), context.place(node), _read_by(holders)
            )
            return SqlValue.unknown(gap, parts[-1]), len(parts)
        if len(possible) > 1:
            outer = self._among(name, None, possible[1], proves=False)
            return self._choose(parts, node, possible, outer)
        return self._among(name, node, possible[0]), 1

    def _lacks_alias(
        self, parts: Sequence[str], possible: list[list[tuple[FromItem, Unlisted]]]
    ) -> bool:
        """Whether `x` in `x.y` is an alias that was never declared, and not a struct."""
        hiding = [unlisted for level in possible for _, unlisted in level]
        if len(parts) < 2 or any((each.logic, parts[0]) in self.context.proven for each in hiding):
            return False
        tables = [each.dataset.parts[-1] for each in hiding if each.dataset and each.dataset.parts]
        aliases = [s.names[0][0] for s in self.sources if len(s.names) == 1]
        return looks_like_alias(parts[0], tables, aliases, is_join=len(self.sources) > 1)

    def _unseen(self, parts: Sequence[str], holders: Sequence[FromItem]) -> Gap | None:
        """The gap of a variable, or of a name of Spark's, that may be the missing column."""
        if "(" in parts[-1] and any("" in source.index for source in holders):
            return gaps.unnamed_column(self.context.origin)
        if not self.context.catalog.symbolic:
            return None
        columns = [name for source in holders for name in source.index if symbols.OPENING in name]
        alike = [name for name in columns if _may_become(name, parts[-1])]
        names = symbols.names_in(" ".join([*parts[::-1], *alike])) or self.context.source.left_out()
        return gaps.unbound_variable(names[0], self.context.origin) if names else None

    def _among(
        self,
        name: str,
        node: exp.Expr | None,
        hiding: list[tuple[FromItem, Unlisted]],
        *,
        proves: bool = True,
    ) -> SqlValue:
        proven = self.context.proven
        # Were the name in two of them, the engine would refuse the query.
        seen = self.context.catalog.columns_seen
        if len(hiding) > 1:
            hiding = (
                [pair for pair in hiding if (pair[1].logic, name) in proven]
                or [pair for pair in hiding if name in seen.get(pair[1].dataset, ())]
                or hiding
            )
        source, unlisted = hiding[0]
        if any(other.logic != unlisted.logic for _, other in hiding):
            return self._ambiguous(name, node, [source for source, _ in hiding])
        if proves:
            proven.add((unlisted.logic, name))
        return source.tagged(unlisted.value(name))

    def _ambiguous(
        self, name: str, node: exp.Expr | None, sources: Sequence[FromItem], *, widely: bool = False
    ) -> SqlValue:
        holders = [s for s in sources if name in s.index] or sources
        datasets = _read_by(holders)
        scope = self if widely else None
        while scope is not None:
            datasets |= scope.rows.tables
            scope = scope.outer
        gap = gaps.ambiguous_column(name, self.context.place(node), datasets)
        return SqlValue(Flow.unknown(gap), f"ambiguous {name}")


def _may_become(symbolic: str, name: str) -> bool:
    return name.startswith(symbolic.partition(symbols.OPENING)[0]) and name.endswith(
        symbolic.rpartition(symbols.CLOSING)[2]
    )


def _hiding(sources: Sequence[FromItem], name: str) -> list[tuple[FromItem, Unlisted]]:
    return [
        (source, unlisted)
        for source in sources
        for unlisted in source.relation.unlisted
        if unlisted.may_hold(name)
    ]


def _read_by(sources: Sequence[FromItem]) -> frozenset[Dataset]:
    rows = [source.relation.rows for source in sources]
    return frozenset().union(*[each.tables | each.views for each in rows])
