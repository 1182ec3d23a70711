"""The page in a real browser, both served and as one exported file."""

import base64
import json
import re
import struct
from contextlib import contextmanager

import pytest

from spark_lineage import parse_sql
from spark_lineage.settings import Settings
from spark_lineage.store import Store
from spark_lineage.store.values import iso
from spark_lineage.web import page as assembling
from spark_lineage.web.export import page_of, page_of_store
from tests.support.stores import about, copy, day, foreign_event, foreign_table, receive, serving
from tests.web import sample
from tests.web.viewing import expect, viewing

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "lineage-policy.toml").write_text(sample.POLICY)
    with Store(folder / "lineage.db", Settings(root=folder)) as store:
        store.add(sample.processes())
        tables = [[foreign_table(name)] for name in ("team.t00", "dbt.model")]
        receive(store, foreign_event("COMPLETE", 2, *tables))
        yield store


@pytest.fixture(scope="module")
def addresses(filled):
    file = filled.settings.root / "lineage.html"
    file.write_text(page_of_store(filled), encoding="utf-8")
    with serving(filled) as url:
        yield {"served": f"{url}/", "exported": file.as_uri()}


@pytest.fixture(params=["served", "exported"])
def viewer(request, chromium, addresses):
    with viewing(chromium, addresses[request.param]) as opened:
        yield opened


@pytest.fixture
def served(chromium, addresses):
    with viewing(
        chromium, addresses["served"], permissions=["clipboard-read", "clipboard-write"]
    ) as opened:
        yield opened


def style(locator, name):
    return locator.first.evaluate(f"one => getComputedStyle(one).{name}")


def test_the_graph_runs_left_to_right_in_two_colours(viewer):
    page = viewer.open("stage.orders", depth=3).page
    order = ["kafka://broker", "s3://lake/orders/late", "raw.orders", "stage.orders", "mart.daily"]
    lefts = [viewer.node(name).bounding_box()["x"] for name in order]
    assert lefts == sorted(lefts)
    assert viewer.labels("[aria-current]") == {"stage.orders"}
    assert {"raw.orders", "kafka://broker:9092/orders"} < viewer.labels(".node.upstream")
    assert {"mart.daily", "ml.scores"} < viewer.labels(".node.downstream")
    tiles = [page.locator(f".node.{kind} .tile") for kind in ("upstream", "downstream")]
    assert len({style(tile, "color") for tile in tiles}) == 2
    assert style(page.locator(".process .tile"), "borderRadius") == "50%"
    icons = page.locator(".tile .icon").evaluate_all("all => all.map(one => one.classList[1])")
    assert {f"icon-{n}" for n in ("table", "folder", "radio", "layout-dashboard", "zap")} < set(
        icons
    )
    expect(viewer.node("tmp.scratch")).to_contain_text("temporary")
    expect(viewer.node("daily.py")).to_contain_text("failed")

    viewer.node("mart.daily").hover()
    assert viewer.labels(".node.near") == {
        *("mart.daily", "insert daily.py", "insert score.py", "insert scratch.py", "insert team00")
    }
    expect(viewer.node("raw.orders")).to_have_css("opacity", "0.45")
    viewer.node("mart.daily").click()
    assert viewer.settled().labels(".node.selected") == {"mart.daily"}
    viewer.node("mart.daily").dblclick()
    expect(viewer.node("mart.daily")).to_have_attribute("aria-current", "true")
    page.go_back()
    expect(viewer.node("stage.orders")).to_have_attribute("aria-current", "true")


def test_columns_come_ten_a_page_with_search(viewer):
    orders = viewer.open("raw.orders", depth=1).node("raw.orders")
    viewer.click("Columns", orders)
    expect(orders.locator(".column")).to_have_count(10)
    expect(viewer.column("raw.orders", "email").locator(".tag.own")).to_have_text("pii")
    viewer.click("Next columns").click("Next columns")
    expect(orders.locator(".pager")).to_have_text("21–23 of 23")
    orders.get_by_label("Search columns").press_sequentially("_18")
    expect(orders.locator(".column")).to_have_text(["extra_18int"])
    viewer.click("Columns", viewer.node("stage.orders"))
    tag = viewer.column("stage.orders", "contact").locator(".tag")
    expect(tag).to_have_attribute("title", "From raw.orders.email")


