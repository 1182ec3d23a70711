// All that a person can do. `page` has the state, what was loaded, and the way to change them.

import { reveal } from "./camera.js";
import { forgetMoves } from "./moves.js";
import { chooseTab, unfold } from "./pane.js";
import { elementOf, fitAll, frame, inView, scene, wholeInView } from "./scene.js";
import { searchFor } from "./search.js";
import { MORE_AT_ONCE } from "./shape.js";
import { browsing } from "./sizes.js";
import { afresh } from "./state.js";
import { startTour } from "./tour.js";
import { splitColumn } from "./words.js";

export function actionsOn(page) {
  const { change } = page;

  function goTo(changes) {
    browsing.clear();
    chooseTab("Overview");
    unfold(false);
    return change({ ...afresh(), ...changes });
  }

  const actions = {
    centre: (id) => goTo({ node: id, selected: id }),
    jumpTo(id) {
      const [node, column] = splitColumn(id);
      return goTo({ node, selected: node, column: column ? id : null });
    },
    filter: (changes, options) => change(changes, options),
    travel: (at) => change({ at }),
    view: (view) => change({ view }),
    find: searchFor,
    reload: page.reload,
    tour: () => startTour(page, actions),
    async select(id) {
      if (page.loaded.overview) unfold(Boolean(id));
      const seen = inView();
      await change({ selected: id }, { anchor: id ?? "root" });
      if (!id || !elementOf(id)) return;
      // The pane may have opened over some nodes. The last to be revealed matters most.
      for (const ids of [seen, seen.filter((one) => one === scene.subject), [id]]) {
        const elements = ids.map(elementOf).filter(Boolean);
        if (elements.length) reveal(...elements);
      }
    },
    toggleColumns(id) {
      const { open } = page.state;
      const others = open.filter((one) => one !== id);
      return change({ open: open.includes(id) ? others : [...open, id] }, { anchor: id });
    },
    browse(id, place) {
      browsing.set(id, place);
      page.redraw(id);
    },
    async chooseColumn(column) {
      const id = column ?? page.state.column;
      const [dataset, name] = splitColumn(id);
      const box = scene.boxes.get(dataset);
      browsing.clear();
      if (box?.open && box.rows.some((row) => row.name === name)) {
        browsing.set(dataset, { text: box.text, page: box.page });
      }
      chooseTab("Overview");
      const selected = column ? dataset : page.state.selected;
      await change({ column, selected, follow: {} }, { anchor: dataset });
      if (column && !wholeInView()) frame();
    },
    /** Raises each owner's limit just far enough to show the first few of `hidden`. */
    async expand(anchor, side, hidden) {
      const name = page.loaded.path ? "follow" : "expand";
      const limits = { ...page.state[name] };
      const next = hidden.slice(0, MORE_AT_ONCE);
      for (const { owner, place } of next) {
        limits[`${owner}:${side}`] = Math.max(limits[`${owner}:${side}`] ?? 0, place + 1);
      }
      await change({ [name]: limits }, { anchor });
      const shown = next.map(({ id }) => elementOf(id)).find(Boolean);
      if (shown) reveal(shown);
    },
    realign() {
      forgetMoves();
      page.redraw();
      fitAll();
    },
  };
  return actions;
}
