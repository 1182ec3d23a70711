// The store's two walks, for a page that has no server. A test holds them to the server's answers.
// `entries` maps a node's id to its detail, its neighbours each way, and the edges into it.
// Those into a process have no target: it reads a column, and writes nothing of it.

import { SIDES, sameData } from "./shape.js";
import { splitColumn } from "./words.js";

const DIRECTIONS = Object.keys(SIDES);
const DEEPEST_FIELD = 12;
const oriented = (near, far, direction) =>
  direction === "downstream" ? { source: near, target: far } : { source: far, target: near };

export function cardOf({ detail }) {
  return detail.type === "dataset" ? { ...detail, gaps: undefined } : detail;
}

function neighboursOf(entries, id, direction) {
  const { detail, [direction]: steps } = entries.get(id);
  const typeOf = (kind) =>
    detail.type === "process" || sameData({ kind }) ? "dataset" : "process";
  return steps.map(([other, kind], place) => ({
    ...{ id: other, kind, place, type: typeOf(kind), outside: !entries.has(other) },
  }));
}

/** The neighbours that the store had, and that the file does not hold. */
export const outsideOf = (entries, id, direction) =>
  neighboursOf(entries, id, direction).filter((one) => one.outside);

export function graphOf(entries, ids, root = null, truncated = false, aliases = new Map()) {
  const edges = [];
  const nodes = [...ids].map((id) => {
    const hidden = { inputs: [], outputs: [] };
    for (const direction of DIRECTIONS) {
      for (const other of neighboursOf(entries, id, direction)) {
        const { kind } = other;
        if (!ids.has(other.id)) hidden[SIDES[direction]].push(other);
        else if (sameData(other)) addAlias(aliases, id, other.id, kind, direction);
        else if (direction === "downstream") edges.push({ source: id, target: other.id, kind });
      }
    }
    return { ...cardOf(entries.get(id)), hidden };
  });
  return { root, nodes, edges: [...edges, ...aliases.values()], truncated };
}

function addAlias(aliases, near, far, kind, direction) {
  const key = [near, far].sort().join();
  if (!aliases.has(key)) aliases.set(key, { ...oriented(near, far, direction), kind });
}

export function around(entries, root, { depth, limit, expand, cap }) {
  const limits = new Map(
    expand.map((text) => [text.replace(/:\d+$/, ""), Number(text.split(":")[2])]),
  );
  const cost = (id) => Number(entries.get(id).detail.type === "process");
  const [ids, done, aliases] = [new Set([root]), new Map(), new Map()];
  const queue = DIRECTIONS.map((direction) => [
    root,
    direction,
    Math.max(0, depth - cost(root)),
    false,
  ]);
  let truncated = false;
  for (const [id, direction, budget, byAlias] of queue) {
    const key = [id, direction, byAlias].join();
    if ((done.get(key) ?? -1) >= budget) continue;
    done.set(key, budget);
    const own = limits.get(`${id}:${SIDES[direction]}`);
    const steps = entries
      .get(id)
      [direction].filter(([, kind]) => own != null || !(byAlias && sameData({ kind })));
    for (const [other, kind] of steps.slice(0, own ?? (budget || cost(id) ? limit : 0))) {
      if (!entries.has(other)) continue;
      if (!ids.has(other) && ids.size >= cap) {
        truncated = true;
        continue;
      }
      ids.add(other);
      if (sameData({ kind })) addAlias(aliases, id, other, kind, direction);
      queue.push([other, direction, Math.max(0, budget - cost(other)), sameData({ kind })]);
    }
    for (const other of DIRECTIONS) {
      if (other !== direction && limits.has(`${id}:${SIDES[other]}`))
        queue.push([id, other, 0, false]);
    }
  }
  return graphOf(entries, ids, root, truncated, aliases);
}

const within = (inner, outer) => !outer || inner === outer || inner.startsWith(`${outer}.`);

