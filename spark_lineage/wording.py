"""Counts, and names that stay text in a terminal, in Markdown and in a spreadsheet."""

from __future__ import annotations

import re

_BACKTICKS = re.compile(r"`+")
# In some languages a spreadsheet splits a line at semicolons, whatever is quoted.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff20\uff0d-])""")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def visible(text: str) -> str:
    """One line without control characters, which would steer a terminal or spoil XML."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def fence(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def code_span(text: str) -> str:
    """Markdown in which the text cannot link, mention or be formatted.

    >>> code_span("a `b`")
    '`` a `b` ``'
    """
    text = visible(text)
    padding = " " if "`" in text or not text else ""
    return f"{fence(text, 1)}{padding}{text}{padding}{fence(text, 1)}"


def no_formula(text: str) -> str:
    """A cell that a spreadsheet does not compute.

    >>> no_formula("=1+1"), no_formula("a-b")
    ("'=1+1", 'a-b')
    """
    return _FORMULA.sub(r"\1'", visible(text))
