// Steps, logs and facts, in words. An entry has a step on each side: one side for a journal,
// and expected and actual for a comparison, where either may be null.

const SIDES = DATA.comparison ? ["Expected", "Actual"] : [""];

const stepOf = (entry) => entry.sides[0] ?? entry.sides[1];

function stepRow(entry, isSelected) {
  const step = stepOf(entry);
  const row = element(
    "div",
    "step",
    element("span", "number", `${step.number}`),
    element("b", "", step.tool),
    element("span", "summary", step.summary),
    element("span", "took", step.duration >= 0.5 && duration(step.duration)),
  );
  row.classList.toggle("failed", entry.failed);
  row.classList.toggle("remark", step.tool === "mark");
  return Object.assign(row, {
    role: "option",
    ariaSelected: isSelected,
    title: step.summary ?? "",
  });
}

/** Everything about an entry that a search looks at, apart from its screens. */
function wordsOf(entry) {
  const steps = entry.sides.filter(Boolean);
  const words = steps.map((step) => [
    `${step.tool} ${step.summary ?? ""}`,
    step.result,
    step.errors,
  ]);
  return [words, entry.differences].flat(3).join("\n");
}

function detailsOf(entry) {
  const differences = (entry.differences ?? []).map((text) => element("pre", "error", text));
  const columns = entry.sides.map((step, side) => stepDetails(step, SIDES[side]));
  return [...differences, element("div", "columns", ...columns)];
}

function stepDetails(step, side) {
  if (!step) return element("p", "quiet", `${side}: there is no such step.`);
  const facts = [
    ["time", `${clock(step.at)}, took ${duration(step.duration)}`],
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

function definitions(pairs) {
  const known = pairs.filter(([, value]) => value);
  const terms = known.flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", value),
  ]);
  return element("dl", "", ...terms);
}

function noticesOf(run) {
  const notes = (run.notes ?? []).map((text) => element("p", "", text));
  return [...(run.error ? [element("p", "error", run.error)] : []), ...notes];
}

/** A row for each line of each message, so that all rows are of one height. */
function logLinesOf(run) {
  return (run.logs ?? []).flatMap(([position, at, level, source, message]) =>
    message
      .trimEnd()
      .split("\n")
      .map((text, line) => ({ position, at, level, source, text, line })),
  );
}

function logRow({ at, level, source, text, line }, isCurrent) {
  const heading = line ? ["", "", ""] : [clock(at), level, source];
  const row = element("div", "log", ...[...heading, text].map((part) => element("span", "", part)));
  row.classList.toggle("current", isCurrent);
  row.dataset.level = level;
  return row;
}
