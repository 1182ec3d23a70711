"""The transformations of a `DataFrame`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.python.language.operators import is_known, iterate, spelt
from spark_lineage.sources.readers.python.language.registry import (
    METHODS,
    attribute,
    library_class,
    method,
)
from spark_lineage.sources.readers.python.language.values import Taint, Unknown, Value, label_of
from spark_lineage.sources.readers.python.spark import columns
from spark_lineage.sources.readers.python.spark.columns import expression, listed, literal, named
from spark_lineage.sources.readers.python.spark.lowering import (
    DataFrame,
    FrameColumn,
    Pieces,
    frames_in,
    lowering,
    quoted,
    selected,
)
from spark_lineage.sources.readers.python.spark.types import StructType, type_text
from spark_lineage.sources.sql.frames.steps import INPUT, OTHER, PREFIX, frame_name

if TYPE_CHECKING:
    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

#: How many projections back a filter may find a column.
_FARTHEST = 8
_MOST_SOURCES = 10
_LONGEST_SOURCES = 2_000
_JOINS = {
    **dict.fromkeys(("inner", "cross"), "INNER"),
    **dict.fromkeys(("left", "leftouter"), "LEFT"),
    **dict.fromkeys(("right", "rightouter"), "RIGHT"),
    **dict.fromkeys(("outer", "full", "fullouter"), "FULL"),
    **dict.fromkeys(("semi", "leftsemi"), "LEFT SEMI"),
    **dict.fromkeys(("anti", "leftanti"), "LEFT ANTI"),
}
_SET_OPERATIONS = {
    "union": "UNION ALL",
    "unionAll": "UNION ALL",
    "intersect": "INTERSECT",
    "intersectAll": "INTERSECT ALL",
    "subtract": "EXCEPT",
    "exceptAll": "EXCEPT ALL",
}


@library_class("DataFrame")
def _constructor(run: Evaluator, /, *_: Value, **__: Value) -> Value:
    raise NotFollowedError


@method(DataFrame, "__taints__")
def _taints(run: Evaluator, frame: DataFrame) -> list[Taint]:
    return [Taint("rows", frame)]


def as_frame(run: Evaluator, value: Value, schema: Value = None) -> DataFrame:
    """A frame, or the one that unknown code has made from whatever it was given."""
    value = run.definite(value)
    if isinstance(value, DataFrame):
        return value
    made = run.shared(_opaque_frames)
    key = value.key if isinstance(value, Unknown) and schema is None else len(made)
    if key not in made:
        origin = getattr(value, "origin", None) if isinstance(value, Unknown) else None
        what = label_of(value).partition("()")
        made[key] = lowering(run).frame(
            "opaque",
            [("opaque", origin or run.origin)],
            frames_in(run, value),
            role="merge",
            what=what[0] + what[1],
            schema=type_text(run, schema),
        )
    return made[key]


@method(Taint, "__either__")
def _fewer(run: Evaluator, taints: Collection[Taint]) -> list[Taint]:
    """A value that was made from many things is taken to be made from all their columns."""
    texts = sorted({taint.source.sql for taint in taints if taint.kind == "column"})
    sql = f"{PREFIX}value({', '.join(texts) if sum(map(len, texts)) < _LONGEST_SOURCES else '*'})"
    kept = [Taint("column", FrameColumn(sql, run.origin))] if texts else []
    by_age = sorted((t for t in taints if t.kind != "column"), key=lambda taint: taint.source.id)
    kept += [taint for taint in by_age if taint.kind == "names"][:1]
    fetched = {(t.kind, t.source.key, t.column): t for t in by_age if t.kind != "names"}
    if len(fetched) < _MOST_SOURCES:
        return [*kept, *fetched.values()]
    sources = {taint.source.key: taint.source for taint in fetched.values()}
    made, key = run.shared(_opaque_frames), frozenset(sources)
    if key not in made:
        inputs = list(sources.values())
        made[key] = lowering(run).frame("opaque", ["opaque"], inputs, what="The driver's code")
    return [*kept, Taint("rows", made[key])]


def _opaque_frames(run: Evaluator) -> dict[object, DataFrame]:
    return {}


def _merged_frames(run: Evaluator) -> dict[frozenset[int], DataFrame]:
    return {}


@method(DataFrame, "__either__")
def _either(run: Evaluator, ways: Sequence[DataFrame], at_any_cost: bool) -> DataFrame | None:
    """Both branches count. Frames of different tables stay apart, as their writes may too."""
    ways = list(dict.fromkeys(ways))
    widest = max(ways, key=lambda way: len(way.leaves))
    if not at_any_cost and not all(way.leaves <= widest.leaves for way in ways):
        return None
    made, key = run.shared(_merged_frames), frozenset(way.id for way in ways)
    if key not in made:
        made[key] = lowering(run).frame("by_name", ["either"], ways, role="merge", missing="either")
        made[key].aliases = tuple(dict.fromkeys(alias for way in ways for alias in way.aliases))
    return made[key]


@method(
    DataFrame,
    """cache persist unpersist checkpoint localCheckpoint repartition repartitionByRange coalesce
    repartitionById hint withWatermark withMetadata""",
)
def _same(run: Evaluator, frame: DataFrame, /, *_: Value, **__: Value) -> DataFrame:
    return frame


attribute(DataFrame, "stat")(lambda run, frame: frame)


@method(DataFrame, "alias")
def _alias(run: Evaluator, frame: DataFrame, alias: Value) -> DataFrame:
    return lowering(run).aliased(frame, str(spelt(run, alias)))


@method(DataFrame, "__getitem__")
def _item(run: Evaluator, frame: DataFrame, key: Value) -> Value:
    if isinstance(key, FrameColumn):
        return _filter(run, frame, key)
    if isinstance(key, list | tuple):
        return select(run, frame, key)
    if isinstance(key, int):
        return named(run, _names(run, frame)[key], frame)
    return named(run, key, frame)


@method(DataFrame, "__getattr__ metadataColumn")
def _column(run: Evaluator, frame: DataFrame, name: str) -> FrameColumn:
    return named(run, name, frame)


def _names(run: Evaluator, frame: DataFrame) -> list[str]:
    found = lowering(run).columns(frame)
    if found is None:
        raise NotFollowedError
    return [quoted(name) for name, _ in found]


@method(DataFrame, "colRegex")
def _matching(run: Evaluator, frame: DataFrame, colName: str) -> FrameColumn:
    return columns.made(run, quoted(colName.strip("`")))


def projected(
    run: Evaluator, frame: DataFrame, items: Sequence[FrameColumn], rest: Pieces = ()
) -> DataFrame:
    """A SELECT. Where the code does not say which columns it has, any may be among them."""
    stars = [each.parts[0].lower() for each in items if each.parts[1:] == ("*",)]
    items = [
        columns.unseen(run, run.derived(f"{each.parts[0]}.*"))
        if each.parts[1:] == ("*",)
        and (each.parts[0].lower(), None) in [a[::2] for a in frame.aliases]
        else each
        for each in items
    ]
    hidden = [each.hidden_by for each in items if each.hidden_by]
    listed_ = [each for each in items if not each.hidden_by]
    what, for_schema = hidden[0] if hidden else ("", False)
    options = {"what": what, "for_schema": "yes" * for_schema}
    if listed_:
        pieces, role = [*selected(listed_), *rest], "projection"
        result = lowering(run).frame("query", pieces, [frame], (), role, **options)  # type: ignore[arg-type]
    else:
        source = rows(run, frame, *rest) if rest else frame
        result = blurred(run, source, hidden[0] if hidden else ("select()", False), items, "some")
    if not any(each.item() == "*" for each in items):
        result.aliases = tuple(
            a if a.name in stars else a._replace(gone=None) for a in frame.aliases
        )
    return result


def blurred(
    run: Evaluator,
    frame: DataFrame,
    cause: tuple[str, bool],
    using: Sequence[FrameColumn] = (),
    kept: str = "all",
) -> DataFrame:
    """The frame after a change to columns that the code does not name. `kept` may be "some"."""
    values = [columns.called(run, f"{PREFIX}value", using)] if using else []
    others = [projected(run, frame, [replace(each, aliases=("value",))]) for each in values]
    options = {"what": cause[0], "for_schema": "yes" * cause[1], "columns": kept}
    return lowering(run).frame("opaque", ["opaque"], [frame, *others], (), "merge", **options)


@method(DataFrame, "select")
def select(run: Evaluator, frame: DataFrame, /, *cols: Value) -> DataFrame:
    return projected(run, frame, [named(run, each) for each in listed(run, cols)])


@method(DataFrame, "selectExpr")
def _select_expressions(run: Evaluator, frame: DataFrame, /, *texts: Value) -> DataFrame:
    items = [expression(run, each) for each in listed(run, texts)]
    plain = [named(run, each.text) if each.text.endswith(".*") else each for each in items]
    return projected(run, frame, plain)


def _losing(frame: DataFrame, names: Sequence[str], side: str | None = None) -> DataFrame:
    gone = tuple(name.lower() for name in names)
    frame.aliases = tuple(
        alias
        if alias.gone is None or side not in (None, alias.name)
        else alias._replace(gone=(*alias.gone, *gone))
        for alias in frame.aliases
    )
    return frame


def hiding(run: Evaluator, *names: Value) -> tuple[str, bool] | None:
    """Why some names are not known, unless they are, but for a variable."""
    unknown = (name for name in names if not isinstance(name, str) or run.taints(name))
    return next(filter(None, (named(run, name).hidden_by for name in unknown)), None)


@method(DataFrame, "withColumn")
def with_column(run: Evaluator, frame: DataFrame, colName: Value, col: Value) -> DataFrame:
    return _with_columns(run, frame, {colName: col})


@method(DataFrame, "withColumns")
def _with_columns(run: Evaluator, frame: DataFrame, colsMap: dict[Value, Value]) -> DataFrame:
    values = [
        v if isinstance(v, FrameColumn) else columns.unseen(run, v)
        for v in run.plain(list(colsMap.values()))
    ]
    if cause := hiding(run, *colsMap):
        return blurred(run, frame, cause, values)
    if not values:
        return frame
    names = [str(spelt(run, name)) for name in colsMap]
    items = [
        replace(
            value,
            aliases=(name,),
            hidden_by=None,
            origin=value.origin if values[1:] else run.origin,
        )
        for name, value in zip(names, values, strict=True)
    ]
    return _losing(lowering(run).frame("with", selected(items), [frame], role="projection"), names)


@method(DataFrame, "withColumnRenamed")
def renamed(run: Evaluator, frame: DataFrame, existing: Value, new: Value) -> DataFrame:
    if cause := hiding(run, existing, new):
        return blurred(run, frame, cause)
    old, name = (str(spelt(run, each)) for each in (existing, new))
    item = FrameColumn(quoted(old), run.origin, aliases=(name,))
    return _losing(
        lowering(run).frame("rename", selected([item]), [frame], [old], "projection"), [old]
    )


@method(DataFrame, "withColumnsRenamed")
def _all_renamed(run: Evaluator, frame: DataFrame, colsMap: dict[Value, Value]) -> DataFrame:
    return reduce(lambda f, pair: renamed(run, f, *pair), run.plain(list(colsMap.items())), frame)


@method(DataFrame, "drop")
def drop(run: Evaluator, frame: DataFrame, /, *cols: Value) -> DataFrame:
    given = listed(run, cols)
    unknown = [each for each in given if not isinstance(each, FrameColumn) and not is_known(each)]
    names = [each for each in given if isinstance(each, str) and is_known(each)]
    for column in (each for each in given if isinstance(each, FrameColumn)):
        *qualifier, name = [part.lower() for part in column.parts] or [""]
        side = next((a.frame for a in frame.aliases if [a.name] == qualifier), column.frame)
        if column.hidden_by:
            frame = blurred(run, frame, column.hidden_by)
        elif side is not None:
            result = lowering(run).frame("drop", ["drop"], [frame, side], [name], "projection")
            owner = next((a.name for a in frame.aliases if a.frame is side), "")
            frame = _losing(result, [name], owner)
        elif not qualifier:
            names.append(name)
    if names:
        frame = _losing(lowering(run).frame("drop", ["drop"], [frame], names, "projection"), names)
    cause = unknown and columns.unseen(run, unknown[0]).hidden_by
    return blurred(run, frame, cause) if cause else frame


@method(DataFrame, "toDF")
def _to_names(run: Evaluator, frame: DataFrame, /, *cols: Value) -> DataFrame:
    if cause := hiding(run, *cols):
        return blurred(run, frame, cause)
    names = [spelt(run, each) for each in cols]
    return lowering(run).frame("names", ["names"], [frame], names) if names else frame


@method(DataFrame, "to")
def _to_schema(run: Evaluator, frame: DataFrame, schema: StructType) -> DataFrame:
    return select(run, frame, [quoted(field.name) for field in run.plain(schema.fields)])


def rows(run: Evaluator, frame: DataFrame, *clauses: str | tuple[str, Value]) -> DataFrame:
    """The frame's own columns, in the rows that the clauses leave."""
    earlier: list[DataFrame] = []
    each = frame
    while each.role in ("projection", "filter") and len(earlier) < _FARTHEST:
        earlier += (
            [each.inputs[0]] if each.role == "projection" and each.step.rule != "with" else []
        )
        each = each.inputs[0]
        run.spend(0.1)
    pieces = [f"SELECT NULL AS {PREFIX}row FROM {INPUT}", *clauses]
    return lowering(run).frame("rows", pieces, [frame, *earlier], role="filter")


