// Double clicks, and the page's change of shape.

import { upright } from "./camera.js";

export function wirePointer(actions) {
  // The first click opens the pane and may move the graph, so the second can land anywhere.
  let first = null;
  function intercept(event) {
    if (event.detail === 1 && event.type === "mousedown") {
      const node = !event.target.closest("button, input") && event.target.closest(".node");
      first = node && !node.matches(".database") && node.dataset.id;
    } else if (event.detail === 2 && first) {
      event.preventDefault();
      event.stopPropagation();
      if (event.type === "mousedown") actions.centre(first);
    }
  }
  for (const type of ["mousedown", "click"]) document.addEventListener(type, intercept, true);
  upright.addEventListener("change", () => actions.filter({}));
}
