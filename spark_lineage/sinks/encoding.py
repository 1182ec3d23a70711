"""JSON as it goes on the wire and on disk."""

from __future__ import annotations

import json
import re

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")


def json_bytes(value: object) -> bytes:
    """One compact line. It is ASCII, so no name can break a line or an encoding."""
    return well_formed(exact_json(value))


def exact_json(value: object) -> bytes:
    """For our own files, where a path must come back as it was."""
    return _encode(value).encode("ascii")


def well_formed(text: bytes) -> bytes:
    r"""JSON with each half of a surrogate pair spelt out, since no receiver takes one.

    Python has them for a file's name that is not UTF-8, and Java where it cuts a text short.

    >>> json.loads(json_bytes(["caf\udce9", "\U0001f600"])) == [r"caf\udce9", "\U0001f600"]
    True
    """
    if b"\\ud" not in text:
        return text
    return _ESCAPE.sub(lambda found: b"\\" + found[0] if found[1] else found[0], text)
