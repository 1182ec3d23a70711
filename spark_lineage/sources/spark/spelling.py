"""Spells an expression for people. It reads like SQL, but is not meant to be run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from spark_lineage.sources.spark.snapshot import Expr

_LONGEST = 1000
CHECKS = frozenset(
    """AssertNotNull KnownNotNull KnownNullable CheckOverflowInTableInsert CheckOverflow
    DefaultValueExpression""".split()  # noqa: SIM905
)
_CHAR_CHECKS = ("readSidePadding", "charTypeWriteSideCheck", "varcharTypeWriteSideCheck")
_SYNTAX = frozenset(
    """AggregateExpression Between CaseWhen Cast CreateNamedStruct GetArrayStructFields
    GetStructField If In InSubquery Like NamedArgumentExpression PivotFirst SortOrder UpdateFields
    WindowSpecDefinition SQLScalarFunction TranspiledPythonUDF NullIfResult
    BoundReference PreciseTimestampConversion""".split()  # noqa: SIM905
)
_FORMS = {
    "IsNull": "({} IS NULL)",
    "IsNotNull": "({} IS NOT NULL)",
    "Not": "(NOT {})",
    "UnaryMinus": "(- {})",
    "GetMapValue": "{}[{}]",
    "GetArrayItem": "{}[{}]",
    "WindowExpression": "{} OVER ({})",
    "WithField": "{}",
    "VariableReference": "<variable>",
}


def is_silent(expr: Expr) -> bool:
    """Whether Spark added it by itself, around a value that it leaves as it is."""
    if expr.kind == "Cast":
        return not expr.details.get("written")
    if expr.kind == "StaticInvoke":
        return expr.details["name"] in _CHAR_CHECKS
    return expr.kind in CHECKS and bool(expr.args)


def particulars(expr: Expr) -> str:
    """What sets it apart from others of its class, its arguments aside."""
    keys = ("udf", "field", "type", "name", "direction", "distinct", "set", "partitions")
    return "".join([str(expr.details[key]) for key in keys if key in expr.details])


def spell(expr: Expr, args: Sequence[str], functions: Mapping[str, str]) -> str:
    text = _spell(expr, args, functions)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def _spell(expr: Expr, args: Sequence[str], functions: Mapping[str, str]) -> str:
    details = expr.details
    if expr.kind in _FORMS:
        return _FORMS[expr.kind].format(*args)
    match expr.kind:
        case "Cast":
            return f"CAST({args[0]} AS {details['type']})"
        case "GetStructField" | "GetArrayStructFields":
            return f"{args[0]}.{_field_name(details['field'])}"
        case "CreateNamedStruct":
            args = [text if at % 2 else _field_name(text) for at, text in enumerate(args)]
        case "CaseWhen":
            whens = [f"WHEN {args[i]} THEN {args[i + 1]}" for i in range(0, len(args) - 1, 2)]
            return f"CASE {' '.join(whens)}{f' ELSE {args[-1]}' if len(args) % 2 else ''} END"
        case "In" | "InSubquery":
            return f"({args[0]} IN ({', '.join(args[1:])}))"
        case "AggregateExpression":
            call = args[0].replace("(", "(DISTINCT ", 1) if details.get("distinct") else args[0]
            return f"{call} FILTER (WHERE {args[1]})" if len(args) > 1 else call
        case "SortOrder":
            return args[0] if details["direction"] == "ASC" else f"{args[0]} DESC"
        case "WindowSpecDefinition":
            keys, order = args[: details["partitions"]], args[details["partitions"] : -1]
            clauses = (("PARTITION BY ", keys), ("ORDER BY ", order))
            return " ".join(word + ", ".join(items) for word, items in clauses if items)
        case "NamedArgumentExpression":
            return f"{details['name']} => {args[0]}"
    name = _name(expr, functions)
    if name.startswith(" "):
        return f"({name.join(args)})"
    return ", ".join(args) if name.startswith("=") else f"{name}({', '.join(args)})"


def _field_name(name: str) -> str:
    """struct("*") names a field after an unnamed column's expression, literals and all."""
    return "?" if "(" in name or "CASE WHEN " in name else name


def _name(expr: Expr, functions: Mapping[str, str]) -> str:
    """An operator's is between spaces. After "=", it stands around the expression that it means."""
    name: str = expr.details.get("udf") or expr.details.get("name") or ""
    return name or functions.get(expr.kind, expr.kind.lower())


def function_name(expr: Expr, functions: Mapping[str, str]) -> str | None:
    """The function that the job called, or None for an operator or other syntax."""
    name = _name(expr, functions)
    if (
        name.startswith(" ")
        or expr.kind in _FORMS
        or expr.kind in _SYNTAX
        or "plan" in expr.details
    ):
        return None
    return name.lstrip("=").lower().removeprefix("spark_catalog.")
