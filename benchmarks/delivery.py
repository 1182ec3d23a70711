"""Drains a backlog to a real Kafka broker, beside bare kafka-python with the same messages.

    python -m benchmarks.delivery [--processes 5000] [--rounds 3] [--profile]

`flush` reads the spool and builds each message. The peer gets them ready-made and in memory, and
has the same batching and compression. They take turns, each in a fresh process that has finished
its imports, and the median round counts. The peer also runs once with kafka-python's defaults.
"""

import argparse
import contextlib
import cProfile
import io
import multiprocessing
import pickle
import pstats
import shutil
import statistics
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
from kafka import KafkaProducer

from spark_lineage.cli import flush
from spark_lineage.model import Application, Field, Run
from spark_lineage.settings import Settings
from spark_lineage.sinks import registry, sender
from spark_lineage.sinks.delivery import Delivery, Outbox
from spark_lineage.sinks.kafka.properties import producer_options
from tests.support.builders import process
from tests.support.kafka import Broker

COLUMNS = 12
OUR_OPTIONS = {**producer_options({}), "linger_ms": 50}


def write(number):
    """A Spark write of 12 columns, joined from two tables."""
    orders, customers, target = (f"{db}.table_{number}" for db in ("sales", "crm", "mart"))
    columns = {
        f"{target}.column_{n}": [f"{orders}.column_{n}"]
        if n % 3
        else [f"{orders}.column_{n} AGGREGATION", f"{customers}.column_{n} CONDITIONAL"]
        for n in range(COLUMNS)
    }
    started = 1_767_614_400_000 + number
    run = Run(f"run-{number}", started, started + 900, application=Application("app-1", "nightly"))
    influences = [f"{orders}.column_0 JOIN", f"{customers}.column_0 JOIN"]
    made = process(columns, influences, job=f"job_{number % 50}", run=run)
    schema = tuple(Field(f"column_{n}", "bigint") for n in range(COLUMNS))
    return replace(
        made,
        inputs=tuple(replace(dataset, schema=schema) for dataset in made.inputs),
        outputs=tuple(replace(dataset, schema=schema) for dataset in made.outputs),
    )


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def apart(work, *arguments):
    """In a process of its own, so that its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def drain(url, spool, profile):
    registry.open_sink(url, Settings()).close()  # for its imports
    profiler, sizes, done = cProfile.Profile(), [], threading.Event()
    if profile:
        carry = sender.Sender._carry
        sender.Sender._carry = lambda *arguments: profiler.runcall(carry, *arguments)

    def watch_memory():
        while not done.wait(0.1):
            sizes.append(psutil.Process().memory_info().rss)

    threading.Thread(target=watch_memory).start()
    options = ["--spool", str(spool), "--set", "delivery.patience=120"]
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            times = timed(lambda: flush.command(options, standalone_mode=False))
    finally:
        done.set()
    if profile:
        pstats.Stats(profiler).strip_dirs().sort_stats("cumulative").print_stats(30)
    return *times, max(sizes, default=psutil.Process().memory_info().rss)


def ours(url, backlog, profile=False):
    return apart(
        drain, url, shutil.copytree(backlog, tempfile.mkdtemp(dir=backlog.parent) + "/s"), profile
    )


def spooled(url, folder, count):
    outbox = Outbox(Settings({"to": url, "spool": folder}))
    for start in range(0, count, 500):
        outbox.append(map(write, range(start, min(start + 500, count))))
    return folder


def bare(bootstrap, topic, file, options, share=1):
    messages = pickle.loads(file.read_bytes())
    del messages[len(messages) // share :]

    def work():
        producer = KafkaProducer(bootstrap_servers=bootstrap, **options)
        futures = [producer.send(topic, value, key) for key, value in messages]
        producer.close()
        assert all(future.succeeded() for future in futures)

    return [seconds * share for seconds in timed(work)]


def one_at_a_time(url, folder, count=300):
    """CPU seconds for each write of a running job, which is spooled and sent on its own."""
    processes = [write(number) for number in range(count)]
    with Delivery(Settings({"to": url, "spool": folder, "delivery.patience": 120})) as delivery:

        def work(chosen):
            for one in chosen:
                delivery.spool([one])
                assert delivery.deliver().complete

        work(processes[:1])
        return timed(lambda: work(processes))[1] / count


def compare(broker, folder, kind, arguments):
    count, topic = arguments.processes, broker.topic()
    url = f"{kind}+kafka://{broker.bootstrap}/{topic}"
    backlog = spooled(url, folder / kind, count)
    ours(url, backlog, arguments.profile)  # warms the broker, and gives the peer its messages
    messages = [(record.key, record.value) for record in broker.read(topic)]
    (file := folder / "messages").write_bytes(pickle.dumps(messages))
    megabytes = sum(len(value) for _, value in messages) / 1e6
    print(f"{kind}: {count:,} processes, {len(messages):,} messages, {megabytes:.0f} MB")
    peer = (bare, broker.bootstrap, topic, file)
    rounds = [(ours(url, backlog), apart(*peer, OUR_OPTIONS)) for _ in range(arguments.rounds)]
    wall, cpu, peak = map(statistics.median, zip(*(own for own, _ in rounds), strict=True))
    same = map(statistics.median, zip(*(other for _, other in rounds), strict=True))
    print(f"  {'spark-lineage':26}{count / wall:7,.0f} processes/s  {cpu:6.1f} s CPU")
    peers = {"our options": same, "defaults": apart(*peer, {}, 4)}
    for name, (peer_wall, peer_cpu) in peers.items():
        print(
            f"  {'kafka-python, ' + name:26}{count / peer_wall:7,.0f} processes/s  "
            f"{peer_cpu:6.1f} s CPU  "
            f"we run at {peer_wall / wall:.2f} of its rate ({peer_cpu / cpu:.2f} by CPU)"
        )
    print("  round by round:", *(f"{other[0] / own[0]:.2f}" for own, other in rounds))
    *_, small_peak = ours(url, spooled(url, folder / f"{kind}-small", count // 4))
    print(f"  memory: {small_peak / 1e6:.0f} MB for a quarter of it, {peak / 1e6:.0f} MB for all")
    alone = one_at_a_time(url, folder / "alone")
    print(f"  one write at a time: {alone * 1000:.1f} ms CPU each", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--processes", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="show where our time goes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        for kind in ("atlas", "openlineage"):
            compare(broker, Path(folder), kind, arguments)


if __name__ == "__main__":
    main()
