import click

from spark_lineage import parse_sql
from spark_lineage.sinks.terminal import describe


def test_a_view_is_named_once_though_a_source_passes_two_of_its_columns():
    *_, write = parse_sql(
        "CREATE VIEW s.v AS SELECT a + 1 AS x, a + 2 AS y FROM s.t;"
        "CREATE VIEW s.w AS SELECT x + y AS n FROM s.v;"
        "CREATE TABLE s.o AS SELECT n AS z FROM s.w"
    )
    assert len(write.columns[0].sources[0].via) == 3
    assert "  z <- s.t.a (transformation, via s.w, s.v)\n" in click.unstyle(describe(write))
