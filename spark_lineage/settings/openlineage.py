"""Settings of the OpenLineage and DataZone destinations."""

from __future__ import annotations

from spark_lineage.settings.base import Setting, flag, text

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
    False,
    "Send parsed SQL as a made-up run, for consumers that take no job events.",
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
