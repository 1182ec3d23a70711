// From a column's whole path to what is drawn of it. The values come first. What only filters or
// joins is drawn while there is room, and all the rest is counted on the card that it hangs from.

import { edgeKey, SIDES, sameData } from "./shape.js";
import { withoutShortcuts } from "./views.js";
import { splitColumn } from "./words.js";

// On each side: how many datasets one leads to, how many are drawn, and how many are still few.
const [WIDEST, MOST, FEW] = [8, 20, 5];
const DECIDE_ROWS = ["JOIN", "FILTER", "GROUP_BY", "SORT"];
const UNKNOWN = { type: "dataset", kind: "external", name: "unknown://input", unknown: true };

const datasetOf = (column) => splitColumn(column)[0];
const isNamed = (column) => splitColumn(column)[1] !== "";

export function pathShape(path, root, state) {
  const subject = datasetOf(path.root);
  const cards = new Map(path.datasets.map((card) => [card.id, card]));
  const isHidden = (id) => !state.deleted && id !== subject && cards.get(id)?.deleted;
  const sides = Object.keys(SIDES).map((side) => {
    const steps = reached(path.root, stepsOf(path, side, isHidden), state.indirect);
    const links = linksOf(steps, cards);
    return { side, steps, links, shown: chosen(subject, links, SIDES[side], state.follow) };
  });
  const ids = new Set(sides.flatMap(({ shown }) => [...shown]));

  function node(id) {
    const hidden = sides.map(({ side, links }) => {
      const next = (links.get(id) ?? []).map((link, place) => ({ ...link, place, owner: id }));
      const outside = path.outside?.[id]?.[SIDES[side]] ?? [];
      const walked = links.has(id) || sides.find((one) => one.side === side).shown.has(id);
      return [SIDES[side], [...next.filter((one) => !ids.has(one.id)), ...(walked ? outside : [])]];
    });
    return { ...(cards.get(id) ?? UNKNOWN), id, hidden: Object.fromEntries(hidden) };
  }

  const all = sides.flatMap(({ steps }) => steps);
  const steps = sides.flatMap(({ steps }) => worthDrawing(steps, ids));
  const wires = steps.map(wireOf);
  const edges = d3
    .sort(wires, (one) => one.value)
    .map(({ source: [source], target: [target], value }) => [
      edgeKey(source, target),
      { source, target, weight: value ? 4 : 1 },
    ]);
  return {
    ...{ view: `path ${path.root}`, root, subject, wires, lit: litColumns(path, all, steps) },
    nodes: new Map([...ids].map((id) => [id, node(id)])),
    edges: new Map(edges),
    total: new Set([subject, ...path.nodes.map((one) => one.dataset)]).size,
  };
}

/** Gives the steps that lead on from a column. One into a hidden dataset goes on to the next. */
function stepsOf(path, side, isHidden) {
  const [near, far] = side === "upstream" ? ["target", "source"] : ["source", "target"];
  const from = d3.group(
    withoutShortcuts(path.edges.filter((edge) => edge.side === side)),
    (edge) => edge[near],
  );
  const leaving = (column) =>
    (from.get(column) ?? []).map((edge) => ({
      ...{ side, near: column, far: edge[far], possible: edge.possible, same: sameData(edge) },
      ...{ indirect: edge.type === "INDIRECT", rows: DECIDE_ROWS.includes(edge.subtype) },
    }));
  const joined = (first, second) => ({
    ...{ ...first, far: second.far, same: false },
    ...Object.fromEntries(
      ["possible", "indirect", "rows"].map((is) => [is, first[is] || second[is]]),
    ),
  });
  return (column) => {
    const [waiting, seen] = [leaving(column), new Set()];
    for (const step of waiting) {
      const key = [step.far, step.possible, step.indirect].join();
      if (!isHidden(datasetOf(step.far)) || seen.has(key)) continue;
      seen.add(key);
      waiting.push(...leaving(step.far).map((next) => joined(step, next)));
    }
    return waiting.filter((step) => !isHidden(datasetOf(step.far)));
  };
}

