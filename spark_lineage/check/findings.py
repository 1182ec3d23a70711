"""What a check found. Reports read nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from spark_lineage.graph import Edge, Hop
from spark_lineage.model import Column, Dependency, Gap, Origin
from spark_lineage.wording import counted

if TYPE_CHECKING:
    from spark_lineage.sources.repository.coverage import Coverage

Level = Literal["error", "warning", "note"]
_MOST_NAMES = 12


class Message:
    """Our words, kept apart from the user's names so that each report can quote those its way.

    >>> Message("{} now reads {}", "a", ["b", "c"]).render(repr)
    "'a' now reads 'b', 'c'"
    """

    def __init__(self, template: str, *names: str | Sequence[str]) -> None:
        self._template = template
        self._names = names

    @staticmethod
    def joined(messages: Sequence[Message]) -> Message:
        names = (name for message in messages for name in message._names)
        return Message("; ".join(message._template for message in messages), *names)

    def render(self, quote: Callable[[str], str] = str) -> str:
        listed = [[name] if isinstance(name, str) else name for name in self._names]
        return self._template.format(*(some_of(names, quote) for names in listed))

    def __str__(self) -> str:
        return self.render()


def some_of(names: Sequence[str], quote: Callable[[str], str] = str) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(map(quote, names[:_MOST_NAMES])) + (f" and {more} more" if more > 0 else "")


def explanation(gap: Gap) -> str:
    """What went wrong, and the remedy. For people only."""
    cause = gap.message.partition("\n")[0].rstrip(".")
    return f"{cause}. {gap.remedy}".strip()


@dataclass(frozen=True, eq=False, slots=True)
class PathStep:
    """The end of a path: a column, and how the data got there."""

    name: str
    origin: Origin | None
    how: str = ""
    previous: PathStep | None = None
    possible: bool = False
    #: For a whole dataset, the full names of its columns.
    columns: Sequence[str] = ()

    @property
    def path(self) -> list[PathStep]:
        steps = [self]
        while steps[-1].previous is not None:
            steps.append(steps[-1].previous)
        return steps[::-1]


def name_of(column: Column) -> str:
    return str(column) if column.path else column.dataset.name


def how_of(edge: Edge) -> str:
    how = {
        "gap": "across a gap",
        "location": "same storage",
        "folder": "nested path",
        "position": "by position",
        "copy": "copy",
        "dataset": "rows",
    }.get(edge.kind)
    if how is None:
        plain = edge.dependency is Dependency.IDENTITY
        how = "copy" if plain else edge.dependency.value.lower().replace("_", " ")
        how = "across opaque code" if edge.possible else how
    return how + (f" via {', '.join(view.dataset.name for view in edge.via)}" if edge.via else "")


def step_of(hop: Hop, previous: PathStep | None, columns: Sequence[str] = ()) -> PathStep:
    assert hop.edge is not None
    how = how_of(hop.edge)
    return PathStep(
        name=name_of(hop.column),
        origin=hop.edge.origin,
        how=how,
        previous=previous,
        possible=hop.possible,
        columns=columns,
    )


def path_of(hop: Hop, place: Callable[[Column], Origin | None]) -> PathStep:
    first, *rest = hop.path
    step = PathStep(name_of(first.column), place(first.column), possible=first.possible)
    for later in rest:
        step = step_of(later, step)
    return step


class Cause(NamedTuple):
    """One reason why a violation holds. Exceptions and the baseline accept these one by one."""

    source: str
    message: Message
    path: PathStep | None = None
    #: The gap that it is, if it is one.
    gap: Gap | None = None
    #: It is one of many that count only together, as in a percentage.
    overall: bool = False


@dataclass(eq=False)
class Finding:
    category: Literal["change", "violation"]
    #: The kind of change, or the rule's name.
    kind: str
    #: The full name of what it is about.
    subject: str
    message: Message
    origin: Origin | None
    level: Level = "error"
    path: PathStep | None = None
    causes: Sequence[Cause] = ()
    #: Why a violation does not count: an exception's reason, or the baseline.
    accepted: str | None = None
    #: What a change reaches, nearest first, and whether there is more than is listed.
    impact: Sequence[PathStep] = ()
    truncated: bool = False
    #: The readers that a change breaks.
    breaks: Sequence[PathStep] = ()

    @property
    def fails(self) -> bool:
        return self.level == "error" and self.accepted is None

    @property
    def gaps(self) -> set[Gap]:
        return {cause.gap for cause in self.causes if cause.gap}

    @property
    def is_proven(self) -> bool:
        """Whether it says what the code does, and not what is unknown of it."""
        return not (self.possible or self.gaps or self.overall)

    @property
    def overall(self) -> bool:
        return any(cause.overall for cause in self.causes)

    @property
    def possible(self) -> bool:
        return self.path is not None and self.path.possible


def violation(rule: str, subject: str, origin: Origin | None, causes: Iterable[Cause]) -> Finding:
    listed = list(causes)
    first = listed[0]
    return Finding(
        "violation",
        rule,
        subject=subject,
        message=first.message,
        origin=origin,
        path=first.path,
        causes=listed,
    )


@dataclass
class CheckResult:
    #: The lock file or the revision that the code was compared with.
    base: str | None
    files: int
    coverage: Coverage
    changes: list[Finding] = field(default_factory=list)
    violations: list[Finding] = field(default_factory=list)
    #: The names of the rules that were enforced.
    rules: list[str] = field(default_factory=list)
    #: The way from the repository's top to the project's root, where the names of files start.
    folder: str = ""
    #: The changed files that were not understood; all such files, if changes cannot be told.
    not_understood: list[str] = field(default_factory=list)
    #: What the check could not see, each in a few words.
    unseen: list[str] = field(default_factory=list)
    #: What to do next.
    advice: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        """All that counts, the worst first."""
        counted = [f for f in (*self.violations, *self.changes) if f.accepted is None]
        return sorted(counted, key=lambda f: (not f.fails, not f.breaks, f.level == "note"))

    @property
    def passed(self) -> bool:
        return not any(finding.fails for finding in (*self.changes, *self.violations))

    @property
    def caveat(self) -> str:
        """What must follow the word "passed"."""
        return f" with {', '.join(self.unseen)}" if self.passed and self.unseen else ""

    @property
    def summary(self) -> str:
        accepted = sum(finding.accepted is not None for finding in self.violations)
        warnings = sum(f.accepted is None and not f.fails for f in self.violations)
        breaking = sum(bool(change.breaks) for change in self.changes)
        changes = counted(len(self.changes), "change") + f" ({breaking} breaking)" * bool(breaking)
        parts = [
            changes if self.base else "",
            counted(len(self.violations) - accepted - warnings, "violation"),
            counted(warnings, "warning") if warnings else "",
            f"{accepted} accepted" if accepted else "",
        ]
        return f"{', '.join(filter(None, parts))} in {counted(self.files, 'file')}"
