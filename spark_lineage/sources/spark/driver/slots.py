"""The places in a plan where a value from the driver may stand, and those where source puts one."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from spark_lineage.model import Origin, digest
from spark_lineage.sources.spark.snapshot import Expr, Snapshot

Role = Literal[
    "column",  # an expression of a select list
    "condition",  # of a filter or a join
    "limit",
    "other",  # any other expression, such as one that Spark has taken out of a column's
    "rows",  # a table made in the driver
    "code",  # a function of whole rows
    "query",  # SQL that is sent to a database
    "name",  # of a table, which is no value in a plan
    "variable",  # a SQL variable
    "any",  # an RDD, which may hide any of these
]
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("Filter", "Join", "LateralJoin"), "condition"),
    **dict.fromkeys(("GlobalLimit", "LocalLimit", "Offset", "Tail"), "limit"),
}


class Slot(NamedTuple):
    """A part of a plan that holds literals, rows or code that the driver gave it."""

    role: Role
    #: A column's name.
    name: str | None = None
    #: A column's expression id. Spark counts these up, so it tells what was built first.
    id: int = -1
    #: The attributes that it refers to, by id, and the names of those and of struct fields.
    attributes: tuple[int, ...] = ()
    names: frozenset[str] = frozenset()
    #: In their order: the text of each literal that Spark added, and None for each of the job's.
    literals: tuple[str | None, ...] = ()
    digest: str = ""
    #: It calls a UDF, whose closure may hold anything, or reads a SQL variable.
    runs_code: bool = False

    @property
    def key(self) -> str:
        """The same for the very same expression in another plan."""
        return digest(self.digest, *map(str, self.attributes))[:12]

    def is_spelled_by(self, source: Spelling) -> bool:
        """Whether its columns and literals are those. Literals are masked: the digest tells."""
        given = [text for text in source.constants if text.lower() not in self.names]
        if self.runs_code or len(given) != self.literals.count(None):
            return False
        if not source.use.may_be(self) or not self.names <= source.words:
            return False
        texts = [given.pop(0) if text is None else text for text in self.literals]
        # As ExpressionCopy.java does, where a length is in UTF-16 units.
        joined = "".join(f"{len(t.encode('utf-16-le', 'replace')) // 2}:{t}" for t in texts)
        hashed = hashlib.sha256(joined.encode(errors="replace")).hexdigest()
        return hashed[:16].lstrip("0") == self.digest


class Use(NamedTuple):
    """A place where the job's source hands something to Spark."""

    role: Role
    #: The column that it makes, where the source names it.
    name: str | None = None
    #: The one fetched column that it was taken from, as in `row["ssn"]`.
    picked: str | None = None
    #: The call that fetched it, and its place.
    fetch: tuple[str, Origin] | None = None

    def may_be(self, slot: Slot) -> bool:
        if "any" in (self.role, slot.role):
            return True
        if slot.role == "other":
            return self.role in ("column", "condition", "other")
        return self.role == slot.role and self.name in (None, slot.name)


class Spelling(NamedTuple):
    """An expression in the job's source."""

    use: Use
    #: Those that are sure to be in it, in their order, as Java spells them.
    constants: tuple[str, ...] = ()
    #: In lower case: all that may be the name of a column or a field.
    words: frozenset[str] = frozenset()


def slot_of(root: Expr, operator: str, snapshot: Snapshot) -> Slot | None:
    """None for an expression that holds nothing from the driver."""
    attributes: list[int] = []
    names: set[str] = set()
    literals: list[str | None] = []
    kinds: set[str] = set()
    for expr, parent, position in _in_order(root):
        kinds.add("udf" if "udf" in expr.details else expr.kind)
        if expr.kind == "Attribute":
            attributes.append(expr.id)
            names.add(snapshot.name(expr.id).lower() or "?")
        elif expr.kind == "Literal":
            literals.append(text := _added_by_spark(expr, parent, position))
            if text and parent == "CreateNamedStruct":
                names.add(text.lower())
    if "VariableReference" in kinds and None not in literals:
        return Slot("variable")
    if None not in literals and "udf" not in kinds:
        return None
    name = snapshot.name(root.id).lower() if root.kind == "Alias" else "?"
    named = name != "?" and not name.startswith("_")  # as a window's argument is: _w0
    return Slot(
        role="column" if named else _ROLES.get(operator, "other"),
        name=name if named else None,
        id=root.id,
        attributes=tuple(attributes),
        names=frozenset(name for name in names if name != "?" and name[0] != "_"),
        literals=tuple(literals),
        digest=root.digest,
        runs_code=bool(kinds & {"udf", "VariableReference"}),
    )


def without_keys(text: str, root: Expr) -> str:
    """A map's key or a JSON path is shown as a name, but one that was fetched is data."""
    for expr, parent, position in _in_order(root):
        is_key = expr.kind == "Literal" and "name" in expr.details
        if is_key and not _added_by_spark(expr, parent, position):
            text = re.sub(rf"(?<!\w){re.escape(expr.details['sql'])}(?!\w)", "?", text)
    return text


def _added_by_spark(literal: Expr, parent: str, position: int) -> str | None:
    if literal.details.get("sql") == "NULL":
        return "null"
    if parent == "CreateNamedStruct" and position % 2 == 0:
        return str(literal.details.get("name", ""))
    return "1" if parent == "Count" else None


def _in_order(root: Expr) -> Iterator[tuple[Expr, str, int]]:
    """Each part from left to right, with its parent's kind and its position there."""
    waiting = [(root, "", 0)]
    while waiting:
        yield (found := waiting.pop())
        expr = found[0]
        waiting += [(arg, expr.kind, at) for at, arg in enumerate(expr.args)][::-1]
