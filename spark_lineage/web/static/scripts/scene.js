// Draws the graph.

import {
  countUnseen,
  fit,
  overflowOf,
  panBy,
  reveal,
  scale,
  upright,
  whenMoved,
} from "./camera.js";
import { nodeElement } from "./cards.js";
import { byId, classes, fill, keepingFocus } from "./dom.js";
import { edgeElements } from "./edges.js";
import { boundsOf, layOut, stack } from "./layout.js";
import { move, settle } from "./moves.js";
import { relatives } from "./shape.js";
import { boxOf } from "./sizes.js";

// The smallest text in a node is then ten pixels high.
const [LEGIBLE, LEGIBLE_OVERVIEW] = [0.88, 0.8];
const NOTHING = { nodes: new Map(), edges: new Map() };

/** What was last drawn: its shape, with the nodes' boxes and the edges' ways. */
export let scene = { ...NOTHING, boxes: new Map(), ways: new Map() };

export const elementOf = (id) => byId("nodes").querySelector(`[data-id="${CSS.escape(id)}"]`);

/**
 * The node named by `anchor` stays where it is on the screen; "root" names any, if the view is the
 * same. Says whether one did.
 */
export function draw({ shape = NOTHING, details }, state, actions, anchor) {
  const { view, nodes, edges, lit, subject } = shape;
  const arrange = shape.layOut ?? (lit && upright.matches ? stack : layOut);
  const [before, down] = [scene, upright.matches && arrange === layOut];
  const looks = new Map(
    [...nodes.keys()].map((id) => [
      id,
      {
        detail: details.get(id),
        lit: lit?.get(id),
        open: state.open.includes(id),
        upright: down,
        root: id === shape.root,
      },
    ]),
  );
  const boxes = new Map([...nodes].map(([id, node]) => [id, boxOf(node, looks.get(id))]));
  const ways = arrange(boxes, shape, down);
  settle(`${view} ${upright.matches}`, boxes, ways, boxes.has(anchor) ? anchor : subject);
  const lead = nodes.has(state.selected) && !lit ? state.selected : subject;
  const family = (shape.relatives ?? relatives)(edges, lead);
  scene = { ...shape, boxes, ways, family, upright: down };

  const place = (axis) => (id) => boxes.get(id)[axis];
  const order = d3.sort(nodes.keys(), ...(down ? ["y", "x"] : ["x", "y"]).map(place));
  const elements = order.map((id) => {
    const side = id !== lead && Object.keys(family).find((name) => family[name].has(id));
    const marks = classes(side, id === shape.root && "root", id === state.selected && "selected");
    const look = { ...looks.get(id), box: boxes.get(id), chosen: state.column, marks };
    return nodeElement(nodes.get(id), look, actions);
  });
  keepingFocus(() => fill(byId("nodes"), elements));
  d3.selectAll(elements).call(dragging);
  byId("scene").className = classes(down && "upright");
  drawEdges();
  tellUnseen();
  if (!anchor || !before.boxes.size) return false;
  if (before.view === view) return true;
  const [was, is] = [before.boxes.get(anchor), boxes.get(anchor)];
  if (was && is) panBy(was.x - is.x, was.y - is.y);
  return Boolean(was && is);
}

const drawEdges = () => fill(byId("edges"), edgeElements(scene));

const dragging = d3
  .drag()
  .clickDistance(4)
  .container(() => byId("canvas"));
// A finger pans the graph instead: on a phone there is hardly room beside the nodes.
dragging
  .touchable(false)
  .filter((event) => !event.button && !event.target.closest("button, input"));
dragging.on("drag", function ({ dx, dy }) {
  const box = scene.boxes.get(this.dataset.id);
  move(this.dataset.id, box, dx / scale(), dy / scale());
  Object.assign(this.style, { left: `${box.x}px`, top: `${box.y}px` });
  drawEdges();
});

export function fitAll() {
  fit(boundsOf(scene.boxes.values(), scene.ways));
}

/** Frames the graph, as far as that leaves it legible. */
export function frame() {
  const bounds = boundsOf(scene.boxes.values());
  // A single column has its edges beside it.
  if (upright.matches && !scene.upright) bounds.width += 70;
  const least = scene.layOut ? LEGIBLE_OVERVIEW : LEGIBLE;
  fit(bounds, { least, centre: scene.boxes.get(scene.subject) });
}

/** The ids of the nodes that are wholly in view. */
export const inView = () =>
  [...byId("nodes").children]
    .filter((node) => overflowOf(node).every((distance) => !distance))
    .map((node) => node.dataset.id);

export const wholeInView = () => scale() >= LEGIBLE && inView().length === scene.boxes.size;

function tellUnseen() {
  const unseen = countUnseen(scene.boxes.values());
  Object.assign(byId("unseen"), { hidden: !unseen, textContent: `${unseen} out of view` });
}

function showNeighbours(id) {
  const near = new Set([id]);
  for (const edge of byId("edges").children) {
    const ends = [edge.dataset.source, edge.dataset.target];
    if (edge.classList.toggle("near", ends.includes(id))) for (const end of ends) near.add(end);
  }
  for (const node of byId("nodes").children)
    node.classList.toggle("near", near.has(node.dataset.id));
  byId("scene").classList.toggle("hovering", Boolean(id));
}

whenMoved(tellUnseen);
byId("nodes").addEventListener("pointerover", ({ pointerType, target }) => {
  if (pointerType === "mouse") showNeighbours(target.closest(".node")?.dataset.id);
});
byId("nodes").addEventListener("pointerleave", () => showNeighbours(null));
byId("nodes").addEventListener(
  "focusin",
  ({ target }) => target.matches(":focus-visible") && reveal(target),
);
