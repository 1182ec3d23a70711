"""Where a project's files come from, and which of them the user's paths stand for."""

from __future__ import annotations

import errno
import io
import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import IO, Any

from spark_lineage.errors import UsageError

STANDARD_INPUT = "<stdin>"
#: The first release passed these over, so an upgrade must not fail for them.
IMPALA_SUFFIXES = (".iql", ".impala")
HIVE_SUFFIXES = (".hql", ".hiveql", ".q")
_TEMPLATE_SUFFIXES = (".sql.j2", ".sql.jinja", ".sql.jinja2")
SQL_SUFFIXES = (".sql", ".ddl", *HIVE_SUFFIXES, *IMPALA_SUFFIXES, *_TEMPLATE_SUFFIXES)
_FOREIGN_FOLDERS = ("node_modules", "site-packages", "__MACOSX")
_DEEPEST_FOLDER = 200
WILDCARD = re.compile(r"[*?\[]")


class Disk:
    """The project's files on disk, named by their path from its root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._held: dict[str, bytes] = {}
        #: Those that the user named outright. Only they may be pipes.
        self.named: set[str] = set()

    def name(self, path: str | Path) -> str:
        """The name of a path that is absolute, or starts at the working folder."""
        name = os.path.relpath(Path(path), self.root)
        if name.startswith(".."):  # it may be the same place, reached through a link
            resolved = os.path.relpath(os.path.realpath(path), self.root.resolve())
            name = name if resolved.startswith("..") else resolved
        return name.replace(os.sep, "/")

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(self.root / name))

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))  # noqa: PTH110 (Path's raises on a long name)

    def is_file(self, name: str) -> bool:
        return os.path.isfile(self.path(name))  # noqa: PTH113

    def is_folder(self, name: str) -> bool:
        return os.path.isdir(self.path(name))  # noqa: PTH112

    def is_pipe(self, name: str) -> bool:
        """Or anything else that is neither a file nor a folder."""
        return not self.is_file(name) and self.exists(name) and not self.is_folder(name)

    def walk(self, folder: str, *, strict: bool = True) -> Iterator[str]:
        """The files beneath a folder. Unless `strict`, one that cannot be listed is passed over."""

        def refuse(error: OSError) -> None:
            if strict:
                raise UsageError(f"cannot read {error.filename}: {error.strerror}")

        seen, top = set(), self.path(folder)
        for parent, folders, files in os.walk(top, onerror=refuse, followlinks=True):
            if parent.count(os.sep) > _DEEPEST_FOLDER:  # Python's walk would run out of stack
                refuse(OSError(errno.ELOOP, f"folders may nest {_DEEPEST_FOLDER} deep", top))
                folders.clear()
            real = os.path.realpath(parent)
            if real in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(filter(_is_own, folders))
            prefix = f"{self.name(parent)}/".removeprefix("./")
            yield from (prefix + file for file in files if _is_own(file))

    def open(self, name: str) -> IO[bytes]:
        if name in self._held:
            return io.BytesIO(self._held[name])
        if name == STANDARD_INPUT:
            return _Unclosed(sys.stdin.buffer)  # type: ignore[return-value]
        if name not in self.named and self.is_pipe(name):  # opening it could wait for ever
            raise OSError(errno.ENXIO, "it is a pipe or a device, and not a file")
        return open(os.path.normpath(os.path.join(self.root, name)), "rb")  # noqa: PTH118, PTH123

    def hold(self, name: str) -> None:
        """Make a pipe readable more than once."""
        if name == STANDARD_INPUT or self.is_pipe(name):
            with self.open(name) as stream:
                self._held[name] = stream.read()


class _Unclosed(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)


class MemoryTree(Disk):
    """A tree that is not on disk, such as a git revision. What lies outside the root still is."""

    def __init__(self, root: Path, names: Iterable[str], read: Callable[[str], bytes]) -> None:
        super().__init__(root)
        self._names = set(names)
        self._read = read
        self._folders = {"."} | {
            name[: slash.start()] for name in self._names for slash in re.finditer("/", name)
        }

    @staticmethod
    def of(root: Path, contents: Mapping[str, bytes]) -> MemoryTree:
        return MemoryTree(root, contents, contents.__getitem__)

    def __getstate__(self) -> dict[str, Any]:
        # A worker only reads what has been read here before.
        return {**vars(self), "_read": self._held.__getitem__}

    def _on_disk(self, name: str) -> bool:
        return name not in self._names and name not in self._folders and name.startswith("..")

    def exists(self, name: str) -> bool:
        return super().exists(name) if self._on_disk(name) else self._holds(name)

    def _holds(self, name: str) -> bool:
        return name in self._names or name in self._folders

    def is_file(self, name: str) -> bool:
        return super().is_file(name) if self._on_disk(name) else name in self._names

    def is_folder(self, name: str) -> bool:
        return super().is_folder(name) if self._on_disk(name) else name in self._folders

    def walk(self, folder: str, *, strict: bool = True) -> Iterator[str]:
        if self._on_disk(folder):
            yield from super().walk(folder, strict=strict)
            return
        prefix = f"{folder}/".removeprefix("./")
        for name in self._names:
            if name.startswith(prefix) and all(map(_is_own, name[len(prefix) :].split("/"))):
                yield name

    def open(self, name: str) -> IO[bytes]:
        if name in self._names and name not in self._held:
            self._held[name] = self._read(name)
        if name in self._held or name == STANDARD_INPUT or self._on_disk(name):
            return super().open(name)
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def is_walked(folder: str, path: str) -> bool:
    """Whether `walk` would come to such a file. Both paths are absolute."""
    return all(map(_is_own, posixpath.relpath(path, folder).split("/")))


def _is_own(entry: str) -> bool:
    return not entry.startswith(".") and entry not in _FOREIGN_FOLDERS


def expand(
    path: str, files: Disk, wanted: Callable[[str], bool] = lambda _: True
) -> tuple[list[str], bool]:
    """The files that a file, folder or glob stands for, and whether it named one outright.

    Of a folder's files, only the `wanted` ones count.
    """
    if path == "-":
        return [STANDARD_INPUT], True
    if not path:
        return [], False
    name = files.name(path)
    if files.is_folder(name):
        return sorted(filter(wanted, files.walk(name))), False
    if files.exists(name):
        files.named.add(name)
        return [name], True
    folder = folder_of_glob(name)
    if folder is None or not files.is_folder(folder):
        return [], False
    # `*.txt` says what it wants; `etl/*` stands for the SQL in etl, as the folder would.
    typed = not name.endswith("*")
    found = [
        n
        for n in files.walk(folder)
        if (typed and _glob(name).fullmatch(n)) or (covers(name, n) and wanted(n))
    ]
    return sorted(found), False


def folder_of_glob(name: str) -> str | None:
    """The folder that holds all that it matches. None if it has no wildcard."""
    wildcard = WILDCARD.search(name)
    return (name[: wildcard.start()].rpartition("/")[0] or ".") if wildcard else None


def covers(pattern: str, name: str) -> bool:
    """Whether the glob matches the file, or a folder that holds it."""
    return bool(_glob(pattern.removeprefix("./").rstrip("/"), beneath=True).fullmatch(name))


@cache
def _glob(pattern: str, *, beneath: bool = False) -> re.Pattern[str]:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translated(found: re.Match[str]) -> str:
        part = found[0]
        if len(part) > 2 and part[0] == "[":
            members = re.escape(part[1:-1].removeprefix("!")).replace("\\-", "-")
            return f"[{'^' if part[1] == '!' else ''}{members}]"
        return wildcards.get(part) or re.escape(part)

    body = ".*" if pattern == "." else re.sub(r"\*\*/?|\[[^\]/]+\]|.", translated, pattern)
    try:
        return re.compile(body + ("(?:/.*)?" if beneath else ""), re.DOTALL)
    except re.error as error:
        raise UsageError(f"{pattern} is not a valid glob: {error.msg}") from None
