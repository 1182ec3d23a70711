import pytest

from spark_lineage.sources.openlineage.masking import masked, masked_sql


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("a = 'x' AND b IN (1, 2.5e-3, 0xFF, .5)", "a = ? AND b IN (?, ?, ?, .?)"),
        ("f('it''s', '', \"x\", t1.c2, $1)", "f(?, ?, ?, t1.c2, $1)"),
        ('"db"."t".c, `it\'s`', '"db"."t".c, `it\'s`'),
        ("a -- it's\n, 'x'/* it's */b # it's\n, '--x'", "a \n, ? b \n, ?"),
        ("$$ it's $$, $f$ x $$ y $f$, c", "?, ?, c"),
        ('r"""a " b""", c', "r?, c"),
        ("j #> '{x}'", "j #> ?"),
        (r"a = 'c:\' AND b = ' x'", "a = ? ..."),
        (r"a = 'it\' s x'", "a = ? ..."),
        ("a = q'[it' s x]'", "a = ? ..."),
        ("a = 'never closed", "a = ? ..."),
        ("a /* never closed", "a"),
    ],
)
def test_sql_of_any_dialect(sql, shown):
    assert masked_sql(sql) == shown


def test_double_quotes_hold_names_where_the_dialect_says_so():
    facet = {"query": """SELECT "a", 'b'""", "dialect": "Postgres"}
    assert masked({"sql": facet})["sql"]["query"] == 'SELECT "a", ?'


def test_names_are_not_masked():
    names = ["abfss://box@account.example/2021", "hdfs://host:9000/a@b", "it's 5"]
    event = {"inputs": [{"namespace": name, "name": name} for name in names]}
    assert masked(event) == event


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("can't cast 'x' to \"y\" in row 7\nsecret", "can't cast ? to ? in row ?"),
        ("bad value 'rock 'n' roll' in 'a'", "bad value ?"),
        ("bad value 'two words' in 'a' here", "bad value ? here"),
        ("bad value 'O'Hara', or 'a'.", "bad value ?."),
        ("value 'a@b.org' of \"INT\" isn't valid", "value ? of ? isn't valid"),
        ("value 'a b' isn't valid", "value ? isn't valid"),
        ("bad value 'John's secret", "bad value ?"),
        ("Key (id)=(a b) exists", "Key (id)=?"),
        (
            "Traceback (most recent call last):\n  File 'a'\n    f(secret)\nKeyError: 'k'\nsecret",
            "KeyError: ?",
        ),
        (
            "An error occurred while calling o42.save.\n: java.io.IOException: no 'x'\n\tat A",
            "java.io.IOException: no ?",
        ),
        ("", ""),
    ],
)
def test_an_error_keeps_its_cause_and_loses_its_values(message, shown):
    assert masked({"errorMessage": {"message": message}})["errorMessage"]["message"] == shown
