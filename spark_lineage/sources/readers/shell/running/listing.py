"""The project's files and folders, as a script's globs see them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from spark_lineage.model import symbols
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.shell.budget import ScriptBudget
from spark_lineage.sources.readers.shell.running import patterns
from spark_lineage.sources.readers.shell.running.values import is_known
from spark_lineage.sources.readers.source_file import SourceFile

#: Where the project is deployed.
ROOT = symbols.mark("PROJECT_DIR")
#: Where the script is started.
START = symbols.mark("PWD")


class GlobListing:
    def __init__(
        self, file: SourceFile, budget: ScriptBudget, absolute: Callable[[str], str]
    ) -> None:
        self._file = file
        self._budget = budget
        self._absolute = absolute

    def matching(self, pattern: MappedText, *, deep: bool = False) -> list[MappedText]:
        """The files and folders that a glob names. With `deep`, in any folder beneath too."""
        parts, end = pattern.text.rstrip("/").split("/"), "/" * pattern.text.endswith("/")
        fixed = next((n for n, part in enumerate(parts[:-1]) if re.search("[*?]", part)), -1)
        head, levels = "".join(f"{part}/" for part in parts[:fixed]), parts[fixed:]
        if not all(map(is_known, levels)) or "://" in pattern.text:
            return []
        try:
            tests = [patterns.glob([(level, False)], 100).fullmatch for level in levels if level]
        except NotFollowedError:
            return []
        top = self._folder(head or ".", deployed="." in levels[-1])
        if top is None:
            return []
        folders = self._folders()
        found = [f for f in folders if f"{f}/".startswith(f"{top}/")] if deep else [top]
        for fits in tests:
            found = [f"{f}/{name}" for f in found for name in folders.get(f, ()) if fits(name)]
            self._budget.spend(len(found) / 10)
        names = sorted(name[len(top) + 1 :] for name in found if not end or name in folders)
        return [MappedText.made(head + name + end, pattern.origin_at(0)) for name in names]

    def is_folder(self, path: str) -> bool:
        return bool(path) and self._folder(path, deployed=False) is not None

    def _folder(self, path: str, *, deployed: bool) -> str | None:
        """The project's folder that a path names.

        With `deployed`, a path on the cluster may be one that ends like the project's.
        """
        if self._file.tree is None:
            return None
        whole = self._absolute(path)
        here = posixpath.dirname(self._file.name or "")
        if whole.startswith(ROOT):
            tried = ["." + whole.removeprefix(ROOT)]
        elif whole.startswith(START):
            tried = [f"./{start}{whole.removeprefix(START)}" for start in (here, "")]
        else:
            parts = whole.split("/")
            tried = ["/".join(parts[n:]) for n in range(1, len(parts))] if deployed else []
        names = (f"./{posixpath.normpath(name)}".removesuffix("/.") for name in tried)
        return next((name for name in names if name in self._folders()), None)

    def _folders(self) -> dict[str, set[str]]:
        """The names in each folder. Every folder's path begins with a dot."""
        tree = self._file.tree
        assert tree is not None
        self._file.trail.looked_elsewhere = True

        def listed() -> dict[str, set[str]]:
            folders: dict[str, set[str]] = {}
            for name in tree.files.walk(".", strict=False):
                path = f"./{name}"
                while path != ".":
                    path, _, base = path.rpartition("/")
                    folders.setdefault(path, set()).add(base)
            return folders

        return tree.memo("shell folders", listed)
