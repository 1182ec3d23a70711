// Draws the edges.

import { classes, svg } from "./dom.js";
import { uprightWire, wire } from "./layout.js";
import { edgeKey, sameData } from "./shape.js";
import { anchorOf } from "./sizes.js";

function edgeElement(scene, source, target, { ends, width, names }) {
  const [from, to] = [scene.boxes.get(source), scene.boxes.get(target)];
  const way = scene.ways.get(edgeKey(source, target)) ?? [];
  const { line, tip } = (scene.upright ? uprightWire : wire)(from, to, way, ends);
  return svg(
    "g",
    { class: classes("edge", ...names), "data-source": source, "data-target": target },
    svg("path", { class: "wire", d: line, style: width && `stroke-width:${width}` }),
    svg("path", { class: "tip", d: tip }),
  );
}

export const edgeElements = (scene) => (scene.wires ? pathEdges(scene) : plainEdges(scene));

function plainEdges(scene) {
  const { edges, family } = scene;
  return [...edges.values()].map((edge) => {
    const { source, target, width } = edge;
    const side = Object.keys(family).find(
      (name) => family[name].has(source) && family[name].has(target),
    );
    const names = [side, sameData(edge) && "same", edge.kind === "view" && "view"];
    return edgeElement(scene, source, target, { width, names });
  });
}

/** A value has a line from column to column. All else between two datasets shares one faint line. */
function pathEdges(scene) {
  const { boxes, upright } = scene;
  const placed = scene.wires.map((one) => ({
    ...one,
    pair: edgeKey(one.source[0], one.target[0]),
    ends: [one.source, one.target].map(([id, column]) => anchorOf(boxes.get(id), column)),
  }));
  const values = placed.filter((one) => one.value);
  const lines = d3.rollup(
    values,
    (same) => d3.least(same, (one) => one.possible),
    (one) => [one.pair, upright || one.ends].join(),
  );
  const carried = new Set(values.map((one) => one.pair));
  const others = placed.filter((one) => !one.value && one.source[0] !== one.target[0]);
  const bundles = [...d3.group(others, (one) => one.pair).values()].map((same) => {
    const [{ source, target, side, pair }] = same;
    const [leaves, arrives] = [0, 1].map((end) => new Set(same.map((one) => one.ends[end])));
    const only = (ends, [id]) => (ends.size === 1 ? [...ends][0] : boxes.get(id).middle);
    const ends = [only(leaves, source), only(arrives, target)];
    // Beside a value's own line, it is worth drawing only if it leaves from another column.
    const from = (one) => one.pair === pair && one.ends[0] === ends[0];
    const adds = !carried.has(pair) || !(upright || leaves.size > 1 || values.some(from));
    return adds && { source, target, side, ends, possible: same.every((one) => one.possible) };
  });
  return [...bundles.filter(Boolean), ...d3.sort(lines.values(), (one) => !one.possible)].map(
    (one) => {
      const style = one.possible ? "uncertain" : one.value ? "direct" : "indirect";
      const names = ["flow", one.side, style, !one.value && "faint", one.same && "same"];
      return edgeElement(scene, one.source[0], one.target[0], { ends: one.ends, names });
    },
  );
}
