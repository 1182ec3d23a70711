// Where a job's source and its latest run tell different stories.

import { el, list, section } from "./dom.js";
import { breakable, link } from "./words.js";

function differenceElement({ fact, declared, observed }) {
  const side = (label, value) =>
    el("span.below", {}, el("b", {}, label), " ", breakable(value ?? "none"));
  const sides = fact.startsWith("reads ")
    ? el("span.below", {}, `Only in the ${declared ? "source" : "run"}`)
    : [side("Source:", declared), side("Run:", observed)];
  return el("li.entry", {}, el("b", {}, breakable(fact)), sides);
}

export function agreementOf(agreement, { showEvent }) {
  if (!agreement) return null;
  const [source, run] = [
    ["its source", agreement.declared],
    ["its latest run", agreement.observed],
  ].map(([text, { event }]) => link(text, () => showEvent(event)));
  const entries = list(agreement.differences.map(differenceElement));
  const said = entries ? "differ. The graph has the edges of both." : "agree.";
  return section("Source and run", [
    el(entries ? "p.problem" : "p.muted", {}, "Here ", source, " and ", run, ` ${said}`),
    entries,
  ]);
}

/** The same for one column that the job writes. */
export function disagreementOn(agreement, names) {
  const found = agreement?.differences.find(({ fact }) =>
    names.some((name) => fact === `column ${name}`),
  );
  const fact = "Its source and its latest run differ";
  return found && el("div.problem", {}, list([differenceElement({ ...found, fact })]));
}
