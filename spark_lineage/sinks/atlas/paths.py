"""Paths, named as Atlas's own `AtlasPathExtractorUtil` names them."""

from __future__ import annotations

from collections.abc import Callable

from spark_lineage.model import Dataset
from spark_lineage.model.paths import Uri
from spark_lineage.sinks.atlas import typedefs
from spark_lineage.sinks.atlas.entity import Claim, Entity, Parent
from spark_lineage.sinks.atlas.options import AtlasOptions


def path_entity(dataset: Dataset, options: AtlasOptions) -> Entity:
    """The path's own entity. Its parents hang from it."""
    uri = Uri.parse(dataset.spelling or dataset.name)
    store = _STORES.get(uri.scheme) if uri.authority else None
    return (store or _other)(uri, options)


def _hadoop_spelling(uri: Uri) -> str:
    if not uri.absolute:
        return str(uri)
    scheme = f"{uri.scheme}:" if uri.scheme else ""
    return scheme + (f"//{uri.authority}" if uri.authority else "") + _path(uri.segments)


def _path(segments: tuple[str, ...]) -> str:
    return "/" + "/".join(segments)


def _folder(segments: tuple[str, ...]) -> str:
    return "".join(f"/{segment}" for segment in segments) + "/"


def _prefixes(segments: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [segments[:length] for length in range(1, len(segments) + 1)]


def _other(uri: Uri, options: AtlasOptions) -> Entity:
    path, name = _hadoop_spelling(uri), _path(uri.segments)
    if options.lowercase_paths and uri.scheme == "hdfs":
        path, name = path.lower(), name.lower()
    qualified = f"{path}@{options.namespace}" if path.startswith("hdfs://") else path.lower()
    return Entity("hdfs_path", qualified, name, {"path": path, "clusterName": options.namespace})


def _hdfs(uri: Uri, options: AtlasOptions) -> Entity:
    if not options.own_types:
        return _other(uri, options)
    name_node = Entity(
        typedefs.NAME_NODE, f"hdfs://{uri.authority}@{options.namespace}", uri.authority
    )
    parent = Parent("nameNode", typedefs.NAME_NODE_ROOT, name_node)
    for segments in ((), *_prefixes(uri.segments)):
        entity = _other(uri._replace(segments=segments), options)
        # A path that a hook made has no parent yet, so it is written even if it exists.
        entity.parent, entity.claim = parent, Claim.OWN
        parent = Parent("parentFolder", typedefs.FOLDER_CONTENTS, entity)
    return entity


def _s3(uri: Uri, options: AtlasOptions) -> Entity:
    bucket, suffix = uri.authority, f"@{options.namespace}"
    root = f"{uri.scheme}://{bucket}".lower()
    if not options.s3_v2:
        prefix = _path(uri.segments).lower()
        owner = Entity("aws_s3_bucket", root + suffix, bucket)
        parent = Parent("bucket", "aws_s3_bucket_aws_s3_pseudo_dirs", owner)
        qualified = root + prefix + suffix
        folder = Entity("aws_s3_pseudo_dir", qualified, prefix, {"objectPrefix": prefix}, parent)
        return _apart_from_other_buckets(folder, root, options)
    entity = Entity("aws_s3_v2_bucket", root + suffix, bucket)
    for segments in _prefixes(uri.segments):
        entity = Entity(
            "aws_s3_v2_directory",
            root + _folder(segments) + suffix,
            name=segments[-1],
            attributes={"objectPrefix": _folder(segments)},
            parent=Parent("container", "aws_s3_v2_container_contained", entity),
        )
        if options.is_2_1:
            _apart_from_other_buckets(entity, root, options)
    return entity


def _apart_from_other_buckets(folder: Entity, bucket: str, options: AtlasOptions) -> Entity:
    """For a type whose `objectPrefix` is unique.

    Atlas would take another bucket's folder of that prefix for this one, and rename it. So a folder
    that we create has the bucket in its prefix, and one that a hook may have made is only named.
    """
    folder.attributes["objectPrefix"] = bucket + folder.attributes["objectPrefix"]
    folder.claim = Claim.SHARED if options.whole_tables else Claim.REFERENCE
    return folder


def _adls(uri: Uri, options: AtlasOptions) -> Entity:
    container, _, host = uri.authority.partition("@")
    if not host:
        return _other(uri, options)
    account, suffix = host.partition(".")[0], f"@{options.namespace}"
    owner = Entity("adls_gen2_account", f"{uri.scheme}://{account}".lower() + suffix, account)
    root = f"{uri.scheme}://{container}@{account}".lower()
    parent = Parent("account", "adls_gen2_account_containers", owner)
    entity = Entity(
        "adls_gen2_container", root + suffix, name=container, attributes={}, parent=parent
    )
    for segments in _prefixes(uri.segments):
        parent = Parent("parent", "adls_gen2_parent_children", entity)
        qualified = root + (_folder if options.is_2_1 else _path)(segments) + suffix
        entity = Entity(
            "adls_gen2_directory", qualified, name=segments[-1], attributes={}, parent=parent
        )
    return entity


def _gcs(uri: Uri, options: AtlasOptions) -> Entity:
    if options.is_2_1:
        return _other(uri, options)
    root, suffix = f"gs://{uri.authority}".lower(), f"@{options.namespace}"
    entity = Entity("gcp_storage_bucket", root + suffix, uri.authority)
    for segments in _prefixes(uri.segments):
        entity = Entity(
            "gcp_storage_virtual_directory",
            root + _folder(segments) + suffix,
            name=segments[-1],
            attributes={"objectPrefix": _folder(segments[:-1])},
            parent=Parent("parent", "gcp_storage_parent_children", entity),
        )
    return entity


def _ozone(uri: Uri, options: AtlasOptions) -> Entity:
    if uri.scheme == "ofs":
        place = uri.segments[:2]
        keys = _prefixes(uri.segments)[2:]
    else:
        place = tuple(reversed(uri.authority.split(".")[:2]))
        keys = _prefixes(uri.segments)
    if not place:
        return _other(uri, options)
    suffix = f"@{options.namespace}"
    entity = Entity("ozone_volume", f"{uri.scheme}://{place[0]}{suffix}", place[0])
    if len(place) == 2:
        parent = Parent("volume", "ozone_volume_buckets", entity)
        qualified = f"{uri.scheme}://{'.'.join(place)}{suffix}"
        entity = Entity("ozone_bucket", qualified, name=place[1], attributes={}, parent=parent)
    for segments in keys:
        parent = Parent("parent", "ozone_parent_children", entity)
        qualified = _hadoop_spelling(uri._replace(segments=segments)) + suffix
        entity = Entity("ozone_key", qualified, name=segments[-1], attributes={}, parent=parent)
    return entity


_STORES: dict[str, Callable[[Uri, AtlasOptions], Entity]] = {
    "hdfs": _hdfs,
    "s3": _s3,
    "s3a": _s3,
    "abfs": _adls,
    "abfss": _adls,
    "gs": _gcs,
    "ofs": _ozone,
    "o3fs": _ozone,
}
