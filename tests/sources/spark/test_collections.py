"""Arrays, maps and `stack` mean the same in SQL text as in a real plan."""

import re

from spark_lineage import parse_sql
from spark_lineage.model import CONSTANT, Flow, contents
from tests.sources.spark import catalogue

SCHEMA = catalogue.TABLES.split("INSERT")[0]


def test_sql_text_gives_what_the_recorded_plans_give():
    [case] = [case for case in catalogue.cases("operators") if case.name == "built_collections"]
    queries = re.findall(r'show\("(.*)"\)', case.code)
    parsed = parse_sql(";".join(queries), schema=SCHEMA)
    assert "\n".join(map(catalogue.describe, parsed)) == case.expected


def test_values_of_unknown_number_may_land_in_any_column_of_a_stack():
    query = "SELECT stack(2, ${columns}, kg, grade) AS (a, b) FROM orchard.harvest"
    [process] = parse_sql(query, schema=SCHEMA)
    assert [(len(column.sources), column.incomplete) for column in process.columns] == [
        (2, True)
    ] * 2


def test_a_long_chain_of_nested_collections_stays_small():
    [process] = parse_sql("SELECT kg FROM orchard.harvest", schema=SCHEMA)
    flow = Flow.of(process.columns[0].sources[0].column)
    for _ in range(2000):
        flow = contents.map_of_pairs([CONSTANT, flow, CONSTANT, contents.array([flow])])
    assert (len(flow.keys.sources), len(flow.elements.sources)) == (0, 1)
