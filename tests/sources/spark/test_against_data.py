"""Proves lineage against data: if changing an input column changes an output, lineage says so.

Seeded random pipelines run on real Spark, once as a write and once more for each changed column.
"""

import random
from collections import Counter
from typing import NamedTuple

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F

from spark_lineage.model import Dependency, Flow
from spark_lineage.sources.spark import registry
from tests.sources.spark import catalogue

# Not repeated on older Sparks: the rules that it proves are the same, and the cases run there.
pytestmark = pytest.mark.slow

SEED = 2031
ROWS = 24
COLUMNS = {
    "main": [("a",), ("b",), ("c",), ("d",), ("s", "x"), ("s", "y"), ("list",)],
    "side": [("e",), ("f",), ("g",)],
}
SCHEMAS = {
    "main": "a long, b long, c long, d long, s struct<x:long,y:long>, list array<long>",
    "side": "e long, f long, g long",
}


class Pipeline:
    """Builds the same pipeline from the same seed. Every column is a number, for any next step."""

    def __init__(self, seed, read):
        self.random = random.Random(seed)
        self.read = read
        self.count = 0

    def build(self, first):
        pick = self.random
        nested = [F.col("s.x"), F.col("s").getField("y"), F.size("list")]
        chosen = pick.sample([*map(F.col, "abcd"), *nested], 4)
        df = self.read("main").select(*map(self.named, chosen))
        steps = [*pick.sample(STEPS, pick.randint(0, 2)), first]
        for step in steps:
            df = step(self, df)
            while len(df.columns) < 3:
                df = df.select("*", self.named(F.col(df.columns[0]) % 3))
        return df.select(*pick.sample(df.columns[:-1], 1), df.columns[-1])

    def named(self, column):
        self.count += 1
        return column.alias(f"v{self.count}")

    def some(self, df, count):
        return [F.col(name) for name in self.random.sample(df.columns, count)]

    def side(self, count):
        names = self.random.sample("efg", count)
        return self.read("side").select(*[self.named(F.col(name)) for name in names])

    def arithmetic(self, df):
        a, b = self.some(df, 2)
        return df.select("*", self.named(a * 2 + F.coalesce(b, F.lit(0))))

    def case(self, df):
        a, b, c = self.some(df, 3)
        return df.select("*", self.named(F.when(a % 2 == 0, b).otherwise(c)))

    def repack(self, df):
        a, b, c = self.some(df, 3)
        packed = F.struct(a.alias("p"), b.alias("q")).withField("q", c)
        swapped = packed.cast("struct<q:long,p:long>")
        return df.select("*", self.named(swapped[self.random.choice("pq")]))

    def lambdas(self, df):
        a, b, c = self.some(df, 3)
        kept = F.filter(F.transform(F.array(a, b), lambda x: x + 1), lambda x: x > c)
        return df.select("*", self.named(F.size(kept)))

    def filter(self, df):
        (a,) = self.some(df, 1)
        return df.where(a % 3 != 0)

    def join(self, df):
        side, (a,) = self.side(2), self.some(df, 1)
        how = self.random.choice(["inner", "left", "full", "left_semi", "left_anti"])
        return df.join(side, a == F.col(side.columns[0]), how)

    def union(self, df):
        return df.select(*self.some(df, 3)).union(self.side(3))

    def self_union(self, df):
        return df.union(df.select(*reversed(df.columns)))

    def subtract(self, df):
        return df.select(*self.some(df, 2)).exceptAll(self.side(2))

    def distinct(self, df):
        return df.select(*[self.named(c % 2) for c in self.some(df, 3)]).distinct()

    def aggregate(self, df):
        a, b, c = self.some(df, 3)
        grouped = self.random.choice([df.groupBy, df.rollup])(a)
        return grouped.agg(self.named(F.max(b)), self.named(F.sum(c)))

    def pivot(self, df):
        a, b, c = self.random.sample(df.columns, 3)
        wide = df.groupBy(a).pivot(b, [1, 2]).sum(c)
        return wide.select(*[self.named(F.col(name)) for name in wide.columns])

    def unpivot(self, df):
        a, b, c = [self.named(column.cast("long")) for column in self.some(df, 3)]
        three = df.select(a, b, c)
        tall = three.unpivot(three.columns[0], three.columns[1:], "label", "value")
        return tall.select(three.columns[0], self.named(F.col("value")))

    def window(self, df):
        a, b, c = self.some(df, 3)
        return df.select("*", self.named(F.sum(a).over(Window.partitionBy(b).orderBy(c))))

    def explode(self, df):
        (a,) = self.some(df, 1)
        repeated = F.explode(F.sequence(F.lit(0), a % 3))
        return df.select(self.named(repeated), "*")

    def top(self, df):
        return df.orderBy(*self.some(df, len(df.columns))).limit(9)

    def subquery(self, df):
        a, b = self.random.sample(df.columns, 2)
        side = self.side(2)
        e, f = side.columns
        value = f"(SELECT max({e}) FROM {{side}} WHERE {f} = {a}) + {b}"
        self.count += 1
        text = f"SELECT *, {value} AS v{self.count} FROM {{df}}"
        return df.sparkSession.sql(text, df=df, side=side)

    def checkpoint(self, df):
        return df.select(*reversed(df.columns)).localCheckpoint()


