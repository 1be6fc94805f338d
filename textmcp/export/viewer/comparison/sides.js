// Shows the expected and the actual screen of an item, and chooses what is marked on them.

import { isPressed } from "../common/controls.js";
import { byId, element } from "../common/dom.js";
import { cellsOf, frameAt, runsOf } from "../common/frame_table.js";
import { count } from "../common/numbers.js";
import { Screen } from "../common/screen.js";
import { Search } from "../common/search.js";
import { marksOn } from "./marks.js";
import { failureContextOf, sideNames } from "./runs.js";

export const ACTUAL = 1;
const LEAST = { cols: 32, rows: 6 }; // At least this much of a screen is shown.
const CAPTION = 48; // This many pixels of a screen's height are not its rows.

const screens = [new Screen(), new Screen()];
const placeholder = element("pre", "placeholder");
byId("screens").append(...screens.map(({ node }) => node), placeholder);
screens[0].viewport.lead(screens[1].viewport);
screens[1].viewport.lead(screens[0].viewport);
new ResizeObserver(arrange).observe(byId("screens"));

let size; // While both screens are shown, this is the {cols, rows} that hold either.

export const shownText = () => screens.findLast(({ node }) => !node.hidden)?.text ?? "";

/** Returns the frame of each side, or null. */
export function framesOf(run, item) {
  const last = failureContextOf(run, item).frame;
  const frames = [item?.sides[0]?.frame, item?.sides[1]?.frame ?? last].map(frameAt);
  return item || frames[ACTUAL]?.rows.some(Boolean) ? frames : [null, null];
}

/**
 * Shows an item's screens. `only` is the side to show alone, if the item has both. `isMove` says
 * that the reader has just come to the item, and so may be taken away from where they had scrolled.
 */
export function drawSides(run, item, { only, search, isMove }) {
  const wholes = framesOf(run, item);
  if (wholes[only]) wholes[1 - only] = null;
  const frames = isPressed("fit") ? withoutMargins(wholes) : wholes;
  size = frames.every(Boolean) ? sizeToHold(frames) : undefined;
  placeholder.hidden = frames.some(Boolean);
  placeholder.textContent = run.error || (item?.kind === "not run" ? "Not run" : "No screen");
  for (const side of [0, 1]) screens[side].node.hidden = !frames[side];
  arrange();
  const marked = frames.flatMap((frame, side) => {
    if (!frame) return [];
    const { above = [], cause } = side === ACTUAL ? failureContextOf(run, item) : {};
    const view = { frame, above: size ? [] : above };
    const marks = marksOn(frame, item, side);
    marks.cause = cause ? matchesIn(view, new Search(cause)) : [];
    const match = search ? matchesIn(view, search) : [];
    const notes = [
      marks.different.length && count(item.sides[side].cells.length, "different cell"),
      marks.masked.length + marks.excused.length && "hatched: not compared",
      above.length && `${count(above.length, "line")} above`,
    ];
    screens[side].show({
      ...view,
      size,
      whole: wholes[side],
      label: sideNames(run)[side],
      note: notes.filter(Boolean).join(" · "),
      fit: isPressed("fit") && (view.above.length ? "width" : true),
      marks: { ...(isPressed("changes") && marks), match },
    });
    return { ...marks, match, cause: marks.cause.slice(-1) };
  });
  // Both screens get the same spans, so that they show the same cells.
  const spansWith = (kind) => marked.flatMap((marks) => marks[kind]).sort((a, b) => a.y - b.y);
  const spans = ["match", "cause", "different"].map(spansWith).find(({ length }) => length) ?? [];
  for (const { viewport } of screens.filter(({ node }) => !node.hidden)) {
    if (isMove) viewport.goTo(spans);
    else viewport.aimAt(spans);
  }
}

function sizeToHold([one, other]) {
  return {
    cols: Math.max(one.cols, other.cols),
    rows: Math.max(one.rows.length, other.rows.length),
  };
}

/** Puts the screens side by side, or one above the other if that lets them be larger. */
function arrange() {
  const { clientWidth: width, clientHeight: height, classList } = byId("screens");
  const cellIn = (across, down) => Math.min(across / size.cols, (down - CAPTION) / size.rows / 2);
  classList.toggle(
    "stacked",
    Boolean(size) && cellIn(width, height / 2) > cellIn(width / 2, height),
  );
}

/** Cuts off what is blank on the right and at the bottom of both frames, to enlarge the rest. */
function withoutMargins(frames) {
  const used = { ...LEAST };
  for (const { rows, cursor } of frames.filter(Boolean)) {
    const widths = rows.map((id) => Math.max(cellsOf(id).length, runsOf(id).at(-1)?.end ?? 0));
    used.cols = Math.max(used.cols, ...widths, (cursor?.[0] ?? 0) + 1);
    used.rows = Math.max(used.rows, widths.findLastIndex(Boolean) + 1, (cursor?.[1] ?? 0) + 1);
  }
  const cut = (frame) => ({
    ...frame,
    cols: Math.min(frame.cols, used.cols),
    rows: frame.rows.slice(0, used.rows),
  });
  return frames.map((frame) => frame && cut(frame));
}

const matchesIn = ({ frame, above }, search) =>
  search.spansIn([...above, ...frame.rows]).map((span) => ({ ...span, y: span.y - above.length }));
