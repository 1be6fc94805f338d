// The state of the page, and the controls that change it. A position is an index into the entries.

const PAUSE = { shortest: 400, longest: 2000 }; // ms between steps as they play

const state = { run: null, position: 0, search: null, listed: [], logLines: [], timer: null };

const screens = SIDES.map((label) => new Screen(label));
const stepList = new VirtualList(
  byId("steps"),
  28,
  (position) => stepRow(state.run.entries[position], position === state.position),
  jumpTo,
);
const logList = new VirtualList(
  byId("logs"),
  20,
  (line) => logRow(line, line.position === state.position),
  (line) => jumpTo(line.position),
);

function openRun(run, stepNumber) {
  Object.assign(state, { run, logLines: logLinesOf(run) });
  logList.items = state.logLines;
  // For each entry and side, the last step up to there that has a frame.
  let shown = [];
  run.shown = run.entries.map(({ sides }) => {
    return (shown = sides.map((step, side) => (step?.frame === undefined ? shown[side] : step)));
  });
  drawRun();
  applySearch();
  const asked = stepNumber ?? run.opening;
  const candidates = [
    run.entries.findIndex((entry) => stepOf(entry).number === asked),
    run.entries.findIndex((entry) => entry.failed),
    run.shown.findIndex(([step]) => step && frameText(frameAt(step.frame))),
  ];
  jumpTo(candidates.find((position) => position >= 0) ?? 0);
}

function drawRun() {
  const { entries, logs, facts } = state.run;
  const last = entries.length && stepOf(entries.at(-1));
  const failures = entries.filter((entry) => entry.failed).length;
  const length = last ? ` · ${duration(last.at + last.duration)}` : "";
  byId("totals").textContent = count(entries.length, "step") + length;
  byId("next-failure").textContent = count(failures, DATA.comparison ? "difference" : "error");
  byId("next-failure").hidden = !failures;
  byId("runs").selectedIndex = DATA.runs.indexOf(state.run);
  byId("scrubber").max = Math.max(entries.length - 1, 0);
  byId("logs-tab").textContent = logs?.length ? `Logs (${logs.length})` : "Logs";
  byId("facts").replaceChildren(definitions(facts ?? []));
  byId("notices").replaceChildren(...noticesOf(state.run));
}

function goTo(position) {
  const { entries } = state.run;
  state.position = clamp(position, 0, entries.length - 1);
  const entry = entries[state.position];
  byId("scrubber").value = state.position;
  byId("details").replaceChildren(...(entry ? detailsOf(entry) : []));
  stepList.reveal(state.listed.indexOf(state.position));
  revealLogs();
  drawScreens();
  updateAddress();
}

function jumpTo(position) {
  setPlaying(false);
  goTo(position);
}

/** Move through the listed steps, which a search narrows. */
function stepBy(distance, wrap = false) {
  const ahead = state.listed.filter((position) => (position - state.position) * distance > 0);
  const target = distance > 0 ? ahead.slice(0, distance).at(-1) : ahead.slice(distance)[0];
  jumpTo(target ?? (wrap ? state.listed.at(distance > 0 ? 0 : -1) : null) ?? state.position);
}

function nextFailure() {
  const failures = state.run.entries.flatMap((entry, position) => (entry.failed ? [position] : []));
  jumpTo(failures.find((position) => position > state.position) ?? failures[0] ?? state.position);
}

function revealLogs() {
  const first = state.logLines.findIndex((line) => line.position >= state.position);
  const last = state.logLines.findLastIndex((line) => line.position <= state.position);
  logList.reveal(first < 0 ? last : first, Math.max(first, last));
}

function drawScreens() {
  const entry = state.run.entries[state.position];
  const back = isPressed("before") ? 1 : 0;
  screens.forEach((screen, side) => {
    const step = entry?.sides[side] && state.run.shown[state.position - back]?.[side];
    const frame = frameAt(step?.frame);
    if (!frame) return screen.show(null, entry ? "no screen" : "no steps", {});
    const isOwn = step === entry.sides[side];
    const { note, cells } = isOwn
      ? markedCells(entry, frame)
      : { note: `as of step ${step.number}` };
    const pointer = entry.sides[side].pointer;
    screen.show(frame, note, {
      [DATA.comparison ? "different" : "changed"]: (isPressed("changes") && cells) || [],
      match: state.search?.cellsOn(frame) ?? [],
      pointer: pointer ? [pointer] : [],
    });
  });
}

function markedCells(entry, frame) {
  if (DATA.comparison) {
    const { cells } = entry;
    return { cells, note: cells.length ? count(cells.length, "different cell") : "" };
  }
  const before = frameAt(state.run.shown[state.position - 1]?.[0]?.frame);
  if (!before) return { note: "" };
  const { cells, scrolled } = changesBetween(before, frame);
  const note =
    (scrolled ? `scrolled ${scrolled}, ` : "") + `${count(cells.length, "cell")} changed`;
  // Marks on most of the screen would only hide it.
  return { note, cells: cells.length < (frame.cols * frame.rows.length) / 2 ? cells : [] };
}

function applySearch() {
  const text = byId("search").value;
  const search = (state.search = text ? new Search(text) : null);
  const isFound = (entry) =>
    search.isIn(wordsOf(entry)) ||
    entry.sides.some((step) => step?.frame !== undefined && search.isOn(frameAt(step.frame)));
  state.listed = state.run.entries.flatMap((entry, position) =>
    !search || isFound(entry) ? [position] : [],
  );
  stepList.items = state.listed;
  byId("found").textContent = search ? count(state.listed.length, "step") : "";
  drawTicks();
}

