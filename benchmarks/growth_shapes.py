"""Ordinary inputs whose cost could grow far faster than their size. `growth.py` runs them."""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

PARSE = ("parse", ".", "--format", "json")
WIDTH = 21


class Shape(NamedTuple):
    #: Gives each file's text, for a size.
    files: Callable[[int], dict[str, str]]
    usual: int
    #: The last one is measured.
    commands: tuple[tuple[str, ...], ...]
    #: The answer grows as the size does, to this power.
    power: int
    status: int


SHAPES: dict[str, Shape] = {}


def shape(usual, *commands, power=1, status=0):
    def register(files):
        SHAPES[files.__name__] = Shape(files, usual, commands or (PARSE,), power, status)
        return files

    return register


def _table(name, width=WIDTH):
    return f"CREATE TABLE {name} ({', '.join(f'c{n} int' for n in range(width))})"


def _script(statements):
    return {"all.sql": "".join(f"{statement};\n" for statement in statements)}


def _word(n):
    """A name with no number in it, which would put files in order."""
    return str(n).translate(str.maketrans("0123456789", "abcdefghij"))


def _write(n):
    return f"CREATE TABLE mart.t{n} AS SELECT k, sum(v) AS v FROM raw.t{n} GROUP BY k"


# Each view's process lists all the views beneath it, so these answers grow with the square.
@shape(5, power=2)
def joined_views(layers):
    """Four views a layer, each joining three of the layer below."""
    statements = [_table(f"v0_{n}") for n in range(4)]
    columns = ", ".join(f"{'abc'[n % 3]}.c{n}" for n in range(WIDTH))
    for layer in range(1, layers + 1):
        for n in range(4):
            a, b, c = (f"v{layer - 1}_{(n + further) % 4}" for further in range(3))
            statements.append(
                f"CREATE VIEW v{layer}_{n} AS SELECT {columns} "
                f"FROM {a} a JOIN {b} b ON a.c0 = b.c0 JOIN {c} c ON a.c0 = c.c0"
            )
    return _script(statements)


@shape(14, ("snapshot", "."), power=2)
def united_views(layers):
    """Two views a layer, each a UNION ALL of both below."""
    views = [
        f"CREATE VIEW v{at + 1}_{n} AS SELECT * FROM v{at}_0 UNION ALL SELECT * FROM v{at}_1"
        for at in range(layers)
        for n in range(2)
    ]
    return _script([_table("v0_0", 2), _table("v0_1", 2), *views])


@shape(30, power=2)
def chain_of_views(length):
    views = [f"CREATE VIEW v{n + 1} AS SELECT * FROM v{n} WHERE c0 > {n}" for n in range(length)]
    return _script([_table("v0", 2), *views])


@shape(200, ("snapshot", "."), ("check", "."), status=1)
def wide_distinct(width):
    policy = """tags.pii = { columns = ["raw.t.c0"], indirect = true }
        rules = [{ rule = "tag-must-not-reach", tag = "pii", datasets = ["mart.*"] }]"""
    copies = [
        f"CREATE TABLE {target}.t AS SELECT DISTINCT * FROM {source}.t"
        for source, target in (("raw", "stg"), ("stg", "mart"))
    ]
    return {**_script([_table("raw.t", width), *copies]), "lineage-policy.toml": policy}


@shape(200, ("snapshot", ".", "--var", "t=a"), ("check", ".", "--var", "t=b"), status=1)
def wide_distinct_changed(width):
    copies = [
        "CREATE TABLE stg AS SELECT DISTINCT * FROM ${t}",
        "CREATE TABLE mart AS SELECT DISTINCT * FROM stg",
        "CREATE TABLE report AS SELECT DISTINCT * FROM mart",
    ]
    return _script([_table("a", width), _table("b", width), *copies])


@shape(200)
def conflicting_files(count):
    files = {f"{_word(n)}.sql": f"CREATE TABLE t (c{n} int)" for n in range(count)}
    return files | {f"read{n}.sql": f"CREATE TABLE o{n} AS SELECT * FROM t" for n in range(count)}


