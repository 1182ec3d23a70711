// Measures text, so that a node can be as wide as its name before it is drawn.

const MOST_LINES = 4;
const context = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;

/** `font` is a weight and a size, as in "600 13px". */
export function widthOf(text, font) {
  context.font = `${font} ${family}`;
  return Math.ceil(context.measureText(text).width);
}

/** Lines no wider than `room`, broken after punctuation where that can be done. */
export function wrapped(text, font, room) {
  const words = text.slice(0, 400).split(/(?<=[\s_/-])|(?=\.)|(?<=[a-z])(?=[A-Z])/);
  const pieces = words.flatMap((word) => (widthOf(word, font) > room ? [...word] : word));
  const lines = [""];
  for (const piece of pieces) {
    if (lines.at(-1) && widthOf(lines.at(-1) + piece, font) > room) lines.push("");
    lines[lines.length - 1] += piece;
  }
  if (lines.length > MOST_LINES) lines.splice(MOST_LINES - 1, Infinity, `…${text.slice(-12)}`);
  return { lines, width: d3.max(lines, (line) => widthOf(line, font)) };
}
