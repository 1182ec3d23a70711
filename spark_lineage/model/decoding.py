"""Reads the JSON form of a process. Keys that it does not know are ignored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from spark_lineage.errors import FormatError, NewerFormatError
from spark_lineage.model.dataset import Column, Dataset, Field, split_name
from spark_lineage.model.encoding import FORMAT
from spark_lineage.model.flow import Dependency, Source
from spark_lineage.model.gap import Gap, Origin
from spark_lineage.model.process_parts import Change, Link, OutputColumn, Step, position_name
from spark_lineage.model.run import Application, ParentRun, Read, Run
from spark_lineage.model.validation import FieldError, checked, wrong

Json = Mapping[str, Any]

# Fields, sources and columns are most of a process, and a named tuple's own `__new__` doubles
# their cost. This one takes every field, in order.
_new = tuple.__new__
_DEPENDENCIES = {dependency.value: dependency for dependency in Dependency}


def process_fields(record: Json, *, is_own: bool = False) -> dict[str, Any]:
    """The arguments of `Process`. What this program itself made from one is not checked again."""
    version = record.get("format") if isinstance(record, Mapping) else None
    if type(version) is not int or version < 1:
        raise FormatError('not a spark-lineage process: it has no "format" number')
    if version > FORMAT:
        raise NewerFormatError("the process", version, FORMAT)
    try:
        record = record if is_own else checked(record)
        return _ProcessReader(record).read()
    except FieldError as error:
        raise FormatError(f"malformed process: {error.within(record)}") from None


def decode_dataset(record: Json) -> Dataset:
    kind, name = record["kind"], record["name"]
    return Dataset(
        kind,
        record["namespace"],
        name,
        parts=tuple(record.get("parts") or (split_name(name) if kind == "table" else ())),
        spelling=record.get("spelling"),
        category=record.get("category"),
        format=record.get("format"),
        temporary=record.get("temporary", False),
        location=_optional_dataset(record.get("location")),
        metastore=record.get("metastore"),
        schema=_fields(record.get("schema", ())),
    )


def _optional_dataset(record: Json | None) -> Dataset | None:
    return decode_dataset(record) if record else None


def _fields(records: list[Json]) -> tuple[Field, ...]:
    return tuple(
        [
            _new(Field, (record["name"], record["type"], None, False, ()))
            if len(record) == 2 and "type" in record
            else _field(record)
            for record in records
        ]
    )


def _field(record: Json) -> Field:
    return Field(
        record["name"],
        record.get("type"),
        comment=record.get("comment"),
        partition=record.get("partition", False),
        fields=_fields(record["fields"]) if "fields" in record else (),
    )


def _origin(record: Json | None) -> Origin | None:
    if not record or not any(record.values()):
        return None
    return Origin(record.get("file"), record.get("line") or None, record.get("column"))


def _parent(record: Json | None) -> ParentRun | None:
    if not record:
        return None
    return ParentRun(
        record.get("namespace", ""), record["job"], record["run_id"], _parent(record.get("root"))
    )


def _run(record: Json | None) -> Run | None:
    if not record:
        return None
    values = {key: record[key] for key in Run._fields if key in record}
    if app := record.get("application"):
        values["application"] = Application(app["id"], app["name"], app.get("started"))
    values["parent"] = _parent(record.get("parent"))
    values["reads"] = tuple(
        Read(read["dataset"], read.get("version"), read.get("rows"))
        for read in record.get("reads", ())
    )
    return Run(**values)


class _ProcessReader:
    """Reads one process, and looks each column's dataset up among the process's own."""

    def __init__(self, record: Json) -> None:
        self._record = record
        self._inputs = tuple(map(decode_dataset, record["inputs"]))
        self._outputs = tuple(map(decode_dataset, record["outputs"]))
        self._views = tuple(map(decode_dataset, record.get("views", ())))
        self._named = {d.name: d for d in (*self._views, *self._inputs, *self._outputs)}

    def read(self) -> dict[str, Any]:
        record = self._record
        return dict(  # noqa: C408 (they read as the arguments that they are)
            id=record["id"],
            job=record.get("job", ""),
            engine=record["engine"],
            operation=record["operation"],
            evidence=record["evidence"],
            origin=_origin(record.get("origin")),
            inputs=self._inputs,
            outputs=self._outputs,
            views=self._views,
            columns=tuple(map(self._output_column, record["columns"])),
            influences=tuple(map(self._source, record["influences"])),
            also_reads=tuple(map(self._column, record.get("also_reads", ()))),
            gaps=tuple(map(self._gap, record["gaps"])),
            changes=tuple(
                Change(
                    c["kind"], decode_dataset(c["dataset"]), _optional_dataset(c.get("previous"))
                )
                for c in record.get("changes", ())
            ),
            links=tuple(
                Link(self._dataset(link, "table"), decode_dataset(link["storage"]))
                for link in record.get("links", ())
            ),
            steps=tuple(map(self._step, record.get("steps", ()))),
            sql=record.get("sql"),
            rows_digest=record.get("rows_digest"),
            may_write=record.get("may_write", False),
            code=tuple(record.get("code", {}).items()),
            run=_run(record.get("run")),
        )

    def _dataset(self, holder: Any, key: str | int = "dataset") -> Dataset:
        try:
            return self._named[holder[key]]
        except KeyError:
            raise wrong(holder, key, "among its inputs, outputs or views") from None

    def _datasets(self, names: Sequence[str]) -> tuple[Dataset, ...]:
        return tuple([self._dataset(names, index) for index in range(len(names))])

    def _column(self, record: Json) -> Column:
        return _new(Column, (self._dataset(record), _path(record["column"])))

    def _source(self, record: Json) -> Source:
        if not (dependency := _DEPENDENCIES.get(record["subtype"])):
            raise wrong(record, "subtype", f"one of {', '.join(_DEPENDENCIES)}")
        via: tuple[Column, ...] = ()
        if views := record.get("via"):
            names = record.get("via_columns") or [None] * len(views)
            if len(names) != len(views):
                raise FieldError(record, "via_columns", "must be as long as via")
            via = tuple(
                Column(view, () if name is None else _path(name))
                for view, name in zip(self._datasets(views), names, strict=True)
            )
        opaque, functions = record.get("opaque", False), tuple(record.get("functions", ()))
        return _new(Source, (self._column(record), dependency, via, opaque, functions))

    def _output_column(self, record: Json) -> OutputColumn:
        name, get = record["column"], record.get
        dataset = None if record["dataset"] is None else self._dataset(record)
        if name is None and "position" not in record:
            raise FieldError(record, "position", "is missing, and the column has no name")
        path = (position_name(record["position"]),) if name is None else _path(name)
        sources = tuple([self._source(source) for source in record["sources"]])
        fields = tuple(map(self._output_column, record["fields"])) if "fields" in record else ()
        origin = _origin(record["origin"]) if "origin" in record else None
        details = get("incomplete", False), get("expression"), get("digest"), origin
        return _new(OutputColumn, (dataset, path, sources, get("position"), fields, *details))

    def _gap(self, record: Json) -> Gap:
        return Gap(
            record["reason"],
            record["message"],
            record.get("remedy", ""),
            origin=_origin(record.get("origin")),
            datasets=self._datasets(record.get("datasets", ())),
            columns=(*map(position_name, record.get("positions", ())), *record.get("columns", ())),
            subject=record.get("subject", ""),
        )

    def _step(self, record: Json) -> Step:
        return Step(
            kind=record["kind"],
            name=record["name"],
            schema=_fields(record.get("schema", ())),
            after=tuple(record.get("after", ())),
            dataset=self._dataset(record) if "dataset" in record else None,
        )


def _path(name: str) -> tuple[str, ...]:
    return split_name(name) if "." in name or "`" in name else (name,)
