"""A setting, and the readers that turn its text or TOML form into a value."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_LONGEST_PATH, _LONGEST_NAME = 3_500, 255


@dataclass(frozen=True, eq=False)
class Setting(Generic[T]):
    """One setting's declaration.

    Declared once, in the module of its area. `read` raises ValueError on a wrong value.
    """

    name: str
    read: Callable[[Any], T]
    default: T
    help: str
    #: Taken only from the environment, or from the file that the setting NAME_file names.
    secret: bool = False

    @property
    def variable(self) -> str:
        return variable_name(self.name)


def variable_name(name: str) -> str:
    return "SPARK_LINEAGE_" + name.upper().replace(".", "_")


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("expected text; in a settings file, put it in quotes")
    return str(value)


def file_path(value: Any) -> str:
    """A local path or a URI. In a settings file, a relative path starts at the file's folder."""
    path = text(value)
    if "\0" in path:
        raise ValueError("a path cannot hold a null character")
    encoded = path.encode(errors="replace")
    if len(encoded) > _LONGEST_PATH or max(map(len, encoded.split(b"/"))) > _LONGEST_NAME:
        raise ValueError(f"a path may have {_LONGEST_PATH:,} bytes, and each name {_LONGEST_NAME}")
    try:
        return str(Path(path).expanduser()) if path.startswith("~") else path
    except RuntimeError:
        raise ValueError(f"{path.partition('/')[0]} is not the home of any user") from None


def file_paths(value: Any) -> tuple[str, ...]:
    return tuple(map(file_path, texts(value)))


def flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("expected true or false")
    return word in ("true", "yes", "on", "1")


def count(value: Any) -> int:
    if not re.fullmatch(r"\d+", str(value).strip()):
        raise ValueError("expected a whole number")
    return int(value)


def seconds(value: Any) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([a-z]*)", str(value).strip().lower())
    if match is None or match[2] not in _SECONDS:
        raise ValueError("expected a duration, such as 500ms, 10s or 2m")
    return float(match[1]) * _SECONDS[match[2]]


def size(value: Any) -> int:
    match = re.fullmatch(r"(\d+)\s*([kmg]?)(?:i?b)?", str(value).strip().lower())
    if match is None:
        raise ValueError("expected a size, such as 512k, 16m or 1g")
    return int(match[1]) * _BYTES[match[2]]


def choice(*words: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        word = str(value).strip().lower()
        if word not in words:
            raise ValueError(f"expected one of {', '.join(words)}")
        return word

    return read


def texts(value: Any) -> tuple[str, ...]:
    """A list, a JSON array, or text separated by commas."""
    if isinstance(value, str):
        value = _json(value) if value.lstrip().startswith("[") else value.split(",")
    if not isinstance(value, list | tuple):
        raise ValueError("expected a list")
    return tuple(item for item in (text(item).strip() for item in value) if item)


def table(value: Any) -> Mapping[str, Any]:
    """A TOML table, a JSON object, or key=value pairs separated by commas."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _json(value)
    elif isinstance(value, str):
        pairs = [pair.partition("=") for pair in texts(value)]
        if not all(separator for _, separator, _ in pairs):
            raise ValueError("expected key=value pairs")
        value = {key.strip(): item.strip() for key, _, item in pairs}
    if not isinstance(value, Mapping):
        raise ValueError("expected a table of keys and values")
    return value


def text_table(value: Any) -> Mapping[str, str]:
    return {key: text(item) for key, item in table(value).items()}


def _json(value: str) -> Any:
    try:
        return json.loads(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
