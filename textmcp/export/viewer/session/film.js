// The session as session_data.py stores it: shots in order of time, of which some end a step.
// An index is a place among the shots, and a position one among the steps.

import { clamp } from "../common/dom.js";
import { DATA, frameAt } from "../common/gallery.js";
import { logsOf } from "../common/logs.js";

export const STEPS = DATA.steps;
export const LOGS = logsOf(DATA.logs);

/** Each shot has the position of the step that it ends, or else of the last that had begun. */
export const SHOTS = (() => {
  let coming = 0;
  return DATA.shots.map(([at, pacedAt, frame, above], index) => {
    const endsStep = STEPS[coming]?.shot === index;
    const hasBegun = endsStep || STEPS[coming]?.at <= at;
    const position = Math.max(hasBegun ? coming : coming - 1, 0);
    if (endsStep) coming++;
    return { index, at, pacedAt, frame, above, endsStep, position };
  });
})();

export const FAILURES = STEPS.filter((step) => step.errors).map((step) => step.shot);

/** "step 3", "during step 3" or "after step 3". */
export function momentOf({ index, endsStep, position }) {
  const step = STEPS[position];
  if (!step) return "before any step";
  if (endsStep) return `step ${step.number}`;
  return `${index < step.shot ? "during" : "after"} step ${step.number}`;
}

/** The shot that ends the step `distance` steps away. From between two steps, either is 1 away. */
export function stepFrom({ index, position }, distance) {
  const side = Math.sign(index - STEPS[position]?.shot);
  const target = position + distance + (side === -Math.sign(distance) ? side : 0);
  return STEPS[clamp(target, 0, STEPS.length - 1)]?.shot ?? index;
}

/** The nearest shot with another screen, in a direction of 1 or -1. A step's own is preferred. */
export function screenFrom({ index, frame }, direction) {
  let other = index;
  while (SHOTS[other]?.frame === frame) other += direction;
  const [found, next] = [SHOTS[other], SHOTS[other + 1]];
  const endsAtOnce = next?.endsStep && next.frame === found?.frame;
  return endsAtOnce && next.position === found.position ? next : found;
}

/** What a shot is compared with: the step before a step, and otherwise the screen before. */
export const baselineOf = (shot) =>
  shot.endsStep ? SHOTS[STEPS[shot.position - 1]?.shot] : screenFrom(shot, -1);

/** The screens that first appeared during or after a step, but for its own and blank ones. */
export function passingScreens(position) {
  const first = (STEPS[position - 1]?.shot ?? -1) + 1;
  return SHOTS.slice(first, STEPS[position + 1]?.shot).filter(
    (shot) =>
      shot.position === position &&
      shot.frame !== SHOTS[shot.index - 1]?.frame &&
      shot.frame !== SHOTS[STEPS[position].shot].frame &&
      frameAt(shot.frame)?.rows.some(Boolean),
  );
}