def test_a_column_lights_its_whole_path(viewer):
    page = viewer.open("stage.orders", depth=1).choose("stage.orders", "amount").page
    assert "kafka://broker:9092/orders" in viewer.labels(".node")  # beyond the depth
    expect(viewer.column("mart.daily", "total")).to_have_class(re.compile("lit downstream"))
    expect(viewer.column("raw.orders", "status")).to_have_class(re.compile("indirect"))
    kinds = [page.locator(f".flow.{kind} .wire") for kind in ("direct", "indirect", "uncertain")]
    assert len({style(kind, "strokeDasharray") for kind in kinds}) == 3
    expect(viewer.node("ml.scores")).to_contain_text("1 gap")
    expect(viewer.column("ml.scores", "score").locator("> .icon")).to_be_visible()
    chosen = page.get_by_label("Chosen column")
    expect(chosen).to_contain_text("round(amount)")
    expect(chosen).to_contain_text("Written by jobs/clean.py:12")
    page.get_by_label("Indirect").uncheck()
    expect(page.locator(".flow.indirect")).to_have_count(0)
    viewer.click("raw.orders.amount", chosen)
    expect(page.locator(".column.chosen")).to_have_text("amount")


def test_expand_buttons_and_filters(viewer):
    page = viewer.open("mart.daily", depth=1).page
    viewer.click("Show more: 14 jobs downstream").click("Show more: 4 jobs downstream")
    expect(viewer.node(re.compile(r"^team\.t"))).to_have_count(15)
    expect(viewer.node("stage.orders")).to_have_css("opacity", "0.55")
    expect(viewer.node("raw.orders")).to_have_count(0)
    page.get_by_label("Depth").select_option("2")
    page.get_by_label("Processes").uncheck()
    page.get_by_label("Deleted", exact=True).uncheck()
    viewer.settled()
    expect(page.locator(".node.process")).to_have_count(0)
    expect(viewer.node("stage.orders")).to_have_count(0)
    ends = [viewer.node(name).get_attribute("data-id") for name in ("raw.orders", "mart.daily")]
    expect(page.locator('.edge[data-source="{}"][data-target="{}"]'.format(*ends))).to_have_count(1)


def test_the_details_pane(viewer):
    page = viewer.open("stage.orders", depth=3).click("Realign and fit").page
    viewer.node("clean.py").click()
    expect(viewer.tab("Overview")).to_contain_text("round(amount) FROM raw.orders")
    expect(viewer.tab("Runs").locator(".entry")).to_contain_text(["3,000 rows", "1,000 rows"])
    page.get_by_role("tabpanel").get_by_role("button").last.click()
    expect(page.get_by_role("tabpanel")).to_contain_text('"rows": 1000')
    viewer.click("Compare", viewer.tab("History"))
    row = page.locator(".sides .changed", has_text="expression amount")
    expect(row.locator("td")).to_have_text(["round(extra_18)", "round(amount)"])
    page.get_by_label("Only changes").check()
    expect(page.locator(".sides tbody tr:not(.changed)")).to_have_count(0)
    viewer.click("Close").click("Realign and fit").node("ml.scores").click()
    expect(viewer.tab("Overview")).to_contain_text("a pandas function hides the lineage")
    viewer.node("raw.orders").click()
    expect(viewer.tab("Overview")).to_contain_text("extra_18")
    viewer.node("dbt.model").click()
    expect(viewer.tab("Event")).to_contain_text("https://example.org/dbt")
    viewer.click("Close the details")
    expect(page.get_by_label("Details", exact=True)).to_be_hidden()


