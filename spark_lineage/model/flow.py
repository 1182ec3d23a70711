"""How dependencies compose, for SQL and for plans alike.

A `Flow` says where one value comes from. Start with `Flow.of(column)`, apply each expression
with `through`, `field`, `struct` and `merge`, and read `sources` at the end.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from spark_lineage.model.dataset import Column
from spark_lineage.model.gap import Gap


class Dependency(str, Enum):
    """OpenLineage's subtypes. Each belongs to one type."""

    IDENTITY = "IDENTITY"
    TRANSFORMATION = "TRANSFORMATION"
    AGGREGATION = "AGGREGATION"
    CONDITIONAL = "CONDITIONAL"
    WINDOW = "WINDOW"
    JOIN = "JOIN"
    FILTER = "FILTER"
    GROUP_BY = "GROUP_BY"
    SORT = "SORT"

    __hash__ = str.__hash__  # Enum's own is written in Python, and this one is on the hot path

    @property
    def direct(self) -> bool:
        return self in _STRENGTH

    @property
    def type(self) -> str:
        return "DIRECT" if self in _STRENGTH else "INDIRECT"


_STRENGTH = {Dependency.IDENTITY: 0, Dependency.TRANSFORMATION: 1, Dependency.AGGREGATION: 2}


def compose(inner: Dependency, outer: Dependency) -> Dependency:
    """The dependency across two steps: `inner` made a value, and `outer` used it.

    >>> compose(Dependency.AGGREGATION, Dependency.TRANSFORMATION).value  # sum(a) + 1
    'AGGREGATION'
    >>> compose(Dependency.CONDITIONAL, Dependency.AGGREGATION).value  # sum(if(a, 1, 0))
    'CONDITIONAL'
    >>> compose(Dependency.AGGREGATION, Dependency.FILTER).value  # HAVING sum(a) > 1
    'FILTER'
    """
    if outer not in _STRENGTH:
        return outer
    if inner not in _STRENGTH:
        return inner
    return outer if _STRENGTH[outer] > _STRENGTH[inner] else inner


_COMPOSED = {outer: {inner: compose(inner, outer) for inner in Dependency} for outer in Dependency}


class Source(NamedTuple):
    """A column that a value, or the choice of rows, depends on."""

    column: Column
    dependency: Dependency = Dependency.IDENTITY
    #: The columns of the persistent views that it was read through: the one that the statement
    #: names, and then those behind that, each once however many ways lead through it.
    via: tuple[Column, ...] = ()
    #: It went into code that cannot be seen, so it is a possible source, not a proven one.
    opaque: bool = False
    #: The functions that it passes through on every way to the value, sorted. Tags stop at some.
    functions: tuple[str, ...] = ()


Sources = frozenset[Source]
_NONE: Sources = frozenset()
_NO_GAPS: frozenset[Gap] = frozenset()
_FEW_SOURCES = 32
#: Through one column of a view, each with other functions.
_MOST_WAYS = 8
_LEVELS_OF_CONTENTS = 3
#: Before a field's place, as its key beside a name that several fields have.
_PLACE = "\0"


def _composed(sources: Sources, outer: Dependency, function: str | None = None) -> Sources:
    if not sources:
        return sources
    table = _COMPOSED[outer]
    if function is None:
        return frozenset(
            [s if table[s[1]] is s[1] else Source(s[0], table[s[1]], *s[2:]) for s in sources]
        )
    return frozenset(
        [
            Source(
                column,
                table[inner],
                via=via,
                opaque=opaque,
                functions=_with_function(functions, function),
            )
            for column, inner, via, opaque, functions in sources
        ]
    )


@lru_cache(maxsize=4096)
def _with_function(functions: tuple[str, ...], function: str) -> tuple[str, ...]:
    return tuple(sorted({*functions, function}))


def listed(sources: Iterable[Source]) -> tuple[Source, ...]:
    """Sources in their stable order, as a process holds them.

    Those that differ only in `functions` become one, with the functions that they share.
    """
    result: list[Source] = []
    # The name first spares most calls of Dataset's own comparisons.
    for source in sorted(sources, key=lambda s: (s[0][0].name, s[0][1], s)):
        if result and result[-1][0][1] == source[0][1] and result[-1][:4] == source[:4]:
            shared = tuple([name for name in result[-1].functions if name in source.functions])
            result[-1] = source._replace(functions=shared)
        else:
            result.append(source)
    return tuple(result)


def _united(sets: list[Sources]) -> Sources:
    sources = _NONE.union(*sets)
    if len(sources) <= _FEW_SOURCES or len({s[:4] for s in sources}) * 2 > len(sources):
        return sources
    # Each way through a chain of CTEs may pass other functions, so the ways must not pile up.
    return frozenset(listed(sources))


