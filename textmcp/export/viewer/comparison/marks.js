// Works out which cells of an item's screen differ, and which were left out of the comparison.

import { spansOf } from "../common/frame_table.js";

/** Returns the boxes on one side's frame that are `masked`, `excused` and `different`. */
export function marksOn(frame, item, side) {
  const { masked: regions = [], cells = [] } = item?.sides[side] ?? {};
  return {
    masked: clipped(
      regions.map(([x, y, width, height]) => ({ x, y, width, height })),
      frame,
    ),
    excused: clipped(spansOf(item?.excused ?? []), frame),
    // What a crash leaves on the screen is to be read, not compared.
    different: clipped(spansOf(item?.kind === "crashed" ? [] : cells, 1), frame),
  };
}

/** Cuts spans to a frame, since a mask or the other side's cells may reach past it. */
function clipped(spans, { cols, rows }) {
  return spans
    .filter(({ x, y }) => x < cols && y < rows.length)
    .map(({ x, y, width, height = 1 }) => ({
      x,
      y,
      width: Math.min(width, cols - x),
      height: Math.min(height, rows.length - y),
    }));
}
