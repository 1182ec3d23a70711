// What the pane says of the chosen column.

import { disagreementOn } from "./agreement.js";
import { el, fill, icon, list } from "./dom.js";
import { summary } from "./saving.js";
import { withoutShortcuts } from "./views.js";
import {
  breakable,
  columnName,
  count,
  endOf,
  everyColumn,
  link,
  place,
  plain,
  splitColumn,
  tagChip,
  writtenName,
} from "./words.js";

const FEW = 4;

export function chosenColumn(detail, context) {
  const { path } = context;
  const [, name] = splitColumn(path.root);
  const column = detail.columns.find((one) => one.name === name);
  const upstream = withoutShortcuts(path.edges.filter((edge) => edge.side === "upstream"));
  const arriving = upstream.filter((edge) => edge.target === path.root);
  const outside = path.outside?.[detail.id]?.inputs.length > 0;
  const none = outside ? "What feeds it is not in this file." : "No column is known to feed it.";
  return el(
    "section.focus",
    { "aria-label": "Chosen column" },
    el("b", {}, breakable(name)),
    el("span.muted", {}, column?.type),
    column?.tags.map((tag) => el("p.muted", {}, tagChip(tag), tag.from && ` from ${tag.from}`)),
    arriving.length
      ? d3.groups(arriving, (edge) => edge.process).map((group) => writer(detail, group, context))
      : el("p.muted", {}, none),
    impactOf(context),
  );
}

/** The expression and its sources. Many columns that only decide the rows are folded away. */
function writer(detail, [id, edges], { path, details, actions }) {
  const datasets = d3.index(path.datasets, (dataset) => dataset.id);
  function source([column, some]) {
    const [dataset, field] = [datasets.get(splitColumn(column)[0]), splitColumn(column)[1]];
    const how = new Set(some.map((edge) => (edge.possible ? "possibly" : plain(edge.subtype))));
    const label =
      dataset && field
        ? link(breakable(columnName(dataset, field)), () => actions.chooseColumn(column))
        : (dataset?.name ?? "an unknown input");
    return el("li.entry", {}, label, el("span.end", {}, [...how].join(", ")));
  }
  const { process, agreement } = details.get(id) ?? {};
  const [, name] = splitColumn(path.root);
  const written = everyColumn(process?.columns ?? []).find(
    (one) => one.dataset === detail.name && writtenName(one) === name,
  );
  const where = process && (place(written?.origin) || place(process.origin) || process.job);
  const sources = d3.groups(
    d3.sort(edges, (edge) => edge.type),
    (edge) => edge.source,
  );
  const values = sources.filter(([, [first]]) => first.type === "DIRECT").map(source);
  const others = sources.slice(values.length).map(source);
  const heading = el(
    "summary.muted",
    {},
    `${count(others.length, "column")} filter, join or group`,
  );
  return [
    written?.expression && el("pre", {}, written.expression),
    others.length > FEW
      ? [list(values), el("details", {}, heading, list(others))]
      : list([...values, ...others]),
    disagreementOn(agreement, [name, columnName(detail, name)]),
    where &&
      el(
        "p.muted",
        { title: where },
        "Written by ",
        link(breakable(endOf(where)), () => actions.select(id)),
      ),
  ];
}

/** The totals are the impact list's own, and may come later. */
function impactOf({ path, ask, state, actions }) {
  const said = el("div.reach", {}, el("p.muted", {}, "Counting what it affects…"));
  const button = el(
    "button.small",
    { onclick: () => actions.view("impact") },
    icon("list"),
    "List them",
  );
  function told(answer) {
    const any = Object.values(answer.totals).some(Boolean);
    const outside = answer.partial && "More may read it, outside this file.";
    const text = any ? summary(answer) : !outside && "Nothing is known to read it.";
    return [el("p", {}, [text, outside].filter(Boolean).join(" ")), any && button];
  }
  ask("impact", path.root, { at: state.at, limit: 0 })
    .then(told, (error) => el("p.problem", {}, error.message))
    .then((content) => fill(said, content));
  return said;
}
