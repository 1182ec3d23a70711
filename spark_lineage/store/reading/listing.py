"""Which nodes search lists, and the keys by which its tables hold their names."""

from __future__ import annotations

from collections.abc import Collection

from sqlalchemy import select

from spark_lineage.model import digest
from spark_lineage.store import tables as t
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.nodes import EVER_NAMED, NAMED
from spark_lineage.store.reading.view import KEYS, StoredNode, View

_n = t.nodes.c
_STANDING = select(_n.pk, _n.twin, NAMED, EVER_NAMED).where(_n.pk.in_(KEYS))
# PostgreSQL's indexes take no more than 2,700 bytes.
_LONGEST = 600
_ENDING_BYTES = 7


def listed(view: View, nodes: Collection[StoredNode]) -> dict[StoredNode, bool]:
    """The nodes that can be found, each with whether only on request: it is deleted or retired."""
    rows = view.each(_STANDING, [node.pk for node in nodes])
    standing = {key: (named, ever) for key, twin, named, ever in rows if twin is None}
    nodes = [n for n in nodes if n.pk in standing and (n.is_process or standing[n.pk][1])]
    found = cards(view, nodes)
    return {
        node: bool(card.get("deleted") or card.get("retired"))
        or not (node.is_process or standing[node.pk][0])
        for node in nodes
        if (card := found.get(node.pk))
    }


def searchable(name: str) -> str:
    """A very long name is found by its two ends."""
    lowered, half = name.lower(), _LONGEST // 2
    return lowered if len(lowered) <= _LONGEST else f"{lowered[:half]}\n{lowered[-half:]}"


def ending(text: str) -> tuple[int, int]:
    """The least and the greatest `ending` of the names that end with the text."""
    last = text.encode()[::-1][:_ENDING_BYTES]
    least, greatest = (last.ljust(_ENDING_BYTES, filler) for filler in (b"\0", b"\xff"))
    return int.from_bytes(least, "big"), int.from_bytes(greatest, "big")


def word_key(name: str) -> int:
    return int(digest(name)[:15], 16)
