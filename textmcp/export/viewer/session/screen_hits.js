// Finds a text on the session's screens. It follows each line that matches from screen to screen,
// so that the line is one hit for as long as it stays, though it moves, is typed or counts up.

import { frameAt } from "../common/frame_table.js";
import { SNAPSHOTS } from "./timeline.js";

const BORDER = /[\u2500-\u259f]/;

/** Returns the hits on screens, in order. One that lasts until its step ends is that step's. */
export function screenHits(search) {
  const hits = new Set();
  const wordings = new Map(); // Screens share most of their lines.
  let [standing, frame] = [[], null];
  for (const snapshot of SNAPSHOTS) {
    if (snapshot.frame !== frame) {
      frame = snapshot.frame;
      standing = followLines(standing, matchingLines(search, snapshot, wordings), snapshot.index);
      for (const { hit } of standing) hits.add(hit);
    }
    for (const line of snapshot.endsStep ? standing : []) {
      const { hit, y } = line;
      line.hasEndedStep = true;
      const isOwn = hit.kind !== "screen" && SNAPSHOTS[hit.index].position === snapshot.position;
      if (isOwn) Object.assign(hit, { kind: "screen", index: snapshot.index, y });
    }
  }
  return [...hits].sort((a, b) => a.index - b.index);
}

/** Returns a screen's matching lines. A `row` counts the scrollback too, so scrolling keeps it. */
function matchingLines(search, { frame, above }, wordings) {
  return search.linesIn(frameAt(frame).rows).map(({ text, y }) => {
    if (!wordings.has(text)) wordings.set(text, wordingOf(text, search));
    return { text, y, row: above + y, wording: wordings.get(text), hit: null, hasEndedStep: false };
  });
}

/** Returns a line's letters and digits, without those of any pane beside the one that matches. */
function wordingOf(text, search) {
  const panes = text.split(BORDER).filter((pane) => search.isIn(pane));
  return (panes.join("") || text).replace(/[^\p{L}\p{N}]/gu, "");
}

/**
 * Gives each line the hit of the earlier line that it continues, or a new one, and returns them. A
 * line continues one that stayed in its row, or else one that moved, or else one that was edited.
 */
function followLines(earlier, lines, index) {
  const unclaimed = new Set(earlier);
  for (const [key, continues] of [
    ["row", isSameText],
    ["text", isSameText],
    ["row", wasEdited],
  ]) {
    const candidates = Map.groupBy(unclaimed, (old) => old[key]);
    for (const line of lines.filter(({ hit }) => !hit)) {
      const old = candidates.get(line[key])?.find((each) => unclaimed.has(each));
      if (!old || !continues(old, line)) continue;
      unclaimed.delete(old);
      line.hit = old.hit;
      line.hasEndedStep = old.hasEndedStep && old.wording === line.wording;
      // The hit goes along with new text, so that it shows a command when all of it is typed.
      if (old.text !== line.text && !isWithin(line.wording, old.wording))
        Object.assign(line.hit, hitOn(line, index));
    }
  }
  // Equal lines on one screen are one hit.
  for (const equal of Map.groupBy(lines, ({ text }) => text).values()) {
    if (!equal.some(({ hit }) => hit)) equal[0].hit = hitOn(equal[0], index);
  }
  return lines.filter(({ hit }) => hit);
}

const hitOn = ({ text, y }, index) => ({ kind: "between steps", index, text, y });

const isSameText = (old, line) => old.text === line.text;

/** Tells whether a line gained or lost some text, or its numbers changed in passing. */
function wasEdited(old, line) {
  if (isWithin(old.wording, line.wording) || isWithin(line.wording, old.wording)) return true;
  const letters = ({ wording }) => wording.replace(/\p{N}/gu, "");
  return !old.hasEndedStep && letters(old) === letters(line);
}

/** Tells whether `whole` is `part` with at most one stretch of text put in. */
function isWithin(part, whole) {
  let same = 0;
  while (same < part.length && part[same] === whole[same]) same++;
  return part.length <= whole.length && whole.endsWith(part.slice(same));
}