/** Failures and matches along the scrubber, at most one of each to a thousandth of its length. */
function drawTicks() {
  const { entries } = state.run;
  const kinds = {
    match: state.search ? state.listed : [],
    failed: entries.flatMap((entry, position) => (entry.failed ? [position] : [])),
  };
  const ticks = Object.entries(kinds).flatMap(([kind, positions]) => {
    const places = new Set(
      positions.map((position) => (position / (entries.length - 1 || 1)).toFixed(3)),
    );
    return [...places].map((place) => mark(kind, { place }));
  });
  byId("ticks").replaceChildren(...ticks);
}

function setPlaying(isPlaying) {
  clearTimeout(state.timer);
  const [current, next] = state.run.entries.slice(state.position, state.position + 2).map(stepOf);
  byId("play").ariaPressed = Boolean(isPlaying && next);
  if (!isPressed("play")) return;
  const pause = next.at + next.duration - current.at - current.duration;
  state.timer = setTimeout(
    () => {
      goTo(state.position + 1);
      setPlaying(true);
    },
    clamp(pause, PAUSE.shortest, PAUSE.longest) / byId("speed").value,
  );
}

function togglePlaying() {
  if (!isPressed("play") && state.position === state.run.entries.length - 1) goTo(0);
  setPlaying(!isPressed("play"));
}

function address() {
  const entry = state.run.entries[state.position];
  const run = DATA.runs.length > 1 ? [`run=${DATA.runs.indexOf(state.run)}`] : [];
  return new URL(
    `#${[...run, ...(entry ? [`step=${stepOf(entry).number}`] : [])].join("&")}`,
    location,
  ).href;
}

let addressTimer;

/** Not at every step, since browsers limit how often the address may change. */
function updateAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", address()), 150);
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const number = (name) => (/^\d+$/.test(asked.get(name)) ? Number(asked.get(name)) : undefined);
  const first = DATA.runs.find((run) => run.failed) ?? DATA.runs[0] ?? { entries: [] };
  openRun(DATA.runs[number("run")] ?? first, number("step"));
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function toggleView(id) {
  byId(id).ariaPressed = !isPressed(id);
  drawScreens();
}

function selectTab(chosen) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = tab === chosen;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
  revealLogs();
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  setTimeout(() => (button.textContent = label), 1200);
}

const KEYS = {
  arrowleft: () => stepBy(-1),
  arrowup: () => stepBy(-1),
  arrowright: () => stepBy(1),
  arrowdown: () => stepBy(1),
  pageup: () => stepBy(-20),
  pagedown: () => stepBy(20),
  home: () => stepBy(-Infinity),
  end: () => stepBy(Infinity),
  " ": togglePlaying,
  "/": () => byId("search").select(),
  "?": () => byId("help").togglePopover(),
  b: () => toggleView("before"),
  c: () => toggleView("changes"),
  e: nextFailure,
  f: () => toggleView("fit"),
  t: toggleTheme,
};
const SEARCH_KEYS = {
  arrowup: KEYS.arrowup,
  arrowdown: KEYS.arrowdown,
  enter: (event) => stepBy(event.shiftKey ? -1 : 1, true),
  escape: () => {
    byId("search").value = "";
    onSearch();
    byId("steps").focus();
  },
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === "SELECT") return;
  const action = (event.target === byId("search") ? SEARCH_KEYS : KEYS)[event.key.toLowerCase()];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action(event);
}

function onSearch() {
  applySearch();
  jumpTo((state.search && state.listed[0]) ?? state.position);
}

function onDividerMove(event) {
  if (!event.target.hasPointerCapture(event.pointerId)) return;
  byId("panel").style.height = `${clamp(innerHeight - event.clientY, 34, innerHeight - 160)}px`;
}

byId("stage").append(...screens.map((screen) => screen.node));
if (DATA.comparison) screens.forEach((screen, side) => screen.scrollWith(screens[1 - side]));
document.body.classList.toggle("comparison", DATA.comparison);
byId("runs").append(...DATA.runs.map((run) => new Option(`${run.failed ? "✗" : "✓"} ${run.name}`)));
byId("runs").hidden = !DATA.comparison || !DATA.runs.length;
byId("logs-tab").hidden = byId("facts-tab").hidden = DATA.comparison;

byId("runs").onchange = (event) => openRun(DATA.runs[event.target.selectedIndex]);
byId("search").oninput = onSearch;
byId("scrubber").oninput = (event) => jumpTo(event.target.valueAsNumber);
byId("previous").onclick = () => stepBy(-1);
byId("next").onclick = () => stepBy(1);
byId("play").onclick = togglePlaying;
byId("next-failure").onclick = nextFailure;
byId("theme").onclick = toggleTheme;
byId("copy-link").onclick = (event) => copy(event.target, address());
byId("copy-screen").onclick = (event) => {
  const { frame } = screens.at(-1);
  copy(event.target, frame ? frameText(frame) : "");
};
byId("divider").onpointerdown = (event) => event.target.setPointerCapture(event.pointerId);
byId("divider").onpointermove = onDividerMove;
for (const id of ["before", "changes", "fit"]) byId(id).onclick = () => toggleView(id);
for (const tab of document.querySelectorAll("[role=tab]")) tab.onclick = () => selectTab(tab);
onkeydown = onKey;
onhashchange = followAddress;

followAddress();
new ResizeObserver(drawScreens).observe(byId("stage"));
