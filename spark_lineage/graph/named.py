"""Finds a field or a dataset by its name, without scanning a long tuple each time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

from spark_lineage.model import Dataset, Field

Named = TypeVar("Named", Dataset, Field)

_QUICKER_TO_SCAN = 32


def first_named(items: Sequence[Named], name: str) -> Named | None:
    if len(items) > _QUICKER_TO_SCAN:
        found: Named | None = _index(_Itself(tuple(items))).get(name)
        return found
    for item in items:
        if item.name == name:
            return item
    return None


class _Itself:
    """A key by identity, since hashing a tuple would cost as much as the scan."""

    __slots__ = ("items",)

    def __init__(self, items: tuple[Any, ...]) -> None:
        self.items = items

    def __hash__(self) -> int:
        return id(self.items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.items is self.items


@lru_cache(maxsize=32)
def _index(key: _Itself) -> dict[str, Any]:
    return {item.name: item for item in reversed(key.items)}
