"""What a baseline in format 1 accepts, now that its entries are spelt otherwise."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable

from spark_lineage.check.baseline import BaselineEntry, former_reason
from spark_lineage.check.findings import Cause, Finding
from spark_lineage.check.policy import UNREADABLE
from spark_lineage.check.reading import file_of
from spark_lineage.check.upgrades.new_coverage import NewCoverage
from spark_lineage.graph.positions import is_position
from spark_lineage.sources.sql.gaps import UNBOUND

_INCIDENTAL = re.compile(r"""'[^']*'|"[^"]*"|--.*|[\s\d]+""")
#: These are now put down to a variable, if its value may bring the missing columns.
_MAY_BE_UNBOUND = ("column_count", "unknown_column")

Group = tuple[str, str, str]


def troubled_files(entries: Iterable[BaselineEntry]) -> list[str]:
    return [entry.target for entry in entries if entry.rule == UNREADABLE]


class EarlierEntries:
    """The entries of a baseline in format 1.

    The wording is gone, so each entry for a gap accepts one gap of its reason and target.
    """

    def __init__(
        self,
        entries: Collection[BaselineEntry],
        violations: Iterable[Finding],
        new_coverage: NewCoverage,
    ) -> None:
        self._new_coverage = new_coverage
        self._lines: dict[str, list[str]] = {}
        self._entries = entries
        self._allowed = Counter(
            _group(rule, target, reason)
            for rule, target, source in entries
            if (reason := former_reason(source))
        )
        self._present: dict[Group, set[str]] = {}
        self._familiar: dict[Group, set[str]] = {}
        for finding in violations:
            for cause in finding.causes:
                if cause.gap is not None:
                    group = _group(finding.kind, finding.subject, cause.gap.reason)
                    identity = self._identity(finding, cause)
                    self._present.setdefault(group, set()).add(identity)
                    if not self._is_newly_covered(finding):
                        self._familiar.setdefault(group, set()).add(identity)

    def accepts(self, finding: Finding, cause: Cause) -> bool:
        if cause.gap is not None:
            group = _group(finding.kind, finding.subject, cause.gap.reason)
            blamed = (self._allowed[finding.kind, finding.subject, why] for why in _MAY_BE_UNBOUND)
            if cause.gap.reason == UNBOUND and any(blamed):
                return True
            # A gap that only this release sees takes no entry from one that was there.
            rivals = self._present if self._is_newly_covered(finding) else self._familiar
            return len(rivals[group]) <= self._allowed[group]
        # What reaches a column by position was said to reach its table.
        table, _, column = finding.subject.rpartition(".")
        # What reaches a field of a zip or of a map's entries was said to reach its column.
        targets = [table] if is_position(column) else self._new_coverage.around(finding.subject)
        return any(BaselineEntry(finding.kind, t, cause.source) in self._entries for t in targets)

    def _is_newly_covered(self, finding: Finding) -> bool:
        return finding.kind != UNREADABLE and self._new_coverage.at(finding.origin)

    def _identity(self, finding: Finding, cause: Cause) -> str:
        """Unreadable statements that failed on like lines shared one entry."""
        if finding.kind != UNREADABLE or not (finding.origin and finding.origin.line):
            return cause.source
        name, number = file_of(finding.origin), finding.origin.line
        if name not in self._lines:
            self._lines[name] = self._new_coverage.files.text(name).split("\n")
        return _INCIDENTAL.sub("", "".join(self._lines[name][number - 1 : number]))


def _group(rule: str, target: str, reason: str) -> Group:
    # A statement that is read further than before may fail for another reason.
    return rule, target, "" if rule == UNREADABLE else reason
