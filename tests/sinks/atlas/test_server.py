"""What a real Atlas makes of our lineage, through Kafka and through REST."""

from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import open_sink
from spark_lineage.sinks.base import Denied
from tests.sinks.atlas import samples
from tests.sinks.atlas.samples import RUN, daily, table
from tests.support.atlas_server import GCP_MODEL
from tests.support.builders import RESOLVER, process
from tests.support.shared import shared

pytestmark = pytest.mark.atlas_server


def named(found, *types):
    return {name for name, node in found.items() if node["typeName"] in types}


def hook_writes(atlas_server, database):
    """A table with a tagged column, as a Hive hook and a steward would leave it."""
    name = f"{database}.orders"
    attributes = {"qualifiedName": f"{name}@primary", "name": "orders", "owner": "hive"}
    entities = [{"typeName": "hive_table", "guid": "-1", "attributes": attributes}]
    entities += [
        {
            "typeName": "hive_column",
            "guid": f"-1{number}",
            "labels": ["kept"],
            "attributes": {"qualifiedName": f"{name}.{c}@primary", "name": c, "type": "bigint"},
            "relationshipAttributes": {
                "table": {
                    "guid": "-1",
                    "typeName": "hive_table",
                    "relationshipType": "hive_table_columns",
                }
            },
        }
        for number, c in enumerate(["amount", "day", "unused"])
    ]
    atlas_server.call("POST", "/entity/bulk", json={"entities": entities})


def test_own_types_are_refused_until_they_are_installed(atlas_server):
    settings = Settings({"atlas.own_types": True, **atlas_server.login})
    sink = open_sink(atlas_server.rest_url, settings)
    with closing(sink), pytest.raises(UsageError, match="atlas-types"):
        sink.send([daily()], 120)
    assert "created spark_lineage_namenode" in install_types(atlas_server)
    assert "up to date" in install_types(atlas_server)


def install_types(atlas_server):
    settings = {"atlas.classifications": "Finance", **atlas_server.login}
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    result = CliRunner().invoke(cli, ["atlas-types", "--to", atlas_server.rest_url, *flags])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("engine", ["spark", "hive", "impala", "dbt"])
def test_a_columns_ancestors_and_no_duplicates(atlas_server, send, route, engine):
    db = f"{engine}_{route}"
    report = process({f"{db}.report.total": [f"{db}.daily.usd"]}, engine=engine)
    send(daily(db, engine=engine, run=RUN), report)
    found = atlas_server.ancestors("hive_column", f"{db}.report.total@primary")
    assert named(found, "hive_column") == {
        f"{db}.{name}@primary" for name in ("daily.usd", "orders.amount", "fx.rate")
    }
    tables = atlas_server.ancestors("hive_table", f"{db}.report@primary")
    assert named(tables, "hive_table") == {
        f"{db}.{name}@primary" for name in ("daily", "orders", "fx", "users")
    }
    everything = atlas_server.everything()
    send(daily(db, engine=engine, run=RUN), report)
    assert atlas_server.ancestors("hive_column", f"{db}.report.total@primary") == found
    again = atlas_server.everything()
    assert again == everything


def test_what_a_hook_wrote_is_untouched(atlas_server, send, route):
    db = f"hooked_{route}"
    hook_writes(atlas_server, db)
    before = atlas_server.entity("hive_table", f"{db}.orders@primary")
    orders = table(f"{db}.orders", amount="string")
    send(daily(db), samples.create(orders), samples.drop(orders))
    send(samples.drop(orders, evidence="declared"), whole_tables=True)
    after = atlas_server.entity("hive_table", f"{db}.orders@primary")
    assert (after["guid"], after["attributes"]) == (before["guid"], before["attributes"])
    assert after["relationshipAttributes"]["columns"] == before["relationshipAttributes"]["columns"]
    amount = atlas_server.entity("hive_column", f"{db}.orders.amount@primary")
    assert (amount["attributes"]["type"], amount["labels"]) == ("bigint", ["kept"])


def test_a_hook_that_comes_later_keeps_our_edges(atlas_server, send, route):
    db = f"late_{route}"
    send(daily(db))
    hook_writes(atlas_server, db)
    found = atlas_server.ancestors("hive_column", f"{db}.daily.usd@primary")
    assert not found[f"{db}.orders.amount@primary"]["isIncomplete"]
    amount = atlas_server.entity("hive_column", f"{db}.orders.amount@primary")
    assert amount["attributes"]["type"] == "bigint"


