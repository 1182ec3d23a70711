"""Compares the parser with Hive's own lineage, allowing for the faults of Hive's and no more.

Each fault is a change to a statement's text, which makes the parser say what Hive would. Hive must
then say no less than the parser does after the losses, and no more than it does after the blurs.
"""

import contextlib
import functools
import itertools
import re

from spark_lineage import parse_sql
from tests.sources.hive.statements import SCHEMA
from tests.support.hive import RefusedError

#: A column that stands for every column of the tables that a statement reads.
_ANY = "made.anything.x"
_SCHEMA = ";\n".join([*SCHEMA, "CREATE TABLE made.anything (x int)"])
#: Where Hive's edges to a set of rows go, beside those to each column.
_ROWS = "rows"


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
    "window": _change(r" OVER \(", " + (SELECT max(x) FROM made.anything) + max(0) OVER ("),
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


def _without_copies(sql):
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


def logged(record):
    """Hive's edges, as pairs of a target and a source."""
    names = {v["id"]: v["vertexId"] for v in record["vertices"] if v["vertexType"] == "COLUMN"}
    found = set()
    for edge in record["edges"]:
        for target in map(names.get, edge["targets"]):
            table, _, column = target.rpartition(".")
            table = table if "." in table else ""  # a query's column may have its source's alias
            found.add(((table, column), None))
            place = table, column if edge["edgeType"] == "PROJECTION" else _ROWS
            found |= {(place, names[source]) for source in edge["sources"] if source in names}
    # A window's input may hold virtual columns, such as ROW__ID. They are no source to us.
    return {(place, source) for place, source in found if "__" not in (source or "")}


@functools.lru_cache(maxsize=64)
def parsed(sql, *, proven=False):
    """The parser's edges, likewise. Hive has none for the keys of a grouping or a sort.

    Nor does it say that a table function or a script decides the rows: `proven` leaves those out.
    """
    tests = {"FILTER"} if proven and "LATERAL VIEW" in sql else {"FILTER", "JOIN"}
    found = set()
    for process in parse_sql(sql, dialect="hive", schema=_SCHEMA):
        assert {gap.reason for gap in process.gaps} <= {"opaque_code"}, (sql, process.gaps)
        table = process.outputs[0].name if process.outputs else ""
        rows = [s for s in process.influences if s.dependency.value in tests]
        places = [(_ROWS, [s for s in rows if not (proven and s.opaque)])]
        for column in process.columns:
            if not re.search(rf"{table} PARTITION \([^)]*\b{column.path[0]} = ", sql):
                found.add(((table, column.path[0]), None))
            places.append((column.path[0], column.sources))
        read = {f"{d.name}.{field.name}" for d in process.inputs for field in d.schema}
        for name, sources in places:
            roots = {str(source.column.root) for source in sources}
            found |= {((table, name), root) for root in (read if _ANY in roots else roots)}
    return frozenset(found)


def _of_rows(edges):
    return {edge for edge in edges if edge[0][1] == _ROWS}


def _fewest(faults, sql, is_enough):
    """The fewest faults whose changes are enough, or None."""
    present = [name for name, change in faults.items() if change(sql) != sql]
    for count in range(len(present) + 1):
        for names in itertools.combinations(present, count):
            changed = sql
            for name in names:
                changed = faults[name](changed)
            if is_enough(changed):
                return set(names)
    return None


def _blurs(sql, hives):
    return _fewest(BLURS, sql, lambda changed: hives <= parsed(changed) | parsed(sql))


def _losses(sql, hives):
    def has_rows(changed):
        return _of_rows(parsed(changed, proven=True) & parsed(sql, proven=True)) <= hives

    values = _fewest(
        LOSSES, sql, lambda changed: parsed(changed) - _of_rows(parsed(changed)) <= hives
    )
    rows = _fewest(LOSSES | ROW_LOSSES, sql, has_rows)
    return None if values is None or rows is None else values | rows


def judge(hive, sql):
    """The faults of Hive's that a statement meets, and the differences that none explains."""
    hives, ours, faults, differences = logged(hive.compile(sql)), parsed(sql), set(), []
    blurs = _blurs(sql, hives)
    if blurs is None and re.search("UNION|INTERSECT|EXCEPT", sql):
        faults.add("copies in a union")
        with contextlib.suppress(RefusedError):
            blurs = _blurs(sql, logged(hive.compile(_without_copies(sql))))
    if blurs is None:
        differences += [f"Hive only: {edge}" for edge in hives - ours]
    losses = _losses(sql, hives)
    for fault, change, settings in SECOND_OPINIONS:
        if losses is None and (settings or change(sql) != sql):
            with contextlib.suppress(RefusedError):
                more = logged(hive.compile(change(sql), settings))
                faults |= {fault} if (more - hives) & ours else set()
                hives |= more
                losses = _losses(sql, hives)
    if losses is None:
        differences += [f"parser only: {edge}" for edge in parsed(sql, proven=True) - hives]
    return faults | (blurs or set()) | (losses or set()), sorted(differences)
