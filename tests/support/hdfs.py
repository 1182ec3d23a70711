"""A real HDFS on loopback, with `hdfs` and `hadoop` commands for it."""

import contextlib
import os
import shlex
import subprocess
import uuid
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from tests.support.maven import jars
from tests.support.services import QUICK_JVM, free_port, wait_until

# Stands in for Hadoop's launcher scripts, which Maven Central lacks. The shell is Hadoop's own.
_LAUNCHER = """#!/bin/sh
classpath="${{HADOOP_CONF_DIR:-{conf}}}":{jars}
case "$1" in
  classpath) echo "$classpath" ;;
  dfs|fs) shift; exec java {options} -cp "$classpath" org.apache.hadoop.fs.FsShell "$@" ;;
  *) echo "$1 is not available in tests" >&2; exit 1 ;;
esac
"""


def hadoop_jars():
    return jars(
        "org.apache.hadoop:hadoop-client-minicluster:3.5.0",
        "org.junit.jupiter:junit-jupiter-api:5.13.3",
        "org.mockito:mockito-core:4.11.0",
        "org.bouncycastle:bcpkix-jdk18on:1.78.1",
        "javax.xml.bind:jaxb-api:2.3.1",
        "ch.qos.reload4j:reload4j:1.2.22",
        "org.slf4j:slf4j-simple:1.7.36",
    )


def write_site_file(file, properties):
    entries = "".join(
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in properties.items()
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"<configuration>\n{entries}</configuration>\n")


@contextlib.contextmanager
def mini_hadoop(kind, folder, conf):
    """Runs "hdfs" or "yarn" as the files in `conf` describe it."""
    classpath = os.pathsep.join(map(str, [conf, *hadoop_jars()]))
    command = ["java", *QUICK_JVM, "-Xmx1g", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    command += ["-cp", classpath, Path(__file__).with_name("MiniHadoop.java"), kind, folder]
    log = folder / f"{kind}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output
        ) as server,
    ):
        try:
            ready = folder / "ready"
            wait_until(lambda: ready.exists() or server.poll() is not None, kind, timeout=300)
            assert ready.exists(), log.read_text()[-4000:]
            yield
        finally:
            server.kill()


class Hdfs:
    def __init__(self, folder):
        self.uri = f"hdfs://127.0.0.1:{free_port()}"
        self.conf = folder / "conf"
        self.bin = folder / "bin"
        self.command = self.bin / "hdfs"
        write_site_file(self.conf / "core-site.xml", {"fs.defaultFS": self.uri})
        write_site_file(self.conf / "hdfs-site.xml", {"dfs.replication": 1})
        self.bin.mkdir()
        launcher = _LAUNCHER.format(
            conf=self.conf,
            jars=shlex.quote(os.pathsep.join(map(str, hadoop_jars()))),
            options=" ".join([*QUICK_JVM, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]),
        )
        for name in ("hdfs", "hadoop"):
            (self.bin / name).write_text(launcher)
            (self.bin / name).chmod(0o755)

    @property
    def environment(self):
        """The variables with which a process finds this cluster and its commands."""
        path = f"{self.bin}{os.pathsep}{os.environ['PATH']}"
        return {"HADOOP_CONF_DIR": str(self.conf), "PATH": path}

    def folder(self):
        """The URI of a folder that no other test uses. It does not exist yet."""
        return f"{self.uri}/{uuid.uuid4().hex}"

    def dfs(self, *arguments):
        """Runs `hdfs dfs`, and returns what it printed."""
        command = [self.command, "dfs", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hdfs")
    cluster = Hdfs(folder)
    with mini_hadoop("hdfs", folder, cluster.conf):
        yield cluster
