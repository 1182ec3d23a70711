"""Finds datasets, processes and columns by a part of their name, and columns by a tag."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from spark_lineage.graph import Tag
from spark_lineage.store.reading.cards import cards
from spark_lineage.store.reading.matching import Found, Matches, Question, earlier, indexed
from spark_lineage.store.reading.tagged import tagged
from spark_lineage.store.reading.view import View
from spark_lineage.store.values import Json, storable, text_path

Kind = Literal["dataset", "column", "process"]
KINDS: tuple[Kind, ...] = ("dataset", "column", "process")

_TAG = re.compile(r"(?:#|tag:)\s*")


def search(
    view: View,
    text: str,
    *,
    deleted: bool = False,
    limit: int = 50,
    offset: int = 0,
    kind: Kind | None = None,
    tags: Sequence[Tag] = (),
) -> Json:
    """Datasets, then columns, then processes; among each, the closest names first.

    `#pii` or `tag:pii` lists the columns that carry that tag. `pii` lists them with the names.
    """
    text = storable(text.strip().lower())
    mark = _TAG.match(text)
    named = [tag for tag in tags if tag.name.lower() == text[mark.end() if mark else 0 :]]
    carriers, truncated = tagged(view, named, deleted=deleted)
    if mark and named:
        groups = {"column": Matches.of(list(carriers))}
    else:
        question = Question(text, deleted, offset + limit, list(carriers))
        groups = (indexed if view.at is None else earlier)(view, question)
    totals = {each: groups[each].total if each in groups else 0 for each in KINDS}
    sizes = [total if kind in (None, each) else 0 for each, total in totals.items()]
    ranges = zip(KINDS, _shares(sizes, offset), _shares(sizes, offset + limit), strict=True)
    page = [
        f for each, start, stop in ranges if stop > start for f in groups[each].page(start, stop)
    ]
    nodes = view.nodes(found.node for found in page)
    shown = cards(view, nodes.values())

    def card(found: Found) -> Json:
        node, whole = nodes[found.node], shown[found.node]
        if found.column is None:
            return whole
        return {
            "id": f"{node.id}:{found.column}",
            "type": "column",
            "name": str(node.dataset.column(*text_path(found.column))),
            "dataset": node.id,
            "column": found.column,
            **{key: whole[key] for key in ("deleted", "retired") if key in whole},
            **({"tags": carriers[found]} if found in carriers else {}),
        }

    return {
        "results": list(map(card, page)),
        "more": offset + limit < sum(sizes),
        "total": sum(sizes),
        "totals": totals,
        "offset": offset,
        "tags_truncated": truncated,
    }


def _shares(sizes: Sequence[int], count: int) -> list[int]:
    """How many of the first results each kind gets, so that many tables do not hide one column.

    >>> _shares([100, 1, 100], 10)
    [5, 1, 4]
    """
    shares = [0] * len(sizes)
    while count and (open_ := [at for at, size in enumerate(sizes) if shares[at] < size]):
        each = min(max(count // len(open_), 1), *(sizes[at] - shares[at] for at in open_))
        for at in open_[:count]:
            shares[at] += each
            count -= each
    return shares
