"""What a script's shell and settings do to the statements after them."""

import pytest

from spark_lineage import parse_sql

WRITE = "CREATE TABLE ${db}.o AS SELECT a FROM t"


@pytest.mark.parametrize(
    ("dialect", "before", "database"),
    [
        ("spark", "SET db=mart; RESET", "${db}"),
        ("spark", "SET db=mart; SET k=1; RESET k", "mart"),
        ("hive", "SET db=mart; RESET", "mart"),
        ("hive", "SET hivevar:db=mart; SET hive.variable.substitute=false", "${db}"),
        ("hive", "SET hivevar:db=mart; SET hive.variable.substitute=false; RESET", "mart"),
        ("spark", "SET db=mart; SET spark.sql.variable.substitute=false", "${db}"),
        ("hive", "!connect jdbc:hive2://h:1/x;ssl=true?db=conf#k=1;db=mart user\n", "mart"),
        ("hive", "!connect 'jdbc:hive2://h?k=1;db=conf'\n", "conf"),
        ("hive", "SET db=mart; compile `class A { int a\\;\n} ` AS GROOVY NAMED A.groovy", "mart"),
    ],
)
def test_what_a_variable_holds_afterwards(dialect, before, database):
    processes = parse_sql(f"{before};\n{WRITE}", dialect)
    assert [[dataset.name for dataset in p.outputs] for p in processes] == [[f"{database}.o"]]


def test_a_doubled_quote_in_a_name_is_one():
    script = '''SET hiveconf:hive.support.quoted.identifiers=standard;
        CREATE TABLE o AS SELECT "x""y", "a\\b" AS """", `p``q` FROM t'''
    [process] = parse_sql(script, "hive")
    names = [(column.path, column.sources[0].column.path) for column in process.columns]
    assert names == [(('x"y',), ('x"y',)), (('"',), ("a\\b",)), (("p`q",), ("p`q",))]


@pytest.mark.parametrize("mark", ["$$", "$yaml$"])
def test_a_metric_views_yaml_is_read_and_never_shown(mark):
    script = f"""CREATE VIEW m WITH METRICS LANGUAGE YAML AS {mark}
      source: ${{db}}.t
      measures:
        - name: n
          expr: sum(a) FILTER (WHERE b RLIKE '\\d secret')
    {mark};
    ALTER VIEW m AS {mark}
      {{source: u, dimensions: [{{name: k, expr: c}}]}}
    {mark}"""
    created, altered = parse_sql(script, variables={"db": "raw"})
    assert [str(source.column) for source in created.columns[0].sources] == ["raw.t.a", "raw.t.b"]
    assert "secret" not in str(created.to_dict())
    assert (altered.origin.line, str(altered.columns[0].sources[0].column)) == (7, "default.u.c")


def test_a_statement_that_executes_itself_is_refused():
    [process] = parse_sql("DECLARE s = 'EXECUTE IMMEDIATE s'; EXECUTE IMMEDIATE s")
    assert [gap.reason for gap in process.gaps] == ["unsupported_statement"]
