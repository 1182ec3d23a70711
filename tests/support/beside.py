"""Other projects' packages, each in an environment of its own with this project."""

import subprocess
import sys
from functools import cache

import pytest

from tests.support.services import REPOSITORY, unavailable

PACKAGES = {
    "DataHub": ["acryl-datahub[sql-parser]==1.7.0.19", "openlineage-python==1.56.0"],
    "SQLMesh": ["sqlmesh==0.236.4"],
    # That dependency of its dbt downloads a program while it is built. An earlier dbt has none.
    "OpenMetadata": [
        "openmetadata-ingestion==2.0.7.0",
        "confluent-kafka>=2.15,<3",
        "--only-binary=dbt-core-experimental-parser",
    ],
}
_QUIET = {"DATAHUB_TELEMETRY_ENABLED": "false", "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true"}


def run(*command, stdin=None):
    """What it prints. It gets none of our variables."""
    done = subprocess.run(command, env=_QUIET, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="session")
def beside(tmp_path_factory):
    """`beside("DataHub")` is the path of that environment's Python."""

    @cache
    def python_of(tool):
        folder = tmp_path_factory.mktemp(tool)
        python, uv = folder / "bin/python", [sys.executable, "-m", "uv"]
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        install = [*uv, "pip", "install", "-q", "-p", python, "-e", REPOSITORY, *PACKAGES[tool]]
        if (done := subprocess.run(install, capture_output=True, text=True)).returncode:
            unavailable(f"could not install {tool}:\n{done.stderr[-3000:]}")
        subprocess.run([*uv, "pip", "check", "-q", "-p", python], check=True)
        return python

    return python_of
