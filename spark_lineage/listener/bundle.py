"""One jar that holds the tap, the worker and the worker's pure-Python dependencies."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import marshal
import os
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from spark_lineage.errors import UsageError
from spark_lineage.listener.jar import jar_path

_DISTRIBUTIONS = {
    "sqlglot": "sqlglot",
    "kafka": "kafka-python",
    "charset_normalizer": "charset-normalizer",
    "yaml": "PyYAML",
}
_UNUSED_BY_THE_WORKER = {"check", "cli", "demo", "graph", "plugins", "store", "web"}
_NOT_PORTABLE = {".so", ".pyd", ".pyc", ".jar", ".java"}
_FIXED_TIME = (2020, 1, 1, 0, 0, 0)
_UNCHECKED_HASH = (1).to_bytes(4, "little")


def write_bundle(target: Path) -> Path:
    if target.is_file() and target.suffix != ".jar":
        raise UsageError(f"{target} exists and is not a jar: name the bundle to write, as NAME.jar")
    tap = jar_path()
    partial = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(partial, "w") as bundle:
            for name, content in _entries(tap):
                entry = zipfile.ZipInfo(name, _FIXED_TIME)
                bundle.writestr(entry, content, zipfile.ZIP_DEFLATED)
        partial.replace(target)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise UsageError(f"cannot write {target}: {error.strerror}") from None
    return target


def _entries(tap: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(tap) as jar:
        yield from ((name, jar.read(name)) for name in jar.namelist())
    for package in ("spark_lineage", *_DISTRIBUTIONS):
        for name, content in _package_files(package):
            yield name, content
            # Python caches no bytecode for a zip. These two are large, and seldom needed.
            if name.endswith(".py") and package not in ("sqlglot", "yaml"):
                yield f"{name}c", _bytecode(name, content)
    # For a driver with Python 3.10, whose standard library has no TOML parser. They are one code.
    parser = "tomllib" if sys.version_info >= (3, 11) else "tomli"
    yield from ((name.replace(parser, "tomli", 1), code) for name, code in _package_files(parser))
    for distribution in _DISTRIBUTIONS.values():
        for file in importlib.metadata.files(distribution) or ():
            if file.name.upper().startswith(("LICENSE", "NOTICE")):
                yield f"META-INF/licenses/{distribution}/{file.name}", file.read_binary()


def _package_files(package: str) -> Iterator[tuple[str, bytes]]:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise UsageError(f"{package} is not installed: install spark-lineage with its dependencies")
    folder = Path(spec.origin).parent
    for file in sorted(folder.rglob("*")):
        inside = file.relative_to(folder)
        unused = package == "spark_lineage" and inside.parts[0] in _UNUSED_BY_THE_WORKER
        compiled = file.suffix in _NOT_PORTABLE or "__pycache__" in inside.parts
        if file.is_file() and not unused and not compiled:
            yield f"{package}/{inside.as_posix()}", file.read_bytes()


def _bytecode(name: str, source: bytes) -> bytes:
    """Bytecode for this Python. Any other version ignores it, and compiles the source beside it."""
    code = compile(source, name, "exec", dont_inherit=True)
    head = importlib.util.MAGIC_NUMBER + _UNCHECKED_HASH + importlib.util.source_hash(source)
    return head + marshal.dumps(code)
