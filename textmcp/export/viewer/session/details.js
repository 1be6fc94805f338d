// A step in the list and in the Details tab, with the screens that passed during and after it.

import { button, element } from "../common/dom.js";
import { frameAt, rowText } from "../common/gallery.js";
import { stepDetails, stepRow } from "../common/steps.js";
import { count, duration, timestamp } from "../common/words.js";
import { baselineOf, passingScreens, SHOTS, STEPS, screenFrom } from "./film.js";

const MOST_LISTED = 12;

export function rowOfStep(step, position) {
  const { length } = passingScreens(position);
  const title = `${count(length, "other screen")} during or after this step`;
  const badge = length && Object.assign(element("span", "badge", `+${length}`), { title });
  // The steps of an imported cast have no call to tell them apart by.
  const shot = SHOTS[step.shot];
  const summary = step.tool === "output" ? firstNewRow(shot, baselineOf(shot)) : step.summary;
  return stepRow({ ...step, summary }, Boolean(step.errors), badge);
}

/** `choose` is told the index of a screen that is clicked. */
export function detailsOfStep(position, choose) {
  const node = stepDetails(STEPS[position]);
  const screens = passingScreens(position);
  if (!screens.length) return node;
  const listed = screens
    .map((shot) => ({ shot, stood: timeShown(shot) }))
    .sort((a, b) => b.stood - a.stood)
    .slice(0, MOST_LISTED)
    .sort((a, b) => a.shot.index - b.shot.index);
  const which = screens.length > MOST_LISTED ? `. These ${MOST_LISTED} stood longest.` : "";
  const rows = listed.map(({ shot, stood }) =>
    button(
      "",
      () => choose(shot.index),
      element("span", "took", `${timestamp(shot.at)} for ${duration(stood)}`),
      element("span", "summary", firstNewRow(shot, screenFrom(shot, -1))),
    ),
  );
  const heading = element("span", "quiet", `${count(screens.length, "other screen")}${which}`);
  node.querySelector(".facts").append(element("div", "passing", heading, ...rows));
  return node;
}

function timeShown({ index, frame, at }) {
  let end = index;
  while (SHOTS[end + 1] && SHOTS[end].frame === frame) end++;
  return SHOTS[end].at - at;
}

function firstNewRow(shot, earlier) {
  const old = new Set(frameAt(earlier?.frame)?.rows.map(rowText));
  const texts = frameAt(shot.frame)?.rows.map(rowText) ?? [];
  return texts.find((text) => text && !old.has(text))?.trim() ?? "(no new text)";
}
