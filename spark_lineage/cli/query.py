"""upstream, downstream, path, history and search."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator

import click

from spark_lineage.cli.options import Command, with_settings
from spark_lineage.cli.stores import at_option, policy_option, store_option, viewing
from spark_lineage.errors import LineageError
from spark_lineage.graph import Direction
from spark_lineage.graph.policy_file import load_tags
from spark_lineage.settings import Settings
from spark_lineage.sinks.terminal import printable
from spark_lineage.store import require_libraries
from spark_lineage.store.values import Json

require_libraries()

from spark_lineage.store import drawing  # noqa: E402
from spark_lineage.store.outline import outline  # noqa: E402
from spark_lineage.store.reading import facts, lineage, lookup  # noqa: E402
from spark_lineage.store.reading import history as histories  # noqa: E402
from spark_lineage.store.reading import search as searching  # noqa: E402
from spark_lineage.store.reading.agreement import agreements  # noqa: E402

log = logging.getLogger("spark_lineage")


def _format_option(*forms: str) -> Command:
    return click.option("--format", "form", type=click.Choice(forms), default="text")


def _limit_option(default: int | None, text: str) -> Command:
    return click.option(
        "--limit", type=click.IntRange(min=1), default=default, metavar="N", help=text
    )


def _show(answer: Json, form: str, direction: Direction) -> None:
    text = json.dumps(answer) + "\n" if form == "json" else drawing.draw(answer, form, direction)
    click.echo(text, nl=False)
    if answer["truncated"]:
        log.warning("%s", lineage.CAP_NOTICE)


def _walking(direction: Direction, summary: str) -> click.Command:
    @click.command(
        direction,
        help=f"""{summary}

        NAME is a table (sales.orders), a column (sales.orders.amount), a URI, a column of one
        (s3://lake/raw/fx#rate), a job, or an id.""",
    )
    @click.argument("name")
    @store_option
    @_format_option(*drawing.FORMATS)
    @click.option("--depth", type=click.IntRange(min=1), metavar="N", help="Cross N processes.")
    @_limit_option(None, "Follow at most N edges from each node, and count the rest.")
    @click.option(
        "--direct", is_flag=True, help="For a column: leave out filters, joins and the like."
    )
    @click.option("--all", "whole", is_flag=True, help="Print every edge, and sum nothing up.")
    @at_option
    @policy_option
    @with_settings("store", "policy")
    def command(
        settings: Settings,
        name: str,
        form: str,
        depth: int | None,
        limit: int | None,
        direct: bool,
        whole: bool,
        at: int | None,
    ) -> None:
        tags = load_tags(settings)
        with viewing(settings, at) as view:
            if form == "text" and not (whole or direct) and (place := lookup.find(view, name)).path:
                text = outline(view, place, direction, depth=depth, limit=limit, tags=tags)
                click.echo(text, nl=False)
                return
            answer = lineage.lineage(
                view,
                name,
                [direction],
                depth=depth,
                limit=limit,
                direct=direct,
                tags=tags,
                # To a depth, a table behind a view is as near as the view.
                shortcuts=form != "text" or whole or depth is not None,
            )
        _show(answer, form, direction)

    return command


upstream = _walking("upstream", "Show where a table or column comes from.")
downstream = _walking("downstream", "Show what depends on a table or column.")


@click.command()
@click.argument("source")
@click.argument("target")
@store_option
@_format_option(*drawing.FORMATS)
@at_option
@policy_option
@with_settings("store", "policy")
def path(settings: Settings, source: str, target: str, form: str, at: int | None) -> None:
    """Show how the column SOURCE reaches the column TARGET. Exits with 1 if it does not."""
    with viewing(settings, at) as view:
        answer = lineage.path(view, source, target, load_tags(settings))
    if answer["nodes"] or form == "json":
        _show(answer, form, "downstream")
    if not answer["nodes"]:
        doubt = f", but {lineage.CAP_NOTICE.partition(':')[0]}" if answer["truncated"] else ""
        raise LineageError(printable(f"no path was found from {source} to {target}{doubt}"))


