// Lineage that is inside the page. served.js answers the same questions.

import { idOf, search } from "./finding.js";
import { impactOf } from "./spread.js";
import { around, graphOf, trace } from "./walks.js";
import { splitColumn, when } from "./words.js";

export async function readContent(text) {
  const content = JSON.parse(text);
  if (!content.zipped) return content;
  const bytes = Uint8Array.from(atob(content.zipped), (letter) => letter.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

function held(item, what) {
  if (!item) throw new Error(`This file does not hold ${what}.`);
  return item;
}

export function embedded({ pool, states, histories, events, truncated, total, pruned, unknown }) {
  function stateAt(at) {
    const state = states.findLast((one) => !at || one.at <= at);
    if (!state) throw new Error(`This file holds no lineage from before ${when(states[0].at)}.`);
    state.entries ??= new Map(state.nodes.map((number) => [pool[number].detail.id, pool[number]]));
    return state;
  }
  const entriesAt = (at) => stateAt(at).entries;

  /** The id of a node or a column that the file holds at that time. */
  function found(text, at) {
    const known = entriesAt(at).has(splitColumn(text)[0]) ? text : idOf(entriesAt(at), text);
    const name = entriesAt(null).get(text)?.detail.name;
    if (!known && at && name) throw new Error(`${name} was not known yet at ${when(at)}.`);
    return held(known, `${name ?? text}${at ? " at that time" : ""}`);
  }

  function historyOf(id, at) {
    const history = held(histories[id], "that history");
    const then = (key, time) => history[key].filter((one) => !at || one[time] <= at);
    const lists = { versions: then("versions", "since"), changes: then("changes", "at") };
    return { ...history, ...lists, runs: then("runs", "at") };
  }

  const sizes = [states.at(-1).nodes.length, total];
  const [some, all] = sizes.map((number) => number?.toLocaleString());
  const part =
    (truncated || sizes[0] < total) &&
    `This file holds ${some} of the store's ${all} datasets and jobs.`;

  return {
    part,
    notices: truncated ? [part] : [],
    moments: async () => ({ moments: states.map((state) => state.at), ...pruned }),
    trace: async (column, at) => trace(entriesAt(at), found(column, at), unknown),
    impact: async (node, { at }) => impactOf(entriesAt(at), found(node, at), stateAt(at).doubts),
    overview: async (at) => pool[stateAt(at).overview],
    members: async (id, at) => pool[stateAt(at).members[id]],
    search: async (text, question) => search(entriesAt(question.at), text, question),
    history: async (id, at) => historyOf(id, at),
    async runs(id, { at, offset, limit }) {
      const { runs, more } = historyOf(id, at);
      return { runs: runs.slice(offset, offset + limit), total: runs.length, absent: more.runs };
    },
    async graph(question) {
      const { node, at, cap } = question;
      const entries = entriesAt(at);
      if (!node) {
        return graphOf(
          entries,
          new Set([...entries.keys()].slice(0, cap)),
          null,
          entries.size > cap,
        );
      }
      const root = found(node, at);
      return entries.has(root) ? around(entries, root, question) : { root, nodes: [], edges: [] };
    },
    async details(ids, at) {
      const some = ids.map((id) => entriesAt(at).get(id)).filter(Boolean);
      return some.map(({ detail, process }) => ({ ...detail, process: pool[process] }));
    },
    async event(id) {
      const { process, run, ...event } = held(events[id], "that event");
      return { ...event, process: { ...pool[process], run: run ?? undefined } };
    },
  };
}
