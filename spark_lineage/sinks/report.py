"""What was sent, and what still waits."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class DeliveryOutcome:
    """How delivery to one destination went. The counts are of processes."""

    url: str
    sent: int = 0
    waiting: int = 0
    set_aside: int = 0
    #: Why some wait.
    problem: str | None = None
    #: Why some were set aside or could not be read.
    notes: tuple[str, ...] = ()
    #: Records that could not be read.
    damaged: int = 0

    @property
    def has_news(self) -> bool:
        return bool(self.sent or self.waiting or self.notes)

    def lines(self) -> list[str]:
        parts = [f"{self.sent} sent"]
        if self.set_aside:
            parts.append(f"{self.set_aside} set aside")
        if self.damaged:
            parts.append(f"{self.damaged} damaged")
        if self.waiting:
            parts.append(f"{self.waiting} waiting" + (f": {self.problem}" if self.problem else ""))
        return [f"{self.url}: {', '.join(parts)}", *(f"  {note}" for note in self.notes)]


@dataclass(frozen=True)
class Report:
    destinations: tuple[DeliveryOutcome, ...] = ()
    #: What was never spooled for some of them, and why.
    held_back: tuple[str, ...] = ()

    @property
    def sent(self) -> int:
        return sum(outcome.sent for outcome in self.destinations)

    @property
    def waiting(self) -> int:
        return sum(outcome.waiting for outcome in self.destinations)

    @property
    def set_aside(self) -> int:
        return sum(outcome.set_aside for outcome in self.destinations)

    @property
    def complete(self) -> bool:
        return not self.waiting and not self.set_aside

    @property
    def exit_status(self) -> int:
        return 0 if self.complete else 3

    def then(self, later: Report) -> Report:
        """This report and a later one, as one."""
        merged = {outcome.url: outcome for outcome in self.destinations}
        for outcome in later.destinations:
            before = merged.get(outcome.url, DeliveryOutcome(outcome.url))
            merged[outcome.url] = replace(
                outcome,
                sent=before.sent + outcome.sent,
                set_aside=before.set_aside + outcome.set_aside,
                damaged=before.damaged + outcome.damaged,
                notes=before.notes + outcome.notes,
            )
        return Report(tuple(merged.values()), self.held_back + later.held_back)

    def lines(self) -> list[str]:
        """The report for standard error, in which a server's words cannot steer the terminal."""
        lines = [line for outcome in self.destinations for line in outcome.lines()]
        if self.waiting:
            lines.append("What waits is kept in the spool, and `spark-lineage flush` sends it.")
        if self.set_aside:
            lines.append("`spark-lineage flush --resend` tries again what was set aside.")
        lines += self.held_back
        return ["".join(c if c.isprintable() else " " for c in line) for line in lines]
