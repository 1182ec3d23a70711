"""Lock files in format 1 of code that their release read in another way."""

import json
from pathlib import Path

import pytest
import yaml

CASES = yaml.safe_load(Path(__file__).with_name("format_1_misread.yaml").read_text("utf-8"))


def lay_out(repo, case):
    for name, text in case["files"].items():
        repo.write(f"sql/{name}", text)
    repo.write("lineage.lock", case["lock"])
    repo.write("lineage-baseline.json", case["baseline"])
    repo.policy('rules = [{ rule = "no-gaps" }]')


@pytest.mark.parametrize("name", CASES)
def test_the_unchanged_code_passes(empty_repo, name):
    lay_out(empty_repo, CASES[name])
    report = empty_repo.check()
    assert [change["message"] for change in report["changes"]] == []
    assert [violation["message"] for violation in report["violations"] if violation["fails"]] == []


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "edit" in case])
def test_a_real_change_still_fails(empty_repo, name):
    lay_out(empty_repo, CASES[name])
    file, old, new = CASES[name]["edit"]
    empty_repo.edit(f"sql/{file}", old, new)
    (empty_repo.root / "lineage-policy.toml").unlink()
    assert not empty_repo.check()["passed"]


def test_a_baseline_of_a_zipped_column_accepts_its_fields(empty_repo):
    empty_repo.write(
        "sql/a.sql",
        """CREATE TABLE w.t (xs ARRAY<INT> COMMENT 'pii', ys ARRAY<INT>);
        CREATE TABLE mart.z AS SELECT arrays_zip(xs, ys) AS z FROM w.t""",
    )
    entry = {"rule": "tag-must-not-reach", "target": "mart.z.z", "source": "w.t.xs"}
    empty_repo.write("lineage-baseline.json", json.dumps({"format": 1, "violations": [entry]}))
    empty_repo.policy(
        'tags.pii.comments = ["pii"]\n'
        'rules = [{ rule = "tag-must-not-reach", tag = "pii", datasets = ["mart.*"] }]'
    )
    assert empty_repo.check()["passed"]
    empty_repo.edit("sql/a.sql", "AS z FROM", "AS z, arrays_zip(xs) AS more FROM")
    assert not empty_repo.check()["passed"]
