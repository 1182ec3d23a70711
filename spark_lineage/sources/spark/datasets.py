"""Finds which datasets Spark's tables, relations and sinks stand for. The resolver names them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from spark_lineage.model import Dataset, Field, Resolver, join_name, split_name
from spark_lineage.sources.spark.connectors import (
    added_columns,
    format_of,
    holder_of,
    jdbc_query,
    options_of,
    table_format_of,
)
from spark_lineage.sources.spark.snapshot import Json, Node, Shape

__all__ = ["PYTHON_SOURCE", "Datasets", "is_metadata", "jdbc_query", "options_of", "schema_of"]

PYTHON_SOURCE = "python"
_GLOB = re.compile(r"[*?\[{]")
_IS_PATH = re.compile(r"/|\w+:/")
_QUOTED_PART = re.compile(r'"([^"]*)"|\[([^\]]*)\]|`([^`]*)`|([^.\s]+)')
_FILE_FORMATS = ("avro", "csv", "json", "orc", "parquet", "text", "xml")


def schema_of(
    columns: Sequence[Sequence[Any]], shapes: Sequence[Shape] = (), partitions: Sequence[str] = ()
) -> tuple[Field, ...]:
    """From each column's name, type and perhaps comment."""
    keys = {name.lower() for name in partitions}
    return tuple(
        Field(
            column[0].lower(),
            column[1],
            column[2] if len(column) > 2 else None,
            partition=column[0].lower() in keys,
            fields=_nested(shapes[position]) if shapes else (),
        )
        for position, column in enumerate(columns)
        if not is_metadata(column)
    )


def is_metadata(column: Sequence[Any]) -> bool:
    """Whether Spark supplies it, like _metadata, so that no dataset has it."""
    return column[-1] is True


def _nested(shape: Shape) -> tuple[Field, ...]:
    return tuple(
        Field(f[0].lower(), f[1], f[-1] if isinstance(f[-1], str) else None, fields=_nested(f[2]))
        for f in shape or ()
    )


