// Places the nodes with dagre, and gives each edge its way between them.

import { edgeKey, relatives } from "./shape.js";

let last = {};

/** Sets `x` and `y` on each box. Gives the points that each long edge has to pass. */
export function layOut(boxes, { edges, subject }, upright) {
  const sizes = [...boxes].map(([id, box]) => [id, box.width, box.height]);
  const key = JSON.stringify([upright, subject, sizes, [...edges.keys()]]);
  if (key !== last.key)
    last = { key, graph: arranged(boxes, withoutCycles(edges, subject), upright) };
  const { graph } = last;
  const [along, length] = upright ? ["y", "height"] : ["x", "width"];
  const ranks = d3.rollup(
    boxes,
    (some) => d3.max(some, ([, box]) => box[length]),
    ([id]) => graph.node(id)[along],
  );
  for (const [id, box] of boxes) {
    const place = graph.node(id);
    box.rank = ranks.get(place[along]);
    if (!upright && !box.radius) box.width = box.rank; // cards that stand in a column line up
    Object.assign(box, { x: place.x - box.width / 2, y: place.y - box.height / 2 });
  }
  const ways = graph.edges().flatMap((edge) => {
    // Every other point is in a rank, where an edge runs straight so as to miss the nodes there.
    const inRanks = graph
      .edge(edge)
      .points.slice(1, -1)
      .filter((_, index) => index % 2);
    const straight = d3
      .sort(inRanks, (point) => point[along])
      .flatMap((point) =>
        [-0.5, 0.5].map((half) => {
          const { x, y } = {
            ...point,
            [along]: point[along] + half * (ranks.get(point[along]) ?? 0),
          };
          return [x, y];
        }),
      );
    return [edgeKey(edge.v, edge.w), edgeKey(edge.w, edge.v)].map((ends) => [ends, straight]);
  });
  return new Map(ways);
}

/** One column of cards in the order of the flow, for a phone. Edges then loop beside it. */
export function stack(boxes, { edges, subject }) {
  const graph = arranged(boxes, withoutCycles(edges, subject), false);
  const width = d3.max(boxes.values(), (box) => box.width);
  let y = 0;
  for (const id of d3.sort(
    boxes.keys(),
    (one) => graph.node(one).x,
    (one) => graph.node(one).y,
  )) {
    Object.assign(boxes.get(id), { x: 0, y, width });
    y += boxes.get(id).height + 30;
  }
  return new Map();
}

/** Turns round the edges that close a cycle, so that what feeds the subject stays before it. */
function withoutCycles(edges, subject) {
  const { upstream, downstream } = relatives(edges, subject);
  const order = [...[...upstream].reverse(), ...downstream];
  const forward = ({ source, target }) =>
    order.includes(source) && order.indexOf(source) < order.indexOf(target);
  const next = new Map();
  function leads(from, to) {
    const found = new Set([from]);
    for (const one of found) for (const other of next.get(one) ?? []) found.add(other);
    return found.has(to);
  }
  const joining = [...edges.values()].filter(({ source, target }) => source !== target);
  return d3
    .sort(joining, (edge) => !forward(edge))
    .map(({ source, target, weight }) => {
      const [from, to] = leads(target, source) ? [target, source] : [source, target];
      next.set(from, [...(next.get(from) ?? []), to]);
      return { source: from, target: to, weight };
    });
}

function arranged(boxes, edges, upright) {
  const graph = new dagre.graphlib.Graph();
  const some = (has) => [...boxes.values()].some(has);
  graph.setGraph(
    upright
      ? { rankdir: "TB", ranksep: 40, nodesep: 16, edgesep: 10 }
      : { rankdir: "LR", ranksep: some((box) => box.radius) ? 40 : 68, nodesep: 28, edgesep: 8 },
  );
  for (const [id, { width, height }] of boxes) graph.setNode(id, { width, height });
  for (const { source, target, weight = 1 } of edges) graph.setEdge(source, target, { weight });
  dagre.layout(graph);
  return graph;
}

const [across, down] = [d3.curveBumpX, d3.curveBumpY].map((curve) => d3.line().curve(curve));

const side = (box, sign, offset) => [
  box.x + box.width / 2 + sign * (box.radius ?? box.width / 2),
  box.y + offset,
];

/** An edge runs straight until it is clear of its end's rank, and of the labels there. */
function passing(from, to, way, [start, end], axis) {
  if (from.moved || to.moved) return [];
  const sign = Math.sign(end[axis] - start[axis]);
  const middle = (box) => (axis ? box.y + box.height / 2 : box.x + box.width / 2);
  const clear = (point, box, side) =>
    box.rank ? [point.with(axis, middle(box) + (side * box.rank) / 2)] : [];
  const last = clear(end, to, -sign).filter((point) => sign * (end[axis] - point[axis]) > 0);
  return [...clear(start, from, sign), ...(sign > 0 ? way : way.toReversed()), ...last];
}

/** Between two nodes of one column, or two columns of one node. */
function loop(from, to, [leaves, arrives]) {
  const [start, [x, y]] = [side(from, 1, leaves), side(to, 1, arrives)];
  const out = x + 26 + Math.min(70, Math.abs(y - start[1]) / 6);
  return {
    line: `M${start}C${out},${start[1] - 6} ${out},${y + 6} ${x + 6},${y}`,
    tip: `M${x},${y}l7,-3.8v7.6z`,
  };
}

/** The line and the arrowhead of an edge that leaves and arrives so far down its two boxes. */
export function wire(from, to, way, [leaves, arrives] = [from.middle, to.middle]) {
  const sign = Math.sign(to.x + to.width / 2 - from.x - from.width / 2);
  if (!sign) return loop(from, to, [leaves, arrives]);
  // An edge that runs backwards goes a little lower, clear of the one that it returns along.
  const drop = sign > 0 || leaves !== from.middle ? 0 : 8;
  const [x, y] = side(to, -sign, arrives + drop);
  const ends = [side(from, sign, leaves + drop), [x - sign * 6, y]];
  return {
    line: across([ends[0], ...passing(from, to, way, ends, 0), ends[1]]),
    tip: `M${x},${y}l${-sign * 7},-3.8v7.6z`,
  };
}

/** The same when data flows downwards. Edges then meet whole nodes, not their columns. */
export function uprightWire(from, to, way, ends) {
  if (from === to) return wire(from, to, way, ends);
  const forward = to.y >= from.y;
  const [sign, aside] = forward ? [1, 0] : [-1, 14];
  const start = [from.x + from.width / 2 + aside, from.y + (forward ? from.height : 0)];
  const [x, y] = [to.x + to.width / 2 + aside, to.y + (forward ? 0 : to.height)];
  const end = [x, y - sign * 6];
  return {
    line: down([start, ...passing(from, to, way, [start, end], 1), end]),
    tip: `M${x},${y}l-3.8,${-sign * 7}h7.6z`,
  };
}

export function boundsOf(boxes, ways = new Map()) {
  const corners = [...boxes].flatMap((box) => [
    [box.x, box.y],
    [box.x + box.width, box.y + box.height],
  ]);
  const points = [...corners, ...[...ways.values()].flat()];
  const [[left = 0, right = 0], [top = 0, bottom = 0]] = [0, 1].map((axis) =>
    d3.extent(points, (point) => point[axis]),
  );
  return { x: left, y: top, width: right - left, height: bottom - top };
}
