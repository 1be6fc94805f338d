// Reads the session that session_data.py stores: snapshots in order of time, some ending a step.
// An index is a place among the snapshots, and a position one among the steps.

import { clamp } from "../common/dom.js";
import { DATA, frameAt } from "../common/frame_table.js";
import { logsOf } from "../common/logs.js";

export const STEPS = DATA.steps;
export const LOGS = logsOf(DATA.logs);

/** Each snapshot has the position of the step that it ends, or else of the last that had begun. */
export const SNAPSHOTS = (() => {
  let coming = 0;
  return DATA.snapshots.map(([at, pacedAt, frame, above], index) => {
    const endsStep = STEPS[coming]?.snapshot === index;
    const hasBegun = endsStep || STEPS[coming]?.at <= at;
    const position = Math.max(hasBegun ? coming : coming - 1, 0);
    if (endsStep) coming++;
    return { index, at, pacedAt, frame, above, endsStep, position };
  });
})();

export const FAILURES = STEPS.filter((step) => step.errors).map((step) => step.snapshot);

/** Says when a snapshot was taken: "step 3", "during step 3" or "after step 3". */
export function momentOf({ index, endsStep, position }) {
  const step = STEPS[position];
  if (!step) return "before any step";
  if (endsStep) return `step ${step.number}`;
  return `${index < step.snapshot ? "during" : "after"} step ${step.number}`;
}

/** Returns the index that ends the step `distance` away. Between two steps, either is 1 away. */
export function stepFrom({ index, position }, distance) {
  const side = Math.sign(index - STEPS[position]?.snapshot);
  const target = position + distance + (side === -Math.sign(distance) ? side : 0);
  return STEPS[clamp(target, 0, STEPS.length - 1)]?.snapshot ?? index;
}

/** Returns the nearest snapshot of another screen in direction 1 or -1, preferring a step's own. */
export function screenFrom({ index, frame }, direction) {
  let other = index;
  while (SNAPSHOTS[other]?.frame === frame) other += direction;
  const [found, next] = [SNAPSHOTS[other], SNAPSHOTS[other + 1]];
  const endsAtOnce = next?.endsStep && next.frame === found?.frame;
  return endsAtOnce && next.position === found.position ? next : found;
}

/** Tells whether nothing is left to watch after a snapshot: no other screen, and no call. */
export const isFinal = (index) =>
  SNAPSHOTS.slice(index + 1).every(
    ({ frame, endsStep, position }) =>
      frame === SNAPSHOTS[index].frame && (!endsStep || STEPS[position].tool === "end"),
  );

/** Returns the snapshot to compare with: the step before a step, or else the screen before. */
export const baselineOf = (snapshot) =>
  snapshot.endsStep ? SNAPSHOTS[STEPS[snapshot.position - 1]?.snapshot] : screenFrom(snapshot, -1);

/** Returns the screens that appeared during or after a step, except its own and blank ones. */
export function passingScreens(position) {
  const first = (STEPS[position - 1]?.snapshot ?? -1) + 1;
  return SNAPSHOTS.slice(first, STEPS[position + 1]?.snapshot).filter(
    (snapshot) =>
      snapshot.position === position &&
      snapshot.frame !== SNAPSHOTS[snapshot.index - 1]?.frame &&
      snapshot.frame !== SNAPSHOTS[STEPS[position].snapshot].frame &&
      frameAt(snapshot.frame)?.rows.some(Boolean),
  );
}
