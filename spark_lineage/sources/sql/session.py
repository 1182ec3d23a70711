"""Analyses one statement after another, as an engine's session would run them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from spark_lineage.model import Dataset, Gap, Origin, Process, Resolver, join_name, symbols
from spark_lineage.sources.sql import gaps, heads, limits
from spark_lineage.sources.sql.catalog import GLOBAL_TEMP, Catalog, Lookup, SessionState, Table
from spark_lineage.sources.sql.definitions import temporary_view, written_by
from spark_lineage.sources.sql.dialects import Dialect, dialect_named
from spark_lineage.sources.sql.frames.steps import FrameStep
from spark_lineage.sources.sql.gaps import UNREADABLE
from spark_lineage.sources.sql.statements.effects import StatementEffect
from spark_lineage.sources.sql.statements.processes import ProcessBuilder
from spark_lineage.sources.sql.statements.reading import read_statement
from spark_lineage.sources.sql.statements.symbolic import with_symbols
from spark_lineage.sources.sql.switches import configured
from spark_lineage.sources.sql.syntax import retries, run_ons
from spark_lineage.sources.sql.syntax.cursor import Cursor
from spark_lineage.sources.sql.syntax.errors import UnreadableError, too_large
from spark_lineage.sources.sql.syntax.masking import Mask
from spark_lineage.sources.sql.syntax.tokens import Tokens
from spark_lineage.sources.sql.tracing.context import StatementContext
from spark_lineage.sources.sql.tracing.scope import SelectScope
from spark_lineage.sources.sql.tracing.values import SqlRelation
from spark_lineage.sources.sql.views import Views

if TYPE_CHECKING:
    from spark_lineage.sources.sql.frames.session import Frames
    from spark_lineage.sources.sql.shapes.reuse import Shapes

__all__ = ["UNREADABLE", "Session", "Switch"]

logger = logging.getLogger(__name__)
T = TypeVar("T")

#: A script of fewer statements would gain too little from looking for shapes.
_FEW = 50
_START = Origin(None, 1, 1)


class Switch(NamedTuple):
    """The job and the session that the following statements belong to."""

    job: str
    #: Sessions are numbered from 1.
    session: int
    #: The sessions of one Spark application share their global temporary views.
    application: int
    dialect: str
    #: The one that the session starts in.
    database: str


class Session:
    """One script's statements, and what they have defined so far.

    >>> session = Session("hive")
    >>> _ = session.run("CREATE TABLE orders (id INT, total DOUBLE)")
    >>> [process] = session.run("CREATE TABLE sums AS SELECT sum(total) AS t FROM orders")
    >>> [(str(source.column), source.dependency.value) for source in process.columns[0].sources]
    [('default.orders.total', 'AGGREGATION')]
    """

    def __init__(
        self,
        dialect: str = "spark",
        *,
        job: str = "sql",
        resolver: Resolver | None = None,
        database: str = "default",
        literals: bool = False,
        lookup: Lookup | None = None,
    ) -> None:
        self._dialect = dialect_named(dialect)
        self._catalog = Catalog(resolver or Resolver(), database, lookup)
        self._views = Views(self._catalog, self.define)
        self._literals = literals
        self._builder = ProcessBuilder(job, literals)
        self._builders = {job: self._builder}
        self._current = (0, 0)
        self._traced = 0
        self._step: FrameStep | None = None
        self._suspended: dict[int, tuple[Dialect, SessionState]] = {}
        self._global_views: dict[int, dict[tuple[str, ...], SqlRelation]] = {}

    @property
    def tables(self) -> Mapping[Dataset, Table]:
        """The persistent tables and views that this session has defined, and not dropped."""
        return self._catalog.tables

    @property
    def database(self) -> str:
        return self._catalog.database

    @database.setter
    def database(self, name: str) -> None:
        self._catalog.database = name

    def switch(self, to: Switch) -> bool:
        """Go on in another session on the same warehouse. Returns whether it is a new one."""
        if to.job not in self._builders:
            self._builders[to.job] = ProcessBuilder(to.job, self._literals)
        self._builder = self._builders[to.job]
        number, application = self._current
        if to.session == number:
            return False
        known = self._suspended.pop(to.session, None)
        dialect, state = known or (dialect_named(to.dialect), SessionState(to.database))
        former = self._catalog.exchange(state)
        self._suspended[number] = self._dialect, former
        self._dialect, self._current = dialect, (to.session, to.application)
        views = former.temporary_views
        self._global_views[application] = {
            name: views.pop(name) for name in list(views) if name[:-1] == (GLOBAL_TEMP,)
        }
        state.temporary_views.update(self._global_views.pop(to.application, {}))
        return known is None

    def run(
        self, text: str, origin: Origin = _START, lines: tuple[Origin, ...] = ()
    ) -> list[Process]:
        """The processes of a statement that begins at `origin`. One that is unread gives a gap."""
        trace = partial(self._read, text, origin, lines, self._processes, self._unreadable)
        if self._traced < _FEW or self._literals:
            return trace()
        context = self._dialect, self._builder.job, origin.file
        return self._shapes.processes(text, origin, lines, context, trace)

    @cached_property
    def _shapes(self) -> Shapes:
        from spark_lineage.sources.sql.shapes.reuse import Shapes

        return Shapes(self._catalog, self._trace_aside)

    def _trace_aside(self, text: str, origin: Origin) -> list[Process]:
        """Without a part in the numbering of the job's processes."""
        builder, self._builder = self._builder, ProcessBuilder(self._builder.job, False)
        try:
            return self._read(text, origin, (), self._processes, self._unreadable)
        finally:
            self._builder = builder

    def run_frame(
        self, step: FrameStep, text: str, origin: Origin, lines: tuple[Origin, ...] = ()
    ) -> list[Process]:
        """The processes of one DataFrame call, which only a write has."""

        def finish(source: Tokens, effects: Sequence[StatementEffect]) -> list[Process]:
            if step.rule == "sql":
                return self._processes(source, effects)
            identity = origin, *[effect.rows and effect.rows.tables for effect in effects]
            built = self._builder.build(source, effects, identity)
            return self._shown(list(map(self._frames.placed, built, effects)), source)

        def fail(source: Tokens, gap: Gap) -> Process:
            self._frames.lose(step, gap)
            may_write = not step.number or written_by(text, self._dialect).fills
            return self._builder.unreadable(source, gap, may_write)

        self._step = step
        try:
            return self._read(text, origin, lines, finish, fail)
        finally:
            self._step = None

    def frame_columns(self, number: int) -> list[tuple[str, str | None]] | None:
        """The names and types of a DataFrame's columns, if all are known."""
        frame = self._frames.relation(number)
        is_known = not frame.unlisted and all(column.name for column in frame.listed)
        return [(column.name, column.value.type) for column in frame.listed] if is_known else None

    @cached_property
    def _frames(self) -> Frames:
        from spark_lineage.sources.sql.frames.session import Frames

        return Frames(self._catalog, literals=self._literals)

    def define(
        self, text: str, origin: Origin = _START, lines: tuple[Origin, ...] = ()
    ) -> list[Gap]:
        """Only updates the catalog, and returns why the statement cannot be read, if it cannot."""
        if next(heads.words(text, self._dialect)).upper() in heads.DEFINING_NOTHING:
            return []
        return self._read(text, origin, lines, lambda *_: [], lambda _, gap: gap)

    def _read(
        self,
        text: str,
        origin: Origin,
        lines: tuple[Origin, ...],
        finish: Callable[[Tokens, Sequence[StatementEffect]], list[T]],
        fail: Callable[[Tokens, Gap], T],
    ) -> list[T]:
        source = Tokens(text, origin, self._dialect, lines)
        self._traced += 1
        # A helper that writes for several jobs means another name in each.
        self._catalog.file = (origin.file if self._step is None else None) or self._builder.job
        try:
            try:
                return finish(*self._attempts(source))
            except RecursionError:
                source = Tokens(text, origin, self._dialect, lines)
                return limits.on_deep_stack(lambda: finish(*self._attempts(source)))
        except UnreadableError as error:
            return [fail(source, self._gap(source, error))]
        except RecursionError:
            too_deep = too_large("levels of nesting", limits.MAX_DEPTH)
            return [fail(source, self._gap(source, too_deep))]
        except Exception as fault:
            # Its message may quote a literal, so only its kind is shown.
            logger.debug("could not analyse the statement at %s", origin, exc_info=self._literals)
            cause = f"the statement could not be analysed ({type(fault).__name__})"
            return [fail(source, self._gap(source, UnreadableError(cause, None, "internal_error")))]

    def _processes(self, source: Tokens, effects: Sequence[StatementEffect]) -> list[Process]:
        return self._shown(self._builder.build(source, effects), source)

    def _shown(self, processes: list[Process], source: Tokens) -> list[Process]:
        if "_frames" in vars(self):  # it is made, and imported, only once a frame is read
            processes = list(map(self._frames.excused, processes))
        if not self._catalog.symbolic:
            return processes
        return [with_symbols(process, source) for process in processes]

    def _unreadable(self, source: Tokens, gap: Gap) -> Process:
        if view := temporary_view(
            source.text, self._dialect
        ):  # or its readers would invent a table
            name = symbols.shown(join_name(view))
            reason = gaps.unreadable_view(name, source.origin)
            self._catalog.temporary_views[view] = StatementContext.unnamed([reason], name)
        return self._builder.unreadable(source, gap, written_by(source.text, self._dialect).fills)

    def _attempts(self, source: Tokens) -> tuple[Tokens, Sequence[StatementEffect]]:
        try:
            return source, self._effects(source)
        except UnreadableError as error:
            return retries.read_around(source, error, lambda other: (other, self._effects(other)))

    def _effects(self, source: Tokens) -> Sequence[StatementEffect]:
        if heads.is_upkeep(source.text, self._dialect, self._catalog.variables):
            run_ons.check_upkeep(source)
            self._dialect = configured(self._dialect, source.text)
            return ()
        source.scan(self._catalog.constants)
        if not source.tokens:
            return ()
        self._catalog.symbolic |= source.has_unbound or symbols.OPENING in symbols.marked(
            self.database
        )
        scope = SelectScope(StatementContext(self._catalog, source))
        step = self._step
        read = read_statement if step is None else partial(self._frames.read, step)
        effects = source.with_room(lambda: read(Cursor(source), scope))
        run_ons.check_read(source)
        self._step = None  # the views that are traced anew are plain SQL
        self._views.note(scope.context)
        self._step = step
        return effects

    def _gap(self, source: Tokens, error: UnreadableError) -> Gap:
        error = run_ons.explained(source, error)
        offset = source.offset(0) if error.offset is None else error.offset
        origin = source.origin_at(offset)
        if variable := retries.blamed(source, error):
            return gaps.unbound_variable(variable, origin)
        line = Mask(source, self._literals).line_at(offset) if error.reason != "too_large" else ""
        cause = error.cause[0].upper() + error.cause[1:]
        message = symbols.shown(f"{cause}\n{line}" if line else cause)
        parts = written_by(source.text, self._dialect).parts
        self._catalog.symbolic |= source.has_unbound
        subject = self._catalog.name(parts).name if parts else ""
        return gaps.unreadable(error.reason, message, origin, subject)
