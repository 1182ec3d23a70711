"""Runs OpenMetadata's own OpenLineage connector over the events on standard input.

Only its two ends are stand-ins: the Kafka consumer, and the server that holds the named tables.
"""

import json
import sys
import uuid
from fnmatch import fnmatch
from types import SimpleNamespace
from unittest.mock import patch

from metadata.generated.schema.api.data.createPipeline import CreatePipelineRequest
from metadata.generated.schema.api.lineage.addLineage import AddLineageRequest
from metadata.generated.schema.entity.data.pipeline import Pipeline
from metadata.generated.schema.entity.data.table import Table
from metadata.ingestion.source.pipeline import pipeline_service
from metadata.ingestion.source.pipeline.openlineage.metadata import OpenlineageSource

CONFIG = {
    "type": "openlineage",
    "serviceName": "events",
    "serviceConnection": {
        "config": {
            "type": "OpenLineage",
            "brokerConfig": {"brokersUrl": "127.0.0.1:1", "topicName": "t", "sessionTimeout": 0},
        }
    },
    "sourceConfig": {
        "config": {"type": "PipelineMetadata", "lineageInformation": {"dbServiceNames": ["hive"]}}
    },
}


class Server:
    def __init__(self, tables):
        self.client = SimpleNamespace(get=lambda path: {"serviceType": "Hive"})
        self.entities = {}
        for name in tables:
            self.add(Table, f"hive.default.{name}", columns=[])

    def add(self, kind, name, **more):
        self.entities.setdefault(
            name, kind(id=uuid.uuid4(), name="any", fullyQualifiedName=name, **more)
        )

    def get_by_name(self, entity, fqn, **_):
        return self.entities.get(fqn)

    def es_search_from_fqn(self, entity_type, fqn_search_string, **_):
        return [each for name, each in self.entities.items() if fnmatch(name, fqn_search_string)]

    def create_or_update(self, request):
        """Asked for a pipeline's service, which nothing here looks at again."""

    def get_lineage_by_id(self, **_):
        return None


def consumer_of(lines):
    messages = (SimpleNamespace(error=lambda: None, value=lambda v=line: v) for line in lines)
    return SimpleNamespace(poll=lambda timeout: next(messages, None), close=lambda: None)


def main():
    server = Server(sys.argv[1:])
    connection = SimpleNamespace(client=consumer_of(sys.stdin))
    with (
        patch.object(pipeline_service, "create_connection", return_value=connection),
        patch.object(OpenlineageSource, "test_connection"),
    ):
        source = OpenlineageSource.create(CONFIG, server)
    source.prepare()
    source.context.get().upsert("pipeline_service", "events")
    edges, taken = {}, 0
    for event in source.get_pipeline():
        taken += 1
        (pipeline,) = (either.right for either in source.yield_pipeline(event))
        assert isinstance(pipeline, CreatePipelineRequest)
        name = pipeline.name.root
        source.context.get().upsert("pipeline", name)
        quoted = f'"{name}"' if "." in name else name
        service = {"id": uuid.uuid4(), "type": "pipelineService"}
        server.add(Pipeline, f"{pipeline.service.root}.{quoted}", service=service)
        for either in source.yield_pipeline_lineage_details(event):
            assert isinstance(either.right, AddLineageRequest)
            edge = either.right.edge
            edges[edge.fromEntity.id.root, edge.toEntity.id.root] = edge.lineageDetails
    columns = [
        (origin.root, column.toColumn.root)
        for details in edges.values()
        for column in details.columnsLineage
        for origin in column.fromColumns
    ]
    print(json.dumps({"taken": taken, "columns": columns}))


main()
