"""Each way in which SQL text leaves lineage unknown, with its remedy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_lineage.model import Dataset, Gap, Origin, symbols
from spark_lineage.model.secrets import is_secret

UNNAMED_COLUMN = "unnamed column"
UNBOUND = "unbound_variable"
_NO_SECRET = "Put a secret in quotes. If the variable holds none, give it another name."
_GIVE_SCHEMA = "Give its CREATE TABLE statement, in one of the files or with --schema."
_GIVE_COLUMNS = "Name the columns instead of using *, or dump them: spark-lineage schema --path."
_UNREADABLE_REMEDIES = {
    "syntax_error": "Mend the statement, or choose the right --dialect.",
    "too_large": "Split the statement, with temporary views or tables.",
    "unsupported_statement": "Record this statement's lineage with the listener, or rewrite it.",
    "internal_error": "This is a fault in spark-lineage: please report it, with the statement.",
}
UNREADABLE = frozenset(_UNREADABLE_REMEDIES)


def _listed(things: Sequence[Dataset | Origin], between: str = ", ") -> str:
    more = f" and {len(things) - 5} more" if len(things) > 5 else ""
    return between.join(map(str, things[:5])) + more


def unreadable(reason: str, message: str, origin: Origin, subject: str = "") -> Gap:
    """The gap of a whole statement. `subject` is the table that it seems to write or define."""
    return Gap(reason, message, _UNREADABLE_REMEDIES[reason], origin, subject=subject)


def unknown_schema(dataset: Dataset, origin: Origin) -> Gap:
    remedy = _GIVE_SCHEMA if dataset.kind == "table" else _GIVE_COLUMNS
    message = f"The columns of {dataset.name} are not known."
    return Gap(
        "unknown_schema", message, remedy, origin=origin, datasets=(dataset,), subject=dataset.name
    )


def unknown_target(dataset: Dataset, origin: Origin, inputs: Iterable[Dataset]) -> Gap:
    message = f"The columns of {dataset.name} are not known, so values cannot be matched to them."
    remedy = f"{_GIVE_SCHEMA} Or list the columns after the table's name."
    return Gap(
        "unknown_schema",
        message,
        remedy,
        origin=origin,
        datasets=tuple(sorted(inputs)),
        subject=dataset.name,
    )


def unknown_shape(what: str, origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    remedy = "Name the columns or fields one by one, or give the schema of the tables read."
    datasets = tuple(sorted(datasets))
    subject = datasets[0].name if len(datasets) == 1 else ""
    return Gap(
        "unknown_schema",
        f"{what} are not known.",
        remedy,
        origin=origin,
        datasets=datasets,
        subject=subject,
    )


def unread_avro_schema(dataset: Dataset, origin: Origin) -> Gap:
    message = f"An Avro schema that cannot be read here decides the columns of {dataset.name}."
    remedy = "Write it out in avro.schema.literal, or give the output of SHOW CREATE TABLE."
    return Gap("unknown_schema", message, remedy, origin, subject=dataset.name)


def stream_or_table(alias: str, origin: Origin) -> Gap:
    message = f"STREAM {alias} reads the table stream before Spark 4.1, and then the table {alias}."
    remedy = f"Write STREAM({alias}) or stream AS {alias}, or give the table's schema."
    return Gap("unknown_source", message, remedy, origin, subject="STREAM")


def conflicting_schema(dataset: Dataset, places: Sequence[Origin], origin: Origin) -> Gap:
    message = f"{dataset.name} is defined in different ways, at {_listed(places, ' and ')}."
    remedy = "Make the definitions agree, or define the table in this file."
    return Gap(
        "conflicting_schema",
        message,
        remedy,
        origin=origin,
        datasets=(dataset,),
        subject=dataset.name,
    )


def unknown_column(name: str, origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    datasets = tuple(sorted(datasets))
    place = f" in what is read from {_listed(datasets)}" if datasets else ""
    remedy = "Correct the name, or bring the table's definition up to date."
    message = f"There is no column {name}{place}."
    return Gap("unknown_column", message, remedy, origin=origin, datasets=datasets, subject=name)


def unknown_target_column(name: str, dataset: Dataset, origin: Origin) -> Gap:
    """A gap with no `datasets`, since nothing that is read lacks the column."""
    if variables := unbound_in(name, origin):
        return variables[0]
    remedy = "Correct the name, or bring the table's definition up to date."
    return Gap(
        "unknown_column",
        f"There is no column {name} in {dataset.name}.",
        remedy,
        origin,
        subject=name,
    )


def ambiguous_column(name: str, origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    datasets = tuple(sorted(datasets))
    message = f"{name} may be more than one column" + (
        f", of {_listed(datasets)}." if datasets else "."
    )
    remedy = "Put its table's name or alias before it, or give the tables' schemas."
    return Gap("ambiguous_column", message, remedy, origin=origin, datasets=datasets, subject=name)


def column_count(
    what: str, wanted: int, found: int, origin: Origin | None, datasets: Iterable[Dataset]
) -> Gap:
    message = f"{what} takes {wanted} column{'' if wanted == 1 else 's'} but is given {found}."
    remedy = "Make the numbers agree, or bring the tables' definitions up to date."
    return Gap(
        "column_count",
        message,
        remedy,
        origin=origin,
        datasets=tuple(sorted(datasets)),
        subject=what,
    )


def unbound_variable(name: str, origin: Origin, named: Iterable[Dataset] = ()) -> Gap:
    """The gap of a variable without a value.

    `named` are the datasets in whose names it stands, if it hides nothing but those names.
    """
    datasets = tuple(sorted(named))
    place = "in a name" if datasets else "where a name, a value or a clause may be"
    message = f"${{{name}}} has no value, and stands {place}."
    remedy = _NO_SECRET if is_secret(name) else f"Give it a value: --var {name}=..."
    return Gap(UNBOUND, message, remedy, origin=origin, datasets=datasets, subject=name)


def secret_variable(name: str, origin: Origin) -> Gap:
    message = f"${{{name}}} is named like a secret, so it is not filled in. It may be a column."
    return Gap("unknown_column", message, _NO_SECRET, origin, subject=name)


def unbound_in(text: str, origin: Origin) -> list[Gap]:
    return [unbound_variable(name, origin) for name in symbols.names_in(text)]


def script(origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    message = "A script computes these columns, so each may come from any column given to it."
    remedy = "Give the script only the columns that it needs, or use SQL expressions."
    return Gap(
        "opaque_code",
        message,
        remedy,
        origin=origin,
        datasets=tuple(sorted(datasets)),
        subject="TRANSFORM",
    )


def unsupported_syntax(what: str, origin: Origin) -> Gap:
    remedy = "Record this statement's lineage with the listener, or rewrite it."
    return Gap("unsupported_syntax", f"{what} cannot be traced.", remedy, origin, subject=what)


def unknown_source(what: str, origin: Origin) -> Gap:
    remedy = "Record this statement's lineage with the listener, or read a table or a path."
    return Gap(
        "unknown_source", f"The text does not say what {what} reads.", remedy, origin, subject=what
    )


def unnamed_target(what: str, origin: Origin) -> Gap:
    remedy = "Record the job's lineage with the listener."
    message = f"It is not known where {what} writes."
    return Gap("unknown_target", message, remedy, origin, subject=what)


def not_reached(origin: Origin, is_beyond_a_limit: bool) -> Gap:
    message = "With the values that are given, or the defaults, no path leads to this write."
    remedy = "Give the arguments that lead to it, with --var."
    if is_beyond_a_limit:
        message = "The code was not followed as far as this write."
        remedy = "Record the job's lineage with the listener."
    return Gap("not_reached", message, remedy, origin, subject=origin.file or "")


def opaque_code(what: str, origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    message = f"{what} cannot be followed, so each of its inputs is a possible source."
    remedy = "Use Spark's own functions, add a library's code to the project, or use the listener."
    named = tuple(sorted(datasets))
    return Gap("opaque_code", message, remedy, origin, datasets=named, subject=what)


def file_statistics(origin: Origin, datasets: Iterable[Dataset]) -> Gap:
    message = "A file's partition and bounds may hold values of any of the table's columns."
    remedy = "Leave those columns of the metadata table out."
    named = tuple(sorted(datasets))
    return Gap("opaque_code", message, remedy, origin, datasets=named, subject="file statistics")


def undefined_view(name: str, origin: Origin) -> Gap:
    message = f"Nothing that was read before this statement defines the temporary view {name}."
    remedy = "Read the file that defines it in the same run, as with %run or source."
    return Gap("unknown_source", message, remedy, origin, subject=name)


def unreadable_view(name: str, origin: Origin) -> Gap:
    message = f"The definition of the temporary view {name} could not be read."
    return Gap("unknown_source", message, "Mend that statement.", origin, subject=name)


def unnamed_column(origin: Origin) -> Gap:
    message = "Spark names a column after its expression, and may spell that in another way."
    return Gap(
        "unsupported_syntax",
        message,
        "Give each expression an alias.",
        origin,
        subject=UNNAMED_COLUMN,
    )


def whole_database(name: str, origin: Origin) -> Gap:
    message = f"Dropping the database {name} drops tables that the text does not name."
    return Gap("unknown_schema", message, "Drop each table first.", origin, subject=name)


def unnamed_import(origin: Origin) -> Gap:
    message = "Only the exported files say which table is imported."
    return Gap(
        "unknown_schema",
        message,
        "Name the table: IMPORT TABLE name FROM ...",
        origin,
        subject="IMPORT",
    )
