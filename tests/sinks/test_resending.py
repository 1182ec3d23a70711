import random

import pytest
from click.testing import CliRunner

from spark_lineage.cli.main import cli
from spark_lineage.sinks.delivery import deliver
from tests.sinks.helpers import changing, dropping, jobs_in, writing

T, U = "mart.t", "mart.u"


def refuse(catalog, processes, *jobs):
    catalog.fails(*jobs, status=400)
    deliver(processes, catalog.settings())
    catalog.fails()
    catalog.taken.clear()


def flush(catalog, *options):
    arguments = ["flush", "--spool", str(catalog.spool), "--set", "delivery.patience=60", *options]
    return CliRunner().invoke(cli, arguments)


@pytest.mark.parametrize(
    ("processes", "resent"),
    [
        ([dropping(0, T), writing(1, U)], [0]),
        ([dropping(0, T), writing(1, T)], []),
        ([changing(0, "RENAME", "RENAME", U, T), writing(1, T)], []),
        ([dropping(0, "s3://lake/a"), writing(1, "s3://lake/a/b")], []),
        ([dropping(0, "s3://lake/a"), writing(1, "s3://lake/ab")], [0]),
        ([writing(0, T), dropping(1, T)], [0, 1]),
        ([writing(0, T), dropping(1, U)], [0]),
        ([writing(0, T), dropping(1, T), writing(2, T)], [0]),
        ([writing(0, T), dropping(1, T), dropping(2, T)], [0, 2]),
        ([writing(0, "s3://lake/a/b"), dropping(1, "s3://lake/a")], [0, 1]),
        ([writing(0, T), changing(1, "RENAME", "RENAME", U, T), dropping(2, U)], [0, 1, 2]),
    ],
)
@pytest.mark.parametrize("others_wait", [False, True])
def test_a_resent_record_undoes_nothing_that_came_later(flaky, processes, resent, others_wait):
    refuse(flaky, processes[:1] if others_wait else processes, 0)
    flaky.outbox.append(processes[1:] if others_wait else [])
    result = flush(flaky, "--resend")
    assert flaky.taken == [*range(1, len(processes) if others_wait else 0), *resent]
    assert (result.exit_code, flaky.status.set_aside) == (0, 0)
    kept = list(flaky.spool.glob("outbox/*/superseded/*"))
    assert len(kept) == (not resent) == ("was not sent again" in result.output)


def test_a_drop_and_a_create_that_were_both_set_aside_go_in_order(flaky):
    refuse(flaky, [dropping(0, T), writing(1, T)], 0, 1)
    assert (flush(flaky, "--resend").exit_code, flaky.taken) == (0, [0, 1])


def test_a_removal_is_not_repeated_for_a_record_that_was_given_up(flaky):
    refuse(flaky, [writing(0, T), dropping(1, T)], 0)
    next(flaky.spool.glob("outbox/*/refused/*.json")).unlink()
    assert (flush(flaky, "--resend").exit_code, flaky.taken, flaky.outbox.urls()) == (0, [], [])


def test_a_file_may_have_what_is_superseded_and_a_catalog_may_not(flaky, tmp_path):
    refuse(flaky, [dropping(0, T), writing(1, T)], 0)
    flush(flaky, "--redirect", flaky.url, "--to", str(tmp_path / "out.jsonl"))
    assert jobs_in(tmp_path / "out.jsonl") == [0]
    refuse(flaky, [dropping(0, T), writing(1, T)], 0)
    result = flush(flaky, "--redirect", flaky.url, "--to", f"{flaky.url}/other")
    assert (flaky.taken, "was not sent again" in result.output) == ([], True)


@pytest.mark.parametrize("seed", range(20))
def test_after_a_resend_the_same_tables_exist_as_if_nothing_had_failed(flaky, seed):
    chance = random.Random(seed)
    steps = [chance.choice([writing, dropping])(job, chance.choice([T, U])) for job in range(8)]

    def tables(jobs):
        last = {steps[job].outputs[0].name: steps[job].operation for job in jobs}
        return {name for name, operation in last.items() if operation != "DROP"}

    refused = chance.sample(range(8), 4)
    flaky.fails(*refused, status=400)
    deliver(steps, flaky.settings())
    for still in (chance.sample(refused, 2), []):
        flaky.fails(*still, status=400)
        flush(flaky, "--resend")
    assert (tables(flaky.taken), flaky.status.set_aside) == (tables(range(8)), 0)
