"""Has DataHub's own classes read the URNs and aspects that the stand-in made of our events."""

import json
import sys

from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.metadata import schema_classes as models
from datahub.metadata.urns import DataJobUrn, DatasetUrn, SchemaFieldUrn


def column(urn):
    field = SchemaFieldUrn.from_string(urn)
    return f"{DatasetUrn.from_string(field.parent).name}.{field.field_path}"


def lineage(source, target):
    return models.FineGrainedLineageClass("FIELD_SET", "FIELD_SET", [source], [target])


def schema(urn, fields):
    unknown = models.SchemaFieldDataTypeClass(models.NullTypeClass())
    listed = [models.SchemaFieldClass(name, unknown, kind) for name, kind in fields]
    platform = DatasetUrn.from_string(urn).platform
    return models.SchemaMetadataClass("", platform, 1, "", models.MySqlDDLClass(""), listed)


jobs, schemas = json.load(sys.stdin)
aspects = {urn: schema(urn, fields) for urn, fields in schemas.items()}
for urn, (inputs, outputs, columns) in jobs.items():
    DataJobUrn.from_string(urn).get_data_flow_urn()
    edges = [lineage(*edge) for edge in columns]
    aspects[urn] = models.DataJobInputOutputClass(inputs, outputs, fineGrainedLineages=edges)
for urn, aspect in aspects.items():
    assert MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect).validate(), urn
print(json.dumps([list(map(column, edge)) for *_, columns in jobs.values() for edge in columns]))
