"""Makes Hive statements from a seed: the queries that Spark judges, in Hive's own forms."""

import re

from tests.sources.repository import queries
from tests.sources.repository.queries import Query, declared, unqualified

TYPES = queries.TYPES | {"map": "map<string,int>", "records": "array<struct<p:int,q:string>>"}
PICKS = {"k": "int", "picker": "text", "tally": "map", "bins": "records"}
#: Each target's columns, and then its partition keys.
TARGETS = {
    "made.flat": ({"a": "int", "b": "text", "c": "int"}, {}),
    "made.nested": ({"a": "int", "items": "list", "pair": "record"}, {}),
    "made.daily": ({"a": "int", "b": "text"}, {"dt": "text"}),
    "made.hourly": ({"a": "int"}, {"dt": "text", "hr": "int"}),
}
SCHEMA = [
    "CREATE DATABASE made",
    *(f"CREATE TABLE {table} ({declared(own)})" for table, own in queries.TABLES.items()),
    f"CREATE TABLE made.picks ({declared(PICKS, TYPES)}) PARTITIONED BY (shift string)",
    *(
        f"CREATE TABLE {table} ({declared(own)})"
        + (f" PARTITIONED BY ({declared(keys)})" if keys else "")
        for table, (own, keys) in TARGETS.items()
    ),
    queries.VIEW,
    "CREATE VIEW made.owed (k, who, due) AS SELECT h.k, s.buyer, sum(s.price * h.twice) "
    "FROM made.heavy h JOIN made.sales s ON h.k = s.k GROUP BY h.k, s.buyer",
]

_SPARKS_OWN = ("element_at", "->", "to_json", "nvl2", "max_by", "FILTER", "first(")


def _shared(forms):
    return {
        kind: [form for form in own if not any(word in form for word in _SPARKS_OWN)]
        for kind, own in forms.items()
    }


def _joined(shared, own):
    return {kind: [*shared.get(kind, ()), *own.get(kind, ())] for kind in shared | own}


FORMS = {
    "int": ["<map>['a']", "<map>[<text>]", "size(<map>)", "<records>[0].p", "nullif(<int>, <int>)"],
    "text": ["get_json_object(<text>, '$.a')", "regexp_replace(<text>, 'a', <text>)"],
    "list": ["map_values(<map>)", "<records>.p"],
    "map": ["map(<text>, <int>)", "map('a', <int>, 'b', <int>)"],
    "records": ["array(<record>)"],
    "test": ["<text> RLIKE '^a'", "<int> != <int>"],
}
AGGREGATES = {
    "int": ["CAST(avg(<int>) AS int)", "max(if(<test>, <int>, 0))"],
    "text": ["concat_ws(',', collect_set(<text>))"],
    "record": ["named_struct('p', max(<int>), 'q', min(<text>))"],
    "map": ["map('most', max(<int>))"],
    "records": ["collect_list(<record>)"],
}
#: Each with the kinds of its columns.
GENERATORS = {
    "explode(<list>)": ["int"],
    "explode(<records>)": ["record"],
    "explode(<map>)": ["text", "int"],
    "explode(split(<text>, ','))": ["text"],
    "posexplode(<list>)": ["int", "int"],
    "inline(<records>)": ["int", "text"],
    "json_tuple(<text>, 'a', 'b')": ["text", "text"],
    "stack(2, <int>, <text>, <int>, <text>)": ["int", "text"],
}
JOINS = [
    *("JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", "FULL OUTER JOIN"),
    *("LEFT SEMI JOIN", "CROSS JOIN", ","),
]
# Hive has two planners, and refuses a statement that needs both.
_NEEDS_CALCITE = re.compile(r"USING \(|INTERSECT|EXCEPT|max\(inside|SELECT DISTINCT.*GROUP BY")
_BARS_CALCITE = re.compile(r"TRANSFORM|VIEW OUTER|(SORT|DISTRIBUTE|CLUSTER) BY \w+$|INSERT.*INSERT")
# Hive works such a condition out beforehand, and may drop all that it applies to.
_TESTS_A_CONSTANT = re.compile(
    r" (?:WHERE|ON) (?:(?!SELECT|JOIN|GROUP BY|INSERT).)*"
    r"(?:'x'|\b5\b|\b(\w+) (?:>|!=) (?:\w+\.)?\1\b)"
)


