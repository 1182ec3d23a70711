"""Reads one script from start to end, and then what it left unused."""

from __future__ import annotations

import re
from functools import partial

from spark_lineage.model import Gap, Origin
from spark_lineage.model.symbols import marked
from spark_lineage.sources import readers
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.shell.budget import TooLargeError
from spark_lineage.sources.readers.shell.running.commands import program
from spark_lineage.sources.readers.shell.running.interpreter import Interpreter
from spark_lineage.sources.readers.shell.running.listing import ROOT
from spark_lineage.sources.readers.shell.running.paths import PathEnds
from spark_lineage.sources.readers.shell.running.values import Argument, Arguments
from spark_lineage.sources.readers.shell.running.variables import ARGUMENTS
from spark_lineage.sources.readers.shell.syntax.nodes import Block, Command, FunctionDefinition
from spark_lineage.sources.readers.shell.syntax.parsing import parse
from spark_lineage.sources.readers.shell.tools import engines, sqoop, statements, unfollowed
from spark_lineage.sources.readers.shell.tools.wrappers import in_subshell
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.steps import Call, Fragment, PassedOver, Step, Unread
from spark_lineage.sources.sql.gaps import unreadable

_LONGEST_SCRIPT = 4 << 20


def steps(file: SourceFile) -> list[Step]:
    text = file.text()
    if len(text) > _LONGEST_SCRIPT:
        if not unfollowed.is_mentioned(text.text):
            return []
        raise file.unreadable(f"it is a shell script of more than {_LONGEST_SCRIPT >> 20} MB")
    shell = Interpreter(file)
    try:
        _follow(shell, text)
    except (TooLargeError, RecursionError) as error:
        cause = error if isinstance(error, TooLargeError) else "it is nested too deeply"
        message = f"The script is not followed beyond here: {cause}."
        remedy = "Split the script, or leave it out with the setting exclude."
        gap = Gap("too_large", message, remedy, shell.origin, subject=file.name or "")
        if shell.steps or unfollowed.is_mentioned(text.text):
            shell.steps.append(Unread(gap))
    except Exception as error:  # a fault of ours must stop no other file
        message = f"The script is not followed beyond here, after a {type(error).__name__}."
        gap = unreadable("internal_error", message, shell.origin, file.name or "")
        shell.steps.append(Unread(gap))
    has_lineage = not all(isinstance(step, Call) and step.kind == "shell" for step in shell.steps)
    return _without_repeats([*shell.steps, *(shell.asides if has_lineage else ())])


def _follow(shell: Interpreter, text: MappedText) -> None:
    shell.budget.allow(len(text))
    file = shell.file
    if file.callers and file.tree:  # a backfill calls one script hundreds of times
        script = file.tree.memo(("shell syntax", file.name, text.text), partial(parse, text))
    else:
        script = parse(text)
    _begin(shell)
    start = shell.state.now()
    with shell.paths.frame("exit") as frame:
        for place, statement in enumerate(script.statements):
            try:
                shell.run(Block((statement,)))
            except PathEnds:
                shell.state.undo(start)
                shell.state.update(frame.ends[-1][0] if frame.ends else {})
                unfollowed.never_reached(shell, script.statements[place + 1 :])
                break
    for code in list(shell.traps.values()):
        shell.paths.forking(partial(in_subshell, shell, code))
    for function in shell.functions.uncalled(script):
        _read_uncalled(shell, function)
    statements.read_unused(shell, text.text)
    if shell.file.callers and (name := shell.file.name):
        writes, unreached = _unreached(shell, script), shell.file.trail.unreached
        unreached[name] = unreached.get(name, writes) & writes


def _unreached(shell: Interpreter, script: Block) -> frozenset[Origin]:
    """The commands and the SQL that the caller's arguments did not lead to."""
    bodies = {name: f.body.commands for name, f in shell.functions.defined.items()}
    movers = {*engines.TOOLS, *sqoop.TOOLS}

    def moves_data(command: Command) -> bool:
        first = command.words[0].source
        name = program(marked(re.sub(r"\$(\w+)", r"${\1}", first.replace('"', ""))))
        return first in movers or name in movers

    while more := {n for n in bodies.keys() - movers if any(map(moves_data, bodies[n]))}:
        shell.budget.spend(len(bodies))
        movers |= more
    own = [
        body
        for n, body in bodies.items()
        if shell.functions.defined[n].origin.file == shell.file.name
    ]
    found = (command for body in (script.commands, *own) for command in body)
    places = {c.origin for c in found if c.origin not in shell.reached and moves_data(c)}
    return frozenset(places | shell.statements.unused_writes())


def _begin(shell: Interpreter) -> None:
    file, origin = shell.file, Origin(shell.file.name, 1)
    path = MappedText.made(f"{ROOT}/{file.name or 'script'}", origin)
    shell.state.update({"0": path, "BASH_SOURCE": path, ARGUMENTS: Arguments((), 1)})
    if file.callers or file.arguments:
        shell.variables.pass_arguments(
            [
                each.mapped if isinstance(each, Argument) else MappedText.made(each, origin)
                for each in file.arguments
            ]
        )
    for name, value in file.passed.items():
        if name.isidentifier():
            shell.state.set(name, shell.variables.named(name, MappedText.made(value, origin)))
            shell.variables.exported.add(name)


def _read_uncalled(shell: Interpreter, function: FunctionDefinition) -> None:
    first, start, home = len(shell.steps), shell.state.now(), function.origin.file
    shell.apart(partial(shell.functions.call, function.name, None))
    shell.state.undo(start)
    if home is not None and home != shell.file.name:
        # It belongs to its own file, and not to each script that sources that.
        shell.steps[first:] = [
            Call(home, function.origin, step.session, kind=readers.SQL, text=step.text)
            if isinstance(step, Fragment) and isinstance(step.text, MappedText) and not step.gaps
            else step
            for step in shell.steps[first:]
        ]


def _without_repeats(found: list[Step]) -> list[Step]:
    """A loop meets the same trouble on each turn."""
    seen: set[Step] = set()
    kept = []
    for step in found:
        if isinstance(step, Unread | PassedOver):
            if step in seen:
                continue
            seen.add(step)
        kept.append(step)
    return kept
