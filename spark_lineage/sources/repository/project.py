"""A set of files that are analysed together."""

from __future__ import annotations

import contextlib
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spark_lineage.errors import LineageError
from spark_lineage.model import Dataset, Gap, Origin, Process, digest
from spark_lineage.settings import Settings, general
from spark_lineage.sources import readers
from spark_lineage.sources.files import Disk
from spark_lineage.sources.repository.analysis.answers import Answer
from spark_lineage.sources.repository.analysis.cache import Cache, CacheWriter, code_version
from spark_lineage.sources.repository.analysis.outline import Outline
from spark_lineage.sources.repository.analysis.outline_cache import Outlines
from spark_lineage.sources.repository.analysis.scheduling import Progress, Scheduler
from spark_lineage.sources.repository.analysis.workers import Analyser, FileAnalysis, Workers
from spark_lineage.sources.repository.coverage import Coverage
from spark_lineage.sources.repository.entries import Repeats, entry_files
from spark_lineage.sources.repository.finding import Choice, InputFiles
from spark_lineage.sources.repository.order import natural
from spark_lineage.sources.repository.running import AnalysisContext, Script
from spark_lineage.sources.repository.schema.tables import Schema
from spark_lineage.sources.sql.catalog import Conflict

#: The lineage of more text than this waits on disk.
_MOST_IN_MEMORY = 2_000_000
#: Up to this much text, a cached project keeps its processes for one that is like it.
_MOST_REMEMBERED = 20_000_000
#: In a larger schema, only the tables in use are parsed.
_MOST_CHECKED = 200

log = logging.getLogger("spark_lineage")


class TableDefinition(NamedTuple):
    """A persistent table or view. Its schema is empty if unknown, or if definitions conflict."""

    dataset: Dataset
    origin: Origin | None
    in_schema: bool
    conflicting: bool


class EntryFile(NamedTuple):
    """What is known of an entry file besides its processes."""

    called: frozenset[str]
    passed_over: Sequence[Gap]
    #: The processes that it shares with an earlier file, which alone gave them.
    repeated: Sequence[Process] = ()


