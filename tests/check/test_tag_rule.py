from itertools import pairwise

import pytest

from tests.check.conftest import hops, subjects
from tests.support.text_files import EXPORT, OVER_IT, READINGS

POLICY = """\
    [tags.pii]
    comments = ["pii"]
    columns = ["raw.users.home.street"]
    masked_by = ["SHA2", "count", "tokenize"]

    [[rules]]
    rule = "tag-must-not-reach"
    tag = "pii"
    datasets = ["mart.*"]
    """


@pytest.fixture
def repo(repo):
    repo.policy(POLICY)
    return repo


def test_a_violation_shows_the_whole_path(repo):
    assert repo.violations() == []
    repo.write("sql/a.sql", "CREATE TABLE w.a AS\nSELECT lower(email) AS mail FROM raw.users")
    repo.write("sql/b.sql", "CREATE TABLE mart.b AS\nSELECT 1 AS n,\n mail AS contact FROM w.a")
    (violation,) = repo.violations()
    assert violation["message"] == "mart.b.contact receives pii from raw.users.email"
    assert hops(violation) == [
        "raw.users.email sql/raw.sql:1",
        "w.a.mail sql/a.sql:2",
        "mart.b.contact sql/b.sql:3",
    ]


@pytest.mark.parametrize(
    ("query", "leaks"),
    [
        ("SELECT email AS x FROM stg.users", ["x"]),
        ("SELECT sha2(lower(email), 256) AS x FROM stg.users", []),
        ("SELECT tokenize(email) AS x, count(email) AS n FROM raw.users GROUP BY 1", []),
        ("SELECT md5(email) AS x FROM raw.users", ["x"]),
        ("WITH c AS (SELECT sha2(email, 256) h FROM raw.users) SELECT upper(h) x FROM c", []),
        ("SELECT sha2(e, 256) AS x FROM (SELECT email AS e FROM raw.users) s", []),
        ("SELECT concat(sha2(email, 256), upper(email)) AS x FROM raw.users", ["x"]),
        ("SELECT sha2(email, 256) AS x FROM raw.users UNION SELECT email FROM raw.users", ["x"]),
        ("SELECT concat(sha2(fax, 256), email) AS x FROM raw.users", ["x"]),
        ("SELECT id FROM raw.users WHERE email LIKE '%.org'", []),
        ("SELECT if(email IS NULL, 0, 1) AS x FROM raw.users", []),
        ("SELECT home.city FROM stg.users", []),
        ("SELECT home FROM stg.users", ["home.street"]),
        ("SELECT to_json(home) AS x FROM raw.users", ["x"]),
        ("SELECT named_struct('a', id, 'b', email) AS s FROM raw.users", ["s.b"]),
        ("SELECT s.a FROM (SELECT named_struct('a', id, 'b', email) s FROM raw.users) q", []),
    ],
)
def test_a_tag_follows_values_and_stops_at_masks(repo, query, leaks):
    repo.write("sql/new.sql", f"CREATE TABLE mart.new AS {query}")
    assert subjects(repo.violations()) == [f"mart.new.{name}" for name in leaks]


def test_an_indirect_tag_follows_filters_too(repo):
    repo.edit("lineage-policy.toml", "masked_by", "indirect = true\nmasked_by")
    repo.write("sql/new.sql", "CREATE TABLE mart.new AS SELECT id FROM raw.users WHERE email = 'a'")
    assert subjects(repo.violations()) == ["mart.new"]


