// The impact list: all that a change would affect.

import { HOWS, narrowed } from "./affected.js";
import { byId, el, fill, icon, keepingFocus, pager, save } from "./dom.js";
import { asCsv, asMarkdown, summary } from "./saving.js";
import { breakable, chip, count, link, nameOf, statusChip, when, writing } from "./words.js";

const PAGE = 100;
const LISTS = { columns: "affected", datasets: "datasets", jobs: "jobs", readers: "readers" };
const MEANINGS = {
  direct: "Made from its values",
  indirect: "It decides the rows, or a condition",
  possible: "The way crosses a gap",
};
let [shown, first] = [null, 0];

export function showImpact(whole, state, actions) {
  const view = byId("impact");
  view.hidden = !whole;
  if (!whole) return;
  const answer = narrowed(whole, state);
  const name = Object.hasOwn(LISTS, state.list) ? state.list : "columns";
  const subject = JSON.stringify([whole.root, name, state.how, state.within, state.match]);
  const entries = answer[LISTS[name]];
  if (subject !== shown || first >= entries.length) first = 0;
  const scrolled = subject === shown ? view.scrollTop : 0;
  shown = subject;

  function turn(to) {
    first = to;
    showImpact(whole, state, actions);
    view.scrollTop = 0;
  }
  const rows = entries.slice(first, first + PAGE).map((entry) => row(entry, actions));
  const headings = [name.slice(0, -1), "How", "Distance", "Last run", "Path"];
  const heading = el(
    "tr",
    {},
    headings.map((text) => el("th", {}, text)),
  );
  const nothing = answer.filtered ? "Nothing matches the filters." : `No ${name} are affected.`;
  keepingFocus(() =>
    fill(
      view,
      header(answer),
      answer.notes.map((note) => el("p.problem", {}, note)),
      el("div.choices", {}, tabs(answer, name, actions), filters(whole, state, actions)),
      rows.length
        ? el("table", {}, el("thead", {}, heading), el("tbody", {}, rows))
        : el("p.muted", {}, nothing),
      pager("entries", first, PAGE, entries.length, turn),
    ),
  );
  view.scrollTop = scrolled;
}

function header(answer) {
  const button = (text, file, type, write) =>
    el(
      "button.small",
      { onclick: () => save(new Blob([write(answer)], { type }), file), title: `Save as ${text}` },
      icon("download"),
      text,
    );
  return el(
    "header",
    {},
    el("div", {}, el("h2", {}, "Impact of ", breakable(answer.name)), el("p", {}, summary(answer))),
    button("CSV", "impact.csv", "text/csv", asCsv),
    button("Markdown", "impact.md", "text/markdown", asMarkdown),
  );
}

function tabs({ totals }, chosen, actions) {
  const tab = (list) =>
    el(
      "button",
      {
        ...{ role: "tab", "aria-selected": String(list === chosen), "data-key": `list ${list}` },
        onclick: () => actions.filter({ list }),
      },
      `${list} `,
      el("span.muted", {}, totals[list].toLocaleString()),
    );
  return el("div", { role: "tablist" }, Object.keys(LISTS).map(tab));
}

function filters(whole, state, actions) {
  const hows = state.how?.split(",") ?? HOWS;
  function toggle(how) {
    const next = HOWS.filter((one) => hows.includes(one) !== (one === how));
    return actions.filter({ how: next.length === HOWS.length ? null : next.join() || "none" });
  }
  const box = (how) =>
    el(
      "label",
      { title: MEANINGS[how] },
      el("input", {
        ...{ type: "checkbox", checked: hows.includes(how), "data-key": `how ${how}` },
        onchange: () => toggle(how),
      }),
      chip(how, how),
    );
  const furthest = d3.max([...whole.affected, ...whole.readers], (entry) => entry.distance) ?? 0;
  const option = (value) =>
    el(
      "option",
      { value, selected: String(value) === state.within },
      `Within ${count(value, "job")}`,
    );
  const distance = el(
    "select",
    {
      ...{ "aria-label": "Distance", "data-key": "within" },
      onchange: ({ target }) => actions.filter({ within: target.value || null }),
    },
    el("option", { value: "" }, "Any distance"),
    d3.range(1, furthest + 1).map(option),
  );
  const text = el("input.field", {
    ...{ type: "search", value: state.match, placeholder: "Filter by name", "data-key": "match" },
    "aria-label": "Filter by name",
    oninput: ({ target, isComposing }) =>
      isComposing || actions.filter({ match: target.value || null }, { inPlace: true }),
  });
  return el("div.filters", {}, HOWS.map(box), distance, text);
}

function row(entry, actions) {
  const { last_run: run, path, column, columns } = entry;
  const job = entry.type === "process";
  const name =
    column && !columns
      ? [el("span.muted", {}, breakable(entry.name.slice(0, -column.length))), breakable(column)]
      : el("span", { title: entry.origin }, breakable(nameOf(entry)));
  // Every path begins at the subject, and a column's ends at itself.
  const steps = job ? path.slice(path.length > 1) : path.slice(Number(path.length > 2), -1);
  if (steps.length > 7) steps.splice(3, steps.length - 6, `${steps.length - 6} more`);
  const via = steps.map((step, index) => [index > 0 && " → ", breakable(step)]);
  return el(
    "tr",
    {},
    el(
      "td",
      {},
      link(name, () => actions.jumpTo(entry.id)),
      columns > 1 && chip(count(columns, "column")),
      entry.deleted && chip("deleted"),
      writing(entry),
    ),
    el("td", {}, chip(entry.how, entry.how, MEANINGS[entry.how])),
    el("td", {}, count(entry.distance, "job")),
    el(
      "td",
      { class: !run && "muted" },
      run
        ? [when(run.at, "short"), run.status !== "succeeded" && statusChip(run.status)]
        : "no run seen",
    ),
    el(
      "td.muted",
      { title: path.join(" → ") },
      via.length > 0 && [job ? "reads " : path.length > 2 ? "via " : "from ", via],
    ),
  );
}
