"""A line in the outbox: a process, and the settings that its destination needs."""

from __future__ import annotations

import json
import time
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from spark_lineage.errors import FormatError, UsageError
from spark_lineage.model import Process, encoding
from spark_lineage.model.process import restored
from spark_lineage.model.secrets import masked
from spark_lineage.settings import Setting, Settings, naming
from spark_lineage.settings.openlineage import OPENLINEAGE_NAMESPACE
from spark_lineage.settings.values import declared
from spark_lineage.sinks import openlineage_environment
from spark_lineage.sinks.encoding import exact_json, json_bytes, well_formed
from spark_lineage.sinks.scopes import ScopedProcess, scoped

FORMAT = 1
_PROCESS = b',"process":'
_LAST_TIME = 253_000_000_000_000  # in the year 9987

_NAMING = {item.name for item in vars(naming).values() if isinstance(item, Setting)}
_CONNECTION_AREAS = ("kafka.", "kerberos.", "tls.")
_SINK_AREAS = ("atlas.", "datazone.", "openlineage.", "openmetadata.", "postgres.")


class SpoolRecord(NamedTuple):
    settings: dict[str, Any]
    process: Process
    time: int


def carried(settings: Settings) -> dict[str, Any]:
    """What a record keeps of its writer's settings. SQL variables, for one, stay behind."""
    given = settings.given()
    given.setdefault(OPENLINEAGE_NAMESPACE.name, openlineage_environment.namespace())
    return {
        name: value
        for name, value in sorted(given.items())
        if name.startswith((*_CONNECTION_AREAS, *_SINK_AREAS))
        or name in (*_NAMING, "literals", "selects")
    }


def check_settings(recorded: Mapping[str, Any]) -> None:
    """Raises FormatError for settings that no sender could use."""
    try:
        Settings().updated(recorded, "its settings")
    except (ValueError, TypeError, RuntimeError) as error:
        raise FormatError(masked(str(error))) from None


def for_sending(recorded: Mapping[str, Any], sender: Settings) -> Settings:
    """Names are the writer's affair, and credentials the sender's: it may be another machine."""
    own = {
        name: value
        for name, value in carried(sender).items()
        if name.startswith(_CONNECTION_AREAS)
        or name.endswith(("_file", ".user", ".properties", ".region", ".kerberos"))
    }
    # Giving one as empty takes it away, or a mistyped file would hold up the queue for ever.
    own |= {name: None for name in own if sender[declared()[name]] == ""}
    return Settings(root=sender.root).updated({**recorded, **own}, "a record in the spool")


def amended(line: bytes, sender: Settings) -> bytes:
    """A refused record, with the sender's catalog settings: one of them may be the remedy."""
    try:
        record = decode(line)
    except (FormatError, UsageError):
        return line
    mended = {k: v for k, v in carried(sender).items() if k.startswith(("atlas.", "openmetadata."))}
    return exact_json({**json.loads(line), "settings": record.settings | mended}) + b"\n"


def encode(process: Process, settings_json: bytes) -> bytes:
    body = json_bytes(process.to_dict())
    if isinstance(process, ScopedProcess):
        body += b',"scope":' + json_bytes(process.scope)
    rest = body + b"}\n"
    facts = FORMAT, time.time_ns() // 1_000_000, zlib.crc32(rest), settings_json
    return b'{"format":%d,"time":%d,"crc32":%d,"settings":%b' % facts + _PROCESS + rest


def decode(line: bytes) -> SpoolRecord:
    """The record on one line.

    Raises FormatError for a damaged line, and UsageError for one from a newer release.
    """
    try:
        record = json.loads(line)
        check_format(_field(record, "format", int), FORMAT)
        check_format(_field(_field(record, "process", dict), "format", int), encoding.FORMAT)
        if record.get("crc32") == zlib.crc32(line.partition(_PROCESS)[2]):
            process = restored(record["process"])  # as we wrote it, so its fields need no check
        else:
            if (mended := well_formed(line)) != line:  # an earlier release spooled halves of pairs
                record["process"] = json.loads(mended)["process"]
            process = Process.from_dict(record["process"])
        if "scope" in record:
            _field(_field(record, "scope", dict), "reading", dict)
            process = scoped(process, record["scope"])
        if not 0 <= _field(record, "time", int) < _LAST_TIME:
            raise ValueError("its time must be in milliseconds since 1970")
        return SpoolRecord(_field(record, "settings", dict), process, record["time"])
    except UsageError:
        raise
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise FormatError(masked(str(error))) from None


def _field(holder: Any, key: str, kind: type) -> Any:
    if type(holder) is not dict or type(holder.get(key)) is not kind:
        raise ValueError(f"its {key} must be {'a whole number' if kind is int else 'an object'}")
    return holder[key]


def check_format(found: int, known: int) -> None:
    if found > known:
        raise UsageError(
            f"it was spooled in format {found}, and this release reads up to {known}: "
            "upgrade spark-lineage"
        )
