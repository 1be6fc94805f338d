// Works out what changed from one frame to the next, as a person sees it.

import { cellsOf, inksOf, PLAIN } from "../common/frame_table.js";

/** Returns how far the text scrolled, and the cells that differ apart from that, each [x, y]. */
export function changesBetween(before, after) {
  const scrolled = scrollBetween(before, after);
  const cells = after.rows.flatMap((id, y) => {
    const sources = [before.rows[y] ?? 0, before.rows[y + scrolled] ?? 0];
    if (sources.includes(id)) return [];
    const [old, now] = [sources[1], id].map((row) => appearancesOf(row, after.cols));
    return now.flatMap((cell, x) => (isSameOnScreen(cell, old[x]) ? [] : [[x, y]]));
  });
  return { cells, scrolled };
}

function appearancesOf(rowId, cols) {
  const [cells, inks] = [cellsOf(rowId), inksOf(rowId)];
  return Array.from({ length: cols }, (_, x) => ({
    text: cells[x] === "" ? cells[x - 1] : (cells[x] ?? " "),
    ink: inks[x] ?? PLAIN,
  }));
}

/** Tells whether two cells look alike. The text colour of a bare space is not seen. */
function isSameOnScreen(one, other) {
  const isBare = ({ text, ink }) => text === " " && !ink.underline && !ink.strike;
  if (isBare(one) && isBare(other)) return one.ink.bg === other.ink.bg;
  return one.text === other.text && one.ink === other.ink;
}

/** Returns how many rows the text moved up, or 0 if staying in place explains as much. */
function scrollBetween(before, after) {
  const kept = (shift) => after.rows.filter((id, y) => id && id === before.rows[y + shift]).length;
  let best = { shift: 0, kept: Math.max(kept(0), 2) };
  for (let shift = 1 - after.rows.length; shift < before.rows.length; shift++) {
    if (kept(shift) > best.kept) best = { shift, kept: kept(shift) };
  }
  return best.shift;
}
