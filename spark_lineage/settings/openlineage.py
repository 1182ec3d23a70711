"""Settings of the OpenLineage and DataZone destinations."""

from __future__ import annotations

from spark_lineage.settings.base import Setting, flag, seconds, text

OPENLINEAGE_NAMESPACE: Setting[str | None] = Setting(
    "openlineage.namespace",
    text,
    None,
    "The namespace of jobs. By default `OPENLINEAGE_NAMESPACE`, else `default`.",
)
OPENLINEAGE_METASTORE: Setting[str | None] = Setting(
    "openlineage.metastore",
    text,
    None,
    "The namespace of table names: `hive://host:9083` or `arn:aws:glue:REGION:ACCOUNT`. By default "
    "the job's own metastore; for parsed SQL, `hive://` and the `namespace` setting.",
)
OPENLINEAGE_DECLARED_RUNS = Setting(
    "openlineage.declared_runs",
    flag,
    True,
    "Send parsed SQL as a run of the parser. Off, it goes as job events, which few consumers show.",
)
OPENLINEAGE_PARTIAL_SCHEMAS: Setting[bool | None] = Setting(
    "openlineage.partial_schemas",
    flag,
    None,
    "Where a dataset's schema is not known, list the columns that the lineage names, as Marquez "
    "needs. By default on, except for DataHub's endpoint, where it would replace a whole schema.",
)
OPENLINEAGE_API_KEY: Setting[str | None] = Setting(
    "openlineage.api_key",
    text,
    None,
    "The bearer token. By default `OPENLINEAGE_API_KEY`.",
    secret=True,
)
DATAZONE_REGION: Setting[str | None] = Setting(
    "datazone.region", text, None, "The domain's region. By default the AWS SDK's."
)
DATAZONE_WAIT = Setting(
    "datazone.wait",
    seconds,
    3.0,
    "How long to wait, after a batch, to hear whether DataZone could process it. `0s` never asks.",
)
