"""Python: PySpark jobs, Glue jobs, DAG files and the modules that they import. None is run.

`language/` follows Python itself, `library/` imitates the libraries by which a job finds its
names, and `spark/` lowers DataFrames to SQL.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from spark_lineage.sources.readers import spark_code
from spark_lineage.sources.readers.python import modules
from spark_lineage.sources.readers.source_file import SourceFile, UnreadableFileError
from spark_lineage.sources.readers.steps import Step

_NAME_OF_A_TEST = re.compile(r"(?:test_.*|.*_test|conftest)\.py")
_TEXT_OF_A_TEST = re.compile(r"^\s*(?:(?:import|from) (?:pytest|unittest)\b|def test)", re.M)
_IMPORT = re.compile(
    r"^[^\S\n]*(?:import ([\w., ]+)|from (\.*)([\w.]*) import (\([^)]*\)|.*))", re.MULTILINE
)


def is_named_as_a_test(name: str) -> bool:
    return bool(_NAME_OF_A_TEST.fullmatch(posixpath.basename(name)))


def claims(file: SourceFile) -> bool:
    """Whether it uses Spark or SQL, itself or through the project's modules, and is no test."""
    if is_named_as_a_test(file.name or "") and _TEXT_OF_A_TEST.search(file.head):
        return False
    return any(imported is None for _, imported in _with_its_modules(file))


def check_syntax(file: SourceFile) -> None:
    """Raises `UnreadableFileError` if it, or a module of the project that it needs, is broken."""
    assert file.tree is not None
    for name, _ in _with_its_modules(file):
        file.tree.memo(("is Python", name), lambda: bool(modules.syntax_of(file.consult(name))))  # noqa: B023


def _with_its_modules(file: SourceFile) -> Iterator[tuple[str, set[str] | None]]:
    """The file and those that it leads to, each with what `_imported` says of it."""
    assert file.tree is not None
    waiting, seen = [file.name or ""], {file.name}
    while waiting:
        name = waiting.pop()
        imported = file.tree.memo(("imports", name), lambda: _imported(file.consult(name)))  # noqa: B023
        yield name, imported
        waiting += (imported or set()) - seen
        seen.update(imported or ())


def _imported(file: SourceFile) -> set[str] | None:
    """The project's files that one imports. None if it uses Spark itself."""
    if spark_code.claims(file):
        return None
    try:
        code = file.text().text
    except UnreadableFileError:
        return None
    stems = set()
    for plain, dots, package, members in _IMPORT.findall(code):
        names = [
            each.split()[0] for each in (plain or members.strip("()")).split(",") if each.split()
        ]
        dotted = names if plain else [package, *(f"{package}.{name}".strip(".") for name in names)]
        stems |= {modules.locate(file, each, len(dots)) for each in dotted}
    names = [name for stem in stems if stem is not None for name in modules.files_of(stem)]
    return set(filter(file.exists, names))


def read(file: SourceFile) -> Iterator[Step]:
    from spark_lineage.sources.readers.python.language.imports import module_scope
    from spark_lineage.sources.readers.python.program import Program

    program = Program(file, file.session)
    yield from program.follow(modules.syntax_of(file), module_scope(file, "__main__").code)
    yield from program.finish(file)
