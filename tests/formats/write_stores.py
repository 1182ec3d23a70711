"""Writes `released/stores`. Run it from a checkout of the first release, with that on the path:

PYTHONPATH=. python THIS_FILE OUTPUT_FOLDER
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from spark_lineage.store import Store
from tests.support.postgres import Postgres
from tests.support.stores import (
    action,
    all_answers,
    copy,
    dataset,
    drop,
    foreign_event,
    foreign_table,
    receive,
    rename,
    run,
)

#: Each is parsed in turn, so the first one's statements are left behind.
EDITS = [
    {
        "load.sql": "CREATE TABLE raw.users (id int, email string COMMENT 'pii');"
        "INSERT OVERWRITE TABLE mart.users SELECT id, email FROM raw.users;"
        "INSERT INTO mart.dropped (id) SELECT id FROM raw.users;",
        "deleted.sql": "INSERT INTO mart.deleted (id) SELECT id FROM raw.users",
    },
    {
        "load.sql": "CREATE TABLE raw.users (id int, email string COMMENT 'pii');"
        "INSERT INTO mart.users (id, email) SELECT id, email FROM raw.users;"
    },
]


def fill(url):
    wide = dataset("mid.b", "x int", "y string note")
    with Store(url) as store:
        store.add(
            [copy("raw.a", "mid.b", 1), copy("s3://lake/in/day", "mid.b", 2, outputs=(wide,))]
        )
        store.add([drop("s3://lake/in", 3), rename("mid.b", "mid.c", 4), copy("raw.s", "mid.s", 1)])
        store.add([action("INSERT", [], ["mid.c"], 5, run=run(5, "failed", error="no room"))])
        started = foreign_event("START", 1, [foreign_table("mid.c")])
        receive(store, started, foreign_event("COMPLETE", 6, outputs=[foreign_table("mart.d")]))
        store.purge(copy("raw.s", "mid.s").id)
        for files in EDITS:
            with tempfile.TemporaryDirectory() as folder:
                for name, text in files.items():
                    Path(folder, name).write_text(text)
                command = [sys.executable, "-m", "spark_lineage", "parse", ".", "--to", url]
                command += ["--spool", ".spool", "--set", "delivery.patience=2m"]
                environment = {**os.environ, "PYTHONPATH": str(Path.cwd())}
                subprocess.run(command, cwd=folder, env=environment, check=True)
        return all_answers(store, [2, 5, None])


def save(name, dump, answers):
    content = json.dumps({"dump": dump, "answers": answers}).encode()
    Path(sys.argv[1], f"{name}.json.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        answers = fill(f"sqlite:///{scratch}/store.db")
        save("sqlite", "\n".join(sqlite3.connect(f"{scratch}/store.db").iterdump()), answers)
    with Postgres() as server:
        answers = fill(url := server.new_database())
        lines = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
        kept = (line for line in lines.splitlines() if not line.startswith(("--", "\\")))
        save("postgresql", "\n".join(kept), answers)
