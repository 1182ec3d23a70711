"""Apache Atlas itself, in one JVM: its war from Maven Central, on BerkeleyDB and Lucene."""

import hashlib
import os
import re
import shutil
import subprocess
import uuid
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import maven
from tests.support.services import CACHE, free_port, unavailable, wait_until
from tests.support.shared import shared

VERSION = "2.1.0"  # the newest whose war Maven Central has
# The war's own Kafka client is older than a Kafka 4 broker accepts.
KAFKA_CLIENT = "org.apache.kafka:kafka-clients:2.8.2"
GCP_MODEL = "3060-gcp_typedefs.json"  # it came with 2.2
MARKER = "caught-up-"
USER, PASSWORD = "admin", "made-up-password"

PROPERTIES = """
atlas.graph.storage.backend=berkeleyje
atlas.graph.storage.directory={home}/data/berkeley
atlas.graph.index.search.backend=lucene
atlas.graph.index.search.directory={home}/data/lucene
atlas.search.freetext.enable=false
atlas.search.fulltext.enable=false
atlas.EntityAuditRepository.impl=org.apache.atlas.repository.audit.NoopEntityAuditRepository
atlas.notification.embedded=false
atlas.notification.hook.consumer.topic.names={topic}
atlas.notification.entities.topic.name={changes}
atlas.notification.consumer.failedcachesize=1
atlas.kafka.bootstrap.servers={bootstrap}
atlas.kafka.zookeeper.connect=127.0.0.1:{unused_port}
atlas.kafka.hook.group.id=atlas
atlas.kafka.auto.offset.reset=earliest
atlas.kafka.enable.auto.commit=false
atlas.server.bind.address=127.0.0.1
atlas.rest.address=http://127.0.0.1:{port}
atlas.enableTLS=false
atlas.authentication.method.kerberos=false
atlas.authentication.method.ldap.type=none
atlas.authentication.method.file=true
atlas.authentication.method.file.filename={home}/conf/users.properties
atlas.authorizer.impl=none
"""
LOGGING = """
log4j.rootLogger=WARN,out
log4j.logger.org.apache.zookeeper=OFF
log4j.logger.org.apache.curator=OFF
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %c{1} %m%n
"""