class Project:
    """Files that are analysed together.

    `paths` are files, folders, globs or "-". Unless `strict`, one may match nothing.

    With a `cache`, a project that is `like` another gives the very same processes for each file
    that is the same in both.
    """

    def __init__(
        self,
        paths: Sequence[str],
        settings: Settings,
        files: Disk | None = None,
        cache: Path | None = None,
        strict: bool = True,
        like: Project | None = None,
        choice: Choice | None = None,
    ) -> None:
        self._remembered: dict[str, FileAnalysis] = like._remembered if like else {}
        self._settings = settings
        self._cache_folder = cache
        files = files or Disk(settings.root)
        self.found = InputFiles(paths, settings, files, strict=strict, choice=choice)
        self.names = list(self.found.kinds)
        tree, literals = self.found.tree, settings[general.LITERALS]
        self._schema = Schema.load(tree, literals=literals)
        self._context = AnalysisContext(tree.resolver, self._schema, literals)
        self._analyser = Analyser(self.found, self._context)
        self._defined: dict[Dataset, Answer] = {}
        #: Complete once `analyse` has ended.
        self.coverage = Coverage()
        #: Each is complete once its processes have been used up.
        self.entries: dict[str, EntryFile] = {}

    @property
    def errors(self) -> list[Gap]:
        """The statements of schema files that could not be read."""
        return sorted(set(self._schema.errors), key=lambda gap: natural(str(gap.origin)))

    def analyse(self, progress: Progress | None = None) -> Iterator[tuple[str, Iterable[Process]]]:
        """Each entry file with its processes, which must be used up before the next file.

        A file that another one calls is read only there.
        """
        for name, processes in self._analyse(progress):
            yield name, self.coverage.counted(processes)

    def _analyse(self, progress: Progress | None) -> Iterator[tuple[str, Iterable[Process]]]:
        cache = self._open_cache()
        self._read_schema(cache)
        if list(self.found.kinds.values()) == [readers.SQL] and cache is None:
            yield self.names[0], self._stream(self.names[0])
            return
        outlines = self._outlines(cache)
        size = sum(file.size for file in outlines)
        with contextlib.ExitStack() as stack:
            workers = Workers(self._analyser, size)
            self._analyser.folder = cache.folder if cache else None
            if cache is None and (workers.parallel or size > _MOST_IN_MEMORY):
                scratch = tempfile.TemporaryDirectory(prefix="spark-lineage-")
                self._analyser.folder = Path(stack.enter_context(scratch))
            scheduler = Scheduler(
                outlines, self._analyser, workers, cache, self._remembered, progress
            )
            try:
                scheduler.run()
            except OSError as error:
                raise LineageError(
                    f"cannot keep results in {self._analyser.folder}: {error}"
                ) from None
            finally:
                workers.close()
            shared = scheduler.shared
            self._defined = {d: lookup.answer for d in shared if (lookup := shared.ask(d))}
            repeats = Repeats()
            for file in outlines:
                result = scheduler.results[file.name]
                for dataset in result.asked:
                    self._schema.lookup(dataset)  # so that errors which a worker met are known here
                processes: Iterable[Process] = result.processes()
                if cache is not None and size <= _MOST_REMEMBERED:
                    processes = list(processes)
                    key = self._analyser.key(file)
                    self._remembered[key] = result._replace(kept=processes)
                repeated: list[Process] = []
                self.entries[file.name] = EntryFile(file.called, file.passed_over, repeated)
                if self._settings[general.JOB] or file.kind != readers.SQL:
                    processes = repeats.kept_apart(processes, file.name, repeated)
                yield file.name, processes
            if cache is not None:
                cache.tidy(r.kept for r in scheduler.results.values() if isinstance(r.kept, str))

    def tables(self) -> Mapping[Dataset, TableDefinition]:
        """Every table that a file or the schema defines. Complete once `analyse` has ended."""
        answers = {dataset: self._schema.lookup(dataset) for dataset in self._schema}
        found = {}
        for dataset, answer in sorted((answers | self._defined).items(), key=lambda pair: pair[0]):
            in_schema = dataset not in self._defined
            if isinstance(answer, Conflict):
                bare = replace(dataset, schema=())
                found[dataset] = TableDefinition(
                    bare, next(iter(answer.origins), None), in_schema, True
                )
            elif answer is not None:
                found[dataset] = TableDefinition(answer.dataset, answer.origin, in_schema, False)
        return found

    def _stream(self, name: str) -> Iterator[Process]:
        script, reading = Script(self._context), self._analyser.reading(name)
        yield from script.run(reading)
        self._defined = dict(script.session.tables)
        self.entries[name] = EntryFile(frozenset(reading.sourced), reading.passed_over)
        self.coverage.add_files({name, *reading.sourced}, reading.passed_over, reading.understood)

    def _outlines(self, cache: Cache | None) -> list[Outline]:
        for name in self.found.named:
            with contextlib.suppress(OSError):  # reading it again will report this
                self.found.tree.files.hold(name)
        outlines = Outlines(self.found, cache)
        entries = entry_files(self.found, outlines.of)
        outlines.save()
        self._analyser.kept = outlines.kept
        for file in entries:
            names = {file.name, *file.called}
            self.coverage.add_files(names, file.passed_over, names - file.not_understood)
        return entries

    def _open_cache(self) -> Cache | None:
        try:
            return Cache(self._cache_folder) if self._cache_folder else None
        except OSError as error:
            log.warning("working without the cache in %s: %s", self._cache_folder, error.strerror)
            return None

    def _read_schema(self, cache: Cache | None) -> None:
        schema = self._schema
        if not len(schema) or (cache is None and len(schema) > _MOST_CHECKED):
            return
        naming_rules = repr((self._context.resolver.rules, self._context.literals))
        key = digest(code_version(), naming_rules, schema.digest) if cache else ""
        for _, (schema.known, schema.errors) in cache.summaries(key) if cache else ():
            return
        for dataset in schema:
            schema.lookup(dataset)
        if cache is not None:
            with contextlib.suppress(OSError), CacheWriter(cache.folder) as entry:
                entry.commit(key, "schema", (schema.known, schema.errors))
