// A step in the list and in the Details tab, with the screens that passed during and after it.

import { button, element } from "../common/dom.js";
import { frameAt, rowText } from "../common/gallery.js";
import { stepDetails, stepRow } from "../common/steps.js";
import { count, duration, timestamp } from "../common/words.js";
import { passingScreens, SHOTS, STEPS, screenFrom } from "./film.js";

const MOST_LISTED = 12;

export function rowOfStep(step, position) {
  const { length } = passingScreens(position);
  const title = `${count(length, "other screen")} during or after this step`;
  const badge = length && Object.assign(element("span", "badge", `+${length}`), { title });
  return stepRow(step, Boolean(step.errors), badge);
}

/** `choose` is told the index of a screen that is clicked. */
export function detailsOfStep(position, choose) {
  const node = stepDetails(STEPS[position]);
  const screens = passingScreens(position);
  if (!screens.length) return node;
  const listed = screens
    .map((shot) => ({ shot, stood: lastingOf(shot) }))
    .sort((a, b) => b.stood - a.stood)
    .slice(0, MOST_LISTED)
    .sort((a, b) => a.shot.index - b.shot.index);
  const which = screens.length > MOST_LISTED ? `. These ${MOST_LISTED} stood longest.` : "";
  const rows = listed.map(({ shot, stood }) =>
    button(
      "",
      () => choose(shot.index),
      element("span", "took", `${timestamp(shot.at)} for ${duration(stood)}`),
      element("span", "summary", newsOf(shot)),
    ),
  );
  const heading = element("span", "quiet", `${count(screens.length, "other screen")}${which}`);
  node.querySelector(".facts").append(element("div", "passing", heading, ...rows));
  return node;
}

function lastingOf({ index, frame, at }) {
  let end = index;
  while (SHOTS[end + 1] && SHOTS[end].frame === frame) end++;
  return SHOTS[end].at - at;
}

/** The first row of a shot that the screen before did not have. */
function newsOf(shot) {
  const old = new Set(frameAt(screenFrom(shot, -1)?.frame)?.rows.map(rowText));
  const texts = frameAt(shot.frame).rows.map(rowText);
  return texts.find((text) => text && !old.has(text))?.trim() ?? "(no new text)";
}
