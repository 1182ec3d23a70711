"""The one place where datasets get their names."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from spark_lineage.model import hadoop, symbols
from spark_lineage.model.dataset import Dataset, Kind, join_name, split_name
from spark_lineage.model.jdbc import parse_jdbc_url
from spark_lineage.model.paths import Uri, date_pattern, fold
from spark_lineage.model.secrets import without_credentials

DEFAULT_DATABASE = "default"
_SESSION_CATALOGS = ("spark_catalog", "hive")
_SAME_STORE = {"s3a": "s3", "s3n": "s3", "abfs": "abfss", "wasb": "wasbs"}
_NAMENODE_PORT = 8020
#: The options by which connectors name their data, in order of preference.
CONNECTOR_NAMES = (
    ("sfdatabase", "sfschema", "dbtable"),
    ("project", "dataset", "keyspace", "database", "table", "collection"),
    ("spark.mongodb.database", "spark.mongodb.collection"),
    ("es.resource", "resource"),
    ("path",),
)


@dataclass(frozen=True)
class NamingRules:
    """The naming settings. `settings.naming` says what each one means."""

    namespace: str = "primary"
    default_fs: str | None = None
    name_services: Mapping[str, Sequence[str]] = field(default_factory=dict)
    mounts: Mapping[str, str] = field(default_factory=dict)
    catalog_aliases: Mapping[str, str] = field(default_factory=dict)
    dated_folders: Sequence[str] = ()
    dated_tables: Sequence[str] = ()

    def with_hadoop(self, properties: Mapping[str, str]) -> NamingRules:
        """Add what a Hadoop configuration says. The user's own rules win."""
        return replace(
            self,
            default_fs=self.default_fs or hadoop.default_fs(properties),
            name_services={**hadoop.name_services(properties), **self.name_services},
            mounts={**hadoop.viewfs_mounts(properties), **self.mounts},
        )


