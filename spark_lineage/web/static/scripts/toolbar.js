// The filters, the tools and the time picker.

import { zoomBy } from "./camera.js";
import { byId, el, fill, icon, tellBriefly } from "./dom.js";
import { showHelp } from "./keyboard.js";
import { savePicture } from "./picture.js";
import { fitAll } from "./scene.js";

const THEME = "spark-lineage.theme";
const SWITCHES = ["processes", "deleted", "indirect"];
const DEPTHS = [1, 2, 3, 4, 5, 6, 9, 12, 20];
let moments = [];

/** A sandboxed page, as CI systems show artifacts, has no storage. */
function remembered(theme) {
  try {
    if (theme) localStorage.setItem(THEME, theme);
    return localStorage.getItem(THEME);
  } catch {
    return theme;
  }
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  fill(byId("theme"), icon(theme === "dark" ? "sun" : "moon"));
}

async function share() {
  try {
    await navigator.clipboard.writeText(location.href);
    tellBriefly("A link to this view is on the clipboard.");
  } catch {
    tellBriefly("The address bar holds a link to this view.");
  }
}

export function wireToolbar(actions) {
  for (const element of document.querySelectorAll("[data-icon]"))
    element.append(icon(element.dataset.icon));
  for (const button of document.querySelectorAll("button[aria-label]"))
    button.title = button.ariaLabel;
  setTheme(remembered() ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
  const clicks = {
    home: () => actions.centre(null),
    share,
    png: () => savePicture().catch(() => tellBriefly("This browser could not make the picture.")),
    theme: () =>
      setTheme(remembered(document.documentElement.dataset.theme === "dark" ? "light" : "dark")),
    help: () => showHelp(actions),
    "zoom-in": () => zoomBy(1.25),
    "zoom-out": () => zoomBy(0.8),
    realign: actions.realign,
    unseen: fitAll,
    "show-filters": () =>
      byId("show-filters").setAttribute("aria-expanded", byId("bar").classList.toggle("open")),
    fullscreen: () =>
      document.fullscreenElement
        ? document.exitFullscreen()
        : document.documentElement.requestFullscreen(),
    latest: () => actions.travel(null),
  };
  for (const [id, action] of Object.entries(clicks))
    byId(id).addEventListener("click", () => action());
  const changes = {
    ...Object.fromEntries(
      SWITCHES.map((name) => [name, ({ checked }) => actions.filter({ [name]: checked })]),
    ),
    depth: ({ value }) => actions.filter({ depth: Number(value) || null }),
    moment: ({ value, max }) => actions.travel(value === max ? null : moments[value]),
    // The field shows whole seconds, and means the end of the second that it shows.
    time: ({ value }) =>
      actions.travel(value ? new Date(Date.parse(value) + 999).toISOString() : null),
  };
  for (const [id, action] of Object.entries(changes))
    byId(id).addEventListener("change", ({ target }) => action(target));
}

export function showToolbar(state, known = moments) {
  moments = known;
  for (const name of SWITCHES) byId(name).checked = state[name];
  const depths = d3.sort(new Set([...DEPTHS, state.depth ?? 1]));
  fill(
    byId("depth"),
    el("option", {}, "Auto"),
    depths.map((depth) => el("option", { selected: depth === state.depth }, String(depth))),
  );
  byId("depth").disabled = !state.node || Boolean(state.column);
  byId("processes").disabled = Boolean(state.column);
  byId("indirect").disabled = !state.column;
  const [slider, time] = [byId("moment"), state.at ?? moments.at(-1)];
  Object.assign(slider, { max: Math.max(1, moments.length - 1), disabled: moments.length < 2 });
  slider.value = state.at ? moments.findLastIndex((moment) => moment <= time) : slider.max;
  // Setting the field while someone types in it would move their cursor.
  if (document.activeElement !== byId("time")) {
    byId("time").value = time ? d3.timeFormat("%Y-%m-%dT%H:%M:%S")(new Date(time)) : "";
  }
  byId("latest").disabled = !state.at;
  byId("timeline").classList.toggle("past", Boolean(state.at));
}
