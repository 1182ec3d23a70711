// From the graph of datasets and processes to what is drawn, with the filters applied.
// A shape has `nodes` and `edges`, the `subject` to frame, and a `view` that names it.

import { titleOf } from "./words.js";

export const SIDES = { upstream: "inputs", downstream: "outputs" };
export const MORE_AT_ONCE = 10;
export const edgeKey = (source, target) => `${source} ${target}`;
export const sameData = (edge) => edge.kind === "location" || edge.kind === "folder";

export function graphShape(graph, state) {
  const nodes = new Map(graph.nodes.map((node) => [node.id, drawn(node)]));
  const edges = new Map(graph.edges.map((edge) => [edgeKey(edge.source, edge.target), edge]));
  for (const node of [...nodes.values()]) {
    const filtered = node.type === "process" ? !state.processes : node.deleted && !state.deleted;
    if (filtered && node.id !== graph.root) bridge(nodes, edges, node);
  }
  const processes = [...nodes.values()].filter((node) => node.type === "process");
  for (const alike of d3.group(processes, (node) => titleOf(node)[0]).values()) {
    const mixed = new Set(alike.map((node) => node.namespace)).size > 1;
    for (const node of alike) node.hasNamesake = mixed;
  }
  return { view: `graph ${graph.root}`, root: graph.root, subject: graph.root, nodes, edges };
}

/** `hidden` lists, for each side, the neighbours that are not shown, and whose they are. */
function drawn(node) {
  const hidden = (side) => (node.hidden?.[side] ?? []).map((one) => ({ ...one, owner: node.id }));
  return { ...node, hidden: { inputs: hidden("inputs"), outputs: hidden("outputs") } };
}

/** Takes a node out, and joins what fed it to what it fed. They inherit what it hid. */
function bridge(nodes, edges, node) {
  const arriving = [...edges.values()].filter((edge) => edge.target === node.id);
  const leaving = [...edges.values()].filter((edge) => edge.source === node.id);
  function inherit(heir, side) {
    const { hidden } = nodes.get(heir);
    const all = d3.group([...hidden[side], ...node.hidden[side]], (one) => one.id);
    hidden[side] = [...all.values()].map(([first]) => first);
  }
  for (const edge of [...arriving, ...leaving]) edges.delete(edgeKey(edge.source, edge.target));
  for (const { source, kind } of arriving) {
    inherit(source, "outputs");
    for (const { target } of leaving) {
      const edge = { source, target, kind: kind === "view" ? kind : "write" };
      if (source !== target) edges.set(edgeKey(source, target), edge);
    }
  }
  for (const { target } of leaving) inherit(target, "inputs");
  nodes.delete(node.id);
}

/**
 * The ids of a node's ancestors and of its descendants, the nearest first. In a cycle a node is
 * both, and counts on the side where it is nearer.
 */
export function relatives(edges, id) {
  const ends = { upstream: ["target", "source"], downstream: ["source", "target"] };
  const next = (side) => d3.group(edges.values(), (edge) => edge[ends[side][0]]);
  const leading = { upstream: next("upstream"), downstream: next("downstream") };
  const family = { upstream: new Set([id]), downstream: new Set([id]) };
  const queue = Object.keys(ends).map((side) => [id, side]);
  for (const [one, side] of queue) {
    for (const { [ends[side][1]]: other } of leading[side].get(one) ?? []) {
      if (family.upstream.has(other) || family.downstream.has(other)) continue;
      family[side].add(other);
      queue.push([other, side]);
    }
  }
  return family;
}
