// The runs as reports/comparison_page.py stores them. An item has two sides, of which either may be null.

import { DATA } from "../common/gallery.js";

export const RUNS = DATA.runs;
RUNS.forEach((run, index) => {
  run.index = index;
});

export const sideNames = (run) =>
  run.verdict === "updated" ? ["Before", "Updated"] : ["Expected", "Actual"];

export const differencesIn = (run) => run.items.filter((item) => item.gist);

/** Where a run opens. One that could not start has no such item. */
export const firstItemOf = (run) =>
  run.error ? undefined : (run.items[run.culprit] ?? differencesIn(run)[0] ?? run.items[0]);

/** How the run left its terminal, for the item at which it failed. A failed call has no frame. */
export const aftermathOf = (run, item) => (item === run.items[run.culprit] && run.aftermath) || {};

/** Every {run, item} at which something differs or went wrong, in order. */
export const FINDINGS = RUNS.flatMap((run) =>
  run.error ? [{ run }] : differencesIn(run).map((item) => ({ run, item })),
);

/** An extra step has only a number in the second journal, which another step may have in the first. */
export const placeOf = (run, item) => ({
  run: run.index,
  ...(item && { [item.kind === "extra" ? "extra" : "step"]: item.number }),
});

export const linkTo = (run, item) => `#${new URLSearchParams(placeOf(run, item))}`;

export const itemAt = (run, { step, extra }) =>
  run.items.find(({ kind, number }) => `${number}` === (kind === "extra" ? extra : step));

export const neverRunIn = (run) => run.items.filter((item) => item.kind === "not run");
