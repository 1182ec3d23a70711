"""A real Hive in one JVM: HiveServer2 on loopback, an embedded metastore, and local jobs."""

import contextlib
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.hdfs import write_site_file
from tests.support.maven import jars
from tests.support.services import QUICK_JVM, free_port, is_listening, wait_until

# Hive 4.0 was built for Java 8, and reaches into these.
_OPENED = ("lang", "net", "nio", "util", "util.concurrent", "util.concurrent.atomic", "util.regex")
_JAVA = ["java", *QUICK_JVM, *(f"--add-opens=java.base/java.{p}=ALL-UNNAMED" for p in _OPENED)]
_MARK = "hooks.LineageLogger: "


class RefusedError(Exception):
    """Hive would not compile or run a statement."""


def hive_jars():
    """Only those that get loaded: all that Hive's own descriptors name are several times more."""
    return jars(*Path(__file__).with_name("hive_jars.txt").read_text().split(), transitive=False)


def _site(folder, port):
    return {
        "hive.exec.post.hooks": "org.apache.hadoop.hive.ql.hooks.LineageLogger",
        "hive.async.log.enabled": "false",
        # The one port that is opened. A web UI's port of 0 means none.
        "hive.server2.thrift.bind.host": "127.0.0.1",
        "hive.server2.thrift.port": port,
        "hive.server2.webui.port": 0,
        "hive.server2.enable.doAs": "false",
        "hive.server2.logging.operation.enabled": "false",
        "hive.server2.tez.initialize.default.sessions": "false",
        "hive.server2.materializedviews.registry.impl": "DUMMY",
        "hive.scheduled.queries.executor.enabled": "false",
        "hive.notification.event.poll.interval": "0s",
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": (folder / "warehouse").as_uri(),
        # Tez would listen on the machine's own address, even in its local mode.
        "hive.execution.engine": "mr",
        "mapreduce.framework.name": "local",
        "mapreduce.client.completion.pollinterval": 50,
        "hive.exec.counters.pull.interval": 50,
        "hive.exec.submit.local.task.via.child": "false",
        "hive.auto.convert.join": "false",
        "hive.stats.autogather": "false",
        "hive.stats.fetch.column.stats": "false",
        "hive.exec.scratchdir": folder / "scratch",
        "hive.exec.local.scratchdir": folder / "local",
        "hive.downloaded.resources.dir": folder / "resources",
        "hadoop.tmp.dir": folder / "hadoop",
        "mapreduce.jobtracker.staging.root.dir": folder / "staging",
    }


class Hive:
    def __init__(self, folder, port, server, written):
        self.url = f"jdbc:hive2://127.0.0.1:{port}"
        #: In the layout that Hive ships.
        self.log = folder / "hive.log"
        #: Holds `beeline`.
        self.bin = folder / "bin"
        self._folder, self._server, self._written = folder, server, written

    def run(self, sql, settings=None):
        """Runs a statement, and returns the record that the hook logs for it, if any."""
        return self._ask(sql, settings, runs=True)

    def compile(self, sql, settings=None):
        """The record that the hook would log. Nothing is run, or created."""
        return self._ask(sql, settings, runs=False)

    def _ask(self, sql, settings, runs):
        self._written.seek(0, os.SEEK_END)
        request = {"sql": sql, "runs": runs, "settings": settings or {}}
        print(json.dumps(request), file=self._server.stdin, flush=True)
        answer = self._server.stdout.readline()
        assert answer, (self._folder / "stderr").read_text()[-4000:]
        if refusal := json.loads(answer):
            raise RefusedError(refusal)
        records = [line.partition(_MARK)[2] for line in self._written if _MARK in line]
        return json.loads(records[-1]) if records else None


@contextlib.contextmanager
def running_hive(folder):
    port, conf = free_port(), folder / "conf"
    write_site_file(conf / "hive-site.xml", _site(folder, port))
    java = [*_JAVA, f"-Duser.home={folder}", f"-Djava.io.tmpdir={folder}", "-Dfile.encoding=UTF-8"]
    classpath = os.pathsep.join(map(str, hive_jars()))
    # Stands in for Hive's launcher script, which Maven Central lacks. Beeline is Hive's own.
    beeline = folder / "bin/beeline"
    beeline.parent.mkdir()
    client = shlex.join([*java, "-cp", classpath, "org.apache.hive.beeline.BeeLine"])
    beeline.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    beeline.chmod(0o755)
    command = [*java, "-Xmx2g", f"-Dhive.log.dir={folder}", "-cp", f"{conf}{os.pathsep}{classpath}"]
    command.append(Path(__file__).with_name("MiniHive.java"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        (folder / "stderr").open("w") as errors,
        subprocess.Popen(command, cwd=folder, stderr=errors, **pipes) as server,
    ):
        try:
            wait_until(lambda: is_listening(port) or server.poll() is not None, "Hive", 300)
            assert server.poll() is None, (folder / "stderr").read_text()[-4000:]
            with (folder / "hive.log").open(encoding="utf-8") as written:
                yield Hive(folder, port, server, written)
        finally:
            server.kill()


@pytest.fixture(scope="session")
def hive(tmp_path_factory):
    with running_hive(tmp_path_factory.mktemp("hive")) as running:
        yield running