@method(DataFrame, "filter where")
def _filter(run: Evaluator, frame: DataFrame, condition: Value) -> DataFrame:
    return rows(run, frame, f"WHERE {expression(run, condition).sql}")


@method(DataFrame, "sort orderBy sortWithinPartitions")
def _sort(run: Evaluator, frame: DataFrame, /, *cols: Value, ascending: Value = True) -> DataFrame:
    keys = columns.sort_keys(run, cols)
    ways = run.plain(ascending) if isinstance(ascending, list) else [ascending] * len(keys)
    keys = [
        key if way or " " in key[-12:] else f"{key} DESC"
        for key, way in zip(keys, ways, strict=True)
    ]
    return rows(run, frame, f"ORDER BY {', '.join(keys)}") if keys else frame


@method(DataFrame, "limit offset")
def _limit(run: Evaluator, frame: DataFrame, num: Value) -> DataFrame:
    return rows(
        run, frame, f"LIMIT {num}" if isinstance(num, int) else f"WHERE {literal(run, num).sql}"
    )


@method(DataFrame, "sample")
def _sample(run: Evaluator, frame: DataFrame, /, *args: Value, **kwargs: Value) -> DataFrame:
    return rows(run, frame, f"WHERE {literal(run, [*args, *kwargs.values()]).sql}")


