"""Places in a job's code, as Spark spells them."""

from __future__ import annotations

from pathlib import PurePath

from spark_lineage.model import Origin


def origin_of(place: str | None, root: str | None) -> Origin | None:
    """From "file:line", or a file alone."""
    if not place:
        return None
    file, _, line = place.rpartition(":")
    if not line.isdecimal():
        file, line = place, ""
    if root and PurePath(file).is_relative_to(root):
        file = PurePath(file).relative_to(root).as_posix()
    return Origin(file, int(line or 0) or None)  # a native method is at line 0
