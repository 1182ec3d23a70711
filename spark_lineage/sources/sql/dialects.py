"""Where the engines differ. Each dialect is a small difference from the common ground."""

from __future__ import annotations

from typing import NamedTuple

from spark_lineage.errors import UsageError


class Dialect(NamedTuple):
    name: str
    nested_comments: bool = False
    pipes: bool = False
    #: `1 DAY` is an interval, without the word INTERVAL.
    bare_intervals: bool = False
    #: `[SHUFFLE]` is a hint, and never a subscript.
    bracket_hints: bool = False
    #: `n!` is a factorial.
    factorial: bool = False
    #: A string after a select item is its alias, even without AS.
    string_aliases: bool = False
    #: INTERSECT binds no tighter than UNION.
    flat_set_operations: bool = False
    #: An unnamed expression is `_c3`, after its place, and not named after its text.
    numbered_names: bool = False
    #: A lone `CAST(c AS ...)` is named `c`.
    cast_keeps_name: bool = True
    #: A select item may use the alias of an earlier one.
    lateral_aliases: bool = False
    #: GROUP BY prefers a select item's alias to a column of that name.
    groups_by_alias: bool = False
    #: `*` lists the key of a USING join once, and first.
    using_merges: bool = True
    #: It still lists a side's second column of that name.
    using_keeps_namesakes: bool = False
    #: FROM may name an array or a map as if it were a table.
    nested_tables: bool = False
    #: `*` lists structs, arrays and maps too.
    star_lists_complex: bool = True
    #: "x" is a name, and not a string.
    double_quoted_names: bool = False
    #: Every MERGE and INSERT is WITH SCHEMA EVOLUTION.
    schemas_evolve: bool = False
    #: Spark 2's rule: a CTE hides one of its name in a later definition or a subquery expression.
    outer_ctes_win: bool = False
    #: A window may use the alias of a select item.
    windows_see_aliases: bool = False
    #: PIVOT and UNPIVOT apply to the one table before them, and keep its other columns and rows.
    pivots_one_table: bool = False
    #: The values of an INTERSECT come from both sides, not just from the left.
    intersect_merges: bool = False
    #: grouping(c) comes from c.
    grouping_has_sources: bool = False
    #: A CTE may read one that is defined after it.
    ctes_in_any_order: bool = False
    #: In FROM, a comma binds less tightly than JOIN.
    loose_commas: bool = False
    #: MERGE's `INSERT *` and `UPDATE SET *` match columns by position, not by name.
    merge_star_by_position: bool = False
    #: How many parts a table's name has at most. One more selects a branch, or metadata.
    name_parts: int = 2
    #: PARTITION (b, a) gives the order of the dynamic partition columns.
    partitions_in_clause_order: bool = False
    #: The statement is one of a declarative pipeline's, where `LIVE.t` is the table t.
    in_pipeline: bool = False
    #: Names that resolve without being a column of any table.
    builtins: frozenset[str] = frozenset()


_BUILTINS = frozenset({"current_date", "current_timestamp", "current_user", "default"})

SPARK = Dialect(
    "spark",
    nested_comments=True,
    lateral_aliases=True,
    loose_commas=True,
    pipes=True,
    name_parts=3,
    using_keeps_namesakes=True,
    builtins=_BUILTINS
    | {"current_time", "current_path", "session_user", "user", "grouping__id", "_metadata"},
)
HIVE = Dialect(
    "hive",
    bare_intervals=True,
    flat_set_operations=True,
    numbered_names=True,
    intersect_merges=True,
    ctes_in_any_order=True,
    windows_see_aliases=True,
    builtins=_BUILTINS
    | {"grouping__id", "input__file__name", "block__offset__inside__file", "row__id"}
    | {"row__offset__inside__block", "row__is__deleted", "raw__data__size", "row__position"}
    | {"partition__spec__id", "partition__hash", "file__path", "snapshot__id"},
)
IMPALA = Dialect(
    "impala",
    bracket_hints=True,
    factorial=True,
    string_aliases=True,
    numbered_names=True,
    cast_keeps_name=False,
    groups_by_alias=True,
    grouping_has_sources=True,
    using_merges=False,
    nested_tables=True,
    pivots_one_table=True,
    star_lists_complex=False,
    merge_star_by_position=True,
    partitions_in_clause_order=True,
    builtins=_BUILTINS
    | {"input__file__name", "file__position", "partition__spec__id"}
    | {"iceberg__partition__serialized", "iceberg__data__sequence__number", "row__id"}
    | {"iceberg__first__row__id", "_file_row_id", "_file_last_updated_sequence_number"}
    | {"_row_id", "_last_updated_sequence_number"},
)
#: For the queries that are sent to other databases.
STANDARD = Dialect(
    "standard",
    numbered_names=True,
    builtins=_BUILTINS | {"rownum", "rowid", "sysdate", "systimestamp", "level"},
)
DIALECTS = {dialect.name: dialect for dialect in (SPARK, HIVE, IMPALA)}


def dialect_named(name: str) -> Dialect:
    if name.lower() not in DIALECTS:
        raise UsageError(f"unknown dialect {name!r}: choose from {', '.join(DIALECTS)}")
    return DIALECTS[name.lower()]
