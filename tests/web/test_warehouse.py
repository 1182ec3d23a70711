"""The page on a warehouse of 2,000 tables, at a laptop's size and at a phone's."""

import itertools
import re
from contextlib import contextmanager

import pytest

from spark_lineage.settings import Settings
from spark_lineage.store import Store
from spark_lineage.store.impact_formats import formatted
from spark_lineage.store.reading.impact import impact
from spark_lineage.store.values import iso
from spark_lineage.web.export import page_of_store
from tests.support.stores import copy, day, foreign_table, receive, serving
from tests.web import warehouse
from tests.web.viewing import expect, viewing
from tests.web.warehouse import CHAIN, HOURLY, LONG, USERS

pytestmark = pytest.mark.slow

LAPTOP, PHONE = (1280, 800), (390, 844)
SMALLEST_TEXT = """() => {
  const texts = document.createTreeWalker(document.getElementById("nodes"), NodeFilter.SHOW_TEXT);
  const { a: scale } = new DOMMatrix(getComputedStyle(document.getElementById("scene")).transform);
  const sizes = [];
  while (texts.nextNode()) sizes.push(getComputedStyle(texts.currentNode.parentElement).fontSize);
  return scale * Math.min(...sizes.map(parseFloat));
}"""
CUT_NAMES = """() => [...document.querySelectorAll("#nodes :is(.title span, .column .clip)")]
  .filter((one) => one.scrollWidth > one.clientWidth || one.textContent.includes("…"))
  .map((one) => one.textContent)"""
COVERED = """() => {
  const boxes = (selector) => [...document.querySelectorAll(`#nodes :is(${selector})`)]
    .map((one) => Object.assign(one.getBoundingClientRect(), { one }));
  const meet = (a, b) => a.one !== b.one && Math.min(a.right, b.right) - Math.max(a.x, b.x) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.y, b.y) > 1;
  const texts = boxes(".title span, .job span, .verb span, .column .clip, .more, .badges .chip");
  return boxes(".more, .badges .chip").flatMap((mark) =>
    texts.filter((text) => meet(mark, text)).map((text) => text.one.innerText));
}"""


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("warehouse")
    (folder / "lineage-policy.toml").write_text(warehouse.POLICY)
    with Store(folder / "lineage.db", Settings(root=folder)) as store:
        warehouse.fill(store)
        yield store


@pytest.fixture(scope="module")
def address(filled):
    with serving(filled) as url:
        yield f"{url}/"


@pytest.fixture
def viewer(chromium, address):
    with viewing(chromium, address, LAPTOP) as opened:
        yield opened


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def any_screen(request, chromium, address):
    with viewing(chromium, address, request.param, has_touch=request.param == PHONE) as opened:
        yield opened


@contextmanager
def exported(chromium, store, name, **options):
    file = store.settings.root / "lineage.html"
    file.write_text(page_of_store(store, focus=name, only_focus=True, **options), "utf-8")
    with viewing(chromium, file.as_uri(), LAPTOP) as viewer:
        yield viewer.open()


