// Runs the page of a comparison: it shows the overview or one item of one run, and moves between.

import { Address } from "../common/address.js";
import {
  bindCopy,
  bindToggle,
  COMMON_KEYS,
  clickOn,
  setPressed,
  showNotices,
} from "../common/controls.js";
import { byId, clamp } from "../common/dom.js";
import { frameAt } from "../common/frame_table.js";
import { bindKeys } from "../common/keys.js";
import { Listbox } from "../common/list.js";
import { LogPanel, logsOf } from "../common/logs.js";
import { count } from "../common/numbers.js";
import { Search } from "../common/search.js";
import { callOf } from "../common/steps.js";
import { detailsOfItem, factsOfRun, rowOfItem } from "./item_details.js";
import { focusLine, leaveFilter, moveFocus } from "./overview.js";
import {
  FINDINGS,
  firstItemOf,
  itemAt,
  neverRunIn,
  placeOf,
  RUNS,
  sideNames,
  VERDICT,
} from "./runs.js";
import { ACTUAL, drawSides, framesOf, shownText } from "./sides.js";

const TITLE = byId("heading").textContent;

// `only` is the side that was chosen to stand alone: null for neither, undefined until one is.
// `isPreview` says that the item is shown only because it is the first to match what is typed.
const shown = {
  run: null,
  item: undefined,
  listed: [],
  search: null,
  only: undefined,
  isPreview: false,
};

const address = new Address(() => (shown.run ? placeOf(shown.run, shown.item) : {}), follow);
const itemList = new Listbox(byId("steps"));
const logPanel = new LogPanel((position) => shown.item && jumpTo(shown.run.items[position]));

function follow(place) {
  const number = place.step ?? place.extra;
  const asked = place.run ?? (number && RUNS.length === 1 && "0");
  const run = RUNS.find(({ index }) => `${index}` === asked);
  if (!run) return showOverview(place.run ? `This report has no run ${place.run}.` : "");
  const item = itemAt(run, place);
  showRun(run, item ?? firstItemOf(run));
  if (number && !item) showBanner(`${run.name} has no step ${number}.`);
}

function showHeading(text, verdict) {
  byId("heading").textContent = text;
  byId("heading").dataset.verdict = verdict;
}

function showOverview(notice) {
  const { run, item } = shown;
  shown.run = null;
  document.body.dataset.view = "overview";
  showHeading(TITLE, VERDICT);
  byId("totals").textContent = "";
  showNotices(notice);
  if (run) focusLine(run, item);
}

function showRun(run, item) {
  const wasOverview = document.body.dataset.view === "overview";
  if (run !== shown.run) {
    Object.assign(shown, { run, only: undefined });
    document.body.dataset.view = run.verdict;
    showHeading(run.name, run.verdict);
    const { length } = neverRunIn(run);
    byId("totals").textContent =
      count(run.items.length, "step") + (length ? `, ${length} not run` : "");
    byId("facts").replaceChildren(...factsOfRun(run));
    byId("search").value = "";
    logPanel.show(logsOf(run.logs));
    listItems();
  }
  showItem(item);
  if (wasOverview) byId("steps").focus();
}

/** Lists the run's items that the search finds, or all of them without a search. */
function listItems() {
  const text = byId("search").value;
  const search = text ? new Search(text) : null;
  const isOn = (step) =>
    step && (search.isIn(callOf(step)) || search.linesIn(frameAt(step.frame)?.rows ?? []).length);
  const listed = shown.run.items.filter((item) => !search || item.sides.some(isOn));
  Object.assign(shown, { search, listed });
  byId("found").textContent = text && count(listed.length, "step");
  itemList.show(listed, rowOfItem, (index) => jumpTo(listed[index]));
}

