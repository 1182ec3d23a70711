"""Makes valid Spark queries from a seed. It tracks names and types, not lineage."""

import random
from typing import NamedTuple

TYPES = {"int": "int", "text": "string", "list": "array<int>", "record": "struct<p:int,q:string>"}
TABLES = {
    "made.crates": {"k": "int", "kg": "int", "fruit": "text", "sizes": "list", "label": "record"},
    "made.plots": {"k": "int", "area": "int", "grower": "text"},
    "made.sales": {"k": "int", "price": "int", "kg": "int", "buyer": "text", "lots": "list"},
}
VIEW = (
    "CREATE VIEW made.heavy AS SELECT k, kg * 2 AS twice, label FROM made.crates WHERE fruit > 'a'"
)


def declared(columns, types=TYPES):
    return ", ".join(f"{name} {types[kind]}" for name, kind in columns.items())


SCHEMA = [
    "CREATE DATABASE IF NOT EXISTS made",
    *(f"CREATE TABLE {table} ({declared(own)}) USING parquet" for table, own in TABLES.items()),
    VIEW,
]
RELATIONS = TABLES | {"made.heavy": {"k": "int", "twice": "int", "label": "record"}}

# Each <type> is replaced by an expression of that type.
FORMS = {
    "int": [
        *("(<int> + <int>)", "(<int> * 3)", "(- <int>)", "abs(<int>)", "length(<text>)"),
        *("coalesce(<int>, <int>)", "nvl(<int>, 0)", "greatest(<int>, <int>)", "size(<list>)"),
        *("CASE WHEN <test> THEN <int> ELSE <int> END", "CASE <int> WHEN 1 THEN <int> END"),
        *("if(<test>, <int>, 7)", "nvl2(<text>, <int>, <int>)", "CAST(<text> AS int)"),
        *("<record>.p", "<list>[0]", "element_at(<list>, <int>)"),
        "aggregate(<list>, 0, (total, item) -> total + item)",
    ],
    "text": [
        *("upper(<text>)", "concat(<text>, '-', <text>)", "(<text> || <text>)", "<record>.q"),
        *("CAST(<int> AS string)", "substr(<text>, <int>)", "sha2(<text>, 256)"),
        *("coalesce(<text>, 'none')", "to_json(<record>)"),
    ],
    "list": [
        "array(<int>, <int>)",
        "transform(<list>, item -> item + <int>)",
        "sort_array(<list>)",
    ],
    "record": ["named_struct('p', <int>, 'q', <text>)", "coalesce(<record>, <record>)"],
    "test": [
        *("<int> > <int>", "<int> BETWEEN 1 AND <int>", "<text> LIKE 'a%'", "<int> IN (1, 2)"),
        *("<text> IS NOT NULL", "(<test> AND <test>)", "(<test> OR <test>)", "NOT (<test>)"),
        "array_contains(<list>, <int>)",
    ],
}
SIMPLEST = {
    "int": "5",
    "text": "'x'",
    "list": "array(<int>)",
    "record": "named_struct('p', <int>, 'q', <text>)",
    "test": "<int> > 0",
}
AGGREGATES = {
    "int": [
        *("max(<int>)", "CAST(sum(<int>) AS int)", "CAST(count(*) AS int)", "max_by(<int>, <int>)"),
        *("CAST(count(DISTINCT <text>) AS int)", "min(<int>) FILTER (WHERE <test>)"),
    ],
    "text": ["min(<text>)", "first(<text>)"],
    "list": ["collect_list(<int>)"],
    "record": ["first(<record>)"],
}
WINDOWS = [
    "row_number() OVER (PARTITION BY <text> ORDER BY <int>)",
    "rank() OVER (ORDER BY <int> DESC)",
    "max(<int>) OVER (PARTITION BY <int>)",
    "lag(<int>) OVER (ORDER BY <text>)",
]
KINDS = ["int", "int", "int", "text", "text", "list", "record"]


class Query(NamedTuple):
    sql: str
    columns: dict


def unqualified(scope):
    """The references that need no table's alias before them."""
    bare = [name.partition(".")[2] for name, _ in scope]
    return [(n, kind) for n, (_, kind) in zip(bare, scope, strict=True) if bare.count(n) == 1]


