"""Hook messages, as Atlas's deserializer and type registry read them."""

import json
from dataclasses import replace

import pytest

from spark_lineage.errors import UsageError
from spark_lineage.model import Gap, Process
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import messages
from spark_lineage.sinks.atlas.hook import MAX_BYTES, packed
from tests.sinks.atlas import samples
from tests.sinks.atlas.samples import RUN, daily, table
from tests.support.builders import RESOLVER, process

DAILY_COLUMNS = {
    "sales.daily.usd@primary": {"sales.orders.amount@primary", "sales.fx.rate@primary"},
    "sales.daily.day@primary": {"sales.orders.day@primary"},
}


@pytest.fixture
def sent(validate_atlas, tmp_path):
    def send(process, properties=None, namespace=None, **options):
        values = {f"atlas.{name}": value for name, value in options.items()}
        if properties is not None:
            values["atlas.properties"] = tmp_path / "atlas-application.properties"
            values["atlas.properties"].write_text(properties)
        return validate_atlas(messages(process, Settings({**values, "namespace": namespace})))

    return send


def types(received):
    return {entity["typeName"] for entity in received.entities()}


@pytest.mark.parametrize(
    ("engine", "run", "extra"),
    [
        ("spark", RUN, {"spark_application"}),
        ("hive", RUN, {"hive_process_execution"}),
        ("impala", RUN, {"impala_process_execution"}),
        ("spark", None, set()),
        ("hive", None, set()),
        ("impala", None, set()),
    ],
)
def test_each_engine_has_its_types_and_only_a_run_has_an_execution(sent, engine, run, extra):
    written = daily(engine=engine, run=run)
    received = sent(written)
    assert types(received) == {f"{engine}_process", f"{engine}_column_lineage", *extra}
    assert received.column_lineage() == DAILY_COLUMNS
    assert received.processes() == {
        f"INSERT:sales.daily:{written.id}@primary": (
            ["sales.fx@primary", "sales.orders@primary", "sales.users@primary"],
            ["sales.daily@primary"],
        )
    }


@pytest.mark.parametrize("engine", ["hdfs", "airflow", "dbt"])
def test_other_engines_use_the_base_type(sent, engine):
    assert types(sent(daily(engine=engine, run=RUN))) == {"Process"}


def test_a_rerun_names_the_same_entities(sent):
    later = RUN._replace(id="run-2", started=5_000, ended=6_000, application=None)
    assert sent(daily(run=RUN)).names() == sent(daily(run=later)).names()


def test_a_failed_write_and_a_plain_select_say_nothing(sent):
    assert sent(daily(run=RUN._replace(status="failed"))).bodies == []
    assert sent(process({}, ["a.b.c FILTER"], operation="SELECT")).bodies == []


def test_every_store_has_its_entity_and_its_columns(sent):
    received = sent(samples.every_store("shop"))
    assert received.column_lineage()["shop.everything.x@primary"] == {
        "shop.plain.x@primary",
        "iceberg.shop.events.x@primary",
        "shop.public.users.x@postgres://db:5432",
        "hdfs://nn:8020/shop/Raw#x@primary",
        "s3a://lake/shop/Raw/#x@primary",
        "abfss://box@acct/shop/Raw#x@primary",
        "gs://lake/shop/Raw/#x@primary",
        "ofs://om/vol/bkt/shop/Raw#x@primary",
        "file:/tmp/shop/raw#x@primary",
        "shop.events#x@primary",
        "shop:Profiles#x@primary",
        "dashboard://looker.shop#x@primary",
    }
    assert received.names("kafka_topic") == ["shop.events@primary"]
    assert received.names("hbase_namespace") == ["shop@primary"]
    assert received.names("rdbms_table") == ["shop.public.users@postgres://db:5432"]
    assert received.names("hive_db") == ["iceberg:shop@primary"]
    plain = [entity["attributes"]["name"] for entity in received.entities("DataSet")]
    assert "looker.shop (dashboard)" in plain
    assert "hunter2" not in json.dumps(received.bodies)


def test_a_process_read_back_from_the_spool_gives_the_same_messages():
    written = samples.every_store("shop")
    restored = Process.from_dict(json.loads(json.dumps(written.to_dict())))
    assert messages(restored, Settings()) == messages(written, Settings())


@pytest.mark.parametrize("text", ['"},{"x":"', "\\", "%b{0}", "é😀"])
def test_text_stays_text_wherever_it_stands(text):
    def made(word):
        lineage = {f"a.t{word}.c{word}": [f"a.s{word}.c{word}"]}
        ran = process(lineage, job=word, sql=word, run=RUN._replace(user=word))
        return messages(ran, Settings()), ran.id

    (awkward, own_id), (plain, plain_id) = made(text), made("wordy")
    expected = json.dumps(plain).replace("wordy", json.dumps(text)[1:-1])
    assert awkward == json.loads(expected.replace(plain_id, own_id))


