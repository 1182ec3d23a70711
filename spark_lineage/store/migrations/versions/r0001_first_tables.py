"""The first tables."""

from alembic import op

from spark_lineage.store.migrations.shorthand import create_table

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table("names", digest="text primary", node="number primary indexed")
    create_table("folders", folder="text primary", node="number primary indexed")
    create_table("documents", digest="text primary", process="number indexed", body="bytes")
    create_table("received", run="text primary", digest="text primary", body="bytes")
    create_table("shapes", pk="key primary", digest="text unique", process="number indexed")
    create_table("purged", id="text primary", at="number")
    create_table(
        "descriptions", digest="text primary", dataset="number indexed", body="text", named="text"
    )
    create_table(
        "nodes",
        pk="key primary",
        id="text unique",
        kind="text",
        namespace="text",
        name="text",
        lowered="text",
    )
    create_table(
        "events",
        pk="key primary",
        id="text unique",
        process="number",
        at="number",
        evidence="text",
        status="text optional",
        shape="number optional",
        version="text",
        document="text",
        summary="text",
        run="text optional",
        received="text optional indexed",
    )
    create_table(
        "spans",
        shape="number primary",
        evidence="text primary",
        since="number primary",
        until="number",
        process="number indexed",
    )
    create_table(
        "flows",
        shape="number indexed",
        source="number indexed",
        target="number indexed",
        kind="text",
        named="text",
    )
    create_table(
        "edges",
        shape="number indexed",
        source="number indexed",
        source_column="text",
        target="number indexed",
        target_column="text",
        kind="text",
        dependency="text",
        by_name="flag",
        possible="flag",
        route="text optional",
    )
    create_table(
        "sightings",
        dataset="number",
        event="number indexed",
        at="number",
        role="text",
        change="text optional",
        other="number optional",
        life="small",
        weight="small",
        sequence="number",
        description="text",
        commented="flag",
    )
    op.create_index("ix_lineage_events_process", "lineage_events", ["process", "at", "id"])
    op.create_index("ix_lineage_sightings_life", "lineage_sightings", ["dataset", "life", "at"])
    op.create_index(
        "ix_lineage_sightings_weight",
        "lineage_sightings",
        ["dataset", "weight", "at", "sequence", "description"],
    )
    op.create_index(
        "ix_lineage_sightings_commented",
        "lineage_sightings",
        ["dataset", "commented", "at", "sequence"],
    )
