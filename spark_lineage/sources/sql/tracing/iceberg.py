"""What may follow the name of an Iceberg table: a branch, a tag, its changes, or its metadata."""

from __future__ import annotations

import re

from spark_lineage.model import CONSTANT, Flow
from spark_lineage.sources.sql import gaps
from spark_lineage.sources.sql.catalog import Table
from spark_lineage.sources.sql.syntax.types import parse_type
from spark_lineage.sources.sql.tracing.context import StatementContext
from spark_lineage.sources.sql.tracing.values import (
    Named,
    Rows,
    SqlRelation,
    SqlValue,
    values_of,
    with_bookkeeping,
)
from spark_lineage.sources.sql.vocabulary import word_set

CHANGE_COLUMNS = "_change_type string, _change_ordinal int, _commit_snapshot_id bigint"

_FILE = """content int, file_path string, file_format string, spec_id int, partition struct<>,
    record_count bigint, file_size_in_bytes bigint, column_sizes map<int,bigint>,
    value_counts map<int,bigint>, null_value_counts map<int,bigint>,
    nan_value_counts map<int,bigint>, lower_bounds map<int,binary>, upper_bounds map<int,binary>,
    key_metadata binary, split_offsets array<bigint>, equality_ids array<int>, sort_order_id int"""
_MANIFEST = """content int, path string, length bigint, partition_spec_id int,
    added_snapshot_id bigint, added_data_files_count int, existing_data_files_count int,
    deleted_data_files_count int, added_delete_files_count int, existing_delete_files_count int,
    deleted_delete_files_count int, partition_summaries
    array<struct<contains_null:boolean,contains_nan:boolean,lower_bound:string,upper_bound:string>>"""
_METADATA = {
    name: columns
    for names, columns in {
        "history": """made_current_at timestamp, snapshot_id bigint, parent_id bigint,
            is_current_ancestor boolean""",
        "snapshots": """committed_at timestamp, snapshot_id bigint, parent_id bigint,
            operation string, manifest_list string, summary map<string,string>""",
        "refs": """name string, type string, snapshot_id bigint, max_reference_age_in_ms bigint,
            min_snapshots_to_keep int, max_snapshot_age_in_ms bigint""",
        "metadata_log_entries": """timestamp timestamp, file string, latest_snapshot_id bigint,
            latest_schema_id int, latest_sequence_number bigint""",
        "manifests": _MANIFEST,
        "all_manifests": f"{_MANIFEST}, reference_snapshot_id bigint",
        "files data_files delete_files all_files all_data_files all_delete_files": (
            f"{_FILE}, readable_metrics struct<>"
        ),
        "entries all_entries": f"""status int, snapshot_id bigint, sequence_number bigint,
            file_sequence_number bigint, data_file struct<{_FILE}>, readable_metrics struct<>""",
        "partitions": """partition struct<>, spec_id int, record_count bigint, file_count int,
            total_data_file_size_in_bytes bigint, position_delete_record_count bigint,
            position_delete_file_count int, equality_delete_record_count bigint,
            equality_delete_file_count int, last_updated_at timestamp,
            last_updated_snapshot_id bigint""",
        "position_deletes": """file_path string, pos bigint, row struct<>, partition struct<>,
            spec_id int, delete_file_path string""",
    }.items()
    for name in names.split()
}
#: The metadata that holds values of the table's own columns.
_WITH_VALUES = word_set(
    "partition lower_bounds upper_bounds readable_metrics partition_summaries row"
)
#: Only later releases list these of a file, so `*` leaves them out.
_LATER_COLUMNS = word_set("first_row_id referenced_data_file content_offset content_size_in_bytes")
_STATE = re.compile(r"(?:branch|tag)_.|(?:snapshot_id|at_timestamp)_\d+\Z")


def is_metadata(name: str) -> bool:
    return name in _METADATA


def split(parts: tuple[str, ...], context: StatementContext) -> tuple[tuple[str, ...], str]:
    """A table's own name, and what is selected of it, if anything."""
    last = parts[-1]
    if len(parts) < 2 or not (last in _METADATA or last == "changes" or _STATE.match(last)):
        return parts, ""
    catalog = context.catalog
    # `main.sales.branch_totals` is most likely a table. Spark's names have room for a catalog.
    if catalog.find(catalog.name(parts)) is not None:
        return parts, ""
    if len(parts) > context.dialect.name_parts:
        return parts[:-1], last
    table = catalog.find(catalog.name(parts[:-1]))
    is_table = isinstance(table, Table) and (len(parts) > 2 or table.dataset.format == "iceberg")
    return (parts[:-1], last) if is_table else (parts, "")


def selected(table: SqlRelation, selector: str, context: StatementContext) -> SqlRelation:
    rows = Rows(f"{table.rows.logic} {selector}")
    rows.include(table.rows)
    if selector == "changes":
        return with_bookkeeping(SqlRelation(table.columns, rows), parse_type(CHANGE_COLUMNS).fields)
    if selector not in _METADATA:
        return SqlRelation(table.columns, rows)
    whole = Flow.merge([value.flow for value in values_of(table.columns)])
    any_value = whole.opaque(gaps.file_statistics(context.origin, table.rows.tables))
    data_file = Flow.struct(
        {
            f.name: any_value if f.name in _WITH_VALUES else CONSTANT
            for f in parse_type(_FILE).fields
        }
    )
    flows = dict.fromkeys(_WITH_VALUES, any_value) | {"data_file": data_file}
    columns = [
        Named(name, SqlValue(flows.get(name, CONSTANT), f"{rows.logic}.{name}", kind))
        for name, kind, *_ in parse_type(_METADATA[selector]).fields
    ]
    relation = SqlRelation(columns, rows)
    for name in _LATER_COLUMNS if "file_path" in relation.index else ():
        relation.index[name] = SqlValue(CONSTANT, f"{rows.logic}.{name}")
    return relation
