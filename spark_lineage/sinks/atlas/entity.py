"""Atlas entities, and the links among them."""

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
    _visit(roots, found)
    return list(found.values())


def _visit(entities: Iterable[Entity], found: dict[Key, Entity]) -> None:
    for entity in entities:
        if entity.key in found:
            continue
        if entity.parent and entity.parent.entity.key not in found:
            # From the top, as a path may be deeper than Python's stack.
            _visit(reversed(list(entity.parent.entity.ancestry())), found)
        if entity.inputs:
            _visit(entity.inputs, found)
        if entity.outputs:
            _visit(entity.outputs, found)
        found[entity.key] = entity


def indexable(text: str) -> str:
    """The text, or as much of it as Atlas can index and a mark where it was cut."""
    if len(text) * 4 <= _INDEXED_BYTES:
        return text
    data = text.encode("utf-8", "replace")
    if len(data) <= _INDEXED_BYTES:
        return text
    return data[:_INDEXED_BYTES].decode("utf-8", "ignore") + " [cut]"
