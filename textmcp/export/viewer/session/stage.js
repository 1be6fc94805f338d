// The screen of a shot: what is marked on it, and which part is brought into view.

import { isPressed } from "../common/controls.js";
import { byId, element } from "../common/dom.js";
import { DATA, frameAt, spansOf } from "../common/gallery.js";
import { cursorOf, Screen } from "../common/screen.js";
import { Search } from "../common/search.js";
import { callOf } from "../common/steps.js";
import { count } from "../common/words.js";
import { changesBetween } from "./changes.js";
import { baselineOf, momentOf, STEPS } from "./film.js";

const WORD_GAP = 2; // changes this close share a mark, so that a line is not boxed word by word
const CRASH_FRAME = DATA.crash?.frame;

const scrollbackButton = Object.assign(element("button"), {
  id: "scrollback",
  title: "Show the lines that scrolled off (S)",
  ariaPressed: "false",
});
export const stage = new Screen(scrollbackButton);
byId("stage").append(stage.node);

/** `hit` is the match of `search` that led here, if one did. A film that plays has no marks. */
export function drawStage(current, { search, hit, isPlaying }) {
  const shot = current && isPressed("before") ? baselineOf(current) : current;
  const frame = frameAt(shot?.frame);
  const step = STEPS[shot?.position];
  const label = shot && `${momentOf(shot)} ${step ? callOf(step) : ""}`;
  stage.node.classList.toggle("failed", Boolean(shot?.endsStep && step.errors));
  scrollbackButton.textContent = shot?.above ? `↑ ${count(shot.above, "line")} above` : "";
  if (!frame) return stage.show({ label, note: STEPS.length ? "no screen" : "no steps" });

  const above = isPressed("scrollback") && !isPlaying ? DATA.scrollback.slice(0, shot.above) : [];
  const { note, changed, first } = changesAt(shot, frame);
  const scrolledMatch = search && hit?.line && above.length ? spansAbove(search, hit, above) : [];
  const match = [...scrolledMatch, ...(search?.spansIn(frame.rows) ?? [])];
  const pointer = current.endsStep ? pointerOf(STEPS[current.position], frame) : [];
  const chosen = [...scrolledMatch, ...match.filter((span) => span.y >= hit?.y)].slice(0, 1);
  stage.show({
    frame,
    above,
    label,
    note,
    fit: isPressed("fit"),
    marks: { changed: isPressed("changes") && !isPlaying ? changed : [], match, chosen, pointer },
    focus: chosen[0] ?? match[0] ?? causeOn(shot, frame) ?? first ?? cursorOf(frame)[0],
  });
}

/** In words, as spans to mark, and the first of them. */
function changesAt(shot, frame) {
  const before = frameAt(baselineOf(shot)?.frame);
  if (!before || shot.frame === CRASH_FRAME) return { changed: [] };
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

function causeOn(shot, frame) {
  if (shot.frame !== CRASH_FRAME || !DATA.crash.cause) return undefined;
  return new Search(DATA.crash.cause).spansIn(frame.rows)[0];
}
