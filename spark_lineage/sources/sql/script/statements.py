"""Turns a script's text into statements, as the engine's shell would."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spark_lineage.model import Gap, Origin
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.sql.frames.steps import FrameStep
from spark_lineage.sources.sql.script.splitting import ScriptPiece, split
from spark_lineage.sources.sql.script.variables import (
    RunawayVariablesError,
    Variables,
    in_url,
    quoted,
)
from spark_lineage.sources.sql.switches import settings_reset

_SET = re.compile(r"set\s+([^\s=]+)\s*=(.*)", re.I | re.S)
_UNSET = re.compile(r"unset\s+(\S+)", re.I)
_SOURCE = re.compile(r"(?:source|src|!\s*run)\s+(.+)", re.I)
_RESET = re.compile(r"reset\b", re.I)
_CONNECT = re.compile(
    r"""!\s*(?:connect|c)\s+['"]?(jdbc:\w+://[^/\s?#]*(?:/(\w*))?[^\s'"]*)""", re.I
)
_WIDGET = re.compile(
    r"""(?:remove\s+widget|create\s+widget\s+(?:text|dropdown|combobox|multiselect))\s+(\w+|`[^`]+`)
    (?:\s+default\s*(?:'((?:[^']|'')*)'|"([^"]*)"|([\w.-]+)))?
    (?=\s+choices\b|(?:\s|--[^\n]*(?:\n|\Z))*\Z)""",
    re.I | re.X,
)
_TRAILING_COMMENT = re.compile(r"""('[^'\n]*'|"[^"\n]*")|(?<=\s)--[^\n]*""")
#: A function in Python, or a view in YAML.
_FOREIGN_BODY = re.compile(r"\bas\s*(\$\w*\$)(?!\{)", re.I)
_OF_A_VIEW = re.compile(r"(?:create|alter)\s+(?:\w+\s+){0,3}?view\b", re.I)
_ESCAPED_NAME = re.compile(r"""('[^'\n]*'|"[^"\n]*"|`[^`\n]*`)|\\`([^`\n]*)\\`""")
_NO_BREAK = re.compile(r"""('[^'\n]*'|"[^"\n]*"|`[^`\n]*`)|\xa0""")


class Statement(NamedTuple):
    """Ready for analysis. With no text, it stands for something that could not be read."""

    text: str
    origin: Origin
    #: Where each line begins, if they do not simply follow `origin`.
    lines: tuple[Origin, ...] = ()
    gaps: tuple[Gap, ...] = ()
    #: The DataFrame call that it stands for.
    frame: FrameStep | None = None


class Include(NamedTuple):
    """A `source` directive. Its path may hold the marks of variables without a value."""

    path: str
    origin: Origin


def statements(
    chunks: Iterable[MappedText], dialect: str, variables: Variables
) -> Iterator[Statement | Include]:
    window = _Window(chunks)
    for piece in split(window, dialect):
        mapped = window.cut(piece)
        origin = mapped.origin_at(0)
        try:
            if piece.directive:
                yield from _directive(piece.text, origin, variables)
            elif widget := _WIDGET.match(piece.text):
                _widget(widget, variables)
            else:
                text = variables.substitute(_plain(piece.text))
                if _RESET.match(text):
                    variables.reset(settings_reset(text))
                yield Statement(text, origin, mapped.line_origins())
        except RunawayVariablesError as error:
            remedy = "Look for a variable that refers to itself."
            gap = Gap("too_large", str(error), remedy, origin, subject=error.variable)
            yield Statement("", origin, gaps=(gap,))


class _Window:
    """Passes chunks to the splitter, and keeps those that it has not finished with."""

    def __init__(self, chunks: Iterable[MappedText]) -> None:
        self._chunks = chunks
        self._kept: deque[MappedText] = deque()
        self._start = 0

    def __iter__(self) -> Iterator[str]:
        for chunk in self._chunks:
            self._kept.append(chunk)
            yield chunk.text

    def cut(self, piece: ScriptPiece) -> MappedText:
        while len(self._kept) > 1 and piece.offset >= self._start + len(self._kept[0]):
            self._start += len(self._kept.popleft())
        start = piece.offset - self._start
        end, parts = start + len(piece.text), []
        for chunk in self._kept:
            parts.append(chunk[max(start, 0) : end])
            start, end = start - len(chunk), end - len(chunk)
            if end <= 0:
                break
        return parts[0] if len(parts) == 1 else MappedText.joined(parts)


def _directive(text: str, origin: Origin, variables: Variables) -> Iterator[Statement | Include]:
    text = _TRAILING_COMMENT.sub(lambda found: found[1] or "", text).strip()
    if found := _SET.match(text):
        name, value = found[1].strip("`"), found[2].strip().replace("\\;", ";")
        variables.set(name, value)
        if ":" not in name.removeprefix("hiveconf:"):  # a switch, or a script's declared variable
            yield Statement(variables.substitute(text), origin)
    elif found := _UNSET.match(text):
        variables.unset(found[1])
        if ":" not in found[1]:
            yield Statement(text, origin)
    elif found := _SOURCE.match(text):
        path = variables.substitute(found[1].rstrip("; ").strip("'\""))
        yield Include(path.removeprefix("file://"), origin)
    elif found := _CONNECT.match(variables.expand(text)):
        for pair in in_url(found[1]):
            name, _, value = pair.partition("=")
            variables.set(name if ":" in name else f"hivevar:{name}", value)
        if found[2]:
            yield Statement(f"USE `{found[2]}`", origin)


def _widget(found: re.Match[str], variables: Variables) -> None:
    name = found[1].strip("`")
    if found[0][0] in "rR":
        variables.remove_default(name)
    else:
        variables.default(name, (found[2] or "").replace("''", "'") or found[3] or found[4] or "")


def _plain(text: str) -> str:
    """The text without what the tokenizer would stumble over. Every line stays where it is."""
    if (
        "$" in text
        and text[:5].lower() in ("creat", "alter")
        and (body := _FOREIGN_BODY.search(text))
    ):
        before, inside = text[: body.start(1)], text[body.end(1) :]
        inside, closing, after = inside.partition(body[1])
        string = quoted(inside) if _OF_A_VIEW.match(text) else "''" + "\n" * inside.count("\n")
        text = before + string + after if closing else text
    if "`" in text and "\\`" in text:  # a script that is pasted into a shell's double quotes
        text = _ESCAPED_NAME.sub(lambda found: found[1] or f" `{found[2]}` ", text)
    return _NO_BREAK.sub(lambda found: found[1] or " ", text) if "\xa0" in text else text