/** Every step on one side. Those that carry the chosen column's own value have `value` set. */
function reached(root, stepsFrom, indirect) {
  const [steps, values] = [new Map(), new Set([root])];
  for (const column of values) {
    steps.set(column, stepsFrom(column));
    for (const step of steps.get(column)) {
      step.value = !step.indirect;
      if (step.value && isNamed(step.far)) values.add(step.far);
    }
  }
  const followed = (step) => indirect || !step.indirect;
  for (const some of steps.values()) {
    for (const { far } of some.filter(followed))
      if (!steps.has(far)) steps.set(far, stepsFrom(far));
  }
  return [...steps.values()].flat().filter(followed);
}

/** The datasets that each leads to: those that get or give the value first, then by name. */
function linksOf(steps, cards) {
  const links = d3.group(
    steps.filter(({ near, far }) => datasetOf(near) !== datasetOf(far)),
    (step) => datasetOf(step.near),
    (step) => datasetOf(step.far),
  );
  function ordered(next) {
    const each = [...next].map(([id, some]) => ({
      ...{ id, type: "dataset", value: some.some((step) => step.value) },
      possible: some.every((step) => step.possible),
    }));
    const name = ({ id }) => cards.get(id)?.name ?? "";
    return d3.sort(
      each,
      (link) => !link.value,
      (link) => link.possible,
      name,
    );
  }
  return new Map([...links].map(([id, next]) => [id, ordered(next)]));
}

function chosen(subject, links, side, limits) {
  const shown = new Set([subject]);
  function spread(next, most = Infinity) {
    for (const id of shown) {
      for (const link of next(links.get(id) ?? [], id)) if (shown.size <= most) shown.add(link.id);
    }
  }
  spread((next) => next.slice(0, WIDEST).filter((link) => link.value), MOST);
  // Some of a dataset's lesser links would be an arbitrary few, but are better than a bare side.
  const bare = shown.size === 1;
  spread(
    (next) =>
      bare || shown.size + next.filter(({ id }) => !shown.has(id)).length <= FEW + 1 ? next : [],
    FEW,
  );
  spread((next, id) => next.slice(0, limits[`${id}:${side}`] ?? 0));
  return shown;
}

/** Among more than a few datasets, a lesser step is drawn only to one that no value reaches. */
function worthDrawing(steps, ids) {
  const among = steps.filter(
    ({ near, far }) => ids.has(datasetOf(near)) && ids.has(datasetOf(far)),
  );
  const valued = new Set(among.filter((step) => step.value).map((step) => datasetOf(step.far)));
  if (valued.size < FEW) return among;
  return among.filter((step) => step.value || !valued.has(datasetOf(step.far)));
}

/** What decides the rows bears on every column alike, so it goes to the dataset's head. */
function wireOf(step) {
  const ends = [step.near, step.far].map(splitColumn);
  const [source, [target, column]] = step.side === "upstream" ? ends.toReversed() : ends;
  return { ...step, source, target: [target, step.rows ? "" : column] };
}

/** For each dataset, its columns on the path. "" is the dataset as a whole. */
function litColumns(path, all, drawn) {
  const unsure = new Set(path.nodes.filter((node) => node.possible).map((node) => node.id));
  const ends = [
    ...all.filter((step) => step.value),
    ...drawn,
    ...all.filter(({ far }) => !isNamed(far)),
  ];
  const columns = [{ far: path.root, value: true }, ...ends].map(({ far, side, value }) => ({
    ...{ place: splitColumn(far), side, value: Boolean(value), possible: unsure.has(far) },
  }));
  return d3.rollup(
    columns,
    ([first]) => first,
    ({ place }) => place[0],
    ({ place }) => place[1],
  );
}