def test_former_inputs_leave_the_process_but_keep_showing_in_lineage(atlas_server, send, route):
    db = f"former_{route}"
    first, second = (process({f"{db}.t.x": [f"{db}.{name}.x"]}) for name in ("old", "new"))
    send(first, second)
    entity = atlas_server.entity("spark_process", f"INSERT:{db}.t:{second.id}@primary")
    links = entity["relationshipAttributes"]["inputs"]
    assert [link["guid"] for link in links if link["relationshipStatus"] == "ACTIVE"] == [
        atlas_server.entity("hive_table", f"{db}.new@primary")["guid"]
    ]
    found = atlas_server.ancestors("hive_table", f"{db}.t@primary")
    assert named(found, "hive_table") == {f"{db}.old@primary", f"{db}.new@primary"}


def test_every_store_is_accepted(atlas_server, send, route):
    written = samples.every_store(f"stores_{route}")
    send(written, version="2.1")
    send(written, version="2.1")
    for type_name, name in (("hive_table", "everything"), ("hive_column", "everything.x")):
        found = atlas_server.ancestors(type_name, f"stores_{route}.{name}@primary")
        assert len(found) == len(written.inputs) + 1


@pytest.mark.parametrize("engine", ["spark", "hive"])
def test_a_split_message_of_several_batches(atlas_server, send, route, engine, tmp_path):
    db = f"wide_{engine}_{route}"
    file = tmp_path / "atlas-application.properties"
    file.write_text("atlas.notification.message.max.length.bytes=2000")
    written = samples.wide(40, db, engine=engine, run=RUN)
    send(written, properties=file, whole_tables=True)
    owner = atlas_server.entity(f"{engine}_process", f"INSERT:{db}.target:{written.id}@primary")
    target = atlas_server.entity("hive_table", f"{db}.target@primary")
    assert len(owner["relationshipAttributes"]["columnLineages"]) == 40
    assert len(target["relationshipAttributes"]["columns"]) == 40
    last = written.columns[-1]
    found = atlas_server.ancestors("hive_column", f"{last.column}@primary")
    assert named(found, "hive_column") == {f"{last.sources[0].column}@primary"}


def test_a_rename_keeps_the_lineage_and_a_drop_deletes(atlas_server, send, route):
    db = f"renamed_{route}"
    old = table(f"{db}.daily", usd="double", day="date", constant="int")
    new = replace(table(f"{db}_2.final"), schema=old.schema)
    send(daily(db, outputs=(old,)), samples.rename(old, new), whole_tables=True)
    assert atlas_server.entity("hive_table", f"{db}.daily@primary") is None
    found = atlas_server.ancestors("hive_column", f"{db}_2.final.day@primary")
    assert named(found, "hive_column") == {f"{db}.orders.day@primary"}
    links = atlas_server.entity("hive_table", f"{db}_2.final@primary")["relationshipAttributes"]
    assert (links["db"]["displayText"], len(links["columns"])) == (f"{db}_2", 3)

    send(samples.drop(new), samples.drop(new), whole_tables=True)
    assert atlas_server.entity("hive_table", f"{db}_2.final@primary") is None
    assert atlas_server.entity("hive_column", f"{db}_2.final.day@primary") is None


@pytest.mark.parametrize("route", ["rest"])
def test_a_rename_onto_a_known_name_is_a_move(atlas_server, send):
    old, new = table("taken.old", a="int"), table("taken.new", a="int")
    renamed = samples.rename(old, new)
    send(samples.create(old), samples.create(new), renamed, renamed, whole_tables=True)
    found = atlas_server.ancestors("hive_table", "taken.new@primary")
    assert found["taken.old@primary"]["status"] == "DELETED"


def test_a_moved_path_is_deleted_and_stays_in_the_lineage(atlas_server, send, route):
    first, second, third = (RESOLVER.path(f"hdfs://ns/move/{route}/{name}") for name in "abc")
    moves = samples.move(first, second), samples.move(second, third)
    send(samples.create(first), *moves, whole_tables=route == "kafka")
    found = atlas_server.ancestors("hdfs_path", f"{third}@primary")
    assert [found[f"{path}@primary"]["status"] for path in (first, second)] == ["DELETED"] * 2


@pytest.mark.parametrize("route", ["rest"])
def test_a_deleted_folder_takes_what_is_beneath_it(atlas_server, send):
    names = ["rm/a b", "rm/a b/x", "rm/a b/x/y", "rm/a bc", "rm/A b/x"]
    paths = [RESOLVER.path(f"hdfs://ns/{name}") for name in names]
    columns = {f"{path}#c": ["rm.source.c"] for path in paths[:4]}
    send(*map(samples.create, paths), process(columns))
    send(samples.drop(paths[0]))
    assert [n for n in atlas_server.search(typeName="DataSet") if n.startswith("hdfs://ns/rm")] == [
        "hdfs://ns/rm/A b/x@primary",
        "hdfs://ns/rm/a bc#c@primary",
        "hdfs://ns/rm/a bc@primary",
    ]


