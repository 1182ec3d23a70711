// The details pane's first tab: a dataset's schema, or a process's query.

import { chosenColumn } from "./column.js";
import { el, facts, list, section } from "./dom.js";
import {
  breakable,
  chip,
  count,
  everyColumn,
  isPosition,
  place,
  plain,
  splitColumn,
  tagChip,
  touchedBy,
  when,
  writtenName,
} from "./words.js";

const MOST_COLUMNS = 500;

export function overview(detail, context) {
  return detail.type === "process" ? processOverview(detail) : datasetOverview(detail, context);
}

function gapsOf(gaps) {
  const gap = ({ reason, message, remedy, origin }, columns) =>
    el(
      "div.problem",
      {},
      el("b", {}, plain(reason)),
      el("span.muted", {}, " ", [place(origin), columns.join(", ")].filter(Boolean).join(" · ")),
      el("p", {}, message),
      remedy && el("p.muted", {}, remedy),
    );
  return section(
    "Gaps",
    gaps.map((one) => gap(one, touchedBy(one))),
  );
}

const rest = (items) =>
  items.length > MOST_COLUMNS &&
  el("p.muted", {}, `And ${count(items.length - MOST_COLUMNS, "more column")}.`);

function datasetOverview(detail, context) {
  const entry = (column) =>
    el(
      "li.entry",
      { style: `padding-left:${column.depth * 12}px` },
      el(
        "button",
        { onclick: () => context.actions.chooseColumn(`${detail.id}:${column.name}`) },
        breakable(column.name),
      ),
      column.tags.map((tag) => tagChip(tag)),
      column.partition && chip("partition"),
      isPosition(column.name) && (!detail.has_schema || column.in_schema === false)
        ? chip("by position", "gap")
        : column.in_schema === false && chip("not in the schema", "gap"),
      el("span.end.clip", { title: column.type }, column.type),
      column.comment && el("span.below", {}, column.comment),
    );
  const columns = list(detail.columns.slice(0, MOST_COLUMNS).map(entry));
  return [
    context.path &&
      splitColumn(context.path.root)[0] === detail.id &&
      chosenColumn(detail, context),
    gapsOf(detail.gaps),
    detail.tags_truncated && el("p.problem", {}, "Too much lies upstream to be sure of every tag."),
    section(detail.has_schema ? "Schema" : "Known columns", [columns, rest(detail.columns)]),
    section(
      "About",
      facts([
        ["Namespace", detail.namespace],
        ["Format", detail.format],
        ["Location", detail.location],
        ["Metastore", detail.metastore],
        ["Deleted", detail.deleted && when(detail.deleted)],
        ["Renamed to", detail.renamed_to],
        ["Id", el("code", {}, detail.id)],
      ]),
    ),
  ];
}

/** Where a job's source and its runs tell different stories. */
function agreementOf(agreement) {
  if (!agreement) return null;
  const side = (label, value) => el("span.below", {}, el("b", {}, label), " ", value ?? "nothing");
  const difference = ({ fact, declared, observed }) =>
    el(
      "li.entry",
      {},
      el("b", {}, fact),
      side("In the source:", declared),
      side("In the run:", observed),
    );
  const same = el("p.muted", {}, "The latest run did what the source says.");
  return section("Source and run", list(agreement.differences.map(difference)) || same);
}

function processOverview({ process, id, namespace, agreement, retired }) {
  const names = (datasets = []) =>
    datasets.length > 0 && datasets.map(({ name }) => el("div", {}, breakable(name)));
  const sources = (some) =>
    [...new Set(some.map((source) => `${source.dataset}.${source.column}`))].join(", ");
  const columns = everyColumn(process.columns);
  const entry = (column) =>
    el(
      "li.entry",
      {},
      el("b", {}, writtenName(column)),
      column.incomplete && chip("incomplete", "gap"),
      el("span.end", {}, place(column.origin)),
      column.expression && el("code.below", {}, column.expression),
      el(
        "span.below",
        {},
        column.sources.length ? `← ${sources(column.sources)}` : "from no column",
      ),
    );
  const influences = d3.groups(process.influences, (source) => plain(source.subtype));
  return [
    facts([
      ["Code", place(process.origin)],
      ["Job", process.job],
      ["Namespace", namespace],
      ["Retired", retired && when(retired)],
      ["Reads", names(process.inputs)],
      ["Through", names(process.views)],
      ["Writes", names(process.outputs)],
      ["Id", el("code", {}, id)],
    ]),
    agreementOf(agreement),
    gapsOf(process.gaps),
    section("Query", process.sql && el("pre", {}, process.sql)),
    section("Columns", [list(columns.slice(0, MOST_COLUMNS).map(entry)), rest(columns)]),
    section(
      "Rows decided by",
      influences.length > 0 && facts(influences.map(([kind, some]) => [kind, sources(some)])),
    ),
  ];
}