def test_a_pattern_does_not_tag_a_hash_that_keeps_its_name(repo):
    repo.edit("lineage-policy.toml", '"raw.users.home.street"', '"*.fax"')
    repo.write("sql/a.sql", "CREATE TABLE w.a AS SELECT sha2(fax, 256) AS fax FROM raw.users")
    repo.write("sql/b.sql", "CREATE TABLE mart.b AS SELECT fax FROM w.a")
    assert repo.violations() == []
    repo.edit("sql/a.sql", "sha2(fax, 256)", "fax")
    (violation,) = repo.violations()
    assert [hop["name"] for hop in violation["path"]] == ["raw.users.fax", "w.a.fax", "mart.b.fax"]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE DIRECTORY 's3a://public/x' USING csv SELECT email FROM raw.users",
        "CREATE TABLE w.t USING parquet LOCATION 's3://public/t' AS SELECT email FROM raw.users",
    ],
)
def test_a_tag_must_not_reach_a_path(repo, statement):
    repo.edit("lineage-policy.toml", '"mart.*"', '"s3://public"')
    repo.write("sql/new.sql", statement)
    assert len(repo.violations()) == 1
    repo.edit("sql/new.sql", "email", "country")
    assert repo.violations() == []


def test_a_tag_crosses_a_tables_location(repo):
    repo.write(
        "sql/new.sql",
        """
        INSERT OVERWRITE DIRECTORY 's3://lake/x' USING parquet SELECT email, id FROM raw.users;
        CREATE EXTERNAL TABLE w.x (email STRING, id INT) USING parquet LOCATION 's3://lake/x';
        CREATE TABLE mart.x AS SELECT id, email AS e FROM w.x;
        """,
    )
    assert subjects(repo.violations()) == ["mart.x.e"]


@pytest.mark.parametrize(
    ("pattern", "statements"),
    [
        ("crm.people.ssn", "CREATE TABLE mart.x AS SELECT * FROM crm.people"),
        ("*.fax", "CREATE TABLE mart.x AS SELECT * FROM crm.people"),
        (
            "crm.people.ssn",
            "CREATE TABLE w.x AS SELECT * FROM crm.people;CREATE TABLE mart.x AS SELECT a FROM w.x",
        ),
        ("*.fax", "CREATE TABLE mart.x AS SELECT TRANSFORM(fax) USING 'run' AS a FROM raw.users"),
        ("*.fax", "CREATE TABLE mart.x AS SELECT a FROM ${source}"),
        ("*.fax", "INSERT INTO ${target} SELECT fax FROM raw.users"),
    ],
)
def test_a_gap_on_the_way_is_a_possible_flow(repo, pattern, statements):
    repo.edit("lineage-policy.toml", "raw.users.home.street", pattern)
    repo.write("sql/new.sql", statements)
    violations = repo.violations()
    assert {violation["rule"] for violation in violations} == {"tag-must-not-reach"}
    assert all(v["possible"] or "not known" in v["message"] for v in violations)


def test_a_gap_that_no_tag_can_enter_passes(repo):
    repo.write("sql/new.sql", "CREATE TABLE mart.x AS SELECT * FROM vendor.rates")
    assert repo.violations() == []


def test_an_exception_accepts_one_flow_and_no_other(repo):
    repo.write("sql/new.sql", "CREATE TABLE mart.x AS SELECT email AS a FROM raw.users")
    exception = """
    [[exceptions]]
    rule = "tag-must-not-reach"
    target = "mart.x"
    source = "raw.users.email"
    reason = "Only support reads it."
    """
    repo.policy(POLICY + exception)
    assert repo.violations() == []
    assert [v["accepted"] for v in repo.check()["violations"]] == ["Only support reads it."]
    repo.edit("sql/new.sql", "email", "concat(email, home.street)")
    assert [v["sources"] for v in repo.violations()] == [["raw.users.home.street"]]
    repo.edit("sql/new.sql", "concat(email, home.street)", "id")
    (unused,) = repo.check()["violations"]
    assert (unused["rule"], unused["line"], unused["fails"]) == ("unused-exception", 11, False)


