"""What a script has stored so far, on every path that it may have taken.

Where a condition is unknown, each way is followed and undone. What the ways leave different
becomes a choice that remembers the condition, so two variables set together stay together.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.shell.budget import ScriptBudget
from spark_lineage.sources.readers.shell.running.values import (
    CHOICE,
    CHOICE_OPENING,
    EMPTY,
    Arguments,
    Array,
    concat,
    is_unknown,
    unknown,
)

MOST_READINGS = 64
_DEEPEST_FORK = 8

Value = MappedText | Array | Arguments | None
#: By a variable's name. The keys of all else begin with a colon.
Changes = dict[str, Value]


class Choice(NamedTuple):
    name: str
    condition: Hashable
    #: By the way that was taken.
    values: dict[int, MappedText]
    #: Each value is one word, so it can be passed on without knowing which it is.
    is_word: bool


class Fork(Exception):  # noqa: N818 (it is no error)
    """A statement needs to know which value a choice has. It is run again for each."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice


class State:
    def __init__(self, budget: ScriptBudget) -> None:
        self.budget = budget
        self.choices: list[Choice] = []
        #: The way that is being followed, by its condition.
        self.ways: dict[Hashable, int] = {}
        self.forks = 0
        self._values: Changes = {}
        self._journal: list[tuple[str, Value]] = []

    def get(self, key: str) -> Value:
        return self._values.get(key)

    def text(self, key: str) -> MappedText | None:
        value = self._values.get(key)
        return value if isinstance(value, MappedText) else None

    def set(self, key: str, value: Value) -> None:
        if isinstance(value, MappedText):
            self.budget.hold(len(value), len(value.spans))
        self._journal.append((key, self._values.get(key)))
        self._values[key] = value

    def update(self, changes: Changes) -> None:
        for key, value in changes.items():
            self.set(key, value)

    def now(self) -> int:
        return len(self._journal)

    def changes(self, since: int) -> Changes:
        self.budget.hold(0, 10 * min(len(self._journal) - since, 10_000))
        return {key: self._values[key] for key, _ in self._journal[since:]}

    def undo(self, since: int) -> None:
        while len(self._journal) > since:
            key, value = self._journal.pop()
            self._values[key] = value

    def merged(self, condition: Hashable, ways: Mapping[int, Changes], key: str) -> Value:
        """What a key holds after any one of the ways."""
        before = self._values.get(key)
        values = {way: changes.get(key, before) for way, changes in ways.items()}
        found = [value for value in values.values() if value is not None]
        if len(values) == 1 or not found:
            return next(iter(values.values()))
        if arguments := [value for value in found if isinstance(value, Arguments)]:
            if all(each == arguments[0] for each in arguments):
                return arguments[0]
            return Arguments((), max(each.rest or 1 for each in arguments), "argument_")
        texts = {way: v if isinstance(v, MappedText) else None for way, v in values.items()}
        if not any(isinstance(value, dict) for value in found):
            return self._either(key, condition, texts, self.text(key))
        arrays = {way: v if isinstance(v, dict) else {} for way, v in values.items()}
        return {
            index: self._either(
                key, condition, {way: a.get(index, EMPTY) for way, a in arrays.items()}, None
            )
            for index in dict.fromkeys(index for array in arrays.values() for index in array)
        }

    def _either(
        self,
        key: str,
        condition: Hashable,
        values: Mapping[int, MappedText | None],
        before: MappedText | None,
    ) -> MappedText:
        found = [value for value in values.values() if value is not None]
        if len(found) == len(values) and all(value.text == found[0].text for value in found):
            return found[0]
        name, is_variable = key.rpartition("/")[2].strip(":$"), not key.startswith(":")
        nameless = unknown(name, found[0].origin_at(0))
        if is_variable and all(is_unknown(v.text) or not v.text for v in found):
            return nameless if any(value.text for value in found) else found[0]
        is_text = not is_variable or any(re.search(r"\s", value.text) for value in found)
        unset = EMPTY if is_text else nameless
        texts = {way: unset if value is None else value for way, value in values.items()}
        shared = EMPTY
        if is_text and before and all(t.text.startswith(before.text) for t in texts.values()):
            shared, texts = before, {way: text[len(before) :] for way, text in texts.items()}
        is_word = not is_text and all(t.text and self.is_word(t.text) for t in texts.values())
        self.choices.append(Choice(name, condition, texts, is_word))
        choice = f"{CHOICE_OPENING}{len(self.choices) - 1}\ue011"
        return concat([shared, MappedText.made(choice, found[0].origin_at(0))])

    def choices_in(self, text: str) -> list[Choice]:
        numbers = map(int, CHOICE.findall(text)) if CHOICE_OPENING in text else ()
        return [self.choices[number] for number in numbers if number < len(self.choices)]

    def is_word(self, text: str) -> bool:
        return all(choice.is_word for choice in self.choices_in(text))

    def decided(self, text: MappedText) -> MappedText:
        """The text, with the choices made that the ways being followed decide."""

        def value(found: re.Match[str]) -> str | MappedText:
            for choice in self.choices_in(found[0]):
                if choice.condition in self.ways:
                    chosen = choice.values.get(self.ways[choice.condition])
                    return unknown(choice.name, text.origin_at(0)) if chosen is None else chosen
            return found[0]

        while any(choice.condition in self.ways for choice in self.choices_in(text.text)):
            text = text.sub(CHOICE, value)
            self.budget.hold(len(text), 20 * min(len(text.spans), 5_000))
        return text

    def blurred(self, text: MappedText) -> MappedText:
        """The text, with each choice as a variable that has no value."""

        def value(found: re.Match[str]) -> str:
            choices = self.choices_in(found[0])
            return unknown(choices[0].name, text.origin_at(0)).text if choices else ""

        return text.sub(CHOICE, value)

    def definite(self, text: MappedText) -> MappedText:
        """The text, with no choice left in it. Raises `Fork` for one that is not decided."""
        text = self.decided(text)
        if choices := self.choices_in(text.text):
            if self.forks < _DEEPEST_FORK:
                raise Fork(choices[0])
            return self.blurred(text)
        return text

    def each_reading(
        self,
        texts: Sequence[MappedText],
        read: Callable[[list[MappedText]], None],
        simplify: Callable[[MappedText], MappedText] = lambda text: text,
    ) -> bool:
        """Reads the texts for each way to make their choices. False if there were too many."""
        outer = self.ways

        def made(ways: dict[Hashable, int]) -> tuple[list[MappedText], list[Choice]]:
            self.ways = ways
            decided = [simplify(self.decided(text)) for text in texts]
            return decided, [choice for text in decided for choice in self.choices_in(text.text)]

        def diagonal(turn: int) -> dict[Hashable, int]:
            ways = dict(outer)
            while choices := made(ways)[1]:
                ways |= {c.condition: list(c.values)[turn % len(c.values)] for c in choices}
            return ways

        try:
            waiting, widest = [dict(outer)], 1
            complete: list[dict[Hashable, int]] = []
            while waiting and len(complete) + len(waiting) <= max(MOST_READINGS, 2 * widest):
                ways = waiting.pop()
                if choices := made(ways)[1]:
                    widest = max(widest, *(len(choice.values) for choice in choices))
                    first = choices[0]
                    waiting += [{**ways, first.condition: way} for way in reversed(first.values)]
                else:
                    complete.append(ways)
            for ways in map(diagonal, range(widest)) if waiting else complete:
                read(made(ways)[0])
        finally:
            self.ways = outer
        return not waiting
