"""The marks by which we know our own part of an edge. OpenMetadata does not record who wrote what.

A mark lists processes, each with fingerprints of what it wrote. One ends the `function` of each
column mapping that we add to, and one is the `description` of each edge that we make.
"""

from __future__ import annotations

import re

from spark_lineage.model import digest

#: Each process, with its fingerprints.
Claims = dict[str, set[str]]
#: Among the fingerprints of a process whose mappings the first release wrote, with no marks.
UNMARKED = "0"

_ID = "[0-9a-f]{24}"
_CLAIMS = f"((?: {_ID}:[0-9a-f,]*)+)"
_FUNCTION = re.compile(rf" ?/\* spark-lineage{_CLAIMS} \*/\Z")
_DESCRIPTION = re.compile(f"Recorded by spark-lineage for{_CLAIMS}")
_FIRST_RELEASES = re.compile(r"Recorded by spark-lineage, process (\S+)")


def claimant(process_id: str) -> str:
    """A program that uses the library may give a process any id."""
    return process_id if re.fullmatch(_ID, process_id) else digest(process_id)


def fingerprint(text: str) -> str:
    return digest(text)[:8]


def read_function(function: str) -> tuple[str, Claims]:
    """The function without its mark, and what the mark says.

    >>> read_function(marked_function("sum(a)", {"f" * 24: {"12ab"}}))
    ('sum(a)', {'ffffffffffffffffffffffff': {'12ab'}})
    """
    found = _FUNCTION.search(function)
    return (function[: found.start()], _read(found[1])) if found else (function, {})


def marked_function(function: str, claims: Claims) -> str:
    return f"{function} /* spark-lineage{_spelt(claims)} */".lstrip() if claims else function


def read_description(description: str, sql: str) -> Claims:
    """Nothing for an edge that is not ours, or whose description someone has changed."""
    if found := _FIRST_RELEASES.fullmatch(description):
        return {claimant(found[1]): {UNMARKED, fingerprint(sql)}}
    found = _DESCRIPTION.fullmatch(description)
    return _read(found[1]) if found else {}


def description(claims: Claims) -> str:
    return f"Recorded by spark-lineage for{_spelt(claims)}"


def _read(text: str) -> Claims:
    pairs = (claim.split(":") for claim in text.split())
    return {name: set(filter(None, held.split(","))) for name, held in pairs}


def _spelt(claims: Claims) -> str:
    return "".join(f" {name}:{','.join(sorted(claims[name]))}" for name in sorted(claims))
