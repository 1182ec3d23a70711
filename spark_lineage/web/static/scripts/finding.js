// Search in a page that has no server, by the rules of store/reading/search.py.

import { cardOf } from "./walks.js";
import { columnName } from "./words.js";

const KINDS = ["dataset", "column", "process"];

export const columnCards = (dataset) =>
  (dataset.columns ?? []).map(({ name, tags }) => ({
    ...{ id: `${dataset.id}:${name}`, type: "column", name: columnName(dataset, name) },
    ...{ dataset: dataset.id, column: name, deleted: dataset.deleted, tags },
  }));

export function search(entries, text, { deleted, limit, offset = 0 }) {
  const wanted = text.trim().toLowerCase();
  const tag = wanted.replace(/^(#|tag:)/, "");
  const cards = [...entries.values()].map(cardOf).filter((card) => deleted || !card.deleted);
  const tagged = ({ tags }) => tags?.some(({ name }) => name.toLowerCase() === tag);
  // A column is found only if the text reaches into its own name.
  const called = ({ name, column }) =>
    name.toLowerCase().includes(wanted, column ? name.length - column.length - wanted.length : 0);
  const found = d3.sort(
    [...cards, ...(wanted ? cards.flatMap(columnCards) : [])].filter(
      (one) => tagged(one) || called(one),
    ),
    (one) => KINDS.indexOf(one.type),
    (one) => one.name.length,
    (one) => one.name,
  );
  const outputs = ({ id }) =>
    entries.get(id).downstream.flatMap(([other]) => entries.get(other)?.detail.name ?? []);
  const withOutputs = (one) => (one.type === "process" ? { ...one, writes: outputs(one) } : one);
  const total = (kind) => [kind, found.filter((one) => one.type === kind).length];
  return {
    results: found.slice(offset, offset + limit).map(withOutputs),
    tags_truncated: cards.some((card) => card.tags_truncated) && found.some(tagged),
    total: found.length,
    totals: Object.fromEntries(KINDS.map(total)),
  };
}

/** Of the node or column with this id or name. */
export function idOf(entries, text) {
  if (entries.has(text)) return text;
  const details = [...entries.values()].map(({ detail }) => detail);
  const all = [...details, ...details.flatMap(columnCards)];
  const exact = all.find(({ id, name }) => id === text || name === text);
  return (exact ?? all.find(({ name }) => name === text.toLowerCase()))?.id;
}
