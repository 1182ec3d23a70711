// The graph as a PNG file.

import { byId, el, save, svg } from "./dom.js";
import { boundsOf } from "./layout.js";
import { scene } from "./scene.js";

const [MARGIN, MOST_PIXELS, LONGEST_SIDE] = [48, 60e6, 16000];

export async function savePicture() {
  const bounds = boundsOf(scene.boxes.values(), scene.ways);
  const [width, height] = [bounds.width, bounds.height].map((side) => Math.ceil(side) + 2 * MARGIN);
  const copy = byId("scene").cloneNode(true);
  copy.classList.remove("hovering");
  copy.style.transform = `translate(${MARGIN - bounds.x}px, ${MARGIN - bounds.y}px)`;
  const attributes = {
    "data-theme": document.documentElement.dataset.theme,
    style: `height:${height}px`,
  };
  const content = el("div.picture", attributes, byId("styles").cloneNode(true), copy);
  const drawing = svg("svg", { width, height }, svg("foreignObject", { width, height }, content));
  // XML has no way to write a control character, which a name may hold.
  const text = new XMLSerializer()
    .serializeToString(drawing)
    .toWellFormed()
    .replace(/[^\t\n\r -\ufffd]/g, "\ufffd");
  const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();

  const scale = Math.min(
    2,
    Math.sqrt(MOST_PIXELS / (width * height)),
    LONGEST_SIDE / Math.max(width, height),
  );
  const canvas = el("canvas", {
    width: Math.floor(width * scale),
    height: Math.floor(height * scale),
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  save(await new Promise((resolve) => canvas.toBlob(resolve)), "lineage.png");
}
