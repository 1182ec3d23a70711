"""Stand-ins for Marquez and DataHub, whose servers no registry that the tests reach holds.

Each keeps or refuses an event by the rules of the source that it names. `take` gives the status.
"""

import re


def _facet(holder, key):
    return (holder.get("facets") or {}).get(key)


def _identity(dataset):
    return dataset["namespace"], dataset["name"]


def stated_edges(event):
    """((namespace, name, column) of a source, the same of its target) for all in the event."""
    return {
        ((*_identity(source), source["field"]), (*_identity(output), name))
        for output in event["outputs"]
        for name, column in (_facet(output, "columnLineage") or {}).get("fields", {}).items()
        for source in column["inputFields"]
    }


class Marquez:
    """Marquez at a89b89c, just after 0.51.1.

    OpenLineageDao.java, DatasetSymlinkDao.java, DatasetFieldDao.java, NamespaceName.java,
    OpenLineageService.java, and the view datasets_view, which has a row for each alias.
    """

    def __init__(self):
        #: The dataset that each name leads to, which is known by the first name that it had.
        self.aliases = {}
        #: The state of each run, and the name of its job.
        self.runs = {}
        self.column_edges = set()
        self._columns = {}

    def take(self, event):
        inputs, outputs = event["inputs"], event["outputs"]
        if not all(re.fullmatch(r"[\w:;=/.@+-]+", d["namespace"], re.ASCII) for d in inputs):
            return 400
        run = event.get("run")
        if run:
            state = "RUNNING" if event["eventType"] == "START" else event["eventType"]
            if parent := _facet(run, "parent"):  # an unknown one takes the state of its child
                self.runs.setdefault(parent["run"]["runId"], (parent["job"]["name"], state))
            self.runs[run["runId"]] = event["job"]["name"], state
        read = {self._dataset(dataset) for dataset in inputs}
        for dataset in inputs:  # a read adds to the current version's fields
            self._columns.setdefault(self._dataset(dataset), set()).update(_listed(dataset))
        for output in outputs:
            self._dataset(output)
            listed = _listed(output)
            # Fields are looked up through the run's inputs, so a job event finds none.
            for source, (*_, name) in stated_edges({"outputs": [output]}) if run else ():
                origin = self.aliases.get(source[:2])
                if name in listed and origin in read and source[2] in self._columns[origin]:
                    self.column_edges.add((source, (*_identity(output), name)))
        for output in outputs if event["eventType"] == "COMPLETE" else ():
            self._columns[self._dataset(output)] = _listed(output)
        return 201

    def _dataset(self, dataset):
        """Only its own name is looked up, and a symlink that is taken is passed over."""
        found = self.aliases.setdefault(_identity(dataset), _identity(dataset))
        for link in (_facet(dataset, "symlinks") or {}).get("identifiers", ()):
            self.aliases.setdefault(_identity(link), found)
        return found


def _listed(dataset):
    return {field["name"] for field in (_facet(dataset, "schema") or {}).get("fields", ())}


class DataHub:
    """DataHub's endpoint, with the stricter rule wherever its revisions differ.

    LineageApiImpl.java at 0582bc9; OpenLineageToDataHub.java at 00673b6, and before that revision
    allowed any producer and a field without a type; DatahubJob.java at 0a3c276.
    """

    PATH = "/openapi/openlineage/api/v1/lineage"

    def __init__(self):
        #: For each job's URN: its inputs, its outputs, and (source, target) of its columns.
        self.jobs = {}
        #: For each dataset's URN, (name, type) of its fields. A new schema replaces the last.
        self.schemas = {}
        self._aliases = {}

    def take(self, event):
        if "run" not in event:
            return 500
        engine = (_facet(event["run"], "processing_engine") or {}).get("name")
        platform = engine.lower() if engine else _orchestrator(event["producer"])
        parent = _facet(event["run"], "parent")
        datasets = [*event["inputs"], *event["outputs"]]
        schemas = [(d, _facet(d, "schema")["fields"]) for d in datasets if _facet(d, "schema")]
        if (
            not platform
            or (parent and not _orchestrator(parent["_producer"]))
            or any("type" not in field for _, fields in schemas for field in fields)
        ):
            return 500
        inputs, outputs = ([self._urn(d) for d in event[side]] for side in ("inputs", "outputs"))
        for dataset, fields in schemas:
            self.schemas[self._urn(dataset)] = [(field["name"], field["type"]) for field in fields]
        columns = {tuple(self._field(*end) for end in edge) for edge in stated_edges(event)}
        namespace, name = _identity(event["job"])
        flow = f"urn:li:dataFlow:({platform},{name.partition('.')[0]},{namespace})"
        self.jobs[f"urn:li:dataJob:({flow},{name})"] = inputs, outputs, sorted(columns)
        return 200

    def _field(self, namespace, name, column):
        return f"urn:li:schemaField:({self._urn({'namespace': namespace, 'name': name})},{column})"

    def _urn(self, dataset):
        own = _dataset_urn(*_identity(dataset))
        for link in (_facet(dataset, "symlinks") or {}).get("identifiers", ()):
            if link["type"] == "TABLE":
                platform = "glue" if link["namespace"].startswith("arn:aws:glue:") else "hive"
                name = link["name"].removeprefix("table/").replace("/", ".")
                self._aliases[own] = _dataset_urn(platform, name)
        return self._aliases.get(own, own)


def _orchestrator(producer):
    match = re.fullmatch(r"https://github.com/OpenLineage/OpenLineage/.*/(.*)", producer)
    return match and match[1]


def _dataset_urn(namespace, name):
    platform, _, place = namespace.partition("://")
    if platform in ("s3", "gs", "hdfs"):
        name = f"{place}/{name.lstrip('/')}"
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},PROD)"