class Resolver:
    """Gives every spelling of one dataset the same name.

    >>> Resolver().path("s3a://lake/raw/fx/day=2031-09-01/*.csv").name
    's3://lake/raw/fx'
    >>> Resolver().table(["spark_catalog", "Sales", "Orders"]).name
    'sales.orders'
    """

    def __init__(self, rules: NamingRules | None = None) -> None:
        self.rules = rules = rules or NamingRules()
        self._default_fs = _file_system(rules.default_fs or "local")
        self._catalogs = dict.fromkeys(_SESSION_CATALOGS, "") | {
            alias.lower(): "" if name.lower() in _SESSION_CATALOGS else name.lower()
            for alias, name in rules.catalog_aliases.items()
        }
        self._services = {service.lower(): service for service in rules.name_services}
        if self._default_fs.scheme == "hdfs":
            # With and without the default port, it is one NameNode.
            authority = self._default_fs.authority.lower()
            self._services.setdefault(
                _with_port(authority), self._services.get(authority, authority)
            )
        for service, addresses in rules.name_services.items():
            self._services.update({_with_port(address.lower()): service for address in addresses})
        mounts = [
            (self._canonical(self.qualify(a)), self.qualify(b)) for a, b in rules.mounts.items()
        ]
        self._mounts = sorted(mounts, key=lambda mount: -len(mount[0].segments))
        folders = [pattern.strip("/") for pattern in rules.dated_folders]
        self._dated_folders = sorted(
            ((pattern.count("/") + 1, re.compile(date_pattern(pattern))) for pattern in folders),
            key=lambda dated: -dated[0],
        )
        self._dated_tables = [_dated_table(pattern) for pattern in rules.dated_tables]

    def table(
        self,
        parts: Sequence[str],
        database: str = DEFAULT_DATABASE,
        catalog: str | None = None,
        *,
        file: str | None = None,
    ) -> Dataset:
        """A table or a view. `database` and `catalog` are the current ones.

        A name that is nothing but a symbol belongs to `file`.
        """
        names = [_lowered(part) for part in parts]
        if len(names) == 1 and symbols.is_mark(names[0]):
            return self._symbol("table", names[0], file)
        if len(names) == 1:
            names.insert(0, _lowered(database))
        if len(names) == 2 and catalog:
            names.insert(0, _lowered(catalog))
        if len(names) > 2:
            alias = self._catalogs.get(names[0], names[0])
            names[:1] = [alias] if alias else []
        for pattern in self._dated_tables:
            if match := pattern.fullmatch(names[-1]):
                names[-1] = match[1]
                break
        return _named("table", self.rules.namespace, join_name(names), tuple(names))

    def path(
        self,
        text: str,
        *,
        working_dir: str | None = None,
        globs: bool = True,
        folded: bool = True,
        file: str | None = None,
    ) -> Dataset:
        """A file or a folder.

        `globs=False` is for a path known to exist as it is spelt, such as the target of a write.
        `folded=False` keeps partition and dated folders too.
        """
        text = symbols.marked(text)
        if text.startswith(symbols.OPENING):
            return self._beneath_symbol(text, file, globs=globs, folded=folded)
        written = self._mounted(self.qualify(text, working_dir))
        if folded:
            written = written._replace(
                segments=fold(written.segments, self._dated_folders, globs=globs)
            )
        uri = self._canonical(written)
        namespace = f"{uri.scheme}://{uri.authority}" if uri.authority else uri.scheme
        if uri.scheme == "hdfs":
            written = uri._replace(authority=self._in_its_own_case(uri.authority, written))
        spelling = str(written) if written != uri else None
        return _named("path", namespace, str(uri), uri.segments, spelling)

    def _in_its_own_case(self, authority: str, written: Uri) -> str:
        """A name service or a NameNode. Names are in lower case unless Hadoop's files list it."""
        if authority in self.rules.name_services:
            return authority
        spelt = (self._default_fs.authority, written.authority)
        return next((text for text in spelt if text.lower() == authority), authority)

    def _beneath_symbol(self, text: str, file: str | None, *, globs: bool, folded: bool) -> Dataset:
        """The symbol may hold the file system, so none is filled in."""
        scheme, separator, rest = without_credentials(text).partition("://")
        root, _, below = (rest if separator else text).partition("/")
        root = f"{scheme}://{root}" if separator else root
        segments = Uri("", "", (), absolute=False).joined(below.split("/")).segments
        if folded:
            segments = fold(segments, self._dated_folders, globs=globs)
        if not segments and symbols.is_mark(root):
            return self._symbol("path", root, file)
        return _named("path", root, "/".join((root, *segments)), segments)

    def _symbol(self, kind: Kind, mark: str, file: str | None) -> Dataset:
        namespace = self.rules.namespace if file is None else f"script:{file}"
        return _named(kind, namespace, mark, (mark,))

    def qualify(self, text: str, working_dir: str | None = None) -> Uri:
        """A path with its file system filled in, and nothing else changed."""
        uri = Uri.parse(text)
        if not uri.absolute and working_dir is not None:
            return self.qualify(working_dir).joined(uri.segments)
        default = self._default_fs
        if uri.authority or uri.scheme not in ("", default.scheme):
            return uri._replace(scheme=uri.scheme or default.scheme)
        if not uri.absolute and default.scheme != "file":
            # Hadoop starts from the user's home folder, and the text does not say whose.
            return Uri(default.scheme, default.authority, ("~", *uri.segments))
        return uri._replace(scheme=default.scheme, authority=default.authority)

    def jdbc(self, url: str, parts: Sequence[str]) -> Dataset:
        """A table on a database server. `parts` keeps the job's letter case."""
        server = parse_jdbc_url(url)
        # In MySQL a schema is a database, so a name of two parts is already complete.
        complete = 2 if server.scheme in ("mysql", "mariadb") else 3
        parts = [symbols.marked(part) for part in parts]
        if server.database and len(parts) < complete:
            parts = (server.database, *parts)
        name = f"{server.namespace}/{join_name(parts).lower()}"
        return _named("jdbc", server.namespace, name, tuple(parts))

    def topic(self, bootstrap_servers: str, topic: str) -> Dataset:
        """A Kafka topic. As in OpenLineage, the first server stands for the cluster."""
        first = without_credentials(bootstrap_servers.strip()).split(",")[0]
        server = first.strip().rpartition("://")[2].rpartition("@")[2].lower()
        return _named("topic", f"kafka://{server}", f"kafka://{server}/{topic}", (topic,))

    def hbase(self, table: str) -> Dataset:
        """An HBase table, as "table" or "namespace:table"."""
        space, _, name = table.rpartition(":")
        parts = (space or "default", name)
        cluster = self.rules.namespace
        return _named("hbase", cluster, f"hbase://{cluster}/{':'.join(parts)}", parts)

    def external(self, category: str, name: str, namespace: str | None = None) -> Dataset:
        """Anything else: a dashboard, a Kudu table, a connector's collection."""
        namespace, name = namespace and without_credentials(namespace), without_credentials(name)
        uri = f"{namespace.rstrip('/')}/{name.lstrip('/')}" if namespace else f"{category}://{name}"
        if namespace and ":" not in namespace:
            uri = f"{namespace}://{name}"
        return replace(_named("external", namespace or category, uri, (name,)), category=category)

    def connector(self, category: str, options: Mapping[str, str]) -> Dataset | None:
        """What the options of one of Spark's connectors name, if anything."""
        for keys in CONNECTOR_NAMES:
            if names := [options[key] for key in keys if key in options]:
                return self.external(category, ".".join(names).lower())
        return None

    def named(self, text: str) -> Dataset:
        """The table, path, topic or HBase table that a person means by `text`."""
        scheme, separator, rest = without_credentials(text).partition("://")
        place, _, name = rest.partition("/")
        if separator and scheme == "kafka":
            return self.topic(place, name)
        if separator and scheme == "hbase":
            return self.hbase(name or place)
        text = symbols.marked(text)
        is_beneath_symbol = text.startswith(symbols.OPENING) and "/" in text
        if separator or is_beneath_symbol or text.startswith(("/", "file:", "dbfs:")):
            return self.path(text)
        return self.table(split_name(text))

    def _mounted(self, uri: Uri) -> Uri:
        for _ in self._mounts:  # a mount may lead into another, but not for ever
            canonical = self._canonical(uri)
            mount = next((mount for mount in self._mounts if mount[0].covers(canonical)), None)
            if mount is None:
                break
            point, target = mount
            uri = target.joined(canonical.segments[len(point.segments) :])
            if point.covers(self._canonical(target)):
                break
        return uri

    def _canonical(self, uri: Uri) -> Uri:
        scheme, authority = _SAME_STORE.get(uri.scheme, uri.scheme), uri.authority.lower()
        if scheme == "hdfs" and authority:
            service = self._services.get(authority) or self._services.get(_with_port(authority))
            authority = service or authority
        elif scheme == "file" and authority == "localhost":
            authority = ""
        elif scheme == "o3fs" and authority.count(".") >= 2:
            bucket, volume, manager = authority.split(".", 2)
            return Uri("ofs", manager, (volume, bucket, *uri.segments))
        return uri._replace(scheme=scheme, authority=authority)


