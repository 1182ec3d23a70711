// How nodes, columns and times are named and marked.

import { el, icon } from "./dom.js";

const KINDS = {
  table: "table",
  path: "folder",
  jdbc: "database",
  topic: "radio",
  hbase: "grid-3x3",
};
const NOUNS = { table: "table", jdbc: "table", hbase: "table", path: "path", topic: "topic" };
const CATEGORIES = { view: "eye", materialized_view: "eye", dashboard: "layout-dashboard" };
const ENGINES = {
  spark: "zap",
  hdfs: "hard-drive",
  airflow: "workflow",
  hive: "code",
  impala: "code",
};

const [LONGEST_FOLDER, LONGEST_FILE] = [44, 60];

export const UNSURE_OF_TAGS = "Too much lies upstream to be sure of every tag.";

const lookUp = (table, key) => (Object.hasOwn(table, key) ? table[key] : null);

export function iconOf(node) {
  if (node.type === "column") return icon("columns-3");
  if (node.type === "database" && node.kind === "table") return icon("database");
  if (node.type === "process") return icon(lookUp(ENGINES, node.engine) ?? "arrow-right-left");
  return icon(lookUp(CATEGORIES, node.category) ?? lookUp(KINDS, node.kind) ?? "box");
}

export const plain = (word) => word.toLowerCase().replaceAll("_", " ");

export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const when = (time, timeStyle = "medium") =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle });

export function duration(milliseconds) {
  const [seconds, minutes] = [milliseconds / 1000, Math.round(milliseconds / 60_000)];
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const sizeOf = ({ kind, size }) => count(size, lookUp(NOUNS, kind) ?? "dataset");

export const columnName = (dataset, column) =>
  dataset.name + (dataset.kind === "table" ? "." : "#") + column;

/** A long name may go on to the next line after any of its parts. */
export const breakable = (name) => name.split(/(?<=[._/])/).map((part) => [part, el("wbr")]);

export const link = (text, onclick) => el("button.link", { onclick }, text);

/** A node's name on one line. A job's says where it runs, since two may be called the same. */
export function nameOf(node, { short } = {}) {
  if (node.type !== "process") return node.name;
  const job = node.origin ? endOf(node.origin, short ? 0 : LONGEST_FILE) : node.name;
  const name = `${plain(node.operation)} · ${job}`;
  return node.namespace ? `${name} in ${node.namespace}` : name;
}

/** A file's name, with as many of its folders as there is room for. */
export function endOf(file, room = LONGEST_FOLDER) {
  const parts = file.split("/");
  const first = parts.findIndex((_, from) => parts.slice(from).join("/").length <= room);
  if (!first || parts.length === 1) return file;
  return (room ? "…/" : "") + parts.slice(first).join("/");
}

/** A script that is called with several sets of values is several jobs at one place. */
export function writing({ writes = [] }) {
  const more = writes.length > 1 && ` and ${(writes.length - 1).toLocaleString()} more`;
  return writes.length > 0 && el("small.writes", {}, "writes ", breakable(writes[0]), more);
}

export const place = (origin) =>
  origin?.file && [origin.file, origin.line].filter(Boolean).join(":");

/** A name as [where it is, what it is called]. */
export function titleOf(node) {
  if (node.type === "process") {
    const operation = plain(node.operation).replace("table as select", "as select");
    const job = (node.origin ?? node.name).split("/").pop();
    return [node.hasNamesake && node.namespace ? `${job} in ${node.namespace}` : job, operation];
  }
  if (node.type === "database") {
    return [
      node.size.toLocaleString(),
      node.name + (node.hasNamesake ? ` in ${node.namespace}` : ""),
    ];
  }
  const cut = node.name.lastIndexOf(node.kind === "table" ? "." : "/");
  const [before, after] = [node.name.slice(0, cut), node.name.slice(cut + 1)];
  return cut > 0 && after
    ? [shortened(before.replace(/:\/+$/, "")), after]
    : [node.kind, node.name];
}

/** The end of a path says more than its middle. */
function shortened(folder) {
  const [, scheme, parts] = /^([\w+.-]+:\/\/)(.*)$/s.exec(folder) ?? [];
  const names = parts?.split("/") ?? [];
  if (folder.length <= LONGEST_FOLDER || names.length < 2) return folder;
  const endings = [-2, -1].map((from) => `${scheme}…/${names.slice(from).join("/")}`);
  return endings.find((ending) => ending.length <= LONGEST_FOLDER) ?? `…/${names.at(-1)}`;
}

/** A column's id as [dataset id, column]. The column is empty for a whole dataset. */
export function splitColumn(id) {
  const cut = id.indexOf(":");
  return cut < 0 ? [id, ""] : [id.slice(0, cut), id.slice(cut + 1)];
}

export const chip = (text, kind, title) => el("span.chip", { class: kind, title }, text);

export const statusChip = (status) =>
  chip(status, ["failed", "running"].includes(status) ? status : "succeeded");

export function tagChip(tag, title) {
  const how = tag.from ? `${tag.possible ? "Possibly from" : "From"} ${tag.from}` : "Tagged here";
  return chip(
    [icon("tag"), tag.name + (tag.possible ? "?" : "")],
    tag.from ? "tag" : "tag own",
    title ?? how,
  );
}

/** What is notable about a node. A dataset's gaps and tags are in its `detail`. */
export function marksOf(node, detail) {
  const gaps = node.type === "process" ? node.gaps : detail?.gaps.length;
  const tags = new Set(detail?.columns?.flatMap((column) => column.tags.map((tag) => tag.name)));
  return [
    node.deleted && chip(node.renamed_to ? "renamed" : "deleted"),
    node.retired && chip("retired", null, "No file declares it any more"),
    node.temporary && chip("temporary"),
    ["failed", "running"].includes(node.status) && chip(node.status, node.status),
    gaps > 0 &&
      chip(
        [icon("triangle-exclamation-point"), count(gaps, "gap")],
        "gap",
        "Some lineage is unknown",
      ),
    detail?.agreement?.differences.length > 0 &&
      chip("differs from source", "gap", "Its latest run and its source disagree"),
    ...[...tags].map((name) => chip([icon("tag"), name], "tag", "Some columns have this tag")),
  ].filter(Boolean);
}

/** "3 jobs", "2 datasets", or both. On a path, those that get no value are counted apart. */
export function kindsOf(nodes) {
  const kind = ({ type, value }) => (type === "process" ? "job" : value === false ? "" : "dataset");
  const said = ([noun, { length }]) =>
    noun ? count(length, noun) : `${length.toLocaleString()} indirect`;
  return d3.groups(nodes, kind).map(said).join(", ");
}

/** A node's next nodes that are not drawn, held by the page or not, and the text that counts them. */
export function hiddenBeside(node, side) {
  const [outside, held] = [true, false].map((is) =>
    node.hidden[side].filter((one) => Boolean(one.outside) === is),
  );
  // All that is next to a job is a dataset, and there is little room beside a circle.
  const brief = node.type === "process";
  const text = held.length
    ? `+${brief ? held.length.toLocaleString() : kindsOf(held)}`
    : outside.length > 0 && outside.length.toLocaleString() + (brief ? " outside" : " not in file");
  return { outside, held, text };
}

// A value that is written to a table of unknown columns goes by its position, as "#0".
const positionName = (position) => `#${position}`;
export const isPosition = (name) => /^#\d+$/.test(name);
export const writtenName = (column) => column.column ?? positionName(column.position);
export const everyColumn = (columns) =>
  columns.flatMap((column) => [column, ...everyColumn(column.fields ?? [])]);
export const touchedBy = (gap) => [
  ...(gap.positions ?? []).map(positionName),
  ...(gap.columns ?? []),
];
