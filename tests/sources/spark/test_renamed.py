"""Classes that only Spark 4.0 has. Run this module there to record them again."""

import gzip
import json
import tempfile
from pathlib import Path

from tests.sources.spark import catalogue
from tests.support.spark import Spool, running_spark

RECORDING = catalogue.recording("4.0", "renamed")


def test_recorded():
    for case in catalogue.cases("renamed"):
        catalogue.check(case, catalogue.recorded(RECORDING)[str(case)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_spark(Path(folder)) as spark:
        runner = catalogue.Runner(spark, Spool(spark), Path(folder))
        text = json.dumps({str(case): runner.events(case) for case in catalogue.cases("renamed")})
    RECORDING.write_bytes(gzip.compress(text.encode(), mtime=0))
