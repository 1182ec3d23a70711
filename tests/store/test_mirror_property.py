"""A repository is edited at random. After each sync, the store equals one filled afresh."""

import json
import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace

import pytest

from spark_lineage.graph import Tag
from spark_lineage.store import Store
from tests.sources.repository.helpers import write
from tests.store.repositories import current, sync
from tests.support.stores import serving

pytestmark = pytest.mark.slow

TABLES = [f"db.t{number}" for number in range(5)]
TAGS = [Tag("pii", comments=("pii",))]
WORKFLOW = """<workflow-app xmlns="uri:oozie:workflow:0.5" name="w"><start to="a"/>
<action name="a"><hive xmlns="uri:oozie:hive-action:0.5"><script>{}</script></hive>
<ok to="end"/><error to="end"/></action><end name="end"/></workflow-app>"""


def statement(chance, with_queries):
    target, source = chance.sample(TABLES, 2)
    column, comment = f"c{chance.randrange(3)}", chance.choice(["", " COMMENT 'pii'"])
    writes = [
        f"INSERT INTO {target} (c0) SELECT {column} FROM {source}",
        f"INSERT OVERWRITE TABLE {target} SELECT * FROM {source} WHERE {column} > 1",
        f"CREATE TABLE {target} (c0 int{comment}, c1 int, c2 int)",
        f"CREATE TABLE {target} (c0 int, c1 int, c2 int) LOCATION 's3://lake/{column}'",
        f"CREATE OR REPLACE VIEW db.v{column} AS SELECT c0, c1 FROM {source}",
        f"ALTER TABLE {target} ADD COLUMNS (extra_{column} int{comment})",
    ]
    others = [f"SELECT {column} FROM {source}", f"DROP TABLE IF EXISTS {target}"]
    return chance.choice(writes + others * with_queries)


@dataclass(frozen=True)
class Job:
    kind: str
    statements: tuple[str, ...]

    def files(self, name):
        sql = "".join(f"{each};\n" for each in self.statements)
        calls = "".join(f"spark.sql({each!r})\n" for each in self.statements)
        cells = [{"cell_type": "code", "source": f"%%sql\n{each}"} for each in self.statements]
        base = name.rpartition("/")[2]
        return {
            "sql": {f"{name}.sql": sql},
            "template": {f"{name}.sql": "{% for _ in [1] %}\n" + sql + "{% endfor %}"},
            "python": {f"{name}.py": calls or "print(1)\n"},
            "shell": {f"{name}.sh": f"hive <<'END'\n{sql}END\n"},
            "caller": {f"{name}.sh": f"hive -f {base}.sql\n", f"{name}.sql": sql},
            "second caller": {
                **{f"{name}{suffix}.sh": f"hive -f {base}.sql\n" for suffix in ("", "_again")},
                f"{name}.sql": sql,
            },
            "notebook": {f"{name}.ipynb": json.dumps({"cells": cells, "nbformat": 4})},
            "oozie": {f"{name}.xml": WORKFLOW.format(f"{base}.sql"), f"{name}.sql": sql},
            "dbt": {
                "dbt/dbt_project.yml": "name: shop\nmodels:\n  shop:\n    +schema: mart\n",
                f"dbt/models/{base}.sql": f"select c{len(sql) % 3} from {TABLES[len(sql) % 5]}",
            },
        }[self.kind]


KINDS = [
    "sql",
    "template",
    "python",
    "shell",
    "caller",
    "second caller",
    "notebook",
    "oozie",
    "dbt",
]


def edit(jobs, chance, with_queries):
    name = chance.choice(sorted(jobs))
    fresh = f"{chance.choice(['etl', 'etl/daily', 'setup'])}/job{chance.randrange(1000)}"
    statements = list(jobs[name].statements)
    place = chance.randrange(len(statements) + 1)
    match chance.choice(["add", "remove", "change", "verb", "move", "rename", "delete", "kind"]):
        case "add":
            statements.insert(place, statement(chance, with_queries))
        case "remove":
            del statements[place:]
        case "change":
            statements[place : place + 1] = [statement(chance, with_queries)]
        case "verb":
            statements = [each.replace("OVERWRITE", "INTO") for each in reversed(statements)]
        case "move":
            jobs[fresh], statements = Job("sql", tuple(statements[place:])), statements[:place]
        case "rename":
            jobs[fresh], name = jobs.pop(name), fresh
        case "delete" if len(jobs) > 1:
            del jobs[name]
            return
        case _:
            jobs[name] = replace(jobs[name], kind=chance.choice(KINDS))
    jobs[name] = replace(jobs[name], statements=tuple(statements))


def check_edits(url, to, folder, seed, steps):
    # A server gets no declared DROP, and no SELECT unless it is asked for.
    chance, with_queries = random.Random(seed), url == to
    jobs = {
        f"etl/job{kind.replace(' ', '_')}": Job(
            kind, tuple(statement(chance, with_queries) for _ in range(3))
        )
        for kind in KINDS
    }
    for step in range(steps):
        for each in ("etl", "setup", "dbt"):
            shutil.rmtree(folder / each, ignore_errors=True)
        for name, job in jobs.items():
            write(folder, job.files(name))
        fresh = f"sqlite:///{folder}/.fresh-{step}.db"
        sync(to, ".", "--to", fresh, "--database", "db")
        assert current(url, TAGS) == current(fresh, TAGS), f"after {step} steps"
        for _ in range(chance.randint(1, 3)):
            edit(jobs, chance, with_queries)


@pytest.mark.parametrize(("seed", "over_http"), [(1, False), (2, True)])
def test_the_store_equals_a_fresh_parse(new_store_url, tmp_path, monkeypatch, seed, over_http):
    (tmp_path / "shop/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    url = to = new_store_url()
    with ExitStack() as stack:
        if over_http:
            to = "openlineage+" + stack.enter_context(serving(stack.enter_context(Store(url))))
        check_edits(url, to, tmp_path / "shop", seed + 2 * url.startswith("sqlite"), steps=8)
