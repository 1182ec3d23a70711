"""An OpenLineage server whose answer a test chooses, and a spool that sends to it in haste."""

import re

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sinks import sender
from spark_lineage.sinks.delivery import Delivery, Outbox
from spark_lineage.sinks.spool.status import status_of
from tests.support.services import wait_until


class FlakyCatalog:
    def __init__(self, server, spool):
        self.url = f"openlineage+{server.url}"
        self.spool = spool
        #: Gives the status for a job's event, or the whole answer.
        self.answer = lambda job: 200
        self.health = 200
        #: The job of each event that was posted, and of each run whose end was accepted.
        self.asked, self.taken = [], []
        server.respond = self._respond

    def _respond(self, request):
        if request.method == "GET":
            return self.health, {}, ""
        event = request.json()
        self.asked.append(job := int(event["job"]["name"].partition(".")[0]))
        answer = self.answer(job)
        if answer == 200 and event["eventType"] != "START":
            self.taken.append(job)
        return answer if isinstance(answer, tuple) else (answer, {}, f"said of {job}")

    def fails(self, *jobs, status=500):
        self.answer = lambda job: status if job in jobs else 200

    def settings(self, **delivery):
        given = {f"delivery.{name}": value for name, value in {"patience": 60, **delivery}.items()}
        return Settings({"to": self.url, "spool": self.spool, **given})

    @property
    def outbox(self):
        return Outbox(self.settings())

    @property
    def status(self):
        return status_of(self.outbox.queue(self.url))

    @property
    def set_aside(self):
        reasons = (refusal.reason for refusal in self.outbox.queue(self.url).refusals.read())
        return [int(re.search(r"said of (\d+)", reason)[1]) for reason in reasons]

    @property
    def first_arrivals(self):
        return list(dict.fromkeys(self.taken))

    @property
    def last_arrivals(self):
        return list(dict.fromkeys(reversed(self.taken)))[::-1]

    def send_until_asked(self, count, processes=(), **delivery):
        """For a queue that will not empty: let the sender make this many more requests."""
        goal = len(self.asked) + count
        with Delivery(self.settings(**delivery)) as sending:
            sending.spool(processes)
            sending.wake()
            wait_until(lambda: len(self.asked) >= goal, "the sender's requests")
        with self.outbox.queue(self.url).sending(60):
            pass  # an attempt that was under way has ended


@pytest.fixture
def haste(monkeypatch):
    """A trial follows the first failure, and no pause is worth the name."""
    for name, value in {"GRACE": 0, "FIRST_PAUSE": 0.001, "LONGEST_PAUSE": 0.002}.items():
        monkeypatch.setattr(sender, f"_{name}", value)
    monkeypatch.setattr(sender, "_BETWEEN_TRIALS", 0)


@pytest.fixture
def flaky(http_server, tmp_path, haste):
    return FlakyCatalog(http_server, tmp_path / "spool")