@pytest.mark.parametrize("route", ["rest"])
def test_a_deleted_folder_leaves_what_a_steward_has_worked_on(atlas_server, send):
    install_types(atlas_server)
    names = ("", "/plain", "/described", "/owned", "/labelled", "/tagged")
    paths = [RESOLVER.path(f"hdfs://ns/steward{name}") for name in names]
    send(*map(samples.create, paths), process({f"{p}#c": ["steward.s.c"] for p in paths[1:3]}))
    guids = [atlas_server.entity("hdfs_path", f"{path}@primary")["guid"] for path in paths]
    for guid, name in zip(guids[2:4], ("description", "owner"), strict=True):
        atlas_server.call("PUT", f"/entity/guid/{guid}", query={"name": name}, json="theirs")
    atlas_server.call("POST", f"/entity/guid/{guids[4]}/labels", json=["gold"])
    tags = [{"typeName": "Finance"}]
    atlas_server.call("POST", f"/entity/guid/{guids[5]}/classifications", json=tags)
    send(samples.drop(paths[0]))
    left = [name for name in atlas_server.search(typeName="DataSet") if "ns/steward" in name]
    assert left == sorted(f"{name}@primary" for name in (*paths[2:], f"{paths[2]}#c"))


@pytest.mark.parametrize("route", ["rest"])
def test_a_deleted_s3_folder_stays_if_atlas_would_take_anothers_along(atlas_server, send):
    ours, mixed = (RESOLVER.path(f"s3a://cascade/{name}") for name in ("ours", "shared"))
    send(*(samples.create(RESOLVER.path(f"{f.spelling}/in")) for f in (ours, mixed)), version="2.4")
    inner = atlas_server.entity("aws_s3_v2_directory", "s3a://cascade/shared/in/@primary")
    atlas_server.call("POST", f"/entity/guid/{inner['guid']}/labels", json=["gold"])
    send(samples.drop(ours), samples.drop(mixed), version="2.4")
    assert [n for n in atlas_server.search(typeName="aws_s3_v2_directory") if "cascade" in n] == [
        "s3a://cascade/shared/@primary",
        "s3a://cascade/shared/in/@primary",
    ]


def test_a_folder_does_not_take_the_place_of_another_buckets(atlas_server, send, route, tmp_path):
    file = tmp_path / "atlas-application.properties"
    file.write_text("atlas.hook.hive.aws_s3.atlas.model.version=v1")
    bucket = {"qualifiedName": f"s3://hooks-{route}@primary", "name": "hooks"}
    name, prefix = f"s3://hooks-{route}/{route}@primary", f"/{route}"
    folder = {"qualifiedName": name, "name": prefix, "objectPrefix": prefix}
    link = {"bucket": {"guid": "-1", "typeName": "aws_s3_bucket"}}
    hooks = [
        {"typeName": "aws_s3_bucket", "guid": "-1", "attributes": bucket},
        {"typeName": "aws_s3_pseudo_dir", "attributes": folder, "relationshipAttributes": link},
    ]
    atlas_server.call("POST", "/entity/bulk", json={"entities": hooks})
    before = atlas_server.entity("aws_s3_pseudo_dir", name)
    sources = [f"s3://{start}-{route}{prefix}" for start in ("hooks", "second", "third")]
    send(process({f"buckets_{route}.t.x": [f"{s}#x" for s in sources]}), properties=file)
    after = atlas_server.entity("aws_s3_pseudo_dir", name)
    assert (after["guid"], after["attributes"]) == (before["guid"], before["attributes"])
    found = atlas_server.ancestors("hive_table", f"buckets_{route}.t@primary")
    assert named(found, "aws_s3_pseudo_dir") == {f"{source}@primary" for source in sources}


def test_what_a_steward_wrote_on_our_entities_outlasts_a_rerun(atlas_server, send, route):
    path = f"hdfs://ns/notes/{route}"
    written = process({f"notes_{route}.t.x": [f"{path}#x"]}, run=RUN)
    send(written)
    notes = {
        ("hdfs_path", f"{path}@primary"): "description",
        ("DataSet", f"{path}#x@primary"): "description",
        ("spark_process", f"INSERT:notes_{route}.t:{written.id}@primary"): "userDescription",
    }
    for key, attribute in notes.items():
        guid = atlas_server.entity(*key)["guid"]
        for name in (attribute, "owner"):
            atlas_server.call("PUT", f"/entity/guid/{guid}", query={"name": name}, json="theirs")
    before = [atlas_server.entity(*key)["attributes"] for key in notes]
    send(written)
    assert [atlas_server.entity(*key)["attributes"] for key in notes] == before
    assert all("theirs" in attributes["owner"] for attributes in before)