@method(DataFrame, "sampleBy")
def _sample_by(
    run: Evaluator, frame: DataFrame, col: Value, *args: Value, **kwargs: Value
) -> DataFrame:
    return _sample(run, frame, named(run, col), *args, **kwargs)


@method(DataFrame, "randomSplit")
def _split(run: Evaluator, frame: DataFrame, weights: Value, seed: Value = None) -> Value:
    return [_sample(run, frame, place, weights) for place, _ in enumerate(iterate(run, weights))]


@method(DataFrame, "distinct dropDuplicates drop_duplicates dropDuplicatesWithinWatermark")
def _distinct(run: Evaluator, frame: DataFrame, /, *cols: Value, subset: Value = None) -> DataFrame:
    keys = subset_of(run, [*cols, subset])
    if not keys:
        return lowering(run).frame("query", [f"SELECT DISTINCT * FROM {INPUT}"], [frame])
    return rows(run, frame, f"GROUP BY {', '.join(keys)}")


def subset_of(run: Evaluator, names: Sequence[Value]) -> list[str]:
    return [named(run, each).sql for each in listed(run, names) if each is not None]


@method(DataFrame, "join")
def join(
    run: Evaluator, frame: DataFrame, other: Value, on: Value = None, how: Value = None
) -> DataFrame:
    kind = _JOINS[(how or "inner").lower().replace("_", "")]
    keys = [] if on is None else listed(run, [on])
    if keys and all(isinstance(key, str) and not run.taints(key) for key in keys):
        condition = f"USING ({', '.join(map(quoted, keys))})"
    else:
        tests = [key if isinstance(key, FrameColumn) else columns.unseen(run, key) for key in keys]
        condition = f"ON {' AND '.join(test.sql for test in tests) or 'TRUE'}"
    pieces = [f"SELECT * FROM {INPUT} {kind} JOIN {OTHER} {condition}"]
    result = lowering(run).frame("query", pieces, [frame, as_frame(run, other)], role="join")
    result.aliases = frame.aliases if kind.endswith(("SEMI", "ANTI")) else result.aliases
    return result


