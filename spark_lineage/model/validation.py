"""Checks the JSON form of a process against `process.schema.json`, and names the field at fault.

The listener's worker checks each spooled record, and its bundle has no JSON Schema library. So
the few keywords that the schema uses are applied here. Beyond the schema, null stands for an
optional key that is absent, a required key may be absent if it has a `default` or is `readOnly`,
and text may not hold half of a surrogate pair.
"""

from __future__ import annotations

import json
import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

Schema = dict[str, Any]
#: Given a value's holder, its key, the value and its depth. Returns the value, or a tidied copy.
Rule = Callable[[Any, Any, Any, int], Any]

DEEPEST = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
# The first release wrote the bytes of a file's name that is not UTF-8 as Python holds them.
_NAMED_FOR_FILES = ("job", "file")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_LONGEST_SHOWN = 60


class FieldError(ValueError):
    """A fault at one key of an object or list. The way there is sought only when it is told."""

    def __init__(self, holder: object, key: str | int, problem: str) -> None:
        super().__init__(problem)
        self._holder, self._key = holder, key

    def within(self, record: object) -> str:
        """
        >>> record = {"inputs": [{"name": None}]}
        >>> FieldError(record["inputs"][0], "name", "is null").within(record)
        'inputs[0].name is null'
        """
        waiting: list[tuple[Any, tuple[str | int, ...]]] = [(record, ())]
        while waiting:
            value, keys = waiting.pop()
            if value is self._holder:
                break
            if len(keys) <= 2 * DEEPEST and isinstance(value, Mapping | list | tuple):
                items = value.items() if isinstance(value, Mapping) else enumerate(value)
                waiting += [(item, (*keys, key)) for key, item in items]
        steps = (f"[{k}]" if type(k) is int else f".{_shown(k)[1:-1]}" for k in (*keys, self._key))
        return f"{''.join(steps)[1:]} {self}"


def wrong(holder: Any, key: str | int, expected: str) -> FieldError:
    return FieldError(holder, key, f"must be {expected}, not {_shown(holder[key])}")


def _shown(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        return "an object" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and value.bit_length() > 100:
        return "such a long number"
    text = json.dumps(value, default=lambda other: type(other).__name__)
    return text if len(text) <= _LONGEST_SHOWN else f'{text[:_LONGEST_SHOWN]}…"'


def checked(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """The record, without the nulls that stand for nothing. Raises FieldError."""
    result: Mapping[str, Any] = _process()(None, "", record, 0)
    return result


@cache
def _process() -> Rule:
    schema = json.loads(pkgutil.get_data(__name__, "process.schema.json") or b"")
    return _SchemaRules(schema["$defs"]).of(schema)


class _SchemaRules:
    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._objects: dict[int, Rule] = {}

    def of(self, schema: Schema) -> Rule:
        schema = self._resolved(schema)
        if "enum" in schema or "const" in schema:
            return _one_of(schema.get("enum") or [schema["const"]])
        kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        if kind == "object":
            return self._objects.get(id(schema.get("properties"))) or self._object(schema)
        if kind == "array":
            return _list(self.of(schema["items"]), _is_nullable(schema["items"]))
        return {"string": _text, "integer": _number, "boolean": _flag}[kind](schema)

    def _resolved(self, schema: Schema) -> Schema:
        if "$ref" not in schema:
            return schema
        base = self._resolved(self._definitions[schema["$ref"].rpartition("/")[2]])
        merged = {**base, **schema}
        del merged["$ref"]
        if "properties" in schema:
            merged["properties"] = base["properties"] | schema["properties"]
            merged["required"] = base["required"] + schema.get("required", [])
        return merged

    def _object(self, schema: Schema) -> Rule:
        properties = {k: self._resolved(v) for k, v in schema.get("properties", {}).items()}
        read = {key: each for key, each in properties.items() if not each.get("readOnly")}
        required = {k for k in schema.get("required", ()) if k in read and "default" not in read[k]}
        nullable = {key for key, each in read.items() if _is_nullable(each)}
        plain = {key for key, each in read.items() if each == {"type": "string"}}
        plain |= properties.keys() - read.keys()
        others = self.of(schema["additionalProperties"]) if not properties else None
        rules: dict[str, Rule] = {}

        def rule(holder: Any, at: Any, record: Any, depth: int) -> Any:
            if type(record) is not dict and not isinstance(record, Mapping):
                raise wrong(holder, at, "an object")
            if not record.keys() >= required:
                raise FieldError(record, min(required - record.keys()), "is missing")
            if depth > DEEPEST:
                raise FieldError(holder, at, f"is nested more than {DEEPEST} deep")
            result = record
            for key, value in record.items():
                if key in plain and type(value) is str and value.isascii():  # most values
                    continue
                if value is None and key not in required and key not in nullable:
                    result = {other: kept for other, kept in result.items() if other != key}
                elif (check := rules.get(key, others)) and not (value is None and key in nullable):
                    if others:
                        others(record, key, key, depth)
                    if (tidied := check(record, key, value, depth + 1)) is not value:
                        result = {**result, key: tidied}
            return result

        if properties:  # known before its parts are, since one of them may be of its own kind
            self._objects[id(schema["properties"])] = rule
        rules |= {key: self.of(each) for key, each in read.items()}
        return rule


def _is_nullable(schema: Schema) -> bool:
    return "null" in schema.get("type", ())


def _list(check: Rule, has_nulls: bool) -> Rule:
    def rule(holder: Any, key: Any, items: Any, depth: int) -> Any:
        if type(items) is not list and not isinstance(items, list | tuple):
            raise wrong(holder, key, "a list")
        result: Any = items
        for index, item in enumerate(items):
            if item is None and has_nulls:
                continue
            if (tidied := check(items, index, item, depth)) is not item:
                result = list(items) if result is items else result
                result[index] = tidied
        return result

    return rule


def _one_of(choices: list[Any]) -> Rule:
    def rule(holder: Any, key: Any, value: Any, depth: int) -> Any:
        if value not in choices:
            raise wrong(holder, key, f"one of {', '.join(map(str, choices))}")
        return value

    return rule


def _text(schema: Schema) -> Rule:
    may_be_empty, pattern = not schema.get("minLength"), schema.get("pattern")

    def rule(holder: Any, key: Any, value: Any, depth: int) -> Any:
        if not isinstance(value, str):
            raise wrong(holder, key, "text")
        if not value.isascii() and key in _NAMED_FOR_FILES:
            value = _STRAY_BYTE.sub(lambda found: ascii(found[0])[1:-1], value)
        if not value.isascii() and _SURROGATE.search(value):
            raise FieldError(holder, key, "holds half of a surrogate pair, which is no character")
        if not (value or may_be_empty):
            raise FieldError(holder, key, "is empty")
        if pattern and not re.fullmatch(pattern, value):
            raise wrong(holder, key, f"text that matches {pattern}")
        return value

    return rule


def _number(schema: Schema) -> Rule:
    least, most = schema["minimum"], schema["maximum"]

    def rule(holder: Any, key: Any, value: Any, depth: int) -> Any:
        number = int(value) if type(value) is float and value.is_integer() else value
        if type(number) is not int or not least <= number <= most:
            raise wrong(holder, key, f"a whole number from {least} to {most}")
        return number

    return rule


def _flag(schema: Schema) -> Rule:
    def rule(holder: Any, key: Any, value: Any, depth: int) -> Any:
        if type(value) is not bool:
            raise wrong(holder, key, "true or false")
        return value

    return rule
