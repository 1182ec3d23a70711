"""What fits a text: now, from the tables for search, and at an earlier time, from the events."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Subquery,
    cast,
    false,
    func,
    literal_column,
    or_,
    select,
    true,
    tuple_,
    union,
    union_all,
)
from sqlalchemy.dialects.postgresql import TSQUERY

from spark_lineage.store import tables as t
from spark_lineage.store.reading.listing import ending, listed
from spark_lineage.store.reading.schema import columns_of_all
from spark_lineage.store.reading.view import KEYS, NODE, StoredNode, View
from spark_lineage.store.values import dumps

_x, _w, _c, _n = t.entries.c, t.words.c, t.columns.c, t.nodes.c
#: More datasets than this that share a column's name are listed as they came, not by name.
_MOST_SORTED = 2000
_MOST_TRIGRAMS = 100
_NODE_KINDS = ("dataset", "process")


class Found(NamedTuple):
    node: int
    column: str | None = None


class Matches(NamedTuple):
    total: int
    #: Those from one place up to another.
    page: Callable[[int, int], Sequence[Found]]

    @staticmethod
    def of(found: Sequence[Found], total: int | None = None) -> Matches:
        return Matches(
            len(found) if total is None else total, lambda start, stop: found[start:stop]
        )


class Question(NamedTuple):
    #: In lower case.
    text: str
    deleted: bool
    #: No page reaches further than this.
    most: int
    #: Columns that count whatever their names.
    also: Sequence[Found]

    @property
    def cuts(self) -> list[tuple[str, str]]:
        """Each way to read it as the end of a dataset's name and the start of a column's."""
        marks = re.finditer("(?<=.)[.#]", self.text)
        return [(self.text[: mark.start()], self.text[mark.end() :]) for mark in marks][-3:]

    def beside(self, found: Sequence[Found]) -> list[Found]:
        """These columns and those in `also`, less any whose own name holds the text."""
        return [f for f in dict.fromkeys((*found, *self.also)) if self.text not in f[1].lower()]  # type: ignore[union-attr]


def holds(view: View, column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    if view.connection.dialect.name == "sqlite":
        return func.instr(column, text) > 0
    return column.contains(text, autoescape=True)


def indexed(view: View, question: Question) -> dict[str, Matches]:
    is_scan = view.connection.dialect.name == "sqlite" or not question.text
    columns = _columns(view, question) if question.text else Matches.of([])
    return (_scanned if is_scan else _looked_up)(view, question) | {"column": columns}


def _shown(hidden: ColumnElement[bool], question: Question) -> ColumnElement[bool]:
    return true() if question.deleted else hidden == false()


def _scanned(view: View, question: Question) -> dict[str, Matches]:
    """The page and the count read the names once between them."""
    found, order, most = {}, (_x.size, _x.lowered, _x.node), max(question.most, 1)
    for kind in _NODE_KINDS:
        fits = _x.kind == kind, holds(view, _x.lowered, question.text), _shown(_x.hidden, question)
        rows = view.rows(select(*order).where(*fits).order_by(*order).limit(most))
        total = len(rows)
        if total >= most:
            rest = select(func.count()).where(*fits, tuple_(*order) > tuple_(*rows[-1]))
            total += view.rows(rest)[0][0]
        found[kind] = Matches.of([Found(row.node) for row in rows], total)
    return found


def _looked_up(view: View, question: Question) -> dict[str, Matches]:
    """The index is asked once, for both kinds' pages and counts."""
    x = _with_trigrams(question.text).c
    fits = holds(view, x.lowered, question.text), _shown(x.hidden, question)
    m = select(x.kind, x.size, x.lowered, x.node).where(*fits).cte().c
    pages = union_all(
        *(
            select(*m, select(func.count()).where(m.kind == kind).correlate(None).label("total"))
            .where(m.kind == kind)
            .order_by(*m)
            .limit(max(question.most, 1))
            for kind in _NODE_KINDS
        )
    )
    rows = view.rows(pages.order_by(*pages.selected_columns))
    totals = {row.kind: row.total for row in rows}
    return {
        kind: Matches.of([Found(row.node) for row in rows if row.kind == kind], totals.get(kind))
        for kind in _NODE_KINDS
    }


