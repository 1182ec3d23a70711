import json

from tests.sources.repository.helpers import edges, parse, reasons
from tests.support.shared import shared


def record(text, projections, predicates=(), **more):
    """As impalad writes it: a name of three parts is a table's column."""
    labels = [*projections, *(s for sources in projections.values() for s in sources)]
    labels = list(dict.fromkeys([*labels, *(s for sources, _ in predicates for s in sources)]))
    vertices = [{"id": i, "vertexType": "COLUMN", "vertexId": x} for i, x in enumerate(labels)]
    for vertex in vertices:
        if vertex["vertexId"].count(".") > 1:
            vertex["metadata"] = {"tableName": ".".join(vertex["vertexId"].split(".")[:2])}
    links = [(sources, [target], "PROJECTION") for target, sources in projections.items()]
    links += [(sources, targets or projections, "PREDICATE") for sources, targets in predicates]
    return {
        "queryText": text,
        "queryId": "a1:b2",
        "user": "etl",
        "timestamp": 1767225600,
        "endTime": 1767225605,
        "edges": [
            {
                "sources": [*map(labels.index, s)],
                "targets": [*map(labels.index, t)],
                "edgeType": kind,
            }
            for s, t, kind in links
        ],
        "vertices": vertices,
        **more,
    }


DAILY = record(
    "create table daily as select o.k, sum(kg) total, rank() over (order by o.k) r "
    "from orders o join fx using (day) where card = 'hunter2' group by 1",
    {"s.daily.k": ["s.orders.k"], "s.daily.total": ["s.orders.kg"], "s.daily.r": []},
    [(["s.orders.k"], ["s.daily.r"]), (["s.orders.card", "s.orders.day", "s.fx.day"], None)],
)


def read(*records):
    lines = [r if isinstance(r, str) else json.dumps(r) for r in records]
    return parse("--impala-log", "-", stdin="\n".join(lines))


def test_a_write_is_observed_with_impala_s_edges():
    ran = read(DAILY)
    [process] = ran.processes
    assert (process.operation, process.evidence) == ("CREATE_TABLE_AS_SELECT", "observed")
    assert process.run[:3] == ("a1:b2", 1767225600000, 1767225605000)
    assert [d.name for d in (*process.inputs, *process.outputs)] == ["s.fx", "s.orders", "s.daily"]
    assert [(str(s.column), s.dependency.value) for c in process.columns for s in c.sources] == [
        ("s.orders.k", "IDENTITY"),
        ("s.orders.kg", "AGGREGATION"),
        ("s.orders.k", "WINDOW"),
    ]
    assert [(str(s.column), s.dependency.value) for s in process.influences] == [
        ("s.fx.day", "JOIN"),
        ("s.orders.card", "FILTER"),
        ("s.orders.day", "JOIN"),
    ]
    assert "hunter2" not in ran.stdout


def test_a_rerun_is_the_same_process_and_another_write_is_not():
    rerun = DAILY | {"queryId": "c3:d4", "queryText": DAILY["queryText"].replace("hunter2", "x")}
    other = record("create table daily as select k from fx", {"s.daily.k": ["s.fx.k"]})
    first, second, third = read(DAILY, rerun, other).processes
    assert first.id == second.id != third.id


def test_a_select_keeps_the_literals_in_its_labels_to_itself():
    label = "concat(name, 'hunter2')"
    ran = read(record(f"select {label} from t, t.tags", {label: ["s.t.tags.item.name"]}))
    assert (ran.processes[0].outputs, edges(ran.processes)) == ((), {"_c0": ["s.t.tags.name"]})
    assert "hunter2" not in ran.stdout


def test_what_impala_leaves_out_is_a_gap():
    counted = record("insert into n select count(*) from t", {"s.n.total": []})
    located = record("create external table e (a int) location '/data/e'", {})
    for process in read(counted, located).processes:
        assert reasons([process]) == ["unknown_source"]


def test_a_damaged_record_costs_only_itself():
    ran = read(json.dumps(DAILY)[:90], DAILY, "not json", {"queryText": "x"}, DAILY | {"edges": 3})
    assert (ran.status, len(edges(ran.processes))) == (1, 3)
    places = [line.split(":")[1] for line in ran.stderr.splitlines() if "error" in line]
    assert places == ["1", "3", "4", "5"]


def test_indented_records_and_lists():
    ran = read(
        json.dumps(DAILY, indent=2), json.dumps(DAILY, indent=0), json.dumps([DAILY], indent=1)
    )
    assert (ran.status, len(ran.processes)) == (0, 3)


def test_the_samples_of_atlas_s_bridge():
    ran = parse("--impala-log", shared("contracts/atlas-samples/impala-lineage"))
    assert [process.operation for process in ran.processes] == ["CREATE_TABLE_AS_SELECT", "INSERT"]
    assert edges(ran.processes[1:]) == {
        "db_5.table_2.count": ["db_5.table_1.count"],
        "db_5.table_2.id": ["db_5.table_1.id"],
        "db_5.table_2.int_col": [],
    }


def test_an_external_table_is_where_impala_says():
    folder = "hdfs://nn:8020/wh/s.db/daily"
    texts = [
        "create external table s.daily (k int)" + end for end in ("", " location '/wh/s.db/daily'")
    ]
    records = [DAILY, *(record(text, {}) for text in texts)]
    found = read(*(each | {"tableLocation": folder} for each in records)).processes
    assert [[d.location.name for d in p.outputs] for p in found] == [[folder]] * 3
    assert [[d.name for d in p.inputs] for p in found] == [["s.fx", "s.orders"], [], [folder]]
