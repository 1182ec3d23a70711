"""botocore's own service model makes each request, and a server on loopback stands in for AWS."""

import hashlib
import re
from collections import Counter
from dataclasses import replace

import pytest

from spark_lineage.model import Field
from spark_lineage.settings import Settings
from spark_lineage.sinks.base import Refused
from spark_lineage.sinks.datazone.fitting import LIMIT, TRUNCATION_FACET, fitted
from spark_lineage.sinks.delivery import check_destinations, deliver
from spark_lineage.sinks.openlineage import events
from tests.sinks.helpers import numbered, wide
from tests.support.builders import RESOLVER, process
from tests.support.openlineage import column_sources, validate
from tests.support.services import free_port

GLUE = "arn:aws:glue:eu-west-1:123456789012"


@pytest.fixture
def settings(http_server, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", http_server.url)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    http_server.respond = lambda request: (200, {}, {})
    given = {"to": "datazone://dzd_abc", "spool": tmp_path, "delivery.patience": 60}
    return Settings({**given, "datazone.region": "eu-west-1", "openlineage.metastore": GLUE})


def fault(status, code):
    return status, {"x-amzn-ErrorType": code}, {"message": "said the service"}


def test_parsed_sql_is_a_signed_run_with_glue_and_redshift_names(settings, http_server):
    url = "jdbc:redshift://dwh.c1a2b3.eu-west-1.redshift.amazonaws.com:5439/dev"
    subject = process({}, inputs=(RESOLVER.named("a.b"),), outputs=(RESOLVER.jdbc(url, ["T"]),))
    assert deliver([subject], settings).complete
    _, end = [validate(request.body) for request in http_server.requests]
    assert end["schemaURL"].endswith("RunEvent")
    assert [(d["namespace"], d["name"]) for d in (*end["inputs"], *end["outputs"])] == [
        (GLUE, "table/a/b"),
        ("redshift://dwh.eu-west-1:5439", "dev.public.t"),
    ]
    for request in http_server.requests:
        assert request.path == "/v2/domains/dzd_abc/lineage/events"
        assert "/eu-west-1/datazone/aws4_request" in request.headers["Authorization"]
        assert request.headers["Client-Token"] == hashlib.sha256(request.body).hexdigest()


def test_a_throttled_event_is_sent_again_with_the_same_token(settings, http_server):
    http_server.respond = lambda request: fault(429, "ThrottlingException")
    report = deliver(numbered(1), settings.updated({"delivery.patience": 3}))
    assert "1 waiting" in report.lines()[0]
    http_server.respond = lambda request: (200, {}, {})
    assert deliver([], settings).sent == 1
    assert len(http_server.requests) > 2
    assert len({request.headers["Client-Token"] for request in http_server.requests}) == 2


@pytest.mark.parametrize(
    ("status", "code", "counts"),
    [
        (400, "ValidationException", (0, 1)),
        (403, "AccessDeniedException", (1, 0)),
        (404, "ResourceNotFoundException", (1, 0)),
    ],
)
def test_what_waits_and_what_is_set_aside(settings, http_server, status, code, counts):
    http_server.respond = lambda request: fault(status, code)
    report = deliver(numbered(1), settings)
    assert (report.waiting, report.set_aside) == counts
    assert f"{code}: said the service" in " ".join(report.lines())


def processing(server, verdict):
    """Gives each token an id. `verdict(job, times asked)` is its status, or else an answer."""
    jobs, asked = {}, Counter()

    def respond(request):
        if request.method == "POST":
            event_id = request.headers["Client-Token"][:14]
            jobs[event_id] = int(request.json()["job"]["name"].partition(".")[0])
            return 200, {}, {"id": event_id}
        job = jobs[request.path.removeprefix("/v2/domains/dzd_abc/lineage/events/")]
        asked[job] += 1
        status = verdict(job, asked[job])
        return (200, {"Processing-Status": status}, {}) if isinstance(status, str) else status

    server.respond = respond
    return asked


def test_an_event_that_fails_in_processing_is_set_aside(settings, http_server):
    early = [fault(404, "ResourceNotFoundException"), "REQUESTED", "PROCESSING"]
    processing(
        http_server, lambda job, n: early[n - 1] if n < 4 else "FAILED" if job == 1 else "SUCCESS"
    )
    report = deliver(numbered(3), settings.updated({"datazone.wait": 60}))
    assert (report.sent, report.waiting, report.set_aside) == (2, 0, 1)
    assert re.search(r"mart.t1.*accepted the event \w{14}, then failed", " ".join(report.lines()))


@pytest.mark.parametrize(
    ("answer", "wait", "said"),
    [
        ("PROCESSING", "200ms", "3 events that it had not processed after 0.2 s"),
        (fault(403, "AccessDeniedException"), "60s", "lacks datazone:GetLineageEvent"),
        ("FAILED", "0s", ""),
    ],
)
def test_without_a_verdict_an_event_counts_as_delivered(
    settings, http_server, caplog, answer, wait, said
):
    asked = processing(http_server, lambda *_: answer)
    assert deliver(numbered(3), settings.updated({"datazone.wait": wait})).sent == 3
    assert (len(caplog.records), bool(asked), said in caplog.text) == (bool(said), bool(said), True)


def test_a_role_that_may_only_post_passes_the_check(settings, http_server):
    http_server.respond = lambda request: fault(403, "AccessDeniedException")
    assert check_destinations(settings, 60) == {"datazone://dzd_abc": None}
    http_server.respond = lambda request: fault(403, "UnrecognizedClientException")
    assert "UnrecognizedClient" in check_destinations(settings, 60)["datazone://dzd_abc"]


def test_a_huge_event_is_cut_to_fit_and_says_so(settings, http_server, caplog):
    assert deliver([wide(5000)], settings).complete
    body = http_server.requests[-1].body
    event = validate(body)
    assert LIMIT - 1000 < len(body) <= LIMIT
    missing = 5000 - len(column_sources(event))
    dropped = event["run"]["facets"][TRUNCATION_FACET]["dropped"]
    assert dropped[-1] == f"the lineage of the last {missing} columns"
    assert dropped[-1] in caplog.text


def test_the_least_valuable_parts_go_first():
    subject = wide(20, sql="SELECT ?" * 100)
    schema = tuple(Field(f"c{n}", "int", "a comment") for n in range(20))
    subject = replace(subject, inputs=(replace(subject.inputs[0], schema=schema),))
    event = events(subject, Settings(), datazone=True)[1]
    body, dropped = fitted(event)
    stages = []
    while not any("last" in what for what in dropped):
        assert len(column_sources(validate(body))) == 20
        body, dropped = fitted(event, len(body) - 1)
        stages.append(dropped)
    assert stages[-1][:-1] == [
        "the SQL text",
        "column comments and nested fields",
        "the inputs' schemas",
        "indirect sources",
        "the kinds of transformation",
        "the outputs' schemas",
    ]
    assert stages[0] == ["the SQL text"]
    with pytest.raises(Refused, match="datasets alone"):
        fitted(event, 500)


def test_openlineage_yml_names_the_domain_its_region_and_its_endpoint(
    http_server, tmp_path, monkeypatch
):
    options = f"domainId: dzd_abc, region: eu-north-1, endpointOverride: '{http_server.url}'"
    (tmp_path / "given.yml").write_text(f"transport: {{type: amazon_datazone_api, {options}}}")
    monkeypatch.setenv("OPENLINEAGE_CONFIG", str(tmp_path / "given.yml"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    assert deliver(numbered(1), Settings({"spool": tmp_path, "delivery.patience": 60})).sent == 1
    assert "/eu-north-1/datazone/" in http_server.requests[0].headers["Authorization"]
