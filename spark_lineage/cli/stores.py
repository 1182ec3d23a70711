"""What the commands that use a store share."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from spark_lineage import store
from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.store.address import store_url
from spark_lineage.store.values import iso, read_time

if TYPE_CHECKING:
    from spark_lineage.store import Store
    from spark_lineage.store.reading.view import View

log = logging.getLogger("spark_lineage")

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


@contextmanager
def viewing(settings: Settings, at: int | None) -> Iterator[View]:
    from spark_lineage.store.reading.history import horizon

    with open_store(settings) as opened, opened.view(at) as view:
        if at is not None and (before := horizon(view)) is not None and at < before:
            log.warning("runs before %s were pruned, so this time may lack lineage", iso(before))
        yield view


def confirm(question: str, refusal: str, *, yes: bool) -> None:
    """`refusal` is the error when there is nobody to ask."""
    if not yes and not sys.stdin.isatty():
        raise UsageError(refusal)
    if not yes:
        click.confirm(question, abort=True, err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
