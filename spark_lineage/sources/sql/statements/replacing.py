"""Spark's INSERT ... REPLACE WHERE, ON and USING."""

from __future__ import annotations

from typing import NamedTuple

from spark_lineage.model import Dataset, Dependency
from spark_lineage.sources.sql.statements.effects import (
    read_value,
)
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.tokens import NUMBER, STRING
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    FromItem,
    Rows,
    SqlRelation,
)
from spark_lineage.sources.sql.vocabulary import word_set

_BEFORE_OPERAND = word_set("WHERE ON AND OR NOT IN EXISTS BETWEEN DISTINCT FROM WHEN THEN ELSE")


class Replaced(NamedTuple):
    #: From the word after REPLACE.
    condition: Cursor
    #: The target's.
    alias: str | None


def end_of_replace(cursor: Cursor) -> int:
    """Where the query begins. A subquery of the condition follows an operator."""
    if cursor.word == "USING":
        return cursor.source.partner.get(cursor.index + 1, cursor.index) + 1
    words = cursor.source.words
    for place in cursor.places():
        before = words[place - 1]
        is_operand = before in (")", "]", STRING, NUMBER) or (
            cursor.source.is_name(place - 1) and before not in _BEFORE_OPERAND
        )
        rest = Cursor(cursor.source, place, cursor.end)
        if is_operand and (rest.at_query() or rest.at("BY", "NAME")):
            return place
    return cursor.end


def query_alias(cursor: Cursor) -> str | None:
    """Cuts the alias off `(query) AS s`."""
    if cursor.word != "(":
        return None
    rest = Cursor(cursor.source, cursor.source.partner[cursor.index] + 1, cursor.end)
    end = rest.index
    rest.accept("AS")
    if rest.end != rest.index + 1:
        return None
    cursor.end = end
    return rest.name()


def replaced_rows(
    replaced: Replaced, target: Dataset, query: SqlRelation, alias: str | None, outer: SelectScope
) -> Rows:
    """Spark's REPLACE WHERE, ON and USING: what decides which of the target's own rows stay."""
    cursor, scope = replaced.condition, outer.child()
    own = scope.add(
        scope.context.read(target), [(replaced.alias,) if replaced.alias else target.parts[-1:]]
    )
    if cursor.accept("USING"):
        new = FromItem(query)
        values = [
            scope.column_of([side], name, None) or scope.resolve((name,))[0]
            for name in cursor.names()
            for side in (own, new)
        ]
    else:
        if cursor.accept("ON"):
            scope.add(query, [(alias,)] if alias else ())
        else:
            cursor.expect("WHERE")
        values = [read_value(cursor, scope)]
    for value in values:
        scope.rows.decide(Dependency.FILTER, [value.flow], value.logic)
    return scope.rows