def test_fields_fold_to_their_column(sent):
    written = process({"d.t.place.lat": ["d.s.gps.lat"], "d.t.place.lon": ["d.s.gps.lon", "d.s.z"]})
    received = sent(written)
    assert received.column_lineage() == {"d.t.place@primary": {"d.s.gps@primary", "d.s.z@primary"}}
    assert len(received.entities("spark_column_lineage")) == 1


def test_a_multi_insert_keeps_columns_of_one_name_apart(sent):
    received = sent(process({"d.a.x": ["d.s.p"], "d.b.x": ["d.s.q"]}, engine="hive"))
    assert len(set(received.names("hive_column_lineage"))) == 2


def test_gaps_influences_and_possible_sources_are_described(sent):
    written = daily(engine="hive", gaps=(Gap("opaque_code", "a script hides the flow"),))
    usd = written.columns[0]
    possible = tuple(source._replace(opaque=True) for source in usd.sources)
    received = sent(replace(written, columns=(usd._replace(sources=possible, incomplete=True),)))
    [owner], [lineage] = received.entities("hive_process"), received.entities("hive_column_lineage")
    assert "Gap (opaque_code): a script hides the flow" in owner["attributes"]["description"]
    assert "FILTER: sales.users.active" in owner["attributes"]["description"]
    assert "Incomplete" in lineage["attributes"]["description"]
    assert "sales.fx.rate (possibly)" in lineage["attributes"]["description"]
    assert lineage["attributes"]["depenendencyType"] == "SCRIPT"


def test_long_sql_is_cut_to_what_atlas_can_index(sent):
    [entity] = sent(daily(sql="é" * 40_000)).entities("spark_process")
    text = entity["attributes"]["queryText"]
    assert len(text.encode()) < 32_766
    assert text.endswith("é [cut]")


def test_whole_tables_never_list_their_columns(sent):
    target = table("sales.daily", usd="double", day="date", constant="int")
    received = sent(daily(outputs=(target,)), whole_tables=True)
    columns = {e["attributes"]["qualifiedName"]: e for e in received.entities("hive_column")}
    assert columns["sales.daily.constant@primary"]["attributes"]["type"] == "int"
    assert columns["sales.orders.amount@primary"]["attributes"]["type"] == "unknown"
    assert received.column_lineage() == DAILY_COLUMNS
    # A list would make Atlas delete every column that is not on it.
    assert {tuple(e["relationshipAttributes"]) for e in received.entities("hive_table")} == {
        ("db",)
    }


def test_plain_ddl_is_a_table_and_no_process(sent):
    created = samples.create(table("d.t", a="int"))
    assert sent(created).bodies == []
    assert sent(created, whole_tables=True).names() == ["d@primary", "d.t@primary", "d.t.a@primary"]


@pytest.mark.parametrize(
    ("dataset", "evidence", "whole", "deleted"),
    [
        (table("d.t"), "observed", True, [("hive_table", "d.t@primary")]),
        (table("d.t"), "observed", False, []),
        (table("d.t"), "declared", True, []),
        (replace(table("d.t"), temporary=True), "observed", True, []),
        (table("iceberg.d.t"), "observed", False, [("hive_table", "iceberg.d.t@primary")]),
        (RESOLVER.path("hdfs://ns/a"), "observed", True, [("hdfs_path", "hdfs://ns/a@primary")]),
        (RESOLVER.path("hdfs://ns/a"), "observed", False, []),
        (RESOLVER.hbase("a"), "observed", False, []),
        (replace(table("iceberg.d.t"), spelling="d.t"), "observed", False, []),
        (RESOLVER.path("hdfs://ns/a"), "declared", True, []),
        (RESOLVER.path("s3://lake"), "observed", True, []),
    ],
)
def test_only_an_observed_drop_that_no_hook_reports_deletes(
    sent, dataset, evidence, whole, deleted
):
    received = sent(samples.drop(dataset, evidence=evidence), whole_tables=whole)
    assert (received.deleted, received.entities()) == (deleted, [])


def test_an_observed_rename_renames_the_columns_and_then_the_table(sent):
    renamed = samples.rename(table("d.old", a="int"), table("e.new"))
    assert sent(renamed).bodies == []
    *updates, upsert = sent(renamed, whole_tables=True).bodies
    assert [
        (
            body["entityId"]["uniqueAttributes"]["qualifiedName"],
            body["entity"]["entity"]["attributes"]["qualifiedName"],
        )
        for body in updates
    ] == [("d.old.a@primary", "e.new.a@primary"), ("d.old@primary", "e.new@primary")]
    assert upsert["type"] == "ENTITY_CREATE_V2"


def test_a_declared_rename_is_only_lineage(sent):
    renamed = samples.rename(table("d.old"), table("d.new"), evidence="declared")
    received = sent(renamed, whole_tables=True)
    assert [body["type"] for body in received.bodies] == ["ENTITY_CREATE_V2"]
    assert list(received.processes().values()) == [(["d.old@primary"], ["d.new@primary"])]


