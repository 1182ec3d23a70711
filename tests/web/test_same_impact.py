"""On random graphs, the served page, the exported page and `impact` list the same."""

import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner

from spark_lineage import parse_sql
from spark_lineage.cli.main import cli
from spark_lineage.model import Gap
from spark_lineage.store import Store
from spark_lineage.store.impact_formats import formatted
from spark_lineage.store.reading import details, lookup, nodes
from spark_lineage.store.reading.impact import impact
from spark_lineage.web.export import page_of_store
from tests.check.test_layered_views import warehouse
from tests.store.test_impact import NAMES
from tests.support.builders import column, process
from tests.support.stores import action, dataset, drop, run, serving
from tests.web.viewing import viewing

pytestmark = pytest.mark.slow

GRAPHS = 10
COLUMNS = ["a", "b", "c", "s", "s.x"]
KINDS = ["", "", "", " TRANSFORMATION", " AGGREGATION", " CONDITIONAL"]
LISTED = """async (names) => {
  const { embedded, readContent } = await import("viewer/embedded.js");
  const { served } = await import("viewer/served.js");
  const { narrowed } = await import("viewer/affected.js");
  const { asCsv, asMarkdown } = await import("viewer/saving.js");
  const content = await readContent(document.getElementById("content").textContent);
  const source = content.lineage ? embedded(content.lineage) : served;
  const answers = [];
  for (const name of names) answers.push(narrowed(await source.impact(name, {})));
  const written = (answer) => ({ ...answer, csv: asCsv(answer), markdown: asMarkdown(answer) });
  return JSON.stringify(answers.map(written));
}"""


def random_graph(seed):
    """With cycles, structs, gaps, folders, copies, queries, unused reads and awkward names."""
    chance = random.Random(seed)
    folder = f"s3://lake{seed}/data"
    names = [*(f"db{seed}.t{n}" for n in range(6)), folder, f"{folder}/in", f"{folder}/out"]

    def some_column(name):
        return f"{name}{'#' if '/' in name else '.'}{chance.choice(COLUMNS)}"

    def unsure(written):
        sources = (s._replace(opaque=chance.random() < 0.12) for s in written.sources)
        return written._replace(sources=tuple(sources))

    for number in range(11):
        target, *read = chance.choices(names, k=3)
        job, ran = f"{chance.choice(NAMES)} {seed}.{number}", chance.choice([None, 1, 2, 3])
        if chance.random() < 0.15:
            yield action(chance.choice(["COPY", "TASK"]), read[:1], [target], ran, job=job)
            continue
        made = process(
            {
                some_column(target): [some_column(chance.choice(read)) + chance.choice(KINDS)]
                for _ in range(3)
            },
            [f"{some_column(read[0])} FILTER"] * (chance.random() < 0.25),
            job=job,
            run=ran and run(ran),
        )
        gap = Gap("unknown_schema", "No schema.", "", datasets=made.inputs[: chance.randrange(2)])
        made = replace(
            made,
            columns=tuple(map(unsure, made.columns)),
            also_reads=(column(some_column(made.inputs[0].name)),) * (chance.random() < 0.3),
            gaps=(gap,) * (chance.random() < 0.12),
        )
        if chance.random() < 0.2:
            fetched = tuple(written._replace(dataset=None) for written in made.columns)
            made = replace(made, operation="SELECT", outputs=(), columns=fetched)
        elif "/" not in target and chance.random() < 0.3:
            location = dataset(chance.choice(names[-3:]))
            columns = chance.sample(["a int", "b int", "c int"], 3)
            made = replace(made, outputs=(dataset(target, *columns, location=location),))
        yield made
    yield drop(chance.choice(names[:6]), 4)


def essence(answer):
    """Of several equally good paths any may be given, so only a path's ends count."""
    facts = ("id", "name", "how", "distance", "deleted", "columns", "writes")
    lists = {
        key: [[*map(entry.get, facts), entry["path"][-1] == entry["name"]] for entry in answer[key]]
        for key in ("affected", "datasets", "jobs", "readers")
    }
    return {**lists, **{key: answer[key] for key in ("name", "total", "totals", "by_how", "notes")}}


def test_the_three_list_the_same(chromium, tmp_path):
    with Store(tmp_path / "lineage.db") as store:
        store.add(each for seed in range(GRAPHS) for each in random_graph(seed))
        store.add(parse_sql(";".join(warehouse(random.Random(0), 3))))
        with store.view() as view:
            ids = [node["id"] for node in nodes.everything(view)["nodes"]]
            ids += [
                f"{node['id']}:{each['name']}"
                for node in details.details(view, lookup.with_ids(view, ids))
                for each in node.get("columns", ())
            ]
            ids = random.Random(0).sample(ids, 250)
            expected = [impact(view, id_) for id_ in ids]
        file = tmp_path / "lineage.html"
        file.write_text(page_of_store(store), "utf-8")
        with serving(store) as url:
            pages = []
            for address in (url, file.as_uri()):
                with viewing(chromium, address) as viewer:
                    pages.append(json.loads(viewer.open().page.evaluate(LISTED, ids)))
    for answer, served, exported in zip(expected, *pages, strict=True):
        assert essence(served) == essence(exported) == essence(answer)
        assert served["csv"] == formatted(answer, "csv")
        assert served["markdown"] == formatted(answer, "markdown")
    printed = CliRunner().invoke(cli, ["impact", ids[0], "--store", store.url, "--format", "json"])
    assert json.loads(printed.stdout) == expected[0]
    for key in ("affected", "jobs", "readers"):
        hows = {entry["how"] for answer in expected for entry in answer[key]}
        assert hows == {"direct", "indirect", "possible"}
