"""What a statement's first words say, found without reading the rest."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator

from spark_lineage.sources.sql.dialects import Dialect
from spark_lineage.sources.sql.vocabulary import word_set

_WORD = re.compile(r"(?:\s+|--[^\n]*)*(/\*|`(?:[^`]|``)*`|[\w$\ue000\ue001]+|\S|\Z)")
_COMMENT_SIGN = re.compile(r"/\*(?!\+)|\*/")
DEFINING_NOTHING = word_set(
    """SELECT WITH FROM INSERT UPSERT UPDATE DELETE MERGE LOAD EXPORT TRUNCATE VALUES TABLE ("""
)
#: Their text need not even be made of tokens, as in `ADD JAR /opt/it's.jar`.
_UPKEEP = word_set(
    """ABORT ADD ANALYZE COMMENT COMMIT COMPILE COMPUTE CLEAR DENY DESC DESCRIBE DFS DISABLE ENABLE
    EXPLAIN GRANT INVALIDATE KILL LIST LOCK MSCK OPTIMIZE REFRESH RELOAD REMOVE REPAIR RESET REVOKE
    ROLLBACK SET SHOW START UNCACHE UNLOCK UNSET VACUUM :"""
)


def words(text: str, dialect: Dialect) -> Iterator[str]:
    """A statement's words as written, comments left out; then "" for ever."""
    position = 0
    while match := _WORD.match(text, position):
        position = match.end()
        if match[1] == "/*":
            position = _after_comment(text, position, dialect)
        else:
            yield match[1]


def _after_comment(text: str, position: int, dialect: Dialect) -> int:
    if not dialect.nested_comments:
        end = text.find("*/", position)
        return len(text) if end < 0 else end + 2
    depth = 1
    for sign in _COMMENT_SIGN.finditer(text, position):
        depth += 1 if sign[0] == "/*" else -1
        if not depth:
            return sign.end()
    return len(text)


def is_upkeep(text: str, dialect: Dialect, variables: Container[str] = ()) -> bool:
    """Whether the statement neither moves data nor changes what a name means."""
    head = words(text, dialect)
    first = next(head).upper()
    if first not in _UPKEEP and first != "DELETE":
        return False
    second, third = next(head).upper(), next(head).upper()
    if first == "DELETE":
        return second.rstrip("S") in ("JAR", "FILE", "ARCHIVE") and third not in (
            "WHERE",
            "FROM",
            "",
        )
    if first != "SET" or dialect.name != "spark":
        return True
    if second in ("VAR", "VARIABLE", "CATALOG"):
        return third in ("=", ".", "")
    return third != "=" or second.lower() not in variables  # in a script, SET needs no VAR


def table_parts(parts: tuple[str, ...]) -> tuple[str, ...]:
    """Older Hives print and read `sales.orders` in one pair of backticks."""
    pieces = parts[0].split(".") if len(parts) == 1 else ()
    return tuple(pieces) if len(pieces) == 2 and all(pieces) else parts
