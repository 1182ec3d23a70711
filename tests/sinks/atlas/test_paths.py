"""Our names for paths, against those that Atlas's hooks compute."""

import pytest

from spark_lineage.model import Process, Resolver
from spark_lineage.settings import Settings
from spark_lineage.sinks.atlas import messages

URIS = [
    "hdfs://nn:8020/Data/raw",
    "hdfs://ns1/Data/a b/ü%20",
    "hdfs://nn:8020/",
    "hdfs://NameService1/Data",
    "hdfs://NN.Corp:8020/Data",
    "s3://lake/Raw/fx",
    "s3a://lake/Raw/fx/",
    "s3a://lake/",
    "s3n://lake/Raw/fx",
    "abfs://box@acct.dfs.core.windows.net/Raw/fx",
    "abfss://box@acct.dfs.core.windows.net/Raw",
    "wasbs://box@acct.blob.core.windows.net/Raw",
    "gs://lake/Raw/fx",
    "gs://lake/",
    "ofs://om/vol/bkt/Raw/fx",
    "o3fs://bkt.vol.om/Raw/fx",
    "viewfs://cluster/Data",
    "file:///tmp/Data/x.csv",
]


def copy_to(uri, settings):
    source, target = Resolver().path("/source"), Resolver().path(uri)
    process = Process(
        id="1",
        job="j",
        engine="hdfs",
        operation="COPY",
        evidence="observed",
        inputs=(source,),
        outputs=(target,),
    )
    return messages(process, settings)


def described(entities):
    return {(e["typeName"], e["attributes"]["qualifiedName"]): e["attributes"] for e in entities}


@pytest.mark.parametrize("uri", URIS)
@pytest.mark.parametrize(("s3_model", "lowercase"), [("v2", False), ("v1", True)])
def test_a_path_and_its_parents_are_the_hive_hooks(
    validate_atlas, tmp_path, uri, s3_model, lowercase
):
    (tmp_path / "atlas-application.properties").write_text(
        f"atlas.hook.hive.aws_s3.atlas.model.version={s3_model}\n"
        f"atlas.hook.hive.hdfs_path.convert_to_lowercase={lowercase}\n"
    )
    settings = Settings({"atlas.properties": tmp_path, "atlas.whole_tables": True})
    received = validate_atlas(copy_to(uri, settings))
    # The Hive hook's BaseHiveEvent asks for lower case only on HDFS.
    own, chain = validate_atlas.path(uri, s3_model, lowercase and uri.startswith("hdfs://"))
    if own["typeName"] == "aws_s3_pseudo_dir":  # its prefix is unique, so ours has the bucket
        prefix = own["attributes"]["qualifiedName"].removesuffix("@primary")
        chain = [own if e["guid"] == own["guid"] else e for e in chain]
        own["attributes"]["objectPrefix"] = prefix

    assert described(received.entities()[1:-1]) == described(chain)
    [(_, outputs)] = received.processes().values()
    assert outputs == [own["attributes"]["qualifiedName"]]


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        # The hooks give the account here, which is no DataSet and would fail the message.
        ("abfss://box@acct.dfs.core.windows.net/", "abfss://box@acct@primary"),
        ("ofs://om/vol/bkt", "ofs://vol.bkt@primary"),
        ("ofs://om/vol", "ofs://vol@primary"),
        ("ofs://om/", "ofs://om/"),
    ],
)
def test_the_root_of_a_store_can_be_an_output(validate_atlas, uri, name):
    [(_, outputs)] = validate_atlas(copy_to(uri, Settings())).processes().values()
    assert outputs == [name]


def test_own_types_link_each_folder_up_to_the_name_node(validate_atlas):
    received = validate_atlas(copy_to("hdfs://ns1/data/raw", Settings({"atlas.own_types": True})))
    by_guid = {entity["guid"]: entity for entity in received.entities()}
    entity, chain = received.entities("hdfs_path")[-1], []
    while entity:
        chain.append(entity["attributes"]["qualifiedName"])
        links = list((entity.get("relationshipAttributes") or {}).values())
        entity = by_guid[links[0]["guid"]] if links else None
    assert chain == [
        "hdfs://ns1/data/raw@primary",
        "hdfs://ns1/data@primary",
        "hdfs://ns1/@primary",
        "hdfs://ns1@primary",
    ]
