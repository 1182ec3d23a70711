"""Turns bytes into text."""

from __future__ import annotations

import io
import json
import unicodedata
from typing import NamedTuple

# Windows-1252 leaves five bytes undefined, and Latin-1 none.
_WESTERN = {"cp1252": "windows-1252", "latin_1": "latin-1"}


class NotTextError(ValueError):
    """The bytes are not text, or not in the encoding that was asked for."""


class Decoded(NamedTuple):
    text: str
    #: The encoding that was taken for bytes that are not Unicode, if the user named none.
    assumed: str | None = None


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """A user's file, in the `encoding` that they chose, else as Unicode or Windows-1252.

    >>> decode("größe".encode("cp1252"))
    Decoded(text='größe', assumed='windows-1252')
    """
    if encoding:
        return Decoded(_strictly(data, encoding))
    from charset_normalizer import from_bytes

    # Left to its statistics, it takes a short line of SQL for Chinese. So it gets few candidates,
    # and a sample too small to reject one that is valid.
    candidates = [json.detect_encoding(data).removesuffix("-sig"), *_WESTERN]
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=99,
        cp_isolation=candidates,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (str(match).rstrip("\0") or str(match))[:64]:
        raise NotTextError("it is not a text file")
    return Decoded(str(match), _WESTERN.get(match.encoding))


def not_unicode(name: str, assumed: str) -> str:
    """The warning for a file whose encoding was assumed."""
    return (
        f"{name} is not Unicode, and was read as {assumed}; "
        "to change that, use --encoding or the setting encoding"
    )


def unicode_text(data: bytes) -> str:
    """A file whose format allows only Unicode, such as TOML or JSON."""
    return _strictly(data, json.detect_encoding(data))


def _strictly(data: bytes, encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        name = encoding.upper().removesuffix("-SIG")
        raise NotTextError(f"it is not {name} text at line {line}") from None


def normalised(text: str) -> str:
    """Text with "\n" for every line end, no byte order mark, and accents joined to letters."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
