"""Opens an engine's logs, and gives the processes of the records in them."""

from __future__ import annotations

import errno
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

from spark_lineage.errors import UsageError
from spark_lineage.model import Gap, Origin, Process, digest
from spark_lineage.settings import Settings, general, naming
from spark_lineage.sources.files import Disk, expand
from spark_lineage.sources.lineage_log.records import RecordTranslator
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import SourceFile, UnreadableFileError
from spark_lineage.sources.readers.tree import Tree

#: From a log's lines, each record's text with the number of its first line.
RecordFinder = Callable[[Iterable[str]], Iterable[tuple[int, str]]]

_GZIP = b"\x1f\x8b"
_NOT_ASCII = bytes(range(0x80, 0x100))


class _LogFiles(Disk):
    def open(self, name: str) -> IO[bytes]:
        with super().open(name) as stream:
            data = stream.read()
        try:
            data = gzip.decompress(data) if data.startswith(_GZIP) else data
        except (OSError, EOFError, zlib.error):
            raise OSError(errno.EIO, "it is a damaged or unfinished gzip file") from None
        # A log that is being written may end inside a character.
        return io.BytesIO(data.rstrip(_NOT_ASCII))


def logged_processes(
    paths: Sequence[str], settings: Settings, kind: type[RecordTranslator], find: RecordFinder
) -> Iterator[Process]:
    """The processes of the records in these files, folders or globs."""
    files = _LogFiles(settings.root)
    names: dict[str, None] = {}
    for path in paths:
        found, _ = expand(path, files)
        if not found:
            raise UsageError(f"{path}: no such file, or an empty folder")
        names.update(dict.fromkeys(found))
    job = settings[general.JOB] or kind.engine
    translator = kind(job, naming.resolver(settings), literals=settings[general.LITERALS])
    tree = Tree(files, settings)
    for name in names:
        chunks = SourceFile(name, FileOptions.of(name, settings), tree).chunks()
        try:
            for line, text in find(_lines(chunk.text for chunk in chunks)):
                yield from _processes(text, Origin(name, line), translator)
        except UnreadableFileError as error:
            yield _unreadable(translator, error.gap)


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split("\n")
        yield from lines
    yield unfinished


def _processes(text: str, origin: Origin, translator: RecordTranslator) -> Iterator[Process]:
    try:
        found: Any = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = Origin(origin.file, (origin.line or 1) + error.lineno - 1, error.colno)
        yield _malformed(translator, f"not valid JSON: {error.msg}", place)
        return
    except (RecursionError, ValueError):
        yield _malformed(translator, "not valid JSON: too deep or too long", origin)
        return
    for record in found if isinstance(found, list) else [found]:
        try:
            yield from translator.processes(record, origin)
        except KeyError as error:
            cause = f"the key or vertex {error} is missing"
            yield _malformed(translator, f"not a lineage record: {cause}", origin)
        except (TypeError, ValueError, AttributeError, OverflowError):
            yield _malformed(translator, "not a lineage record: a value has the wrong form", origin)


def _malformed(translator: RecordTranslator, message: str, origin: Origin) -> Process:
    remedy = f"If {translator.engine.title()} is still writing this log, read it again later."
    gap = Gap("syntax_error", message, remedy, origin, subject=origin.file or "")
    return _unreadable(translator, gap)


def _unreadable(translator: RecordTranslator, gap: Gap) -> Process:
    return Process(
        id=digest(translator.job, str(gap.origin)),
        job=translator.job,
        engine=translator.engine,
        operation="UNKNOWN",
        evidence="declared",
        origin=gap.origin,
        gaps=(gap,),
    )


def json_texts(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Finds records that are one a line, or indented. One cut short does not spoil the next."""
    record: list[str] = []
    first = 0
    for number, line in enumerate(lines, start=1):
        continued = bool(record) and record[-1].rstrip().endswith(("[", ",")) and len(record[0]) < 4
        whole = len(record) == 1 and record[0].rstrip().endswith("}")
        if record and (whole or (line.startswith(("{", "[")) and not continued)):
            yield first, "\n".join(record)
            record = []
        if record or line.strip():
            first = first if record else number
            record.append(line)
    if record:
        yield first, "\n".join(record)
