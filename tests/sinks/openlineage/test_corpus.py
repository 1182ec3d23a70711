import pytest

import spark_lineage
from spark_lineage.settings import Settings
from spark_lineage.sinks.openlineage import events, restore
from tests.support.consumers import DataHub, Marquez, stated_edges
from tests.support.openlineage import validate
from tests.support.shared import corpus


@pytest.mark.parametrize("step", [10, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("dialect", ["spark", "hive", "impala"])
def test_real_statements_give_valid_events_that_restore_them_and_show_every_edge(dialect, step):
    settings = Settings({"selects": True, "openlineage.declared_runs": dialect != "hive"})
    restored, marquez, datahub = 0, Marquez(), DataHub()
    for case in corpus(dialect)[::step]:
        for process in spark_lineage.parse_sql(case["sql"], dialect=dialect, schema=case["setup"]):
            if made := [validate(event) for event in events(process, settings)]:
                assert restore(made[-1]) == process
                restored += 1
                if "run" in made[-1]:
                    marquez.column_edges.clear()
                    assert {c.take(e) for e in made for c in (marquez, datahub)} == {200, 201}
                    assert marquez.column_edges == stated_edges(made[-1]), case["sql"]
    assert restored
