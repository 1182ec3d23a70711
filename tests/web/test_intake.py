"""Batches of OpenLineage events, on a real server."""

import gzip
import json

from tests.support.stores import foreign_event, foreign_table, reached
from tests.web.test_api import EVENT, client_of


def test_a_batch_is_stored_but_for_its_malformed_events(store):
    later = foreign_event(inputs=[foreign_table("dbt.b")], outputs=[foreign_table("dbt.c")])
    later["job"] = {"namespace": "dbt", "name": "later"}
    batch = [EVENT, {**EVENT, "eventType": "DONE"}, None, later]
    with client_of(store) as api:
        body = gzip.compress(json.dumps(batch).encode())
        answer = api.post("/lineage/batch", content=body, headers={"Content-Encoding": "gzip"})
        again = api.post("/lineage/batch", json=[EVENT]).json()
        refusals = [
            api.post("/lineage/batch", content=body)
            for body in (json.dumps(EVENT), "[", "[" * 50_000, json.dumps([0] * 10_001))
        ]
    assert (answer.status_code, answer.json()["status"]) == (200, "partial_success")
    counts = {"received": 4, "successful": 2, "failed": 2, "retriable": 0, "non_retriable": 2}
    assert answer.json()["summary"] == counts
    wrong, absent = answer.json()["failed_events"]
    assert (wrong["index"], absent["index"], wrong["retriable"]) == (1, 2, False)
    assert wrong["reason"].startswith("eventType must be one of")
    assert (again["status"], again["failed_events"]) == ("success", [])
    assert [refusal.status_code for refusal in refusals] == [400, 400, 400, 413]
    assert reached(store, "dbt.c") == {"dbt.a", "dbt.b"}
