"""The violations that a repository had when it adopted a policy. Only new ones fail."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import NamedTuple

from spark_lineage.check.files import read_text, write_text
from spark_lineage.check.kinds import ONLY_SQL, Kinds
from spark_lineage.errors import UsageError

FORMAT = 2
_FORMER_GAP = re.compile(r"(\w+) [0-9a-f]{8}")


class BaselineEntry(NamedTuple):
    """An accepted violation. It holds no line number, so it lasts when code moves."""

    rule: str
    target: str
    source: str


class Baseline(NamedTuple):
    entries: set[BaselineEntry]
    #: The kinds of file that were read for it.
    kinds: Kinds
    is_format_1: bool = False


def former_reason(source: str) -> str | None:
    """The gap's reason in a format 1 entry, which also held a digest of its wording."""
    found = _FORMER_GAP.fullmatch(source)
    return found[1] if found else None


def read_baseline(file: Path) -> Baseline:
    try:
        content = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise UsageError(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{file} nests too deeply, or holds too long a number") from None
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is int and version > FORMAT:
        raise UsageError(
            f"{file} is in format {version}, and this release reads up to {FORMAT}: "
            "upgrade spark-lineage"
        )
    try:
        entries = {
            BaselineEntry(v["rule"], v["target"], v["source"]) for v in content["violations"]
        }
        if version != FORMAT:
            return Baseline(entries, ONLY_SQL, is_format_1=True)
        return Baseline(entries, frozenset(content["kinds"]))
    except (KeyError, TypeError):
        raise UsageError(f"{file} is not a baseline that --update-baseline wrote") from None


def write_baseline(baseline: Baseline, file: Path) -> None:
    entries, kinds = sorted(baseline.entries), json.dumps(sorted(baseline.kinds))
    lines = ",".join(f"\n  {json.dumps(e._asdict(), ensure_ascii=False)}" for e in entries)
    write_text(file, f'{{"format": {FORMAT}, "kinds": {kinds}, "violations": [{lines}\n]}}\n')
