// The overview of a large store: its databases, the flows between them, and the lists beside them.

import { upright } from "./camera.js";
import { el, list, paged, section } from "./dom.js";
import { edgeKey } from "./shape.js";
import { boxOf } from "./sizes.js";
import { ACROSS, layOutTiers, tiersOf } from "./tiers.js";
import { breakable, chip, count, iconOf, link, sizeOf, tagChip } from "./words.js";

// How many databases are drawn, in how many columns, and how many in each.
const ROOM = { wide: [24, [6, 5, 4], 11], upright: [13, [1], 13] };
const WIDEST = 1080;
// A database shows up to three flows into it, if they are at least a fifth of its strongest.
const [STRONGEST, FAINTEST] = [3, 5];

const between = (overview) => overview.flows.filter((flow) => flow.source !== flow.target);

export const databaseCards = (overview) =>
  overview.databases.map((one) => ({
    ...{ ...one, type: "database", hidden: { inputs: [], outputs: [] } },
    hasNamesake: overview.databases.some((other) => other !== one && other.name === one.name),
  }));

/** Draws the databases that are large and busy. Each has its strongest flows, and the selected one all. */
export function databaseShape(overview, selected) {
  const flows = d3.sort(between(overview), (flow) => -flow.jobs);
  const ends = flows.flatMap((flow) => [flow.source, flow.target].map((id) => ({ id, flow })));
  const traffic = d3.rollup(
    ends,
    (some) => d3.sum(some, ({ flow }) => flow.jobs),
    ({ id }) => id,
  );
  const cards = d3.sort(databaseCards(overview), ({ id, size }) => -size * (traffic.get(id) ?? 0));
  const [most, columns, tallest] = ROOM[upright.matches ? "upright" : "wide"];
  const among = (ids) =>
    flows.filter((flow) => ids.includes(flow.source) && ids.includes(flow.target));
  const wanted = cards.map(({ id }) => id).slice(0, most);
  const busiest = (tier) => d3.sort(tier, (id) => wanted.indexOf(id)).slice(0, tallest);
  const widths = new Map(cards.slice(0, most).map((card) => [card.id, boxOf(card).width]));
  const choices = columns.map((number) =>
    tiersOf(wanted, among(wanted), number).map((tier) =>
      tier.filter((id) => busiest(tier).includes(id)),
    ),
  );
  const fits = (some) =>
    d3.sum(some, (tier) => ACROSS + d3.max(tier, (id) => widths.get(id))) <= WIDEST;
  const tiers = choices.find(fits) ?? choices.at(-1);
  const steady = among(tiers.flat());
  if (cards.some(({ id }) => id === selected) && !tiers.flat().includes(selected)) {
    d3.least(tiers, (tier) => tier.length).push(selected);
  }
  const nodes = new Map(
    cards.filter(({ id }) => tiers.flat().includes(id)).map((card) => [card.id, card]),
  );
  const joined = among([...nodes.keys()]);
  const strongest = (end, most) =>
    [...d3.group(joined, (flow) => flow[end]).values()].flatMap((some) =>
      some.slice(0, most).filter((flow) => flow.jobs * FAINTEST >= some[0].jobs),
    );
  const kept = new Set([...strongest("target", STRONGEST), ...strongest("source", 1)]);
  const width = d3.scaleSqrt([1, Math.max(4, flows[0]?.jobs ?? 0)], [1, 4.5]);
  const edges = joined
    .filter((flow) => kept.has(flow) || [flow.source, flow.target].includes(selected))
    .map((flow) => [edgeKey(flow.source, flow.target), { ...flow, width: width(flow.jobs) }]);
  return {
    ...{ view: "overview", subject: cards[0]?.id, nodes, edges: new Map(edges) },
    layOut: (boxes) => layOutTiers(tiers, boxes, steady, edges),
    ...{ total: cards.length, flows: flows.length, relatives: () => besides(joined, selected) },
  };
}

/** Nearly every database is upstream of every other in the end, so only the next are coloured. */
function besides(flows, id) {
  const next = (near, far) =>
    new Set([id, ...flows.filter((flow) => flow[near] === id).map((flow) => flow[far])]);
  return { upstream: next("target", "source"), downstream: next("source", "target") };
}

const entry = (node, name, onclick, ...rest) =>
  el("li.entry.single", {}, iconOf(node), link(breakable(name), onclick), rest);

const nameOf = (card) => (card.hasNamesake ? `${card.name} (${card.namespace})` : card.name);

export function allDatabases({ overview, actions }) {
  const database = (card) =>
    entry(card, nameOf(card), () => actions.select(card.id), el("span.end", {}, sizeOf(card)));
  const tag = (name) =>
    el(
      "button",
      { onclick: () => actions.find(`#${name}`) },
      tagChip({ name }, "List its columns"),
    );
  return [
    section("Tags", overview.tags.length > 0 && el("div.chips", {}, overview.tags.map(tag))),
    section("Databases", paged("databases", databaseCards(overview), database)),
  ];
}

export async function oneDatabase(card, { overview, actions, ask, state }) {
  const cards = d3.index(databaseCards(overview), (one) => one.id);
  function flows(near, far) {
    const some = between(overview).filter((flow) => flow[near] === card.id);
    const flow = ({ [far]: id, jobs }) =>
      entry(
        cards.get(id),
        nameOf(cards.get(id)),
        () => actions.select(id),
        el("span.end", {}, count(jobs, "job")),
      );
    return list(d3.sort(some, ({ jobs }) => -jobs).map(flow));
  }
  const dataset = (one) =>
    entry(
      one,
      one.name.slice(card.name.length + 1) || one.name,
      () => actions.centre(one.id),
      one.deleted && chip("deleted"),
      el("span.end", {}, one.readers > 0 && `read by ${one.readers.toLocaleString()}`),
    );
  const { datasets } = await ask("members", card.id, state.at);
  return [
    section(`${sizeOf(card)}, the most read first`, paged(card.id, datasets, dataset)),
    section("Fed by", flows("target", "source")),
    section("Feeds", flows("source", "target")),
  ];
}
