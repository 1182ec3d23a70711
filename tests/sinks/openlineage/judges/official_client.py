"""Prints where the official client would send events, for each (folder, variables) that it gets.

It connects to nothing.
"""

import json
import os
import sys
from unittest.mock import patch
from urllib.parse import urljoin

from openlineage.client import OpenLineageClient
from openlineage.client.transport.kafka import KafkaTransport


def destinations(transport):
    if transport.kind == "composite":
        members = transport.transports
        for member in members if transport.config.continue_on_success else members[:1]:
            yield from destinations(member)
    elif transport.kind in ("http", "async_http"):
        config = transport.config
        bearer = config.auth.get_bearer()
        url = urljoin(config.url, config.endpoint)
        yield f"openlineage+{url}", bearer and bearer.removeprefix("Bearer ")
        transport.close(0)
    elif transport.kind == "kafka":
        servers = transport.kafka_config.config["bootstrap.servers"].replace(" ", "")
        yield f"openlineage+kafka://{servers}/{transport.topic}", None


found = {}
for name, (folder, variables) in json.load(sys.stdin).items():
    os.chdir(folder)
    with (
        patch.dict(os.environ, {**variables, "HOME": f"{folder}/home"}, clear=True),
        patch.object(KafkaTransport, "_setup_producer"),
    ):
        found[name] = list(destinations(OpenLineageClient().transport))
print(json.dumps(found))
