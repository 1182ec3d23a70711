"""Turns words into the text, or the fields, that a command receives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.shell.budget import MOST_TURNS
from spark_lineage.sources.readers.shell.running import parameters, patterns
from spark_lineage.sources.readers.shell.running.values import (
    EMPTY,
    concat,
    is_known,
    joined,
    unknown,
)
from spark_lineage.sources.readers.shell.syntax import nodes
from spark_lineage.sources.readers.shell.syntax.nodes import Literal, Word

if TYPE_CHECKING:
    from spark_lineage.sources.readers.shell.running.interpreter import Interpreter

_BLANKS = " \t\n"
_BRACES = re.compile(r"\{(?:(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})|([^{},]*(?:,[^{},]*)+))\}")
_GLOB = re.compile(r"[*?]")


class WordPiece(NamedTuple):
    text: MappedText
    quoted: bool
    #: It is the result of an expansion outside quotes.
    splits: bool = False


class Expander:
    def __init__(self, shell: Interpreter) -> None:
        self._shell = shell

    def text(self, word: Word) -> MappedText:
        """A word's value as in an assignment, where it is not split."""
        space = MappedText.made(" ", word.origin)
        parts = [space if piece is None else piece.text for piece in self._pieces(word)]
        self._shell.budget.hold(sum(map(len, parts)), sum(len(part.spans) for part in parts))
        return concat(parts) if parts else MappedText.made("", word.origin)

    def pattern(self, word: Word, longest: int) -> re.Pattern[str]:
        """A word as a pattern. Raises `NotFollowedError` if a part of it is unknown."""
        definite = self._shell.state.definite
        pieces = [(definite(p.text).text, p.quoted) for p in self._pieces(word) if p is not None]
        if not all(is_known(text) for text, _ in pieces):
            raise NotFollowedError
        return patterns.glob(pieces, longest)

    def fields(self, words: Iterable[Word]) -> list[MappedText]:
        fields = []
        for word in words:
            for each in self._braces(word):
                for pieces in self._split(self._pieces(each)):
                    parts = [piece.text for piece in pieces]
                    self._shell.budget.hold(sum(map(len, parts)), sum(len(p.spans) for p in parts))
                    field = concat(parts)
                    is_glob = any(not p.quoted and _GLOB.search(p.text.text) for p in pieces)
                    # The `*` of a `select *` in an unquoted variable is not meant as a glob.
                    is_glob = is_glob and (field.text != "*" or word.source == "*")
                    fields += (is_glob and self._shell.files.listing.matching(field)) or [field]
        self._shell.budget.spend(len(fields) / 10)
        return fields

    def separators(self) -> str:
        value = self._shell.state.text("IFS")
        return value.text if value is not None and is_known(value.text) else _BLANKS

    def _braces(self, word: Word) -> Iterator[Word]:
        for place, part in enumerate(word.parts if "{" in word.source else ()):
            if not isinstance(part, Literal) or part.quoted:
                continue
            if found := _BRACES.search(part.text.text):
                for value in _alternatives(found):
                    self._shell.budget.spend(2 + len(part.text) / 100)
                    written = found.string[: found.start()] + value + found.string[found.end() :]
                    text = MappedText.made(written, word.origin)
                    parts = (*word.parts[:place], Literal(text, False), *word.parts[place + 1 :])
                    yield from self._braces(replace(word, parts=parts))
                return
        yield word

    def _pieces(self, word: Word) -> Iterator[WordPiece | None]:
        """A word's expanded pieces. None stands between the fields of `"$@"`."""
        shell = self._shell
        for part in word.parts:
            if isinstance(part, Literal):
                yield WordPiece(part.text, part.quoted)
            elif isinstance(part, nodes.Parameter):
                yield from self._parameter(part)
            elif isinstance(part, nodes.Substitution):
                yield WordPiece(shell.substitute(part), part.quoted, not part.quoted)
            elif isinstance(part, nodes.Arithmetic):
                value = self.calculate(part)
                known = MappedText.made(str(value), part.origin)
                lost = value is None
                yield WordPiece(
                    shell.variables.computed("number", part.origin) if lost else known, True
                )

    def calculate(self, part: nodes.Arithmetic) -> int | None:
        expression = self._shell.state.decided(self.text(part.expression))
        return self._shell.calculator.result(expression.text, part.origin)

    def _parameter(self, part: nodes.Parameter) -> Iterator[WordPiece | None]:
        values = parameters.expand(self._shell, part)
        if isinstance(values, Word):
            yield WordPiece(EMPTY, part.quoted)
            for piece in self._pieces(values):
                yield piece and piece._replace(splits=not piece.quoted)
            return
        if parameters.is_list(part):
            state = self._shell.state
            # An element that only some paths add is empty on the others.
            made = [(v, v if state.is_word(v.text) else state.definite(v)) for v in values]
            values = [value for before, value in made if value.text or not before.text]
            if part.quoted and "*" in (part.name, part.subscript and part.subscript.source):
                values = [joined(values, self.separators()[:1])]
        for place, value in enumerate(values):
            if place:
                yield None
            yield WordPiece(self._placed(value, part), part.quoted, not part.quoted)

    @staticmethod
    def _placed(value: MappedText, part: nodes.Parameter) -> MappedText:
        """A single word, such as a table's name, is reported where it is used."""
        is_word = len(value) < 1_000 and not re.search(r"\s", value.text)
        return MappedText.made(value.text, part.origin) if is_word else value

    def _split(self, pieces: Iterable[WordPiece | None]) -> Iterator[list[WordPiece]]:
        state = self._shell.state
        field: list[WordPiece] = []
        for piece in pieces:
            if piece is not None and not piece.splits:
                field += [piece] if piece.quoted or piece.text.text else []
                continue
            if piece is None:
                yield from [field] if field else []
                field = []
                continue
            separators, text, start = self.separators(), piece.text, 0
            if separators != _BLANKS or not state.is_word(text.text):
                text = state.definite(text)
            for found in re.finditer(divider(separators), text.text):
                if found.start() > start or (not field and found[0].strip()):
                    field.append(piece._replace(text=text[start : found.start()]))
                yield from [field] if field else []
                field, start = [], found.end()
            if start < len(text):
                field.append(piece._replace(text=text[start:] if start else text))
        yield from [field] if field else []


def divider(separators: str) -> str:
    """The pattern of what stands between two fields."""
    blanks = "".join(character for character in separators if character in _BLANKS)
    others = re.escape("".join(character for character in separators if character not in _BLANKS))
    around = f"[{blanks}]*" if blanks else ""
    ways = [others and f"{around}[{others}]{around}", blanks and f"[{blanks}]+"]
    return "|".join(filter(None, ways)) or "(?!)"


def _alternatives(found: re.Match[str]) -> list[str]:
    if found[3] is not None:
        return found[3].split(",")
    first, last = int(found[1]), int(found[2])
    if abs(last - first) >= MOST_TURNS:
        return [unknown("number", EMPTY.origin_at(0)).text]
    width = max(len(end) if re.match("0.", end) else 0 for end in found.groups()[:2])
    step = 1 if first <= last else -1
    return [str(number).zfill(width) for number in range(first, last + step, step)]
