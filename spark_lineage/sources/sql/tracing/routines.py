"""Macros and SQL functions: a call is traced through the body, with the arguments bound."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.sql.catalog import Routine
from spark_lineage.sources.sql.syntax.rewriter import CALL, internal
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing.ctes import renamed
from spark_lineage.sources.sql.tracing.dispatch import relation_of, value_of
from spark_lineage.sources.sql.tracing.expressions import computed, reshaped
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import (
    NULL,
    FromItem,
    Named,
    Rows,
    SqlRelation,
    SqlValue,
)


def find(name: str, scope: SelectScope) -> Routine | None:
    context = scope.context
    routines = context.catalog.routines
    if name in context.calling:
        return None
    return routines.get(name) or routines.get(context.catalog.name(tuple(name.split("."))).name)


def scalar(name: str, args: Sequence[exp.Expr], scope: SelectScope) -> SqlValue | None:
    routine = find(name, scope)
    if routine is None or routine.columns is not None:
        return None
    with _inside(name, routine, args, scope) as inner:
        value = _declared(value_of(routine.body, inner), routine.returns)
    scope.rows.include(inner.rows)
    flow: Flow = value.flow.through(Dependency.TRANSFORMATION, keeps_shape=True, function=name)
    return SqlValue(flow, value.logic, value.type)


def table(name: str, routine: Routine, args: Sequence[exp.Expr], scope: SelectScope) -> SqlRelation:
    with _inside(name, routine, args, scope) as inner:
        relation = relation_of(routine.body, inner)
    if not routine.columns:
        return relation
    relation = renamed(relation, [field.name for field in routine.columns], scope)
    pairs = zip(relation.listed, routine.columns, strict=False)
    columns = [own._replace(value=_declared(own.value, field.type)) for own, field in pairs]
    return SqlRelation(columns, relation.rows)


def _declared(value: SqlValue, kind: str | None) -> SqlValue:
    """The value as cast to a parameter's or a result's type, whose fields go by position."""
    if not kind or "<" not in kind or kind == value.type:
        return value
    is_unknown = parse_type(kind).fields and not parse_type(value.type).fields
    return SqlValue(computed([value]) if is_unknown else reshaped(value, kind), value.logic, kind)


@contextmanager
def _inside(
    name: str, routine: Routine, args: Sequence[exp.Expr], scope: SelectScope
) -> Iterator[SelectScope]:
    context, catalog = scope.context, scope.context.catalog
    context.spend()
    given: dict[str, SqlValue] = {}
    for (parameter, _, _), arg in zip(routine.parameters, args, strict=False):
        if isinstance(arg, exp.Anonymous) and arg.name == internal("named") + CALL:
            parameter, arg = arg.expressions[0].name, arg.expressions[-1]
        given[parameter] = value_of(arg, scope)
    database, catalog.database = catalog.database, routine.database
    context.calling.append(name)
    try:
        # As a table named for the routine: a column of a table in the body hides a parameter.
        inner = SelectScope(context)
        columns = []
        for parameter, kind, default in routine.parameters:
            value = given.get(parameter) or (value_of(default, inner) if default else NULL)
            columns.append(Named(parameter, _declared(value, kind)))
        source = FromItem(SqlRelation(columns, Rows()), "", [(name.rpartition(".")[2],)])
        inner.sources.append(source)
        inner.expose(source)
        yield inner
    finally:
        context.calling.pop()
        catalog.database = database