def in_metastore(table: Dataset, catalogs: Collection[str] = ()) -> Dataset:
    """A table as the Hive metastore lists it, if it is there under another catalog's name.

    Its spelling says that it is, or its catalog is among `catalogs`. Any other dataset stays.

    >>> in_metastore(Resolver().table(["ice", "sales", "orders"]), ["ice"]).name
    'sales.orders'
    """
    if table.kind != "table" or len(table.parts) != 3:
        return table
    name = join_name(table.parts[1:])
    if table.parts[0] not in catalogs and table.spelling != name:
        return table
    return replace(table, name=name, parts=table.parts[1:], spelling=None)


def _lowered(name: str) -> str:
    """A symbol keeps its letter case."""
    return symbols.marked(name).lower()


def _named(
    kind: Kind, namespace: str, name: str, parts: tuple[str, ...], spelling: str | None = None
) -> Dataset:
    if symbols.OPENING not in name:
        return Dataset(kind=kind, namespace=namespace, name=name, parts=parts, spelling=spelling)
    shown = symbols.shown
    return Dataset(
        kind=kind,
        namespace=shown(namespace),
        name=shown(name),
        parts=tuple(map(shown, parts)),
        spelling=spelling and shown(spelling),
    )


def _file_system(name: str) -> Uri:
    """Hadoop also takes "local", and a NameNode without a scheme."""
    if name == "local":
        return Uri.parse("file:///")
    return Uri.parse(name if "/" in name else f"hdfs://{name}")


def _with_port(authority: str) -> str:
    return authority if re.search(r":\d+$", authority) else f"{authority}:{_NAMENODE_PORT}"


def _dated_table(pattern: str) -> re.Pattern[str]:
    """Group 1 is the name without its date: "_%Y%m%d" fits any table, "events_%Y%m%d" one."""
    prefix = pattern.partition("%")[0]
    stem = prefix.rstrip("_-")
    date = date_pattern(pattern[len(stem) :])
    return re.compile(f"({re.escape(stem) if stem else '.+?'}){date}", re.IGNORECASE)