@pytest.mark.parametrize("route", ["rest"])
def test_a_whole_table_keeps_the_parameters_that_an_import_gave_it(atlas_server, send):
    attributes = {"qualifiedName": "imported.t@primary", "name": "t", "parameters": {"a": "b"}}
    imported = {"typeName": "hive_table", "attributes": attributes}
    atlas_server.call("POST", "/entity/bulk", json={"entities": [imported]})
    located = replace(table("imported.t"), location=RESOLVER.path("hdfs://ns/imported"))
    send(samples.create(located), whole_tables=True)
    stored = atlas_server.entity("hive_table", "imported.t@primary")["attributes"]
    assert stored["parameters"] == {"a": "b", "location": "hdfs://ns/imported"}


@pytest.mark.parametrize("route", ["rest"])
def test_gcs_paths_have_the_types_that_the_server_has(atlas_server, send):
    def sent(name):
        send(process({f"gcs.{name}.x": [f"gs://lake/{name}#x"]}))
        return atlas_server.ancestors("hive_table", f"gcs.{name}@primary")

    assert named(sent("before"), "hdfs_path") == {"gs://lake/before"}
    model = shared("contracts/atlas-models") / "3000-Cloud" / GCP_MODEL
    atlas_server.call("POST", "/types/typedefs", body=model.read_bytes())
    assert named(sent("after"), "gcp_storage_virtual_directory") == {"gs://lake/after/@primary"}


def test_a_path_has_its_parents_up_to_the_name_node(atlas_server, send, route):
    install_types(atlas_server)
    path = RESOLVER.path(f"hdfs://{route}/data/raw")
    send(samples.create(path))  # as a hook would, which knows nothing of the tree
    send(samples.create(path), own_types=True)
    send(samples.create(path))
    links, chain = atlas_server.entity("hdfs_path", f"{path}@primary")["relationshipAttributes"], []
    while parent := links.get("parentFolder") or links.get("nameNode"):
        chain.append(parent["displayText"])
        entity = atlas_server.call("GET", f"/entity/guid/{parent['guid']}")["entity"]
        links = entity["relationshipAttributes"]
    assert chain == ["/data", "/", route]


def test_steps_are_linked_and_can_be_listed(atlas_server, send, route):
    install_types(atlas_server)
    db = f"steps_{route}"
    written = samples.with_steps(db)
    send(written, steps=True, own_types=True)
    steps = [f"step:{written.id}:{number}@primary" for number in range(1, 6)]
    job = f"job:{db}.py@primary"
    found = atlas_server.ancestors("hive_table", f"{db}.daily@primary")
    assert named(found, "spark_table") == set(steps)
    join = atlas_server.entity("spark_table", steps[2])["relationshipAttributes"]
    assert sorted(column["displayText"] for column in join["columns"]) == ["amount", "rate"]
    for tag, expected in (("spark_lineage_job", [job]), ("spark_lineage_step", steps)):
        label = {"attributeName": "__labels", "operator": "contains", "attributeValue": tag}
        for search in ({"classification": tag}, {"typeName": "Asset", "entityFilters": label}):
            listed = atlas_server.search(**search)
            assert [name for name in listed if name == job or written.id in name] == expected
    assert {job, *steps} < set(atlas_server.search(classification="spark_lineage"))


def test_classifications_go_on_what_we_create(atlas_server, send, route):
    db, tag = f"tagged_{route}", "Finance" if route == "kafka" else "Made on demand"
    install_types(atlas_server)
    hook_writes(atlas_server, db)
    written = daily(db)
    send(written, classifications=tag)
    tagged = atlas_server.search(classification=tag)
    assert f"INSERT:{db}.daily:{written.id}@primary" in tagged
    assert f"{db}.orders@primary" not in tagged


@pytest.mark.parametrize("route", ["rest"])
def test_names_stay_data(atlas_server, send):
    odd = "hdfs://ns/odd/a&b=c+d%20?'\"<ü>;x/y"
    written = process({"odd.t.x": ["odd.s.x"]}, inputs=(RESOLVER.path(odd, globs=False),))
    send(written, written)
    assert f"{odd}@primary" in atlas_server.ancestors("hive_table", "odd.t@primary")


@pytest.mark.parametrize("route", ["kafka"])
def test_over_kafka_an_undefined_classification_costs_the_whole_message(atlas_server, send):
    with pytest.raises(AssertionError, match="Undefined"):
        send(daily("undefined"), classifications="Undefined")
    assert atlas_server.entity("hive_table", "undefined.daily@primary") is None


def test_a_wrong_password_is_called_that(atlas_server, monkeypatch):
    monkeypatch.setenv("SPARK_LINEAGE_ATLAS_PASSWORD", "wrong")
    sink = open_sink(atlas_server.rest_url, Settings(atlas_server.login))
    with closing(sink), pytest.raises(Denied, match="the password of admin"):
        sink.check(60)