def test_a_move_is_a_process_and_then_a_delete(sent):
    moved = samples.move(RESOLVER.path("hdfs://ns/a"), RESOLVER.path("hdfs://ns/b"))
    received = sent(moved, whole_tables=True)
    assert [body["type"] for body in received.bodies] == ["ENTITY_CREATE_V2", "ENTITY_DELETE_V2"]
    assert received.deleted == [("hdfs_path", "hdfs://ns/a@primary")]


def test_steps_travel_apart_and_are_linked_in_order(sent):
    written = samples.with_steps("sales")
    assert len(sent(written).bodies) == 1
    received = sent(written, steps=True, own_types=True)
    step = [f"step:{written.id}:{number}@primary" for number in range(1, 6)]
    assert len(received.bodies) == 2
    assert list(received.processes().values())[1:] == [
        (["sales.orders@primary"], [step[0]]),
        (["sales.fx@primary"], [step[1]]),
        (step[:2], [step[2]]),
        ([step[2]], [step[3]]),
        ([step[3]], [step[4]]),
        ([step[4]], ["sales.daily@primary"]),
    ]
    assert len(received.entities("spark_column")) == 6


def test_classifications_are_attached_and_do_not_spread(sent):
    for entity in sent(daily(), classifications="Finance").entities():
        [tag] = entity["classifications"]
        assert (tag["typeName"], tag["propagate"]) == ("Finance", False)
    with pytest.raises(UsageError, match="Atlas would refuse 'a/b'"):
        Settings({"atlas.classifications": "a/b"})


@pytest.mark.parametrize(
    ("properties", "namespace"),
    [
        ("", "primary"),
        ("atlas.cluster.name=old", "old"),
        ("atlas.cluster.name=old\natlas.metadata.namespace = cm ", "cm"),
    ],
)
def test_the_namespace_comes_from_the_properties(sent, properties, namespace):
    assert f"sales.daily.day@{namespace}" in sent(daily(), properties).column_lineage()


def test_our_own_namespace_setting_wins(sent):
    received = sent(daily(), "atlas.metadata.namespace=cm", namespace="primary")
    assert received.column_lineage() == DAILY_COLUMNS


@pytest.mark.parametrize(
    ("properties", "has_table"),
    [
        (r"atlas.hook.hive.hive_table.ignore.pattern=tmp\\..*, \\Qsales.fx\\E@.*", False),
        (r"atlas.hook.entity.ignore.pattern=(?<db>sales)\\.f.{1\,2}@primary", False),
        (r"atlas.hook.hive.hive_table.prune.pattern=sales\\.fx@.*", True),
    ],
)
def test_ignore_and_prune_patterns(sent, properties, has_table):
    received = sent(daily(), properties)
    [(inputs, _)] = received.processes().values()
    assert ("sales.fx@primary" in inputs) == has_table
    assert received.column_lineage()["sales.daily.usd@primary"] == {"sales.orders.amount@primary"}


def test_a_pattern_must_match_a_whole_name_and_an_ignored_output_has_no_process(sent):
    key = "atlas.hook.hive.hive_table.ignore.pattern"
    assert sent(daily(), f"{key}=sales.daily").column_lineage() == DAILY_COLUMNS
    assert sent(daily(), f"{key}=sales.daily@primary").bodies == []


@pytest.mark.parametrize(
    "line",
    [
        "atlas.hook.entity.ignore.pattern=tmp(",
        "atlas.hook.entity.ignore.pattern=[a-z&&[^x]]",
        "atlas.hook.hive.hdfs_path.convert_to_lowercase=maybe",
    ],
)
def test_a_wrong_property_is_named(sent, line):
    with pytest.raises(UsageError, match=line.partition("=")[0]):
        sent(daily(), line)


@pytest.mark.parametrize(
    ("width", "limit", "compress", "kind", "split"),
    [
        (2, MAX_BYTES, True, "NONE", False),
        (50, 20_000, True, "GZIP", False),
        (50, 1_500, True, "GZIP", True),
        (5_000, MAX_BYTES, False, "NONE", True),
    ],
)
def test_atlas_reassembles_a_long_message(validate_atlas, width, limit, compress, kind, split):
    [envelope] = messages(samples.wide(width), Settings())
    values = packed(envelope, limit, compress=compress)
    assert {json.loads(value)["msgCompressionKind"] for value in values} == {kind}
    assert (len(values) > 1) == split
    assert max(map(len, values)) <= limit
    assert len(validate_atlas(values).column_lineage()) == width


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda entity: entity["attributes"].pop("depenendencyType"), "mandatory"),
        (lambda entity: entity["relationshipAttributes"].pop("query"), "mandatory"),
        (lambda entity: entity["attributes"].update(dependencyType="x"), "unknown"),
        (lambda entity: entity["relationshipAttributes"]["query"].update(guid="-99"), "nothing"),
        (lambda entity: entity.update(typeName="hdfs_process"), "unknown type"),
    ],
)
def test_the_validator_notices_a_wrong_message(validate_atlas, damage, problem):
    [envelope] = messages(daily(engine="hive"), Settings())
    damage(envelope["message"]["entities"]["entities"][-1])
    with pytest.raises(AssertionError, match=problem):
        validate_atlas([envelope])
