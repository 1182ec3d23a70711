"""All that is done to a value's logic besides joining texts, so that it can be done again.

While a `Tape` runs, a statement's literals are marks. Whatever would cut or sort a text with a mark
in it notes that step, and gives a new mark. A mark is too long to stay in any value's logic.
Whatever compares such logic could decide otherwise for other literals, and so spoils the tape.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from operator import itemgetter

from spark_lineage.model import digest

LONGEST = 400
#: Of those that a tape is played with.
LONGEST_LITERAL = 40
#: Digits, so that a mark can stand in a string and as a number.
MARK_OPENING = "7" * LONGEST
_MARK = re.compile(rf"{MARK_OPENING}0(\d{{6}})")

Finish = Callable[..., str]
_tape: ContextVar[Tape | None] = ContextVar("tape", default=None)


def shortened(logic: str) -> str:
    """For logic that is longer than LONGEST."""
    return _done(_cut, logic)


def fingerprint(*logics: str) -> str:
    return _done(digest, *logics)


def in_any_order(logics: Sequence[str]) -> str:
    return _done(_sorted, *logics)


def compared(logic: str) -> None:
    """For logic that may be told apart from another, where it is more than one mark."""
    if (tape := _tape.get()) and MARK_OPENING in logic:
        tape.is_spoilt = True


def put_in_name(literal: str) -> None:
    """For a literal that would be part of a column's name, were it short enough."""
    if (tape := _tape.get()) and MARK_OPENING in literal:
        tape.has_names = True


class _WatchedLiteral(str):
    """Notices each comparison, so that no rule of the tracer has to remember to report one."""

    def __eq__(self, other: object) -> bool:
        if not (is_same := str.__eq__(self, other) is True):
            compared(self)
        return is_same

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        compared(self)
        return str.__hash__(self)


def _cut(logic: str) -> str:
    return logic if len(logic) <= LONGEST else digest(logic)


def _sorted(*logics: str) -> str:
    return ",".join(sorted(logics))


def _done(finish: Finish, *logics: str) -> str:
    tape = _tape.get()
    if tape is None or not any(MARK_OPENING in logic for logic in logics):
        return finish(*logics)
    return tape.note(finish, logics)


def mark(number: int) -> str:
    return f"{MARK_OPENING}0{number:06}"


def number_of(text: str | None) -> int | None:
    """Of a text that is a mark."""
    found = _MARK.fullmatch(text or "")
    return int(found[1]) if found else None


class Tape:
    """The steps from a statement's literals, which have the first marks, to its digests.

    >>> tape = Tape(literals=1)
    >>> with tape.running():
    ...     result = number_of(fingerprint(shortened(f"add(a,{mark(0)})")))
    >>> tape.player([result])(["5"])[result] == digest("add(a,5)")
    True
    """

    def __init__(self, literals: int) -> None:
        self._literals = literals
        self.is_spoilt = self.has_names = False
        self._steps: dict[tuple[Finish, Sequence[str]], int] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _tape.set(self)
        try:
            yield
        finally:
            _tape.reset(token)

    def note(self, finish: Finish, logics: Sequence[str]) -> str:
        step = finish, tuple(map(str, logics))
        return _WatchedLiteral(
            mark(self._steps.setdefault(step, self._literals + len(self._steps)))
        )

    def player(self, wanted: Sequence[int]) -> Callable[[list[str]], list[str]]:
        """Gives the text of each wanted mark, by its number, for other literals."""
        needed, steps = set(wanted), []
        for number, finish, logic in reversed(self._without_short_steps()):
            if number in needed:
                pieces = _MARK.split(logic)
                inputs = list(map(int, pieces[1::2]))
                needed.update(inputs)
                template = "%s".join([piece.replace("%", "%%") for piece in pieces[::2]])
                steps.append((number, finish, template, itemgetter(*inputs)))
        steps.reverse()
        blank = [""] * len(self._steps)

        def play(literals: list[str]) -> list[str]:
            texts = literals + blank
            for number, finish, template, pick in steps:
                text = template % pick(texts)
                if finish is _sorted:
                    text = _sorted(*text.split("\0"))
                elif finish is digest or len(text) > LONGEST:  # a digest joins its parts so too
                    text = digest(text)
                texts[number] = text
            return texts

        return play

    def _without_short_steps(self) -> list[tuple[int, Finish, str]]:
        """A text of literals that can never be long enough to cut is put in its mark's place."""
        short: dict[str, str] = {}
        steps = []
        for (finish, logics), number in self._steps.items():
            logic = _MARK.sub(lambda found: short.get(found[0], found[0]), "\0".join(logics))
            inputs = list(map(int, _MARK.findall(logic)))
            longest = len(logic) + len(inputs) * (LONGEST_LITERAL - len(mark(0)))
            if finish is _cut and max(inputs) < self._literals and longest <= LONGEST:
                short[mark(number)] = logic
            else:
                steps.append((number, finish, logic))
        return steps