def test_the_time_picker(viewer):
    page = viewer.open("stage.orders").choose("stage.orders", "amount").page
    page.get_by_label("Show the graph as of").fill("2021-09-02T12:00")
    expect(viewer.column("raw.orders", "extra_18")).to_be_visible()
    expect(page.locator(".node.deleted")).to_have_count(0)
    page.get_by_label("Step through changes").fill("0")
    expect(viewer.node("mart.daily")).to_have_count(0)
    page.get_by_label("Show the graph as of").fill("2020-01-01T00:00")
    expect(page.get_by_role("heading", name="No lineage at that time")).to_be_visible()
    viewer.click("Latest")
    expect(viewer.node("stage.orders")).to_contain_text("deleted")


def test_search_and_the_keyboard(viewer):
    page = viewer.open().page
    page.keyboard.type("/.orders")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["raw.orderstable"])
    page.get_by_label("Include deleted").check()
    expect(page.get_by_role("listbox")).to_contain_text("stage.ordersdeleted")
    page.get_by_label("Search", exact=True).fill("daily.tot")
    page.keyboard.press("Enter")
    expect(page.locator(".column.chosen")).to_have_text("total")
    for key in ("i", "Escape", "Escape", "ArrowLeft", "ArrowLeft", "ArrowLeft", "Space", "Enter"):
        page.keyboard.press(key)
        viewer.settled()
    expect(viewer.node("stage.orders")).to_be_focused()
    expect(viewer.node("stage.orders").locator(".column")).to_have_count(3)
    expect(page.get_by_role("heading", name="stage.orders")).to_be_visible()
    page.keyboard.press("c")
    expect(viewer.node("stage.orders")).to_have_attribute("aria-current", "true")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Full screen")


def test_names_and_sql_are_never_markup(viewer):
    page = viewer.open("ml.scores").page
    viewer.node("task </script>").click()
    expect(viewer.tab("Overview").locator("pre")).to_have_text(sample.MARKUP)
    viewer.node("mart.daily").click()
    expect(viewer.tab("Runs").locator("pre")).to_have_text(sample.MARKUP)
    assert (page.locator("img").count(), page.title()) == (0, "Lineage")


def test_zoom_drag_realign_and_full_screen(served):
    node = served.open("raw.orders", depth=1).node("raw.orders")
    start = node.bounding_box()
    assert served.click("Zoom in").node("raw.orders").bounding_box()["width"] > start["width"]
    served.click("Zoom out").node("raw.orders").hover()
    served.page.mouse.down()
    served.page.mouse.move(300, 200, steps=2)
    served.page.mouse.up()
    assert node.bounding_box()["y"] < start["y"] - 100
    assert served.click("Realign and fit").node("raw.orders").bounding_box() == pytest.approx(start)
    served.click("Full screen")
    expect(served.page.locator(":root:fullscreen")).to_have_count(1)


def test_light_and_dark_and_a_png_of_each(viewer):
    page, corners = viewer.open("ml.scores", depth=1).page, []
    for theme in ("light", "dark"):
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        with page.expect_download() as saved:
            viewer.click("Save as PNG")
        picture = saved.value.path().read_bytes()
        assert picture.startswith(b"\x89PNG")
        assert struct.unpack(">I", picture[16:20])[0] > 1500
        corner, colours = page.evaluate(COLOURS, base64.b64encode(picture).decode())
        assert colours > 100
        corners.append(corner)
        viewer.click("Switch between light and dark")
    assert corners[0] > 200 > 50 > corners[1]


COLOURS = """async (png) => {
  const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.width, image.height);
  return [data[0], new Set(new Uint32Array(data.buffer)).size];
}"""


def test_a_link_shows_the_same_view(served):
    served.open("mart.daily", processes="off", at=iso(day(4)))
    served.click("Show more: 14 jobs downstream").click("Realign and fit")
    page = served.choose("stage.orders", "amount").click("Copy a link to this view").page
    expect(page.get_by_text("on the clipboard")).to_be_visible()
    link, drawn = page.evaluate("navigator.clipboard.readText()"), page.inner_text("#nodes")
    page.goto("about:blank")
    page.goto(link)
    assert served.settled().page.inner_text("#nodes") == drawn


