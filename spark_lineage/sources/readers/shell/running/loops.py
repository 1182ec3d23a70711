"""`for`, `while` and `case`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.shell.budget import MOST_TURNS
from spark_lineage.sources.readers.shell.running import conditions
from spark_lineage.sources.readers.shell.running.paths import PathEnds, Status, Way, maybe
from spark_lineage.sources.readers.shell.running.values import is_known, is_unknown
from spark_lineage.sources.readers.shell.syntax import nodes

if TYPE_CHECKING:
    from spark_lineage.sources.readers.shell.running.interpreter import Interpreter


def run_for(shell: Interpreter, loop: nodes.For) -> Status:
    name, origin = loop.variable.source, loop.variable.origin
    if loop.words is None:
        values = list(shell.variables.array("@", origin).values())
    else:
        values = shell.expander.fields(loop.words)
    is_spelt_out = all('"$' in word.source and "@" not in word.source for word in loop.words or ())

    def turn(value: MappedText) -> Status:
        shell.state.set(name, shell.variables.named(name, value, computed=len(values) == 1))
        return shell.paths.within("continue", partial(shell.run, loop.body))

    def turns() -> Status:
        for value in values:
            if is_unknown(value.text) and not is_spelt_out:
                _any_turn(shell, partial(turn, value), name)
            else:
                turn(value)
        return maybe()

    return shell.paths.within("break", turns)


def run_while(shell: Interpreter, loop: nodes.While) -> Status:
    def body() -> Status:
        status = shell.paths.within("continue", partial(shell.run, loop.body))
        return status if loop.step is None else shell.run(loop.step)

    def turn() -> Status:
        return shell.paths.either(shell.run(loop.condition) is not False, body, maybe)

    def turns() -> Status:
        frame = shell.paths.frames[-1]
        for _ in range(MOST_TURNS):
            start = shell.state.now()
            holds = shell.run(loop.condition)
            if holds is False:
                return True
            if holds is not True or frame.ends:
                shell.state.undo(start)
                break
            body()
            if shell.state.now() == start:
                return True
        shell.paths.either(maybe(), partial(_any_turn, shell, turn), maybe)
        return maybe()

    return shell.paths.within("break", turns)


def _any_turn(shell: Interpreter, turn: Way, own: str = "") -> Status:
    """One turn that stands for all of them: what a turn changes, such as a counter, is unknown."""
    state, start = shell.state, shell.state.now()
    with shell.rehearsal():
        try:
            turn()
            changes = state.changes(start)
        except PathEnds:
            changes = {}
        finally:
            state.undo(start)
    for name, after in changes.items():
        before = state.text(name)
        if name.isidentifier() and name != own and before and isinstance(after, MappedText):
            values = [after, *(v for c in state.choices_in(after.text) for v in c.values.values())]
            # SQL that is being gathered is kept, and so is an option's default.
            is_gathered = any(re.search(r"\s", value.text) for value in (before, *values))
            is_stepped = before.text.isdecimal() or len(values) == 1
            if before.text != after.text and is_stepped and not is_gathered:
                state.set(name, shell.variables.computed(name, before.origin_at(0)))
    return turn()


def run_case(shell: Interpreter, case: nodes.Case) -> Status:
    subject = shell.state.definite(shell.expander.text(case.subject))
    sources = [part for part in case.subject.parts if not isinstance(part, nodes.Literal)]
    variable = sources[0] if len(sources) == 1 and is_unknown(subject.text) else None
    ways: list[Way] = []
    fits: Status = False
    for arm in case.arms:
        for pattern in arm.patterns:
            fits = conditions.matches(shell, subject.text, pattern)
            way: Way = partial(shell.run, arm.body)
            if fits is not False:
                if isinstance(variable, nodes.Parameter) and fits is not True:
                    way = partial(_knowing, shell, variable, pattern, way)
                ways.append(way)
            if fits is True:
                break
        if fits is True:
            break
    if fits is not True:
        ways.append(lambda: True)
    if len(ways) == 1:
        return ways[0]()
    written = tuple(pattern.source for arm in case.arms for pattern in arm.patterns)
    is_constant = not any("$" in source for source in written)
    condition = (shell.variables.identity(subject.text), written) if is_constant else object()
    return shell.paths.each(condition, dict(enumerate(ways)))


def _knowing(
    shell: Interpreter, variable: nodes.Parameter, pattern: nodes.Word, way: Callable[[], Status]
) -> Status:
    """Inside `case $table in orders)`, the table is known."""
    value, name, state = shell.expander.text(pattern), variable.name, shell.state
    is_plain = not (variable.operator or variable.prefix or variable.subscript)
    if not (is_plain and is_known(value.text) and re.fullmatch(r"[\w.-]+", value.text)):
        return way()
    if name.isdecimal():
        name = shell.variables.key_of_argument(int(name[:9]))
    before = state.get(name)
    state.set(name, value)
    status = way()
    if state.get(name) is value:
        state.set(name, before)
    return status