def _with_trigrams(text: str) -> Subquery:
    """PostgreSQL's entries that may hold the text. The offset leaves the planner only the index."""
    pieces = {text[at : at + 3] for at in range(max(min(len(text), _MOST_TRIGRAMS + 2) - 2, 1))}
    quoted = ("'" + re.sub(r"(['\\])", r"\1\1", piece) + "'" for piece in sorted(pieces))
    wanted = cast(" & ".join(quoted) + ":*" * (len(text) < 3), TSQUERY)
    has_them = func.lineage_trigrams(_x.lowered).bool_op("@@")(wanted)
    query = select(_x.kind, _x.size, _x.lowered, _x.node, _x.hidden).where(has_them)
    return query.offset(literal_column("0")).subquery()


def _columns(view: View, question: Question) -> Matches:
    first = question.beside(
        [f for cut in question.cuts for f in _in_datasets(view, question, *cut)]
    )
    count = select(func.count()).where(_c.word == _w.key, _shown(_c.hidden, question))
    query = select(_w.name, _w.key, count.scalar_subquery())
    words = view.rows(query.where(holds(view, _w.lowered, question.text)))
    groups = [Matches.of(first)] + [
        Matches(size, partial(_having, view, question, Found(key, name), size))
        for name, key, size in sorted(words, key=lambda word: _closest(word[0]))
    ]

    def page(start: int, stop: int) -> list[Found]:
        found: list[Found] = []
        for group in groups:
            if max(start, 0) < min(stop, group.total):
                found += group.page(max(start, 0), min(stop, group.total))
            start, stop = start - group.total, stop - group.total
        return found

    return Matches(sum(group.total for group in groups), page)


def _closest(name: str) -> tuple[int, str]:
    return len(name), name


def _in_datasets(view: View, question: Question, end: str, start: str) -> list[Found]:
    """The columns whose names start so, of the datasets whose names end so."""
    datasets = select(_x.node, _x.lowered).where(
        _x.ending.between(*ending(end)), _shown(_x.hidden, question)
    )
    names = {key: name for key, name in view.rows(datasets) if name.endswith(end)}
    query = select(_c.dataset, _w.name).where(_c.dataset.in_(KEYS), _w.key == _c.word)
    rows = view.each(query.where(_w.lowered.startswith(start, autoescape=True)), names)
    found = (Found(*row) for row in rows)
    return sorted(found, key=lambda f: (_closest(f.column or ""), _closest(names[f.node]), f.node))


def _having(
    view: View, question: Question, word: Found, size: int, start: int, stop: int
) -> list[Found]:
    key, name = word
    query = select(_c.dataset).where(_c.word == key, _shown(_c.hidden, question))
    order: tuple[Any, ...] = _c.hidden, _c.dataset
    if size <= _MOST_SORTED:
        query, order = query.where(_x.node == _c.dataset), (_x.size, _x.lowered, _x.node)
    rows = view.rows(query.order_by(*order).offset(start).limit(stop - start))
    return [Found(dataset, name) for (dataset,) in rows]


def earlier(view: View, question: Question) -> dict[str, Matches]:
    """Every node that ever had such a name or column is looked at, as it was then."""
    text, cuts, f = question.text, question.cuts, t.flows.c
    part = dumps(text)[1:-1]
    having = union(
        select(t.descriptions.c.dataset).where(holds(view, t.descriptions.c.named, part)),
        select(f.target).where(holds(view, f.named, part), f.kind == "write"),
        select(f.source).where(holds(view, f.named, part), f.kind != "write"),
    )
    ends = [_n.lowered.endswith(end, autoescape=True) for end, _ in cuts]
    query = select(*NODE).where(or_(holds(view, _n.lowered, text), _n.pk.in_(having), *ends))
    known = listed(view, [StoredNode(*row) for row in view.rows(query)])
    nodes = [node for node, hidden in known.items() if question.deleted or not hidden]
    nodes.sort(key=lambda node: (_closest(node.name.lower()), node.pk))
    datasets = [node for node in nodes if not node.is_process]
    named = columns_of_all(view, datasets if text else ())
    columns = [(n, column["name"]) for n in datasets for column in named.get(n.pk, ())]
    columns.sort(key=lambda pair: _closest(pair[1]))
    first = [
        Found(node.pk, name)
        for end, start in cuts
        for node, name in columns
        if node.name.lower().endswith(end) and name.lower().startswith(start)
    ]
    holding = [Found(node.pk, name) for node, name in columns if text in name.lower()]
    fitting = [node for node in nodes if text in node.name.lower()]
    return {
        "dataset": Matches.of([Found(node.pk) for node in fitting if not node.is_process]),
        "column": Matches.of([*question.beside(first), *holding]),
        "process": Matches.of([Found(node.pk) for node in fitting if node.is_process]),
    }
