"""Our requests, and the stand-in's lineage, as OpenMetadata's own Python models read them."""

import json
from dataclasses import replace

import pytest

from spark_lineage.model import Field
from tests.sinks.atlas.samples import RUN, daily
from tests.sinks.openmetadata.server import BODIES
from tests.support.beside import run
from tests.support.builders import RESOLVER, process

pytestmark = pytest.mark.beside

MODELS = {
    "services/databaseServices": "api.services.createDatabaseService.CreateDatabaseServiceRequest",
    "services/storageServices": "api.services.createStorageService.CreateStorageServiceRequest",
    "services/pipelineServices": "api.services.createPipelineService.CreatePipelineServiceRequest",
    "databases": "api.data.createDatabase.CreateDatabaseRequest",
    "databaseSchemas": "api.data.createDatabaseSchema.CreateDatabaseSchemaRequest",
    "tables": "api.data.createTable.CreateTableRequest",
    "pipelines": "api.data.createPipeline.CreatePipelineRequest",
    "containers": "api.data.createContainer.CreateContainerRequest",
    "lineage": "api.lineage.addLineage.AddLineageRequest",
}
# Prints each body as its model keeps it, or null for one that it refuses.
READ = """
import importlib, json, sys, pydantic
for name, body in json.load(sys.stdin):
    module, _, model = f"metadata.generated.schema.{name}".rpartition(".")
    try:
        read = getattr(importlib.import_module(module), model).model_validate(body)
        print(read.model_dump_json(exclude_unset=True))
    except pydantic.ValidationError:
        print("null")
"""


def test_every_kind_of_body_is_read_whole(send, catalog, http_server, beside):
    inner = (Field("n", "int"),)
    types = ("varchar(3)", "decimal(9,2)", "binary", "map<string,int>", "array<date>", "void", None)
    schema = (
        *(Field(f"c{number}", spelt, "a comment") for number, spelt in enumerate(types)),
        Field("a>b", "struct<n:int>", fields=inner),
        Field("list", "array<struct<n:int>>", fields=inner),
    )
    view = replace(RESOLVER.named("new.v"), schema=schema, category="materialized_view")
    stores = ("s3://lake", "gs://lake", "abfss://box@acct.dfs.core.windows.net", "hdfs://ns")
    sources = [f"{store}/raw/fx.csv#rate" for store in stores]
    send(
        process({"new.v.c0": sources}, outputs=(view,), operation="CREATE_MATERIALIZED_VIEW"),
        daily(run=RUN, sql="INSERT ?"),
        daily(job='a::"b"/' * 100, engine="airflow"),
        process({"sales.daily.usd": ["sales.orders.tax"]}),
        create=True,
        names={f"store{number}": store for number, store in enumerate(stores)},
    )
    sent = [(r.path.removeprefix("/api/v1/"), r.json()) for r in http_server.requests if r.body]
    assert {path for path, _ in sent} == {*BODIES, "lineage"}
    bodies = [(MODELS[path], body) for path, body in sent]
    bodies.append(("type.entityLineage.EntityLineage", catalog.upstream("hive.default.new.v")))
    wrong = MODELS["databases"], {"name": "d", "service": "s", "unknown": 1}
    printed = run(beside("OpenMetadata"), "-c", READ, stdin=json.dumps([*bodies, wrong]))
    assert list(map(json.loads, printed.splitlines())) == [*(body for _, body in bodies), None]
