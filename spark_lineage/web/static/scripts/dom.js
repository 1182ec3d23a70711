// Builds elements. Text only ever becomes a text node, so no name can become markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export const classes = (...names) => names.filter(Boolean).join(" ");

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

function dressed(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** `tag` may carry classes, as in "span.chip". Attributes named "on…" are listeners. */
export function el(tag, attributes = {}, ...children) {
  const [name, ...named] = tag.split(".");
  const all = { ...attributes, class: classes(...named, attributes.class) || null };
  return dressed(document.createElement(name), all, children);
}

export const svg = (name, attributes, ...children) =>
  dressed(document.createElementNS(SVG, name), attributes, children);

export function icon(name) {
  const shapes = lucide[name].map(([tag, attributes]) => svg(tag, attributes));
  return svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": true },
    shapes,
  );
}

export const iconButton = (name, label, onclick, more = {}) =>
  el("button", { "aria-label": label, title: label, onclick, ...more }, icon(name));

export const facts = (pairs) =>
  el(
    "dl.facts",
    {},
    pairs
      .filter(([, value]) => value)
      .map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );

export const section = (title, content) =>
  [content].flat().some(Boolean) && [el("h3", {}, title), content];

export const list = (entries) => entries.length > 0 && el("ul.list", {}, entries);

/** Redraws without losing the keyboard's place. Elements are matched by `data-key`. */
export function keepingFocus(redraw) {
  const { dataset, selectionStart } = document.activeElement ?? {};
  redraw();
  if (!dataset?.key) return;
  const again = document.querySelector(`[data-key="${CSS.escape(dataset.key)}"]`);
  again?.focus({ preventScroll: true });
  if (selectionStart != null) again?.setSelectionRange(selectionStart, selectionStart);
}

export function showDialog(title, ...content) {
  const dialog = byId("dialog");
  const close = el(
    "div.tools",
    {},
    iconButton("x", "Close", () => dialog.close()),
  );
  fill(dialog, el("header", {}, el("h2", {}, title), close), content);
  dialog.setAttribute("aria-label", title);
  if (!dialog.open) dialog.showModal();
  return dialog;
}

export function tellBriefly(text) {
  const notice = el("p.floating", {}, text);
  byId("brief").append(notice);
  setTimeout(() => notice.remove(), 4000);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** "101–200 of 432" between two arrows. `turn` gets the number of the first that is wanted. */
export function pager(noun, first, size, total, turn, key = "") {
  const arrow = (name, label, to, disabled) =>
    iconButton(name, label, () => turn(to), { disabled, "data-key": `${key} ${label}` });
  const [from, to] = [first + 1, Math.min(first + size, total)].map((one) => one.toLocaleString());
  return (
    total > size &&
    el(
      "div.pager",
      {},
      arrow("chevron-left", `Previous ${noun}`, first - size, first === 0),
      `${from}–${to} of ${total.toLocaleString()}`,
      arrow("chevron-right", `Next ${noun}`, first + size, first + size >= total),
    )
  );
}

const PAGE = 15;
const places = new Map();

/** A list of named things, a page at a time and with a filter. `key` keeps its place over redraws. */
export function paged(key, items, entry) {
  if (!places.has(key)) places.set(key, { text: "", first: 0 });
  const [place, body] = [places.get(key), el("div")];
  function show(changes) {
    const { text, first } = Object.assign(place, changes);
    const some = items.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
    const from = first < some.length ? first : 0;
    const turning = pager("names", from, PAGE, some.length, (to) => show({ first: to }));
    const entries = list(some.slice(from, from + PAGE).map(entry));
    keepingFocus(() => fill(body, entries || el("p.muted", {}, "No name matches."), turning));
  }
  const sieve = el("input.field", {
    ...{
      type: "search",
      value: place.text,
      placeholder: "Filter by name",
      "data-key": `${key} sieve`,
    },
    "aria-label": "Filter by name",
    oninput: ({ target }) => show({ text: target.value, first: 0 }),
  });
  show();
  return [items.length > PAGE && sieve, body];
}