ANSWERS = """async (questions) => {
  const { embedded, readContent } = await import("viewer/embedded.js");
  const content = await readContent(document.getElementById("content").textContent);
  const { served } = await import("viewer/served.js");
  const source = content.lineage ? embedded(content.lineage) : served;
  const answers = await Promise.all(questions.map(([what, ...rest]) => source[what](...rest)));
  const hidden = (n) => Object.values(n.hidden).flat().map((h) => [h.id, h.type, h.place]);
  return answers.map(({ nodes, edges }) => [
    nodes.map((n) => [n.id, n.dataset ? [n.possible, n.indirect] : hidden(n)].join()).sort(),
    edges.map((e) => [[e.source, e.target].sort(), e.subtype, e.process, e.side].join()).sort(),
  ]);
}"""


def test_the_exported_page_walks_as_the_store_does(chromium, addresses, filled):
    questions = []
    names = ["kafka://broker:9092/orders", "raw.orders", "stage.orders", "mart.daily", "ml.scores"]
    for name in names:
        found = about(filled, name)
        for at, depth in ((None, 1), (iso(day(2)), 9)):
            expand = [f"{about(filled, 'mart.daily')['id']}:outputs:5"][: depth - 1]
            options = {"at": at, "depth": depth, "limit": 3, "cap": 400, "expand": expand}
            questions.append(["graph", {"node": found["id"], **options}])
            questions += [["trace", f"{found['id']}:{c['name']}", at] for c in found["columns"][:4]]
    answers = []
    for address in addresses.values():
        with viewing(chromium, address) as viewer:
            answers.append(viewer.open().page.evaluate(ANSWERS, questions))
    for question, from_store, from_page in zip(questions, *answers, strict=True):
        assert from_page == from_store, json.dumps(question)


