// Fetches what a state shows, and remembers it so that most clicks need no request.

import { databaseShape } from "./databases.js";
import { pathShape } from "./path.js";
import { graphShape } from "./shape.js";
import { limitTexts } from "./state.js";
import { count, splitColumn, when } from "./words.js";

// A layout of more than this takes seconds, and could not be read.
const CAPS = { everything: 40, around: 400 };
const [LIMIT, DEPTHS, COMFORTABLE] = [3, [3, 2, 1], 20];

export function loader(source) {
  const [answers, detailsByTime] = [new Map(), new Map()];

  function ask(what, ...question) {
    const key = JSON.stringify([what, question]);
    if (!answers.has(key)) {
      answers.set(key, source[what](...question));
      answers.get(key).catch(() => answers.delete(key));
    }
    return answers.get(key);
  }

  /** Unless a depth is chosen, it is the greatest that leaves the graph small enough to read. */
  async function around({ node, depth: chosen, at, expand }) {
    const graph = (depth, limits = {}) =>
      ask("graph", { node, depth, at, cap: CAPS.around, limit: LIMIT, expand: limitTexts(limits) });
    let depth = chosen;
    for (depth of chosen ? [] : DEPTHS) if ((await graph(depth)).edges.length <= COMFORTABLE) break;
    return graph(depth, expand);
  }

  async function everything(state) {
    const graph = await ask("graph", { at: state.at, cap: CAPS.everything });
    if (!graph.truncated) return { shape: graphShape(graph, state) };
    const overview = await ask("overview", state.at);
    return { overview, shape: databaseShape(overview, state.selected) };
  }

  async function centred(state, notices) {
    const graph = await around(state);
    if (graph.root.includes(":")) return { named: graph.root };
    if (state.view === "impact") {
      const subject = state.column ?? state.selected ?? graph.root;
      return { root: graph.root, impact: await ask("impact", subject, { at: state.at }) };
    }
    const path =
      state.column &&
      (await ask("trace", state.column, state.at).catch(({ message }) => !notices.push(message)));
    if (path?.truncated) {
      notices.push(
        `The path is cut at ${count(path.nodes.length, "column")}. Its impact lists all that is downstream.`,
      );
    }
    if (path) return { root: graph.root, path, shape: pathShape(path, graph.root, state) };
    if (graph.truncated) {
      notices.push(
        `The graph stops at ${CAPS.around} nodes, and each + counts the next. Its impact has no cap.`,
      );
    }
    return { root: graph.root, shape: graphShape(graph, state) };
  }

  async function load(state) {
    if (!detailsByTime.has(state.at)) detailsByTime.set(state.at, new Map());
    const always = { details: detailsByTime.get(state.at), notices: [...source.notices] };
    const { pruned_before: horizon } = state.at ? await ask("moments") : {};
    if (state.at < horizon) {
      always.notices.push(
        `Runs before ${when(horizon)} were pruned, so this time may lack lineage.`,
      );
    }
    try {
      if (state.node) return { ...always, ...(await centred(state, always.notices)) };
    } catch (error) {
      if (error.noAnswer) throw error;
      const instead = state.at ? "all the lineage of that time" : "all that there is";
      always.notices.push(
        `${error.message.replace(/[.?]?$/, (end) => end || ".")} Here is ${instead}.`,
      );
    }
    if (source.part && !source.notices.length) always.notices.push(source.part);
    return { ...always, ...(await everything(state)) };
  }

  /** The details of what is selected, of what writes the column, and of nodes that may have marks. */
  async function complete({ root, shape, path, details }, state) {
    const marked = [...(shape?.nodes.values() ?? [])].filter(
      (node) => node.type === "dataset" || node.evidence === "observed",
    );
    const writers = (path?.edges ?? []).filter((edge) => edge.target === path.root);
    const wanted = new Set([
      ...[root, state.selected, state.column && splitColumn(state.column)[0]],
      ...marked.map((node) => node.id),
      ...writers.map((edge) => edge.process),
    ]);
    const missing = [...wanted].filter((id) => id && !details.has(id));
    for (const detail of await source.details(missing, state.at)) details.set(detail.id, detail);
  }

  function forget() {
    answers.clear();
    detailsByTime.clear();
  }

  return { ask, load, complete, forget };
}
