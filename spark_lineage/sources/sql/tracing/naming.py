"""The name that an engine gives to a select item without an alias."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlglot import exp

from spark_lineage.sources.sql.dialects import Dialect
from spark_lineage.sources.sql.syntax.rewriter import internal
from spark_lineage.sources.sql.tracing.expressions import cast_of, dotted
from spark_lineage.sources.sql.tracing.functions import called
from spark_lineage.sources.sql.tracing.result_types import CASTS
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import Entry, Named

_CASTS = (internal("cast"), internal("try_cast"))
_PATH = internal("path")
_KEY = re.compile(r"[:.] ([^\[].*?)(?= [.\[] |\Z)|\[ '(.*?)' \]")


def own_name(node: exp.Expr, dialect: Dialect) -> str | None:
    """The name of a column or a field, if the item is no more than that."""
    node = _bare(node)
    if called(node) in ("window", "session_window"):
        return called(node)
    parts = dotted(node)
    if parts is None and type(node) is exp.Bracket:
        return _last_key(node.expressions[0].name)
    if parts is None:
        is_field = isinstance(node, exp.Dot) and (
            dialect.numbered_names or dotted(_bare(node.this))
        )
        return node.expression.name.lower() if is_field else None
    return None if parts[0].startswith("current_") and parts[0] in dialect.builtins else parts[-1]


def _last_key(subscript: str) -> str | None:
    """A path into a variant is named for its last key."""
    keys = _KEY.findall(subscript[len(_PATH) :]) if subscript.startswith(_PATH) else ()
    return "".join(keys[-1]).lower() if keys else None


def cast_name(node: exp.Expr, earlier: Sequence[Entry], scope: SelectScope) -> str | None:
    """The name of the column that the item casts, where the engine keeps it."""
    dialect, cast = scope.context.dialect, _bare(node)
    if "collate" in (cast_of(cast) or ""):
        return None
    name, args = (_CASTS[0], [cast.this]) if cast_of(cast) else (called(cast), cast.expressions)
    if not dialect.cast_keeps_name or (name not in _CASTS and name not in CASTS) or not args:
        return None
    inner = _bare(args[-1])
    if not dialect.numbered_names:
        parts = dotted(inner)
        is_field = scope.resolve(parts)[1] < len(parts) if parts else type(inner) is exp.Dot
        return None if is_field else own_name(inner, dialect)
    # Hive takes the planner's own name, which only a column straight from a table still has.
    own, select = own_name(inner, dialect), node.parent
    if own is None or (select is not None and select.args.get("group")):
        return None
    tables = [
        s.relation for s in scope.sources if not (s.relation.rows.parts or s.relation.rows.tests)
    ]
    is_stored = any(own in table.index or table.unlisted for table in tables)
    is_taken = any(isinstance(entry, Named) and entry.name == own for entry in earlier)
    return own if is_stored and not is_taken else None


def _bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return node
