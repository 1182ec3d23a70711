"""Turns one of Hive's lineage records into processes, one for each target."""

from __future__ import annotations

from dataclasses import replace

from spark_lineage.model import Column, Dataset, Dependency, Origin, Process, Run, digest
from spark_lineage.sources.hive_log.columns import not_logged, output_columns
from spark_lineage.sources.hive_log.graph import LoggedTarget, logged_targets
from spark_lineage.sources.lineage_log.records import Json, RecordTranslator, typed

#: Hive runs these as inserts of row ids, so their edges are not those of the statement.
_REWRITTEN = ("UPDATE", "DELETE", "MERGE")
_TESTS = (Dependency.JOIN, Dependency.FILTER)


class HiveTranslator(RecordTranslator):
    engine = "hive"

    def processes(self, record: Json, origin: Origin) -> list[Process]:
        run = _run(record)
        targets = logged_targets(record, self._resolver, writes=True)
        statements = self._parsed(record, origin, record["database"], _mentioned(targets))
        first = statements[0]
        if first.operation == "UNKNOWN" and targets:
            gap = not_logged("the text cannot be parsed, so what Hive left out is unknown", origin)
            found = [self._logged(first, *each, origin, run) for each in targets.items()]
            return [replace(process, gaps=(gap,)) for process in found]
        if first.operation == "SELECT":
            targets = logged_targets(record, self._resolver, writes=False)
        is_mixed = len(statements) > 1 and any(p.outputs[0].kind == "path" for p in statements)
        found = []
        for output, parsed in _by_output(statements).items():
            logged = targets.get(output if output and output.kind == "table" else None)
            if is_mixed:
                cause = "Hive gives a directory's edges to another target of the statement"
            elif parsed.operation in _REWRITTEN:
                cause = f"Hive does not log the columns of {parsed.operation}"
            elif logged is None:
                cause = "Hive logged no edges for this statement"
            else:
                found.append(self._logged(parsed, output, logged, origin, run))
                continue
            found.append(self._without_edges(parsed, cause, origin, run))
        return found

    def _logged(
        self,
        parsed: Process,
        output: Dataset | None,
        logged: LoggedTarget,
        origin: Origin,
        run: Run,
    ) -> Process:
        absent = sorted(set(parsed.inputs) - logged.tables)
        columns, gaps = output_columns(output, logged, parsed, absent, origin)
        tests = [source for source in parsed.influences if source.dependency in _TESTS]
        influences = typed(logged.predicates, tests, Dependency.FILTER)
        inputs = [*logged.tables, *absent]
        return self._observed(parsed, origin, run, columns, influences, inputs=inputs, gaps=gaps)

    def _without_edges(self, parsed: Process, cause: str, origin: Origin, run: Run) -> Process:
        gaps = [not_logged(cause, origin)]
        return self._observed(
            parsed, origin, run, [], [], inputs=parsed.inputs, outputs=parsed.outputs, gaps=gaps
        )


def _mentioned(targets: dict[Dataset | None, LoggedTarget]) -> list[Column]:
    """In the order of the targets' columns, since an INSERT and a `*` go by position."""
    filled = [table.column(name) for table, t in targets.items() if table for name in t.values]
    read = [sources for t in targets.values() for sources in (*t.values.values(), t.predicates)]
    return [*filled, *(column for sources in read for column in sorted(sources))]


def _by_output(statements: list[Process]) -> dict[Dataset | None, Process]:
    """A record does not tell two inserts into one table apart, so they become one."""
    found: dict[Dataset | None, Process] = {}
    for parsed in statements:
        inputs, outputs = (tuple(map(_bare, each)) for each in (parsed.inputs, parsed.outputs))
        output = outputs[0] if outputs else None
        if other := found.get(output):
            inputs, changes = (*other.inputs, *inputs), {*other.changes, *parsed.changes}
            parsed = replace(other, columns=(), changes=tuple(changes))
        found[output] = replace(parsed, inputs=inputs, outputs=outputs)
    return found


def _bare(dataset: Dataset) -> Dataset:
    """A schema made of the logged columns may be a subset, and a catalog would delete the rest."""
    return replace(dataset, schema=())


def _run(record: Json) -> Run:
    started, duration = int(record["timestamp"]) * 1000, max(0, int(record.get("duration", 0)))
    user = record.get("user")
    # A record has no query id.
    identity = digest(*map(str, (record.get("hash"), started, duration, user)))
    return Run(identity, started, started + duration, user=str(user) if user else None)
