"""What a job's source shows of the way back from a fetch to a plan."""

from __future__ import annotations

import ast
import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from spark_lineage.model import Origin
from spark_lineage.sources.spark.driver import calls
from spark_lineage.sources.spark.driver.constants import spellings_of
from spark_lineage.sources.spark.driver.following import Follower
from spark_lineage.sources.spark.driver.program import Function, JobProgram, called_name
from spark_lineage.sources.spark.driver.slots import Slot, Spelling, Use
from spark_lineage.sources.spark.snapshot import Json

log = logging.getLogger(__name__)
_ANYWHERE = (Use("any"),)


class JobSource:
    """Where there is no source to read, as for a jar or a notebook, a value may go anywhere."""

    def __init__(self, header: Json) -> None:
        self._directory = Path(header.get("directory") or "")
        self._script = Path(header["script"]) if header.get("script") else None
        root = Path(header.get("root") or self._directory)
        self._roots = [*([self._script.parent] if self._script else []), self._directory, root]
        self._roots.append(root / "src")
        self._started = (header.get("started") or 0) / 1000
        self._uses: dict[tuple[str, Origin | None], Sequence[Use]] = {}
        self._spellings: tuple[int, list[Spelling]] = (0, [])

    @cached_property
    def _program(self) -> JobProgram:
        program = JobProgram(list(dict.fromkeys(self._roots)), self._started)
        if self._script:
            program.add(self._script)
        self._run_by_script = set(program.files)
        return program

    def uses(self, call: str, place: Origin | None) -> Sequence[Use]:
        """Where the values of one fetch may be given to Spark."""
        if (call, place) not in self._uses:
            try:
                self._uses[call, place] = self._follow(call, place)
            except Exception:  # the source only ever rules ways out
                log.debug("the job's source could not be followed", exc_info=True)
                self._uses[call, place] = _ANYWHERE
        return self._uses[call, place]

    def spells(self, slot: Slot) -> bool:
        """Whether the source spells out this very expression, with all of its literals."""
        if not slot.digest:
            return False
        if self._spellings[0] != len(self._program.files):
            try:
                found = spellings_of(self._program)
            except Exception:
                log.debug("the job's constants could not be read", exc_info=True)
                found = []
            self._spellings = len(self._program.files), found
        return any(map(slot.is_spelled_by, self._spellings[1]))

    def _follow(self, call: str, place: Origin | None) -> Sequence[Use]:
        program = self._program
        fetches = self._fetches(call, place)
        if not fetches:
            looked = call == "runJob" and program.calls_of(calls.ONLY_LOOK)
            return () if looked else _ANYWHERE
        uses: list[Use] = []
        for fetch in fetches:
            file = program.file_of(fetch)
            origin = Origin(str(file), fetch.func.end_lineno)
            found = Follower(program, whole=file in self._run_by_script).uses(fetch)
            name = called_name(fetch)
            named = None if name == "accumulator" else (name, origin)  # the action fills it
            uses += [use._replace(fetch=named) for use in found]
        return uses

    def _fetches(self, call: str, place: Origin | None) -> list[ast.Call]:
        """The calls whose results may hold what was fetched; none if that cannot be told.

        PySpark names the outermost of its own calls. If that one calls the job's functions, as
        `transform` and `foreachBatch` do, the fetch may be in any function.
        """
        program = self._program
        if place is None:
            named = program.calls_of(calls.FETCHED_BY.get(call, [call]))
            return self._in_functions() if call == "foreachBatch" else named
        found = self._calls_at(call, place)
        if not found or call in calls.FETCHES:
            return found
        if call == "transform":
            own = all(each.args and program.definitions_of(each.args[0]) for each in found)
            return self._in_functions() if own else []
        if call.startswith("foreach") or all(map(_is_on_an_rdd, found)):
            return found + program.calls_of(["accumulator"])
        return found + self._in_functions()

    def _in_functions(self) -> list[ast.Call]:
        program = self._program

        def may_fetch(call: ast.Call) -> bool:
            if package := (program.dotted(call.func) or "").split(".")[0]:
                return package not in calls.PURE_PACKAGES and not program.definitions_of(call.func)
            return called_name(call) in calls.FETCHES or _is_on_an_rdd(call)

        return [
            call
            for call in program.calls_of(program.calls)
            if may_fetch(call) and any(isinstance(o, Function) for o in program.enclosing(call))
        ]

    def _calls_at(self, call: str, place: Origin) -> list[ast.Call]:
        file, line = self._directory / (place.file or ""), place.line or 0
        if "-packages" in str(file) or file.suffix != ".py" or not self._program.add(file):
            return []
        return [
            node
            for node in ast.walk(self._program.files[file])
            if isinstance(node, ast.Call)
            and called_name(node) == call
            and node.lineno <= line <= (node.end_lineno or line)
        ]


def _is_on_an_rdd(call: ast.Call) -> bool:
    return any(getattr(part, "attr", "") == "rdd" for part in ast.walk(call.func))
