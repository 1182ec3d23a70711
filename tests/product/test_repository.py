"""A repository of notebooks and shell scripts, from its files to a broker and to the page."""

import json

import pytest

from tests.sources.repository.helpers import write
from tests.support.command import read_processes, spark_lineage
from tests.web.viewing import Viewer

FILES = {
    "bin/load.sh": """#!/bin/bash
sql="create external table raw.trips (id int, fare double) location '$ROOT/trips';
create table clean.rides as select id, fare * 2 as paid from raw.trips where day = '$1'"
hive -e "${sql/day = /id > }"
""",
    "notebooks/sales.py": """# Databricks notebook source
# MAGIC %sql CREATE TABLE $db.sales AS SELECT sum(paid) AS total FROM clean.rides

# COMMAND ----------

# MAGIC %sql CREATE TABLE $other.copy AS SELECT total FROM $db.sales
""",
}


@pytest.fixture
def parse(tmp_path):
    write(tmp_path / "repository", FILES)

    def run(*arguments):
        options = ("--var", "db=mart", "--spool", tmp_path / "spool")
        done = spark_lineage("parse", ".", *options, *arguments, cwd=tmp_path / "repository")
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_broker_gets_every_process_whose_names_are_whole(parse, kafka, validate_atlas, tmp_path):
    atlas, events, file = kafka.topic(), kafka.topic(), tmp_path / "all.jsonl"
    urls = (f"atlas+kafka://{kafka.bootstrap}/{atlas}", f"openlineage+kafka://{kafka.bootstrap}/")
    done = parse("--to", urls[0], "--to", urls[1] + events, "--to", file)
    assert validate_atlas(kafka.read(atlas)).column_lineage() == {
        "clean.rides.id@primary": {"raw.trips.id@primary"},
        "clean.rides.paid@primary": {"raw.trips.fare@primary"},
        "mart.sales.total@primary": {"clean.rides.paid@primary"},
    }
    sent = [record.value for topic in (atlas, events) for record in kafka.read(topic)]
    named = [json.loads(record.value).get("outputs", []) for record in kafka.read(events)]
    assert {"clean.rides", "mart.sales"} <= {dataset["name"] for each in named for dataset in each}
    assert not [value for value in sent if b"${other}" in value]
    assert done.stderr.count("held back 1 process from catalogs and stores") == 1
    assert "without a value: other\n" in done.stderr
    assert read_processes(file)[-1].outputs[0].name == "${other}.copy"


@pytest.mark.parametrize("form", ["atlas", "openlineage"])
def test_printed_messages_hold_no_symbol_in_a_name(parse, form):
    done = parse("--format", form)
    assert "mart.sales" in done.stdout
    assert "${other}" not in done.stdout
    assert '"${ROOT}' not in done.stdout
    assert "held back 1 process" in done.stderr


def test_a_store_gets_no_symbol(parse, tmp_path):
    store = f"sqlite:///{tmp_path}/lineage.db"
    assert "held back 1 process" in parse("--to", store).stderr
    found = spark_lineage("downstream", "raw.trips", "--store", store).stdout
    assert "mart.sales" in found
    assert "${" not in found


@pytest.mark.slow
def test_the_page_shows_it_all_with_its_symbols(parse, chromium, tmp_path):
    file = tmp_path / "lineage.html"
    file.write_text(parse("--format", "html").stdout, encoding="utf-8")
    viewer = Viewer(chromium.new_page(), file.as_uri()).open("mart.sales")
    labels = " ".join(viewer.labels("#nodes [role=group]"))
    assert all(name in labels for name in ("clean.rides", "mart.sales", "${other}.copy"))
