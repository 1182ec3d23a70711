"""MinIO's S3 server on loopback, and hadoop-aws set up to reach nothing else."""

import shutil
import subprocess
import uuid
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.hdfs import write_site_file
from tests.support.maven import jars
from tests.support.services import CACHE, free_port, unavailable, wait_until

_KEY, _SECRET = "made-up", "made-up-secret"
_ONLY_THESE_KEYS = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
_SDK_MODULES = ("s3", "s3-transfer-manager", "sts", "apache-client")


def s3a_jars():
    """For Hadoop 3.5. The SDK's modules are a fortieth of the bundle that hadoop-aws asks for."""
    return jars(
        "org.apache.hadoop:hadoop-aws:3.5.0",
        "org.apache.commons:commons-lang3:3.18.0",
        *(f"software.amazon.awssdk:{module}:2.35.4" for module in _SDK_MODULES),
        exclude=("software.amazon.awssdk:bundle", "io.netty:*", "org.slf4j:*"),
    )


class S3:
    def __init__(self, port):
        import boto3

        self.endpoint = f"http://127.0.0.1:{port}"
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=_KEY,
            aws_secret_access_key=_SECRET,
        )
        #: For core-site.xml, or for Spark with "spark.hadoop." in front.
        self.properties = {
            "fs.s3a.endpoint": self.endpoint,
            "fs.s3a.endpoint.region": "us-east-1",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.connection.ssl.enabled": "false",
            "fs.s3a.access.key": _KEY,
            "fs.s3a.secret.key": _SECRET,
            "fs.s3a.aws.credentials.provider": _ONLY_THESE_KEYS,
            "fs.s3a.input.stream.type": "classic",
        }

    def bucket(self):
        """The name of a new, empty bucket."""
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.client.create_bucket(Bucket=name)
        return name

    def keys(self, bucket):
        return [item["Key"] for item in self.client.list_objects(Bucket=bucket).get("Contents", [])]

    def conf(self, folder, **more):
        """Makes `folder` a HADOOP_CONF_DIR for this server."""
        write_site_file(folder / "core-site.xml", self.properties | more)
        return folder


def _minio():
    """The machine's own, else one that micromamba installs."""
    home = CACHE / "minio"
    if found := shutil.which("minio") or shutil.which("minio", path=home / "bin"):
        return found
    if not shutil.which("micromamba"):
        unavailable("S3 needs MinIO: put minio on PATH, or install micromamba")
    command = ["micromamba", "create", "-yq", "-p", home, "-c", "conda-forge", "minio-server"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        unavailable(f"could not install MinIO:\n{result.stderr[-2000:]}")
    return home / "bin/minio"


def _is_ready(server, port):
    assert server.poll() is None, "MinIO has ended"
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/minio/health/cluster"):
            return True
    except OSError:
        return False


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("minio"), free_port()
    command = [_minio(), "server", "--quiet", "--address", f"127.0.0.1:{port}"]
    command += ["--console-address", f"127.0.0.1:{free_port()}", folder / "data"]
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": _KEY,
        "MINIO_ROOT_PASSWORD": _SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    with (
        subprocess.Popen(command, env=environment) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_SECRET_ACCESS_KEY", _SECRET)  # Spark prefers it to Hadoop's settings
        try:
            wait_until(lambda: _is_ready(server, port), "MinIO")
            yield S3(port)
        finally:
            server.kill()
