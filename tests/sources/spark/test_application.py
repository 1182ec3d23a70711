"""What holds across a stream of events, tried on recorded snapshots."""

import copy
import json

import pytest

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model import ParentRun, identity
from spark_lineage.settings import Settings
from spark_lineage.sources.spark import ApplicationReader, remembered_plans
from tests.sources.spark.catalogue import HEADER, describe, processes, recorded, recording


def events(name, major=4, session="plain"):
    return copy.deepcopy(recorded(recording(major, session))[name])


def by_root(stream):
    roots = dict.fromkeys(event["root"] for event in stream)
    return [[event for event in stream if event["root"] == root] for root in roots]


def one(stream, header=HEADER, **settings):
    application = ApplicationReader(header, Settings(settings))
    (process,) = [process for event in stream for process in application.feed(event)]
    return process


def edited(stream, old, new):
    return json.loads(json.dumps(stream).replace(old, new))


@pytest.mark.parametrize(
    ("name", "session"), [("writes/save-as-table", "plain"), ("delta/save-as-table", "connectors")]
)
def test_a_rerun_has_the_same_id_whether_it_creates_or_appends(name, session):
    days = [day for major in (3, 4) for day in by_root(events(name, major, session))[:3]]
    found = [one(day) for day in days]
    assert {process.operation for process in found} == {"CREATE_TABLE_AS_SELECT", "INSERT"}
    assert len({process.id for process in found}) == 1


def test_a_repeated_write_is_one_process_and_a_different_write_another():
    first, second, third, other = processes(events("writes/files"))
    assert first.id == second.id == third.id != other.id
    assert len({first.run.id, second.run.id, third.run.id}) == 3


def test_a_literal_changes_the_digest_and_not_the_id():
    stream = events("reported/cache")
    before, after = one(stream), one(edited(stream, '"d": "', '"d": "0'))
    assert before.id == after.id
    assert before.columns[0].digest != after.columns[0].digest


def test_a_failed_write_has_the_id_of_its_success_and_no_edges():
    stream = events("reported/cache")
    good = one(stream)
    for event in stream:
        event["failure"] = {
            "class": "org.apache.spark.SparkException",
            "condition": "DIVIDE_BY_ZERO",
        }
    bad = one(stream)
    assert (bad.id, bad.outputs, bad.failed) == (good.id, good.outputs, True)
    assert bad.inputs == bad.columns == bad.influences == bad.changes == ()
    assert bad.run.error == "org.apache.spark.SparkException: [DIVIDE_BY_ZERO]"


@pytest.mark.parametrize("major", [3, 4])
def test_a_new_table_has_its_location_schema_and_counts(major):
    process = one(by_root(events("writes/save-as-table", major))[0])
    (table,) = process.outputs
    assert table.location.name == "file:///data/warehouse/mart.db/saved"
    assert [field[:2] for field in table.schema] == [("fruit", "string")]
    assert process.run.rows == 2
    assert process.run.bytes > 0


def test_row_level_commands_have_counts():
    assert one(events("delta/merge", 4, "connectors")).run.rows == 2


def test_columns_carry_their_expression_functions_and_place():
    sticker, _ = one(events("reported/python-udf")).columns
    (label,) = processes(events("reported/checkpoint"))[0].columns
    assert sticker.expression == "<lambda>(variety, grade)"
    assert (label.expression, label.sources[0].functions) == ("upper(variety)", ("upper",))
    assert label.origin[:2] == ("job.py", 1)


def test_sql_text_is_masked_but_for_paths():
    create = processes(events("writes/lifecycle", 3))[0]
    assert "LOCATION '/data/ext'" in create.sql
    assert "TBLPROPERTIES ('?' = '?')" in create.sql


@pytest.mark.parametrize(
    ("facts", "settings", "job"),
    [
        ({}, {}, "cases"),
        ({"main_class": "com.shop.Daily"}, {}, "com.shop.Daily"),
        ({"script": "/container_7/daily.py"}, {}, "daily.py"),
        (
            {"script": "/a.py", "parent": {"AIRFLOW_CTX_DAG_ID": "d", "AIRFLOW_CTX_TASK_ID": "t"}},
            {},
            "d.t",
        ),
        ({"script": "/a.py"}, {"job": "mine"}, "mine"),
    ],
)
def test_the_jobs_name(facts, settings, job):
    assert one(events("reported/cache"), HEADER | facts, **settings).job == job


def test_the_parent_run():
    keys = {"parentJobNamespace": "air", "parentJobName": "d.t", "parentRunId": "1"}
    facet = {"job": {"namespace": "n", "name": "j"}, "run": {"runId": "2"}}

    def parent(**more):
        properties = {f"spark.openlineage.{key}": value for key, value in (keys | more).items()}
        return one(events("reported/cache"), HEADER | {"parent": properties}).run.parent

    assert parent() == parent(context="{") == ParentRun("air", "d.t", "1")
    assert parent(context=json.dumps({"parent": facet})) == ParentRun("n", "j", "2")


