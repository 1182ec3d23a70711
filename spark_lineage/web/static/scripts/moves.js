// Where nodes were dragged to. Each view has its own, and they outlast any change to its layout.

const views = new Map();
let current = { pins: new Map() };

/** Moves a fresh layout so that `anchor` lies where it did in this view, and applies the pins. */
export function settle(view, boxes, ways, anchor) {
  if (!views.has(view)) views.set(view, { pins: new Map(), places: new Map() });
  current = views.get(view);
  const id = [anchor, ...boxes.keys()].find((one) => boxes.has(one) && current.places.has(one));
  const [x, y] = ["x", "y"].map((axis) =>
    id ? current.places.get(id)[axis] - boxes.get(id)[axis] : 0,
  );
  for (const box of boxes.values()) Object.assign(box, { x: box.x + x, y: box.y + y });
  for (const [key, way] of ways) {
    ways.set(
      key,
      way.map((point) => [point[0] + x, point[1] + y]),
    );
  }
  current.places = new Map([...boxes].map(([one, box]) => [one, { x: box.x, y: box.y }]));
  for (const [one, place] of current.pins) Object.assign(boxes.get(one) ?? {}, place);
}

export function move(id, box, x, y) {
  current.pins.set(id, { x: box.x + x, y: box.y + y, moved: true });
  Object.assign(box, current.pins.get(id));
}

export const forgetMoves = () => current.pins.clear();
