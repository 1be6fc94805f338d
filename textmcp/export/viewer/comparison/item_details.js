// Shows an item in the list and in the Details tab, and a run in its tab.

import { element, styled } from "../common/dom.js";
import { frameAt, glyphsOf, PLAIN } from "../common/frame_table.js";
import { count, duration } from "../common/numbers.js";
import { Search } from "../common/search.js";
import { definitions, stepDetails, stepRow } from "../common/steps.js";
import { kindBadge } from "./overview.js";
import { failureContextOf, linkTo, neverRunIn, sideNames } from "./runs.js";

const MOST_QUOTED_ROWS = 12;

export function rowOfItem({ kind, number, sides: [expected, actual] }) {
  const step = {
    ...(expected ?? actual),
    number: kind === "extra" ? `+${number}` : number,
    duration: actual?.duration,
  };
  const row = stepRow(step, false, kind !== "same" && kindBadge(kind));
  row.dataset.kind = kind;
  return row;
}

export function detailsOfItem(run, item) {
  if (!item) return [element("pre", "error", run.error), ...noteLines(run)];
  const [expected, actual] = item.sides;
  const names = sideNames(run);
  const waited = item.waited && `It still differed after ${duration(item.waited)} more.`;
  const absence = item.kind === "not run" ? "the run stopped before it." : "there is no such step.";
  const absent = (side) => element("p", "quiet", `${names[side]}: ${absence}`);
  const columns = [
    expected ? expectedDetails(run, item) : absent(0),
    actual
      ? stepDetails({ ...actual, number: run.isLive ? item.number : actual.number }, names[1])
      : absent(1),
  ];
  if (waited) columns[1].append(element("p", "quiet", waited));
  return [
    ...(item.kind === "crashed" ? crashReport(run, item) : differences(item, names)),
    ...(item.gist ? noteLines(run) : []),
    element("div", "columns", ...columns),
  ].filter(Boolean);
}

function differences(item, names) {
  const tone = item.kind === "updated" ? "" : "error";
  return [
    item.differences && element("pre", tone, item.differences.join("\n")),
    item.cells && quotedRows(item, names),
  ];
}

/** Returns the nodes that report a crash. They leave out how the screen differs. */
function crashReport(run, item) {
  const { cause, report } = failureContextOf(run, item);
  const lines = report && (cause ? new Search(cause).highlight(report) : [report]);
  return [element("pre", "error", item.gist), lines && element("pre", "traceback", ...lines)];
}

/** Returns the expected side of the details. For a `.steps` file, that is its lines. */
function expectedDetails(run, { source, line, gist, call, sides: [step] }) {
  const [name] = sideNames(run);
  if (!run.isWritten) return stepDetails(step, name);
  const lines = source?.map(([number, text]) =>
    element("div", gist && number === line ? "at-fault" : "", element("i", "", `${number}`), text),
  );
  return element(
    "div",
    "",
    element("h2", "", `${name} · `, element("code", "", run.name)),
    element("pre", "source", ...(lines ?? [call])),
  );
}

/** Returns a node with each row that differs, in its own colours, above the other side's. */
function quotedRows({ cells, sides }, names) {
  const rows = [...new Set(cells.map(([, y]) => y))].sort((a, b) => a - b);
  const columnsOf = (some = [], y) => some.filter((cell) => cell[1] === y).map(([x]) => x);
  const lines = rows.slice(0, MOST_QUOTED_ROWS).flatMap((y) => {
    const width = Math.max(...columnsOf(cells, y)) + 1;
    return sides.flatMap((step, side) => [
      element("i", "", side ? "" : `row ${y}`),
      element("i", "", names[side].toLowerCase()),
      quotedRow(frameAt(step.frame).rows[y] ?? 0, new Set(columnsOf(step.cells, y)), width),
    ]);
  });
  const more =
    rows.length > MOST_QUOTED_ROWS && `and ${count(rows.length - MOST_QUOTED_ROWS, "more row")}`;
  return element("div", "quotes", ...lines, more && element("i", "more", more));
}

function quotedRow(rowId, columns, width) {
  const glyphs = glyphsOf(rowId, width).map(({ x, text, ink }) => {
    const node = element("span", columns.has(x) ? "different" : "", text);
    node.classList.toggle("bold", ink.bold);
    return styled(node, { fg: ink.fg, bg: ink.bg });
  });
  return styled(element("div", "quote", ...glyphs), { bg: PLAIN.bg });
}

function noteLines(run) {
  const links = neverRunIn(run).map((item) =>
    Object.assign(element("a", "", `${item.number} ${item.call}`), { href: linkTo(run, item) }),
  );
  const neverRun = links.length ? [element("p", "never-run", "Never run:", ...links)] : [];
  return [...run.notes.map((note) => element("p", "", note)), ...neverRun];
}

export function factsOfRun(run) {
  const facts = [
    [run.isLive ? "test" : "journals", run.name],
    ["took", run.isLive && duration(run.duration)],
    ["its journal", run.kept],
    ...(run.masks.length ? run.masks : [["masks", "none"]]),
  ];
  const tones = { "-": "removed", "+": "added", "@": "quiet" };
  const patch = run.patch.map((text) => element("div", tones[text[0]], text));
  return [
    definitions(facts),
    ...noteLines(run),
    patch.length ? element("pre", "patch", ...patch) : "",
  ];
}
