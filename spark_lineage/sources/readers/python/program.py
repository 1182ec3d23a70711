"""One run of Python: a script, or all the cells of a notebook's session."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from spark_lineage.model import Gap
from spark_lineage.sources.readers.python import roots
from spark_lineage.sources.readers.python.language.evaluator import MOST_STEPS, Evaluator
from spark_lineage.sources.readers.python.language.exits import BudgetError, Exit
from spark_lineage.sources.readers.python.language.imports import module_scope
from spark_lineage.sources.readers.python.language.values import Code, Namespace
from spark_lineage.sources.readers.python.library import (  # noqa: F401 (they register themselves)
    arguments,
    builtins,
    clients,
    containers,
    databricks,
    files,
    patterns,
)
from spark_lineage.sources.readers.python.spark import (  # noqa: F401
    delta,
    glue,
    grouping,
    loading,
    missing,
    pipelines,
    saving,
    session,
)
from spark_lineage.sources.readers.python.spark.lowering import lowering
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.steps import EngineSession, PassedOver, Step, Unread
from spark_lineage.sources.sql.script.variables import RunawayVariablesError

#: After this many of a file's functions have used up their budget, no more are tried.
_MOST_EXHAUSTED = 2
_MOST_LATER = 10_000


class Program:
    def __init__(self, file: SourceFile, at: EngineSession) -> None:
        self.run = Evaluator(file, at)
        self.scope = module_scope(file, "__main__")
        #: It has come to a limit, so its variables no longer hold what they would.
        self.is_lost = False
        self._parts: list[tuple[ast.stmt, Code]] = []
        self._exhausted = 0

    def follow(self, body: Sequence[ast.stmt], code: Code) -> list[Step]:
        """The steps of a script, or of one more cell."""
        run = self.run
        run.file = code.file
        self._parts += [(node, code) for node in body]
        scope = Namespace(code, names=self.scope.names, stars=self.scope.stars)
        self.is_lost = self.is_lost or not self._guarded(partial(run.block, body, scope))
        run.state.forget()
        self._guarded(partial(session.settle_views, run))
        return run.output.take()

    def finish(self, file: SourceFile) -> list[Step]:
        """What waited for the end, and then the code that may write and that nothing came to."""
        run, trail = self.run, file.trail
        run.file = file
        self._do_later()
        reached, run.steps_left = run.reached, MOST_STEPS
        is_entry = not file.callers and not self.is_lost
        for origin, work in roots.candidates(run, self.scope.names) if is_entry else ():
            if origin not in reached:
                trail.roots.add(origin)
                if origin in file.roots and self._exhausted < _MOST_EXHAUSTED:
                    self._alone(work)
                    reached |= run.reached
        sites, visited = roots.write_sites(run, self._parts)
        trail.reached |= reached | visited
        trail.sites |= dict.fromkeys(sites, bool(self._exhausted))
        return run.output.take()

    def _do_later(self) -> None:
        for work in islice(self.run.later, _MOST_LATER):  # it may grow meanwhile
            if self._exhausted < _MOST_EXHAUSTED:
                self._guarded(partial(self.run.forking, work))

    def _alone(self, work: Callable[[], object]) -> None:
        """Follows a function with its parameters unknown. Unless it writes, it leaves no trace."""
        run, trail = self.run, self.run.file.trail
        asked, ask, writes = trail.asks_columns, trail.columns_of, run.output.writes
        trail.asks_columns, named = False, run.symbols
        # What is sent off with a question cannot be taken back, so the first try asks none.
        for trail.columns_of in dict.fromkeys([None, ask]):
            run.symbols = named.copy()
            changes, steps, sent = run.state.mark(), run.output.mark(), lowering(run).mark()
            run.reached, run.later = set(), []
            self._guarded(partial(run.forking, work))
            self._do_later()
            run.state.undo(changes)
            run.state.assumed, does_write = {}, run.output.writes > writes
            if does_write and (trail.columns_of is ask or not trail.asks_columns):
                break
            run.output.discard(steps)
            lowering(run).unsend(sent)
            session.session(run).told.clear()
            if not does_write:
                break
        trail.asks_columns, trail.columns_of = asked or (does_write and trail.asks_columns), ask
        run.symbols = named
        lowering(run).unsend(lowering(run).mark())

    def _guarded(self, work: Callable[[], object]) -> bool:
        """Returns whether the work was followed to its end."""
        run = self.run
        try:
            with suppress(Exit):
                work()
        except (BudgetError, RecursionError, RunawayVariablesError) as error:
            cause = (
                "nests too deeply" if isinstance(error, RecursionError) else "takes too many steps"
            )
            message = f"The code {cause} to be followed beyond this line."
            remedy = "Record the job's lineage with the listener."
            gap = Gap("too_large", message, remedy, run.origin, subject=run.origin.file or "")
            run.output.add(PassedOver(gap))
            run.output.add(Unread(gap, may_write=False))
            run.steps_left, self._exhausted = MOST_STEPS / 10, self._exhausted + 1
            return False
        return True
