import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Each support module may define fixtures, and must import its heavy dependencies lazily.
pytest_plugins = [
    "pytester",
    *(
        f"tests.support.{file.stem}"
        for file in sorted(Path(__file__).parent.glob("support/[!_]*.py"))
    ),
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# It is the one module that cannot even be imported without pyspark.
collect_ignore = (
    [] if importlib.util.find_spec("pyspark") else ["sources/spark/test_against_data.py"]
)

_TESTS = Path(__file__).parent
_AIRFLOW_FIXTURES = {"airflow", "airflow_3"}
#: Each starts Java or a service. A fixture that uses one of them needs no entry.
_SERVICE_FIXTURES = {
    "spark",
    "kafka",
    "kdc",
    "hdfs",
    "hive",
    "s3",
    "postgres",
    "chromium",
    "validate_atlas",
}
_SERVICE_MARKERS = {"spark", "slow", "atlas_server", "airflow", "beside"}
#: Their tests start Java or other processes, wait for timeouts, or read a great deal of input.
_NOT_QUICK = [
    _TESTS / path
    for path in (
        "listener",
        "product",
        "check/test_recipes.py",
        "check/test_soundness.py",
        "check/test_upgrades.py",
        "cli/test_flush.py",
        "sinks/datazone",
        "sinks/security",
        "sinks/test_delivery.py",
        "sinks/test_resending.py",
        "sinks/test_trial.py",
        "sources/repository/test_library.py",
        "sources/sql/test_limits.py",
        "sources/sql/test_properties.py",
        "store/test_durability.py",
        "store/test_history.py",
    )
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks each test by what it uses, before `-m` chooses among them."""
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        if fixtures & _AIRFLOW_FIXTURES:
            item.add_marker("airflow")
        if not (
            fixtures & _SERVICE_FIXTURES
            or any(marker.name in _SERVICE_MARKERS for marker in item.iter_markers())
            or any(map(item.path.is_relative_to, _NOT_QUICK))
        ):
            item.add_marker("unit")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keeps the user's own settings, spool and cloud credentials out of every test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SPARK_LINEAGE_", "OPENLINEAGE_", "AWS_", "HADOOP_", "SPARK_HOME")):
                patch.delenv(name)
        no_transport = tmp_path_factory.mktemp("config") / "openlineage.yml"
        no_transport.touch()
        patch.setenv("OPENLINEAGE_CONFIG", str(no_transport))  # or the one at home would be read
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("AWS_ACCESS_KEY_ID", "made-up")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield
