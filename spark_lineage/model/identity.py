"""Process ids, which stay the same from one run and one release to the next."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping

from spark_lineage.model.dataset import Dataset
from spark_lineage.model.operations import Operation
from spark_lineage.model.process import Process
from spark_lineage.model.process_parts import OutputColumn

MOST_OUTPUTS = 2000
MOST_WRITES_TO_ONE = 50
_KEPT = 10  # characters of a digest
_WIPES = ("CREATE", "OVERWRITE", "TRUNCATE", "DROP")
_LEAVE_ROWS_OR_A_VIEW = (
    "WRITE",
    "MERGE",
    "UPDATE",
    "DELETE",
    "LOAD",
    "CREATE_TABLE",
    "CREATE_VIEW",
)


def digest(*parts: str) -> str:
    """A short, stable fingerprint of some texts."""
    text = "\0".join(parts).encode("utf-8", "surrogatepass")
    return hashlib.sha256(text).hexdigest()[:24]


def process_id(job: str, operation: str, outputs: Iterable[Dataset], ordinal: int = 0) -> str:
    names = sorted({f"{d.kind}\0{d.namespace}\0{d.name}" for d in outputs})
    return digest(job, operation, str(ordinal), *names)


def observed_id(process: Process, ordinal: int = 0) -> str:
    """A Spark write's id. It ignores the operation, which depends on whether the target exists."""
    operation = "WRITE" if Operation.of(process.operation).stores_query else process.operation
    return process_id(process.job, operation, process.outputs, ordinal)


def file_command_id(
    job: str, operation: str, inputs: Iterable[Dataset], outputs: Iterable[Dataset]
) -> str:
    """An HDFS command's id. Commands share no count of writes, so their sources tell them apart."""
    return digest(process_id(job, operation, outputs), *(dataset.name for dataset in inputs))


def logged_query_id(
    job: str,
    operation: str,
    inputs: Iterable[Dataset],
    outputs: Iterable[Dataset],
    columns: Iterable[OutputColumn],
) -> str:
    """A logged query's id. Logs are read in any order, so its lineage tells it apart."""
    shape = [f"{c.path}{sorted({str(s.column) for s in c.sources})}" for c in columns]
    return digest(process_id(job, operation, outputs), *map(str, inputs), *shape)


def external_id(*names: str) -> str:
    """The id of another producer's job or dataset event, from the names that it gives."""
    return digest("openlineage", *names)


def id_within(scope: str, identity: str) -> str:
    """A new id for a process whose own is taken by a different one, in another entry file."""
    return digest(identity, scope)


def file_digest(name: str) -> str:
    """Stands for a file in a manifest, which may list very many."""
    return digest(name)[:16]


class ProcessIds:
    """Numbers one job's different writes to the same outputs, in the order that they appear."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._shapes: dict[str, dict[Hashable, int]] = {}

    def assign(self, operation: str, outputs: Iterable[Dataset], shape: Hashable) -> str:
        """Writes of one `shape` are one process, as in a loop. It must not hold a literal."""
        outputs = tuple(outputs)
        first = process_id(self._job, operation, outputs)
        shapes = self._shapes.setdefault(first, {})
        ordinal = shapes.setdefault(shape, len(shapes))
        return process_id(self._job, operation, outputs, ordinal) if ordinal else first


class SavedProcessIds:
    """Numbers a running Spark job's writes, with a memory that stays small and can be saved."""

    def __init__(self, state: Mapping[str, str] | None = None) -> None:
        self._shapes = dict(state or {})

    def state(self) -> dict[str, str]:
        return dict(self._shapes)

    def start_again_after(self, process: Process) -> None:
        """For a notebook: what wipes a dataset frees the ids of the writes whose rows are gone.

        So an edited cell takes the id that it had, and its lineage replaces the earlier one.
        """
        wiped = [change.dataset for change in process.changes if change.kind in _WIPES]
        for dataset in () if process.failed else wiped:
            if dataset not in process.inputs:
                for operation in _LEAVE_ROWS_OR_A_VIEW:
                    self._shapes.pop(process_id(process.job, operation, [dataset])[: 2 * _KEPT], "")

    def assign(self, process: Process) -> str:
        key = observed_id(process)[: 2 * _KEPT]
        shapes = self._shapes.pop(key, "").split()
        shape = _shape(process)
        if shape not in shapes and len(shapes) < MOST_WRITES_TO_ONE:
            shapes.append(shape)
        self._shapes[key] = " ".join(shapes)
        if len(self._shapes) > MOST_OUTPUTS:
            del self._shapes[next(iter(self._shapes))]
        ordinal = shapes.index(shape) if shape in shapes else int(shape, 16)
        return observed_id(process, ordinal)


def _shape(process: Process) -> str:
    """Two writes are the same one if they have the same lineage, whatever their literals."""
    edges = sorted(
        f"{column.path} {source.column.dataset.name} {source.column.path}"
        for column in process.columns
        for source in column.sources
    )
    rows = [
        f"{s.dependency.value} {s.column.dataset.name} {s.column.path}" for s in process.influences
    ]
    return digest(*[dataset.name for dataset in process.inputs], *edges, *rows)[:_KEPT]
