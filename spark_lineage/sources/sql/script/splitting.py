"""Splits a script into statements and shell directives, without holding all of it in memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

#: How far to look for the end of a quote or a comment before calling it unclosed.
_LOOKAHEAD = 32 << 20
_DEEPEST_COMMENT = 50
#: Up to this length, a simple statement is told by searches that are far quicker than a scan.
_USUAL_LENGTH = 10_000

_BETWEEN = re.compile(r"(?:[\s;\ufeff\u200b\x00\x1a]+|(?:--|#)[^\n]*){0,1000}")
_CELL = "-- COMMAND ----------"  # divides an exported notebook, whose cells need no semicolon
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LINE_END = re.compile(r";[^\S\n]*(?:--[^\n]*)?(?:\n|\Z)")
_QUOTED = {
    "'": re.compile(r"'[^'\\]*(?:\\.[^'\\]*)*'", re.DOTALL),
    '"': re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL),
    "`": re.compile(r"`[^`]*`"),
    "$": re.compile(r"\$\$.*?\$\$", re.DOTALL),
}

_VERBS = r"(?:insert|create|merge|update|upsert|delete|drop|alter|truncate|load|use|set)\s"
# These open a statement too, but a line of a variable's value may begin with one.
_NEXT = re.compile(
    r"""\n[^\S\n]*(?:/\*.*?\*/\s*)?(?:
      (?:\([\s(]*)?(?:select|with|from|values)\b | !\w
    | (?:msck|refresh|invalidate|analyze|compute|explain|cache|export|import|grant|revoke|show
        |describe|source|dfs|add\s+(?:jar|file|archive)s?)[^\S\n]+[\w`$/.-]
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTE_OR_COMMENT = re.compile(r"""('[^'\n]*'|"[^"\n]*")|(?<=\s)--[^\n]*""")
_UNFINISHED = re.compile(
    r"[=,]\s*\Z|(?<![\w.:])(?:select|union)\s|\s(?:as|in|exists)\s+\Z", re.IGNORECASE
)
# These take raw text, in which a quote need not be closed and `/*` is a glob.
_DIRECTIVE = re.compile(
    rf"""
      !(?!sql\s)(?:[^;\n]|;(?![^\S\n]*(?:{_VERBS}|select\s|with\s|!)))*
    | compile\s+`[^`]*`[^;\n]*
    | (?:source|src|connect|shell|unset|rerun|help)[^\S\n][^;\n]*
    | (?:quit|exit|profile|summary|history|version|tip|help|connect|@-?\d+)
      (?=[^\S\n]*(?:;|--|\n|\Z))
    | (?:set\s+[^\s=;'"(]+\s*=|dfs\s|(?:add|delete|list)\s+(?:jar|file|archive)s?\b)
      (?:'[^'\n]*'|"[^"\n]*"|(?<=\s)--[^\n]*|\\;|[^;\n]|\n(?![^\S\n]*{_VERBS}))*
    """,
    re.IGNORECASE | re.VERBOSE,
)


class ScriptPiece(NamedTuple):
    text: str
    #: From the start of the first chunk.
    offset: int
    #: It is for the shell that runs the script, or sets a variable.
    directive: bool = False


def split(chunks: Iterable[str], dialect: str) -> Iterator[ScriptPiece]:
    """Each piece begins at its first word, and has no closing semicolon."""
    source = iter(chunks)
    text, upcoming = next(source, ""), next(source, None)
    position = passed = 0
    while True:
        final = upcoming is None or len(text) - position > _LOOKAHEAD
        start, end, directive = _StatementScanner(text, dialect, final).piece(position)
        if end >= len(text) and upcoming is not None:
            # The piece may go on. Doubling the text keeps the rescans linear in all.
            parts, wanted = [text[position:]], len(text) - position
            while upcoming is not None and wanted >= 0:
                parts.append(upcoming)
                wanted -= len(upcoming)
                upcoming = next(source, None)
            text, position, passed = "".join(parts), 0, passed + position
            continue
        if start >= len(text):
            return
        yield ScriptPiece(text[start:end], passed + start, directive)
        position = end


@cache
def _plain_run(dialect: str) -> re.Pattern[str]:
    """Matches up to a semicolon, a block comment, or a quote that does not close on its line."""
    raw = r"""(?<=\b[rR])(?:'[^'\n]*'|"[^"\n]*")|""" if dialect == "spark" else ""
    return re.compile(
        rf"""(?:[^'"`;/$-]+|{raw}'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|"""
        rf"""`[^`\n]*`|(?!{_CELL})(?:--[^\n]*|-)|/(?!\*)|\$(?!\$\s)){{0,10000}}"""
    )


class _StatementScanner(NamedTuple):
    text: str
    dialect: str
    #: No more text will come, so what is open now stays open.
    final: bool

    def piece(self, position: int) -> tuple[int, int, bool]:
        start = self._first_word(position)
        if directive := _DIRECTIVE.match(self.text, start):
            return start, start + _directive_length(directive[0]), True
        if self.text[start : start + 4].lower() == "!sql":
            start += 4
        return start, self._statement_end(start), False

    def _first_word(self, position: int) -> int:
        while True:
            end = _end(_BETWEEN, self.text, position)
            if self.text.startswith("/*", end):
                end = self._comment_end(end) or end
            if end == position:
                return end
            position = end

    def _statement_end(self, position: int) -> int:
        text, plain = self.text, _plain_run(self.dialect)
        semicolon = text.find(";", position, position + _USUAL_LENGTH)
        if semicolon >= 0 and _is_simple(text[position:semicolon]):
            return semicolon
        while True:
            position = _end(plain, text, position)
            if position == len(text) or text.startswith((";", _CELL), position):
                return position
            if text.startswith("/*", position):
                end = self._comment_end(position)
            elif _end(plain, text, position) > position:
                continue
            else:
                end = self._quote_end(position)
            if end is None:
                return self._recovery_point(position)
            position = end

    def _comment_end(self, start: int) -> int | None:
        first = self.text.find("*/", start + 2)
        if first < 0:
            return None
        if self.dialect == "spark":  # the only one whose comments nest
            depth = 0
            for mark in _COMMENT_MARK.finditer(self.text, start):
                depth += 1 if mark[0] == "/*" else -1
                if depth == 0:
                    return mark.end()
                if depth > _DEEPEST_COMMENT:
                    break
            else:
                if not self.final:
                    return None
        return first + 2

    def _quote_end(self, start: int) -> int | None:
        """Where a quote of several lines ends; None if its closing quote was forgotten."""
        text, quote = self.text, self.text[start]
        quoted = _QUOTED[quote].match(text, start)
        if quoted is None:
            return None
        end = quoted.end()
        if quote == "$" or not _LINE_END.search(text, start, end):
            return end
        # It runs over what looks like a statement's end. If its closing quote is really another
        # statement's opening one, then a word or an odd quote follows on that line.
        line_end = text.find("\n", end)
        rest = text[end : line_end if line_end >= 0 else len(text)]
        stop = _end(_plain_run(self.dialect), rest, 0)
        return None if rest[:1].isalnum() or rest[stop : stop + 1] == quote else end

    def _recovery_point(self, unclosed: int) -> int:
        """The broken statement is taken to end with the next line that ends in a semicolon."""
        found = _LINE_END.search(self.text, unclosed) if self.final else None
        return found.start() if found else len(self.text)


def _is_simple(text: str) -> bool:
    """Whether it has no comment, and only strings that close on their lines."""
    if '"' in text or "`" in text or "\\" in text or "$" in text or "--" in text or "/*" in text:
        return False
    parts = text.split("'")
    return len(parts) % 2 == 1 and "\n" not in "".join(parts[1::2])


def _directive_length(text: str) -> int:
    """A statement on a later line ends a directive, unless it is part of the value being set."""
    following = _NEXT.search(text)
    if following is None:
        return len(text)
    before = _QUOTE_OR_COMMENT.sub(lambda found: "?" if found[1] else "", text[: following.start()])
    is_open = before.count("(") > before.count(")") or _UNFINISHED.search(f"{before}\n")
    return len(text) if is_open and before[:3].lower() == "set" else following.start()


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