def within(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return all(
        outer[at] <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_it_opens_on_the_databases_and_their_flows(any_screen):
    page = any_screen.open().page
    assert any_screen.labels(".node") == set(warehouse.DATABASES)
    assert all(within(node, page.locator("#canvas")) for node in page.locator(".node").all())
    assert page.evaluate(SMALLEST_TEXT) >= 10
    expect(page.locator("#pane")).to_contain_text("2,000 datasets")
    any_screen.node("staging").click()
    assert any_screen.settled().labels(".node.upstream") == {"raw_crm", "raw_shop", "raw_logs"}
    expect(page.locator("#pane .pager")).to_have_text("1–15 of 400")
    page.get_by_label("Filter by name").fill("sessions_h")
    assert any_screen.click("web_sessions_hourly").labels("[aria-current]") == {HOURLY}


def test_names_are_whole_and_a_path_is_legible_and_uncovered(any_screen):
    page = any_screen.page
    for name in (LONG, f"{LONG}.revenue", f"{USERS}.email"):
        any_screen.open(name)
        assert page.evaluate(CUT_NAMES) == page.evaluate(COVERED) == []
        assert page.evaluate(SMALLEST_TEXT) >= 10
        assert within(page.locator("[aria-current]"), page.locator("#canvas"))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    canvas, top, foot = (
        page.locator(f"#{n}").bounding_box() for n in ("canvas", "context", "foot")
    )
    assert top["y"] + top["height"] <= canvas["y"] <= foot["y"] - canvas["height"]
    any_screen.open(LONG)
    expect(any_screen.node(LONG).last.locator(".title b")).to_have_text(LONG.partition(".")[2])
    page.locator("#unseen").click()
    expect(page.locator("#unseen")).to_be_hidden()


def test_on_a_phone_the_details_unfold_and_leave_their_node_in_view(chromium, address):
    with viewing(chromium, address, PHONE, has_touch=True) as viewer:
        page = viewer.open(f"{LONG}.revenue").click("Show or hide the details").page
        expect(page.get_by_label("Chosen column")).to_be_visible()
        assert within(page.locator(".node.selected"), page.locator("#canvas"))


def test_a_path_counts_all_that_it_does_not_draw(viewer):
    page = viewer.open(f"{USERS}.email").page
    expect(page.get_by_label("Chosen column")).to_contain_text("45 columns (45 direct) in 45 data")
    for left in (32, 22, 12, 2):
        assert len(viewer.labels(".node[aria-label^=staging]")) == 40 - left
        page.get_by_label(f"Show more: {left} datasets downstream").dispatch_event("click")
        viewer.settled()
    drawn, hidden = viewer.labels(".node"), page.locator(".more").all_inner_texts()
    expect(page.locator("#drawn")).to_have_text(f"{len(drawn)} of 46 datasets on its path")
    assert len(drawn) + hidden.count("+1 dataset") == 46
    expect(page.locator(".column.lit")).to_have_count(len(drawn))


def test_joins_are_counted_beside_the_values_and_come_on_request(viewer):
    page = viewer.open(f"{LONG}.revenue").page
    assert viewer.labels(".node") == set(CHAIN)
    assert page.locator(".more").all_inner_texts() == ["+8 indirect"] * 4
    assert (page.locator(".flow.direct").count(), page.locator(".flow").count()) == (4, 4)
    viewer.click("Show more: 8 indirect upstream", viewer.node(LONG))
    expect(page.locator(".flow.indirect")).to_have_count(8)


def test_hiding_deleted_datasets_leaves_the_path_whole(viewer):
    page = viewer.open(f"{LONG}.revenue", deleted="off").page
    kept = [name for name in CHAIN if name != CHAIN[2]]
    assert viewer.labels(".node") == set(kept)
    ids = [viewer.node(name).get_attribute("data-id") for name in kept]
    for ends in itertools.pairwise(ids):
        line = '.flow.direct[data-source="{}"][data-target="{}"]'.format(*ends)
        expect(page.locator(line)).to_have_count(1)


def test_a_count_says_what_it_counts_and_a_click_shows_that(viewer):
    page = viewer.open(USERS, depth=1).page
    expect(viewer.node(USERS).locator(".more")).to_have_text("+37 jobs")
    viewer.click("Show more: 37 jobs downstream")
    expect(page.locator(".node.process")).to_have_count(13)
    expect(viewer.node(USERS).locator(".more")).to_have_text("+27 jobs")
    viewer.open(LONG, depth=1, processes="off")
    expect(viewer.node(LONG).locator(".more")).to_have_text("+6 datasets")
    viewer.click("Show more: 6 datasets upstream")
    expect(page.locator(".node.upstream")).to_have_count(9)


def test_the_impact_list_pages_filters_and_saves(viewer, filled):
    with filled.view() as view:
        whole, near = (impact(view, USERS, distance=distance) for distance in (None, 2))
    page = viewer.open(USERS).click("Impact").page
    names = []
    for first in range(0, whole["total"], 100):
        expect(page.locator("#impact .pager")).to_contain_text(f"{first + 1:,}–")
        names += page.locator("#impact td:first-child .link").all_inner_texts()
        page.get_by_label("Next entries").dispatch_event("click")
    assert names == [entry["name"] for entry in whole["affected"]]
    assert len(names) > 400
    page.get_by_label("Distance").select_option("2")
    for form in ("CSV", "Markdown"):
        with page.expect_download() as saved:
            viewer.settled().click(form)
        assert saved.value.path().read_text("utf-8") == formatted(near, form.lower())
    page.get_by_label("indirect", exact=True).uncheck()
    page.get_by_label("Filter by name").press_sequentially("core.")
    expect(page.locator("#impact tbody tr")).to_have_count(5)
    page.locator("#impact tbody .link").first.click()
    expect(page.locator(".column.chosen")).to_contain_text("email")
    page.go_back()
    expect(page.get_by_label("Filter by name")).to_have_value("core.")


def test_search_pages_and_lists_every_column_with_a_tag(viewer):
    page = viewer.open().click("pii").page
    options = page.get_by_role("listbox").get_by_role("option")
    expect(page.locator("#search-total")).to_have_text("24 shown, of 46 columns")
    viewer.click("Show more")
    expect(options).to_have_count(46)
    assert len(set(options.all_inner_texts())) == 46
    page.get_by_label("Search", exact=True).fill("users.email")
    expect(options).to_have_text([f"{USERS}.emailcolumn"])


def test_jobs_of_one_name_are_told_apart(viewer):
    page = viewer.open(HOURLY).page
    for namespace in ("europe", "america"):
        expect(viewer.node(f"nightly_load in {namespace}")).to_contain_text(namespace)
    page.get_by_label("Search", exact=True).fill("nightly_load")
    found = page.get_by_role("listbox").get_by_role("option")
    expect(found).to_have_count(2)
    assert len(set(found.all_inner_texts())) == 2


def test_runs_page_and_follow_the_time(viewer):
    viewer.open(HOURLY).node("web_sessions_hourly.sql").click()
    runs = viewer.settled().tab("Runs")
    expect(runs.locator(".pager")).to_have_text(f"1–50 of {warehouse.RUNS}")
    viewer.click("Next runs").click("Next runs")
    expect(runs.locator(".entry")).to_have_count(20)
    viewer.page.get_by_label("Show the graph as of").fill("2021-09-13T02:30")
    expect(runs.locator(".entry")).to_contain_text(["2 rows", "1 row", "0 rows"])
    expect(runs.locator(".entry")).to_have_count(3)


def test_a_masked_error_is_readable_and_says_that_it_is_masked(viewer):
    viewer.open(HOURLY).node("nightly_load in europe").click()
    error = viewer.settled().tab("Runs").locator(".error")
    expect(error).to_contain_text("cannot cast masked to INT in column amount")
    event = viewer.tab("Event")
    expect(event).to_contain_text("after masking")
    assert not re.search("hunter2|as received", event.inner_text(), re.IGNORECASE)


def test_back_undoes_each_step(viewer):
    page = viewer.open(USERS).page
    viewer.node(USERS).click()
    viewer.settled().click("email").click("Impact")
    for shown in (".column.chosen", ".node.process", "#pane[hidden]"):
        page.go_back()
        expect(page.locator(shown).first).to_be_attached()
    assert viewer.settled().labels("[aria-current]") == {USERS}


def test_a_double_click_centres_though_the_pane_opens_under_it(viewer):
    page = viewer.open(USERS).page
    boxes = {name: viewer.node(name).last.bounding_box() for name in viewer.labels(".dataset")}
    name, box = next((n, box) for n, box in boxes.items() if 940 < box["x"] + 60 < 1270)
    page.mouse.move(box["x"] + 60, box["y"] + 20)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#pane")).to_be_visible()
    expect(page.locator("[aria-current]")).to_have_attribute("aria-label", name)


def test_a_dragged_node_stays_where_it_was_put(viewer):
    page = viewer.open(USERS, depth=1).page
    node = page.locator(".node.dataset.downstream").first
    name = node.get_attribute("aria-label")
    node.hover()
    page.mouse.down()
    page.mouse.move(900, 140, steps=2)
    page.mouse.up()
    node = page.locator(f'.node[aria-label="{name}"]')
    put = node.bounding_box()
    viewer.click("Columns", viewer.node(USERS))
    assert node.bounding_box() == pytest.approx(put, abs=1)

    def offset():
        return node.bounding_box()["y"] - viewer.node(USERS).bounding_box()["y"]

    before = offset() / put["height"]
    viewer.click("Overview")
    page.go_back()
    expect(node).to_be_attached()
    assert offset() / node.bounding_box()["height"] == pytest.approx(before, abs=0.05)


def test_going_back_in_the_tour_never_blanks_the_page(viewer):
    page = viewer.open(LONG).click("Help and keys").click("Take the tour").page
    tour = page.get_by_label("Guided tour")
    for step in range(1, 5):
        expect(tour).to_contain_text(f"{step} of 6")
        viewer.click("Next", tour)
    page.get_by_label("Step through changes").fill("0")
    expect(page.get_by_role("status")).to_contain_text("Here is all the lineage of that time")
    assert "staging" in viewer.settled().labels(".node")
    viewer.click("Next", tour)
    expect(page.locator(".column.chosen")).to_have_text("revenue")


@pytest.mark.parametrize("way", ["Sign in", "Search"])
def test_signing_in_after_closing_the_dialog(chromium, filled, monkeypatch, way):
    monkeypatch.setenv("SPARK_LINEAGE_SERVE_READ_TOKEN", token := "read-token-0123456789")
    with serving(filled, Settings()) as url, viewing(chromium, url, LAPTOP) as viewer:
        page = viewer.page
        page.goto(f"{url}/#node={USERS}")
        viewer.click("Close")
        (page.get_by_text(way) if way == "Sign in" else page.locator("#search")).click()
        page.get_by_label("Read token").fill(token)
        page.keyboard.press("Enter")
        expect(viewer.node(USERS)).to_be_visible()


def test_the_edge_of_an_export_says_what_lies_outside(chromium, filled):
    with filled.view() as view:
        first, *_ = impact(view, f"{USERS}.email")["affected"]
    with exported(chromium, filled, first["dataset"]) as viewer:
        page, users = viewer.page, viewer.node(USERS)
        expect(users.locator(".more")).to_have_text("39 not in file")
        expect(users.locator("button.more")).to_have_count(0)
        chosen = viewer.open(f"{USERS}.email").page.get_by_label("Chosen column")
        expect(chosen).to_contain_text("More may read it, outside this file.")
        expect(chosen).not_to_contain_text("Nothing is known")
        page.get_by_label("Search", exact=True).fill("#pii")
        expect(page.locator("#search-doubt")).to_contain_text("of the store's 3,602 datasets")
        page.keyboard.press("Escape")
        viewer.click("Impact")
        expect(page.locator("#impact .problem")).to_contain_text("39 more nodes")
        viewer.open(first["dataset"], view="impact")
        expect(page.locator("#impact .problem")).to_have_count(0)


def test_an_open_page_shows_new_lineage_and_a_producer_s_drop(viewer, filled):
    """It changes the warehouse, so it comes last."""
    page = viewer.open(LONG).page
    place = viewer.node(LONG).last.bounding_box()
    filled.add([copy(LONG, "reporting.board_pack", 30, "revenue", job="board")])
    dropped = foreign_table(LONG, lifecycleStateChange={"lifecycleStateChange": "DROP"})
    schema = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/DatasetEvent"
    event = {"eventTime": iso(day(31)), "producer": "x", "schemaURL": schema, "dataset": dropped}
    receive(filled, event)
    expect(viewer.node("reporting.board_pack")).to_be_attached()
    expect(page.locator("[aria-current]")).to_contain_text("deleted")
    assert page.locator("[aria-current]").bounding_box() == pytest.approx(place, abs=1)
