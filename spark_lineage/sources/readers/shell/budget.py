"""Keeps a script that loops, recurses or grows from taking long."""

from __future__ import annotations

from spark_lineage.sources.readers.source_file import Trail

MOST_COMMANDS = 30_000
MOST_TOKENS = 250_000
MOST_TURNS = 1_000
DEEPEST_CALL = 30
LONGEST_VALUE = 8 << 20
_CHARACTERS_A_COMMAND = 20_000
_SPANS_A_COMMAND = 2_000


class TooLargeError(Exception):
    """A script passed a limit, which the message names."""


class ScriptBudget:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        # The scripts that one script calls share a larger budget.
        self._left = max(min(MOST_COMMANDS, 10 * MOST_COMMANDS - trail.commands), 0)

    def allow(self, characters: int) -> None:
        """A longer script may run more commands."""
        self._left += characters / 4

    def spend(self, commands: float = 1) -> None:
        self._left -= commands
        self._trail.commands += commands
        if self._left < 0:
            raise TooLargeError(f"it takes more than {MOST_COMMANDS:,} steps")

    def limit(self, characters: int) -> None:
        if characters > LONGEST_VALUE:
            raise TooLargeError(f"a value grows beyond {LONGEST_VALUE >> 20} MB")

    def hold(self, characters: int, spans: int = 0) -> None:
        self.limit(characters + 32 * spans)
        self.spend(characters / _CHARACTERS_A_COMMAND + spans / _SPANS_A_COMMAND)
