"""Reads and writes the files that a check keeps in a repository."""

from __future__ import annotations

import os
from pathlib import Path

from spark_lineage.errors import UsageError
from spark_lineage.text import NotTextError, unicode_text


def decode_text(data: bytes, name: str) -> str:
    """Text as any editor, or git on Windows, may have saved it."""
    try:
        return unicode_text(data)
    except NotTextError as error:
        raise UsageError(f"{name}: {error}") from None


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def read_text(file: Path) -> str:
    return decode_text(read_bytes(file), str(file))


def write_text(file: Path, text: str) -> None:
    """All of it or none: a half-written lock file would read as a change."""
    data = text.encode("utf-8", "backslashreplace")
    try:
        if file.exists() and not file.is_file():  # such as /dev/stdout
            file.write_bytes(data)
            return
        file = Path(os.path.realpath(file))  # Path's own raises for a link to itself
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            draft.write_bytes(data)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None


def relative_name(file: Path, root: Path) -> str:
    """A file as reports name it."""
    absolute = Path(os.path.normpath(file.absolute()))
    return absolute.relative_to(root).as_posix() if absolute.is_relative_to(root) else str(file)
