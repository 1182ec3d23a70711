import codecs
import json
import os
import pty
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spark_lineage import LineageError, parse_sql
from tests.sources.repository.helpers import edges, parse, reasons, run
from tests.support.services import free_port

COPY = "CREATE TABLE t AS SELECT a FROM s"
CLEAN = """-- Größen: it's "quoted"; really
CREATE TABLE `maße` (`größe` int, note string);
INSERT INTO `maße` SELECT `höhe`, 'a; b' FROM src; /* ; ' */
CREATE VIEW v AS SELECT * FROM `maße`;
"""
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "accents apart": unicodedata.normalize("NFD", CLEAN),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.replace("ß", "ẞ").upper(),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "empty statements": CLEAN.replace(";\n", ";; ;\n"),
    "no last semicolon": CLEAN.rstrip(";\n"),
    "end-of-file mark": CLEAN.rstrip(";\n") + "\x1a",
    "joined files": CLEAN.replace("\nINSERT", "\n\ufeffINSERT"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_is_read_however_it_was_saved(project, way):
    project({"a.sql": SAVED[way]})
    ran = parse("a.sql")
    assert (ran.status, ran.complaints) == (0, [])
    assert edges(ran.processes) == {
        "default.maße.größe": ["default.src.höhe"],
        "default.maße.note": [],
        "default.v.größe": ["default.maße.größe"],
        "default.v.note": ["default.maße.note"],
    }
    assert [process.origin.line for process in ran.processes] == [2, 3, 4]


def files_read(*arguments):
    return [record["origin"]["file"] for record in parse(*arguments).records]


def test_files_folders_and_globs(project, monkeypatch):
    names = ["a.sql", "etl/B.SQL", "etl/c.hql", "etl/deep/d.sql", "etl/e.txt", "etl/.old/f.sql"]
    root = project(dict.fromkeys([*names, "odd[1].sql"], COPY))
    assert files_read("etl") == names[1:4]
    assert files_read("etl/*") == names[1:4]
    assert files_read("etl/*.txt", "etl/e.txt") == ["etl/e.txt"]
    assert files_read("**/?.sql") == ["a.sql", "etl/deep/d.sql"]
    assert files_read("odd[1].sql") == ["odd[1].sql"]
    assert files_read("etl", "--set", "exclude=etl/deep,**/*.hql") == ["etl/B.SQL"]
    monkeypatch.chdir(root / "etl")
    assert files_read("deep", root / "a.sql") == ["a.sql", "etl/deep/d.sql"]


@pytest.mark.parametrize("arguments", [(), ("-",), ("-", "ddl.sql")])
def test_standard_input(project, arguments):
    project({"ddl.sql": "CREATE TABLE s (a int)"})
    ran = parse(*arguments, stdin=COPY.encode("utf-16"))
    assert edges(ran.processes) == {"default.t.a": ["default.s.a"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none.sql"], "none.sql: no such file or folder"),
        (["*.hql"], "*.hql: no such file or folder"),
        (["docs"], "docs: the folder has no .sql"),
        (["a.sql", "--var", "x"], "--var takes NAME=VALUE"),
        (["a.sql", "--dialect", "oracle"], "'oracle' is not one of"),
        (["a.sql", "--set", 'paths={"x": {"dialekt": 1}}'], "x: dialekt is not one of"),
        (["a.sql", "--to", "gopher://x"], "gopher"),
    ],
)
def test_wrong_usage(project, arguments, cause):
    project({"a.sql": COPY, "docs/notes.md": ""})
    ran = parse(*arguments)
    assert (ran.status, ran.stdout) == (2, "")
    assert cause in ran.stderr


def test_a_broken_statement_is_placed_and_the_rest_reported(project):
    broken = "SELECT a,\n  b FROM s WHERE (key = 'hunter2' ORDER 1;"
    project({"a.sql": f"{COPY};\n{broken}\nSELECT 'open FROM s;\nSELECT a FROM t WHERE a > '0'"})
    ran = parse("a.sql")
    assert ran.status == 1
    assert [p.operation for p in ran.processes] == [
        *("CREATE_TABLE_AS_SELECT", "UNKNOWN", "UNKNOWN", "SELECT")
    ]
    assert ran.stderr.startswith("a.sql:3:")
    assert "b FROM s WHERE" in ran.stderr
    assert "\na.sql:4:" in ran.stderr
    assert "hunter2" not in ran.stdout + ran.stderr


@pytest.mark.parametrize("content", [b"PK\x03\x04\x00\x00" + bytes(range(256)), bytes(300)])
def test_a_file_that_is_not_text_costs_only_itself(project, content):
    root = project({"a.sql": content, "c.sql": COPY})
    (root / "b.sql").symlink_to("gone.sql")
    ran = parse(".")
    assert (ran.status, edges(ran.processes)) == (1, {"default.t.a": ["default.s.a"]})
    assert "cannot read a.sql: it is not a text file" in ran.stderr
    assert "cannot read b.sql: No such file" in ran.stderr


def test_a_gap_is_no_failure(project):
    project({"a.sql": "CREATE TABLE t AS SELECT * FROM s"})
    ran = run("parse", "a.sql")
    assert (ran.status, ran.complaints) == (0, [])
    assert "gap (unknown_schema)" in ran.stdout
    assert "remedy:" in ran.stdout


@pytest.mark.parametrize(
    "directive",
    [
        "source ${dir}/setup.sql;",
        "SRC 'etl/lib/setup.sql';",
        "!run lib/setup.sql",
        "{% include 'lib/setup.sql' %}",
    ],
)
def test_a_sourced_file_runs_inside_its_script(project, directive):
    project(
        {
            "etl/main.sql": f"SET hivevar:zone=raw;\n{directive}\nSELECT * FROM ${{made}}",
            "etl/lib/setup.sql": f"USE ${{zone}}; SET hivevar:made=t;\n{COPY}",
        }
    )
    sourced, main = parse("etl", "--dialect", "hive", "--var", "dir=lib").processes
    assert (sourced.origin[:2], sourced.job) == (("etl/lib/setup.sql", 2), "etl/main.sql")
    assert (main.origin[:2], edges([main])) == (("etl/main.sql", 3), {"a": ["raw.t.a"]})


@pytest.mark.parametrize(
    ("target", "cause"),
    [("none.sql", "no such file"), ("a.sql", "being read already"), ("${d}/b.sql", "--var d=")],
)
def test_a_source_that_cannot_be_followed(project, target, cause):
    project({"a.sql": f"source {target};\n{COPY}"})
    ran = parse(".")
    assert (ran.status, edges(ran.processes)) == (1, {"default.t.a": ["default.s.a"]})
    assert ran.stderr.startswith("a.sql:1:1: error: cannot follow")
    assert cause in ran.stderr


def test_settings_for_each_path_and_flags_above_them(project):
    script = "SELECT a FROM ${x}_${y}"
    settings = """
        database = "main"
        variables = {x = "top", y = 1}
        [paths.legacy]
        dialect = "impala"
        database = "old"
        [paths."legacy/eu*"]
        variables.x = "eu"
    """
    names = ["a.sql", "b.hql", "legacy/c.sql", "legacy/europe/d.sql"]
    project({"spark-lineage.toml": settings, **dict.fromkeys(names, script)})

    def read(*flags):
        return [f"{p.engine} {p.inputs[0]}" for p in parse(".", *flags).processes]

    assert read() == ["spark main.top_1", "hive main.top_1", "impala old.top_1", "impala old.eu_1"]
    assert set(read("--dialect", "hive", "--database", "d", "--var", "x=z")) == {"hive d.z_1"}


def test_the_other_formats(project):
    project({"a.sql": COPY})
    assert "default.t.a@primary" in run("parse", "a.sql", "--format", "atlas").stdout
    _, event = run("parse", "a.sql", "--format", "openlineage").records
    assert list(event["outputs"][0]["facets"]["columnLineage"]["fields"]) == ["a"]
    page = run("parse", "a.sql", "--format", "html").stdout
    assert page.lower().startswith("<!doctype html>")


def test_to_delivers_what_was_printed(project):
    root = project({"a.sql": f"{COPY}; SELEC"})
    ran = parse("a.sql", "--to", "out.jsonl", "--spool", "spool")
    sent = [json.loads(line) for line in (root / "out.jsonl").read_text().splitlines()]
    assert (ran.status, sent) == (1, ran.records)


def test_what_cannot_be_delivered_waits_without_its_variables(project):
    root = project({"a.sql": f"{COPY} WHERE key = '${{key}}'"})
    down = f"openlineage+http://127.0.0.1:{free_port()}/api/v1/lineage"
    options = ("--spool", "spool", "--var", "key=hunter2", "--set", "delivery.patience=200ms")
    assert parse("a.sql", "--to", down, *options).status == 3
    waiting = b"".join(f.read_bytes() for f in (root / "spool").rglob("*") if f.is_file())
    assert b"default.t" in waiting
    assert b"hunter2" not in waiting


def test_a_terminal_gets_a_progress_bar(project):
    project({f"{index}.sql": COPY for index in range(3)})
    code = "from spark_lineage.cli import inputs, main; inputs._QUIET_SECONDS = 0; main.main()"
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with os.fdopen(screen, "rb", buffering=0) as drawn:
        command = [sys.executable, "-c", code, "parse", ".", "--format", "json"]
        printed = subprocess.check_output(command, stderr=terminal, env=environment)
        os.close(terminal)
        assert b"Reading SQL" in drawn.read(65536)
    assert len([json.loads(line) for line in printed.splitlines()]) == 3


@pytest.mark.parametrize(
    "arguments", [(None,), ("", "oracle"), ("", "hive", 3), ("", "hive", None, {"x": None})]
)
def test_a_wrong_argument_to_parse_sql_is_named(arguments):
    with pytest.raises(LineageError, match=r"^(sql|dialect|schema|variables): "):
        parse_sql(*arguments)


SCRAPS = [
    *(COPY, ";", "\n", " ", "'", "`", "--", "/*", "*/", "${", "}", "x", "{{ ", " }}", "SET x="),
    *("{% if x %}", "{% else %}", "{% endif %}", "{% raw %}", "{#", "#}", "source ", "!", "\0"),
    *(
        "USE ",
        "CREATE TABLE ",
        "DROP TABLE ",
        "+--+",
        "|",
        "table_name,column_name\n",
        ",",
        "\ud800",
    ),
]


@given(st.lists(st.sampled_from(SCRAPS), max_size=14).map("".join))
def test_scraps_of_scripts_give_a_result_or_a_clear_error(caplog, text):
    caplog.set_level("ERROR", "spark_lineage")  # pytest-xdist cannot report a lone surrogate
    assert "internal_error" not in reasons(parse_sql(text, "hive"))
    try:
        processes = parse_sql(COPY, "hive", schema=text)
    except LineageError as error:
        message = str(error)
    else:
        message = str(processes[0].origin)
    assert message.startswith("<sql>")