class HiveMaker(queries.Maker):
    tables = queries.RELATIONS | {
        "made.picks": PICKS | {"shift": "text"},
        "made.owed": {"k": "int", "who": "text"},
    }
    kinds = (*queries.KINDS, "int", "text", "map")
    forms = _joined(_shared(queries.FORMS), FORMS)
    simplest = queries.SIMPLEST | {"map": "map(<text>, <int>)", "records": "array(<record>)"}
    aggregates = _joined(_shared(queries.AGGREGATES), AGGREGATES)
    windows = (
        *queries.WINDOWS,
        "first_value(<int>) OVER (PARTITION BY <int> ORDER BY <int> ROWS 2 PRECEDING)",
        "dense_rank() OVER (DISTRIBUTE BY <text> SORT BY <int>)",
    )

    def statement(self):
        forms = [self.query, self.created, self.inserted, self.inserted, self.several]
        make = self.chance.choice(forms)
        while True:
            self.relations = dict(self.tables)
            sql = make()
            needs_both = _NEEDS_CALCITE.search(sql) and _BARS_CALCITE.search(sql)
            if not needs_both and not _TESTS_A_CONSTANT.search(sql):
                return sql

    def created(self):
        what = self.chance.choice(["TABLE made.fresh", "TABLE fresh STORED AS ORC", "VIEW made.v"])
        return f"CREATE {what} AS {self.query()}"

    def inserted(self):
        steps = self.steps()
        insert, kinds = self.into(self.chance.choice(list(TARGETS)))
        return f"{steps}{insert} {self.sorted(self.body(2, kinds)).sql}"

    def several(self):
        steps = self.steps()
        source, scope, _ = self.source(1)
        inserts = [
            f"{insert} {self.selection('', scope, None, kinds).sql}"
            for insert, kinds in map(self.into, self.chance.sample(list(TARGETS), 2))
        ]
        return f"{steps}FROM {source} {' '.join(inserts)}"

    def into(self, table):
        """An INSERT up to its query, and the kinds of the values that it takes."""
        columns, keys = TARGETS[table]
        fixed = self.chance.randint(0, len(keys))
        spec = [f"{key} = '1'" if place < fixed else key for place, key in enumerate(keys)]
        partition = (
            f" PARTITION ({', '.join(spec)})" if fixed or (keys and self.sometimes(0.7)) else ""
        )
        names, dynamic = list(columns), list(keys)[fixed:]
        how, listed = self.chance.choice(["INTO", "INTO TABLE", "OVERWRITE TABLE"]), ""
        if how != "OVERWRITE TABLE" and self.sometimes(0.4):
            names = self.chance.sample(names, self.chance.randint(1, len(names)))
            listed = f" ({', '.join(names + dynamic)})"
        kinds = [(columns | keys)[name] for name in names + dynamic]
        return f"INSERT {how} {table}{partition}{listed}", kinds

    def sorted(self, query):
        sortable = [name for name, kind in query.columns.items() if kind in ("int", "text")]
        if sortable and self.sometimes(0.1):
            how = self.chance.choice(["SORT BY", "DISTRIBUTE BY", "CLUSTER BY"])
            return Query(f"{query.sql} {how} {self.chance.choice(sortable)}", query.columns)
        return super().sorted(query)

    def select(self, depth, kinds=None):
        if depth == 2 or kinds or not self.sometimes(0.08):
            return super().select(depth, kinds)
        source, scope, _ = self.source(depth)
        given = [self.expression(kind, scope, 1) for kind in self.chance.sample(self.kinds, 2)]
        columns = {self.name("s"): kind for kind in ("text", "int")}
        script = f"TRANSFORM ({', '.join(given)}) USING 'cat' AS ({declared(columns, TYPES)})"
        return Query(f"SELECT {script} FROM {source}", columns)

    def condition(self, scope):
        test = super().condition(scope)
        return f"NOT {test}" if "SELECT" in test and self.sometimes(0.3) else test

    def subtotals(self, keys):
        listed, each = ", ".join(keys), ", ".join(f"({key})" for key in keys)
        forms = [f"ROLLUP ({listed})", f"{listed} WITH CUBE", f"{listed} WITH ROLLUP"]
        return self.chance.choice([*forms, f"{listed} GROUPING SETS ({each}, ())"])

    def source(self, depth):
        sql, scope, star = self.aliased(depth)
        if self.sometimes(0.2):  # Hive takes no join beside a lateral view
            return self.viewed(sql, scope, star)
        named = list(scope)
        for _ in range(self.chance.choice([0, 0, 0, 1, 1, 1, 2])):
            other, beside, _ = self.aliased(depth)
            how = self.chance.choice(JOINS)
            keys = [
                [kind for name, kind in side if name.endswith(".k")] for side in (named, beside)
            ]
            if how in ("CROSS JOIN", ","):
                sql += f" {how} {other}"
            elif keys == [["int"], ["int"]] and "SEMI" not in how and self.sometimes(0.3):
                sql += f" {how} {other} USING (k)"
            else:
                sql += f" {how} {other} ON {self.matched(scope, beside)}"
            named += beside
            scope += [] if "SEMI" in how else beside
        bare = [pair for pair in unqualified(scope) if pair in unqualified(named)]
        return sql, scope + bare, star

    def aliased(self, depth):
        sql, alias, columns = self.relation(depth)
        scope = [(f"{alias}.{name}", kind) for name, kind in columns.items()]
        return sql, scope, Query(f"{alias}.*", columns)

    def matched(self, scope, beside):
        kinds = ["int", "text"] if self.sometimes(0.15) else ["int"]
        pairs = [[self.expression(kind, side, 1) for side in (scope, beside)] for kind in kinds]
        return " AND ".join(map(" = ".join, pairs))

    def viewed(self, sql, scope, star):
        for _ in range(self.chance.choice([1, 1, 2])):
            call, kinds = self.chance.choice(list(GENERATORS.items()))
            view, made = self.name("v"), {self.name("e"): kind for kind in kinds}
            outer = self.chance.choice(["", "OUTER "])
            sql += f" LATERAL VIEW {outer}{self.filled(call, scope, 1)} {view} AS {', '.join(made)}"
            scope += [(f"{view}.{name}", kind) for name, kind in made.items()]
            star = Query(f"{star.sql}, {view}.*", star.columns | made)
        return sql, scope + unqualified(scope), star


def statement(seed):
    return HiveMaker(seed).statement()
