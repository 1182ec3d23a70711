"""Turns a template's text, and that of the files which it includes, into code for the sandbox."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from jinja2 import Template, TemplateSyntaxError
from jinja2.runtime import Context

from spark_lineage.model import Gap, Origin
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.templates.hooks import hook, written
from spark_lineage.sources.readers.templates.instrumenting import Instrumenter
from spark_lineage.sources.readers.templates.parsing import TemplateSource
from spark_lineage.sources.readers.templates.placed import Place
from spark_lineage.sources.readers.templates.run import CURRENT
from spark_lineage.sources.readers.templates.sandbox import SANDBOX
from spark_lineage.sources.readers.templates.tags import LONGEST_TEMPLATE, MOST_TAGS

_MOST_MENDS = 5


@hook
def _load(_: Context, __: Any, paths: Any, optional: bool) -> Template:
    """The first of the files that is there. In place of none, an empty template."""
    run = CURRENT.get()
    gap = None
    for path in map(written, paths if isinstance(paths, list | tuple) else [paths]):
        key = f"{run.place[0]}\0{path}"
        if key not in run.templates:
            run.budget.step(1000)
            text = run.load(path)
            run.templates[key] = text if isinstance(text, Gap) else compiled(text, None)
        found = run.templates[key]
        if isinstance(found, Compiled):
            found.report()
            return found.template
        gap = gap or found
    if gap and not (optional and gap.reason == "unreadable_file"):
        run.lost[gap] = None
        run.report(run.gap("unsupported_syntax", "a part of the template is missing", gap.subject))
    return _EMPTY


_EMPTY = SANDBOX.from_string("")


class Compiled(NamedTuple):
    template: Template
    size: int
    #: Each with its reason, and what is wrong.
    faults: list[tuple[Origin, str, str]]
    #: Compiles it again, without the outermost tags at these places.
    without: Callable[[Collection[Place]], Compiled]
    #: Nothing of it could be compiled.
    is_lost: bool = False

    def report(self) -> None:
        run = CURRENT.get()
        place = run.place
        for origin, reason, what in self.faults:
            run.place = origin if origin.file or origin.line else place
            gap = run.gap(reason, f"in the template, {what}")
            (run.lost if self.is_lost else run.gaps)[gap] = None
        run.place = place


def compiled(
    text: MappedText,
    left_out: Collection[Place] | None = (),
    *,
    given: Mapping[str, str] | None = None,
    surely: bool = False,
    placed: bool = True,
) -> Compiled:
    """See `scan` for `surely`, and `Instrumenter` for `left_out` and `placed`."""
    again = partial(compiled, text, given=given, surely=surely, placed=placed)
    fault = ("too_large", f"there is more than {LONGEST_TEMPLATE >> 20} MB of text")
    if text.text.count("{{") + text.text.count("{%") > MOST_TAGS:
        fault = ("too_large", f"there are more than {MOST_TAGS:,} tags")
    elif len(text) <= LONGEST_TEMPLATE:
        source = TemplateSource(SANDBOX, text, given or {}, surely=surely)
        fault = ("syntax_error", "the tags do not fit together")
        try:
            for _ in range(_MOST_MENDS):
                try:
                    tree = source.parse()
                    tree = Instrumenter(source.pieces, placed=placed).template(tree, left_out)
                    template = SANDBOX.from_string(tree)
                except TemplateSyntaxError as error:
                    source.mend(error)
                    continue
                faults = [
                    (text.origin_at(at), fault[0], what) for at, what in source.faults.items()
                ]
                return Compiled(template, len(text), faults, again)
        except OverflowError as error:
            fault = ("too_large", str(error))
        except (RecursionError, SyntaxError, MemoryError):  # Python's own compiler gives up
            fault = ("too_large", "blocks or expressions are nested too deeply, or misplaced")
    return Compiled(_EMPTY, 0, [(text.origin_at(0), *fault)], again, is_lost=True)
