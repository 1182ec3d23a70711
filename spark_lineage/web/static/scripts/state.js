// What is being shown. All of it is in the address, so that a link shows the same.

const PLACE = ["node", "selected", "column", "view", "at"];
const LIST = ["list", "how", "within", "match"];
const SWITCHES = ["processes", "deleted", "indirect"];
// How many inputs or outputs some nodes show: in the graph, and on a column's path.
const LIMITS = ["expand", "follow"];

function readLimits(texts) {
  const matches = texts.map((text) => /^(\w+:(?:inputs|outputs)):(\d{1,6})$/.exec(text));
  return Object.fromEntries(matches.filter(Boolean).map(([, key, limit]) => [key, Number(limit)]));
}

export const limitTexts = (limits) => Object.entries(limits).map((pair) => pair.join(":"));

export function readState(hash) {
  const query = new URLSearchParams(hash.slice(1));
  const each = (names, read) => Object.fromEntries(names.map((name) => [name, read(name)]));
  const [time, depth] = [Date.parse(query.get("at")), parseInt(query.get("depth"), 10)];
  return {
    ...each([...PLACE, ...LIST], (name) => query.get(name)),
    ...each(SWITCHES, (name) => query.get(name) !== "off"),
    ...each(LIMITS, (name) => readLimits(query.getAll(name))),
    at: Number.isNaN(time) ? null : new Date(time).toISOString(),
    depth: depth > 0 ? Math.min(depth, 99) : null,
    open: query.getAll("open"),
  };
}

export function writeState(state) {
  const pairs = [
    ...[...PLACE, ...LIST, "depth"]
      .filter((name) => state[name])
      .map((name) => [name, state[name]]),
    ...SWITCHES.filter((name) => !state[name]).map((name) => [name, "off"]),
    ...state.open.map((id) => ["open", id]),
    ...LIMITS.flatMap((name) => limitTexts(state[name]).map((text) => [name, text])),
  ];
  // An empty address means the page's own start, which in an exported file may be a table.
  return `#${pairs.length ? new URLSearchParams(pairs) : "all"}`;
}

/** What is left behind on going to another node. */
export function afresh() {
  const { node, selected, column, view, open, expand, follow, list, how, within, match } =
    readState("");
  return { node, selected, column, view, open, expand, follow, list, how, within, match };
}
