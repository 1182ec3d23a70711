"""Finds a statement that runs on into the next, for want of a semicolon.

Upkeep and much of DDL is read only in part, so nothing else would notice.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.vocabulary import word_set

_OPENING = re.compile(
    r"""
      SELECT\b | (?:INSERT|UPSERT|MERGE)\ (?:INTO|OVERWRITE)\b | DELETE\ FROM\b | LOAD\ DATA\b
    | WITH\ (?:RECURSIVE\ )?\S+\ AS\ \( | UPDATE\ (?!STATISTICS)(?:\S+\ ){1,4}SET\b
    | (?:CREATE|DROP|ALTER|TRUNCATE|EXPORT|IMPORT|CACHE)
      \ (?:(?:OR|REPLACE|GLOBAL|TEMP|TEMPORARY|EXTERNAL|TRANSACTIONAL|MATERIALIZED
        |REFRESH|STREAMING|LIVE|PRIVATE)\ )*
      (?:TABLE|VIEW|FLOW)\b
    | (?:COPY|APPLY\ CHANGES)\ INTO\b
    | USE\ \S+\ *$
    """,
    re.VERBOSE,
)
_LONGEST_OPENING = 6
_FIRST_WORDS = word_set(
    """SELECT INSERT UPSERT MERGE DELETE LOAD WITH UPDATE CREATE DROP ALTER TRUNCATE EXPORT IMPORT
    CACHE USE COPY APPLY"""
)
_MAY_RUN_ON = re.compile(rf"\n[^\S\n]*(?:{'|'.join(sorted(_FIRST_WORDS))})\b", re.IGNORECASE)
#: These name statements, as in `GRANT SELECT` and `SHOW CREATE TABLE`.
_NAMING = word_set("GRANT REVOKE DENY SHOW ,")
#: The rest of the statement is another one, or a query.
_HOLDING = word_set("AS FOR THEN DO RETURN DESC DESCRIBE QUERY EXTENDED FORMATTED =")
#: No statement ends with one of these.
_WANTING = word_set("INTO OVERWRITE TABLE VIEW FROM JOIN ON WHERE AND OR BY IN UNION ALL")
_READ_IN_PART = word_set(
    """CREATE DROP ALTER CALL CACHE END LOAD IMPORT EXPORT COPY RESTORE CONVERT FSCK REORG GENERATE
    UNDROP"""
)


def check_upkeep(source: Tokens) -> None:
    """Looks for a run-on in a statement that is not scanned, and need not be made of tokens."""
    if not _MAY_RUN_ON.search(source.text):
        return
    try:
        source.scan({})
    except UnreadableError:
        return
    first = source.words[0]
    if first != "EXPLAIN" and not (first == "SET" and "=" in source.words[:20]):
        _check(source)


def check_read(source: Tokens) -> None:
    """Looks for a run-on in a statement that was read. One with a query was read to its end."""
    first = source.words[0]
    is_partly_read = first in _READ_IN_PART and (first == "COPY" or not source.select_lists)
    if is_partly_read and _MAY_RUN_ON.search(source.text):
        _check(source)


def explained(source: Tokens, error: UnreadableError) -> UnreadableError:
    """The same error; but if it stands where another statement opens, one that says so."""
    if error.reason == "syntax_error" and source.first_stray_quote(len(source.tokens)) is None:
        for index in _openings(source):
            is_here = error.offset in (source.offset(index), source.offset(index + 1))
            # CREATE may pass for an alias, so that the error comes later.
            is_here |= source.words[index] == "CREATE" and source.offset(index) < (
                error.offset or 0
            )
            is_ended = source.words[index - 1] not in _HOLDING | _NAMING | _WANTING
            if is_here and is_ended and _begins_line(source, index):
                return _missing_semicolon(source, index)
    return error


def _check(source: Tokens) -> None:
    for index in _openings(source):
        before = source.words[index - 1]
        if before in _HOLDING:
            return
        if before not in _NAMING and _begins_line(source, index):
            raise _missing_semicolon(source, index)


def _openings(source: Tokens) -> Iterator[int]:
    words = source.words
    for index in Cursor(source, 1).places():
        if words[index] in _FIRST_WORDS and _OPENING.match(
            " ".join(words[index : index + _LONGEST_OPENING])
        ):
            yield index


def _begins_line(source: Tokens, index: int) -> bool:
    return "\n" in source.text[source.tokens[index - 1].end : source.offset(index)]


def _missing_semicolon(source: Tokens, index: int) -> UnreadableError:
    cause = f'did not expect "{source.tokens[index].text}" here: is a semicolon missing before it?'
    return UnreadableError(cause, source.offset(index))
