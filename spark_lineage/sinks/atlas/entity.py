"""Atlas entities, and their JSON form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

Json = dict[str, Any]
Key = tuple[str, str]

# Atlas indexes names, descriptions and query texts, and its index takes terms of under 32 kB.
_INDEXED_BYTES = 30_000


class Claim(Enum):
    """How far we may write an entity."""

    #: Ours: always written.
    OWN = "own"
    #: A hook may write it too, with the same values. Left alone where we can see that it exists.
    SHARED = "shared"
    #: A hook's. Only named, unless we can see that it is missing.
    REFERENCE = "reference"


class Parent(NamedTuple):
    """A link made from the child's side, which leaves its siblings alone."""

    attribute: str
    relationship: str
    entity: Entity


@dataclass(eq=False, slots=True)
class Entity:
    type: str
    qualified_name: str
    name: str
    #: Those that are None are left out, as Atlas would take a null for an order to erase.
    attributes: Json = field(default_factory=dict)
    parent: Parent | None = None
    claim: Claim = Claim.SHARED
    inputs: Sequence[Entity] | None = None
    outputs: Sequence[Entity] | None = None
    labels: tuple[str, ...] = ()
    classifications: tuple[str, ...] = ()
    key: Key = field(init=False)

    def __post_init__(self) -> None:
        self.key = self.type, self.qualified_name

    def ancestry(self) -> Iterator[Entity]:
        """This entity, then its parents."""
        entity: Entity | None = self
        while entity is not None:
            yield entity
            entity = entity.parent.entity if entity.parent else None


def reference(key: Key) -> Json:
    return {"typeName": key[0], "uniqueAttributes": {"qualifiedName": key[1]}}


def with_dependencies(roots: Iterable[Entity]) -> list[Entity]:
    """Each entity once, after all that it links to."""
    found: dict[Key, Entity] = {}

    def visit(entities: Iterable[Entity]) -> None:
        for entity in entities:
            if entity.key in found:
                continue
            if entity.parent and entity.parent.entity.key not in found:
                # From the top, as a path may be deeper than Python's stack.
                visit(reversed(list(entity.parent.entity.ancestry())))
            if entity.inputs:
                visit(entity.inputs)
            if entity.outputs:
                visit(entity.outputs)
            found[entity.key] = entity

    visit(roots)
    return list(found.values())


def encode(entities: Sequence[Entity], classifications: Sequence[str]) -> Json:
    """One request's entities. Links among them go by GUID, and all others by qualified name."""
    guids = {entity.key: f"-{number}" for number, entity in enumerate(entities, 1)}

    def link(key: Key) -> Json:
        guid = guids.get(key)
        return {"typeName": key[0], "guid": guid} if guid else reference(key)

    def each_once(linked: Sequence[Entity]) -> list[Json]:
        if len(linked) == 1:
            return [link(linked[0].key)]
        return [link(key) for key in {entity.key: None for entity in linked}]

    encoded = []
    for entity in entities:
        attributes = {"qualifiedName": entity.qualified_name, "name": indexable(entity.name)}
        for name, value in entity.attributes.items():
            if value is not None:
                attributes[name] = value
        record: Json = {"typeName": entity.type, "guid": guids[entity.key]}
        record["attributes"] = attributes
        links: Json = {}
        if parent := entity.parent:
            links[parent.attribute] = upward = link(parent.entity.key)
            upward["relationshipType"] = parent.relationship
        if entity.inputs is not None:
            links["inputs"] = each_once(entity.inputs)
        if entity.outputs is not None:
            links["outputs"] = each_once(entity.outputs)
        if links:
            record["relationshipAttributes"] = links
        if entity.labels:
            record["labels"] = list(entity.labels)
        if classifications or entity.classifications:
            tags = dict.fromkeys((*classifications, *entity.classifications))
            # Propagated, a tag would spread to tables that are not ours.
            record["classifications"] = [{"typeName": tag, "propagate": False} for tag in tags]
        encoded.append(record)
    return {"entities": encoded, "referredEntities": {}}


def indexable(text: str) -> str:
    """The text, or as much of it as Atlas can index and a mark where it was cut."""
    if len(text) * 4 <= _INDEXED_BYTES:
        return text
    data = text.encode("utf-8", "replace")
    if len(data) <= _INDEXED_BYTES:
        return text
    return data[:_INDEXED_BYTES].decode("utf-8", "ignore") + " [cut]"
