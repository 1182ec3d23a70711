// The keys, and the help that lists them.

import { byId, el, facts, showDialog } from "./dom.js";
import { elementOf, scene } from "./scene.js";

const BUTTONS = {
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "realign",
  f: "fullscreen",
  "?": "help",
};
const HELP = [
  ["/", "Search"],
  ["← →", "Go upstream or downstream"],
  ["↑ ↓", "Go to the node, or the column, above or below"],
  ["Enter", "Show a node's details, or a column's path"],
  ["Space", "Open or close a dataset's columns"],
  ["c", "Centre the graph on a node, as a double click does"],
  ["i", "List its impact, or go back to the graph"],
  ["Esc", "Let go of the column, then of the node"],
  ["+ − 0", "Zoom in, zoom out, realign"],
  ["f", "Full screen"],
];

export function showHelp(actions) {
  const keys = facts(HELP.map(([key, meaning]) => [el("kbd", {}, key), meaning]));
  const licences = el(
    "details",
    {},
    el("summary.muted", {}, "Licences"),
    el("pre", {}, byId("licences").content.textContent),
  );
  function onclick() {
    byId("dialog").close();
    actions.tour();
  }
  showDialog(
    "Keys",
    keys,
    el("p", {}, el("button.primary", { onclick }, "Take the tour")),
    licences,
  );
}

/** Along the flow it follows an edge. Across it, it goes to what is nearest. */
function neighbour(id, key) {
  const place = (one) => {
    const { x, y, width, height } = scene.boxes.get(one);
    return scene.upright
      ? { along: y + height / 2, across: x }
      : { along: x + width / 2, across: y };
  };
  const [here, edges, ids] = [place(id), [...scene.edges.values()], [...scene.boxes.keys()]];
  const keys = scene.upright ? ["Up", "Down", "Left", "Right"] : ["Left", "Right", "Up", "Down"];
  const choices = [
    edges.filter((edge) => edge.target === id).map((edge) => edge.source),
    edges.filter((edge) => edge.source === id).map((edge) => edge.target),
    ids.filter((one) => place(one).across < here.across),
    ids.filter((one) => place(one).across > here.across),
  ];
  const apart = (one, axis) => Math.abs(place(one)[axis] - here[axis]);
  return d3.least(
    choices[keys.indexOf(key.slice("Arrow".length))],
    (one) => 8 * apart(one, "along") + apart(one, "across"),
  );
}

function move(target, key, state) {
  const node = target.closest(".node");
  const row = { ArrowUp: target.previousElementSibling, ArrowDown: target.nextElementSibling }[key];
  if (target.matches(".column") && row) return row.focus();
  const start = [state.selected, scene.subject, ...scene.nodes.keys()].find((id) =>
    scene.nodes.has(id),
  );
  const id = node ? neighbour(node.dataset.id, key) : start;
  if (id) elementOf(id).focus();
}

export function wireKeyboard(page, actions) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const typing = target.closest("input:not([type=checkbox]), select, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const id = target.matches(".node") && target.dataset.id;
    const listing = Boolean(page.loaded.impact);
    if (key === "/") byId("search").select();
    else if (page.loaded.root && (key === "i" || (listing && key === "Escape")))
      actions.view(listing ? null : "impact");
    else if (Object.hasOwn(BUTTONS, key)) byId(BUTTONS[key]).click();
    else if (key === "Escape")
      page.state.column ? actions.chooseColumn(null) : actions.select(null);
    else if (key.startsWith("Arrow") && !listing && !target.closest("#pane"))
      move(target, key, page.state);
    else if (id && key === "Enter") actions.select(id);
    else if (id && key === " " && target.matches(".dataset")) actions.toggleColumns(id);
    else if (id && key === "c" && !target.matches(".database")) actions.centre(id);
    else return;
    event.preventDefault();
  });
}