function showItem(item) {
  const { run } = shown;
  Object.assign(shown, { item, isPreview: false });
  showBanner();
  byId("next-failure").hidden = FINDINGS.every((other) => other.run === run && other.item === item);
  itemList.select(shown.listed.indexOf(item));
  byId("details").replaceChildren(...detailsOfItem(run, item));
  logPanel.follow(Math.max(run.items.indexOf(item), 0));
  redraw({ isMove: true });
  address.update();
}

/** Says which step is shown and how it went, since a phone has no list of steps in sight. */
function showBanner(notice) {
  const { run, item } = shown;
  const outcome = item?.gist ?? (item?.kind === "not run" ? "not run" : "no difference");
  const step = item && `Step ${item.number}, ${item.call}: ${outcome}`;
  if (item?.gist) showNotices(step, notice);
  else showNotices(run.error.split("\n")[0], step, notice);
}

const soleSide = () =>
  shown.only === undefined && shown.item?.kind === "crashed" ? ACTUAL : (shown.only ?? null);

function redraw({ isMove } = {}) {
  const frames = framesOf(shown.run, shown.item);
  sideNames(shown.run).forEach((name, side) => {
    Object.assign(byId(`side-${side}`), { textContent: name, disabled: !frames[side] });
    setPressed(`side-${side}`, side === soleSide());
  });
  drawSides(shown.run, shown.item, { only: soleSide(), search: shown.search, isMove });
}

function showOnly(side) {
  shown.only = side;
  redraw();
}

function jumpTo(item) {
  address.jump(() => showItem(item));
}

function goToNextFinding() {
  const { run, item } = shown;
  const isLater = (other) =>
    other.run === run
      ? run.items.indexOf(other.item) > run.items.indexOf(item)
      : other.run.index > (run?.index ?? -1);
  const next = FINDINGS.find(isLater) ?? FINDINGS[0];
  if (next) address.jump(() => showRun(next.run, next.item));
}

function search() {
  listItems();
  showItem((shown.search && shown.listed[0]) ?? shown.item);
  shown.isPreview = Boolean(shown.search);
}

function leave() {
  if (!shown.search && document.activeElement !== byId("search")) return byId("back").click();
  byId("search").value = "";
  if (shown.search) search();
  byId("steps").focus();
}

/** Returns an action that does one thing within a run, and another on the overview. */
const either =
  (inRun, onOverview = () => {}) =>
  () =>
    shown.run ? inRun() : onOverview();

const moveBy = (distance) =>
  either(
    () => {
      const { listed, item } = shown;
      showItem(listed[clamp(listed.indexOf(item) + distance, 0, listed.length - 1)] ?? item);
    },
    () => moveFocus(distance),
  );

const listKeys = {
  arrowup: moveBy(-1),
  arrowdown: moveBy(1),
  enter: either(() => moveBy(shown.isPreview ? 0 : 1)(), moveBy(1)),
  escape: either(leave, leaveFilter),
};
bindKeys(
  {
    ...COMMON_KEYS,
    ...listKeys,
    "/": either(COMMON_KEYS["/"], () => byId("filter").select()),
    arrowleft: moveBy(-1),
    arrowright: moveBy(1),
    home: moveBy(-Infinity),
    end: moveBy(Infinity),
    c: clickOn("changes"),
    e: goToNextFinding,
    v: either(() => showOnly(soleSide() === ACTUAL ? null : (soleSide() ?? -1) + 1)),
  },
  listKeys,
);
for (const id of ["changes", "fit"]) bindToggle(id, either(redraw));
for (const side of [0, 1]) {
  byId(`side-${side}`).onclick = () => showOnly(side === soleSide() ? null : side);
}
bindCopy("copy-screen", shownText);
bindCopy("copy-link", () => address.href);
byId("previous").onclick = moveBy(-1);
byId("next").onclick = moveBy(1);
byId("search").oninput = search;
byId("sidebar").addEventListener("open", () => itemList.reveal());
Object.assign(byId("next-failure"), {
  textContent: "Next",
  title: "Go to the next difference (E)",
  onclick: goToNextFinding,
});
address.follow();
