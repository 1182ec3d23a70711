// The impact list of a page that has no server. It follows graph/impact.py and
// store/reading/impact.py, and a test on random graphs holds it to their answers.

import { HOWS, inOrder, narrowed } from "./affected.js";
import { sameData } from "./shape.js";
import { cardOf, cross, edgesFrom, outsideOf } from "./walks.js";
import { columnName, count, splitColumn } from "./words.js";

const [DIRECT, INDIRECT, POSSIBLE] = HOWS.keys();
const rankOf = (edge) => (edge.possible ? POSSIBLE : edge.type === "INDIRECT" ? INDIRECT : DIRECT);
const addsSomething = (hop, edge) => hop.column || edge.kind === "dataset" || sameData(edge);
const carriesValue = (_, edge) => rankOf(edge) === DIRECT && edge.kind !== "dataset";

function hopAt(id, more) {
  const [dataset, column] = splitColumn(id);
  return { id, dataset, column, ...more };
}

function keepBest(best, key, hop) {
  const known = best.get(key);
  if (!known || (hop.rank - known.rank || hop.distance - known.distance) < 0) best.set(key, hop);
}

function spread(entries, starts, follows, { columns, processes, writers }) {
  const [ways, queue] = [new Map(), []];
  function offer(hop) {
    const known = ways.get(hop.id) ?? [];
    const hides = (other) => ["rank", "distance", "alias"].every((key) => other[key] <= hop[key]);
    if (known.some(hides) || !entries.has(hop.dataset)) return;
    ways.set(hop.id, [...known, hop]);
    keepBest(columns, hop.id, hop);
    queue.push(hop);
  }
  starts.forEach(offer);
  for (const previous of queue) {
    for (const edge of edgesFrom(entries, previous.id, "downstream")) {
      const [far, alias] = [cross(previous.id, edge, "downstream"), sameData(edge)];
      if (!far || (alias && previous.alias) || !follows(previous, edge)) continue;
      const rank = Math.max(previous.rank, rankOf(edge));
      const distance = previous.distance + Number(Boolean(edge.process));
      const { process, through } = edge;
      const hop = hopAt(far, { rank, distance, alias, previous, process, through });
      if (process) {
        keepBest(processes, process, hop);
        writers.set(hop.dataset, (writers.get(hop.dataset) ?? new Set()).add(process));
      }
      offer(hop);
    }
  }
}

/** A whole dataset stands for all of its columns, if any is known. */
function named(entries, columns) {
  const found = new Map([...columns].filter(([, hop]) => hop.column));
  const reached = d3.group(found.values(), (hop) => hop.dataset);
  for (const whole of [...columns.values()].filter((hop) => !hop.column)) {
    const known = entries.get(whole.dataset).detail.columns.filter((column) => !column.depth);
    const ids = [
      ...known.map(({ name }) => whole.id + name),
      ...(reached.get(whole.dataset) ?? []).map((hop) => hop.id),
    ];
    for (const id of ids.length ? ids : [whole.id]) keepBest(found, id, whole);
  }
  return found;
}

export function impactOf(entries, root, doubts) {
  const [node, column] = splitColumn(root);
  const detailOf = (id) => entries.get(id).detail;
  const isJob = detailOf(node).type === "process";
  const places = isJob
    ? entries.get(node).downstream.map(([id]) => `${id}:`)
    : [`${node}:${column}`];
  const starts = (rank) =>
    places.map((id) => hopAt(id, { rank, distance: Number(isJob), alias: false }));
  const reached = { columns: new Map(), processes: new Map(), writers: new Map() };
  spread(entries, starts(column ? DIRECT : INDIRECT), addsSomething, reached);
  if (!column) spread(entries, starts(DIRECT), carriesValue, reached);

  const nameAt = (at) =>
    at.column ? columnName(detailOf(at.dataset), at.column) : detailOf(at.dataset).name;
  /** All that lies before a hop. Where a job reads through views, that has the nearest one. */
  function pathTo(end) {
    const places = [];
    for (let hop = end; hop.previous; hop = hop.previous)
      places.push(hop.through && hopAt(hop.through), hop.previous);
    return places
      .filter((at) => entries.has(at?.dataset))
      .map(nameAt)
      .reverse();
  }
  function lastRun(end) {
    let hop = end;
    while (hop.previous && !hop.process) hop = hop.previous;
    const ids = [...(reached.writers.get(hop.dataset) ?? []), ...(hop.previous ? [] : [node])];
    const runs = ids.map((id) => entries.get(id)?.detail.last_run).filter(Boolean);
    return d3.greatest(runs, (run) => run.at + run.status) ?? null;
  }
  const standing = ({ rank, distance }) => ({ how: HOWS[rank], distance });
  const isOwn = (at) =>
    at.dataset === node && (!column || `${at.column}.`.startsWith(`${column}.`));
  const affected = [...named(entries, reached.columns)].flatMap(([id, hop]) => {
    const at = hopAt(id);
    if (isOwn(at)) return [];
    const [{ name: dataset, deleted }, name] = [detailOf(at.dataset), nameAt(at)];
    const names = { id, name, dataset, dataset_id: at.dataset, column: at.column || null };
    const path = [...pathTo(hop), name];
    return { ...names, ...standing(hop), last_run: lastRun(hop), deleted, path };
  });
  const written = d3.group(
    [...reached.writers].flatMap(([dataset, ids]) => [...ids].map((id) => ({ id, dataset }))),
    (one) => one.id,
  );
  const processes = [...reached.processes]
    .filter(([id]) => id !== node && entries.has(id))
    .map(([id, hop]) => ({
      ...cardOf(entries.get(id)),
      ...standing(hop),
      path: pathTo(hop),
      writes: (written.get(id) ?? [])
        .flatMap((one) => entries.get(one.dataset)?.detail.name ?? [])
        .sort(),
    }));
  const writes = ({ id }) => entries.get(id).downstream.length > 0;

  const sources = new Set([...reached.columns.values()].map((hop) => hop.dataset));
  const beyond = [...sources, ...processes.map(({ id }) => id)].flatMap((id) =>
    outsideOf(entries, id, "downstream").map((one) => one.id),
  );
  const outside = count(new Set(beyond).size, "more node");
  return narrowed({
    ...{ root, name: column ? nameAt(hopAt(root)) : detailOf(node).name },
    affected: inOrder(affected),
    jobs: inOrder(processes.filter(writes)),
    readers: inOrder(processes.filter((process) => !writes(process))),
    partial: beyond.length > 0,
    notes: [
      ...(beyond.length
        ? [`The list may be short: the lineage goes on outside this file, to at least ${outside}.`]
        : []),
      ...doubts,
    ],
  });
}