def test_the_tour_of_a_zipped_page(chromium, tmp_path, monkeypatch):
    monkeypatch.setattr(assembling, "_ZIPPED_FROM", 0)
    file = tmp_path / "demo.html"
    file.write_text(page_of(sample.processes(), focus="mart.daily.total", tour=True), "utf-8")
    with viewing(chromium, file.as_uri(), color_scheme="dark") as viewer:
        tour = viewer.open().page.get_by_label("Guided tour")
        for step in range(1, 6):
            expect(tour).to_contain_text(f"{step} of 6")
            viewer.click("Next", tour)
        viewer.click("Done", tour)
        expect(tour).to_have_count(0)
        expect(viewer.page.locator(".column.chosen")).to_have_text("total")
        expect(viewer.page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_column_written_by_position_shows_its_sources(chromium, tmp_path):
    file = tmp_path / "lineage.html"
    written = parse_sql("INSERT INTO mart.sink SELECT fare + tip FROM raw.trips")
    file.write_text(page_of(written, focus="mart.sink"), "utf-8")
    with viewing(chromium, file.as_uri()) as viewer:
        pane = viewer.open().page.get_by_role("tabpanel")
        expect(pane).to_contain_text("by position")
        viewer.click("#0", pane)
        expect(pane.get_by_label("Chosen column")).to_contain_text("fare + tip")
        expect(pane.get_by_label("Chosen column")).to_contain_text("raw.trips.tip")


@pytest.fixture(params=["served", "exported"])
def showing(request, chromium, tmp_path):
    """Opens the page on a store of the test's own."""

    @contextmanager
    def show(store):
        file = tmp_path / "lineage.html"
        file.write_text(page_of_store(store), "utf-8")
        with serving(store) as url:
            address = url if request.param == "served" else file.as_uri()
            with viewing(chromium, address, (1280, 800)) as viewer:
                yield viewer

    return show


def test_a_job_s_source_and_run_are_one_node_that_says_where_they_differ(showing, tmp_path):
    with Store(tmp_path / "lineage.db") as store:
        store.add([copy("raw.new", "mart.t", job="etl/load.py")], at=day(1))
        store.add(copy("raw.old", "mart.t", number, job="load.py") for number in (2, 3, 5))
        store.prune(day(4))
        with showing(store) as viewer:
            job = viewer.open("mart.t").page.locator(".node.process")
            expect(job).to_contain_text("differs from source")
            job.click()
            pane = viewer.settled().page.locator("#pane")
            expect(pane).to_contain_text("declared and observed")
            expect(pane).to_contain_text("reads raw.newOnly in the source")
            assert viewer.page.locator("#unseen").is_hidden()  # though the pane took its room
            expect(viewer.click("its source").page.get_by_role("tabpanel")).to_contain_text(
                '"job": "etl/load.py"'
            )
            expect(viewer.tab("Runs")).to_contain_text("were pruned")
            chosen = viewer.open("mart.t.x").page.get_by_label("Chosen column")
            expect(chosen).to_contain_text("Source: raw.new.x (identity)Run: raw.old.x (identity)")
            viewer.open("mart.t", at=iso(day(3)))
            expect(viewer.page.get_by_role("status")).to_contain_text("may lack lineage")


def test_a_path_goes_through_views_and_not_around_them(showing, tmp_path):
    sql = """
        CREATE VIEW v.one AS SELECT x FROM raw.a WHERE k > 0;
        CREATE VIEW v.two AS SELECT x FROM v.one;
        CREATE TABLE mart.far AS SELECT x FROM v.two;
        CREATE TABLE mart.both AS SELECT x FROM v.two UNION ALL SELECT x FROM raw.a"""
    with Store(tmp_path / "lineage.db") as store:
        store.add(parse_sql(sql))
        with showing(store) as viewer:
            chain = {("raw.a", "v.one"), ("v.one", "v.two")}
            assert viewer.open("mart.far.x").lines() == {*chain, ("v.two", "mart.far")}
            sources = viewer.page.get_by_label("Chosen column").locator(".entry .link")
            expect(sources).to_have_text(["v.two.x"])
            chain |= {("v.two", "mart.far"), ("v.two", "mart.both")}
            assert viewer.open("raw.a.x").lines() == {*chain, ("raw.a", "mart.both")}
            assert viewer.open("raw.a.k").lines() == chain
            assert viewer.open("raw.a", processes="off").lines() == {*chain, ("raw.a", "mart.both")}
            rows = viewer.open("raw.a.x", view="impact", match="mart.far").page.locator("tbody tr")
            expect(rows).to_contain_text(["via v.two.x"])


def test_a_token_then_an_empty_store_then_a_large_one(chromium, tmp_path, monkeypatch):
    token = "read-token-0123456789"
    monkeypatch.setenv("SPARK_LINEAGE_SERVE_READ_TOKEN", token)
    with (
        Store(tmp_path / "lineage.db") as store,
        serving(store) as url,
        viewing(chromium, url) as viewer,
    ):
        page = viewer.page
        page.goto(url)
        for given, then in (("wrong", "was not accepted"), (token, "No lineage yet")):
            page.get_by_label("Read token").fill(given)
            page.keyboard.press("Enter")
            expect(page.get_by_text(then)).to_be_visible()
        store.add(copy("raw.hub", f"team.t{n}", job=f"job{n}") for n in range(100))
        page.reload()
        viewer.node("raw").click()
        viewer.click("hub")
        expect(page.get_by_role("button", name="Show more: 97 jobs downstream")).to_be_visible()


def test_a_link_may_name_a_column(viewer):
    page = viewer.open("stage.orders").choose("stage.orders", "amount").page
    chosen, lit = re.search("column=[^&]+", page.url)[0], viewer.labels("#nodes .node")
    page.goto("about:blank")
    viewer.open("Stage.Orders.amount")
    assert chosen in page.url
    assert viewer.labels("[aria-current].node") == {"stage.orders"}
    assert viewer.labels("#nodes .node") == lit
