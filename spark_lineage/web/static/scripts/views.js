// A job that reads a view has an edge from it, and one from each view and table behind it.
// The views' own edges already draw that way, so the others would only cross the picture.
// A test holds this to store/reading/shortcuts.py.

import { edgeKey } from "./shape.js";
import { splitColumn } from "./words.js";

const weakness = (edge) => 2 * edge.possible + (edge.type === "INDIRECT");
const datasetOf = (column) => splitColumn(column)[0];
const reading = ({ source, process }) => edgeKey(source, process);

/** Leaves out each edge that passes a view, if the edges into and out of that view say as much. */
export function withoutShortcuts(edges) {
  const intoDataset = d3.group(edges, ({ source, target }) => edgeKey(source, datasetOf(target)));
  const between = d3.group(
    edges.filter((edge) => !edge.through),
    ({ source, target }) => edgeKey(source, target),
  );
  const replacing = new Map();
  function replaces(first, edge) {
    // Views that were redefined can form a ring, in which one of the edges has to stay.
    let step = first;
    while (step && step !== edge) step = replacing.get(step);
    const asStrong = (second) => Math.max(weakness(first), weakness(second)) <= weakness(edge);
    return !step && between.get(edgeKey(first.target, edge.target))?.some(asStrong);
  }
  for (const edge of edges.filter((one) => one.through)) {
    const ways = intoDataset.get(edgeKey(edge.source, datasetOf(edge.through)));
    const into = ways?.find((first) => replaces(first, edge));
    if (into) replacing.set(edge, into);
  }
  const kept = edges.filter((edge) => !replacing.has(edge));
  // That a whole dataset is read goes with the last of its columns' edges.
  const gone = new Set([...replacing.keys()].map(reading));
  for (const edge of kept) if (edge.kind !== "dataset") gone.delete(reading(edge));
  return kept.filter((edge) => !gone.has(reading(edge)));
}