class Datasets:
    def __init__(self, resolver: Resolver, metastore: str | None, directory: str | None) -> None:
        self.resolver = resolver
        self._metastore = metastore
        self._directory = directory
        #: Those of the session whose plan is being read.
        self.metastore_catalogs: frozenset[str] = frozenset()
        # A plan names the same few folders many times.
        self.path = lru_cache(maxsize=256)(self._path)

    def named(self, parts: Sequence[str]) -> Dataset:
        if _IS_PATH.match(parts[-1]):  # delta.`/lake/orders`
            return self.path(parts[-1])
        table = self.resolver.table(parts)
        if len(table.parts) == 3 and parts[0].lower() in self.metastore_catalogs:
            return replace(table, spelling=join_name(table.parts[1:]))
        return replace(table, metastore=self._metastore) if len(table.parts) == 2 else table

    def _path(self, text: str, *, globs: bool = False, local: bool = False) -> Dataset:
        on_disk = local or self.resolver.qualify("/").scheme == "file"
        if local and not re.match(r"\w+:/", text):
            text = "file:" + (text if text.startswith("/") else f"{self._directory or ''}/{text}")
        directory = self._directory if on_disk else None
        return self.resolver.path(text, working_dir=directory, globs=globs)

    def location(self, text: str | None) -> Dataset | None:
        return self.path(text) if text else None

    def table(self, table: Json) -> Dataset:
        """From a CatalogTable."""
        dataset = self.named(table["identifier"])
        if dataset.kind != "table":
            return dataset
        return replace(
            dataset,
            category=table["type"].lower(),
            format=table.get("provider", "").lower() or None,
            location=self.location(table.get("storage", {}).get("locationUri")),
            schema=schema_of(table.get("schema", ()), (), table.get("partitionColumnNames", ())),
        )

    def of_node(self, node: Node) -> list[Dataset]:
        """What a relation, or a name that Spark has resolved, stands for; with its schema."""
        found = self._find(node)
        if not node.get("columns") or node.kind == "ResolvedIdentifier":
            return found
        table = node.get("catalogTable") or node.get("tableMeta") or {}
        shapes = [node.snapshot.shape(attribute) for attribute in node["out"]]
        schema = schema_of(node["columns"], shapes, table.get("partitionColumnNames", ()))
        added, holder = added_columns(node), holder_of(node)[0]
        # A catalog must not take the columns of another state, or of a file list, for today's.
        is_current = not any(map(holder.get, ("past", "branch", "system")))
        schema = tuple(field for field in schema if is_current and field.name not in added)
        return [replace(dataset, schema=schema) for dataset in found]

    def relations(self, root: Node) -> list[tuple[Dataset, Json]]:
        """Each relation of a table format in or beneath a node: its table, and its holder."""
        leaves = [node for node in _beneath(root) if node.get("out") and not node["children"]]
        held = [(node, holder_of(node)[0]) for node in leaves]
        return [
            (dataset, holder)
            for node, holder in held
            if table_format_of(holder)
            for dataset in self._find(node)
        ]

    def _find(self, node: Node) -> list[Dataset]:
        if "plan" in node.get("relation", ()):  # a scan of a relation
            return self._find(node.plan("relation"))
        holder, options = holder_of(node)
        table = node.get("catalogTable") or node.get("tableMeta") or holder.get("v1Table")
        if holder.get("@") == "DataSource":
            table = holder.get("catalogTable")
        stored = self.of_connector(holder, options, streaming=node.get("isStreaming", False))
        if table:
            dataset = self.table(table)
            elsewhere = len(stored) == 1 and stored[0].kind != "path"
            return [replace(dataset, location=stored[0]) if elsewhere else dataset]
        if node.get("identifier"):
            parts = [node.get("catalog", "spark_catalog"), *node["identifier"]]
            stored_as = table_format_of(holder)
            dataset = self.named(stored_as.table_name(parts, holder) if stored_as else parts)
            if dataset.kind == "table":
                known = holder.get("catalogTable")
                return [
                    replace(
                        dataset,
                        category=known["type"].lower() if known else None,
                        format=format_of(holder),
                        location=stored[0] if len(stored) == 1 else None,
                    )
                ]
            return stored or [dataset]
        if not stored and holder.get("@") == "PythonTable":  # its code alone knows what it reads
            return [self.resolver.external(PYTHON_SOURCE, holder["shortName"].lower())]
        return stored

    def of_connector(self, holder: Json, options: Json, streaming: bool = False) -> list[Dataset]:
        """From a connector's own object. Empty if that does not say where the data is."""
        if servers := options.get("kafka.bootstrap.servers") or options.get("bootstrap.servers"):
            return [self.resolver.topic(servers, topic) for topic in _topics(holder, options)]
        if options.get("url", "").lower().startswith("jdbc:"):
            if jdbc_query(options) or not (name := options.get("dbtable")):
                return []
            parts = ["".join(groups) for groups in _QUOTED_PART.findall(name)]
            return [self.resolver.jdbc(options["url"], holder.get("ident") or parts)]
        if hbase := options.get("hbase.table") or options.get("hbase.table.name"):
            return [self.resolver.hbase(hbase)]
        if paths := self._paths(holder, options, streaming):
            return list(dict.fromkeys(replace(path, format=format_of(holder)) for path in paths))
        named = self.resolver.connector(format_of(holder) or "connector", options)
        return [named] if named and not jdbc_query(options) else []

    def _paths(self, holder: Json, options: Json, streaming: bool) -> list[Dataset]:
        written, stored_as = options.get("path"), table_format_of(holder)
        if stored_as and (folder := stored_as.folder(holder)):
            return [self.path(folder)]
        if written and not _IS_PATH.match(written) and not _reads_files(holder):
            return []  # load("dataset.table") gives any connector its argument as a path
        if written and _GLOB.search(written):
            return [self.path(written, globs=True)]
        if "basepath" in options:
            return [self.path(options["basepath"])]
        found = holder.get("location")
        if streaming and holder.get("@") == "HadoopFsRelation" and not stored_as:
            # A micro-batch lists its own files, and the next will list others.
            return [self.path(file.rpartition("/")[0]) for file in found or ()]
        if found := found or holder.get("path"):
            return [self.path(path) for path in ([found] if isinstance(found, str) else found)]
        given = holder.get("paths") or ([written] if written else [])
        return [self.path(path, globs=True) for path in given]

    def of_scan_label(self, label: str) -> Dataset:
        return self.named(split_name(label))

    def of_data_file(self, file: str) -> Dataset:
        """A file that a job wrote stands for its folder; any other, for itself."""
        folder, _, name = file.rpartition("/")
        return self.path(folder if name.startswith("part-") else file)


def _beneath(root: Node) -> list[Node]:
    found, waiting = {}, [root]
    while waiting:
        node = waiting.pop()
        if node.place not in found:
            found[node.place] = node
            waiting += node.plans()
    return list(found.values())


def _topics(holder: Json, options: Json) -> list[str]:
    if "assign" in options:
        return list(json.loads(options["assign"]))
    names = options.get("subscribe") or options.get("topic") or holder.get("topic") or ""
    return [name.strip() for name in names.split(",") if name.strip()]


def _reads_files(holder: Json) -> bool:
    if stored_as := table_format_of(holder):
        return stored_as.loads_only_paths
    return holder.get("files", False) or format_of(holder) in _FILE_FORMATS