class Maker:
    """Another engine's maker replaces these tables, and the methods where its grammar differs."""

    tables, kinds = RELATIONS, KINDS
    forms, simplest, aggregates, windows = FORMS, SIMPLEST, AGGREGATES, WINDOWS

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.relations = dict(self.tables)
        self.names = 0

    def query(self):
        return self.steps() + self.sorted(self.body(2)).sql

    def steps(self):
        """A WITH clause, or nothing."""
        steps = []
        for _ in range(self.chance.choice([0, 0, 1, 2])):
            step, name = self.body(1), self.name("step")
            steps.append(f"{name} AS ({step.sql})")
            self.relations[name] = step.columns
        return f"WITH {', '.join(steps)} " if steps else ""

    def sorted(self, query):
        sql, columns = query
        sortable = [name for name, kind in columns.items() if kind in ("int", "text")]
        if sortable and self.sometimes(0.2):
            sql += f" ORDER BY {self.chance.choice(sortable)} LIMIT 10"
        return Query(sql, columns)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def sometimes(self, share):
        return self.chance.random() < share

    def body(self, depth, kinds=None):
        left = self.select(depth, kinds)
        if not self.sometimes(0.2):
            return left
        operator = self.chance.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
        right = self.select(depth - 1, list(left.columns.values()))
        return Query(f"{left.sql} {operator} {right.sql}", left.columns)

    def select(self, depth, kinds=None):
        source, scope, star = self.source(depth)
        return self.selection(f" FROM {source}", scope, star, kinds)

    def selection(self, source, scope, star, kinds):
        if self.sometimes(0.5):
            source += f" WHERE {self.condition(scope)}"
        if kinds is None and star and self.sometimes(0.25):
            return Query(f"SELECT {star.sql}{source}", star.columns)
        kinds = kinds or self.chance.choices(self.kinds, k=self.chance.randint(1, 4))
        if self.sometimes(0.25):
            items, grouping = self.grouped(scope, kinds)
        else:
            items, grouping = [self.item(scope, kind) for kind in kinds], ""
        # Names are reused on purpose, so that an alias may hide a column of the source.
        names = self.chance.sample(
            ["k", "kg", "fruit", *(self.name("c") for _ in kinds * 2)], len(kinds)
        )
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, names, strict=True))
        distinct = "DISTINCT " if self.sometimes(0.1) else ""
        columns = dict(zip(names, kinds, strict=True))
        return Query(f"SELECT {distinct}{listed}{source}{grouping}", columns)

    def item(self, scope, kind):
        if kind == "int" and self.sometimes(0.15):
            return self.filled(self.chance.choice(self.windows), scope, 0)
        if kind == "int" and self.sometimes(0.08):
            return f"(SELECT max(inside.area) FROM made.plots inside WHERE {self.link(scope)})"
        return self.expression(kind, scope, 2)

    def grouped(self, scope, kinds):
        plain = [pair for pair in scope if pair[1] in ("int", "text")]
        keys = self.chance.sample(plain, min(len(plain), self.chance.randint(1, 2)))
        rollup = self.sometimes(0.15)
        items = []
        for kind in kinds:
            fitting = [name for name, own in keys if own == kind]
            if fitting and self.sometimes(0.5):
                items.append(self.chance.choice(fitting))
            else:
                items.append(self.filled(self.chance.choice(self.aggregates[kind]), scope, 1))
        if not keys:
            return items, ""
        names = [name for name, _ in keys]
        grouping = f" GROUP BY {self.subtotals(names) if rollup else ', '.join(names)}"
        if self.sometimes(0.3):
            qualified = [pair for pair in scope if "." in pair[0]]
            grouping += self.filled(" HAVING max(<int>) > 1", qualified, 0)
        return items, grouping

    def subtotals(self, keys):
        return f"ROLLUP ({', '.join(keys)})"

    def condition(self, scope):
        if self.sometimes(0.15):
            return f"EXISTS (SELECT inside.price FROM made.sales inside WHERE {self.link(scope)})"
        if self.sometimes(0.15):
            inner = "SELECT area FROM made.plots WHERE grower > 'a'"
            return f"{self.expression('int', scope, 0)} IN ({inner})"
        return self.expression("test", scope, 2)

    def link(self, scope):
        outer = [name for name, kind in scope if kind == "int" and "." in name]
        return f"inside.k = {self.chance.choice(outer or ['1'])}"

    def relation(self, depth):
        if depth > 0 and self.sometimes(0.4):
            sql, columns = self.body(depth - 1)
            sql = f"({sql})"
        else:
            sql, columns = self.chance.choice(list(self.relations.items()))
        alias = self.name("t")
        return f"{sql} {alias}", alias, columns

    def source(self, depth):
        """The FROM clause, the references that are in scope, and a star over some of them."""
        sql, alias, columns = self.relation(depth)
        scope = [(f"{alias}.{name}", kind) for name, kind in columns.items()]
        star, shared = Query(self.chance.choice(["*", f"{alias}.*"]), columns), []
        if self.sometimes(0.45):
            other_sql, other, others = self.relation(depth)
            beside = [(f"{other}.{name}", kind) for name, kind in others.items()]
            how = self.chance.choice(["", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"])
            star = Query(f"{alias}.*", columns)
            if columns.get("k") == others.get("k") == "int" and self.sometimes(0.4):
                sql, star, shared = f"{sql} {how} JOIN {other_sql} USING (k)", None, [("k", "int")]
                scope, beside = (
                    [p for p in side if not p[0].endswith(".k")] for side in (scope, beside)
                )
            else:
                keys = [self.expression("int", side, 1) for side in (scope, beside)]
                sql = f"{sql} {how} JOIN {other_sql} ON {' = '.join(keys)}"
            scope += [] if " " in how else beside
        if self.sometimes(0.15):
            view, item = self.name("v"), self.name("e")
            exploded = self.expression("list", scope, 1)
            outer = self.chance.choice(["", "OUTER "])
            sql += f" LATERAL VIEW {outer}explode({exploded}) {view} AS {item}"
            scope.append((f"{view}.{item}", "int"))
            star = star and Query(f"{alias}.*, {item}", columns | {item: "int"})
        return sql, scope + shared + unqualified(scope), star

    def expression(self, kind, scope, depth):
        if depth > 0 and self.sometimes(0.55):
            return self.filled(self.chance.choice(self.forms[kind]), scope, depth - 1)
        names = [name for name, own in scope if own == kind]
        return self.chance.choice(names) if names else self.filled(self.simplest[kind], scope, 0)

    def filled(self, form, scope, depth):
        first, *rest = form.split("<")
        for part in rest:
            kind, _, text = part.partition(">")
            first += self.expression(kind, scope, depth) + text
        return first


def query(seed):
    return Maker(seed).query()
