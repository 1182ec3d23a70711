"""Which of two files runs first, where no driver says."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from spark_lineage.sources.files import covers

_NUMBERED = re.compile(r"(\D*)(\d{1,30}(?:[._-]\d{1,30})*)")


def natural(name: str) -> tuple[str, str]:
    """Sorts `v2.sql` before `v10.sql`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


class RunOrder:
    """The setting `order`, and then the numbers in the files' names. Most pairs have no order.

    >>> order = RunOrder(["setup", "load"])
    >>> order.before("setup/z.sql", "load/a.sql"), order.before("step2.sql", "step10_end.sql")
    (True, True)
    >>> order.before("a.sql", "b.sql"), order.before("daily/1.sql", "weekly/2.sql")
    (False, False)
    """

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = patterns
        self._ranks: dict[str, int | None] = {}

    def key(self, name: str) -> tuple[int, tuple[tuple[str, tuple[int, ...], str], ...]]:
        """Sorts all files, in a way that agrees with `before`."""
        rank = self._rank(name)
        return len(self._patterns) if rank is None else rank, _parts(name)

    def before(self, first: str, second: str) -> bool:
        one, other = self._rank(first), self._rank(second)
        if one is not None and other is not None and one != other:
            return one < other
        for this, that in zip(_parts(first), _parts(second), strict=False):
            if this != that:
                return this[0] == that[0] and () < this[1] < that[1]
        return False

    def ties(self, name: str) -> set[Hashable]:
        """Two files have an order only if they share one of these."""
        parts = _parts(name)
        numbered = {(parts[:at], stem) for at, (stem, number, _) in enumerate(parts) if number}
        return {*numbered, *([] if self._rank(name) is None else ["ranked"])}

    def _rank(self, name: str) -> int | None:
        if name not in self._ranks:
            matches = (i for i, pattern in enumerate(self._patterns) if covers(pattern, name))
            self._ranks[name] = next(matches, None)
        return self._ranks[name]


@lru_cache(maxsize=1 << 16)
def _parts(name: str) -> tuple[tuple[str, tuple[int, ...], str], ...]:
    """Each folder and the file, as what precedes its number, the number, and all of it."""
    parts = []
    for part in name.split("/"):
        found = _NUMBERED.match(part)
        number = tuple(map(int, re.findall(r"\d+", found[2]))) if found else ()
        parts.append((found[1].lower() if found else part.lower(), number, natural(part)[0]))
    return tuple(parts)
