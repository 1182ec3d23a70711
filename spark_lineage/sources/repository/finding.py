"""Finds the files that the user's paths stand for, and the kind of each."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from spark_lineage.errors import UsageError
from spark_lineage.model import Gap, Origin
from spark_lineage.settings import Settings, sql
from spark_lineage.sources import readers
from spark_lineage.sources.files import (
    IMPALA_SUFFIXES,
    SQL_SUFFIXES,
    WILDCARD,
    Disk,
    covers,
    expand,
)
from spark_lineage.sources.readers import dbt
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import UNREADABLE_FILE, SourceFile
from spark_lineage.sources.readers.tree import Tree
from spark_lineage.sources.repository.order import natural

#: Given a file's name and kind, says whether to read it.
Choice = Callable[[str, str], bool]


class InputFiles:
    """The files to read.

    `paths` are files, folders, globs or "-". Unless `strict`, one may match nothing.
    """

    def __init__(
        self,
        paths: Sequence[str],
        settings: Settings,
        files: Disk,
        *,
        strict: bool = True,
        choice: Choice | None = None,
    ) -> None:
        self.tree = Tree(files, settings, {_folder(str(p)) for p in paths if p and p != "-"})
        #: Those that a path named outright.
        self.named: set[str] = set()
        #: As in `SourceFile`. It is known once all files have been outlined.
        self.roots: dict[str, frozenset[Origin]] = {}
        self._kinds: dict[str, str | None] = {}
        found: set[str] = set()
        for path in paths:
            names, outright = expand(str(path), files, self._is_known)
            if strict and not names:
                is_folder = path and files.is_folder(files.name(path))
                none = "the folder has no .sql or .hql file, notebook or script"
                raise UsageError(f"{path}: {none if is_folder else 'no such file or folder'}")
            self.named.update(names if outright else ())
            found.update(names)
        kept = (name for name in found if name in self.named or not self._is_excluded(name))
        kinds = {n: self._kind(n) or readers.assumed_kind(n) for n in sorted(kept, key=natural)}
        #: Each file with its kind, in the order of their names.
        self.kinds = {n: kind for n, kind in kinds.items() if choice is None or choice(n, kind)}

    def file(self, name: str) -> SourceFile:
        options = FileOptions.of(name, self.tree.settings)
        return SourceFile(name, options, self.tree, roots=self.roots.get(name, frozenset()))

    @property
    def unclaimed(self) -> list[str]:
        """The files that readers were offered, and that none took."""
        return [n for n, kind in self._kinds.items() if not kind and n not in self.kinds]

    def must_be_readable(self, name: str | None) -> bool:
        """Whether trouble in a file fails the command. Elsewhere it only lowers the coverage."""
        is_sql = self.kinds.get(name or "", readers.SQL) == readers.SQL
        lower = (name or "").lower()
        is_sql = (is_sql or lower.endswith(SQL_SUFFIXES)) and not lower.endswith(IMPALA_SUFFIXES)
        return name in self.named or (is_sql and not self.tree.files.is_pipe(name or ""))

    def fails_on(self, gap: Gap) -> bool:
        """Whether a gap fails the command. A notebook's calls count only if it was named."""
        name = gap.origin and gap.origin.file
        if gap.reason == UNREADABLE_FILE and self.kinds.get(name or "") == "notebook":
            return name in self.named
        return self.must_be_readable(name)

    def _is_excluded(self, name: str) -> bool:
        patterns = self.tree.settings[sql.EXCLUDE]
        return any(covers(pattern, name) for pattern in patterns) or dbt.ignores(self.tree, name)

    def _is_known(self, name: str) -> bool:
        if name.lower().endswith(SQL_SUFFIXES):
            return True
        if self._is_excluded(name):
            return False
        # What a pipe holds cannot be told, so it is counted among the files passed over.
        is_pipe = bool(readers.offered_to(name)) and self.tree.files.is_pipe(name)
        return is_pipe or self._kind(name) is not None

    def _kind(self, name: str) -> str | None:
        if name not in self._kinds:
            # A pipe can be read only once, and is taken to be SQL.
            is_offered = readers.offered_to(name) and self.tree.files.is_file(name)
            self._kinds[name] = readers.kind_of(self.file(name)) if is_offered else None
        return self._kinds[name]


def _folder(path: str) -> Path:
    """The folder that a path is, or that holds all its files."""
    if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a long name)
        return Path(path)
    is_glob = not os.path.exists(path) and WILDCARD.search(path)  # noqa: PTH110
    return Path(f"{path[: is_glob.start()]}x" if is_glob else path).parent
