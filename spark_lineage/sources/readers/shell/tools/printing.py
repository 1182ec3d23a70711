"""`echo`, `printf`, `cat` and the others that pass text on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.shell.budget import MOST_TURNS
from spark_lineage.sources.readers.shell.running.arithmetic import number
from spark_lineage.sources.readers.shell.running.values import (
    EMPTY,
    Words,
    concat,
    is_known,
    joined,
)
from spark_lineage.sources.readers.shell.syntax.escapes import unescaped
from spark_lineage.sources.readers.shell.syntax.words import NAME
from spark_lineage.sources.readers.shell.tools.options import CommandOptions

if TYPE_CHECKING:
    from spark_lineage.sources.readers.shell.running.commands import Tool
    from spark_lineage.sources.readers.shell.running.interpreter import Interpreter


_CONVERSION = re.compile(r"%(?:%|([-0]?[0-9]{0,3})([sdibq])|)")
_REFERENCE = re.compile(rf"\$(?:({NAME})|\{{({NAME})\}})")


def input_of(shell: Interpreter, paths: Words) -> MappedText:
    """The text of the files, or else the standard input."""
    if paths:
        texts = [shell.files.read(path, shell.origin) for path in paths]
        shell.budget.hold(sum(map(len, texts)))
        return concat(texts)
    text = shell.files.take_input()
    if text is None:
        raise NotFollowedError
    return text


def print_lines(shell: Interpreter, texts: Sequence[str | MappedText]) -> bool:
    made = (MappedText.made(t, shell.origin) if isinstance(t, str) else t for t in texts)
    shell.files.write(joined(made, "\n", "\n"))
    return True


def _echo(shell: Interpreter, words: Words) -> bool:
    flags, rest = "", list(words[1:])
    while rest and re.fullmatch("-[neE]+", rest[0].text):
        flags += rest.pop(0).text
    text = joined(rest or [EMPTY], " ", "" if "n" in flags else "\n")
    shell.files.write(unescaped(text, as_echo=True) if "e" in flags else text)
    return True


def _printf(shell: Interpreter, words: Words) -> bool:
    options = CommandOptions(words[1:], "-v", leading=True)
    if not options.rest or not options.has_only("-v"):
        raise NotFollowedError
    pattern, waiting = unescaped(shell.state.definite(options.rest[0])), options.rest[:0:-1]

    def converted(found: re.Match[str]) -> str | MappedText:
        width, kind = found.groups()
        if found[0] == "%%":
            return "%"
        if kind in (None, "q"):
            raise NotFollowedError
        value = waiting.pop() if waiting else EMPTY
        if kind in "di" and is_known(value.text):
            return f"%{width}d" % (number(value.text) or 0)
        if width and is_known(value.text):
            return f"%{width}s" % value.text
        return unescaped(value, as_echo=True) if kind == "b" else value

    parts: list[MappedText] = []
    while True:
        left = len(waiting)
        parts.append(pattern.sub(_CONVERSION, converted))
        shell.budget.hold(len(pattern) * len(parts))
        if len(waiting) in (0, left):
            break
    if name := options.text("-v"):
        shell.state.set(name, shell.variables.named(name, concat(parts), computed=True))
    else:
        shell.files.write(concat(parts))
    return True


def _cat(shell: Interpreter, words: Words) -> None:
    if shell.files.is_listened_to:
        options = CommandOptions(words[1:])
        if options.found:
            raise NotFollowedError
        shell.files.write(input_of(shell, options.rest))
    elif not words[1:] and (text := shell.files.take_input()) is not None:
        shell.files.write(text)


def _tee(shell: Interpreter, words: Words) -> None:
    options, text = CommandOptions(words[1:]), input_of(shell, ())
    for path in options.rest:
        if key := shell.files.open(path, append=options.has("-a", "--append")):
            shell.files.append(key, text)
    shell.files.write(text)


def _envsubst(shell: Interpreter, words: Words) -> None:
    text, variables = shell.state.definite(input_of(shell, ())), shell.variables
    listed = {a or b for word in words[1:] for a, b in _REFERENCE.findall(word.text)}

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return variables.get(name, shell.origin).text if name in listed or not listed else found[0]

    shell.files.write(text.sub(_REFERENCE, value))


def _seq(shell: Interpreter, words: Words) -> bool:
    is_padded = any(word.text == "-w" for word in words)
    written = [word.text for word in words[1:] if word.text != "-w"]
    numbers = [value for text in written if (value := number(text)) is not None]
    if not 0 < len(numbers) == len(written) <= 3 or 0 in numbers[1:-1]:
        raise NotFollowedError
    first, step = numbers[0] if numbers[1:] else 1, numbers[1] if numbers[2:] else 1
    values = range(first, numbers[-1] + (1 if step > 0 else -1), step)
    if len(values) > MOST_TURNS:
        raise NotFollowedError
    width = max(map(len, written)) if is_padded else 0
    return print_lines(shell, [str(value).zfill(width) for value in values])


def _expr(shell: Interpreter, words: Words) -> bool:
    is_sum = all(number(w.text) is not None or w.text in tuple("+-*/%") for w in words[1:])
    value = shell.calculator.result(joined(words[1:], " ").text, shell.origin) if is_sum else None
    if value is None:
        raise NotFollowedError
    return print_lines(shell, [str(value)])


TOOLS: dict[str, Tool] = {
    "cat": _cat,
    "echo": _echo,
    "envsubst": _envsubst,
    "expr": _expr,
    "printf": _printf,
    "seq": _seq,
    "tee": _tee,
}