def test_a_baseline_accepts_the_old_and_not_the_new(repo):
    repo.write("sql/old.sql", "CREATE TABLE mart.old AS SELECT email FROM raw.users; SELEC (")
    assert repo.violations("--update-baseline") == []
    repo.write("sql/old.sql", f"-- moved\n\n{repo.read('sql/old.sql')}")
    assert repo.violations() == []
    repo.write("sql/new.sql", "CREATE TABLE mart.new AS SELECT email FROM mart.old")
    assert subjects(repo.violations()) == ["mart.new.email"]
    repo.write("sql/old.sql", "")
    assert "2 of the baseline's entries no longer apply" in repo.run("check", "sql").stdout
    repo.edit("lineage-baseline.json", '"format": 2', '"format": 3')
    assert "upgrade spark-lineage" in repo.error("check", "sql", "--update-baseline")


@pytest.mark.parametrize(("reader", "query", "leaks"), READINGS)
def test_a_text_files_column_may_be_read_under_another_name(repo, reader, query, leaks):
    repo.write("sql/export.sql", EXPORT)
    repo.write("sql/new.sql", f"{reader}; CREATE TABLE mart.new AS {query}")
    violations = repo.violations()
    assert subjects(violations) == [f"mart.new.{name}" for name in leaks]
    assert all(violation["possible"] for violation in violations)


def test_the_comments_of_every_definition_of_a_table_count(repo):
    repo.write("sql/a.sql", "CREATE TABLE w.t (a STRING)")
    repo.write("sql/b.sql", "CREATE TABLE w.t (a STRING COMMENT 'pii')")
    repo.write("sql/c.sql", "CREATE TABLE mart.x AS SELECT a FROM w.t")
    assert subjects(repo.violations()) == ["mart.x.a"]


def test_a_location_that_is_not_known_may_be_a_forbidden_path(repo):
    repo.write(
        "sql/new.sql",
        """
        INSERT OVERWRITE DIRECTORY 's3://public/x' USING csv SELECT id FROM raw.orders;
        CREATE TABLE w.t USING parquet LOCATION '${out}' AS SELECT email FROM raw.users;
        """,
    )
    assert repo.violations() == []
    repo.edit("lineage-policy.toml", '"mart.*"', '"s3://public"')
    assert "has a location that is not known" in repo.violations()[0]["message"]
    assert repo.violations("--var=out=s3://private") == []


def test_along_a_chain_only_what_follows_the_hash_loses_a_patterns_tag(repo):
    repo.edit("lineage-policy.toml", "raw.users.home.street", "*.fax")
    # Not in the order of their names, in which they are looked at.
    names = ["raw.users", *(f"mart.{letter}" for letter in "ebgcafd")]
    for source, target in pairwise(names):
        value = "sha2(fax, 256)" if target == "mart.c" else "fax"
        repo.write(
            f"sql/{target}.sql", f"CREATE TABLE {target} AS SELECT {value} fax FROM {source}"
        )
    assert sorted(subjects(repo.violations())) == ["mart.b.fax", "mart.e.fax", "mart.g.fax"]


def test_masking_in_place_does_not_remove_a_patterns_tag(repo):
    repo.edit("lineage-policy.toml", "raw.users.home.street", "*.fax")
    repo.write("sql/a.sql", "UPDATE raw.users SET fax = sha2(fax, 256) WHERE country = 'DE'")
    repo.write("sql/b.sql", "CREATE TABLE mart.x AS SELECT fax AS f FROM raw.users")
    assert subjects(repo.violations()) == ["mart.x.f"]


def test_a_tagged_column_of_a_path_may_be_any_column_of_a_text_table_over_it(repo):
    repo.edit("lineage-policy.toml", "raw.users.home.street", "s3://lake/x#ip")
    repo.write("sql/a.sql", OVER_IT.format("a INT, b STRING", "csv"))
    repo.write("sql/b.sql", "CREATE TABLE mart.x AS SELECT b FROM w.x")
    (violation,) = repo.violations()
    assert violation["message"] == "mart.x.b may receive pii from s3://lake/x#ip"
