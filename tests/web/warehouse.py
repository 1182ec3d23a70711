"""A warehouse of 2,000 tables, with the shapes that make a real one hard to draw."""

import itertools
import random
from dataclasses import replace

from spark_lineage.model import Origin, Run
from tests.support.builders import process
from tests.support.stores import dataset, day, drop, foreign_event, foreign_table, receive, run

POLICY = '[tags.pii]\ncolumns = ["raw_crm.users.email"]\n'
#: Each database's size, and those that it reads.
DATABASES = {
    "raw_crm": (120, ()),
    "raw_shop": (160, ()),
    "raw_logs": (120, ()),
    "staging": (400, ("raw_crm", "raw_shop", "raw_logs")),
    "core": (300, ("staging",)),
    "mart_sales": (250, ("core",)),
    "mart_finance": (200, ("core",)),
    "mart_marketing": (200, ("core", "staging")),
    "ml_features": (100, ("core",)),
    "reporting": (150, ("mart_sales", "mart_finance", "mart_marketing", "ml_features")),
}
#: Forty tables copy its email, and five more copy theirs.
USERS = "raw_crm.users"
#: Its revenue comes down `CHAIN`, whose every step joins eight more tables. The third is dropped.
LONG = "reporting.customer_lifetime_value_by_acquisition_channel_daily"
CHAIN = [
    "raw_shop.order_line_items",
    "staging.order_line_items_deduplicated",
    "core.orders_with_refunds_tmp",
    "mart_sales.net_revenue_by_customer",
    LONG,
]
HOURLY, RUNS = "staging.web_sessions_hourly", 120
ERROR = "AnalysisException: cannot cast 'hunter2' to INT in column amount of row 17"

_COLUMNS = ("id", "amount", "status", "updated_at")
_SUBJECTS = "customer order invoice payment shipment product campaign session refund contract"
_ASPECTS = "events history summary items scores snapshots totals attribution"
_GRAINS = "daily weekly monthly latest by_region by_channel"


def _names(chance):
    planted = [USERS, *CHAIN, HOURLY]
    words = [text.split() for text in (_SUBJECTS, _ASPECTS, _GRAINS)]
    every = [f"{a}_{b}_{c}" for a in words[0] for b in words[1] for c in words[2]]
    names = {}
    for database, (size, _) in DATABASES.items():
        room = size - sum(name.startswith(f"{database}.") for name in planted)
        names[database] = [f"{database}.{name}" for name in chance.sample(every, room)]
    return names


def _job(table, columns, joined=(), number=1):
    file = f"jobs/{table.replace('.', '/')}.sql"
    return process(
        {f"{table}.{name}": sources for name, sources in columns.items()},
        [f"{other}.id JOIN" for other in joined],
        job=file,
        origin=Origin(file, 1),
        outputs=(dataset(table, *(f"{name} string" for name in columns)),),
        run=run(number),
    )


def processes():
    chance = random.Random(17)
    names = _names(chance)
    emails = dict.fromkeys(names["staging"][:40], USERS)
    emails |= dict(zip(names["core"], names["staging"][:5], strict=False))
    raw = [name for database in ("raw_crm", "raw_shop", "raw_logs") for name in names[database]]
    for layer, (database, (_, reads)) in enumerate(DATABASES.items()):
        for table in names[database] if reads else ():
            main = raw.pop() if raw else chance.choice(names[chance.choice(reads)])
            columns = {name: [f"{main}.{name}"] for name in _COLUMNS}
            if table in emails:
                columns["email"] = [f"{emails[table]}.email"]
            joined = [chance.choice(names[chance.choice(reads)])] * (chance.random() < 0.3)
            yield _job(table, columns, joined, number=layer)
    for step, (source, table) in enumerate(itertools.pairwise(CHAIN)):
        joined = names["staging" if step else "raw_shop"][50 + 8 * step :][:8]
        yield _job(table, {"revenue": [f"{source}.revenue AGGREGATION"]}, joined, 4 + step)
    yield drop(CHAIN[2], 12)
    hourly = _job(HOURLY, {"id": [f"{names['raw_logs'][0]}.id"]})
    for hour in range(RUNS):
        ended = day(13 + hour / 24)
        yield replace(hourly, run=Run(f"hour-{hour}", ended - 60_000, ended, rows=hour))


def _nightly(namespace, kind, number, **facets):
    event = foreign_event(kind, 11, [foreign_table(HOURLY)], [foreign_table(HOURLY)], number)
    event["job"] |= {"namespace": namespace, "name": "nightly_load"}
    event["run"]["facets"] = facets
    return event


def fill(store):
    store.add(processes())
    failed = _nightly("europe", "FAIL", 3, errorMessage={"message": ERROR})
    failed["eventTime"] = "2021-09-12T00:00:00Z"
    receive(store, _nightly("europe", "COMPLETE", 1), _nightly("america", "COMPLETE", 2), failed)
