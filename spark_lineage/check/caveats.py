"""Says what a check could not see, and what to do next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Set

from spark_lineage.check import soundness
from spark_lineage.check.baseline import Baseline, BaselineEntry
from spark_lineage.check.comparison import Comparison
from spark_lineage.check.findings import CheckResult
from spark_lineage.check.kinds import spelt
from spark_lineage.check.policy import BROKEN, UNREADABLE
from spark_lineage.wording import counted

TO_ACCEPT = "run the same check with --update-baseline, and commit the baseline"


def add_unread(result: CheckResult, comparison: Comparison) -> None:
    changed, files = comparison.changed_unread, comparison.files
    result.not_understood = list(files.not_understood) if changed is None else changed
    if result.not_understood:
        noun = "file" if changed is None else "changed file"
        result.unseen.append(f"{counted(len(result.not_understood), noun)} not understood")
    said = {f.subject for f in result.violations if f.kind == UNREADABLE and not f.accepted}
    unsaid = (name for name in changed or () if name not in said)
    result.violations += soundness.not_understood(unsaid, files)
    if files.stale:
        result.unseen.append(f"{counted(len(files.stale), 'file')} changed since the recording")
        result.violations += soundness.stale(files)
    if comparison.held_back:
        result.unseen.append(f"{counted(comparison.held_back, 'dataset')} not compared")
        result.advice.append(
            "What an unreadable statement wrote, and what follows from that, is not compared."
        )
    if any(f.fails and f.kind in (UNREADABLE, BROKEN) for f in result.violations):
        result.advice.append(f"To accept a statement as it is, {TO_ACCEPT}.")


def offer_snapshot(result: CheckResult, comparison: Comparison) -> None:
    if result.changes:
        result.advice.append("If the changes are meant, run spark-lineage snapshot and commit it.")
    kinds = Counter(comparison.files.left_out.values())
    gains = [counted(number, f"{spelt(kind)} file") for kind, number in sorted(kinds.items())]
    if kinds:
        result.unseen.append(f"{counted(kinds.total(), 'file')} not checked")
    if comparison.better_known:
        datasets = counted(len(comparison.better_known), "dataset")
        gains.append(f"what is now known of {datasets}")
        result.unseen.append(f"{datasets} not compared in full")
    if gains:
        result.advice.append(
            "The lock file is from an earlier release, and is checked only as far as it goes. "
            f"Run spark-lineage snapshot to add {', '.join(gains)}."
        )


def offer_tidying(result: CheckResult, baseline: Baseline, present: Set[BaselineEntry]) -> None:
    if stale := baseline.entries - present:
        result.advice.append(
            "The baseline is from an earlier release: --update-baseline writes it anew."
            if baseline.is_format_1
            else f"{len(stale)} of the baseline's entries no longer apply: "
            "--update-baseline drops them."
        )
