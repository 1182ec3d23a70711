"""Tunes Python's garbage collector."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator

_RARELY = 50_000, 50, 20


@contextlib.contextmanager
def fewer_collections() -> Iterator[None]:
    """Trees and walks are many small objects, which the collector would visit again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        if usual != _RARELY:  # else another thread was first, and puts it back
            gc.set_threshold(*usual)
