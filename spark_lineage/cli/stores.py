"""What the commands that use a store share."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from spark_lineage import store
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.store.address import store_url
from spark_lineage.store.values import read_time

if TYPE_CHECKING:
    from spark_lineage.store import Store

store_option = click.option(
    "--store", metavar="URL", help="sqlite:///lineage.db (the default) or postgresql://host/db."
)
policy_option = click.option("--policy", metavar="FILE", help="The policy whose tags are shown.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")
at_option = click.option(
    "--at",
    metavar="TIME",
    callback=lambda _context, _option, text: None if text is None else read_time(text),
    help="As of this time: 2031-09-01T14:30Z, or an age such as 3d.",
)


def open_store(settings: Settings, *, create: bool = False) -> Store:
    return store.Store(store_url(settings), settings, create=create)


def confirm(question: str, refusal: str, *, yes: bool) -> None:
    """`refusal` is the error when there is nobody to ask."""
    if not yes and not sys.stdin.isatty():
        raise UsageError(refusal)
    if not yes:
        click.confirm(question, abort=True, err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
