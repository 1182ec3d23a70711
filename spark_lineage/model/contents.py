"""Which arguments make which part of an array or a map, and which column of a table function."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_lineage.model.dataset import Column
from spark_lineage.model.flow import Dependency, Flow

Args = Sequence[Flow]


def _computed(flows: Iterable[Flow]) -> Flow:
    return Flow.merge(flows).through(Dependency.TRANSFORMATION)


def _map(keys: Flow, values: Flow) -> Flow:
    return Flow.merge([values, _computed([keys])]).holding(keys, values)


def _array(elements: Flow, like: Args) -> Flow:
    """An array whose length is that of the collections `like`."""
    return elements.holding(_computed(flow.keys for flow in like), elements)


def array(args: Args) -> Flow:
    return _array(Flow.merge(args), ())


def gathered(args: Args) -> Flow:
    """An array of the first argument's values, whose length any argument may decide."""
    return Flow.merge([args[0], _computed(args[1:])]).holding(_computed(args), args[0])


def map_of_pairs(args: Args) -> Flow:
    return _map(Flow.merge(args[::2]), Flow.merge(args[1::2]))


def map_from_arrays(args: Args) -> Flow:
    return _map(args[0].elements, Flow.merge(flow.elements for flow in args[1:]))


def map_from_entries(names: Sequence[str], entries: Flow) -> Flow:
    """`names` are those of an entry's two fields, if they are known."""
    if len(set(names)) != 2:
        return _computed([entries])
    return _map(*[entries.elements.field(name) for name in names])


def map_keys(args: Args) -> Flow:
    return _array(args[0].keys, args)


def map_values(args: Args) -> Flow:
    return _array(args[0].elements, args)


def map_entries(args: Args) -> Flow:
    return _array(Flow.struct({"key": args[0].keys, "value": args[0].elements}), args)


def has_key(args: Args) -> Flow:
    return _computed([args[0].keys, *args[1:]])


def with_new_keys(result: Flow, before: Flow) -> Flow:
    return result.holding(_computed([result]), before.elements)


def with_new_values(result: Flow, before: Flow) -> Flow:
    return result.holding(before.keys, result.plain())


def transformed(body: Flow, collections: Args) -> Flow:
    """What a lambda makes of collections. One that it ignores still decides the result's size.

    Of structs that the query built, the fields that it leaves alone give it no value. They may
    still decide the size, as the longest array of a zip does.
    """
    used = _roots(body)
    unused = [each for each in collections if not _roots(each) <= used]
    ignored = [
        each.keys if each.fields else each
        for each in unused
        if not each.fields or used.isdisjoint(_roots(each))
    ]
    result = Flow.merge([body, _computed(ignored)])
    if not any(each.fields for each in unused):
        return result
    size, given = _computed(each.keys for each in collections), _roots(result)
    others = frozenset(source for source in size.sources if source.column.root not in given)
    condition = Flow(mixed=others).through(Dependency.CONDITIONAL)
    return Flow.merge([result, condition]).holding(size, result)


def _roots(flow: Flow) -> set[Column]:
    return {source.column.root for source in flow.sources}


def zipped(names: Sequence[str], arrays: Args) -> Flow:
    """An array of structs, with a field of each name."""
    return _array(Flow.row(names, [flow.elements for flow in arrays]), arrays)


def exploded(collection: Flow, *, numbered: bool, is_map: bool) -> list[Flow]:
    """The position if it is `numbered`, the key if it is a map, and last the element."""
    position = [_computed([collection.keys])] * numbered
    return [*position, *[collection.keys] * is_map, collection.elements]


def stacked(values: Args, width: int) -> list[Flow]:
    """The columns of `stack`, which deals its values out row by row."""
    return [Flow.merge(values[place::width]) for place in range(width)]
