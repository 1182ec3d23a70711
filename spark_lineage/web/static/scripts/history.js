// The details pane's other tabs: runs, versions and the raw event.

import { el, fill, keepingFocus, list, pager, section, showDialog } from "./dom.js";
import { chip, count, duration, link, plain, statusChip, when } from "./words.js";

const PAGE = 50;
let place = {};

const earlier = (number) =>
  number > 0 && el("p.muted", {}, `And ${number.toLocaleString()} earlier.`);

/** A page of the runs up to the time that is shown. */
export async function runs(detail, { ask, state: { at }, showEvent }) {
  function entry(run) {
    // A run of which only one event came has no known length.
    const took = run.ended > run.started && duration(run.ended - run.started);
    const notes = [
      detail.type === "dataset" && run.job,
      run.rows != null && count(run.rows, "row"),
      run.user,
    ];
    return el(
      "li.entry",
      {},
      statusChip(run.status),
      link(when(run.at), () => showEvent(run.event)),
      el("span.end", {}, run.status !== "running" && took),
      el("span.below", {}, notes.filter(Boolean).join(" · ")),
      run.error && errorOf(run.error),
    );
  }
  const body = el("div");
  async function turn(offset) {
    place = { id: detail.id, at, offset };
    const page = await ask("runs", detail.id, { at, offset, limit: PAGE });
    const { pruned_before: horizon } = await ask("moments");
    const none = `No run was seen${detail.type === "dataset" ? " to write it" : ""}${at ? " by then" : ""}.`;
    keepingFocus(() =>
      fill(
        body,
        pager("runs", offset, PAGE, page.total, turn),
        list(page.runs.map(entry)) || (!page.absent && el("p.muted", {}, none)),
        page.absent > 0 &&
          el("p.muted", {}, `This file leaves out ${count(page.absent, "earlier run")}.`),
        horizon && el("p.muted", {}, `Runs before ${when(horizon)} were pruned.`),
      ),
    );
  }
  await turn(place.id === detail.id && place.at === at ? place.offset : 0);
  return body;
}

/** A bare "?" stands where a value was masked, and reads better when it says so. */
function errorOf(text) {
  const parts = text.split(/(?<![\p{L}\p{N}])\?(?![\p{L}\p{N}])/u);
  const mask = () => chip("masked", null, "A value stood here. It was masked before it was stored");
  return el(
    "pre.below.error",
    {},
    parts.map((part, index) => [index > 0 && mask(), part]),
  );
}

const factNames = (...versions) => [
  ...new Set(versions.flatMap((version) => Object.keys(version.facts))),
];
const differs = (name, one, other) => one.facts[name] !== other.facts[name];

export function versions(history) {
  function version(one, index) {
    const before = history.versions[index + 1];
    const changed = before
      ? factNames(before, one).filter((name) => differs(name, before, one))
      : [];
    return el(
      "li.entry",
      {},
      el("b", {}, `Version ${one.number}`),
      chip(one.evidence),
      before &&
        el(
          "button.small",
          { style: "margin-left:auto", onclick: () => compare(history, index + 1, index) },
          "Compare",
        ),
      el("span.below", {}, when(one.since)),
      changed.length > 0 && el("span.below.clip", {}, `Changed: ${changed.join(", ")}`),
    );
  }
  function change({ change: kind, other, evidence, at, job }) {
    const what = plain(kind) + (other ? ` ${kind === "RENAMED" ? "to" : "from"} ${other}` : "");
    return el(
      "li.entry",
      {},
      el("b", {}, what),
      chip(evidence),
      el("span.below", {}, `${when(at)} · ${job}`),
    );
  }
  return [
    section("Versions", [list(history.versions.map(version)), earlier(history.more.versions)]),
    section("Lifecycle", [list(history.changes.map(change)), earlier(history.more.changes)]),
  ];
}

function compare({ node, versions: all }, ...chosen) {
  const body = el("tbody");
  const onlyChanges = el("input", { type: "checkbox", onchange: redraw });
  const pickers = chosen.map((index, side) => {
    const option = (one, at) =>
      el("option", { selected: at === index }, `Version ${one.number} · ${when(one.since)}`);
    return el(
      "select",
      { "aria-label": side ? "Right version" : "Left version", onchange: redraw },
      all.map(option),
    );
  });
  function redraw() {
    const sides = pickers.map((picker) => all[picker.selectedIndex]);
    const cell = (value) => el("td.mono", {}, value === "" ? "(no type)" : value);
    const row = (name) =>
      el(
        "tr",
        { class: differs(name, ...sides) && "changed" },
        el("th", {}, name),
        sides.map((side) => cell(side.facts[name])),
      );
    fill(
      body,
      factNames(...sides)
        .filter((name) => !onlyChanges.checked || differs(name, ...sides))
        .map(row),
    );
  }
  redraw();
  const heading = el(
    "tr",
    {},
    el("th", {}, el("label", {}, onlyChanges, " Only changes")),
    pickers.map((picker) => el("th", {}, picker)),
  );
  showDialog(`Two versions of ${node.name}`, el("table.sides", {}, el("thead", {}, heading), body));
}

export function rawEvent(event) {
  const json = (value) => el("pre", {}, JSON.stringify(value, null, 2));
  if (!event) return el("p.muted", {}, "No event writes it.");
  return [
    event.openlineage.length > 0 &&
      section("From its producer, after masking", [
        el("p.muted", {}, "Secrets are gone, and unless the server keeps literals, each is a ?."),
        ...event.openlineage.map(json),
      ]),
    section(`As stored, ${when(event.at)}`, json(event.process)),
  ];
}
