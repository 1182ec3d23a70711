"""`hive`, `beeline`, `impala-shell`, `spark-sql` and `spark-submit`."""

from __future__ import annotations

import posixpath
import re
from functools import partial
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, NamedTuple

from spark_lineage.model import Gap, symbols
from spark_lineage.sources import readers
from spark_lineage.sources.files import SQL_SUFFIXES
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers import spark_code
from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.shell.running.held_sql import writes
from spark_lineage.sources.readers.shell.running.values import (
    EMPTY,
    Words,
    is_unknown,
    joined,
)
from spark_lineage.sources.readers.shell.tools import statements, unfollowed
from spark_lineage.sources.readers.shell.tools.options import CommandOptions
from spark_lineage.sources.readers.steps import Call, EngineSession, Fragment, Unread
from spark_lineage.sources.sql.script.variables import in_url

if TYPE_CHECKING:
    from spark_lineage.sources.readers.shell.running.commands import Tool
    from spark_lineage.sources.readers.shell.running.interpreter import Interpreter


class Engine(NamedTuple):
    """An engine's command: its options, by what they give."""

    dialect: str
    query: str = "-e"
    script: str = "-f"
    initial: str = "-i"
    variable: str = "--hivevar -d --define"
    setting: str = "--hiveconf"
    database: str = "--database"
    #: The others that take a value.
    others: str = ""


_ENGINES = {
    "hive": Engine("hive", others="-h -p -u -n --service --auxpath --config"),
    "beeline": Engine(
        "hive", variable="--hivevar", others="-u -n -p -d -w -a -c --password-file --property-file"
    ),
    "spark-sql": Engine(
        "spark",
        setting="--hiveconf --conf -c",
        others="""--master --deploy-mode --name --queue --jars --files --packages --num-executors
        --executor-memory --executor-cores --driver-memory --driver-cores --total-executor-cores
        --principal --keytab --proxy-user --properties-file --driver-java-options""",
    ),
    "impala-shell": Engine(
        "impala",
        query="-q --query",
        script="-f --query_file",
        initial="",
        variable="--var",
        setting="",
        database="-d --database",
        others="""-i --impalad -u --user -o --output_file -s -b -Q -t --query_option --ca_cert
        --ldap_password_cmd --output_delimiter --protocol --config_file""",
    ),
}
_URL_DATABASE = re.compile(r"jdbc:\w+://[^/;]*/([^/;?#'\"\s]+)")
_IMPALA_URL = re.compile(r"jdbc:impala:|:(?:21050|28000)\b")


def _engine(shell: Interpreter, words: Words) -> None:
    given = shell.files.take_input()
    texts = [EMPTY if given is None else given, *words[1:]]

    def read(made: list[MappedText]) -> None:
        _connect(shell, words[0].text, made[1:], None if given is None else made[0])

    if not shell.state.each_reading(texts, read, partial(statements.simplified, shell)):
        shell.steps.append(statements.too_many(shell))
    raise NotFollowedError  # what it prints


def _connect(shell: Interpreter, name: str, words: Words, given: MappedText | None) -> None:
    engine = _ENGINES[name]
    options = CommandOptions(
        words,
        " ".join(engine[1:]),
        clustered=name == "impala-shell",
        any_dashes=name != "impala-shell",
    )
    service = options.text("--service")
    if service == "beeline" and name == "hive":
        return _connect(shell, service, words, given)
    if service not in ("", "cli", "beeline") or options.has("--version", "--help", "--H"):
        return None
    session = _session(shell, engine, options)
    queries, files = options.all(*engine.query.split()), options.all(*engine.script.split())
    queries = [_whole(query, words) for query in queries]
    strays = [word for word in options.rest if writes(word)]
    if name == "beeline" and queries:  # its -e takes any number of them
        queries, strays = [*queries, *strays], []
    for sql in strays:
        statements.run_unseen(shell, sql, name, f"is given to {name}, but not as its query")
    initial = options.all(*engine.initial.split())
    if len(initial) + len(queries) + len(files) > 1:
        shell.steps.append(Fragment(EMPTY, session))  # so that no part is skipped as a repeat
    for path in initial:
        _run_file(shell, path, session, given, may_write=False)
    for sql in queries:
        statements.run(shell, sql, session)
    for path in files:
        _run_file(shell, path, session, given)
    if queries or files:
        return None
    if given is not None:
        statements.run(shell, given, session)
    elif lost := [word.text for word in options.rest if is_unknown(word.text)]:
        gap = statements.unknown_sql(shell, symbols.names_in(lost[-1])[0], shell.origin)
        shell.steps.append(Unread(gap))
    return None


