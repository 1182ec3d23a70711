"""Atlas's own Hive hooks (hive-bridge 2.1.0), in the Hive 3.1 that they were built for.

They write to the real Atlas through Kafka. The metastore is embedded, and no port is opened.
"""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.atlas_server import java_8, web_application
from tests.support.hdfs import write_site_file
from tests.support.maven import jars
from tests.support.services import QUICK_JVM

NAME_SERVICE = "NameService1"
_HOOKS = "org.apache.atlas.hive.hook"


def _hdfs_site(hdfs):
    """An hdfs-site.xml by which a client knows this NameNode as `NAME_SERVICE`."""
    return {
        "dfs.replication": 1,
        "dfs.nameservices": NAME_SERVICE,
        f"dfs.ha.namenodes.{NAME_SERVICE}": "nn1",
        f"dfs.namenode.rpc-address.{NAME_SERVICE}.nn1": hdfs.uri.removeprefix("hdfs://"),
        f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
    }


def _hive_site(folder):
    return {
        "hive.exec.post.hooks": f"{_HOOKS}.HiveHook",
        "hive.metastore.event.listeners": f"{_HOOKS}.HiveMetastoreHookImpl",
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": f"hdfs://{NAME_SERVICE}/warehouse",
        "iceberg.engine.hive.lock-enabled": "false",
        "hive.execution.engine": "mr",
        "hive.exec.scratchdir": (folder / "scratch").as_uri(),
        "hive.exec.local.scratchdir": folder / "local",
        "hive.downloaded.resources.dir": folder / "resources",
    }


class HookedHive:
    def __init__(self, folder, java, atlas):
        #: Hadoop's files, in which the NameNode is `NAME_SERVICE`.
        self.conf = folder / "conf"
        self._folder, self._java, self._atlas = folder, java, atlas

    def run(self, *requests):
        """Returns when Atlas has read what the hooks sent."""
        for request in requests:
            answer = self._ask(request)
            assert answer == "ok", answer + (self._folder / "stderr").read_text()[-4000:]
        self._atlas.catch_up()

    def path(self, uri):
        """The type and the qualified name that the hooks give a path."""
        return tuple(self._ask(f"path {uri}").split(" ", 1))

    def _ask(self, request):
        print(request, file=self._java.stdin, flush=True)
        return self._java.stdout.readline().strip()


@contextlib.contextmanager
def running_hooked_hive(folder, atlas, hdfs):
    conf = folder / "conf"
    write_site_file(conf / "hive-site.xml", _hive_site(folder))
    write_site_file(conf / "core-site.xml", {"fs.defaultFS": f"hdfs://{NAME_SERVICE}"})
    write_site_file(conf / "hdfs-site.xml", _hdfs_site(hdfs))
    (conf / "atlas-application.properties").write_text(
        f"atlas.kafka.bootstrap.servers={atlas.bootstrap}\n"
        f"atlas.notification.hook.topic.name={atlas.topic}\n"
        "atlas.notification.hook.asynchronous=false\n"
    )
    (conf / "log4j.properties").write_text((atlas.log.parent / "conf/log4j.properties").read_text())
    listed = Path(__file__).with_name("hooked_hive_jars.txt").read_text().split()
    # The hook's own libraries, and Hadoop's, are those of Atlas's war.
    libraries = [*jars(*listed, transitive=False), web_application() / "WEB-INF/lib/*"]
    classpath = ["-cp", os.pathsep.join(map(str, [conf, *libraries]))]
    source = Path(__file__).with_name("HookedHive.java")
    javac = [java_8().with_name("javac"), "-proc:none", "-nowarn", *classpath, "-d", conf, source]
    subprocess.run(javac, check=True)
    command = [java_8(), *QUICK_JVM, "-Xmx1g", f"-Djava.io.tmpdir={folder}", *classpath]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        (folder / "stderr").open("w") as errors,
        subprocess.Popen([*command, "HookedHive"], cwd=folder, stderr=errors, **pipes) as java,
    ):
        try:
            yield HookedHive(folder, java, atlas)
        finally:
            java.kill()


@pytest.fixture(scope="session")
def hooked_hive(tmp_path_factory, atlas_server, hdfs):
    with running_hooked_hive(tmp_path_factory.mktemp("hooked-hive"), atlas_server, hdfs) as hive:
        yield hive
