// Panning and zooming.

import { byId } from "./dom.js";

const MARGIN = 24;
const canvas = d3.select("#canvas");
const zoom = d3.zoom().scaleExtent([0.08, 2.5]).clickDistance(4);

/** On a phone, data flows from top to bottom. The styles have the same width. */
export const upright = matchMedia("(max-width: 640px)");

zoom.filter((event) => event.type === "wheel" || (!event.button && !event.target.closest("input")));
zoom.on("zoom", ({ transform: { x, y, k } }) => {
  byId("scene").style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  canvas.style("background-position", `${x}px ${y}px`);
});
canvas.call(zoom).on("dblclick.zoom", null);

export const scale = () => d3.zoomTransform(canvas.node()).k;
export const zoomBy = (factor) => canvas.call(zoom.scaleBy, factor);
export const panBy = (x, y) => canvas.call(zoom.translateBy, x, y);

export function whenMoved(listener) {
  zoom.on("end", listener);
  new ResizeObserver(listener).observe(canvas.node());
}

/** Shows all of `bounds`; or if that would be smaller than `least`, as much as fits around `centre`. */
export function fit(bounds, { least = 0, centre = bounds } = {}) {
  const { width, height } = canvas.node().getBoundingClientRect();
  const room = { width: width - 2 * MARGIN, height: height - 2 * MARGIN };
  const k = Math.max(least, Math.min(1.1, room.width / bounds.width, room.height / bounds.height));
  function offset(axis, size) {
    const slack = room[size] - k * bounds[size];
    const centred = room[size] / 2 - k * (centre[axis] + centre[size] / 2 - bounds[axis]);
    return (slack >= 0 ? slack / 2 : Math.max(slack, Math.min(0, centred))) - k * bounds[axis];
  }
  const [x, y] = [MARGIN + offset("x", "width"), MARGIN + offset("y", "height")];
  canvas.call(zoom.transform, d3.zoomIdentity.translate(x, y).scale(k));
}

/** How many of the boxes are not wholly in view. */
export function countUnseen(boxes) {
  const [transform, room] = [d3.zoomTransform(canvas.node()), canvas.node()];
  return d3.sum(boxes, ({ x, y, width, height }) => {
    const [start, end] = [transform.apply([x, y]), transform.apply([x + width, y + height])];
    return d3.min(start) < 0 || end[0] > room.clientWidth || end[1] > room.clientHeight;
  });
}

/** How far some elements must move to be in view. If they cannot all be, it shows their start. */
export function overflowOf(...elements) {
  const [outer, ...inner] = [canvas.node(), ...elements].map((one) => one.getBoundingClientRect());
  const shift = (low, high) =>
    Math.max(
      outer[low] + 16 - d3.min(inner, (box) => box[low]),
      Math.min(0, outer[high] - 16 - d3.max(inner, (box) => box[high])),
    );
  return [shift("left", "right"), shift("top", "bottom")];
}

export function reveal(...elements) {
  panBy(...overflowOf(...elements).map((distance) => distance / scale()));
}
