"""The sample pipeline of `jobs/shop`, run in a folder of its own."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.listener.installation import find_java, find_spark_submit
from spark_lineage.listener.jar import jar_path
from spark_lineage.model import Process
from spark_lineage.settings.loading import FILE_NAME

_SETTINGS = """\
# Written by `spark-lineage demo`, which replaces this folder's results each time that it runs.
spool = "spool"
policy = "lineage-policy.toml"
"""
_POLICY = """\
[tags.pii]
comments = ["pii"]
masked_by = ["sha2"]
"""
_RESULTS = ("shop", "spool", "spark-warehouse")
LINEAGE_FILE = "lineage.jsonl"
_DESTINATIONS = ("--to", LINEAGE_FILE, "--to", "sqlite:///lineage.db")

SUBMIT = ("submit", *_DESTINATIONS, "--", "--master", "local[2]", "shop/ingest.py")
PARSE = ("parse", "shop/sql", *_DESTINATIONS)


class Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._seen = 0

    def prepare(self) -> None:
        settings = self.folder / FILE_NAME
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            ours = settings.is_file() and settings.read_bytes() == _SETTINGS.encode()
            if any(self.folder.iterdir()) and not ours:
                raise UsageError(f"{self.folder} holds other files: name an empty folder")
            for name in _RESULTS:
                shutil.rmtree(self.folder / name, ignore_errors=True)
            for file in (*self.folder.glob("lineage.db*"), self.folder / LINEAGE_FILE):
                file.unlink(missing_ok=True)
            settings.write_bytes(_SETTINGS.encode())
            (self.folder / "lineage-policy.toml").write_text(_POLICY)
            shutil.copytree(_sample(), self.folder / "shop", copy_function=shutil.copyfile)
        except OSError as error:
            raise UsageError(f"cannot write to {self.folder}: {error.strerror}") from None

    def run(self, arguments: tuple[str, ...]) -> list[Process]:
        """Run one of our own commands, as a user would. Returns the processes that it added."""
        # The sample's lineage must not reach the user's real catalogs.
        foreign = ("SPARK_LINEAGE_", "OPENLINEAGE_", "HADOOP_CONF_DIR", "YARN_CONF_DIR")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        environment["OPENLINEAGE_DISABLED"] = "true"  # whatever openlineage.yml says
        environment["SPARK_LOCAL_IP"] = "127.0.0.1"
        environment["SPARK_CONF_DIR"] = str(self.folder / "shop")
        log = self.folder / f"{arguments[0]}.log"
        with log.open("wb") as output:
            command = [sys.executable, "-m", "spark_lineage", *arguments]
            status = subprocess.call(
                command, cwd=self.folder, env=environment, stdout=output, stderr=output
            )
        file = self.folder / LINEAGE_FILE
        lines = file.read_bytes().splitlines()[self._seen :] if file.exists() else []
        if status or not lines:
            raise LineageError(f"`spark-lineage {arguments[0]}` failed; its output is in {log}")
        self._seen += len(lines)
        return [Process.from_dict(json.loads(line)) for line in lines]


def why_spark_cannot_run() -> str | None:
    try:
        find_spark_submit()
        find_java()
        jar_path()
    except LineageError as error:
        return str(error)
    return None


def _sample() -> Path:
    """A wheel holds a copy. An editable install reads the checkout."""
    here = Path(__file__).resolve().parent
    return here / "shop" if (here / "shop").is_dir() else here.parents[1] / "jobs" / "shop"
