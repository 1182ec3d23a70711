// Starts the page. Each action changes the state, and each change of state redraws.

import { actionsOn } from "./actions.js";
import { byId, el, fill } from "./dom.js";
import { embedded, readContent } from "./embedded.js";
import { showImpact } from "./impact.js";
import { wireKeyboard } from "./keyboard.js";
import { watch } from "./live.js";
import { loader } from "./loading.js";
import { chooseTab, showPane } from "./pane.js";
import { wirePointer } from "./pointer.js";
import { draw, frame } from "./scene.js";
import { wireSearch } from "./search.js";
import { served } from "./served.js";
import { showEmpty, showTrail } from "./stage.js";
import { readState, writeState } from "./state.js";
import { showToolbar, wireToolbar } from "./toolbar.js";
import { splitColumn } from "./words.js";

const PATIENCE = 400;

const content = await readContent(byId("content").textContent);
const source = content.lineage ? embedded(content.lineage) : served;
const { ask, load, complete, forget } = loader(source);

function stateInAddress() {
  const { node, column } = content.start ?? {};
  const state = readState(location.hash);
  return node && !location.hash ? { ...state, node, selected: node, column } : state;
}

const page = {
  source,
  ask,
  start: content.start,
  state: stateInAddress(),
  loaded: { details: new Map(), notices: [] },
  change,
  redraw: (anchor) => draw(page.loaded, page.state, actions, anchor),
  async reload() {
    forget();
    await refresh("root");
    await showMoments();
  },
};
const actions = actionsOn(page);

/** `anchor` is the node that stays in place. Without one, the graph is framed afresh. */
function show(anchor) {
  const { loaded, state } = page;
  fill(
    byId("notices"),
    loaded.notices.map((text) => el("p", {}, text)),
  );
  document.body.dataset.view = ["impact", "path", "overview"].find((is) => loaded[is]) ?? "graph";
  showTrail(loaded, state, actions);
  showPane({ ...page, ...loaded, actions });
  showImpact(loaded.impact, state, actions);
  showEmpty(loaded, state, actions);
  if (loaded.impact) return;
  const framed = page.redraw(anchor);
  if (!framed) frame();
}

async function refresh(anchor) {
  const wanted = page.state;
  const current = () => wanted === page.state;
  document.body.setAttribute("aria-busy", true);
  showToolbar(wanted);
  let early;
  try {
    const fresh = await load(wanted);
    if (!current()) return;
    if (fresh.named) return openOnColumn(fresh.named);
    // Tags may take a while, and the graph need not wait for them.
    early = setTimeout(() => current() && show(anchor), PATIENCE);
    page.loaded = fresh;
    await complete(fresh, wanted);
  } catch (error) {
    if (current()) page.loaded = { error, details: new Map(), notices: [] };
  } finally {
    clearTimeout(early);
  }
  if (!current()) return;
  show(anchor);
  document.body.setAttribute("aria-busy", false);
}

/** Each change is a step for the Back button, unless it is one of many, as in typing. */
function change(changes, { anchor, inPlace } = {}) {
  const before = writeState(page.state);
  page.state = { ...page.state, ...changes };
  const address = writeState(page.state);
  try {
    history[inPlace || address === before ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // A sandboxed page may not touch its address.
  }
  return refresh(anchor);
}

/** For an address that names a column where a node is expected. */
function openOnColumn(column) {
  const [node] = splitColumn(column);
  chooseTab("Overview");
  return change({ node, selected: node, column }, { inPlace: true });
}

async function showMoments() {
  if (page.loaded.error) return;
  const { moments = [] } = await ask("moments").catch(() => ({}));
  showToolbar(page.state, moments);
}

wireToolbar(actions);
wireSearch(page, actions);
wireKeyboard(page, actions);
wirePointer(actions);
addEventListener("popstate", () => {
  page.state = stateInAddress();
  refresh("root");
});

const linked = Boolean(location.hash);
if (source.revision) watch(page);
await refresh();
await showMoments();
if (content.tour && !linked) await actions.tour();
