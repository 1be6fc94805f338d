// Quotes each row that differs, in its own colours, above the same row of the other side.

import { element, styled } from "../common/dom.js";
import { frameAt, glyphsOf, PLAIN } from "../common/frame_table.js";
import { count } from "../common/numbers.js";
import { marksOn } from "./marks.js";

const MOST_QUOTED_ROWS = 12;

// A pair can be scrolled only once it has a size, which on a phone is when the drawer opens.
const unscrolledPairs = new ResizeObserver((entries) => {
  for (const { target: pair } of entries.filter(({ contentRect }) => contentRect.width)) {
    const starts = [...pair.children].map((row) => row.querySelector(".different")?.offsetLeft);
    const start = Math.min(...starts.map((left) => left ?? Infinity));
    if (start > (2 / 3) * pair.clientWidth) pair.scrollLeft = start - pair.clientWidth / 2;
    unscrolledPairs.unobserve(pair);
  }
});

/** Returns the node with an item's quotations. Each pair of rows scrolls to its own difference. */
export function quotesOf(item, names) {
  unscrolledPairs.disconnect();
  const rows = [...new Set(item.cells.map(([, y]) => y))].sort((a, b) => a - b);
  const quoted = rows.slice(0, MOST_QUOTED_ROWS).map((y) => {
    const width = Math.max(...columnsOf(item.cells, y)) + 1;
    const pair = element("div", "pair", ...names.map((_, side) => quote(item, side, y, width)));
    unscrolledPairs.observe(pair);
    const labels = element("i", "", names.join("\n").toLowerCase());
    return element("div", "quoted-row", element("i", "", `row ${y}`), labels, pair);
  });
  const more = rows.length - quoted.length;
  const rest = more && element("i", "more", `and ${count(more, "more row")}`);
  return element("div", "quotes", ...quoted, rest);
}

const columnsOf = (cells, y) => cells.filter((cell) => cell[1] === y).map(([x]) => x);

function quote(item, side, y, cols) {
  const step = item.sides[side];
  const frame = frameAt(step.frame);
  const different = new Set(columnsOf(step.cells ?? [], y));
  const { masked, excused } = marksOn(frame, item, side);
  const hatched = [...masked, ...excused].filter((box) => y >= box.y && y < box.y + box.height);
  const glyphs = glyphsOf(frame.rows[y] ?? 0, cols).map(({ x, width, text, ink }) => {
    const node = element("span", different.has(x) ? "different" : "", text);
    const isHatched = hatched.some((box) => x >= box.x && x < box.x + box.width);
    node.classList.toggle("masked", isHatched);
    node.classList.toggle("bold", ink.bold);
    return styled(node, { width, fg: ink.fg, bg: ink.bg });
  });
  return styled(element("div", "quote", ...glyphs), { bg: PLAIN.bg });
}
