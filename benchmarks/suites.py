"""Counts the valid statements in the engines' own test suites that we refuse, by cause.

    python benchmarks/suites.py --spark spark --hive hive --impala impala --sqlfluff sqlfluff

Each folder is a checkout of that project, or any part of one that holds the suite. The suite alone
says which statements are valid.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spark_lineage.model import Gap, Origin, Process
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.notebook import databricks
from spark_lineage.sources.readers.notebook.cells import SQL
from spark_lineage.sources.readers.options import FileOptions
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.sql.script.splitting import split
from spark_lineage.sources.sql.script.statements import Statement, statements
from spark_lineage.sources.sql.script.variables import Variables
from spark_lineage.sources.sql.session import Session

#: EXPLAIN is upkeep, which passes unread. The statement after it is the harder test.
EXPLAIN = re.compile(
    r"""\A(?:\s|--[^\n]*\n|\#[^\n]*\n)*explain\s+(?:(?:extended|formatted|logical|cbo|cost|joincost
    |codegen|dependency|authorization|analyze(?!\s+table)|vectorization|only|summary|operator
    |expression|detail|locks|reoptimization|ast|ddl|debug|rewrite)\s+)*""",
    re.IGNORECASE | re.VERBOSE,
)
SPARK_QUERY = re.compile(
    r"^-- !query\n(.*?)^-- !query schema\n.*?^-- !query output\n([^\n]*)", re.M | re.S
)
SPARK_ERROR = re.compile(r"(?:\w+\.)+[\w$]*(?:Exception|Error|Throwable)\w*\Z")
#: These files are not run, or go on after a statement has failed and do not say which did.
HIVE_UNPROVEN = re.compile(r"hive\.cli\.errors\.ignore\s*=\s*true|^--! qt:disabled", re.I | re.M)
#: Commands of the test driver, which no server takes.
HIVE_DRIVER = re.compile(r"(?:crypto|erasure)\s", re.IGNORECASE)
SQLFLUFF_DIALECTS = {"sparksql": "spark", "databricks": "spark", "hive": "hive", "impala": "impala"}
#: What the suites' own runners fill in.
VALUES = {"DATABASE": "tests", "FILESYSTEM_PREFIX": "", "NAMENODE": "hdfs://namenode"}


class Script(NamedTuple):
    """One file's valid statements, which share a session."""

    suite: str
    dialect: str
    file: Path
    statements: list[str]


@dataclass
class Tally:
    valid: int = 0
    #: Those that give a process. The others are upkeep, or only change the session.
    traced: int = 0
    refused: list[tuple[Gap, Path, str]] = field(default_factory=list)


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def pieces(text: str, dialect: str) -> list[str]:
    return [piece.text for piece in split([text], dialect)]


def spark(folder: Path) -> Iterator[Script]:
    """A golden file has each query with its rows, or with the exception that it raised."""
    for file in sorted(folder.glob("**/sql-tests/results/**/*.sql.out")):
        queries = SPARK_QUERY.findall(read(file))
        script = Path(str(file).replace("/sql-tests/results/", "/sql-tests/inputs/")).with_suffix(
            ""
        )
        settings = re.findall(r"^--(SET .*)", read(script), re.M) if script.exists() else []
        queries[:0] = [(setting, "") for setting in settings]
        yield Script(
            "Spark", "spark", file, [q for q, out in queries if not SPARK_ERROR.match(out)]
        )


def hive(folder: Path) -> Iterator[Script]:
    """What must fail is in the folders named negative."""
    for file in sorted(folder.glob("**/queries/*positive/**/*.q")):
        if not HIVE_UNPROVEN.search(text := read(file)):
            valid = [piece for piece in pieces(text, "hive") if not HIVE_DRIVER.match(piece)]
            yield Script("Hive", "hive", file, valid)


def impala(folder: Path) -> Iterator[Script]:
    """A test that must fail has a CATCH section."""
    for file in sorted(folder.glob("**/functional-query/queries/**/*.test")):
        valid = []
        for test in re.split(r"^====.*\n?", read(file), flags=re.M):
            _, *parts = re.split(r"^---- *(\w+).*\n?", test, flags=re.M)
            sections = dict(zip(parts[::2], parts[1::2], strict=True))
            if "CATCH" not in sections:
                query = re.sub(r"^\s*#.*", "", sections.get("QUERY", ""), flags=re.M)
                valid += pieces(query, "impala")
        yield Script("Impala", "impala", file, valid)


def sqlfluff(folder: Path) -> Iterator[Script]:
    """All are meant to be valid, though no engine has run them."""
    for name, dialect in SQLFLUFF_DIALECTS.items():
        for file in sorted(folder.glob(f"**/fixtures/dialects/{name}/*.sql")):
            found = [piece for text in sql_in(file) for piece in pieces(text, dialect)]
            yield Script(f"SQLFluff {name}", dialect, file, found)


def sql_in(file: Path) -> list[str]:
    """A script, or a notebook's cells of SQL."""
    text = MappedText.copied(read(file), Origin(file.name, 1, 1))
    source = SourceFile(file.name, FileOptions("spark", "default", {}), given_text=text)
    if not databricks.is_notebook(source):
        return [text.text]
    return [cell.text.text for cell in databricks.cells(source) if cell.language == SQL]


SUITES: list[Callable[[Path], Iterator[Script]]] = [spark, hive, impala, sqlfluff]


def run(script: Script) -> Iterator[tuple[str, list[Process]]]:
    session, variables = Session(script.dialect), Variables(script.dialect)
    variables.give(VALUES)
    for written in script.statements:
        text = EXPLAIN.sub("", written)
        mapped = MappedText.copied(text, Origin(script.file.name, 1, 1))
        found = (
            s for s in statements([mapped], script.dialect, variables) if isinstance(s, Statement)
        )
        yield text, [process for each in found for process in session.run(each.text, each.origin)]


def cause(gap: Gap) -> str:
    return f"{gap.reason}: {gap.message.splitlines()[0]}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for suite in SUITES:
        parser.add_argument(f"--{suite.__name__}", type=Path, metavar="FOLDER")
    parser.add_argument("--list", action="store_true", help="print each refused statement")
    options = vars(parser.parse_args())
    tallies: dict[str, Tally] = {}
    for suite in filter(lambda each: options[each.__name__], SUITES):
        scripts = list(suite(options[suite.__name__]))
        if not scripts:
            parser.error(f"{options[suite.__name__]} holds no tests of {suite.__name__}")
        for script in scripts:
            tally = tallies.setdefault(script.suite, Tally())
            for text, processes in run(script):
                gaps = [process.gaps[0] for process in processes if process.operation == "UNKNOWN"]
                tally.valid += 1
                tally.traced += bool(processes) and not gaps
                tally.refused += [(gap, script.file, text) for gap in gaps[:1]]
    if not tallies:
        parser.error("name at least one folder")
    for name, tally in tallies.items():
        count = len(tally.refused)
        share = f"{count} refused ({count / max(tally.valid, 1):.3%})"
        print(f"{name}: {tally.valid:,} valid, {tally.traced:,} with a process, {share}")
        for why, times in Counter(cause(gap) for gap, _, _ in tally.refused).most_common():
            print(f"{times:7}  {why}")
        for gap, file, text in tally.refused if options["list"] else ():
            print(f"-- {file.name}: {cause(gap)}\n{text.strip()};")


if __name__ == "__main__":
    main()