/** Where an edge leads from a column of its near dataset, as `cross` in graph/traversal.py. */
export function cross(column, edge, direction) {
  const [nearId, farId] =
    direction === "downstream" ? [edge.source, edge.target ?? ":"] : [edge.target, edge.source];
  const [[, path], [, near], [farDataset, far]] = [column, nearId, farId].map(splitColumn);
  if (edge.kind === "dataset") return path ? null : farId;
  if (!within(path, near) && !within(near, path)) return null;
  if (!edge.by_name || path.length <= near.length) return farId;
  const field = [far, near ? path.slice(near.length + 1) : path].filter(Boolean).join(".");
  return `${farDataset}:${field.split(".").slice(0, DEEPEST_FIELD).join(".")}`;
}

const indexes = new WeakMap();
const rootOf = (column) => splitColumn(column)[1].split(".")[0];

/** Edges by their near dataset and top-level column. */
function indexOf(entries, direction) {
  if (!indexes.has(entries)) {
    const edges = [...entries.values()].flatMap((entry) => entry.edges);
    const by = (end) =>
      d3.group(
        edges.filter((edge) => edge[end]),
        (edge) => splitColumn(edge[end])[0],
        (edge) => rootOf(edge[end]),
      );
    indexes.set(entries, { upstream: by("target"), downstream: by("source") });
  }
  return indexes.get(entries)[direction];
}

export function edgesFrom(entries, column, direction) {
  const [dataset, path] = splitColumn(column);
  const entry = entries.get(dataset);
  if (!entry) return [];
  const aliases = entry[direction]
    .filter(([, kind]) => sameData({ kind }))
    .map(([other]) => ({
      ...oriented(`${dataset}:`, `${other}:`, direction),
      ...{
        kind: "location",
        type: "DIRECT",
        subtype: "IDENTITY",
        possible: false,
        process: null,
        by_name: true,
      },
    }));
  const near = indexOf(entries, direction).get(dataset) ?? new Map();
  const roots = path ? new Set([rootOf(column), ""]) : near.keys();
  return [...aliases, ...[...roots].flatMap((root) => near.get(root) ?? [])];
}

/** `unknown` is the id of the dataset that stands for unnamed inputs, which has no entry. */
export function trace(entries, start, unknown) {
  const [nodes, edges, outside] = [new Map(), new Map(), {}];
  for (const side of DIRECTIONS) {
    // A rank is 2 if the way there is unproven, plus 1 if it is indirect. Lower is better.
    const [best, ranks] = [new Map([[`${start},false`, 0]]), new Map([[start, 0]])];
    const [queue, beyond] = [[[start, 0, false]], []];
    for (const [column, rank, byAlias] of queue) {
      for (const edge of edgesFrom(entries, column, side)) {
        const [far, alias] = [edge.target && cross(column, edge, side), sameData(edge)];
        if (!far || (alias && byAlias)) continue;
        const [id] = splitColumn(far);
        if (!entries.has(id) && id !== unknown) {
          beyond.push({ id, from: splitColumn(column)[0], type: "dataset", outside: true });
          continue;
        }
        const { by_name: _, ...crossed } = { ...edge, ...oriented(column, far, side), side };
        edges.set(JSON.stringify(crossed), crossed);
        const next = rank | (edge.possible ? 2 : 0) | Number(edge.type === "INDIRECT");
        ranks.set(far, Math.min(next, ranks.get(far) ?? next));
        if ([false, alias].some((way) => best.get(`${far},${way}`) <= next)) continue;
        best.set(`${far},${alias}`, next);
        queue.push([far, next, alias]);
      }
    }
    const leaving = d3.group(
      beyond,
      (one) => one.from,
      (one) => one.id,
    );
    for (const [id, rank] of ranks) {
      const [dataset, column] = splitColumn(id);
      const node = {
        id,
        dataset,
        column: column || null,
        possible: rank > 1,
        indirect: rank % 2 === 1,
      };
      if (!nodes.has(id)) nodes.set(id, node);
      if (!entries.has(dataset)) continue;
      // The file has all edges into its datasets, and none into others.
      outside[dataset] ??= { inputs: [], outputs: [] };
      outside[dataset][SIDES[side]] =
        side === "upstream"
          ? [...(leaving.get(dataset)?.values() ?? [])].map(([first]) => first)
          : outsideOf(entries, dataset, side);
    }
  }
  const datasets = Object.keys(outside).map((id) => cardOf(entries.get(id)));
  return { root: start, nodes: [...nodes.values()], edges: [...edges.values()], datasets, outside };
}
