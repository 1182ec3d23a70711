"""Hands rewritten tokens to sqlglot."""

from __future__ import annotations

import threading

from sqlglot import exp
from sqlglot.dialects.hive import Hive
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from spark_lineage.sources.sql.syntax import (  # noqa: F401 (they register)
    literal_rules,
    pipe_rules,
    script_rules,
)
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError
from spark_lineage.sources.sql.syntax.normal_form import (
    is_disputed,
    normalised,
    with_streams_hidden,
)
from spark_lineage.sources.sql.syntax.precedence import parenthesised
from spark_lineage.sources.sql.syntax.query_rules import with_clause
from spark_lineage.sources.sql.syntax.rewriter import Rewriter
from spark_lineage.sources.sql.syntax.tokens import Tokens

_WANTED = {
    "Expecting )": '")"',
    "Expected ]": '"]"',
    "Expected END after CASE": "END",
    "Expected table name": "a table",
    "Required keyword": "an expression",
}


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.nesting = Spark().parser()
        self.flat = Hive().parser()


_parsers = _Parsers()


def parse_query(cursor: Cursor, shared_from: Cursor | None = None) -> exp.Expr:
    """Read the rest of the cursor. `shared_from` is the FROM clause of a multi-insert."""
    if not cursor.at_query():
        raise cursor.unexpected("a query")
    rewriter = Rewriter(cursor.source, cursor.end)
    if shared_from is not None and cursor.word != "VALUES":
        rewriter.pending_from = _from_clause(shared_from)
    start = cursor.index
    node = _parse(cursor.source, rewriter.run(cursor.take().index))
    if not isinstance(node, exp.Query):
        raise cursor.source.unexpected(start, "a query")
    return node


def parse_expression(cursor: Cursor) -> exp.Expr:
    rewriter = Rewriter(cursor.source, cursor.end)
    start = cursor.index
    tokens = rewriter.spell(start, TokenType.SELECT, "(", rewriter.part(cursor.take()), ")")
    node: exp.Expr = _parse(cursor.source, tokens).args["expressions"][0]
    if isinstance(node, exp.Paren):
        node = node.this
    if isinstance(node, exp.Alias):
        raise cursor.source.unexpected(cursor.end - 1)
    return node


def parse_tables(cursor: Cursor) -> exp.Expr:
    """Read what may follow FROM, as a SELECT that has it."""
    tokens = _from_clause(cursor.take())
    return _parse(
        cursor.source, [*Rewriter(cursor.source, 0).spell(0, TokenType.SELECT, "*"), *tokens]
    )


def parse_with(cursor: Cursor) -> exp.Expr:
    """Read the WITH clause that leads a statement, and leave the cursor after it."""
    rewriter = Rewriter(cursor.source, cursor.end)
    cursor.expect("WITH")
    with_clause(rewriter, cursor)
    rewriter.emit(cursor.index, TokenType.SELECT, "*")
    clause: exp.Expr = _parse(cursor.source, rewriter.out).args["with_"]
    return clause


def _from_clause(cursor: Cursor) -> list[Token]:
    rewriter = Rewriter(cursor.source, cursor.end)
    if cursor.done:
        raise cursor.unexpected("a table")
    return rewriter.spell(cursor.index, TokenType.FROM, rewriter.part(cursor, "from"))


def _parse(source: Tokens, tokens: list[Token]) -> exp.Expr:
    flat = source.dialect.flat_set_operations
    parser = _parsers.flat if flat else _parsers.nesting
    if disputed := source.has_stream or is_disputed(tokens):
        tokens = parenthesised(with_streams_hidden(tokens), source)
    try:
        nodes = source.with_room(lambda: parser.parse(tokens, source.text))
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):  # as later versions report it
            raise error.__cause__ from None
        raise _located(source, error) from None
    except TypeError:  # sqlglot has built a node that it does not allow itself
        nodes = []
    finally:
        parser.reset()
    if len(nodes) != 1 or nodes[0] is None:
        raise UnreadableError("this is not a query", tokens[0].start)
    return normalised(nodes[0], flat=flat) if disputed else nodes[0]


def _located(source: Tokens, error: ParseError) -> UnreadableError:
    """sqlglot's own message is not used: it may quote a literal."""
    details = error.errors[0]
    place = (details["line"], details["col"])
    index = next(
        (i for i, token in enumerate(source.tokens) if (token.line, token.col) == place), 0
    )
    description = details["description"] or ""
    wanted = next((text for start, text in _WANTED.items() if description.startswith(start)), "")
    if wanted == "END":
        return UnreadableError("a CASE has no END", source.offset(index))
    if wanted and index == len(source.tokens) - 1 and source.words[index] != ")":
        index += 1
    return source.unexpected(index, wanted)
