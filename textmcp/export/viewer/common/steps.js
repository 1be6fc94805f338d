// Describes steps and facts, as text and as nodes.

import { element } from "./dom.js";
import { duration, timestamp } from "./numbers.js";

/** Returns the call as a person would say it. */
export const callOf = (step) => `${step.tool} ${step.summary ?? ""}`.trim();

/** Returns a step's row for the list, with the node `badge` before the time that it took. */
export function stepRow(step, hasFailed, badge) {
  const row = element(
    "div",
    "step",
    element("span", "number", `${step.number}`),
    element("b", "", step.tool),
    element("span", "summary", step.summary),
    badge,
    element("span", "took", step.duration && duration(step.duration)),
  );
  row.classList.toggle("failed", hasFailed);
  row.classList.toggle("remark", step.tool === "mark");
  row.title = step.summary ?? "";
  return row;
}

export function stepDetails(step, side) {
  const facts = [
    ["time", `${timestamp(step.at)}, took ${duration(step.duration)}`],
    ["status", step.status],
    ["route", step.route],
    ["focus", step.focus],
  ];
  return element(
    "div",
    "",
    element("h2", "", side && `${side} · `, `Step ${step.number} `, element("code", "", step.tool)),
    ...(step.errors ?? []).map((text) => element("pre", "error", text)),
    element("div", "facts", step.arguments && definitions(step.arguments), definitions(facts)),
    step.result && element("pre", "", step.result),
  );
}

/** Returns a table of [name, value] pairs, without those that have no value. */
export function definitions(pairs) {
  const terms = pairs
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element("dl", "", ...terms);
}