def _routed(sources: Sources, views: tuple[Column, ...]) -> Sources:
    """Ways through layers of views multiply, so those that differ in nothing else become one."""
    alike: dict[tuple[Column, Dependency, bool], dict[tuple[str, ...], list[Source]]] = {}
    for s in sources:
        alike.setdefault((s.column, s.dependency, s.opaque), {}).setdefault(s.functions, []).append(
            s
        )
    routed = []
    for ways in alike.values():
        if len(ways) > _MOST_WAYS:
            shared = tuple(sorted(set.intersection(*map(set, ways))))
            ways = {shared: [source for same in ways.values() for source in same]}
        routed += [
            same[0]._replace(via=views + _all_views(same), functions=functions)
            for functions, same in ways.items()
        ]
    return frozenset(routed)


def _all_views(sources: Sequence[Source]) -> tuple[Column, ...]:
    """Each view column of some sources once, the outer ones first."""
    if len(sources) == 1:
        return sources[0].via
    ranked = sorted(
        [(n, view[0].name, view[1], view) for s in sources for n, view in enumerate(s.via)]
    )
    return tuple({entry[1:3]: entry[3] for entry in ranked}.values())


class Flow:
    """Where one value comes from. Immutable.

    `shaped` sources have the value's own shape, so a field of the value is that field of the
    source. `mixed` sources feed all of the value. `fields` holds the parts of a struct that the
    query built. Arrays and maps are transparent: their elements' fields count as their own.

    `contents` holds the keys and the elements of an array or a map that the query built. An
    array's keys are its positions. It only refines the rest, so it is always safe to leave out.
    """

    __slots__ = ("contents", "fields", "gaps", "mixed", "shaped")

    def __init__(
        self,
        shaped: Sources = _NONE,
        mixed: Sources = _NONE,
        fields: Mapping[str, Flow] | None = None,
        gaps: frozenset[Gap] = _NO_GAPS,
        *,
        contents: tuple[Flow, Flow] | None = None,
    ) -> None:
        self.shaped = shaped
        self.mixed = mixed
        self.fields = fields
        #: What is unknown about the value, including about any of its fields.
        self.gaps = gaps
        self.contents = contents

    @staticmethod
    def of(column: Column) -> Flow:
        """A column, read as it is."""
        return Flow(frozenset((Source(column),)))

    @staticmethod
    def unknown(gap: Gap) -> Flow:
        """A value whose sources are not known. Not the same as a constant."""
        return Flow(gaps=frozenset((gap,)))

    @staticmethod
    def struct(fields: Mapping[str, Flow]) -> Flow:
        """A struct built from other values. Its field names compare without case."""
        gaps = _NO_GAPS.union(*[flow.gaps for flow in fields.values()])
        return Flow(fields={name.lower(): flow for name, flow in fields.items()}, gaps=gaps)

    @staticmethod
    def row(names: Sequence[str], flows: Iterable[Flow]) -> Flow:
        """A struct whose names may repeat. Only `in_order` tells such fields apart."""
        alike: dict[str, dict[str, Flow]] = {}
        for place, (name, flow) in enumerate(zip(names, flows, strict=True)):
            alike.setdefault(name.lower(), {})[f"{_PLACE}{place}"] = flow
        fields = {name: Flow.merge(each.values()) for name, each in alike.items()}
        for each in alike.values():
            fields |= each if len(each) > 1 else {}
        return Flow.struct(fields)

    @staticmethod
    def merge(flows: Iterable[Flow]) -> Flow:
        """A value that may be any of these: the branches of a UNION, or a function's arguments."""
        parts = [flow for flow in flows if flow is not CONSTANT]
        if len(parts) < 2:
            return parts[0] if parts else CONSTANT
        branches: dict[str, list[Flow]] = {}
        contents = None
        for part in parts:
            if part.contents and not contents:
                keys = Flow.merge([each.keys for each in parts])
                contents = keys, Flow.merge([each.elements for each in parts])
            if part.fields:
                for name, flow in part.fields.items():
                    branches.setdefault(name, []).append(flow)
        return Flow(
            _united([part.shaped for part in parts]),
            _united([part.mixed for part in parts]),
            {name: Flow.merge(flows) for name, flows in branches.items()} if branches else None,
            _NO_GAPS.union(*[part.gaps for part in parts]),
            contents=contents,
        )

    @property
    def keys(self) -> Flow:
        """A map's keys, or what decides an array's length."""
        return self.contents[0] if self.contents else self.through(Dependency.TRANSFORMATION)

    @property
    def elements(self) -> Flow:
        """A map's values, or an array's elements."""
        return self.contents[1] if self.contents else self

    def holding(self, keys: Flow, elements: Flow) -> Flow:
        """The value, as a collection with these contents."""
        if self is CONSTANT:
            return self
        whole = self.plain()
        contents = keys.plain(), elements.plain(_LEVELS_OF_CONTENTS - 1)
        return Flow(whole.shaped, whole.mixed, whole.fields, whole.gaps, contents=contents)

    def plain(self, levels: int = 0) -> Flow:
        """The value without contents below `levels`: for a step that may nest or unnest it."""
        if not self.contents and not self.fields:
            return self
        fields = self.fields and {name: flow.plain(levels) for name, flow in self.fields.items()}
        contents = (
            (self.keys, self.elements.plain(levels - 1)) if levels and self.contents else None
        )
        return Flow(self.shaped, self.mixed, fields, self.gaps, contents=contents)

    @property
    def sources(self) -> Sources:
        """Everything that the whole value depends on."""
        if self.fields:
            packed = _NONE.union(*[flow.sources for flow in self.fields.values()])
            return self.shaped | self.mixed | _composed(packed, Dependency.TRANSFORMATION)
        if not self.mixed:
            return self.shaped
        return self.shaped | self.mixed if self.shaped else self.mixed

    def through(
        self, dependency: Dependency, *, keeps_shape: bool = False, function: str | None = None
    ) -> Flow:
        """The value after one more step.

        `keeps_shape` is for steps that pick or repack values and leave their fields alone:
        coalesce, a CASE's branches, explode, an element of an array, first, collect_list. It leaves
        the contents alone too, so a step that nests or unnests starts from `plain` or `elements`.
        `function` is the name that the user called, in lower case. Operators have none.
        """
        if self is CONSTANT or dependency is Dependency.IDENTITY:
            return self
        if not keeps_shape or dependency not in _STRENGTH:
            return Flow(_NONE, _composed(self.sources, dependency, function), None, self.gaps)
        fields = self.fields and {
            name: flow.through(dependency, keeps_shape=True, function=function)
            for name, flow in self.fields.items()
        }
        shaped = _composed(self.shaped, dependency, function)
        mixed = _composed(self.mixed, dependency, function)
        contents = self.contents and (
            self.keys.through(dependency, keeps_shape=True, function=function),
            self.elements.through(dependency, keeps_shape=True, function=function),
        )
        return Flow(shaped, mixed, fields, self.gaps, contents=contents)

    def field(self, name: str) -> Flow:
        """One field of the value."""
        key = name.lower()
        narrowed = [
            source._replace(column=Column(source.column.dataset, (*source.column.path, key)))
            for source in self.shaped
        ]
        if not self.fields:
            return Flow(frozenset(narrowed), self.mixed, None, self.gaps)
        if key not in self.fields and not narrowed:
            # A cast or a target's schema may have renamed the fields: any of them may be meant.
            return self.through(Dependency.TRANSFORMATION)
        own_gaps = self.gaps.difference(*[flow.gaps for flow in self.fields.values()])
        if any(source.opaque for source in (*narrowed, *self.mixed)):
            own_gaps = self.gaps  # the gap behind a possible source may be a field's too
        outside = Flow(frozenset(narrowed), self.mixed, None, own_gaps)
        return Flow.merge([outside, self.fields.get(key, CONSTANT)])

    @property
    def field_names(self) -> list[str]:
        """Those of a struct that the query built."""
        return [name for name in self.fields if name[:1] != _PLACE] if self.fields else []

    def in_order(self, names: Sequence[str]) -> list[Flow]:
        """The fields of a struct that has these names."""
        own = self.fields if self.fields and not self.shaped else ()
        keys = [f"{_PLACE}{place}" for place in range(len(names))]
        # After a UNION with a struct of other names, the places speak for one branch only.
        is_alike = own and set(self.field_names) == set(map(str.lower, names))
        pairs = zip(keys, names, strict=True)
        return [self.field(key if is_alike and key in own else name) for key, name in pairs]

    def via(self, *views: Column) -> Flow:
        """The value as read from a column of a persistent view, or of several, outermost first."""
        if self is CONSTANT or not views:
            return self
        fields = self.fields and {name: flow.via(*views) for name, flow in self.fields.items()}
        contents = self.contents and (self.keys.via(*views), self.elements.via(*views))
        shaped, mixed = _routed(self.shaped, views), _routed(self.mixed, views)
        return Flow(shaped, mixed, fields, self.gaps, contents=contents)

    def opaque(self, gap: Gap) -> Flow:
        """The result of giving the value to code that cannot be seen."""
        possible = _composed(self.sources, Dependency.TRANSFORMATION)
        marked = frozenset([source._replace(opaque=True) for source in possible])
        return Flow(_NONE, marked, None, self.gaps | {gap})

    def __repr__(self) -> str:
        sources = ", ".join(f"{s.column} {s.dependency.value}" for s in sorted(self.sources))
        return f"Flow({sources}; {len(self.gaps)} gaps)"


#: A literal, or count(*): known to have no source.
CONSTANT = Flow()
