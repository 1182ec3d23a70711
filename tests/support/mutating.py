"""Valid JSON documents, with one field changed at a time."""

import copy
import random

MISSING = object()
VALUES = [
    *[MISSING, None, True, [], {}, [None], [[]], ["x"], {"x": None}],
    *[0, -1, 7, 1.0, 1.5, 1e308, 2**31, 2**63, 10**400, -(10**30)],
    *["", " ", "x", ".", "`", "a.b.c.d.e", "://", "%s {0} \\", "\n", "\0", "\ud800", "é😀"],
    *["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "x" * 20_000],
]


def paths(document, above=()):
    """The keys and indexes that lead to each value."""
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield (*above, key)
            yield from paths(document[key], (*above, key))


def with_value(document, path, value):
    document = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


def changed(document, count=None, seed=0):
    """Yields a path, and the document changed there: for every change, or for `count` of them.

    Of a list's items that have the same field, one stands for all.
    """
    rng, alike = random.Random(seed), {}
    for path in paths(document):
        alike.setdefault(tuple(isinstance(key, str) and key for key in path), []).append(path)
    changes = [(rng.choice(same), value) for same in alike.values() for value in VALUES]
    for path, value in rng.sample(changes, min(count or len(changes), len(changes))):
        yield path, with_value(document, path, value)
