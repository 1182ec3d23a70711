"""Ways through layers of views are folded. Every answer is the one that separate ways give."""

import random

import pytest

from spark_lineage import parse_sql
from spark_lineage.model import flow

POLICY = """
    layers = { low = ["l0.*", "l1.*"], mart = ["mart.*"] }
    tags.pii = { columns = ["l0.t0.a", "l1.t1.b", "l2.t0.a"], masked_by = ["sha2", "md5"] }
    rules = [
      { rule = "tag-must-not-reach", tag = "pii", datasets = ["mart.*", "l3.*"] },
      { rule = "layer-must-not-read", layer = "mart", reads = ["low"] },
    ]
    """
QUERIES = (
    "SELECT {f}(x.a) AS a, concat(x.b, y.b) AS b FROM {x} x JOIN {y} y ON x.b = y.a",
    "SELECT concat({f}(x.a), {f}(y.a)) AS a, y.b FROM {x} x, {y} y WHERE x.b > ''",
    "SELECT a, b FROM {x} UNION ALL SELECT {f}(a), b FROM {y}",
)


def query(rng, layer):
    x, y = (f"l{layer - 1}.t{n}" for n in rng.sample(range(3), 2))
    return rng.choice(QUERIES).format(f=rng.choice(["sha2", "sha2", "trim"]), x=x, y=y)


def warehouse(rng, layers):
    tables = [f"CREATE TABLE l0.t{n} (a string, b string)" for n in range(3)]
    views = [
        f"CREATE VIEW l{layer}.t{n} AS {query(rng, layer)}"
        for layer in range(1, layers + 1)
        for n in range(3)
    ]
    marts = [f"CREATE TABLE mart.t{n} AS {query(rng, n)}" for n in (2, 3, layers + 1)]
    return [*tables, *views, *marts]


def each_way(sources, views):
    return frozenset(source._replace(via=views + source.via) for source in sources)


def answers(repo):
    report = repo.check()

    def names(entries):
        return sorted(entry["name"] for entry in entries)

    changes = {
        (c["kind"], c["subject"]): (names(c["impact"]), names(c["breaks"]))
        for c in report["changes"]
    }
    return changes, sorted((v["rule"], v["subject"]) for v in report["violations"])


@pytest.mark.parametrize(
    "seed", [0, *[pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12)]]
)
def test_the_same_answers_as_with_each_way_apart(empty_repo, monkeypatch, tmp_path, seed):
    rng, repo = random.Random(seed), empty_repo
    statements = warehouse(rng, 4)
    repo.policy(POLICY)

    def both():
        with monkeypatch.context() as patch:
            patch.setattr(flow, "_routed", each_way)
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / "apart"))
            if not (repo.root / "lineage.lock").exists():
                repo.accept()
            apart = answers(repo)
        assert answers(repo) == apart
        return apart

    repo.write("sql/all.sql", ";\n".join(statements))
    changes, violations = both()
    assert not changes
    assert violations
    at = rng.randrange(3, 9)
    statements[at] = statements[at].replace(" AS a,", " AS c,").replace("T a, b", "T a AS c, b")
    repo.write("sql/all.sql", ";\n".join(statements))
    assert both()[0]


def test_a_source_is_kept_once_with_every_view_that_it_passes():
    views = [
        f"CREATE VIEW v{n + 1}{side} AS SELECT a FROM v{n}l UNION ALL SELECT a FROM v{n}r"
        for n in range(40)
        for side in "lr"
    ]
    *_, last = parse_sql(";".join([*views, "SELECT a FROM v40l"]))
    sources = last.columns[0].sources
    assert [str(source.column) for source in sources] == ["default.v0l.a", "default.v0r.a"]
    behind = [f"default.v{n}{side}.a" for n in range(39, 0, -1) for side in "lr"]
    assert list(map(str, sources[0].via)) == ["default.v40l.a", *behind]


def test_ways_with_other_functions_do_not_pile_up():
    views = [
        f"CREATE VIEW v{n + 1} AS SELECT f{n}(a) AS a FROM v{n} UNION ALL SELECT g{n}(a) FROM v{n}"
        for n in range(30)
    ]
    *_, last = parse_sql(";".join(["CREATE VIEW v0 AS SELECT md5(a) AS a FROM t", *views]))
    assert [source.functions for source in last.columns[0].sources] == [("md5",)]
