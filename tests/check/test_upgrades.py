"""A lock file and a baseline in format 1, which `format_1` holds as their release wrote them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from spark_lineage import parse_sql
from spark_lineage.model import Origin
from spark_lineage.sources.sql import gaps
from tests.check.conftest import subjects

LEAK = 'hive -e "CREATE TABLE mart.%s AS SELECT email FROM raw.users"\n'
PII = """
    tags.pii.comments = ["pii"]
    rules = [{ rule = "tag-must-not-reach", tag = "pii", datasets = ["mart.*"] }]
    """


@pytest.fixture
def old(empty_repo):
    shutil.copytree(Path(__file__).with_name("format_1"), empty_repo.root, dirs_exist_ok=True)
    empty_repo.commit()
    return empty_repo


def failing(report):
    found = (*report["changes"], *report["violations"])
    return {(f.get("kind") or f["rule"], f["subject"]) for f in found if f["fails"]}


@pytest.mark.parametrize("against", [(), ("--base=main",)])
def test_an_unchanged_repository_passes(old, against):
    report = old.check(*against)
    assert (report["changes"], failing(report)) == ([], set())


@pytest.mark.parametrize("evidence", ["observed", "declared"])
def test_a_recordings_queries_are_new_coverage(old, evidence):
    [query] = parse_sql("SELECT email FROM raw.users", "spark")
    seen = replace(query, evidence=evidence, origin=Origin("job.py", 1))
    old.write("seen.jsonl", json.dumps(seen.to_dict()))
    report = old.check("--recorded=seen.jsonl")
    assert (report["changes"], failing(report)) == ([], set())


def test_the_report_says_what_a_snapshot_would_add(old):
    text = old.run("check", "sql").stdout
    assert "\nPassed with " in f"\n{text}"
    assert "Run spark-lineage snapshot to add 1 shell file, what is now known of" in text
    assert old.check()["coverage"]["passed_over"] == ["sql/load.sh"]


def test_each_step_of_the_upgrade_passes_and_then_all_is_enforced(old):
    old.run("snapshot", "sql")
    assert "dataset mart.from_shell" in old.read("lineage.lock")
    assert failing(old.check()) == set()
    assert old.check("--update-baseline")["passed"]
    assert old.check()["passed"]
    old.write("sql/more.sh", LEAK % "more")
    assert ("tag-must-not-reach", "mart.more.email") in failing(old.check())


def test_a_baseline_that_is_renewed_before_the_lock_covers_what_the_lock_does(old):
    assert old.check("--update-baseline")["passed"]
    old.run("snapshot", "sql")
    assert failing(old.check()) == set()


def test_the_wording_of_gaps_does_not_matter(old, monkeypatch):
    plain = gaps.Gap
    monkeypatch.setattr(gaps, "Gap", lambda why, _, *a, **k: plain(why, "Other words.", *a, **k))
    report = old.check()
    assert any("Other words." in violation["message"] for violation in report["violations"])
    assert failing(report) == set()


@pytest.mark.parametrize(
    ("file", "was", "now", "finding"),
    [
        ("plain.sql", "upper(", "lower(", ("logic_changed", "stg.users.country")),
        ("plain.sql", "id > 0", "id > 1", ("rows_changed", "stg.users")),
        ("plain.sql", "AS country", "AS land", ("column_renamed", "stg.users.country")),
        ("plain.sql", "'NL'", "'BE'", ("rows_changed", "stg.daily")),
        ("plain.sql", "TABLE stg.daily", "TABLE stg.days", ("table_added", "stg.days")),
        ("plain.sql", "TABLE stg.daily", "TABLE stg.days", ("table_removed", "stg.daily")),
        ("plain.sql", "vendor.list", "vendor.all", ("rows_changed", "stg.vendors")),
        ("plain.sql", "vendor.list", "vendor.list, vendor.b", ("no-gaps", "stg.vendors")),
        ("plain.sql", "upper(country)", "upper(u.country)", ("no-gaps", "stg.users")),
        ("by_position.sql", "'FR'", "'DE'", ("rows_changed", "mart.contacts")),
        ("by_position.sql", "lower(", "upper(", ("rows_changed", "mart.places")),
        ("by_position.sql", "lower(country)", "email", ("rows_changed", "mart.places")),
        ("symbols.hql", "u.country", "u.day AS country", ("sources_changed", "stg.joined.country")),
        (
            "whole_notebook.sql",
            "country",
            "day AS country",
            ("sources_changed", "nb.whole.country"),
        ),
        ("whole_notebook.sql", "country", "country AS c", ("column_renamed", "nb.whole.country")),
        ("whole_notebook.sql", "users;", "users LIMIT 1;", ("rows_changed", "nb.whole")),
        ("whole_notebook.sql", "FROM", "FROM FROM", ("unreadable", "sql/whole_notebook.sql")),
        ("unreadable.sql", ";", ";\nSELEC 1;", ("unreadable", "sql/unreadable.sql")),
    ],
)
def test_a_real_change_is_still_caught(old, file, was, now, finding):
    old.policy(old.read("lineage-policy.toml").replace('{ rule = "references-exist" },', ""))
    old.edit(f"sql/{file}", was, now)
    assert finding in failing(old.check())


def test_a_newly_broken_statement_fails_and_an_old_one_that_symbols_reveal_does_not(old):
    (old.root / "lineage-policy.toml").unlink()
    assert "nickname" in old.read("sql/symbols.hql")
    assert failing(old.check()) == set()
    old.edit("sql/plain.sql", "upper(country)", "upper(u.country)")
    assert failing(old.check()) == {("broken", "stg.users")}


def test_a_new_violation_in_a_new_kind_fails_against_a_base(old):
    old.write("sql/more.sh", LEAK % "more")
    assert ("tag-must-not-reach", "mart.more.email") in failing(old.check("--base=main"))


def test_an_exception_for_a_files_unknown_target_covers_its_symbols(repo):
    repo.write("sql/a.sql", "INSERT INTO ${db}.t SELECT email FROM raw.users")
    repo.policy(PII)
    assert subjects(repo.violations()) == ["${db}.t.#0"]
    exception = '{ rule = "tag-must-not-reach", target = "unknown://sql/a.sql", reason = "Known" }'
    repo.policy(f"{PII}exceptions = [{exception}]")
    assert repo.violations() == []


def test_a_policy_alone_fails_in_a_new_kind_only_on_what_is_proven_and_says_why(repo):
    (repo.root / "lineage.lock").unlink()
    repo.policy(PII.replace("}]", '}, { rule = "no-gaps" }]'))
    repo.write("sql/a.sh", 'hive -e "CREATE TABLE mart.a AS SELECT * FROM vendor.list"\n')
    assert "Passed with 1 violation not enforced" in repo.run("check", "sql").stdout
    repo.write("sql/b.sh", LEAK % "b")
    assert subjects(repo.violations()) == ["mart.b.email"]
    assert "earlier releases read in another way" in repo.run("check", "sql").stdout
    repo.commit()
    assert repo.violations("--base=main") == []
