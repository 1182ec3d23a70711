"""Where the spool is, who may read it, and how its files are locked and written."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.settings import Settings
from spark_lineage.settings.general import SPOOL
from spark_lineage.sinks.registry import local_path


class SpoolError(LineageError):
    """The spool is full, or cannot be written."""

    exit_status = 3


def spool_folder(settings: Settings) -> Path:
    """The spool on this machine. When snapshots go to HDFS or S3, it is the default one."""
    given = settings[SPOOL]
    if given and "://" not in (path := local_path(given)):
        return Path(path).absolute()
    if state := os.environ.get("XDG_STATE_HOME"):
        return Path(state).absolute() / "spark-lineage" / "spool"
    try:
        return Path.home() / ".local" / "state" / "spark-lineage" / "spool"
    except RuntimeError:
        raise UsageError(
            "this user has no home folder: name a folder in the spool setting"
        ) from None


def make_folder(path: Path, shared: bool = False) -> None:
    """Make a folder private to its owner, or to its group. One that exists stays as it is."""
    if path.is_dir():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.mkdir(0o700)
    except FileExistsError:
        if not path.is_dir():
            raise
        return
    if shared:
        path.chmod(0o2770)
    sync_folder(path.parent)


def is_shared(folder: Path) -> bool:
    mode = folder.stat().st_mode
    return bool(mode & stat.S_ISGID and mode & stat.S_IWGRP)


def open_file(path: Path, flags: int) -> int:
    """Open a file, creating it as private as its folder is, whatever the umask."""
    flags |= os.O_NOFOLLOW
    try:
        return os.open(path, flags)
    except FileNotFoundError:
        descriptor = os.open(path, flags | os.O_CREAT, 0o600)
    if is_shared(path.parent):
        with contextlib.suppress(PermissionError):  # another member created it first
            os.fchmod(descriptor, 0o660)
    return descriptor


def replace_file(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Write a whole file, or leave it as it was. The caller holds the lock that guards it."""
    draft = path.with_name(f"{path.name}.draft")
    with os.fdopen(open_file(draft, os.O_WRONLY | os.O_TRUNC), "wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)
    if durable:
        sync_folder(path.parent)


def keep(folder: Path, extension: str, content: bytes) -> Path:
    """Write a new file, named after the time, in a folder that is made when it is first needed."""
    make_folder(folder, is_shared(folder.parent))
    path = folder / f"{time.time_ns()}.{extension}"
    replace_file(path, content)
    return path


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (no Path is made for each entry)
    except (FileNotFoundError, NotADirectoryError):
        return []


def append_lines(descriptor: int, lines: bytes) -> None:
    """Append to a locked file, beginning on a line of our own even if the last was torn."""
    size = os.fstat(descriptor).st_size
    if size and os.pread(descriptor, 1, size - 1) != b"\n":
        lines = b"\n" + lines
    rest = memoryview(lines)
    try:
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    except OSError:
        with contextlib.suppress(OSError):
            os.ftruncate(descriptor, size)
        raise


def sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # some file systems cannot, and a parent may be unreadable
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def lock(descriptor: int, timeout: float) -> bool:
    """Lock an open file until it is closed. The system frees the lock of a killed process."""
    import fcntl  # Windows has none, and can still parse and check SQL

    end = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= end:
                return False
            time.sleep(0.003)
        else:
            return True


@contextlib.contextmanager
def locked(path: Path, timeout: float) -> Iterator[bool]:
    """Gives whether the lock file is ours. Its last holder may have deleted it."""
    descriptor = open_file(path, os.O_RDWR)
    try:
        yield lock(descriptor, timeout) and os.fstat(descriptor).st_nlink > 0
    finally:
        os.close(descriptor)
