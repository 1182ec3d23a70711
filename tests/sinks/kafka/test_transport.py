import contextlib
import os
import socket

import pytest

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Refused, Unavailable
from spark_lineage.sinks.kafka import KafkaTransport, hooks, open_consumer
from spark_lineage.sinks.security.kerberos import Login
from tests.support.kafka import Broker
from tests.support.services import free_port, wait_until


def transport(servers, topic, **properties):
    return contextlib.closing(
        KafkaTransport(f"x+kafka://{servers}/{topic}", Settings(), properties)
    )


def test_messages_without_a_key_keep_their_order_on_a_topic_of_many_partitions(kafka):
    topic = kafka.topic(partitions=3)
    values = [b"%d" % number * 200 for number in range(1500)]
    with transport(kafka.bootstrap, topic) as sender:
        sender.send([(None, value) for value in values[:700]], 120)
        sender.send([(None, value) for value in values[700:]], 120)
    assert [record.value for record in kafka.read(topic)] == values


def test_what_was_sent_before_a_fault_in_making_a_message_arrives_before_the_next(kafka):
    topic, large = kafka.topic(), b"x" * 300_000

    def made():
        yield None, large
        raise Refused("it has no name")

    with transport(kafka.bootstrap, topic) as sender:
        with pytest.raises(Refused, match="no name"):
            sender.send(made(), 120)
        sender.send([(None, b"next")], 120)
    assert [record.value for record in kafka.read(topic)] == [large, b"next"]


def test_one_dead_broker_in_the_list_does_no_harm_and_a_consumer_reads_back(kafka):
    topic = kafka.topic()
    servers = f"127.0.0.1:{free_port()},{kafka.bootstrap}"
    with transport(servers, topic, **{"compression.type": "none"}) as sender:
        sender.send([(b"key", b"value")], 120)
    url = f"x+kafka://{servers}/{topic}"
    with contextlib.closing(open_consumer(url, Settings(), auto_offset_reset="earliest")) as reader:
        reader.subscribe([topic])
        ((record,),) = wait_until(lambda: reader.poll(1000), "a record").values()
    assert (record.key, record.value) == (b"key", b"value")


@pytest.mark.parametrize("size", [5_000, 50_000], ids=["for the topic", "for the client"])
def test_a_message_too_large_is_refused_and_the_next_goes_through(kafka, size):
    topic = kafka.topic(config={"max.message.bytes": "2000"})
    with transport(kafka.bootstrap, topic, **{"max.request.size": "20000"}) as sender:
        with pytest.raises(Refused, match="MessageSizeTooLarge"):
            sender.send([(None, os.urandom(size))], 120)
        sender.send([(None, b"small")], 120)
    assert [record.value for record in kafka.read(topic)] == [b"small"]


@pytest.mark.slow
def test_a_missing_topic_is_named_as_such(tmp_path):
    with Broker(tmp_path, properties={"auto.create.topics.enable": "false"}) as broker:
        with transport(broker.bootstrap, "absent") as sender:
            with pytest.raises(Unavailable, match="topic absent: does it exist"):
                sender.send([(None, b"lost")], 120)
            broker.topic(name="absent")
            sender.send([(None, b"kept")], 120)
        assert [record.value for record in broker.read("absent")] == [b"kept"]


def test_a_closed_port_is_named_as_such():
    server = f"127.0.0.1:{free_port()}"
    refused = pytest.raises(Unavailable, match=f"cannot reach {server}: Connection refused")
    with transport(server, "t") as sender, refused:
        sender.check(600)


def test_a_silent_server_is_given_up_on():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = f"127.0.0.1:{silent.getsockname()[1]}"
        with transport(server, "t") as sender, pytest.raises(Unavailable, match="answer"):
            sender.send([(None, b"x")], 0.5)


@pytest.fixture
def no_hooks(monkeypatch):
    """As if kafka-python had moved all that is private."""
    monkeypatch.setattr(hooks, "_private", lambda name: None)
    monkeypatch.setattr(hooks, "_their_kerberos", None)
    monkeypatch.delattr(hooks.Producer, "_stop_sender")


def test_without_the_hooks_messages_arrive_and_are_read_back(kafka, no_hooks):
    topic = kafka.topic()
    with transport(kafka.bootstrap, topic) as sender:
        sender.send([(b"key", b"value")], 120)
    url = f"x+kafka://{kafka.bootstrap}/{topic}"
    with contextlib.closing(open_consumer(url, Settings(), auto_offset_reset="earliest")) as reader:
        reader.subscribe([topic])
        ((record,),) = wait_until(lambda: reader.poll(1000), "a record").values()
    assert record.value == b"value"


def test_without_the_hooks_an_outage_is_still_an_outage(no_hooks):
    with transport(f"127.0.0.1:{free_port()}", "t") as sender, pytest.raises(Unavailable):
        sender.send([(None, b"x")], 0.5)


def test_without_the_hooks_kerberos_needs_the_default_ticket_cache(no_hooks):
    assert hooks.with_login({"sasl_kerberos_name": Login(), "acks": 1}) == {"acks": 1}
    with pytest.raises(UsageError, match="run kinit"):
        hooks.with_login({"sasl_kerberos_name": Login("etl", "etl.keytab")})
