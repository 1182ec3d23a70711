// Lays the overview out in a few columns, so that all of it fits on the screen at once.

export const ACROSS = 60;
const [DOWN, SWEEPS] = [12, 4];

/** An order in which as much as possible flows forwards: takes sources and sinks off the ends. */
function inOrder(ids, flows) {
  const [left, first, last] = [new Set(ids), [], []];
  const sum = (near, far, id) =>
    d3.sum(flows, (flow) => flow[near] === id && left.has(flow[far]) && flow.jobs);
  while (left.size) {
    const sink = [...left].find((id) => !sum("source", "target", id));
    const share = (id) => sum("source", "target", id) / (sum("target", "source", id) + 0.01);
    const next = sink ?? d3.greatest(left, share);
    (sink ? last : first).push(next);
    left.delete(next);
  }
  return [...first, ...last.reverse()];
}

/** The ids in up to `most` columns, from those that only feed to those only fed.
 * Those that nothing joins go last. */
export function tiersOf(ids, flows, most) {
  const depths = new Map();
  const joined = new Set(flows.flatMap((flow) => [flow.source, flow.target]));
  for (const id of inOrder([...joined], flows)) {
    const feeding = flows.filter((flow) => flow.target === id && depths.has(flow.source));
    depths.set(id, d3.max(feeding, (flow) => depths.get(flow.source) + 1) ?? 0);
  }
  const feeds = new Set(flows.map((flow) => flow.source));
  const middle = [...feeds].filter((id) => depths.get(id) > 0);
  const inner = d3.scaleQuantile(
    d3.sort(new Set(middle.map((id) => depths.get(id)))),
    d3.range(1, most - 1),
  );
  const column = (id) =>
    most === 1 || !depths.get(id) ? 0 : feeds.has(id) ? inner(depths.get(id)) : most;
  const ordered = d3.sort(depths.keys(), column, (id) => depths.get(id));
  const tiers = d3.groups(ordered, column).map(([, tier]) => tier);
  const alone = ids.filter((id) => !joined.has(id));
  while (tiers.length < Math.min(most, Math.ceil(alone.length / 8))) tiers.push([]);
  for (const id of alone) d3.least(tiers, (tier) => tier.length).push(id);
  return tiers;
}

/** Sets each box's place. A column is sorted so that its nodes lie near those that they join. */
export function layOutTiers(tiers, boxes, edges, drawn) {
  const middle = (id) => boxes.get(id).y + boxes.get(id).height / 2;
  const tallest = d3.max(tiers, (tier) => d3.sum(tier, (id) => boxes.get(id).height + DOWN));
  function stack(tier) {
    const filled = d3.sum(tier, (id) => boxes.get(id).height);
    const gap = Math.min(64, (Math.max(tallest, 460) - filled) / tier.length);
    const space = tiers.length > 1 ? gap : DOWN;
    let y = -(filled + space * tier.length) / 2;
    for (const id of tier) {
      boxes.get(id).y = y;
      y += boxes.get(id).height + space;
    }
  }
  let x = 0;
  for (const tier of tiers) {
    const width = d3.max(tier, (id) => boxes.get(id).width);
    for (const id of tier) Object.assign(boxes.get(id), { x, width });
    x += width + ACROSS;
    stack(tier);
  }
  const others = (id) =>
    edges.flatMap(({ source, target }) => (source === id ? target : target === id ? source : []));
  for (const tier of tiers.length > 1 ? d3.range(SWEEPS).flatMap(() => tiers) : []) {
    stack(d3.sort(tier, (id) => d3.mean(others(id), middle) ?? Infinity));
  }
  return new Map([...drawn].map(([key, edge]) => [key, wayPast(tiers, boxes, edge)]));
}

/** An edge that skips columns passes between their nodes, so that it seems to meet none. */
function wayPast(tiers, boxes, { source, target }) {
  const [left, right] = d3.sort(
    [source, target].map((id) => boxes.get(id)),
    (box) => box.x,
  );
  const height = d3.scaleLinear([left.x, right.x], [left.y + left.middle, right.y + right.middle]);
  return tiers.flatMap((tier) => {
    const column = tier.map((id) => boxes.get(id));
    const [{ x, width }] = column;
    if (x <= left.x || x >= right.x) return [];
    const hit = column.find(
      (box) => Math.abs(box.y + box.middle - height(x)) < box.middle + DOWN / 2,
    );
    const y = hit
      ? hit.y + (height(x) < hit.y + hit.middle ? -DOWN / 2 : hit.height + DOWN / 2)
      : height(x);
    return [
      [x, y],
      [x + width, y],
    ];
  });
}
