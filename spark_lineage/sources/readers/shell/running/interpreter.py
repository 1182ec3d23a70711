"""Walks a script's tree, and gathers the steps that it would run."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from spark_lineage.model import Origin
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.shell.budget import (
    DEEPEST_CALL,
    ScriptBudget,
    TooLargeError,
)
from spark_lineage.sources.readers.shell.running import commands, loops
from spark_lineage.sources.readers.shell.running.arithmetic import Calculator
from spark_lineage.sources.readers.shell.running.expansion import Expander
from spark_lineage.sources.readers.shell.running.files import FILE, INPUT, OUTPUT, PIPES, Files
from spark_lineage.sources.readers.shell.running.functions import Functions
from spark_lineage.sources.readers.shell.running.held_sql import Statements
from spark_lineage.sources.readers.shell.running.paths import Frame, Paths, Status, Way, negated
from spark_lineage.sources.readers.shell.running.state import State
from spark_lineage.sources.readers.shell.running.values import EMPTY, concat
from spark_lineage.sources.readers.shell.running.variables import ShellVariables
from spark_lineage.sources.readers.shell.syntax import nodes
from spark_lineage.sources.readers.shell.syntax.parsing import parse
from spark_lineage.sources.readers.shell.tools import unfollowed
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.steps import Step


class Interpreter:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.budget = ScriptBudget(file.trail)
        self.state = State(self.budget)
        self.variables = ShellVariables(self.state, file.values())
        self.paths = Paths(self.state, self.variables)
        self.files: Files = Files(file, self.state, lambda *what: self.statements.printed(*what))
        self.expander = Expander(self)
        self.calculator = Calculator(self.state, self.variables)
        self.functions = Functions(self)
        self.statements = Statements()
        #: The arrays whose subscripts are text.
        self.associative: set[str] = set()
        #: It has called the client of a database that is none of our engines.
        self.other_databases = False
        #: The files that are being sourced, and all that have been.
        self.sourcing: list[str] = []
        self.sourced: set[str] = set()
        #: The code that `trap` was given, which is read at the end.
        self.traps: dict[str, MappedText] = {}
        self.steps: list[Step] = []
        #: What could not be followed, which matters only in a script that has lineage.
        self.asides: list[Step] = []
        #: The command that was reached last.
        self.origin = Origin(file.name, 1)
        self.reached: set[Origin] = set()
        self._numbers = itertools.count()
        self._depth = 0

    def run(self, node: nodes.Node) -> Status:
        self.budget.spend()
        status: Status = True
        ways: list[Way]
        match node:
            case nodes.Command():
                self.origin = node.origin
                self.reached.add(node.origin)
                status = commands.run(self, node)
            case nodes.Block():
                for statement in node.statements:
                    status = self.paths.forking(partial(self.run, statement))
            case nodes.Redirected():
                status = self._redirected(node)
            case nodes.Subshell():
                status = self.apart(partial(self.run, node.body))
            case nodes.Pipeline():
                status = self._pipeline(node.stages)
            case nodes.Negated():
                status = negated(self.run(node.body))
            case nodes.AndOr():
                status = self.run(node.first)
                for operator, right in node.rest:
                    ways = [partial(self.run, right), partial(bool, operator == "||")]
                    status = self.paths.either(status, *ways[:: 1 if operator == "&&" else -1])
            case nodes.If():
                ways = [partial(self.run, node.then), partial(self.run, node.otherwise)]
                status = self.paths.either(self.run(node.condition), *ways)
            case nodes.Case():
                status = loops.run_case(self, node)
            case nodes.For():
                status = loops.run_for(self, node)
            case nodes.While():
                status = loops.run_while(self, node)
            case nodes.FunctionDefinition():
                self.functions.define(node)
            case nodes.Unparsed():
                unfollowed.unparsed(self, node.text)
        return status

    def dispatch(self, words: Sequence[MappedText]) -> Status:
        return commands.dispatch(self, words)

    def with_environment(self, values: Mapping[str, MappedText], way: Way) -> Status:
        """Follows `way` with some variables set, as in `NAME=value command`."""
        kept, exported = {name: self.state.get(name) for name in values}, self.variables.exported
        self.state.update({name: self.variables.named(name, v) for name, v in values.items()})
        self.variables.exported = exported | set(values) if values else exported
        try:
            return way()
        finally:
            self.variables.exported = exported
            self.state.update(kept)

    def evaluate(self, code: MappedText) -> Status:
        """Follows text as code, as `eval` does."""
        self.budget.spend(len(code) / 20)
        with self.deeper():
            return self.run(parse(code))

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth >= DEEPEST_CALL:
            raise TooLargeError(f"its calls go more than {DEEPEST_CALL} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """What runs here gives no steps, and leaves no function or loop."""
        kept = self.steps, self.asides, self.statements, self.paths.frames
        self.steps, self.asides, self.statements = [], [], Statements()
        self.paths.frames = [Frame(frame.left_by, self.state.now()) for frame in kept[-1]]
        try:
            yield
        finally:
            self.steps, self.asides, self.statements, self.paths.frames = kept

    def apart(self, way: Way) -> Status:
        """Follows `way` in a subshell, of which only the files, the input and the output last."""
        start, frames = self.state.now(), self.paths.frames
        self.paths.frames = []
        try:
            status = self.paths.within("exit", way)
        finally:
            self.paths.frames = frames
        changes = self.state.changes(start)
        self.state.undo(start)
        self.state.update({k: v for k, v in changes.items() if k.startswith((FILE, INPUT))})
        return status

    def substitute(self, part: nodes.Substitution) -> MappedText:
        key, _ = self._captured(partial(self.run, part.body), part.origin)
        if part.as_file:
            return MappedText.made(key.removeprefix(FILE), part.origin)
        return self._without_line_ends(self._taken(key))

    def temporary_file(self) -> str:
        return f"{PIPES}{next(self._numbers) + 63}"

    def _without_line_ends(self, text: MappedText) -> MappedText:
        if self.state.choices_in(text.text[-12:]):
            text = self.state.definite(text)
        return text[: len(text.text.rstrip("\n"))]

    def _captured(self, way: Way, origin: Origin) -> tuple[str, Status]:
        key = FILE + self.temporary_file()
        self.state.set(key, EMPTY)

        def captured() -> Status:
            self.state.set(OUTPUT, MappedText.made(key, origin))
            return way()

        return key, self.apart(captured)

    def _taken(self, key: str) -> MappedText:
        text = self.state.text(key) or EMPTY
        self.state.set(key, None)
        return text

    def _pipeline(self, stages: Sequence[nodes.Node]) -> Status:
        before = self.state.get(INPUT)
        for stage in stages[:-1]:
            key, _ = self._captured(partial(self.run, stage), self.origin)
            self.state.set(INPUT, self._taken(key))
        status = self.apart(partial(self.run, stages[-1]))
        self.state.set(INPUT, before)
        return status

    def _redirected(self, node: nodes.Redirected) -> Status:
        streams: dict[str, MappedText | None] = {}
        for redirect in node.redirects:
            operator, origin = redirect.operator, redirect.target.origin
            target = self.expander.text(redirect.target)
            if operator[0] == "<" and redirect.descriptor in ("", "0") and operator != "<&":
                if operator == "<<<":
                    target = concat([target, MappedText.made("\n", origin)])
                streams[INPUT] = target if operator[:2] == "<<" else self.files.read(target, origin)
            elif ">" in operator and redirect.descriptor in ("", "1"):
                appends = operator.endswith(">>")
                key = None if operator == ">&" else self.files.open(target, append=appends)
                streams[OUTPUT] = MappedText.made(key, origin) if key else None
        if isinstance(node.body, nodes.Command) and not node.body.words and INPUT in streams:
            self.files.write(streams[INPUT] or EMPTY)  # `$(<file)`
        before = {key: self.state.get(key) for key in streams}
        self.state.update({**streams})
        try:
            return self.run(node.body)
        finally:
            self.state.update(before)
