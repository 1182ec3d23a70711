// The details pane's first tab: a dataset's schema, or a process's query.

import { agreementOf } from "./agreement.js";
import { chosenColumn } from "./column.js";
import { el, facts, list, section } from "./dom.js";
import {
  breakable,
  chip,
  count,
  endOf,
  everyColumn,
  isPosition,
  place,
  plain,
  splitColumn,
  tagChip,
  touchedBy,
  UNSURE_OF_TAGS,
  when,
  writtenName,
} from "./words.js";

const MOST_COLUMNS = 500;

export function overview(detail, context) {
  return detail.type === "process"
    ? processOverview(detail, context)
    : datasetOverview(detail, context);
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
    detail.tags_truncated && el("p.problem", {}, UNSURE_OF_TAGS),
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

function processOverview({ process, id, namespace, agreement, retired }, context) {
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
      column.origin?.file && el("span.end", {}, endOf(place(column.origin), 0)),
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
      ["Code", place(process.origin) || agreement?.declared.origin],
      ["Job", process.job],
      ["Namespace", namespace],
      ["Retired", retired && when(retired)],
      ["Reads", names(process.inputs)],
      ["Through", names(process.views)],
      ["Writes", names(process.outputs)],
      ["Id", el("code", {}, id)],
    ]),
    agreementOf(agreement, context),
    gapsOf(process.gaps),
    section("Query", process.sql && el("pre", {}, process.sql)),
    section("Columns", [list(columns.slice(0, MOST_COLUMNS).map(entry)), rest(columns)]),
    section(
      "Rows decided by",
      influences.length > 0 && facts(influences.map(([kind, some]) => [kind, sources(some)])),
    ),
  ];
}
