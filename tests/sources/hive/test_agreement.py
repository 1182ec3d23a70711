"""The parser must say what Hive says of any statement, but for the faults of Hive's own."""

import itertools
import os
from collections import Counter

import pytest

from tests.sources.hive.judge import judge, logged
from tests.sources.hive.statements import statement
from tests.support.hive import RefusedError

pytestmark = pytest.mark.slow

STATEMENTS = int(os.environ.get("LINEAGE_HIVE_STATEMENTS", 100))


@pytest.mark.timeout(900 + STATEMENTS)
def test_generated_statements(made):
    counts, unexplained = Counter(), []
    for sql in map(statement, itertools.count()):
        try:
            faults, differences = judge(made, sql)
        except RefusedError:
            counts["refused"] += 1
            assert counts["refused"] < 10 + STATEMENTS / 4
            continue
        counts.update(["judged", *(faults or ["the same"])])
        unexplained += ["\n  ".join([sql, *differences])] if differences else []
        if counts["judged"] == STATEMENTS:
            break
    print(dict(counts.most_common()))
    assert "\n\n".join(sorted(unexplained, key=len)[:5]) == ""
    assert counts["the same"] > 0.4 * STATEMENTS


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE ran AS SELECT who, twice + due AS n FROM made.owed JOIN made.heavy USING (k)",
        "CREATE VIEW seen AS SELECT k FROM made.plots UNION ALL SELECT price FROM made.sales",
        "FROM made.picks LATERAL VIEW explode(tally) t AS what, n "
        "INSERT INTO made.flat (c, b) SELECT n, what WHERE k > 1 "
        "INSERT OVERWRITE TABLE made.hourly PARTITION (dt = '1', hr) SELECT k, n",
    ],
    ids=["ctas", "view", "several inserts"],
)
def test_compiling_gives_what_the_hook_logs_after_a_run(made, sql):
    compiled, ran = made.compile(sql), made.run(sql)
    assert len(logged(ran)) > 2
    assert (compiled["edges"], compiled["vertices"]) == (ran["edges"], ran["vertices"])


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("SELECT k, area FROM made.plots", "SELECT area AS k, k AS area FROM made.plots"),
        ("SELECT k FROM made.plots", "SELECT k + area AS k FROM made.plots"),
        ("SELECT k FROM made.plots WHERE area > 1", "SELECT k FROM made.plots"),
        (
            "SELECT k, rank() OVER (ORDER BY area) AS r FROM made.plots",
            "SELECT k + area AS k, rank() OVER (ORDER BY area) AS r FROM made.plots",
        ),
    ],
)
def test_a_wrong_answer_is_not_explained_away(made, asked, answered):
    class Other:
        def compile(self, sql, settings=None):
            return made.compile(answered, settings)

    assert judge(Other(), asked)[1]
