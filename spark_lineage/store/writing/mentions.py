"""Finds purged names in free text, knowing only their digests."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, select

from spark_lineage.model import digest
from spark_lineage.store import tables as t

REPLACEMENT = "[purged]"
_PREFIX = "name:"
_WORD = re.compile(r"\w+")
#: A name however it is quoted, and whether its parts have dots or slashes between them.
_NAME = re.compile(r"\w[\w.:/@=$`\"\[\]-]*")
_FREE_TEXT = {"job", "file", "sql", "expression", "comment", "error", "message", "remedy"}
_FREE_TEXT |= {"subject", "application", "parent"}


def words_of(name: str) -> list[str]:
    return ["s3" if word in ("s3a", "s3n") else word for word in _WORD.findall(name.lower())]


def mention_id(name: str) -> str:
    """The name's row in the table `purged`."""
    return _id_of(words_of(name))


def _id_of(words: list[str]) -> str:
    return f"{_PREFIX}{len(words)}:{digest(*words)}"


def purged_names(connection: Connection) -> dict[str, int]:
    """Each `mention_id`, with the time of its purge."""
    query = select(t.purged).where(t.purged.c.id.startswith(_PREFIX))
    return dict(connection.execute(query).all())


class Mentions:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._lengths = sorted({int(id_.split(":")[1]) for id_ in self._ids} - {0}, reverse=True)

    @staticmethod
    def since(purged: dict[str, int], at: int) -> Mentions:
        """Of the names that an event of that time must not hold."""
        return Mentions(id_ for id_, when in purged.items() if at <= when)

    def __bool__(self) -> bool:
        return bool(self._ids)

    def anywhere_in(self, value: Any) -> bool:
        return bool(self) and any(self._scrubbed(text) != text for text in _texts(value))

    def scrubbed(self, value: Any, is_free: bool = False) -> Any:
        """Our own JSON without the names in its free text. Other datasets' names stay whole."""
        if isinstance(value, dict):
            is_step = "kind" in value and "namespace" not in value
            return {
                key: self.scrubbed(
                    item, is_free or key in _FREE_TEXT or (is_step and key == "name")
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.scrubbed(item, is_free) for item in value]
        return self._scrubbed(value) if is_free and isinstance(value, str) else value

    def _scrubbed(self, text: str) -> str:
        return _NAME.sub(lambda found: self._without_names(found[0]), text)

    def _without_names(self, text: str) -> str:
        found = list(_WORD.finditer(text))
        words = [word for each in found for word in words_of(each[0])[:1]]
        pieces, end = [], 0
        for first, word in enumerate(found):
            for length in self._lengths if word.start() >= end else ():
                last = first + length
                if last <= len(found) and _id_of(words[first:last]) in self._ids:
                    pieces += [text[end : word.start()], REPLACEMENT]
                    end = found[last - 1].end()
                    break
        return "".join([*pieces, text[end:]])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item)
