// A short guided tour, which works on whatever lineage the page has.

import { byId, el, fill } from "./dom.js";
import { chooseTab, unfold } from "./pane.js";
import { scene } from "./scene.js";
import { relatives } from "./shape.js";

/** The dataset that the page opens on, or else one with much on both sides of it. */
async function subjectOf({ start, loaded, state, ask }) {
  if (loaded.details.get(loaded.root)?.type === "dataset") return loaded.root;
  if (start) return start.node;
  if (loaded.overview) {
    const { datasets } = await ask("members", scene.subject, state.at);
    return (datasets.find((dataset) => dataset.writers) ?? datasets[0]).id;
  }
  const reach = ({ id }) =>
    Object.values(relatives(scene.edges, id)).reduce((product, ids) => product * ids.size, 1);
  const datasets = [...scene.nodes.values()].filter((node) => node.type === "dataset");
  return d3.greatest(datasets, reach)?.id;
}

async function columnOf({ source, state, start }, dataset) {
  if (start?.node === dataset && start.column) return start.column;
  const [{ columns }] = await source.details([dataset], state.at);
  const ids = columns.slice(0, 4).map(({ name }) => `${dataset}:${name}`);
  const paths = await Promise.all(ids.map((id) => source.trace(id, state.at)));
  return d3.greatest(paths, (path) => d3.sum(path.nodes, (node) => !node.indirect))?.root;
}

export async function startTour(page, actions) {
  const dataset = await subjectOf(page);
  if (!dataset) return;
  const column = await columnOf(page, dataset);
  const steps = [
    {
      title: `Data flows from ${scene.upright ? "top to bottom" : "left to right"}`,
      text: "Cards are datasets, and circles are the jobs that write them. Blue is upstream of the selected node and green is downstream. Double-click any node to centre on it.",
      show: () => actions.centre(dataset),
    },
    {
      title: "A dataset opens into its columns",
      text: "The arrow on a card opens it. A tag such as pii follows the data from column to column, and stops where it is masked.",
      show: () => actions.filter({ open: [dataset], column: null }, { anchor: dataset }),
    },
    {
      title: "A column lights its whole path",
      text: "Solid lines carry the value. Dashed ones only filter, join or group. Dotted ones cross a gap, where the lineage could not be known.",
      show: () => column && actions.jumpTo(column),
    },
    {
      title: "The details say how",
      text: "Here are the expression, the file and line that wrote it, the runs, and each version, which you can set side by side.",
      target: "pane",
      show() {
        chooseTab("Overview");
        unfold(true);
      },
    },
    {
      title: "Go back in time",
      text: "Step through the changes, or give a time, to see the graph as it was.",
      target: "timeline",
      show: () => unfold(false),
    },
    {
      title: "What would break?",
      text: "Impact lists every column, job and reader that a change affects. Now your turn: press / to search and ? for the keys.",
      target: "views",
      show: () => actions.travel(null),
    },
  ];
  byId("tour")?.remove();
  const card = el("section.floating", {
    id: "tour",
    "aria-label": "Guided tour",
    "aria-live": "polite",
  });
  document.body.append(card);

  async function turnTo(index) {
    document.querySelector(".toured")?.classList.remove("toured");
    const step = steps[index];
    if (!step) return card.remove();
    await step.show?.();
    if (step.target) byId(step.target).classList.add("toured");
    const last = index === steps.length - 1;
    const next = el("button.primary", { onclick: () => turnTo(index + 1) }, last ? "Done" : "Next");
    const skip = !last && el("button.small", { onclick: () => turnTo(steps.length) }, "Skip");
    const footer = el(
      "div",
      {},
      el("span.muted", {}, `${index + 1} of ${steps.length}`),
      skip,
      next,
    );
    fill(card, el("h2", {}, step.title), el("p", {}, step.text), footer);
    next.focus();
  }
  await turnTo(0);
}
