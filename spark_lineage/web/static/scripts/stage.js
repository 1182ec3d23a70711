// What stands around the graph: the trail above it, and the message when there is none.

import { byId, el, fill, icon, keepingFocus } from "./dom.js";
import { count, nameOf, splitColumn } from "./words.js";

/** Where the person is, the way back, and how much of it is drawn. */
export function showTrail(loaded, state, actions) {
  const { root, details, impact, path } = loaded;
  const [dataset, column] = state.column && (path || impact) ? splitColumn(state.column) : [];
  const node = details.get(dataset ?? (impact && state.selected) ?? root);
  const step = (text, onclick) =>
    onclick
      ? el("button.clip", { onclick, title: text }, text)
      : el("b.clip", { title: text }, text);
  const steps = [
    step("Overview", state.node && (() => actions.centre(null))),
    node && step(nameOf(node), column && (() => actions.chooseColumn(null))),
    column && step(column),
  ].filter(Boolean);
  fill(
    byId("trail"),
    steps.map((one, index) => [index > 0 && icon("chevron-right"), one]),
  );
  fill(byId("drawn"), drawnOf(loaded));

  const view = (name, picture, value) =>
    el(
      "button",
      {
        "aria-pressed": String(Boolean(impact) === Boolean(value)),
        "data-key": `view ${name}`,
        onclick: () => actions.view(value),
      },
      icon(picture),
      name,
    );
  byId("views").hidden = !root;
  keepingFocus(() =>
    fill(byId("views"), view("Graph", "workflow", null), view("Impact", "list", "impact")),
  );
}

function drawnOf({ shape, overview, path }) {
  if (!shape?.total) return null;
  const some = (drawn, all, noun) => (drawn < all ? `${drawn} of ` : "") + count(all, noun);
  return overview
    ? `${some(shape.nodes.size, shape.total, "database")}, ${some(shape.edges.size, shape.flows, "flow")}`
    : `${some(shape.nodes.size, shape.total, "dataset")}${path.truncated ? " or more" : ""} on its path`;
}

export function showEmpty({ error, shape, impact }, state, actions) {
  byId("empty").hidden = Boolean(impact || shape?.nodes.size);
  const button = (text, onclick) => el("button.primary", { onclick }, text);
  const [title, text, remedy] = error?.noAnswer
    ? ["No answer", error.message, button(error.locked ? "Sign in" : "Try again", actions.reload)]
    : state.at
      ? [
          "No lineage at that time",
          error?.message,
          button("Go to the latest", () => actions.travel(null)),
        ]
      : [
          "No lineage yet",
          error?.message ?? "Send some with --to, or post OpenLineage events to /api/v1/lineage.",
        ];
  fill(byId("empty"), el("h2", {}, title), el("p.muted", {}, text), remedy);
}