@shape(200)
def added_columns(count):
    return _script(
        [_table("t", 1), *[f"ALTER TABLE t ADD COLUMNS (a{n} int)" for n in range(count)]]
    )


@shape(100)
def added_in_turn(count):
    alters = [f"ALTER TABLE {t} ADD COLUMNS (a{n} int)" for n in range(count) for t in "tu"]
    return _script([_table("t", 1), _table("u", 1), *alters])


@shape(200, ("snapshot", "."), ("check", "."))
def tag_along_a_chain(length):
    policy = """tags.pii = { columns = ["c0"], masked_by = ["sha2"] }
        rules = [{ rule = "tag-must-not-reach", tag = "pii", datasets = ["mart.*"] }]"""
    copies = [f"CREATE TABLE t{n + 1} AS SELECT * FROM t{n}" for n in range(length)]
    return {
        **_script([_table("t0", 2), "CREATE TABLE mart.t (x int)", *copies]),
        "lineage-policy.toml": policy,
    }


@shape(100, status=1)
def runaway_variables(count):
    return _script(["SET a=${b}${b}", "SET b=${a}${a}", *["SELECT ${a} FROM t"] * (count // 100)])


@shape(
    200, (*PARSE[:2], "--to", "sqlite:///s.db"), ("upstream", "last.c", "--store", "sqlite:///s.db")
)
def tree_of_a_chain(length):
    names = [*[f"t{n}" for n in range(length)], "last"]
    return _script(f"CREATE TABLE {b} AS SELECT c FROM {a}" for a, b in pairwise(names))


@shape(200)
def shell(count):
    lines = [f'DB{n}=raw\nif [ -n "$1" ]; then hive -e "{_write(n)}"; fi\n' for n in range(count)]
    return {"run.sh": "#!/bin/bash\n" + "".join(lines)}


@shape(200)
def databricks_notebook(count):
    cells = [
        f"x{n} = {n}\n\n# COMMAND ----------\n\n# MAGIC %sql {_write(n)}" for n in range(count)
    ]
    return {"n.py": "# Databricks notebook source\n" + "\n\n# COMMAND ----------\n\n".join(cells)}


@shape(200)
def jupyter_notebook(count):
    sources = [[f"q{n} = '{_write(n)}'\n", f"spark.sql(q{n})"] for n in range(count)]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return {"n.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}, indent=1)}


@shape(200)
def template(count):
    block = "{%% set n%d = 1 %%}{%% if n%d %%}%s{%% endif %%};\n"
    return {"all.sql": "".join(block % (n, n, _write(n)) for n in range(count))}


@shape(100)
def dbt(count):
    models = {
        f"models/m{n + 1}.sql": f"SELECT k, v + 1 AS v FROM {{{{ ref('m{n}') }}}}"
        for n in range(count)
    }
    project = "name: shop\nmodels:\n  shop:\n    +materialized: table\n"
    return {"dbt_project.yml": project, "models/m0.sql": "SELECT k, v FROM raw.t", **models}


@shape(200)
def oozie(count):
    actions = [
        f'<action name="a{n}"><hive2><query>{_write(n)}</query></hive2><ok to="a{n + 1}"/></action>'
        for n in range(count)
    ]
    opening = '<workflow-app xmlns="uri:oozie:workflow:0.5"><start to="a0"/>'
    return {"workflow.xml": "\n".join([opening, *actions, "</workflow-app>"])}


@shape(200)
def python(count):
    lines = [
        f"d{n} = spark.table('raw.t{n}').groupBy('k').agg(F.sum('v').alias('v'))\n"
        f"if os.environ.get('ALL'):\n    d{n}.write.saveAsTable('mart.t{n}')\n"
        for n in range(count)
    ]
    return {"job.py": "import os\nfrom pyspark.sql import functions as F\n" + "".join(lines)}
