"""Which file declares what, twins, pruning, and the tables for search."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, false

from spark_lineage.store.migrations.shorthand import add_columns, create_table

revision = "0002"
down_revision = "0001"

# The extension pg_trgm would need a privilege that making tables does not.
_TRIGRAMS = """
CREATE OR REPLACE FUNCTION lineage_trigrams(name text) RETURNS tsvector
LANGUAGE sql IMMUTABLE STRICT AS
'SELECT array_to_tsvector(ARRAY(SELECT substr(name, n, 3) FROM generate_series(1, length(name)) n))'
"""
# Each search reads all that is pending, so little may be.
_TRIGRAM_INDEX = """
CREATE INDEX ix_lineage_entries_trigrams ON lineage_entries USING gin (lineage_trigrams(lowered))
WITH (gin_pending_list_limit = 256)
"""


def upgrade() -> None:
    add_columns("nodes", twin="number optional indexed")
    add_columns("events", project="text optional")
    add_columns("shapes", writes="text optional indexed", marks="text optional")
    op.add_column(
        "lineage_sightings",
        Column("until", BigInteger, nullable=False, server_default=str(1 << 62)),
    )
    op.add_column(
        "lineage_received", Column("superseded", Boolean, nullable=False, server_default=false())
    )
    op.create_index("ix_lineage_received_superseded", "lineage_received", ["run", "superseded"])
    create_table("prunings", pk="key primary", before="number")
    create_table(
        "parts",
        reading="text primary",
        place="number primary",
        series="text indexed",
        made="number",
        process="text",
        document="text",
        body="bytes",
    )
    create_table(
        "readings",
        id="text primary",
        project="text indexed",
        series="text",
        made="number",
        at="number indexed",
        body="bytes",
    )
    create_table(
        "claims",
        pk="key primary",
        project="text indexed",
        anchor="text",
        named="flag",
        machine="text indexed",
        folder="text",
        file="text",
        source="text",
        declared="text indexed",
        process="text indexed",
        target="text",
        doubts="text",
        reading="text",
        made="number",
        place="number",
    )
    create_table(
        "entries",
        clustered=True,
        kind="text primary",
        size="integer primary",
        lowered="text primary",
        node="number primary indexed",
        hidden="flag",
        ending="number indexed",
        fields="number",
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_TRIGRAMS)
        op.execute(_TRIGRAM_INDEX)
    create_table("words", clustered=True, key="number primary", name="text", lowered="text")
    create_table(
        "columns",
        clustered=True,
        word="number primary",
        hidden="flag primary",
        dataset="number primary indexed",
    )
