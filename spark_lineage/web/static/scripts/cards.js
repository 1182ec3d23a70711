// The elements of datasets and processes.

import { classes, el, icon, iconButton, pager } from "./dom.js";
import { MORE_AT_ONCE } from "./shape.js";
import { PAGE, ROW } from "./sizes.js";
import {
  chip,
  count,
  hiddenBeside,
  iconOf,
  kindsOf,
  marksOf,
  tagChip,
  titleOf,
  touchedBy,
} from "./words.js";

/** `look` has the node's box, detail, lit columns and marks. */
export function nodeElement(node, look, actions) {
  const { box, detail, root } = look;
  const job = `${titleOf(node)[1]} ${node.origin ?? node.name}${node.hasNamesake ? ` in ${node.namespace}` : ""}`;
  const name = node.type === "process" ? job : node.name;
  const tile = el("span.tile", {}, iconOf(node));
  const attributes = {
    class: classes(
      node.type,
      look.marks,
      node.deleted && "deleted",
      node.temporary && "temporary",
      node.evidence,
    ),
    style: `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px;--middle:${box.middle}px`,
    role: "group",
    tabindex: 0,
    title: name,
    "aria-label": name,
    "aria-current": root && "true",
    "data-id": node.id,
    "data-key": node.id,
    onclick: ({ target }) =>
      node.unknown || target.closest("button, input") || actions.select(node.id),
  };
  const [first, second] = box.title.map(({ lines }) => lines.map((line) => el("span", {}, line)));
  const title = el("span.title", {}, el("small", {}, first), el("b", {}, second));
  const body =
    node.type === "process"
      ? [el("span.verb", {}, first), tile, el("span.job", {}, second)]
      : [head(node, look, [tile, title], actions), box.top && columns(node, look, actions)];
  const badges = el("div.badges", {}, marksOf(node, detail), root && chip("current", "current"));
  return el(
    "div.node",
    attributes,
    body,
    badges,
    ["inputs", "outputs"].map((side) => more(node, side, actions)),
  );
}

function head(node, { box, lit }, content, actions) {
  const opener = iconButton("chevron-down", "Columns", () => actions.toggleColumns(node.id), {
    class: "opener",
    "aria-expanded": String(box.open),
    "data-key": `${node.id} opener`,
  });
  const attributes = { class: lit?.has("") && "lit", style: `height:${box.head}px` };
  return el("div.head", attributes, content, node.type === "dataset" && !node.unknown && opener);
}

/** Counts the next nodes that are not drawn. Those that an exported file lacks cannot be shown. */
function more(node, side, actions) {
  const { outside, held, text } = hiddenBeside(node, side);
  const where = side === "inputs" ? "upstream" : "downstream";
  const lacking =
    outside.length > 0 && `${kindsOf(outside)} ${where}, which this file does not hold`;
  if (!held.length)
    return lacking && el("span.more.outside", { class: side, title: lacking }, text);
  const next = held.length > MORE_AT_ONCE ? `Show the next ${MORE_AT_ONCE}` : "Show all";
  const attributes = {
    class: classes(side, held.every((one) => one.value === false) && "lesser"),
    title: [`${kindsOf(held)}, one step ${where}. ${next}`, lacking].filter(Boolean).join("\n"),
    "aria-label": `Show more: ${kindsOf(held)} ${where}`,
    "data-key": `${node.id} ${side}`,
    onclick: () => actions.expand(node.id, side, held),
  };
  return el("button.more", attributes, text);
}

function columns(node, look, actions) {
  const { box } = look;
  const nothing = el("p.muted", {}, box.total ? "No column matches." : "No columns are known.");
  const rows = box.rows.length
    ? box.rows.map((column) => row(node, column, look, actions))
    : nothing;
  const list = box.slots > 0 && el("div.rows", { style: `height:${box.slots * ROW}px` }, rows);
  if (!box.open) {
    const onclick = () => actions.toggleColumns(node.id);
    return el("div.columns", {}, list, box.pager && el("button.pager", { onclick }, box.pager));
  }
  const sieve = el("input", {
    type: "search",
    value: box.text,
    placeholder: `Search ${count(box.total, "column")}`,
    "aria-label": "Search columns",
    "data-key": `${node.id} sieve`,
    oninput: (event) =>
      event.isComposing || actions.browse(node.id, { text: event.target.value, page: 0 }),
  });
  const turn = (first) => actions.browse(node.id, { text: box.text, page: first / PAGE });
  const pages = pager("columns", box.page * PAGE, PAGE, box.matching, turn, node.id);
  return el("div.columns", {}, el("div.sieve", {}, sieve), list, pages);
}

function row(node, column, { box, lit, detail, chosen }, actions) {
  const id = `${node.id}:${column.name}`;
  const onPath = lit?.get(column.name);
  const gaps = detail?.gaps.filter((gap) => touchedBy(gap).includes(column.name)) ?? [];
  const attributes = {
    class: classes(
      onPath && "lit",
      onPath?.side,
      onPath?.value === false && "indirect",
      id === chosen && "chosen",
    ),
    title: [column.name, column.type, column.comment, ...gaps.map((gap) => gap.message)]
      .filter(Boolean)
      .join("\n"),
    "aria-pressed": String(id === chosen),
    "data-key": id,
    onclick: () => actions.chooseColumn(id === chosen ? null : id),
  };
  const marks = [
    column.tags.map((tag) => tagChip(tag)),
    gaps.length > 0 && icon("triangle-exclamation-point"),
  ];
  return el(
    "button.column",
    attributes,
    el("span.clip", {}, column.name),
    marks,
    box.open && el("span.type.clip", {}, column.type),
  );
}
