"""Decides which changes and violations fail a check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spark_lineage.check import soundness
from spark_lineage.check.accepting import Acceptance, UpgradeAllowance
from spark_lineage.check.baseline import Baseline
from spark_lineage.check.caveats import TO_ACCEPT
from spark_lineage.check.comparison import Comparison
from spark_lineage.check.faults import BrokenStatement
from spark_lineage.check.findings import CheckResult, Finding, Level
from spark_lineage.check.grading import graded_changes
from spark_lineage.check.kinds import ALL
from spark_lineage.check.lock import Lock
from spark_lineage.check.policy import Policy
from spark_lineage.check.scope import PolicyScope
from spark_lineage.wording import counted

_NEWLY_COVERED = "code that earlier releases read in another way, or not at all"


class Judgement:
    """Fills in a result's changes and violations."""

    def __init__(
        self,
        result: CheckResult,
        comparison: Comparison,
        policy: Policy | None,
        baseline: Baseline | None,
        lock: Lock | None,
        *,
        updating: bool,
    ) -> None:
        self._result = result
        self._comparison = comparison
        self._files = comparison.files
        self._policy = policy
        self._baseline = None if updating else baseline
        self._lock = lock
        accepted = None if updating else baseline or Baseline(set(), ALL)
        self.acceptance = Acceptance(policy, accepted, comparison.new_coverage)

    def judge(self, grade: str) -> None:
        result, comparison = self._result, self._comparison
        unreadable = soundness.unreadable(comparison.faults, comparison.new_faults)
        fresh = {each.gap for each in comparison.new_faults}
        new = [finding for finding, each in unreadable.items() if each.gap in fresh]
        self.acceptance.apply(list(unreadable), set(new))
        self._tolerate({f: each for f, each in unreadable.items() if each.gap not in fresh})
        # Once such a statement is accepted, the lock file has to be brought up to date.
        damage = [unreadable[f].fault for f in new if f.fails or self._lock is None]
        scope = comparison.scope(damage)
        changes = list(graded_changes(scope, scope.before, grade)) if scope.before else []
        level: Level = "warning" if grade == "never" else "error"
        broken = soundness.broken(comparison.new_faults, changes, level)
        breaches = list(self._policy.violations(scope)) if self._policy else []
        self.acceptance.apply([*broken, *breaches], set(broken))
        if any(finding.fails for finding in new):
            breaches = [f for f in breaches if f.accepted or not comparison.explains(f)]
        # Anything may flow through a column that does not exist, which is no news.
        places = {gap.origin for finding in broken if finding.fails for gap in finding.gaps}
        breaches = [f for f in breaches if not (f.fails and f.possible and f.origin in places)]
        self._grace(breaches, list(unreadable))
        result.changes = comparison.without_echoes(changes, [f for f in broken if f.fails])
        result.violations = [*unreadable, *_unreported(broken, breaches), *breaches]

    def _tolerate(self, old: dict[Finding, BrokenStatement]) -> None:
        """An unreadable statement that is not new fails only in SQL, and not against a base."""
        comparison, files = self._comparison, self._files
        refused = set(comparison.repository.unreadable)
        is_earlier = any(each and each.is_format_1 for each in (self._lock, self._baseline))
        for finding, (fault, gap, _) in old.items():
            if not finding.fails:
                continue
            if comparison.former is not None:
                finding.level, finding.accepted = "note", "the base has it too"
            elif gap not in refused or not files.found.fails_on(gap):
                finding.level, finding.accepted = "note", "it counts against the coverage"
            elif is_earlier and comparison.new_coverage.of_text(fault.file):
                finding.level = "warning"

    def _grace(self, breaches: Sequence[Finding], unreadable: Sequence[Finding]) -> None:
        comparison, advice = self._comparison, self._result.advice
        lock_format = self._lock.format if self._lock else None
        in_base = self._base_violations if comparison.former else None
        allowance = UpgradeAllowance(
            new_coverage=comparison.new_coverage,
            files=self._files,
            baseline=self._baseline,
            lock_format=lock_format,
            in_base=in_base,
        )
        spared = [finding for finding in breaches if finding.fails and allowance.covers(finding)]
        for finding in spared:
            finding.level = "warning"
            # There may be thousands that only say, in new words, what is not known.
            finding.accepted = None if finding.is_proven else "earlier releases did not see it"
        if spared:
            self._result.unseen.append(f"{counted(len(spared), 'violation')} not enforced")
            advice.append(
                f"The check does not fail on {counted(len(spared), 'violation')} in "
                f"{_NEWLY_COVERED}. To accept today's violations and fail on all new ones, "
                f"{TO_ACCEPT}."
            )
        is_alone = self._baseline is None and self._result.base is None
        if is_alone and any(
            f.fails and allowance.is_newly_covered(f) for f in (*unreadable, *breaches)
        ):
            advice.append(
                f"Some violations are in {_NEWLY_COVERED}. To accept them for now, {TO_ACCEPT}."
            )

    def _base_violations(self) -> Iterator[Finding]:
        former = self._comparison.former
        assert self._policy is not None
        assert former is not None
        return self._policy.violations(PolicyScope(former, self._comparison.before))


def _unreported(broken: Sequence[Finding], breaches: Sequence[Finding]) -> list[Finding]:
    """Those that no rule of the policy fails on, or excuses, already."""
    judged = {gap for finding in breaches if finding.level == "error" for gap in finding.gaps}
    return [finding for finding in broken if not finding.gaps <= judged]