method(DataFrame, "crossJoin")(lambda run, frame, other: join(run, frame, other))


def _set_operation(operation: str) -> Callable[..., DataFrame]:
    def imitation(run: Evaluator, frame: Value, other: Value) -> DataFrame:
        pieces = [f"SELECT * FROM {INPUT} {operation} SELECT * FROM {OTHER}"]
        sides = [as_frame(run, frame), as_frame(run, other)]
        return lowering(run).frame("query", pieces, sides, role="merge")

    return imitation


METHODS.update({(DataFrame, name): _set_operation(sql) for name, sql in _SET_OPERATIONS.items()})


@method(DataFrame, "unionByName")
def union_by_name(
    run: Evaluator, frame: Value, other: Value, allowMissingColumns: Value = False
) -> DataFrame:
    sides, missing = [as_frame(run, frame), as_frame(run, other)], "yes" * bool(allowMissingColumns)
    return lowering(run).frame("by_name", ["union"], sides, role="merge", missing=missing)


@method(DataFrame, "unpivot melt")
def _unpivot(
    run: Evaluator,
    frame: DataFrame,
    ids: Value,
    values: Value,
    variableColumnName: str,
    valueColumnName: str,
) -> DataFrame:
    kept = [named(run, each) for each in listed(run, [ids])]
    if values is None:
        taken = [quoted((each.aliases or each.parts)[-1].lower()) for each in kept]
        values = [name for name in _names(run, frame) if name not in taken]
    melted = [named(run, each) for each in listed(run, [values])]
    # A column may be kept and melted too.
    melted = [replace(each, aliases=(f"{PREFIX}{place}",)) for place, each in enumerate(melted)]
    names = ", ".join(each.aliases[0] for each in melted)
    clause = f"{quoted(valueColumnName)} FOR {quoted(variableColumnName)} IN ({names})"
    pieces = [f"SELECT * FROM {INPUT} UNPIVOT INCLUDE NULLS ({clause})"]
    return lowering(run).frame("query", pieces, [projected(run, frame, [*kept, *melted])])


@method(DataFrame, "mapInPandas mapInArrow")
def mapped(
    run: Evaluator, frame: Value, func: Value, schema: Value, *_: Value, **__: Value
) -> DataFrame:
    return as_frame(run, run.derived(f"{label_of(func)}()", frame, func), schema)


@method(DataFrame, "scalar")
def _scalar(run: Evaluator, frame: DataFrame) -> FrameColumn:
    return columns.made(run, f"(SELECT * FROM {frame_name(frame.number)})")


@method(DataFrame, "exists")
def _exists(run: Evaluator, frame: DataFrame) -> FrameColumn:
    return columns.made(run, f"EXISTS {_scalar(run, frame).sql}")
