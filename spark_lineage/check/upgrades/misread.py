"""The SQL that format 1's releases took for something else, without failing on it."""

from __future__ import annotations

import re

from spark_lineage.model import Process
from spark_lineage.sources.sql.gaps import UNNAMED_COLUMN

_FLAGS = re.IGNORECASE | re.MULTILINE | re.VERBOSE
#: In a file's text, whichever its engine.
TEXT = re.compile(
    r"""
    # Schemas.
      \bSCHEMA\s+EVOLUTION\b | merge-?schema | \.autoMerge\. | avro\.schema\.\w | avroSchema
    | KafkaStorageHandler | \bSTORED\s+BY\s+KUDU\b | \bALTER\s+COLUMN\b[^;]{0,2000}(?:,|SYNC)
    # What a name in FROM means.
    | \b(?:FROM|JOIN)\s+STREAM\b | \bTEMP\w*\s+VIEW\b[^;]{0,2000}\bLIVE\. | @(?:v\d+|\d{17})`
    | \.`?(?:branch|tag|snapshot_id|at_timestamp)_ | \bcreate_changelog_view\b
    | \w\.\w+\.`?(?:changes|history|snapshots|refs|partitions|\w*(?:files|entries|manifests))\b
    # Columns and fields.
    | \b(?:DISTINCT|SELECT)\s*\(\s*(?:\w+\.)?\* | \bNATURAL\s | \bVALUES\s*\(\s*\S+\s+AS\b
    | (?:\bSELECT|,)[\s(]*(?:CAST\s*\(\s*)?\+[\s(]*[a-z_`]
    | \breplicate_rows\b | [(,]\s*(?:\w+\.)?`[^`\n]*[|?*+][^`\n]*`\s*\)
    | \bFUNCTION\b[^;]{0,2000}\bSTRUCT\s*< | \bBY\s+NAME\b[^;]{0,2000}struct\b
    # Settings and variables.
    | ctePrecedencePolicy | \.variable\.substitute\b | quoted\.?identifiers | ^\s*(?:RE|UN)SET\b
    | ^\s*!c\w*\s+\S*[#?] | \bEXECUTE\s+IMMEDIATE\b | \bSCHEDULED\s+QUERY\b | \bCURSOR\s+FOR\b
    """,
    _FLAGS,
)
#: In a statement of one engine's.
_STATEMENTS = {
    "impala": re.compile(
        r"""PIVOT\s*\( | \bAS[\s(]+VALUES\b | \bUNNEST\s*\( | \bFROM\s[^;]{0,2000}\w\.\w+\.\w
        | auto_incrementing_id | row_+id\b | _sequence_number\b""",
        _FLAGS,
    ),
    "hive": re.compile(r"\bOVER\b[^;]{0,2000}\bGROUP\s+BY\b", _FLAGS),
}
_COLUMN_LIST = re.compile(
    r"\s*INSERT\s+INTO\s+(?:TABLE\s+)?[\w.`]+\s*(?:PARTITION\s*\([^()]*\)\s*)?\([\w\s,`]+\)", _FLAGS
)


def _is_implied_alias(name: str, text: str) -> bool:
    """Whether a select list has a field or a generator, and then the name that it may give."""
    own = re.escape(name)
    item = rf"\.`?{own}`?\s*,|(?:\bSELECT|,)\s*(?:(?:pos)?explode|inline)(?:_outer)?\s*\("
    later = rf"(?:(?!\bFROM\b)[^;]){{0,2000}}(?<![.\w]){own}\b"
    return bool(re.search(f"(?:{item}){later}", text, re.IGNORECASE))


def is_misread(process: Process, text: str) -> bool:
    """Whether its engine's own rules, or the name of an unaliased column, may have been missed.

    `text` is that of its file.
    """
    pattern, sql = _STATEMENTS.get(process.engine), process.sql or ""
    if (pattern and pattern.search(sql)) or any(g.subject == UNNAMED_COLUMN for g in process.gaps):
        return True
    names = [column.path[0] for column in process.columns if column.dataset and column.path]
    if process.engine == "spark":
        unsure = (gap.subject for gap in process.gaps if gap.reason == "ambiguous_column")
        if any(_is_implied_alias(name, text) for name in unsure):
            return True
        return any("(" in name or "[" in name for name in names)
    is_partitioned = any(field.partition for table in process.outputs for field in table.schema)
    return is_partitioned and bool(_COLUMN_LIST.match(sql))
