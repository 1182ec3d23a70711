// Lineage from the server that sent the page. embedded.js answers the same questions.

import { el, showDialog } from "./dom.js";

const TOKEN = "spark-lineage.token";
const IDS_AT_ONCE = 200;
let asking = null;

const noAnswer = (text, more) => Object.assign(new Error(text), { noAnswer: true, ...more });

function askForToken() {
  asking ??= new Promise((resolve, reject) => {
    const input = el("input", {
      type: "password",
      "aria-label": "Read token",
      pattern: "[ -~]+",
      required: true,
    });
    const onsubmit = () => resolve(sessionStorage.setItem(TOKEN, input.value.trim()));
    const refused = sessionStorage.getItem(TOKEN) && "That token was not accepted. ";
    const dialog = showDialog(
      "This server needs a token",
      el("p.muted", {}, refused, "A read token is kept in this tab until you close it."),
      el("form", { method: "dialog", onsubmit }, input, el("button.primary", {}, "Continue")),
    );
    dialog.addEventListener(
      "close",
      () => dialog.open || reject(noAnswer("This server needs a read token.", { locked: true })),
    );
    input.focus();
  }).finally(() => (asking = null));
  return asking;
}

/** A `quiet` request asks nobody for a token. */
async function get(path, parameters = {}, { quiet } = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value ?? []].flat().map((item) => [name, item]),
  );
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(pairs)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
  }).catch(() => Promise.reject(noAnswer("The server cannot be reached.")));
  if (!quiet && (response.status === 401 || (response.status === 403 && token))) {
    if (token === sessionStorage.getItem(TOKEN)) await askForToken();
    const answer = await get(path, parameters);
    served.onSignIn();
    return answer;
  }
  const answer = await response
    .json()
    .catch(() => ({ error: `The server answered ${response.status}.` }));
  if (answer.error) throw response.status >= 500 ? noAnswer(answer.error) : new Error(answer.error);
  return answer;
}

export const served = {
  notices: [],
  onSignIn() {},
  graph: (question) => get("graph", { ...question, hidden: true, shortcuts: false }),
  trace: (node, at) => get("trace", { node, at }),
  impact: (node, question) => get("impact", { node, ...question }),
  overview: (at) => get("overview", { at }),
  members: (database, at) => get("overview", { database, at }),
  search: (q, question) => get("search", { q, ...question }),
  history: (node, at) => get("history", { node, at }),
  runs: (node, question) => get("runs", { node, ...question }),
  revision: async () => (await get("revision", {}, { quiet: true })).revision,
  event: (id) => get(`events/${id}`),
  moments: () => get("moments"),
  async details(ids, at) {
    const batches = d3
      .range(0, ids.length, IDS_AT_ONCE)
      .map((start) => ids.slice(start, start + IDS_AT_ONCE));
    const answers = await Promise.all(batches.map((id) => get("nodes", { id, at })));
    return answers.flatMap((answer) => answer.nodes);
  },
};