def test_a_sql_variable_is_a_gap_and_not_a_constant():
    process = one(edited(events("reported/cache"), '"?", {', '"VariableReference/0", {'))
    (column,) = process.columns
    assert [source.column.name for source in column.sources] == ["kg"]
    assert column.expression == "(kg * <variable>)"
    assert [gap.reason for gap in process.gaps] == ["unknown_source"]


def test_a_field_named_after_an_expression_is_masked_in_the_text():
    name = "concat(kg, hidden)"
    key = {"@": "Literal", "sql": f"'{name}'", "name": name}
    field = {"@": "GetStructField", "n": 1, "field": name}
    tokens = json.dumps([key, 95, "CreateNamedStruct/2", field])[1:-1]
    process = one(edited(events("reported/cache"), '[95, "?"', f'[{tokens}, "?"'))
    assert [source.column.name for source in process.columns[0].sources] == ["kg"]
    assert "(?, kg).?" in process.columns[0].expression
    assert "hidden" not in json.dumps(process.to_dict())


def test_a_struct_field_keeps_its_comment():
    plain = '["lat", "double", null]'
    process = one(edited(events("reported/cache"), plain, plain[:-1] + ', "pii"]'))
    valley, gps = process.inputs[0].schema[-1].fields
    assert [field.comment for field in (valley, gps, *gps.fields)] == [None, None, "pii", None]


def test_a_write_whose_root_never_ends_is_reported_at_the_finish():
    stream = [e for e in events("reported/foreach-batch") if e.get("id") != e.get("root")]
    (process,) = processes(stream)
    assert [dataset.name for dataset in process.outputs] == ["mart.d10"]
    assert [gap.reason for gap in process.gaps] == ["unknown_source"]


def test_a_stream_adds_up_sources_that_have_data_in_different_batches():
    batch = next(e for e in events("hops/stream-of-files") if e.get("plan", {}).get("stream"))
    first, second = processes([batch, batch, edited(batch, "/landing", "/other"), batch])
    assert first.id == second.id
    assert second.run.streaming
    assert [dataset.parts[-1] for dataset in second.inputs] == ["landing", "other"]


def test_no_state_piles_up(monkeypatch):
    monkeypatch.setattr(identity, "MOST_OUTPUTS", 20)
    monkeypatch.setattr(identity, "MOST_WRITES_TO_ONE", 5)
    monkeypatch.setattr(remembered_plans, "MOST_CHECKPOINTS", 5)
    stream = events("hops/checkpoints") + events("hops/stream-of-files")
    application = ApplicationReader(HEADER, Settings())
    sizes = []
    for number in range(1000, 1060):
        for event in edited(stream, "/data/", f"/data/{number}/"):
            application.feed(event)
        sizes.append(len(json.dumps(application.state())))
    assert max(sizes[30:]) <= sizes[29]


def test_an_unknown_operator_gives_a_gap_and_marked_edges():
    process = one(edited(events("reported/explode-keeps-its-name"), '"Generate"', '"Novel"'))
    assert [gap.reason for gap in process.gaps] == ["unknown_node"]
    crate, tags = process.columns
    assert all(source.opaque for source in (*crate.sources, *tags.sources))
    assert "tags" in [source.column.name for source in tags.sources]


def test_an_unknown_command_keeps_its_inputs():
    stream = edited(
        events("writes/insert-under-a-cte"), "InsertIntoHadoopFsRelationCommand", "Novel"
    )
    assert describe(one(stream)) == (
        "UNKNOWN <- imports\n  a: imports.lot_no transformation opaque\n  gap unknown_node"
    )


@pytest.mark.parametrize("damage", [{"plan": None, "problem": "Error"}, {"plan": {"nodes": 7}}])
def test_a_plan_that_could_not_be_copied_or_read_is_a_gap(damage):
    process = one([{"event": "execution", "id": 1, "root": 1, **damage}])
    assert [gap.reason for gap in process.gaps] == ["internal_error"]


def test_newer_formats_are_refused():
    with pytest.raises(FormatError, match="upgrade"):
        one(edited(events("reported/cache"), '"format": 1', '"format": 2'))
    with pytest.raises(FormatError, match="upgrade"):
        ApplicationReader(HEADER, Settings(), {"format": 2})


