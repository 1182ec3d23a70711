// The search box.

import { byId, el, fill } from "./dom.js";
import {
  breakable,
  chip,
  count,
  iconOf,
  nameOf,
  tagChip,
  UNSURE_OF_TAGS,
  writing,
} from "./words.js";

const [LIMIT, PAUSE] = [24, 150];
const NOUNS = { dataset: "dataset", column: "column", process: "job" };

function resultElement(found, index, actions) {
  return el(
    "button.result",
    { role: "option", id: `found-${index}`, tabindex: -1, onclick: () => actions.jumpTo(found.id) },
    iconOf(found),
    el("span", { title: found.origin }, breakable(nameOf(found)), writing(found)),
    found.tags?.map((tag) => tagChip(tag)),
    found.deleted && chip("deleted"),
    found.retired && chip("retired"),
    el("span.muted", {}, found.kind ?? NOUNS[found.type]),
  );
}

function totalsOf({ total, totals }, shown) {
  const kinds = Object.keys(NOUNS).filter((kind) => totals[kind]);
  const all = kinds.map((kind) => count(totals[kind], NOUNS[kind])).join(", ");
  return !total
    ? "Nothing has that name or tag."
    : shown < total
      ? `${shown} shown, of ${all}`
      : all;
}

export function wireSearch(page, actions) {
  const [input, results, deleted, more] = [
    "search",
    "results",
    "search-deleted",
    "search-more",
  ].map(byId);
  let [timer, latest, active, found] = [null, null, 0, []];

  function open(is) {
    byId("found").hidden = !is;
    input.setAttribute("aria-expanded", is);
  }
  function activate(index) {
    const options = [...results.children];
    active = (index + options.length) % options.length || 0;
    for (const [at, one] of options.entries()) one.setAttribute("aria-selected", at === active);
    options[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  }
  /** `earlier` has the results of the pages before the one that is wanted. */
  function look(earlier = []) {
    clearTimeout(timer);
    timer = null;
    const question = {
      deleted: deleted.checked,
      limit: LIMIT,
      offset: earlier.length,
      at: page.state.at,
    };
    const shown = page.source
      .search(input.value, question)
      .catch((error) => ({ results: [], error }))
      .then((answer) => {
        if (shown !== latest || !byId("finder").contains(document.activeElement)) return;
        found = [...earlier, ...answer.results];
        fill(
          results,
          found.map((one, index) => resultElement(one, index, actions)),
        );
        fill(byId("search-total"), answer.error?.message ?? totalsOf(answer, found.length));
        fill(byId("search-doubt"), answer.tags_truncated ? UNSURE_OF_TAGS : page.source.part);
        more.hidden = !(found.length < answer.total);
        open(true);
        activate(Math.min(earlier.length, found.length - 1));
      });
    latest = shown;
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, PAUSE);
  });
  input.addEventListener("focus", () => look());
  deleted.addEventListener("change", () => look());
  more.addEventListener("click", () => {
    if (document.activeElement === more) input.focus();
    look(found);
  });
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (active + step === found.length && !more.hidden) look(found);
      else activate(active + step);
    } else if (event.key === "Escape") input.blur();
    else if (event.key === "Enter") {
      if (timer) look();
      await latest;
      results.querySelector("[aria-selected=true]")?.click();
    }
  });
  // A press inside the list must not take the focus away, which would close it before the click.
  byId("found").addEventListener("mousedown", (event) => event.preventDefault());
  byId("finder").addEventListener(
    "focusout",
    (event) => byId("finder").contains(event.relatedTarget) || open(false),
  );
  results.addEventListener("click", () => document.activeElement.blur());
}

export function searchFor(text) {
  byId("search").value = text;
  byId("search").focus();
}
