// The details pane.

import { reveal } from "./camera.js";
import { allDatabases, databaseCards, oneDatabase } from "./databases.js";
import { byId, el, fill, icon, iconButton, keepingFocus } from "./dom.js";
import { rawEvent, runs, versions } from "./history.js";
import { overview } from "./overview.js";
import { breakable, chip, count, iconOf, marksOf, nameOf, plain } from "./words.js";

let [tab, shown, chosenEvent, turn] = ["Overview", null, null, 0];

const TABS = {
  Overview: overview,
  Runs: runs,
  History: async (detail, { ask, state }) => versions(await ask("history", detail.id, state.at)),
  async Event(detail, context) {
    const id = chosenEvent ?? detail.event ?? (await latestWrite(detail, context));
    return rawEvent(id && (await context.ask("event", id)));
  },
};

async function latestWrite({ id }, { ask, source, state }) {
  const history = await ask("history", id, state.at);
  if (history.runs.length) return history.runs[0].event;
  const { edges } = await ask("graph", {
    node: id,
    depth: 1,
    limit: 3,
    expand: [],
    cap: 40,
    at: state.at,
  });
  const writers = edges.filter((edge) => edge.target === id && edge.kind === "write");
  const [writer] = await source.details(
    writers.map((edge) => edge.source),
    state.at,
  );
  return writer?.event ?? history.changes[0]?.event;
}

export function chooseTab(name) {
  tab = name;
}

/** On a phone the pane starts as a strip, which leaves the room to the graph. */
export function unfold(is = !byId("pane").classList.contains("unfolded")) {
  byId("pane").classList.toggle("unfolded", is);
}

/** What the pane is about: its header, and its content or its tabs. */
function subjectOf(context) {
  const { state, details, actions } = context;
  const close = iconButton("x", "Close the details", () => actions.select(null));
  if (context.overview) {
    const { databases, jobs } = context.overview;
    const card = databaseCards(context.overview).find(({ id }) => id === state.selected);
    const sizes = [
      count(
        d3.sum(databases, (one) => one.size),
        "dataset",
      ),
      count(jobs, "job"),
    ];
    return card
      ? {
          id: card.id,
          header: header(
            iconOf(card),
            card.name,
            card.kind === "table" && chip(card.namespace),
            close,
          ),
          content: () => oneDatabase(card, context),
        }
      : {
          id: "all",
          header: header(
            icon("waypoints"),
            count(databases.length, "database"),
            sizes.map((text) => chip(text)),
          ),
          content: () => allDatabases(context),
        };
  }
  const detail = !context.impact && details.get(state.selected);
  if (!detail) return null;
  const evidence = detail.agreement ? "declared and observed" : detail.evidence;
  const kinds =
    detail.type === "process" ? [detail.engine, evidence] : [detail.kind, detail.category];
  const chips = [kinds.filter(Boolean).map((kind) => chip(plain(kind))), marksOf(detail, detail)];
  const centre = iconButton("crosshair", "Centre the graph on it", () => actions.centre(detail.id));
  return {
    id: `${detail.id} ${context.path?.root}`,
    header: header(iconOf(detail), nameOf(detail, { short: true }), chips, [centre, close]),
    tabs: Object.keys(TABS),
    content: (more) => TABS[tab](detail, { ...context, ...more }),
  };
}

/** The pane opens or closes at once, so that the graph knows its room. Its content may come later. */
export async function showPane(context) {
  const [pane, subject, mine] = [byId("pane"), subjectOf(context), ++turn];
  const same = subject?.id === shown;
  if (!same) chosenEvent = null;
  [shown, pane.hidden] = [subject?.id, !subject];
  if (!subject) return;

  function turnTo(name, event = null) {
    [tab, chosenEvent] = [name, event];
    fill(panel);
    showPane(context);
  }
  const button = (name) =>
    el(
      "button",
      {
        role: "tab",
        "aria-selected": String(name === tab),
        "data-key": `tab ${name}`,
        onclick: () => turnTo(name),
      },
      name,
    );
  const [top, panel] = [byId("pane-top"), byId("panel")];
  const tabs = subject.tabs && el("div", { role: "tablist" }, subject.tabs.map(button));
  keepingFocus(() => fill(top, subject.header, tabs));
  panel.ariaLabel = subject.tabs ? tab : "Lists";
  if (!same) fill(panel);
  let content;
  try {
    content = await subject.content({ showEvent: (id) => turnTo("Event", id) });
  } catch (error) {
    content = el("p.problem", {}, error.message);
  }
  if (mine === turn) keepingFocus(() => fill(panel, content));
}

function header(picture, name, chips, tools) {
  function toggle(is) {
    unfold(is);
    for (const node of document.querySelectorAll(".node.selected")) reveal(node);
  }
  const fold = iconButton("chevron-down", "Show or hide the details", () => toggle(), {
    class: "fold",
  });
  return el(
    "header",
    {},
    el("span.tile", {}, picture),
    el(
      "div",
      { onclick: () => toggle(true) },
      el("h2", {}, breakable(name)),
      el("div.chips", {}, chips),
    ),
    el("div.tools", {}, fold, tools),
  );
}
