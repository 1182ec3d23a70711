"""Takes credentials and literals out of another producer's event, before anything keeps it.

The SQL may be in any dialect, so it is only scanned. Where its quoting is in doubt, the rest goes.
"""

from __future__ import annotations

import itertools
import re
from typing import Any

from spark_lineage.model import secrets

# Facets that hold a job's environment, and so its credentials.
_ENVIRONMENT = {"environmentVariables", "environment-properties", "spark_properties"}
# Literals that cannot be told from the code around them.
_CODE = {"sourceCode", "spark.logicalPlan", "spark_unknown", "stackTrace", "bash_command"}
_SQL = {"query", "sql", "compiled_code", "raw_code", "transformationDescription"}
_SQL_WITHIN = {("transformations", "description"), ("errors", "task")}
_NAMES = {"namespace", "name", "field"}
_MESSAGES = {("errorMessage", "message"), ("errors", "errorMessage")}
_QUOTED_NAMES = {"postgres", "postgresql", "redshift", "snowflake", "trino", "oracle", "duckdb"}

_NUMBER = r"(?<![\w$])\d(?:[eE][+-]\d|\.\d|\w)*"
_TOKEN = re.compile(
    rf"""(?P<comment>(?:--|//|\#(?![>-]))[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<name>`[^`]*`)
    |(?P<literal>{_NUMBER}
      |(?<!\w)(?P<fence>\$[a-zA-Z_]*\$).*?(?:(?P=fence)|\Z)
      |(?P<three>'{{3}}|"{{3}})(?!['"]).*?(?:(?P=three)|\Z))
    |(?P<doubt>(?<!\w)[nN]?[qQ]')
    |(?P<quoted>(?:'[^']*')+|(?:"[^"]*")+)
    |['"]""",
    re.VERBOSE | re.DOTALL,
)
# From the first quote to the last, since a quoted value may hold quotes.
_VALUE = re.compile(rf"""(?<![a-zA-Z])['"](?:.*['"](?![a-zA-Z])|.*)|(?<==)\(.*|{_NUMBER}""")
_PLAINLY_QUOTED = re.compile(r"""(?<![^\s(\[=:,])(['"])[^\s'"]*\1(?![^\s)\].:,;])""")
_APOSTROPHE = re.compile(r"(?<=[a-zA-Z])'(?=[st]\b)")
_TRACEBACK = "Traceback (most recent call last):"
_PY4J = re.compile(r"(?:[\w.]+: )?An error occurred while calling [\w.:$]+")


def masked(event: Any, *, literals: bool = False) -> Any:
    """A copy. What has the wrong type stays as it is, for the reader to complain of."""

    def copy(value: Any, above: str, key: str, dialect: str) -> Any:
        if isinstance(value, list):
            return [copy(item, above, key, dialect) for item in value]
        if isinstance(value, dict):
            dialect = str(value.get("dialect", "")).lower()
            # The keys of `fields` are the names of columns.
            return {
                name: copy(item, key, name, dialect)
                for name, item in value.items()
                if key == "fields" or not (name in _ENVIRONMENT or (name in _CODE and not literals))
            }
        if not isinstance(value, str):
            return value
        if key in _SQL or (above, key) in _SQL_WITHIN:
            if literals:
                return secrets.sql_without_credentials(value)
            value = masked_sql(value, quoted_names=dialect in _QUOTED_NAMES)
            return secrets.without_credentials(value)
        if not literals and (above, key) in _MESSAGES:
            value = masked_message(value)
        if secrets.holds_secret(key, value):
            return "***"
        value = secrets.without_credentials(value)
        return value if key in _NAMES else secrets.masked(value)

    return copy(event, "", "", "")


def masked_message(message: str) -> str:
    """The line of an error that names its cause, without its values.

    >>> masked_message("Table 'a' not found: no column 'b' at line 3")
    'Table ? not found: no column ? at line ?'
    """
    lines = message.strip().splitlines() or [""]
    if lines[0].startswith(_TRACEBACK):
        lines = list(itertools.dropwhile(lambda line: line[:1] in " \t", lines[1:])) or lines
    if _PY4J.fullmatch(lines[0]) and len(lines) > 1 and lines[1].startswith(": "):
        lines = [lines[1][2:]]
    # The words between values stay only if every quote is around a single word.
    spared = _PLAINLY_QUOTED.sub("?", lines[0])
    in_doubt = re.search("['\"]", _APOSTROPHE.sub("", spared))
    return _VALUE.sub("?", lines[0] if in_doubt else spared)


def masked_sql(sql: str, *, quoted_names: bool = False) -> str:
    """SQL without literals. Unless `quoted_names`, double quotes mark a name only beside a dot.

    >>> masked_sql('''SELECT "t"."a", "b" FROM t1 WHERE c IN ('it''s', 1.5) -- why''')
    'SELECT "t"."a", ? FROM t1 WHERE c IN (?, ?)'
    """
    pieces, done = [], 0
    before_quotes = None
    for token in _TOKEN.finditer(sql):
        text, (start, end) = token[0], token.span()
        before, after = sql[start - 1 : start], sql[end : end + 1]
        pieces.append(sql[done:start])
        done = end
        if token["comment"]:
            pieces.append(" " * text.startswith("/*"))
        elif token["name"]:
            pieces.append(text)
        elif token["literal"]:
            pieces.append("?")
        elif not token["quoted"] or f"\\{text[0]}" in text or after.isalnum():
            # Dialects disagree on where this one ends. If it never does, any quote may be astray.
            return "".join(pieces[: before_quotes if text in "'\"" else None]) + "? ..."
        else:
            before_quotes = before_quotes or len(pieces)
            is_name = text[0] == '"' and (quoted_names or "." in (before, after))
            pieces.append(text if is_name else "?")
    return "".join([*pieces, sql[done:]]).strip()
