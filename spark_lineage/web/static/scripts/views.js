// A job that reads a view has an edge from it, and one from each view and table behind it.
// The views' own edges already draw that way, so the others would only cross the picture.

import { edgeKey } from "./shape.js";

const strength = (edge) => 2 * edge.possible + (edge.type === "INDIRECT");

/** Leaves out each edge that passes a view, if the edges into and out of that view say as much. */
export function withoutShortcuts(edges) {
  const between = d3.group(edges, ({ source, target }) => edgeKey(source, target));
  const asStrong = (edge, source, target) =>
    between.get(edgeKey(source, target))?.find((other) => strength(other) <= strength(edge));
  const replacing = new Map();
  // Views that were redefined can form a ring, in which one of the edges has to stay.
  function restsOn(edge, other) {
    let step = edge;
    while (step && step !== other) step = replacing.get(step);
    return Boolean(step);
  }
  for (const edge of edges.filter((one) => one.through)) {
    const into = asStrong(edge, edge.source, edge.through);
    const onward = asStrong(edge, edge.through, edge.target);
    if (!into || !onward || onward.through || restsOn(into, edge)) continue;
    replacing.set(edge, into);
  }
  return edges.filter((edge) => !replacing.has(edge));
}
