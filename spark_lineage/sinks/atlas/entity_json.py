"""The JSON form of entities, written as text.

A process has dozens, each of several small objects. Making those as dicts for the JSON encoder
takes twice as long, and is much of the time that a backlog takes to drain. Types, attributes and
relationships are named by us. All other text is quoted by the standard library.
"""

from __future__ import annotations

from collections.abc import Sequence
from json.encoder import encode_basestring_ascii as _quoted

from spark_lineage.sinks.atlas.entity import Entity, Key, indexable
from spark_lineage.sinks.encoding import exact_json


def encode(entities: Sequence[Entity], classifications: Sequence[str]) -> bytes:
    """One request's entities. Links among them go by GUID, and all others by qualified name."""
    guids = {e.key: f'"typeName":"{e.type}","guid":"-{n}"' for n, e in enumerate(entities, 1)}
    records = []
    for entity in entities:
        name = _quoted(indexable(entity.name))
        attributes = f'"qualifiedName":{_quoted(entity.qualified_name)},"name":{name}'
        for key, value in entity.attributes.items():
            if value is not None:
                attributes += f',"{key}":{_quoted(value) if type(value) is str else _json(value)}'
        record = f'{guids[entity.key]},"attributes":{{{attributes}}}'
        links = []
        if entity.parent:
            attribute, relationship, parent = entity.parent
            upward = guids.get(parent.key) or _named(parent.key)
            links.append(f'"{attribute}":{{{upward},"relationshipType":"{relationship}"}}')
        if entity.inputs is not None:
            links.append(f'"inputs":[{_each_once(entity.inputs, guids)}]')
        if entity.outputs is not None:
            links.append(f'"outputs":[{_each_once(entity.outputs, guids)}]')
        if links:
            record += f',"relationshipAttributes":{{{",".join(links)}}}'
        if entity.labels:
            record += f',"labels":{_json(entity.labels)}'
        if classifications or entity.classifications:
            tags = dict.fromkeys((*classifications, *entity.classifications))
            # Propagated, a tag would spread to tables that are not ours.
            unspread = [{"typeName": tag, "propagate": False} for tag in tags]
            record += f',"classifications":{_json(unspread)}'
        records.append(f"{{{record}}}")
    return f'{{"entities":[{",".join(records)}],"referredEntities":{{}}}}'.encode("ascii")


def _each_once(linked: Sequence[Entity], guids: dict[Key, str]) -> str:
    links = {}
    for entity in linked:
        links[f"{{{guids.get(entity.key) or _named(entity.key)}}}"] = True
    return ",".join(links)


def _named(key: Key) -> str:
    return f'"typeName":"{key[0]}","uniqueAttributes":{{"qualifiedName":{_quoted(key[1])}}}'


def _json(value: object) -> str:
    return exact_json(value).decode("ascii")
