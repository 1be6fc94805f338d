// Shows the screen of a snapshot, and chooses what is marked on it and brought into view.

import { isPressed } from "../common/controls.js";
import { byId, element } from "../common/dom.js";
import { DATA, frameAt, spansOf } from "../common/frame_table.js";
import { count } from "../common/numbers.js";
import { cursorOf, Screen } from "../common/screen.js";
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

/** Shows a snapshot. `hit` is the match that led here, if any. Playing hides the changes. */
export function drawCurrentScreen(current, { search, hit, isPlaying }) {
  const snapshot = current && isPressed("before") ? baselineOf(current) : current;
  const frame = frameAt(snapshot?.frame);
  const step = STEPS[snapshot?.position];
  const label = snapshot && `${momentOf(snapshot)} ${step ? callOf(step) : ""}`;
  currentScreen.node.classList.toggle("failed", Boolean(snapshot?.endsStep && step.errors));
  scrollbackButton.textContent = snapshot?.above ? `↑ ${count(snapshot.above, "line")} above` : "";
  if (!frame) return currentScreen.show({ label, note: STEPS.length ? "no screen" : "no steps" });

  const above =
    isPressed("scrollback") && !isPlaying ? DATA.scrollback.slice(0, snapshot.above) : [];
  const { note, changed, first } = changesAt(snapshot, frame);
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
    focus: chosen[0] ?? match[0] ?? causeOn(snapshot, frame) ?? first ?? cursorOf(frame)[0],
  });
}

/** Returns what changed at a snapshot: in words, as spans to mark, and the span to show. */
function changesAt(snapshot, frame) {
  const before = frameAt(baselineOf(snapshot)?.frame);
  if (!before || snapshot.frame === CRASH_FRAME) return { changed: [] };
  const { cells, scrolled } = changesBetween(before, frame);
  const spans = spansOf(cells, WORD_GAP);
  // Marks on most of the rows would only hide them.
  const isMost = new Set(cells.map(([, y]) => y)).size > frame.rows.length / 2;
  return {
    note: `${scrolled ? `scrolled ${scrolled}, ` : ""}${count(cells.length, "cell")} changed`,
    changed: isMost ? [] : spans,
    first: spans.at(scrolled > 0 ? -1 : 0),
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
  if (snapshot.frame !== CRASH_FRAME || !DATA.crash.cause) return undefined;
  return new Search(DATA.crash.cause).spansIn(frame.rows)[0];
}
