"""Query times of a large store, and of one a tenth of its size.

    python benchmarks/store.py [--datasets 100000] [--stores LARGE_URL SMALL_URL] [--browser]
                               [--days 365 [--full-days 37]] [--writers POSTGRESQL_URL]

Filling takes nearly all of the time. Stores that are named are kept, and are not filled again.
The tables stand in ten layers, and each reads two of the layer before. The peer is a recursive SQL
query over the same rows, which gives bare keys: no history, fields, storage links or names.

With --days, 200 of the jobs then run every hour, the large store is pruned each week to 30 days,
and it is measured again, from those jobs' tables. A kept store that has had its days is only
measured, so copy it first to compare.

--writers compares one process that writes new jobs with four.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from sqlalchemy import text

from spark_lineage.model import (
    Dependency,
    Field,
    OutputColumn,
    Process,
    Resolver,
    Run,
    Source,
    process_id,
)
from spark_lineage.store import Store
from spark_lineage.store.reading import details, history, impact, lineage, lookup, search
from spark_lineage.store.reading.neighbours import DIRECTIONS
from spark_lineage.store.tables import column_key

LAYERS, READERS, QUERIES = 10, 5000, 400
HOURLY_JOBS, FEW_JOBS, HOUR, KEPT_DAYS, WRITES = 200, 4, 3_600_000, 30, 1200
COLUMNS = [f"c{number}" for number in range(12)]
SCHEMA = tuple(Field(name, "bigint") for name in COLUMNS)
RESOLVER = Resolver()
# The page notes the time itself, since Playwright only polls.
NOTE_WHEN_DRAWN = """
new MutationObserver(() => {
  if (document.body.ariaBusy === "false") {
    requestAnimationFrame(() => setTimeout(() => (window.drawnAt ??= performance.now())));
  }
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
"""
PEER = """
WITH RECURSIVE reached(key, depth) AS (
  SELECT CAST(:key AS BIGINT), 0
  UNION SELECT {far}, depth + 1 FROM reached JOIN lineage_edges ON {near} = key WHERE depth < 3
) SELECT key FROM reached
"""
HOURLY = "SELECT process FROM lineage_spans WHERE since > 2"
COPY_EVENTS = f"""
INSERT INTO lineage_events
  (id, at, process, evidence, status, shape, version, document, summary, run)
SELECT substr(id, 1, 12) || at, at + :day, process, evidence, status, shape, version, document,
  summary, run
FROM lineage_events WHERE process IN ({HOURLY}) AND at >= :since
"""
COPY_SIGHTINGS = f"""
INSERT INTO lineage_sightings
  (event, at, dataset, role, life, weight, sequence, description, commented)
SELECT copy.pk, s.at + :day, dataset, role, life, weight, sequence, description, commented
FROM lineage_events e JOIN lineage_sightings s ON s.event = e.pk
JOIN lineage_events copy ON copy.id = substr(e.id, 1, 12) || e.at
WHERE e.process IN ({HOURLY}) AND e.at >= :since AND e.at < :until
"""


def table(database, number):
    location = RESOLVER.path(f"s3://lake/{database}/t{number}")
    return replace(RESOLVER.table([database, f"t{number}"]), schema=SCHEMA, location=location)


def write(output, inputs, chance):
    def source(dataset, dependency):
        return Source(dataset.column(chance.choice(COLUMNS)), dependency)

    columns = [
        OutputColumn(output, (name,), tuple(source(d, Dependency.TRANSFORMATION) for d in read))
        for number, name in enumerate(COLUMNS)
        for read in [inputs if number < 8 else inputs[:1]]
    ]
    return Process(
        id=process_id(f"{output}.py", "INSERT", [output]),
        job=f"{output}.py",
        engine="spark",
        operation="INSERT",
        evidence="observed",
        inputs=tuple(inputs),
        outputs=(output,),
        columns=tuple(columns),
        influences=tuple(source(dataset, Dependency.JOIN) for dataset in inputs),
        run=Run(output.name, 1, 2),
    )


def fill(store, datasets):
    with store.view() as view:
        if search.search(view, f"reader.t{READERS - 1}")["results"]:
            return  # an earlier run filled it
    width, chance = datasets // LAYERS, random.Random(1)
    started = time.perf_counter()
    added = store.add(
        write(
            table(f"l{layer}", number),
            [table(f"l{layer - 1}", n) for n in chance.sample(range(width), 2)],
            chance,
        )
        for layer in range(1, LAYERS)
        for number in range(width)
    )
    hub = table("hub", 0)
    added += store.add(write(table("reader", n), [hub], chance) for n in range(READERS))
    rate = added / (time.perf_counter() - started)
    analyse(store)
    with store.database.reading() as connection:
        edges = connection.scalar(text("SELECT count(*) FROM lineage_edges WHERE kind = 'column'"))
    print(f"{datasets + READERS + 1:,} tables, {edges:,} column edges, {rate:,.0f} new processes/s")


def analyse(store):
    """As autovacuum would, within a minute."""
    if not store.database.sqlite:
        with store.database.reading() as connection:
            connection.commit()
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql("VACUUM ANALYZE")


def timed(action, *arguments):
    started = time.perf_counter()
    result = action(*arguments)
    return (time.perf_counter() - started) * 1000, result


def column_query(store, name, direction):
    with store.view() as view:
        answer = lineage.lineage(view, name, [direction], depth=3)
    json.dumps(answer)
    return len(answer["nodes"])


def peer_query(store, key, direction):
    near, far = ("source", "target") if direction == "downstream" else ("target", "source")
    with store.database.reading() as connection:
        return connection.execute(text(PEER.format(near=near, far=far)), {"key": key}).all()


def open_hub(store):
    """What the page asks for when it opens a table."""
    with store.view() as view:
        graph = lineage.lineage(view, "hub.t0", DIRECTIONS, depth=3, limit=3)
        ids = [node["id"] for node in graph["nodes"]]
        json.dumps([graph, details.details(view, lookup.with_ids(view, ids))])
    assert graph["nodes"][0]["more"]["outputs"] == READERS - 3


def ask(store, query, *arguments):
    with store.view() as view:
        answer = query(view, *arguments)
    json.dumps(answer)
    return answer


def searches(width, chance):
    """Each kind of text that a person types, from one that nothing has to one that all have."""
    layer, number = chance.randrange(LAYERS), chance.randrange(width)
    return {
        "nothing": f"missing{number}",
        "a table": f"l{layer}.t{number}",
        "a part of a name": f"t{number // 10}",
        "table.column": f"t{number}.{chance.choice(COLUMNS)}",
        "a database": f"l{layer}",
        "a column of every table": chance.choice(COLUMNS),
    }


def measure_search(store, datasets):
    chance, samples = random.Random(3), {}
    for _ in range(QUERIES // 10):
        for kind, words in searches(datasets // LAYERS, chance).items():
            took, answer = timed(ask, store, search.search, words)
            samples.setdefault(kind, []).append((took, answer["total"]))
    print(f"search: p95 {percentile([took for own in samples.values() for took, _ in own]):.1f} ms")
    for kind, own in samples.items():
        times, totals = map(statistics.median, zip(*own, strict=True))
        print(f"  {kind}: median {times:.1f} ms, {totals:,.0f} results")


def measure_impact(store):
    """The hub's column whose descendants are nearest to 10,000."""
    totals = {c: ask(store, impact.impact, f"hub.t0.{c}")["total"] for c in COLUMNS}
    column = min(totals, key=lambda name: abs(totals[name] - 10_000))
    times = [timed(ask, store, impact.impact, f"hub.t0.{column}")[0] for _ in range(5)]
    print(f"impact, {totals[column]:,} columns: median {statistics.median(times):.0f} ms")


def hourly_jobs(datasets):
    width, chance = datasets // LAYERS, random.Random(4)
    return [
        write(
            table(f"l{layer}", n // 4),
            [table(f"l{layer - 1}", n) for n in chance.sample(range(width), 2)],
            chance,
        )
        for n in range(HOURLY_JOBS)
        for layer in [3 + n % 4]
    ]


def copy_day(store, since):
    """Repeats a day's runs on the next, in SQL: the store itself takes some 500 runs a second."""
    times = {"since": since, "until": since + 24 * HOUR, "day": 24 * HOUR}
    with store.database.writing() as connection:
        count = connection.execute(text(COPY_EVENTS), times).rowcount
        connection.execute(text(COPY_SIGHTINGS), times)
    return count


def run_hourly(store, jobs, days, full_days):
    """Before the last `full_days`, only a few jobs run. Of those, all but the first are copies."""
    with store.view() as view:
        if history.horizon(view):
            return  # an earlier run did this
    added, pruning, first_full = 0, [], days - full_days + 1
    for day in range(1, days + 1):
        ends = range((day * 24 - 23) * HOUR, day * 24 * HOUR + 1, HOUR)
        due = jobs if day >= first_full else jobs[:FEW_JOBS]
        if day > first_full:
            added += copy_day(store, ends[0] - 24 * HOUR)
        else:
            added += store.add(replace(j, run=Run(str(at), at - 1, at)) for at in ends for j in due)
        if (days - day) % 7 == 0:
            pruning.append(timed(store.prune, ends[-1] - KEPT_DAYS * 24 * HOUR))
    analyse(store)
    with store.view() as view:
        kept = history.runs(view, lookup.find(view, jobs[0].id).node)["total"]
    took, (pruned, _) = pruning[-1]
    print(f"{added:,} runs; the last prune removed {pruned:,} in {took / 1000:.1f} s, and left")
    print(f"  {kept:,} of the first job's {days * 24:,}")


def write_apart(url, count):
    """New jobs on tables of their own, a transaction each. Gives when it began and ended."""
    database, chance = f"w{uuid.uuid4().hex[:8]}", random.Random(5)
    jobs = [write(table(database, n), [table(f"{database}_in", n)], chance) for n in range(count)]
    with Store(url) as store:
        store.add(jobs[:1])
        began = time.time()
        for job in jobs[1:]:
            store.add([job])
        return began, time.time()


def measure_writers(url):
    Store(url).close()
    for count in (1, 4):
        with ProcessPoolExecutor(count) as pool:
            spans = pool.map(write_apart, [url] * count, [WRITES // count + 1] * count)
            began, ended = zip(*spans, strict=True)
        print(f"{count} at once: {WRITES / (max(ended) - min(began)):.0f} transactions/s")


def percentile(times):
    return statistics.quantiles(times, n=20)[-1]


def measure(stores, tables=()):
    """The stores take turns, so that a busy machine slows both alike. The first is the large."""
    chance = random.Random(2)
    for direction, layers in (("upstream", range(3, LAYERS)), ("downstream", range(1, LAYERS - 3))):
        samples = {datasets: [] for datasets in stores}
        for _ in range(QUERIES):
            for datasets, store in stores.items():
                name = f"l{chance.choice(layers)}.t{chance.randrange(datasets // LAYERS)}"
                name, column = chance.choice(tables or [name]), chance.choice(COLUMNS)
                ours, nodes = timed(column_query, store, f"{name}.{column}", direction)
                with store.view() as view:
                    key = column_key(lookup.find(view, name).node.pk, column)
                samples[datasets].append((ours, timed(peer_query, store, key, direction)[0], nodes))
        tails = []
        for datasets, rows in samples.items():
            ours, peer, nodes = zip(*rows, strict=True)
            tails.append(percentile(ours))
            print(
                f"three hops {direction}, {datasets:,} tables: median {statistics.median(ours):.1f}"
                f" ms, p95 {tails[-1]:.1f} ms, {statistics.mean(nodes):.0f} columns an answer;"
                f" bare SQL p95 {percentile(peer):.1f} ms"
            )
        if len(tails) > 1:
            print(f"  the large store takes {tails[0] / tails[1]:.2f} times as long")
    datasets, large = next(iter(stores.items()))
    slowest = max(timed(open_hub, large)[0] for _ in range(5))
    print(f"a table with {READERS:,} readers: at most {slowest:.0f} ms")
    measure_search(large, datasets)
    measure_impact(large)


def measure_page(store):
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from tests.support.browser import launched
    from tests.support.stores import serving

    times = []
    with serving(store) as url, launched() as browser:
        for _ in range(5):
            with browser.new_page() as page:
                page.add_init_script(NOTE_WHEN_DRAWN)
                page.goto(f"{url}/#node=hub.t0")
                page.wait_for_selector("body[aria-busy=false] .more")
                times.append(page.wait_for_function("() => window.drawnAt").json_value())
    print(f"that table, drawn in Chromium: median {statistics.median(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--datasets", type=int, default=100_000)
    parser.add_argument("--stores", nargs=2, metavar="URL", help="by default, two SQLite files")
    parser.add_argument("--browser", action="store_true", help="also time the page in Chromium")
    parser.add_argument("--days", type=int, help="then so many days of hourly runs")
    parser.add_argument("--full-days", type=int, help="all jobs run only on so many, the last")
    parser.add_argument("--writers", metavar="URL", help="only compare writers to this store")
    options = parser.parse_args()
    if options.writers:
        measure_writers(options.writers)
        return
    with tempfile.TemporaryDirectory() as folder:
        urls = options.stores or [f"{folder}/large.db", f"{folder}/small.db"]
        with Store(urls[0]) as large, Store(urls[1]) as small:
            stores = {options.datasets: large, options.datasets // 10: small}
            for datasets, store in stores.items():
                fill(store, datasets)
            measure(stores)
            if options.browser:
                measure_page(large)
            if options.days:
                jobs = hourly_jobs(options.datasets)
                run_hourly(large, jobs, options.days, options.full_days or options.days)
                measure({options.datasets: large}, [job.outputs[0].name for job in jobs])


if __name__ == "__main__":
    main()