@click.command()
@click.argument("name")
@store_option
@_format_option("text", "json")
@click.option(
    "--compare", type=int, nargs=2, metavar="A B", help="Compare two versions, by number."
)
@_limit_option(20, "Show the latest N of each. By default 20.")
@at_option
@with_settings("store")
def history(
    settings: Settings,
    name: str,
    form: str,
    compare: tuple[int, int] | None,
    limit: int,
    at: int | None,
) -> None:
    """Show the versions and runs of a dataset or process."""
    with viewing(settings, at) as view:
        node = lookup.find(view, name).node
        if compare:
            answer = histories.compare(view, node, *compare)
            lines = list(_differences(answer["differences"])) or ["The two versions are the same."]
        else:
            answer = histories.history(view, node, limit) | histories.pruned(view)
            if agreement := agreements(view, [node.pk]).get(node.pk):
                answer["agreement"] = agreement
            lines = list(_history(answer))
    click.echo(json.dumps(answer) if form == "json" else "\n".join(map(printable, lines)))


def _differences(
    differences: list[Json], sides: tuple[str, str] = ("before", "after")
) -> Iterator[str]:
    for difference in differences:
        for sign, side in zip("-+", sides, strict=True):
            if difference[side] is not None:
                yield f"{sign} {difference['fact']}: {' '.join(difference[side].split())}"


def _history(answer: Json) -> Iterator[str]:
    yield f"{drawing.label(answer['node'])}  (id {answer['node']['id']})"
    for section, describe in (("versions", _versions), ("changes", _changes), ("runs", _runs)):
        if answer[section]:
            yield f"{section}:"
            yield from (f"  {line}" for line in describe(answer[section]))
        if answer["more"][section]:
            yield f"  ... and {answer['more'][section]} earlier"
    if "pruned_before" in answer:
        yield f"Runs before {answer['pruned_before']} were pruned."
    if agreement := answer.get("agreement"):
        found = agreement["differences"]
        yield "its source (-) and its run (+) disagree:" if found else "Its source and run agree."
        yield from (f"  {line}" for line in _differences(found, ("declared", "observed")))


def _versions(versions: list[Json]) -> Iterator[str]:
    for version, earlier in zip(versions, [*versions[1:], None], strict=True):
        changed = facts.differences(earlier["facts"], version["facts"]) if earlier else []
        names = ", ".join(difference["fact"] for difference in changed[:4])
        names += f" and {len(changed) - 4} more" if len(changed) > 4 else ""
        yield f"{version['number']}  {version['since']}  {version['evidence']}  {names}".rstrip()


def _changes(changes: list[Json]) -> Iterator[str]:
    for change in changes:
        word = "to" if change["change"] == "RENAMED" else "from"
        what = change["change"] + (f" {word} {change['other']}" if change["other"] else "")
        yield f"{change['at']}  {what}  {change['evidence']}  {change['job']}"


def _runs(runs: list[Json]) -> Iterator[str]:
    for run in runs:
        outcome = run.get("error") or (f"{run['rows']:,} rows" if "rows" in run else "")
        yield f"{run['at']}  {run['status']}  {run['operation']} {run['job']}  {outcome}".rstrip()


@click.command()
@click.argument("text")
@store_option
@_format_option("text", "json")
@click.option("--deleted", is_flag=True, help="Include what has been deleted.")
@_limit_option(50, "Show at most N. By default 50.")
@at_option
@policy_option
@with_settings("store", "policy")
def search(
    settings: Settings, text: str, form: str, deleted: bool, limit: int, at: int | None
) -> None:
    """Find the datasets, columns and processes whose name holds TEXT.

    '#pii' or tag:pii lists every column that carries that tag.
    """
    tags = load_tags(settings)
    with viewing(settings, at) as view:
        answer = searching.search(view, text, deleted=deleted, limit=limit, tags=tags)
        lineage.name_outputs(view, answer["results"])
    if form == "json":
        click.echo(json.dumps(answer))
        return
    for found in answer["results"]:
        job = _job_notes(found) if found["type"] == "process" else ""
        click.echo(f"{found.get('kind', found['type']):8} {drawing.label(found)}{job}")
    if answer["more"]:
        click.echo(f"These are {limit:,} of {answer['total']:,}: raise --limit.", err=True)
    elif not answer["results"]:
        click.echo("Nothing found.", err=True)
    if answer["tags_truncated"]:
        log.warning("too much lies upstream to be sure of every tag")


def _job_notes(job: Json) -> str:
    first, *others = job["writes"] or [None]
    more = f" and {len(others):,} more" if others else ""
    return f"  {job['id']}" + (printable(f"  writes {first}{more}") if first else "")