def test_steps_are_recorded_on_request():
    stream = events("reported/join-keys-are-indirect")
    assert one(stream).steps == ()
    steps = one(stream, **{"atlas.steps": True}).steps
    assert [(step.kind, step.after) for step in steps] == [
        ("read", ()),
        ("read", ()),
        ("join", (0, 1)),
        ("write", (2,)),
    ]
    assert ("grower", "string") in [field[:2] for field in steps[2].schema]
    assert [field.name for field in steps[3].schema] == ["kg", "grower"]
    (query,) = processes(events("operators/aggregates"), {"atlas.steps": True})
    assert [step.kind for step in query.steps] == ["read", "aggregate", "sort"]


def test_a_udf_can_be_declared():
    udfs = {"<lambda>": [2, "ref.rates.usd"]}
    process = one(events("reported/python-udf"), **{"plans.udfs": udfs})
    assert "sticker: harvest.grade transformation, ref.rates.usd" in describe(process)
    assert [dataset.name for dataset in process.inputs] == ["orchard.harvest", "ref.rates"]


def test_a_function_of_whole_rows_can_be_declared():
    def traced(**columns):
        settings = {"plans.udfs": {"score": columns}}
        return describe(processes(events("operators/pandas-and-arrow"), settings)[0])

    assert traced(fruit=["fruit"], points=[]) == (
        "SELECT <- imports\n  fruit: imports.fruit transformation\n  points:"
    )
    assert traced(fruit=["fruit"]).endswith("gap opaque_code points")
    assert traced(fruit=["fruit"], points=["typo"]).endswith("gap unknown_column points")


def test_what_cannot_be_traced_can_be_declared_for_the_output():
    outputs = {"mart.d05": {"mass": ["orchard.harvest.kg"]}}
    process = one(events("reported/pandas-round-trip"), **{"plans.outputs": outputs})
    assert describe(process) == (
        "CREATE_TABLE_AS_SELECT mart.d05 <- harvest [CREATE]\n  mass: harvest.kg transformation"
    )


def test_a_declaration_must_name_the_table():
    with pytest.raises(UsageError, match=r"write kg as database\.table\.column"):
        Settings({"plans.outputs": {"mart.d05": {"mass": ["kg"]}}})


def ids_in_a_notebook(*writes, interactive=True):
    """A write is its place among the writes to /files, and the column that it reads."""
    found = by_root(events("writes/files"))
    application = ApplicationReader({**HEADER, "interactive": interactive}, Settings())
    streams = [edited(found[place], '"net_kg"', f'"{column}"') for place, column in writes]
    return [p.id for stream in streams for event in stream for p in application.feed(event)]


def test_an_edited_cell_replaces_its_process_in_a_notebook_alone():
    append, overwrite = 0, 1
    cell = [(overwrite, "a"), (append, "b")]
    edited_cell = [(overwrite, "c"), (append, "d")]
    first, second, *again = ids_in_a_notebook(*cell, *edited_cell)
    assert first != second
    assert again == [first, second]
    assert len(set(ids_in_a_notebook(*cell, *edited_cell, interactive=False))) == 4


def test_in_a_notebook_rows_that_stay_keep_their_process():
    append, some_partitions = 0, 2
    assert len(set(ids_in_a_notebook((append, "a"), (append, "b"), (some_partitions, "c")))) == 3


def test_a_pipeline_is_named_by_its_specification():
    header = {**HEADER, "script": "/data/spark-pipeline.yml", "pipeline": "daily_sales"}
    assert one(events("reported/cache"), header).job == "daily_sales"


def test_a_table_that_was_created_on_a_condition_has_its_columns():
    created = processes(events("writes/conditions-that-hold"))[0]
    assert [field.name for field in created.outputs[0].schema] == ["a"]
    assert (
        not processes(events("writes/conditions-that-spark-is-silent-about"))[0].outputs[0].schema
    )


@pytest.mark.parametrize(
    ("heard", "gaps"),
    [
        ({}, []),
        ({"catalog_events": None}, ["unknown_effect"]),
        ({"catalog_events": [["CreateTable", "mart", "of_another_thread"]]}, ["unknown_effect"]),
    ],
    ids=["an earlier release", "forgotten", "another table"],
)
def test_a_condition_is_reported_unless_the_catalog_was_silent(heard, gaps):
    event = events("writes/conditions-that-change-nothing")[0]
    del event["catalog_events"]
    process = one([event | heard])
    assert ([gap.reason for gap in process.gaps], process.outputs[0].schema) == (gaps, ())


def test_a_model_that_is_saved_again_is_the_same_process():
    pipeline, stage, again = processes(events("writes/saved-models"))
    assert pipeline.id != stage.id == again.id


def test_only_the_ml_library_saves_models():
    stream = edited(events("writes/saved-models"), '"by_ml"', '"other"')
    names = [process.outputs[0].name.removeprefix("file:///data/") for process in processes(stream)]
    assert names[:4] == ["model/metadata", "model", "model-of-one/metadata", "model-of-one/data"]
