"""Where a job's source may put a fetched value. No Spark runs."""

import os
import textwrap
import time

import pytest

from spark_lineage.model import Origin
from spark_lineage.sources.spark.driver import program
from spark_lineage.sources.spark.driver.job_source import JobSource

HEAD = "import os, json, logging; import pyspark.sql.functions as F\nrow = df.first()\n"


@pytest.fixture
def uses(tmp_path):
    """Of the `first()` on the script's second line."""

    def follow(code, script="job.py", **modules):
        for name, text in ({"job": HEAD + textwrap.dedent(code)} | modules).items():
            (tmp_path / f"{name}.py").write_text(text)
        header = {"script": script and str(tmp_path / script), "directory": str(tmp_path)}
        source = JobSource(header | {"started": (time.time() + 5) * 1000})
        found = source.uses("first", Origin(str(tmp_path / "job.py"), 2))
        return sorted({" ".join(filter(None, [u.role, u.name, u.picked])) for u in found})

    return follow


@pytest.mark.parametrize(
    "code",
    [
        "print(row)",
        "logging.getLogger().info('%s', row.n)",
        "assert row.n > 0, f'{row}'",
        "if row.n:\n  df = df.withColumn('a', F.lit(1))\ndf.join(df, 'id')",
        "df.write.parquet(f'/out/{row.day}')",
        "spark.sql(f'SELECT 1 AS a FROM {row.db}.orders')",
        "spark.sql(f'ALTER TABLE t DROP PARTITION (day = {row.day})')",
        "if row.n:\n  df.limit(1).write.parquet('/out')\nother.join(df, 'id')",
        "import acme\ntry:\n  int(row.n)\nexcept ValueError as e:\n  acme.alert(e)",
        "def other():\n  row = 1\n  df.where(F.col('a') > row)",
    ],
)
def test_it_goes_into_no_plan(uses, code):
    assert set(uses(code)) <= {"name db"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("df.withColumn('A', F.lit(row['SSN']))", ["column a ssn"]),
        ("df.withColumns({'a': F.lit(row.n), 'b': F.lit(1)})", ["column a n"]),
        ("df.select(F.struct(F.lit(row.n).alias('a')).alias('b'))", ["column b n"]),
        ("df.groupBy().pivot('k').agg(F.max(F.lit(row.n)).alias('a'))", ["column n"]),
        ("d = {'id': row}\ndf.fillna(d['id'].ssn)", ["column"]),
        ("a, b = row\ndf.limit(b)", ["limit"]),
        ("seen = []\nseen.append(row.n)\ndf.where(F.col('a').isin(seen))", ["condition n"]),
        ("s = {}\ns['k']['j'] = row.n\ndf.limit(s['k']['j'])", ["limit n"]),
        ("def f():\n  global g\n  g = row.n\ndef h():\n  df.limit(g)", ["limit n"]),
        ("def f(a, b=row.n):\n  df.limit(b)", ["limit n"]),
        ("def f(a, b):\n  df.limit(a)\n  df.where(b)\nf(1, b=row.n)", ["condition n"]),
        ("def f(n, d):\n  d['k'] = row.n\na = {}\nf(1, a)\ndf.limit(a['k'])", ["limit n"]),
        ("a = []\nb = a\nb.append(row.n)\ndf.limit(a[0])", ["limit n"]),
        (
            "class C:\n  def __init__(self, s): self.s = s\n  def f(self): self.s.add(row.n)\n"
            "a = set()\nC(a)\ndf.limit(a)",
            ["limit n"],
        ),
        ("def f(a):\n  a += [row.n]\nb = []\nf(b)\ndf.limit(b[0])", ["limit n"]),
        ("b = io.StringIO()\nprint(row.n, file=b)\ndf.limit(b.getvalue())", ["limit n"]),
        ("b = io.StringIO()\nrow.n.to_csv(b)\ndf.limit(b.getvalue())", ["limit n"]),
        ("try:\n  int(row.n)\nexcept ValueError as e:\n  df.limit(e)", ["limit"]),
        ("a = []\nlist(map(a.append, row.ns))\ndf.limit(a[0])", ["limit ns"]),
        ("import numpy\na = f()\nb = numpy.add(row.n, 0, out=a)\ndf.limit(a[0])", ["limit n"]),
        ("a = f()\na.fillna(row.n, inplace=True)\ndf.limit(a)", ["column n", "limit n"]),
        ("class T:\n  def eval(self): yield (row.n,)\nT().show()", ["other n"]),
        ("def f(*a):\n  df.limit(a[0])\nf(row.n)", ["limit n"]),
        ("list(map(lambda v: df.limit(v), row.ns))", ["limit ns"]),
        ("class C:\n  n: int\nc = C(row.n)\ndf.limit(c.n)", ["limit n"]),
        ("class C:\n  def f(self): self.x = row.n\ndf.limit(getattr(c, name))", ["limit n"]),
        (
            "try:\n  raise OSError(row.n)\nexcept OSError as e:\n  df.limit(e)",
            ["limit", "limit n"],
        ),
        ("match row.n:\n  case [first]: df.limit(first)", ["limit n"]),
        ("n = row.n\ndf.where('a > {n}'.format(**locals()))", ["condition", "condition n"]),
        ("df.withColumn('a', F.lit(json.dumps(row.n)))", ["column a n"]),
        ("spark.read.option('query', f'SELECT {row.n}').load()", ["query n"]),
        ("spark.sql(f'SELECT a FROM t JOIN u ON a = {row.n} LIMIT {n}')", ["condition n"]),
        ("spark.sql(f'INSERT INTO t VALUES ({row.n})')", ["rows n"]),
        ("q = 'SELECT 1'\nfor _ in x:\n  q = f'{q}, {row.n} AS a'\nspark.sql(q)", None),
    ],
)
def test_where_it_goes(uses, code, expected):
    found = uses(code)
    assert found == expected if expected else "any n" in found


@pytest.mark.parametrize(
    "code",
    [
        "import acme\nacme.stamp(df, row.n)",
        "thing.unheard_of(row.n)",
        "spark.conf.set('k', row.n)",
        "os.environ['N'] = row.n",
        "globals()['n'] = row.n",
        "spark.sql(open('q.sql').read().replace('N', row.n))",
        "spark.sql(f'SELECT {row.n} FROM t')",
        "spark.sql(f'SELECT * FROM {row.n}')",
        "spark.sql(f'NOT SQL ( {row.n}')",
        "@register\ndef never_named():\n  return row.n",
    ],
)
def test_it_may_go_anywhere(uses, code):
    assert "any n" in uses(code)


def test_it_is_followed_into_the_modules_beside_the_script(uses):
    audit = "from pyspark.sql.functions import *\ndef stamp(df, v): df.withColumn('at', lit(v))"
    assert uses("from audit import stamp as s\ns(df, row.n)", audit=audit) == ["column at n"]


def test_and_out_of_them(uses):
    main = "import job\nfrom job import n as m\ndf.limit(job.n)\ndf.where(m)"
    assert uses("n = row.n", script="main.py", main=main) == ["condition n", "limit n"]


def test_a_module_that_no_script_imports_may_be_used_by_anything(uses):
    assert uses("", script=None) == ["any"]


def test_source_that_cannot_be_read_rules_nothing_out(uses, monkeypatch, tmp_path):
    assert uses("def (") == ["any"]
    os.mkfifo(tmp_path / "pipe.py")
    assert uses("import pipe\npipe.f(row.n)") == ["any n"]
    monkeypatch.setattr(program, "MOST_BYTES", 10)
    assert uses("") == ["any"]
