// Filters an impact list, as store/reading/impact.py does.

export const HOWS = ["direct", "indirect", "possible"];

/** The jobs of one script go by what they write. */
const title = ({ name, writes = [] }) => [name, ...writes].join(" ");

export const inOrder = (entries) =>
  d3.sort(
    entries,
    (entry) => HOWS.indexOf(entry.how),
    (entry) => entry.distance,
    title,
    (entry) => entry.id,
  );

/** `answer` has the columns, jobs and readers, in order. The datasets and totals follow from them. */
export function narrowed(answer, { how, within, match } = {}) {
  const [hows, text] = [how?.split(",") ?? HOWS, match?.toLowerCase() ?? ""];
  const kept = (entries) =>
    entries.filter(
      (entry) =>
        hows.includes(entry.how) &&
        (!within || entry.distance <= Number(within)) &&
        [title(entry), entry.origin].join(" ").toLowerCase().includes(text),
    );
  const [affected, jobs, readers] = [answer.affected, answer.jobs, answer.readers].map(kept);
  const datasets = d3
    .groups(affected, (entry) => entry.dataset_id)
    .map(([id, [first, ...rest]]) => ({
      ...first,
      id,
      name: first.dataset,
      columns: rest.length + 1,
    }));
  const lists = { columns: affected, datasets, jobs, readers };
  const sizes = (pairs) => Object.fromEntries(pairs.map(([key, some]) => [key, some.length]));
  return {
    ...{ ...answer, affected, datasets, jobs, readers, total: affected.length },
    totals: sizes(Object.entries(lists)),
    by_how: sizes(HOWS.map((one) => [one, affected.filter((entry) => entry.how === one)])),
    filtered: Boolean(how || within || match),
  };
}