class Unpacking(Pipeline):
    """Each of these steps runs alone, so that every source that it is given must have an effect."""

    def build(self, first):
        return first(self, self.read("main").select(*"abcd"))

    def unpacked(self, df, generator, width):
        names = [f"u{self.count}_{place}" for place in range(width)]
        tall = df.select(generator.alias(*names))
        return tall.select(*[self.named(F.col(name).cast("long")) for name in names])

    def longs(self, df):
        return [column.cast("long") for column in self.some(df, 3)]

    def stack(self, df):
        a, b, c = self.longs(df)
        return self.unpacked(df, F.stack(F.lit(2), a, b, c), 2)

    def inline(self, df):
        a, b, c = self.longs(df)
        zipped = F.arrays_zip(F.array(a, b), F.array_repeat(c, 2))
        return self.unpacked(df.select(zipped.alias("z")), F.inline("z"), 2)

    def explode_map(self, df):
        a, b, c = self.longs(df)
        built = F.create_map(F.lit(-1), a, F.coalesce(b, F.lit(0)), c)
        return self.unpacked(df.select(built.alias("m")), F.explode("m"), 2)

    def map_entries(self, df):
        a, b, c = self.longs(df)
        built = F.map_from_arrays(F.array(F.coalesce(a, F.lit(0)), F.lit(-1)), F.array(b, c))
        return self.unpacked(df, F.inline(F.map_entries(built)), 2)

    def positions(self, df):
        return self.unpacked(df, F.posexplode(F.array(*self.longs(df))), 2)


STEPS = [
    step
    for name, step in vars(Pipeline).items()
    if callable(step) and name not in ("__init__", "build", "named", "some", "side")
]
UNPACKING = ("stack", "inline", "explode_map", "map_entries", "positions")


class Trial(NamedTuple):
    name: str
    events: list
    #: (table, field path, output column) for each change that was seen to have an effect.
    effects: list


def _write_inputs(folder):
    """Each table as it is, and once for each column with only that column changed."""
    import pyarrow
    import pyarrow.parquet

    pick = random.Random(SEED)

    def draw(path):
        return (
            [pick.randrange(6) for _ in range(pick.randrange(4))]
            if path == ("list",)
            else pick.randrange(6)
        )

    for table, paths in COLUMNS.items():
        original = {path: [draw(path) for _ in range(ROWS)] for path in paths}
        for changed in [(), *paths]:
            values = original | ({changed: [draw(changed) for _ in range(ROWS)]} if changed else {})
            columns = {path[0]: values[path] for path in paths if len(path) == 1}
            if table == "main":
                pairs = zip(values["s", "x"], values["s", "y"], strict=True)
                columns["s"] = [{"x": x, "y": y} for x, y in pairs]
            pyarrow.parquet.write_table(
                pyarrow.table(columns), folder / ".".join((table, *changed))
            )


def _contents(df):
    rows = df.collect()
    return {name: Counter(row[name] for row in rows) for name in df.columns}


@pytest.fixture(scope="module")
def trials(spark, spark_spool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proof")
    _write_inputs(folder)
    files = {
        file.name: spark.read.schema(SCHEMAS[file.name.split(".")[0]]).parquet(str(file))
        for file in folder.iterdir()
    }

    def build(seed, step, table=None, path=()):
        kind = Unpacking if step.__name__ in UNPACKING else Pipeline
        used = set()

        def read(name):
            used.add(name)
            return files[".".join((name, *path)) if name == table else name]

        return kind(seed, read).build(step), used

    found = []
    for number, step in enumerate([*STEPS, *(getattr(Unpacking, name) for name in UNPACKING)]):
        seed = SEED + number
        spark_spool.new_events()
        df, used = build(seed, step)
        df.write.parquet(str(folder / f"output-{seed}"))
        events, before = spark_spool.new_events(), _contents(df)
        effects = []
        for table in sorted(used):
            for path in COLUMNS[table]:
                after = _contents(build(seed, step, table, path)[0])
                effects += [(table, path, name) for name in before if after[name] != before[name]]
        found.append(Trial(f"{step.__name__} (seed {seed})", events, effects))
    return found


def unexplained(trials):
    missing = []
    for trial in trials:
        (process,) = catalogue.processes(trial.events)
        assert not process.gaps, trial.name
        sources = {column.path[0]: column.sources for column in process.columns}
        for table, path, output in trial.effects:
            claimed = [source.column for source in (*sources[output], *process.influences)]
            if not any(c.dataset.parts[-1] == table and c.path == path for c in claimed):
                missing.append(f"{trial.name}: {table}.{'.'.join(path)} changes {output}")
    return missing


def test_every_change_is_explained(trials):
    assert all(trial.effects for trial in trials)
    assert unexplained(trials) == []


def test_an_unpacked_column_has_no_source_that_leaves_it_unchanged(trials):
    chosen = [trial for trial in trials if trial.name.split()[0] in UNPACKING]
    assert len(chosen) == len(UNPACKING)
    for trial in chosen:
        (process,) = catalogue.processes(trial.events)
        claimed = {
            ("main", s.column.path, column.path[0])
            for column in process.columns
            for s in column.sources
        }
        assert claimed == set(trial.effects), trial.name


def _first_child(node, inputs, tracer):
    return inputs[0]


@pytest.mark.parametrize(
    ("rules", "kind", "broken"),
    [
        (registry.operator, "Filter", _first_child),
        (registry.operator, "Union", _first_child),
        (registry.operator, "Deduplicate", _first_child),
        (registry.function, "WindowExpression", lambda expr, args, scope: args[0]),
        (registry.function, "GetStructField", lambda expr, args, scope: args[0].field("x")),
        (
            registry.function,
            "CaseWhen",
            lambda expr, args, scope: Flow.merge(args[1:]).through(Dependency.TRANSFORMATION),
        ),
    ],
)
def test_a_broken_rule_is_caught(trials, monkeypatch, rules, kind, broken):
    assert rules.find(kind)
    monkeypatch.setitem(rules._rules, kind, broken)
    assert unexplained(trials)
