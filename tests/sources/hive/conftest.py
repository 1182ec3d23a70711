import pytest

from tests.sources.hive.statements import SCHEMA


@pytest.fixture(scope="session")
def made(hive):
    """Hive, with the tables that generated statements use."""
    for statement in SCHEMA:
        hive.run(statement)
    return hive