def _run(*command):
    if not shutil.which(command[0]):
        unavailable(f"{command[0]} is not installed, and is needed to fetch Atlas")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        unavailable(f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")


def java_8():
    """Atlas 2.1 runs on nothing newer."""
    if home := os.environ.get("ATLAS_JAVA_HOME"):
        return Path(home, "bin/java")
    home = CACHE / "jdk8"
    if not (home / "bin/java").exists():
        if not shutil.which("micromamba"):
            unavailable("Atlas needs Java 8: name one in ATLAS_JAVA_HOME, or install micromamba")
        _run(
            "micromamba", "create", "-yq", "-p", home, "-c", "conda-forge", "--no-deps", "openjdk=8"
        )
    return home / "bin/java"


def web_application():
    folder = CACHE / f"atlas-webapp-{VERSION}"
    if not (folder / "complete").exists():
        artifact = f"-Dartifact=org.apache.atlas:atlas-webapp:{VERSION}:war"
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
        _run("mvn", "-q", "-B", goal, artifact, f"-DoutputDirectory={folder}")
        war = folder / f"atlas-webapp-{VERSION}.war"
        with zipfile.ZipFile(war) as archive:
            archive.extractall(folder, [n for n in archive.namelist() if "kafka-clients" not in n])
        war.unlink()
        (folder / "complete").touch()
    return folder


def _allow_underscores(libraries, classes):
    """JanusGraph's Lucene index refuses the name "vertex_index". Solr would take a ZooKeeper."""
    name = "org/janusgraph/diskstorage/lucene/LuceneIndex.class"
    with zipfile.ZipFile(next(libraries.glob("janusgraph-lucene-*.jar"))) as jar:
        code = jar.read(name)
    (classes / name).parent.mkdir(parents=True)
    (classes / name).write_bytes(code.replace(b"\0\x0eisAlphanumeric", b"\0\x10isAsciiPrintable"))


class AtlasServer:
    def __init__(self, home, kafka):
        self._home, self._port = home, free_port()
        self._kafka, self.bootstrap, self.topic = kafka, kafka.bootstrap, kafka.topic()
        self.rest_url = f"atlas+http://127.0.0.1:{self._port}"
        self.kafka_url = f"atlas+kafka://{kafka.bootstrap}/{self.topic}"
        self.login = {"atlas.user": USER, "atlas.password_file": str(home / "password")}
        self.log = home / "log"

    def start(self):
        home, conf, application = self._home, self._home / "conf", web_application()
        conf.mkdir()
        leave_out = shutil.ignore_patterns(GCP_MODEL)
        shutil.copytree(shared("contracts/atlas-models"), home / "models", ignore=leave_out)
        (home / "password").write_text(PASSWORD)
        digest = hashlib.sha256(PASSWORD.encode()).hexdigest()
        (conf / "users.properties").write_text(f"{USER}=ADMIN::{digest}\n")
        (conf / "log4j.properties").write_text(LOGGING)
        (conf / "atlas-application.properties").write_text(
            PROPERTIES.format(
                home=home,
                port=self._port,
                unused_port=free_port(),
                bootstrap=self._kafka.bootstrap,
                topic=self.topic,
                changes=self._kafka.topic(),
            )
        )
        libraries = application / "WEB-INF/lib"
        _allow_underscores(libraries, conf)
        classpath = [conf, *maven.jars(KAFKA_CLIENT, transitive=False), libraries / "*"]
        command = [java_8(), "-Xmx1500m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        command += [f"-Datlas.home={home}", f"-Datlas.conf={conf}", f"-Datlas.log.dir={home}"]
        command += [f"-Dlog4j.configuration=file:{conf}/log4j.properties"]
        command += ["-cp", os.pathsep.join(map(str, classpath)), "org.apache.atlas.Atlas"]
        command += ["-app", application, "-port", str(self._port)]
        with self.log.open("a") as log:
            self._java = subprocess.Popen(command, cwd=home, stdout=log, stderr=subprocess.STDOUT)

    def wait_until_ready(self):
        from spark_lineage.sinks.base import Unavailable

        def ready():
            log = self.log.read_text()
            assert self._java.poll() is None, log[-3000:]
            assert "Failed startup" not in log, log[-3000:]
            try:
                return self.call("GET", "/types/typedef/name/spark_process")
            except Unavailable:
                return False

        wait_until(ready, "Atlas to start", timeout=800)

    def stop(self):
        self._java.kill()
        self._java.wait()

    def call(self, method, path, **details):
        """None for a 404."""
        from spark_lineage.settings import Settings
        from spark_lineage.sinks.http import HttpTransport, basic

        with closing(HttpTransport(self.rest_url, Settings(), basic(USER, PASSWORD))) as http:
            path = f"/api/atlas/v2{path}"
            response = http.request(method, path, timeout=300, accept=(404,), **details)
        return None if response.status == 404 else response.json()

    def entity(self, type_name, name):
        path = f"/entity/uniqueAttribute/type/{type_name}"
        answer = self.call("GET", path, query={"attr:qualifiedName": name})
        return answer and answer["entity"]

    def ancestors(self, type_name, name):
        """What the lineage API shows upstream, as {qualified name: entity header}."""
        guid = self.entity(type_name, name)["guid"]
        graph = self.call("GET", f"/lineage/{guid}", query={"direction": "INPUT", "depth": 30})
        nodes = (node for key, node in graph["guidEntityMap"].items() if key != guid)
        return {node["attributes"]["qualifiedName"]: node for node in nodes}

    def search(self, **parameters):
        """The qualified names of live entities, each as often as Atlas has it."""
        search = {"excludeDeletedEntities": True, "limit": 10_000, **parameters}
        found = self.call("POST", "/search/basic", json=search).get("entities", [])
        return sorted(entity["attributes"]["qualifiedName"] for entity in found)

    def everything(self):
        names = self.search(typeName="Referenceable")
        return [name for name in names if not name.startswith(MARKER)]

    def catch_up(self):
        """Wait until Atlas has read the whole topic, and check that it dropped no message."""
        from spark_lineage.settings import Settings
        from spark_lineage.sinks.encoding import json_bytes
        from spark_lineage.sinks.kafka import KafkaTransport

        name = f"{MARKER}{uuid.uuid4()}"
        marker = {
            "typeName": "Asset",
            "guid": "-1",
            "attributes": {"qualifiedName": name, "name": name},
        }
        body = {"type": "ENTITY_CREATE_V2", "user": "tests", "entities": {"entities": [marker]}}
        with closing(KafkaTransport(self.kafka_url, Settings())) as transport:
            transport.send([(None, json_bytes(body))], 120)
        wait_until(lambda: self.entity("Asset", name), "Atlas to read the topic", timeout=600)
        log = self.log.read_text()
        self.log.write_text("")
        failures = re.findall(r"(?:DROPPED_NOTIFICATION|Error handling message).*\n?.*", log)
        assert not failures, "\n".join(failure[:2000] for failure in failures)


@pytest.fixture(scope="session")
def atlas_server(tmp_path_factory, kafka):
    server = AtlasServer(tmp_path_factory.mktemp("atlas"), kafka)
    server.start()
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.stop()