def _whole(query: MappedText, words: Words) -> MappedText:
    """The SQL in one piece, where for want of quotes the shell has cut it into words."""
    following = list(dropwhile(lambda word: word is not query, words))
    parts = list(takewhile(lambda word: not re.match(r"--?[A-Za-z]", word.text), following))
    return joined(parts, " ") if len(parts) > 2 and query.text.isalpha() else query


def _session(shell: Interpreter, engine: Engine, options: CommandOptions) -> EngineSession:
    url = options.text("-u") if engine.dialect == "hive" else ""
    named = _URL_DATABASE.search(url)
    database = options.text(*engine.database.split()) or (named and named[1])
    dialect = "impala" if _IMPALA_URL.search(url) else engine.dialect
    if url and dialect == "hive" and shell.file.options.dialect_given:
        dialect = shell.file.options.dialect  # it may be Spark's Thrift server
    variables = {
        f"env:{name}": shell.state.blurred(shell.state.decided(value)).text
        for name, value in shell.variables.environment().items()
    }
    pairs = [("", MappedText.made(pair, shell.origin)) for pair in in_url(url)]
    pairs += [("", pair) for pair in options.all(*engine.variable.split())]
    pairs += [("hiveconf:", pair) for pair in options.all(*engine.setting.split())]
    for space, pair in pairs:
        name, equals, _ = pair.text.partition("=")
        if equals:
            value = shell.variables.named(name, pair[len(name) + 1 :]).text
            bare = re.sub(r"^spark\.(?:hadoop\.|hiveconf\.)", "", name) if space else name
            variables |= {space + name: value, space + bare: value}
    return EngineSession(dialect, database or None, variables)


def _run_file(
    shell: Interpreter,
    path: MappedText,
    session: EngineSession,
    given: MappedText | None,
    *,
    may_write: bool = True,
) -> None:
    text = given if path.text in ("-", "/dev/stdin") else shell.files.written(path)
    if text is not None:
        simplify = partial(statements.simplified, shell)
        if not shell.state.each_reading(
            [text], lambda t: statements.run(shell, t[0], session), simplify
        ):
            shell.steps.append(statements.too_many(shell))
        return
    name = shell.files.find(path, shell.origin)
    if isinstance(name, Gap):
        shell.steps.append(Unread(name, may_write))
    else:
        shell.steps.append(Call(name, shell.origin, session, kind=readers.SQL))


def _spark_submit(shell: Interpreter, words: Words) -> None:
    texts = [word.text for word in words]
    if any(text.endswith("SparkSQLCLIDriver") for text in texts):
        return _engine(shell, [MappedText.made("spark-sql", shell.origin), *words[1:]])
    session = EngineSession("spark")
    paths = [word[word.text.rfind("=") + 1 :] for word in words]
    found = {
        posixpath.basename(path.text): path
        for path in paths
        if path.text.lower().endswith(SQL_SUFFIXES) and not re.search(r"[,\s]", path.text)
    }
    for path in found.values():
        _run_file(shell, path, session, None)
    job = _python_job(texts)
    name = shell.files.find(words[job], shell.origin) if job and not found else None
    if isinstance(name, str):
        shell.steps.append(Call(name, shell.origin, session, arguments=tuple(texts[job + 1 :])))
    elif not found:
        is_python = texts[0] == "pyspark" or any(text.endswith(".py") for text in texts)
        shell.steps.append(spark_code.passed_over("Python" if is_python else "Spark", shell.origin))
        unfollowed.unknown_program(shell, words)
    raise NotFollowedError


def _python_job(words: list[str]) -> int:
    """The place of the application among `spark-submit`'s words, if it is in Python; or else 0."""
    is_value = ("--py-files", "--files")
    places = (n for n, word in enumerate(words) if word.endswith(".py") and word[:1] != "-")
    return next((place for place in places if words[place - 1] not in is_value), 0)


TOOLS: dict[str, Tool] = {
    **dict.fromkeys(_ENGINES, _engine),
    **dict.fromkeys(("spark-submit", "spark-shell", "pyspark"), _spark_submit),
}
