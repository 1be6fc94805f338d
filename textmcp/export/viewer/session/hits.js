// Where a text is in the session. A hit is {kind, index, text}: what holds it, its shot and its line.

import { DATA, frameAt } from "../common/gallery.js";
import { callOf } from "../common/steps.js";
import { LOGS, SHOTS, STEPS } from "./film.js";

/** What the app showed comes first, and what was only asked of it last. */
export const hitsOf = (search) =>
  [screenHits, scrollbackHits, logHits, errorHits, callHits].flatMap((find) => find(search));

/** A line is one hit for as long as it stays. If it lasts until a step ends, it is that step's. */
function screenHits(search) {
  const hits = [];
  let [standing, frame] = [new Map(), null];
  for (const shot of SHOTS) {
    if (shot.frame !== frame) {
      frame = shot.frame;
      const earlier = standing;
      standing = new Map();
      for (const { text, y } of search.linesIn(frameAt(frame).rows)) {
        if (standing.has(text)) continue;
        const hit = earlier.get(text) ?? { kind: "between steps", index: shot.index, text, y };
        if (!earlier.has(text)) hits.push(hit);
        standing.set(text, hit);
      }
    }
    for (const hit of shot.endsStep ? standing.values() : []) {
      const isOwn = hit.kind !== "screen" && SHOTS[hit.index].position === shot.position;
      if (isOwn) Object.assign(hit, { kind: "screen", index: shot.index });
    }
  }
  return hits;
}

function scrollbackHits(search) {
  let index = 0;
  return search.linesIn(DATA.scrollback).map((line) => {
    while (SHOTS[index].above < line.y + line.height) index++;
    const end = STEPS[SHOTS[index].position]?.shot ?? index;
    return { kind: "scrollback", index: Math.max(index, end), text: line.text, line };
  });
}

function logHits(search) {
  return LOGS.flatMap(({ position, message }, entry) =>
    hitIn(search, [message], { kind: "log", index: STEPS[position]?.shot ?? 0, entry }),
  );
}

function errorHits(search) {
  return STEPS.flatMap((step) =>
    hitIn(search, step.errors ?? [], { kind: "error", index: step.shot }),
  );
}

function callHits(search) {
  return STEPS.flatMap((step) => {
    const texts = [callOf(step), ...(step.arguments ?? []).map(([, value]) => value), step.result];
    return hitIn(search, texts.filter(Boolean), { kind: "call", index: step.shot });
  });
}

/** A list of one hit, at the first line of `texts` that matches, or of none. */
function hitIn(search, texts, hit) {
  const lines = texts.find((text) => search.isIn(text))?.split("\n");
  return lines ? [{ ...hit, text: lines.find((line) => search.isIn(line)) }] : [];
}
