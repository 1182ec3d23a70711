"""Statements that differ only in literals are traced once, with the very same results."""

import random
import re

import pytest

from spark_lineage.model import Origin
from spark_lineage.sources.sql import session as sessions
from spark_lineage.sources.sql.shapes import reuse
from spark_lineage.sources.sql.shapes.shape import Shape
from tests.sources.sql.case_files import read_cases, session_for, statements
from tests.support.shared import corpus

LITERAL = re.compile(r"'[^'\\\n]*'|(?<![\w.])\d+(?![\w.])")
NUMBERS = ["0", "1", "2", "1.5", "4000000000"]
STRINGS = ["''", "'a'", "'B%'", "'true'", "'2031-09-01'", "'a -- b'", "'s3://x'", f"'{'y' * 40}'"]


@pytest.fixture
def compared(monkeypatch):
    """Runs statements with and without reuse. Gives how many were taken from a shape."""
    learnt, replayed = reuse.Shapes._learnt, Shape.processes
    uses = []

    def counted(shape, *arguments):
        uses.append(shape)
        return replayed(shape, *arguments)

    def uncounted(*arguments):
        before, shape = len(uses), learnt(*arguments)
        del uses[before:]
        return shape

    monkeypatch.setattr(Shape, "processes", counted)
    monkeypatch.setattr(reuse.Shapes, "_learnt", uncounted)

    def run(texts, dialect="spark", setup=()):
        results = []
        uses.clear()
        for few in (0, float("inf")):
            monkeypatch.setattr(sessions, "_FEW", few)
            session = session_for(dialect)
            for text in setup:
                session.run(text)
            found = [session.run(text, Origin("a.sql", n + 1, 3)) for n, text in enumerate(texts)]
            tables = [(table, table.dataset.schema) for table in session.tables.values()]
            plain = [(table, schema) for table, schema in tables if not table.view]
            shown = [[(p.to_dict(), p.former_rows_digest) for p in own] for own in found]
            results.append((shown, plain))
        for text, one, other in zip(texts, results[0][0], results[1][0], strict=True):
            assert one == other, text
        assert results[0][1] == results[1][1]
        return len(uses)

    return run


def varied(text, rng):
    """Once or twice as it is, so that its shape is learnt, and then with a few other literals."""
    spans = [found.span() for found in LITERAL.finditer(text)]
    yield from [text] * rng.choice([1, 2])
    for _ in range(4):
        other = text
        for start, end in sorted(rng.sample(spans, min(len(spans), 2)), reverse=True):
            literal = rng.choice(STRINGS if text[start] == "'" else NUMBERS)
            other = other[:start] + literal + other[end:]
        yield other


def reused_in(cases, compared, seed):
    rng, reused = random.Random(seed), 0
    for dialect, setup, sql in cases:
        texts = [other for text in statements(sql) for other in varied(text, rng)]
        reused += compared(texts, dialect, statements(setup))
    return reused


@pytest.mark.parametrize(
    "seed", [0, *[pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4)]]
)
def test_the_cases_with_other_literals(compared, seed):
    cases = [(case.dialect, "", case.sql) for case in read_cases() if LITERAL.search(case.sql)]
    assert reused_in(cases[:: 1 if seed else 5], compared, seed) > 20


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["hive", "impala", "spark"])
def test_the_corpus_with_other_literals(compared, dialect):
    cases = [(dialect, case["setup"], case["sql"]) for case in corpus(dialect)[::2]]
    assert reused_in(cases, compared, 0) > 20


