"""The faults of Hive 4.0.1's own lineage, each as a change to a generated statement's text.

A blur or a loss makes the parser say what Hive would. A second opinion spares Hive its fault.
"""

import functools
import itertools
import re

#: Its one column stands for every column of the tables that a statement reads.
ANYTHING = "made.anything"


def _change(pattern, replacement):
    return functools.partial(re.compile(pattern).sub, replacement)


_BRACKETS = r"[(\[][^()\[\]]*[)\]]"
for _ in range(8):
    _BRACKETS = rf"[(\[](?:[^()\[\]]|{_BRACKETS})*[)\]]"

_OPERAND = rf"(?:{_BRACKETS}|CASE .*? END|[\w.'])+"


def _one_key(place, sql):
    def one(found):
        pairs = re.findall(rf"({_OPERAND}) = ({_OPERAND})", found[0])
        keys = [pair for pair in pairs if all(re.search(r"\bt\d+\.", side) for side in pair)]
        return f" ON {' = '.join(keys[place] if keys else '11')}"

    return re.sub(rf" ON {_OPERAND} = {_OPERAND}(?: AND {_OPERAND} = {_OPERAND})?", one, sql)


#: Hive names more sources than there are. The classes are in ql.optimizer.lineage.
BLURS = {
    # Generator gives a window's operator to TransformLineage, as it does a script's.
    "window": _change(r" OVER \(", f" + (SELECT max(x) FROM {ANYTHING}) + max(0) OVER ("),
    # TransformLineage gives each column of a table function all of its arguments.
    "table function": _change(r"\b(explode|posexplode|inline|stack)\(", r"some_\1("),
    # ExprProcFactory knows no parts of a value: a field has the sources of its whole struct.
    "built value": _change(r"\b(named_struct|map|array)\(", r"some_\1("),
    # HiveExceptRewriteRule makes a union, and counts each side's rows.
    "EXCEPT": _change(r"\bEXCEPT\b", "UNION"),
}
#: Hive leaves out sources.
LOSSES = {
    # ReduceSinkLineage pairs keys with columns by place, which the distinct ones do not keep.
    "DISTINCT aggregate": _change(rf"count(?=\(DISTINCT){_BRACKETS}", "count(*)"),
}
#: Hive leaves out columns that decide the rows.
ROW_LOSSES = {
    # JoinLineage.getPredicate takes one pair of keys alone, in the optimiser's order.
    "ON beside its first key": functools.partial(_one_key, 0),
    "ON beside its last key": functools.partial(_one_key, -1),
    # ExprProcFactory.getExprString, which collects a predicate's columns, does not enter a field.
    "field in a condition": _change(rf"\b[\w.]+(?:{_BRACKETS})*\.[pq]\b", "0"),
    # The optimiser removes one whose value is not used. Without it, Hive refuses them all.
    "unused scalar subquery": _change(r"(max\(inside.area\) FROM \S+ inside) WHERE [^)]*", r"\1"),
    # These become a union, with a condition on a count of rows.
    "INTERSECT or EXCEPT": _change("INTERSECT|EXCEPT", "UNION"),
}


def without_copies(sql):
    """The same sources, in expressions of their own.

    LineageCtx.mergeDependency changes an object that all copies of a column share, and so do all
    columns of a script or a table function. In a union, each gets the others' sources.
    """

    def apart(names):
        return ", ".join(f"{name} AS {name}" for name in re.findall(r"\b[es]\d+", names))

    for view, names in re.findall(r"(v\d+) AS (e\d+(?:, e\d+)?)", sql):
        sql = sql.replace(f"{view}.*", apart(names))
    script = rf"SELECT TRANSFORM {_BRACKETS} USING 'cat' AS ({_BRACKETS})(?:{_BRACKETS}|[^()])*?"
    sql = re.sub(f"{script}(?= UNION)", lambda f: f"SELECT {apart(f[1])} FROM ({f[0]}) script", sql)
    return re.sub(r"(?<=[T,] )([\w.]+)( AS (?:k|kg|fruit|[ces]\d+))\b", r"array(\1)[0]\2", sql)


def _unfoldable(sql):
    """The same sources, in conditions of which no two are alike, or compare a value with itself."""
    numbers = itertools.count(11)
    compared = r"(?= (?:>|!=|BETWEEN) | IN \(1| WHEN 1 THEN)"
    sql = re.sub(compared, lambda _: f" + {next(numbers)}", sql)
    sql = re.sub(r" ORDER BY \w+ LIMIT 10$", "", sql)  # Calcite fails on it after a column list
    return re.sub(r"\b(nullif|nvl)\(", "greatest(", sql).replace(" ELSE ", " ELSE 1 + ")


def _without_constants(sql):
    sql = re.sub(r"\b5\b", "hash(rand())", _unfoldable(sql))
    return sql.replace("'x'", "CAST(rand() AS string)")


def _distinct_aliases(sql):
    numbers = itertools.count()
    subquery = r"\(SELECT (?:max\()?inside\..*?inside\.k"
    if len(re.findall(subquery, sql)) < 2:
        return sql
    return re.sub(subquery, lambda found: found[0].replace("inside", f"in{next(numbers)}"), sql)


#: Other ways to ask Hive the same, each free of one fault: a change of the text, and settings.
SECOND_OPINIONS = [
    # Lineage is taken after Calcite has folded constants and removed what cannot matter.
    ("optimiser", str, {"hive.cbo.enable": "false"}),
    # ExprProcFactory.findSourceColumn takes the first table that has a condition's alias.
    ("alias used twice", _distinct_aliases, {}),
    ("optimiser", _unfoldable, {}),
    ("optimiser", _without_constants, {}),
]
