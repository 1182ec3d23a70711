"""Loads a folder of DAGs with Airflow itself. Like the scheduler, it runs each file."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from spark_lineage.errors import UsageError


class Folder(NamedTuple):
    dags: list[Any]
    #: Each file that could not be loaded, with the cause.
    errors: dict[str, str]


def load_folder(path: Path) -> Folder:
    if not os.path.exists(path):  # noqa: PTH110 (Path's raises on a long name)
        raise UsageError(f"{path}: no such file or folder")
    path = path.resolve()
    sys.path.append(str(path if path.is_dir() else path.parent))  # DAGs import their neighbours
    with _output_to_standard_error():
        bag_class = _dag_bag()
        options = {"include_examples": False, "load_op_links": False}
        known = inspect.signature(bag_class).parameters
        bag = bag_class(
            str(path), **{name: value for name, value in options.items() if name in known}
        )
    errors = {
        file: str(error).strip().splitlines()[-1] for file, error in bag.import_errors.items()
    }
    if not bag.dags and not errors:
        raise UsageError(f"{path}: Airflow found no DAG here")
    return Folder([dag for _, dag in sorted(bag.dags.items())], errors)


def _dag_bag() -> Any:
    for module in ("airflow.dag_processing.dagbag", "airflow.models.dagbag"):
        try:
            return importlib.import_module(module).DagBag
        except ModuleNotFoundError as error:
            if not module.startswith(error.name or ""):
                raise UsageError(f"Airflow cannot be imported: {error}") from error
    raise UsageError(
        "Airflow is not installed here: install spark-lineage in Airflow's environment"
    )


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """Airflow logs to standard output, and DAG files print, but that stream is for results."""
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)
