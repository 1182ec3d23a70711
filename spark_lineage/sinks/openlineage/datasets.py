"""The datasets of one process's events."""

from __future__ import annotations

from collections.abc import Iterable

from spark_lineage.model import Dataset, Operation, Process
from spark_lineage.sinks.openlineage import facets
from spark_lineage.sinks.openlineage.facets import facet
from spark_lineage.sinks.openlineage.names import Name, Naming
from spark_lineage.sinks.openlineage.own import Json


class EventDatasets:
    """The `inputs` and `outputs` of one process's events."""

    def __init__(self, process: Process, naming: Naming) -> None:
        self._process = process
        self._naming = naming
        self._outputs = self._by_name(process.outputs)
        # A table and its own folder are one node here, so the link between them is no edge.
        read = [
            dataset
            for dataset in process.inputs
            if not Operation.of(process.operation).is_ddl
            or naming.identity(dataset) not in self._outputs
        ]
        self._inputs = self._by_name(read)
        self._sources = {d: name for name, group in self._inputs.items() for d in group}
        self._symlinks = {
            name: facets.symlinks(dict.fromkeys(s for d in group for s in naming.symlinks(d)))
            for name, group in (self._inputs | self._outputs).items()
        }

    def named(self) -> dict[str, list[Json]]:
        return {
            "inputs": [self._entry(name) for name in self._inputs],
            "outputs": [self._entry(name) for name in self._outputs],
        }

    def announced(self) -> dict[str, list[Json]]:
        """As `named`, but a table goes by its name, with its folder as a symlink.

        Marquez finds a dataset by its own name alone, and then adds the symlinks that are new.
        Parsed SQL knows only the name, so asking by that first makes one dataset in either order.
        A table that is being laid over a folder is more likely to be known by the folder.
        """
        if Operation.of(self._process.operation).is_ddl:
            return self.named()
        return {
            "inputs": [self._by_table(name, group) for name, group in self._inputs.items()],
            "outputs": [self._by_table(name, group) for name, group in self._outputs.items()],
        }

    def described(self, *, partial_schemas: bool) -> dict[str, list[Json]]:
        described = {
            "inputs": [self._input(name, group) for name, group in self._inputs.items()],
            "outputs": [self._output(name, group) for name, group in self._outputs.items()],
        }
        if partial_schemas:
            _list_known_columns(**described)
        return described

    def _by_table(self, folder: Name, group: list[Dataset]) -> Json:
        tables = [d for d in group if d.location is not None and d.location.kind == "path"]
        if len(tables) != 1 or not self._naming.is_in_metastore(tables[0]):
            return self._entry(folder)
        table = self._naming.table(tables[0])
        # DataHub tells a table's platform from its TABLE symlink.
        links = facets.symlinks([(table, "TABLE"), (folder, "LOCATION")])
        return {"namespace": table.namespace, "name": table.name, "facets": links}

    def _by_name(self, datasets: Iterable[Dataset]) -> dict[Name, list[Dataset]]:
        groups: dict[Name, list[Dataset]] = {}
        for dataset in datasets:
            groups.setdefault(self._naming.identity(dataset), []).append(dataset)
        return groups

    def _entry(self, name: Name, more: Json | None = None) -> Json:
        described = self._symlinks[name] | (more or {})
        return {"namespace": name.namespace, "name": name.name, "facets": described}

    def _input(self, name: Name, group: list[Dataset]) -> Json:
        run, names = self._process.run, {dataset.name for dataset in group}
        reads = [read for read in (run.reads if run else ()) if read.dataset in names]
        entry = self._entry(name, _schema(group) | facets.version({read.version for read in reads}))
        counts = [read.rows for read in reads if read.rows is not None]
        if counts and len(counts) == len(reads):
            entry["inputFacets"] = facet("inputStatistics", rowCount=sum(counts))
        return entry

    def _output(self, name: Name, group: list[Dataset]) -> Json:
        process, members = self._process, set(group)
        columns = [column for column in process.named_columns if column.dataset in members]
        lineage = facets.column_lineage(columns, process.influences, self._sources)
        # A facet replaces its predecessor, and a statement that reads nothing has no news.
        described = (
            _schema(group) | (lineage if self._inputs else {}) | self._lifecycle(name, group)
        )
        entry = self._entry(name, described)
        if (run := process.run) and len(self._outputs) == 1:
            entry["facets"] |= facets.version({run.version})
            figures = {"rowCount": run.rows, "size": run.bytes, "fileCount": run.files}
            if known := {key: value for key, value in figures.items() if value is not None}:
                entry["outputFacets"] = facet("outputStatistics", **known)
        return entry

    def _lifecycle(self, name: Name, group: list[Dataset]) -> Json:
        changes = [change for change in self._process.changes if change.dataset in group]
        if not changes or self._process.evidence != "observed":
            return {}
        change = changes[-1]
        content: Json = {"lifecycleStateChange": change.kind}
        if change.previous is not None:
            previous = self._naming.identity(change.previous)
            if previous == name and change.previous.kind == "table":
                previous = self._naming.table(change.previous)
            content["previousIdentifier"] = previous._asdict()
        return facet("lifecycleStateChange", **content)


def _schema(group: list[Dataset]) -> Json:
    return facets.schema(next((dataset.schema for dataset in group if dataset.schema), ()))


def _list_known_columns(inputs: list[Json], outputs: list[Json]) -> None:
    """Marquez keeps a column's edge only if the `schema` facets at both ends list the column."""
    lacking = [entry for entry in (*inputs, *outputs) if "schema" not in entry["facets"]]
    known: dict[tuple[str, str], dict[str, None]] = {
        (entry["namespace"], entry["name"]): {} for entry in lacking
    }
    for output in outputs if lacking else ():
        if lineage := output["facets"].get("columnLineage"):
            columns = lineage["fields"]
            known.get((output["namespace"], output["name"]), {}).update(dict.fromkeys(columns))
            for sources in (*(c["inputFields"] for c in columns.values()), lineage["dataset"]):
                for source in sources:
                    known.get((source["namespace"], source["name"]), {})[source["field"]] = None
    for entry in lacking:
        entry["facets"] |= facets.partial_schema(known[entry["namespace"], entry["name"]])
