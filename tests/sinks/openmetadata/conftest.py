from contextlib import closing

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sinks.registry import open_sink
from tests.sinks.openmetadata.server import SALES, TOKEN, OpenMetadata


@pytest.fixture
def catalog(http_server, monkeypatch):
    monkeypatch.setenv("SPARK_LINEAGE_OPENMETADATA_TOKEN", TOKEN)
    http_server.respond = catalog = OpenMetadata()
    gps = {"name": "gps", "children": ["lat", "lon"]}
    catalog.add("tables", f"{SALES}.orders", ["Amount", "day", "tax", gps, "a.b"])
    catalog.add("tables", f"{SALES}.fx", ["rate"])
    catalog.add("tables", f"{SALES}.users", ["active"])
    catalog.add("tables", f"{SALES}.daily", ["usd", "day", "tax", gps])
    return catalog


@pytest.fixture
def send(http_server, catalog):
    def send(*processes, path="", **options):
        settings = Settings({f"openmetadata.{name}": value for name, value in options.items()})
        with closing(open_sink(f"openmetadata+{http_server.url}{path}", settings)) as sink:
            sink.send(processes, 60)

    return send