@pytest.mark.parametrize(
    ("shape", "literals", "reused"),
    [
        ("SELECT a + {} AS x, b FROM t WHERE a IN (1, {}) AND b = 'x'", ["1", "22", "3.5"], 2),
        ("SELECT DISTINCT a + {} AS x, a + 5 AS y FROM t", ["1", "2", "9"], 2),
        ("SELECT date_add({}, 1) AS d FROM t", ["'2031-01-01'"] * 2 + ["'2031-01-02'", "'x'"], 2),
        ("SELECT a, b FROM t GROUP BY {}", ["1", "1", "2"], 1),
        ("SELECT x FROM (SELECT a + {} AS x, a + 1 AS x FROM t)", ["2", "3", "1"], 0),
        ("SELECT * FROM t PIVOT (sum(a) FOR b IN ({}))", ["'p'", "'q'", "'r'"], 0),
        ("CREATE OR REPLACE TABLE u AS SELECT a FROM t WHERE a = {}", ["1", "2", "3"], 2),
        ("CREATE OR REPLACE TABLE t AS SELECT a FROM t WHERE a = {}", ["1", "2", "3"], 0),
        ("CREATE TABLE u AS SELECT {} AS n FROM t", ["1.5", "2.5", "3"], 0),
        ("CREATE TABLE u AS SELECT {} AS n FROM t", ["1", "2", "3.5"], 0),
        ("CREATE TABLE u AS SELECT b = {} FROM t", ["'a long one'"] * 2 + ["''"], 0),
        ("CREATE TABLE u LOCATION {} AS SELECT a FROM t", ["'/a'", "'/b'", "'/c'"], 0),
        ("SELECT a -- it's = {}\nFROM t WHERE b = 'x' AND 'y' = b", ["1", "2", "3"], 0),
    ],
)
def test_what_is_reused(compared, shape, literals, reused):
    texts = [shape.replace("{}", literal) for literal in literals]
    assert compared(texts, setup=["CREATE TABLE t (a int, b string)"]) == reused


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ("CREATE TABLE other (a int)", 3),
        ("ALTER TABLE t ADD COLUMNS (c int)", 2),
        ("DROP TABLE t", 2),
        ("CREATE TEMPORARY VIEW t AS SELECT 1 AS a", 2),
        ("USE elsewhere", 2),
    ],
)
def test_a_shape_holds_only_while_what_it_reads_is_the_same(compared, change, reused):
    texts = [f"SELECT * FROM t WHERE a = {n}" for n in range(4)]
    texts.insert(3, change)
    assert compared(texts, setup=["CREATE TABLE t (a int)"]) == reused
    texts.insert(1, texts.pop(3))
    assert compared(texts, setup=["CREATE TABLE t (a int)"]) == reused


@pytest.mark.parametrize(
    "shape",
    [
        "SELECT x FROM (SELECT a + {} AS x, x FROM v)",
        "SELECT * FROM (SELECT a + {} AS x, x FROM v) p JOIN v USING (x)",
        "SELECT * FROM f(1 + {}) UNION ALL SELECT * FROM w",
    ],
)
def test_a_literal_may_equal_one_in_a_view(compared, shape):
    setup = [
        "CREATE TABLE t (a int)",
        "CREATE VIEW v AS SELECT a, a + 9 AS x FROM t",
        "CREATE TEMPORARY VIEW w AS SELECT * FROM f(1 + 9)",
    ]
    assert compared([shape.format(number) for number in (2, 3, 9)], setup=setup) == 0


@pytest.mark.parametrize("removal", ["DROP TABLE t", "ALTER TABLE t RENAME TO other"])
def test_a_shape_ends_with_a_table_that_another_file_defined(compared, removal):
    texts = [f"SELECT * FROM t WHERE a = {n}" for n in range(3)]
    texts[2:2] = ["ALTER TABLE t ADD COLUMNS (more int)", removal]
    assert compared(texts) == 1


def test_what_another_statement_shows_of_a_table_counts(compared):
    texts = [f"SELECT x FROM p, q WHERE p.k = {n}" for n in range(5)]
    texts.insert(4, "SELECT q.x FROM q")
    assert compared(texts) == 2


def test_memory_is_bounded(compared, monkeypatch):
    texts = [f"SELECT a FROM t{n % 20} WHERE a = {n}" for n in range(60)]
    assert compared(texts) == 40
    monkeypatch.setattr(reuse, "_MOST_KEPT", 1000)
    assert compared(texts) == 20
    monkeypatch.setattr(reuse, "MOST_CHARACTERS", 1000)
    assert compared(texts) == 0
