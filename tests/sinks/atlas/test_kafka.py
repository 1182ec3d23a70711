"""The Kafka sink, on a real broker."""

from contextlib import closing

from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import open_sink
from spark_lineage.sinks.base import Batch
from tests.sinks.atlas import samples
from tests.support.builders import RESOLVER


def send(url, processes, settings):
    with closing(open_sink(url, settings)) as sink:
        sink.send(processes, 120)


def test_five_thousand_columns_arrive_whole(kafka, validate_atlas):
    topic, written = kafka.topic(), samples.wide(5_000)
    send(f"atlas+kafka://{kafka.bootstrap}/{topic}", [written], Settings())
    assert validate_atlas(kafka.read(topic)).column_lineage() == {
        f"{column.column}@primary": {f"{column.sources[0].column}@primary"}
        for column in written.columns
    }


def test_a_parsed_process_is_the_same_bytes_on_every_attempt(kafka):
    topic, batch = kafka.topic(), Batch(lambda start, stop: None)
    batch.append(samples.daily())
    batch.times.append(1_000)
    for _ in range(2):
        send(f"atlas+kafka://{kafka.bootstrap}/{topic}", batch, Settings())
    first, second = (record.value for record in kafka.read(topic))
    assert first == second
    assert b'"msgCreationTime":1000,' in first


def test_a_parsed_catalog_of_unknown_kind_is_warned_of_once(kafka, caplog):
    url = f"atlas+kafka://{kafka.bootstrap}/{kafka.topic()}"
    created = [samples.create(RESOLVER.named("ice.d.t"), evidence="declared")] * 2
    send(url, created, Settings())
    send(url, created, Settings({"atlas.metastore_catalogs": []}))
    assert caplog.text.count("the catalog ice gets tables of its own") == 1


def test_a_properties_file_alone_is_enough_and_parts_keep_their_order(
    kafka, validate_atlas, tmp_path
):
    topic = kafka.topic(partitions=3)
    (tmp_path / "atlas-application.properties").write_text(
        f"atlas.kafka.bootstrap.servers={kafka.bootstrap}\n"
        "atlas.kafka.hook.group.id=atlas\n"
        "atlas.kafka.data=${sys:atlas.home}/data/kafka\n"
        "atlas.kafka.zookeeper.session.timeout.ms=400\n"
        f"atlas.notification.hook.topic.name={topic}\n"
        "atlas.notification.message.max.length.bytes=20000\n"
        "atlas.metadata.namespace=cm\n"
    )
    processes = [samples.wide(1_000), samples.drop(RESOLVER.named("lake.d.t"))]
    send("atlas+kafka://", processes, Settings({"atlas.properties": tmp_path}))

    records = kafka.read(topic)
    received = validate_atlas(records)
    assert len(records) > 3
    assert len({record.partition for record in records}) == 1
    assert len(received.column_lineage()) == 1_000
    assert received.deleted == [("hive_table", "lake.d.t@cm")]
