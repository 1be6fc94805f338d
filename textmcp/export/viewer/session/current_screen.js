// Shows the screen of a snapshot, and chooses what is marked on it and brought into view.

import { isPressed } from "../common/controls.js";
import { byId, element } from "../common/dom.js";
import { cellsOf, DATA, frameAt, isLetterAt, spansOf } from "../common/frame_table.js";
import { count } from "../common/numbers.js";
import { Screen } from "../common/screen.js";
import { Search } from "../common/search.js";
import { callOf } from "../common/steps.js";
import { changesBetween } from "./changes.js";
import { baselineOf, momentOf, STEPS } from "./timeline.js";

const WORD_GAP = 2; // Changes this close share a mark, so a line is not boxed word by word.
const CRASH_FRAME = DATA.crash?.frame;

const scrollbackButton = Object.assign(element("button"), {
  id: "scrollback",
  title: "Show the lines that scrolled off (S)",
  ariaPressed: "false",
});
export const currentScreen = new Screen(scrollbackButton);
byId("screens").append(currentScreen.node);

/**
 * Shows a snapshot, and returns the spans that are worth bringing into view, the best first. `hit`
 * is the match that led here, if any. Playing hides the changes.
 */
export function drawCurrentScreen(current, { search, hit, isPlaying }) {
  const snapshot = current && isPressed("before") ? baselineOf(current) : current;
  const frame = frameAt(snapshot?.frame);
  const step = STEPS[snapshot?.position];
  const label = snapshot && `${momentOf(snapshot)} ${step ? callOf(step) : ""}`;
  currentScreen.node.classList.toggle("failed", Boolean(snapshot?.endsStep && step.errors));
  scrollbackButton.textContent = snapshot?.above ? `↑ ${count(snapshot.above, "line")} above` : "";
  if (!frame) {
    currentScreen.show({ label, note: STEPS.length ? "no screen" : "no steps" });
    return [];
  }

  const above =
    isPressed("scrollback") && !isPlaying ? DATA.scrollback.slice(0, snapshot.above) : [];
  const { note, changed, telling } = changesAt(snapshot, frame);
  const scrolledMatch = search && hit?.line && above.length ? spansAbove(search, hit, above) : [];
  const match = [...scrolledMatch, ...(search?.spansIn(frame.rows) ?? [])];
  const pointer = current.endsStep ? pointerOf(STEPS[current.position], frame) : [];
  const chosen = [...scrolledMatch, ...match.filter((span) => span.y >= hit?.y)].slice(0, 1);
  currentScreen.show({
    frame,
    above,
    label,
    note,
    fit: isPressed("fit"),
    marks: { changed: isPressed("changes") && !isPlaying ? changed : [], match, chosen, pointer },
  });
  return [chosen, match, causeOn(snapshot, frame)].find((spans) => spans.length) ?? telling;
}

/** Returns what changed at a snapshot: in words, as spans to mark, and as spans to show. */
function changesAt(snapshot, frame) {
  const before = frameAt(baselineOf(snapshot)?.frame);
  if (!before || snapshot.frame === CRASH_FRAME) return { changed: [], telling: [] };
  const { cells, scrolled } = changesBetween(before, frame);
  // Marks on most of the rows would only hide them.
  const isMost = new Set(cells.map(([, y]) => y)).size > frame.rows.length / 2;
  const changed = isMost ? [] : spansOf(cells, WORD_GAP);
  // New text tells more than a border or what was erased, and after a scroll the newest is last.
  const rows = frame.rows.map(cellsOf);
  const written = spansOf(
    cells.filter(([x, y]) => isLetterAt(rows[y], x)),
    WORD_GAP,
  );
  const telling = written.length ? written : changed;
  return {
    note: `${scrolled ? `scrolled ${scrolled}, ` : ""}${count(cells.length, "cell")} changed`,
    changed,
    telling: scrolled > 0 ? telling.toReversed() : telling,
  };
}

function spansAbove(search, { line }, above) {
  const spans = search.spansIn(above.slice(line.y, line.y + line.height));
  return spans.map((span) => ({ ...span, y: span.y + line.y - above.length }));
}

function pointerOf({ pointer: [x, y] = [] }, { cols, rows }) {
  return x >= 0 && x < cols && y in rows ? [{ x, y, width: 1 }] : [];
}

function causeOn(snapshot, frame) {
  if (snapshot.frame !== CRASH_FRAME || !DATA.crash.cause) return [];
  return new Search(DATA.crash.cause).spansIn(frame.rows);
}
