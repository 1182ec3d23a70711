// The sizes of nodes and the rows that they show. styles/graph.css has the same heights and fonts.

import { widthOf, wrapped } from "./text.js";
import { count, hiddenBeside, marksOf, titleOf } from "./words.js";

export const [ROW, PAGE] = [24, 10];
const FONTS = {
  name: "600 13.5px",
  where: "11.5px",
  job: "11.5px",
  size: "12.5px",
  row: "600 12.5px",
  chip: "600 11.5px",
};
const [LINE, HEAD_PADDING, BESIDE_TITLE] = [16, 18, 82];
const [NARROWEST, WIDEST_TITLE, WIDEST_ROW, WIDEST_JOB] = [150, 190, 300, 146];
const [SIEVE, PADDING, PAGER, RADIUS, OVERHANG] = [32, 4, 26, 17, 4];
const [WIDEST_DATABASE, FEW_INDIRECT, MARKED] = [176, 3, 36];

/** What each opened dataset's search box holds, and its page. */
export const browsing = new Map();

export function boxOf(node, { detail, lit = new Map(), open, upright, root } = {}) {
  if (node.type === "database") return databaseBox(node);
  const chips = [...marksOf(node, detail).map((mark) => mark.textContent), root && "current"];
  const marks = d3.sum(chips, widthOfChip);
  if (node.type === "process") return processBox(node, upright, marks);
  const [where, what] = titleOf(node);
  const title = [
    wrapped(where, FONTS.where, WIDEST_TITLE),
    wrapped(what, FONTS.name, WIDEST_TITLE),
  ];
  const head = HEAD_PADDING + LINE * d3.sum(title, ({ lines }) => lines.length);
  const [inputs, outputs] = ["inputs", "outputs"].map((side) =>
    widthOfChip(hiddenBeside(node, side).text),
  );
  const rims = upright ? [inputs + marks, outputs] : [marks + 12, inputs + outputs];
  const width = Math.max(NARROWEST, BESIDE_TITLE + d3.max(title, (part) => part.width), ...rims);
  const box = { title, head, width, height: head, middle: head / 2, rows: [], open };
  const known = detail?.columns ?? [];
  const names = new Set(known.map((column) => column.name));
  const unlisted = [...lit.keys()].filter((name) => name && !names.has(name));
  const all = [...known, ...unlisted.map((name) => ({ name, depth: 0, tags: [] }))];
  return open ? opened(box, all, lit, browsing.get(node.id)) : onPath(box, all, lit);
}

const widthOfChip = (text) => (text ? widthOf(text, FONTS.chip) + 22 : 0);

/** The name, with the size beside it. */
function databaseBox(node) {
  const [size, name] = titleOf(node);
  const title = [wrapped(size, FONTS.size, Infinity), wrapped(name, FONTS.name, WIDEST_DATABASE)];
  const head = 14 + LINE * title[1].lines.length;
  return {
    title,
    head,
    width: 52 + title[0].width + title[1].width,
    height: head,
    middle: head / 2,
  };
}

/** The marks and the operation stand above the circle, and the job below. They may overhang the box. */
function processBox(node, upright, marks) {
  const [where, what] = titleOf(node);
  const title = [wrapped(what, FONTS.job, Infinity), wrapped(where, FONTS.job, WIDEST_JOB)];
  const below = (LINE - 2) * title[1].lines.length;
  const widest = d3.max([...title.map((part) => part.width), marks]);
  const half = Math.max(below + 6, marks ? MARKED : 0);
  const above = upright ? (marks ? MARKED : LINE) : half;
  return {
    title,
    radius: upright ? null : RADIUS,
    width: Math.max(2 * RADIUS, upright ? Math.max(widest, 110) : widest - 2 * OVERHANG),
    height: above + 2 * RADIUS + (upright ? below + 6 : half),
    middle: above + RADIUS,
  };
}

/** An open dataset shows a page of its columns. */
function opened(box, all, lit, { text = "", page } = {}) {
  const first = all.findIndex((column) => lit.get(column.name)?.value);
  const matching = all.filter((column) => column.name.toLowerCase().includes(text.toLowerCase()));
  const wanted = page ?? Math.floor(Math.max(first, 0) / PAGE);
  const shown = Math.max(0, Math.min(wanted, Math.ceil(matching.length / PAGE) - 1));
  const paging = { text, page: shown, matching: matching.length, total: all.length };
  const rows = matching.slice(shown * PAGE, (shown + 1) * PAGE);
  const slots = Math.min(Math.max(all.length, 1), PAGE);
  const width = Math.max(box.width, 190, widthOfRows(all, 64));
  return sized({ ...box, ...paging, rows, slots, width, pager: all.length > PAGE }, SIEVE);
}

/** A closed one shows the columns that carry the chosen value, and sums up the others on its path. */
function onPath(box, all, lit) {
  const values = all.filter((column) => lit.get(column.name)?.value);
  const others = all.filter((column) => lit.get(column.name)?.value === false);
  const whole = lit.get("");
  const listed = !whole && others.length <= FEW_INDIRECT ? others : [];
  const rows = [...values, ...listed].slice(0, PAGE);
  const more = values.length + others.length - rows.length;
  const pager =
    (more && !whole) || values.length > PAGE
      ? `${count(more, rows.length ? "more column" : "column")} on the path`
      : whole &&
        (rows.length ? "and " : "") +
          (whole.possible ? "possibly any column" : "all rows, indirectly");
  if (!rows.length && !pager) return box;
  const width = Math.max(box.width, widthOfRows(rows, 24), widthOf(pager || "", FONTS.where) + 24);
  return sized({ ...box, rows, slots: rows.length, width, pager }, 0);
}

function widthOfRows(columns, beside) {
  const tags = (column) => d3.sum(column.tags, (tag) => widthOf(tag.name, FONTS.chip) + 36);
  const widest = d3.max(columns, (column) => widthOf(column.name, FONTS.row) + tags(column));
  return Math.min(WIDEST_ROW, (widest ?? 0) + beside + 18);
}

function sized(box, above) {
  const top = box.head + above + PADDING;
  const rows = box.slots ? box.slots * ROW + 2 * PADDING : 0;
  return { ...box, top, height: box.head + above + rows + (box.pager ? PAGER : 0) };
}

/** How far down a node a column's edges meet it. Those of a column that is not shown meet the pager. */
export function anchorOf(box, column) {
  const row = box.rows.findIndex(({ name }) => name === column);
  if (row >= 0) return box.top + (row + 0.5) * ROW;
  return column && box.pager ? box.height - PAGER / 2 : box.middle;
}
