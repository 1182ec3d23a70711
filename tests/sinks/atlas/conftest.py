from contextlib import closing

import pytest

from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import open_sink


@pytest.fixture(params=["kafka", "rest"])
def route(request):
    return request.param


@pytest.fixture
def send(atlas_server, route):
    def send(*processes, **options):
        settings = {f"atlas.{name}": value for name, value in options.items()}
        url = atlas_server.kafka_url if route == "kafka" else atlas_server.rest_url
        with closing(open_sink(url, Settings(settings | atlas_server.login))) as sink:
            sink.send(processes, 600)
        if route == "kafka":
            atlas_server.catch_up()

    return send
