"""Long histories and many definitions give short answers. benchmarks/growth.py times them."""

import json

from spark_lineage.check.reports import as_json
from spark_lineage.sources.readers.templates import parsing
from tests.sources.repository.helpers import parse, reasons, run


def test_a_long_run_of_alters_lists_the_columns_at_its_start_and_end(project):
    alters = "".join(f"ALTER TABLE t ADD COLUMNS (c{n} int);" for n in range(1, 31))
    project({"a.sql": f"CREATE TABLE t (c0 int); {alters} CREATE TABLE u AS SELECT * FROM t"})
    widths = [len(process.outputs[0].schema) for process in parse(".").processes]
    assert widths == [*range(1, 22), *[0] * 9, 31, 31]


def test_so_does_a_run_that_alters_two_tables_in_turn(project):
    alters = [f"ALTER TABLE {t} ADD COLUMNS (c{n} int);" for n in range(1, 31) for t in "tu"]
    project({"a.sql": f"CREATE TABLE t (c0 int); CREATE TABLE u (c0 int); {''.join(alters)}"})
    tables = [process.outputs[0] for process in parse(".").processes]
    assert [table.name for table in tables] == ["default.t", "default.u"] * 31
    for own in (tables[::2], tables[1::2]):
        assert [len(table.schema) for table in own] == [*range(1, 22), *[0] * 9, 31]


def test_a_conflict_names_five_places_and_counts_the_rest(project):
    files = {f"{letter}.sql": f"CREATE TABLE t ({letter} int)" for letter in "abcdefgh"}
    project({**files, "read.sql": "CREATE TABLE u AS SELECT * FROM t"})
    [message] = {gap.message for process in parse(".").processes for gap in process.gaps}
    assert message.count(".sql:1") == 5
    assert message.endswith(" and 3 more.")


def test_variables_that_double_each_other_are_refused_and_the_rest_is_read(project):
    project({"a.sql": "SET a=${b}${b}; SET b=${a}${a}; SELECT ${a}; CREATE TABLE u (x int)"})
    processes = parse(".").processes
    assert reasons(processes) == ["too_large"]
    assert processes[-1].outputs[0].name == "default.u"


def test_a_json_report_says_when_it_names_only_some_columns(project, monkeypatch):
    columns = ", ".join(f"c{n} int" for n in range(30))
    copies = "CREATE TABLE u AS SELECT DISTINCT * FROM ${t}; CREATE TABLE v AS SELECT * FROM u"
    project({"a.sql": f"CREATE TABLE a ({columns}); CREATE TABLE b ({columns}); {copies}"})
    run("snapshot", ".", "--var", "t=a")
    for most, expected in ((30, (30, False)), (29, (20, True))):
        monkeypatch.setattr(as_json, "_MOST_COLUMNS", most)
        report = json.loads(run("check", ".", "--var", "t=b", "--format", "json").stdout)
        [change] = [each for each in report["changes"] if each["kind"] == "rows_changed"]
        assert (len(change["impact"][0]["columns"]), change["impact_truncated"]) == expected


def test_a_template_of_one_endless_tag_is_refused(project, monkeypatch):
    monkeypatch.setattr(parsing, "MOST_TOKENS", 1000)
    project({"a.sql": "{% set a = [" + "x," * 500 + "] %}SELECT 1"})
    ran = parse(".")
    assert (reasons(ran.processes), "1,000 words and signs" in ran.stderr) == (["too_large"], True)


def test_a_template_of_too_many_tags_is_refused(project):
    project({"a.sql": "{% if x %}SELECT 1;{% endif %}\n" * 15_001})
    ran = parse(".")
    assert reasons(ran.processes) == ["too_large"]
    assert "more than 30,000 tags" in ran.stderr
