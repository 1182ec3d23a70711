// An impact list as CSV and Markdown. A test holds these to store/impact_formats.py.

const FIELDS = "kind,dataset,column,job,namespace,place,distance,how,last_run,status,deleted,path";
const ESCAPES = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

function escaped(letter) {
  const code = letter.codePointAt(0);
  const [mark, digits] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return ESCAPES[letter] ?? `\\${mark}${code.toString(16).padStart(digits, "0")}`;
}

const visible = (text) => text.replace(/(?! )[\p{C}\p{Z}]/gu, escaped);
const noFormula = (text) =>
  visible(text).replace(/(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff20\uff0d-])/g, "$1'");

function codeSpan(name) {
  const text = visible(name);
  const fence = "`".repeat((d3.max(text.match(/`+/g) ?? [], (run) => run.length) ?? 0) + 1);
  const padding = text.includes("`") || !text ? " " : "";
  return fence + padding + text + padding + fence;
}

const number = (amount) => amount.toLocaleString("en");

export function summary({ totals, by_how, filtered }) {
  const [columns, datasets, jobs, readers] = ["column", "dataset", "job", "reader"].map((noun) => {
    const total = totals[`${noun}s`];
    return `${number(total)} ${noun}${total === 1 ? "" : "s"}`;
  });
  const hows = Object.entries(by_how)
    .filter(([, amount]) => amount)
    .map(([how, amount]) => `${number(amount)} ${how}`)
    .join(", ");
  const said = `${columns}${hows && ` (${hows})`} in ${datasets}, ${jobs} and ${readers}`;
  return `${said} ${filtered ? "match the filters" : "are affected"}.`;
}

export function asCsv(answer) {
  const row = (kind, { distance, how, last_run: run, deleted, path }, ...names) =>
    [kind, ...names, String(distance), how, run?.at, run?.status, deleted, path.join(" -> ")].map(
      (cell) => noFormula(cell ?? ""),
    );
  const jobs = (kind) =>
    answer[`${kind}s`].map((one) =>
      row(kind, one, one.writes.join(", "), "", one.name, one.namespace, one.origin),
    );
  const heading = FIELDS.split(",");
  const rows = [
    heading,
    ...answer.affected.map((one) => row("column", one, one.dataset, one.column, "", "", "")),
    ...["job", "reader"].flatMap(jobs),
    ...answer.notes.map((note) => ["note", ...heading.slice(2).fill(""), note]),
  ];
  return `${d3.csvFormatRows(rows)}\n`;
}

export function asMarkdown(answer) {
  const cell = (text) => codeSpan(text).replaceAll("|", "\\|");
  function row(entry) {
    const { operation, origin, name, namespace, last_run: run } = entry;
    const job = `${operation} ${origin ?? name}${namespace ? ` in ${namespace}` : ""}`;
    const writing = entry.writes?.length ? `, writes ${entry.writes.map(cell).join(", ")}` : "";
    const cells = [
      cell(operation ? job : name) + (entry.deleted ? " (deleted)" : "") + writing,
      ...[entry.distance, entry.how],
      run ? cell(`${run.at.slice(0, 16).replace("T", " ")} UTC, ${run.status}`) : "",
      entry.path.map(cell).join(" → "),
    ];
    return `| ${cells.join(" | ")} |`;
  }
  const tables = Object.entries({ affected: "Column", jobs: "Job", readers: "Reader" })
    .filter(([key]) => answer[key].length)
    .map(([key, title]) => {
      const heading = `| ${title} | Distance | How | Last run | Path |\n|---|--:|---|---|---|`;
      return [heading, ...answer[key].map(row)].join("\n");
    });
  const title = `## Impact of ${codeSpan(answer.name)}`;
  return `${[title, summary(answer), ...answer.notes, ...tables].join("\n\n")}\n`;
}
