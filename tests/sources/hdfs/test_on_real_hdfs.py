"""Against a real NameNode and Hadoop's own shell."""

import subprocess

import pytest

from tests.support.command import read_processes, spark_lineage
from tests.support.services import free_port

pytestmark = pytest.mark.slow


class Wrapper:
    def __init__(self, hdfs, local):
        self.hdfs, self.local = hdfs, local
        self.root = hdfs.folder().removeprefix(hdfs.uri)
        self.out = local / "out.jsonl"
        (local / "tree/full").mkdir(parents=True)
        for name in ("a.csv", "b c.csv", "full/a.csv"):
            (local / "tree" / name).write_text(name)
        hdfs.dfs("-put", local / "tree", self.root)

    def run(self, *arguments, status=0, env=None, **options):
        """What was recorded, with our folder written as @ and the local one as file:."""
        self.out.unlink(missing_ok=True)
        words = [word.replace("@", self.root) for word in arguments]
        env = {**self.hdfs.environment, **(env or {})}
        self.result = spark_lineage(
            "hdfs", "--to", self.out, *words, env=env, cwd=self.local, **options
        )
        assert self.result.returncode == status, self.result.stderr
        self.processes = read_processes(self.out)
        return [
            " ".join([p.operation, *map(self._short, p.inputs), "->", *map(self._short, p.outputs)])
            for p in self.processes
        ]

    def _short(self, dataset):
        return dataset.name.replace(self.hdfs.uri + self.root, "@").replace(f"//{self.local}/", "")


@pytest.fixture
def wrapper(hdfs, tmp_path):
    return Wrapper(hdfs, tmp_path)


def test_put(wrapper):
    assert wrapper.run("-copyFromLocal", "-f", "tree/a.csv", "tree/full", "@") == [
        "PUT file:tree/a.csv -> @/a.csv",
        "PUT file:tree/full -> @/full",
    ]
    assert (wrapper.result.stdout, wrapper.result.stderr) == ("", "")
    assert wrapper.run("dfs", "-put", "-", "@/piped", input="rows") == ["PUT -> @/piped"]
    assert [gap.reason for gap in wrapper.processes[0].gaps] == ["unknown_source"]
    assert wrapper.hdfs.dfs("-cat", f"{wrapper.root}/piped") == "rows"


def test_globs_and_a_destination_that_is_or_is_not_a_folder(wrapper):
    assert wrapper.run("-cp", "-f", "-p", "@/*.csv", "@/full/") == [
        "COPY @/a.csv -> @/full/a.csv",
        "COPY @/b c.csv -> @/full/b c.csv",
    ]
    assert wrapper.run("-mv", "@/full", "@/moved") == ["MOVE @/full -> @/moved"]


def test_relative_paths_and_a_configuration_known_only_to_hadoop(wrapper):
    home = ["-D", "dfs.user.home.dir.prefix=@"]
    wrapper.hdfs.dfs("-mkdir", "-p", f"{wrapper.root}/etl")
    wrapper.hdfs.dfs("-chown", "etl", f"{wrapper.root}/etl")
    env = {"HADOOP_CONF_DIR": "", "HADOOP_USER_NAME": "etl"}
    assert wrapper.run(*home, "-cp", "../a.csv", "mine", env=env) == ["COPY @/a.csv -> @/etl/mine"]
    assert wrapper.processes[0].run.user == "etl"


def test_only_the_part_that_succeeded_is_recorded(wrapper):
    assert wrapper.run("-cp", "@/a.csv", "@/absent", "@/b c.csv", "@/full", status=1) == [
        "COPY @/b c.csv -> @/full/b c.csv"
    ]
    assert wrapper.run("-rm", "@/full", "@/a.csv", status=1) == ["DELETE -> @/a.csv"]


def test_a_failure_records_nothing_and_looks_as_it_does_without_us(wrapper):
    assert wrapper.run("-mv", "@/a.csv", "@/full", status=1) == []
    command = [wrapper.hdfs.command, "dfs", "-mv", f"{wrapper.root}/a.csv", f"{wrapper.root}/full"]
    real = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (wrapper.result.stdout, wrapper.result.stderr) == (real.stdout, real.stderr)
    assert wrapper.run("-rm", "-f", "@/absent") == []


def test_other_commands_pass_through(wrapper):
    assert wrapper.run("-ls", "-h", "@") == []
    assert wrapper.result.stdout == wrapper.hdfs.dfs("-ls", "-h", wrapper.root)


def test_atlas_lists_and_a_recursive_delete_over_kafka(wrapper, kafka, validate_atlas):
    properties = wrapper.local / "atlas-application.properties"
    properties.write_text(
        f"atlas.hdfs.lineage.whitelist.paths=/none, {wrapper.root}\n"
        f"atlas.hdfs.lineage.blacklist.paths={wrapper.root}/a.csv\n"
    )
    topic = kafka.topic()
    options = [
        "--set",
        f"atlas.properties={properties}",
        "--set",
        "atlas.whole_tables=true",
        "--to",
        f"atlas+kafka://{kafka.bootstrap}/{topic}",
    ]
    assert wrapper.run(*options, "-rm", "-r", "@/a.csv", "@/full") == ["DELETE -> @/full"]
    folder = f"{wrapper.hdfs.uri}{wrapper.root}/full"
    assert sorted(validate_atlas(kafka.read(topic)).deleted) == [
        ("hdfs_path", f"{folder}/a.csv@primary"),
        ("hdfs_path", f"{folder}@primary"),
    ]


def test_a_destination_that_is_down_costs_neither_the_status_nor_the_lineage(wrapper):
    spool, later = wrapper.local / "spool", wrapper.local / "later.jsonl"
    down = f"openlineage+http://127.0.0.1:{free_port()}"
    options = ["--to", down, "--spool", str(spool), "--set", "delivery.patience=1s"]
    assert wrapper.run(*options, "-rm", "@/a.csv") == ["DELETE -> @/a.csv"]
    assert down in wrapper.result.stderr
    spark_lineage("flush", "--spool", spool, "--redirect", down, "--to", later)
    assert read_processes(later) == wrapper.processes
