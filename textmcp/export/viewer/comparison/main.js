// The page of a comparison: for each run, pairs of steps with expected beside actual.
// Either step of a pair may be null.

import { Address } from "../shared/address.js";
import {
  bindCopy,
  bindToggle,
  COMMON_KEYS,
  clickOn,
  isPressed,
  showNotices,
} from "../shared/controls.js";
import { byId, clamp, element } from "../shared/dom.js";
import { DATA, frameAt, spansOf } from "../shared/gallery.js";
import { bindKeys } from "../shared/keys.js";
import { Listbox } from "../shared/list.js";
import { Screen } from "../shared/screen.js";
import { Search } from "../shared/search.js";
import { callOf, stepDetails, stepRow } from "../shared/steps.js";
import { count } from "../shared/words.js";

const SIDES = ["Expected", "Actual"];
const NO_RUN = { pairs: [], notes: [] };

const shown = { run: NO_RUN, pair: undefined, listed: [], search: null };

const address = new Address(place, follow);
const stepList = new Listbox(byId("steps"));
const screens = SIDES.map(() => new Screen());

const stepOf = (pair) => pair.sides[0] ?? pair.sides[1];
const differs = (pair) => pair.differences.length > 0;

function place() {
  return {
    ...(DATA.runs.length > 1 && { run: DATA.runs.indexOf(shown.run) }),
    ...(shown.pair && { step: stepOf(shown.pair).number }),
  };
}

function follow({ run, step }) {
  shown.run = DATA.runs[run] ?? DATA.runs.find(({ failed }) => failed) ?? DATA.runs[0] ?? NO_RUN;
  const { pairs, error, notes } = shown.run;
  const failures = pairs.filter(differs);
  byId("runs").selectedIndex = DATA.runs.indexOf(shown.run);
  byId("totals").textContent = count(pairs.length, "step");
  byId("next-failure").textContent = count(failures.length, "difference");
  byId("next-failure").hidden = !failures.length;
  showNotices(error, ...notes);
  listPairs();
  show(pairs.find((pair) => `${stepOf(pair).number}` === step) ?? failures[0] ?? pairs[0]);
}

/** Those that the search finds, or all. */
function listPairs() {
  const text = byId("search").value;
  const search = text ? new Search(text) : null;
  const isOn = (step) =>
    search.isIn(callOf(step)) || search.linesIn(frameAt(step.frame)?.rows ?? []).length;
  const listed = shown.run.pairs.filter((pair) => !search || pair.sides.filter(Boolean).some(isOn));
  Object.assign(shown, { search, listed });
  byId("found").textContent = text && count(listed.length, "step");
  const row = (pair) => stepRow(stepOf(pair), differs(pair));
  stepList.show(listed, row, (index) => address.jump(() => show(listed[index])));
}

function show(pair) {
  shown.pair = pair;
  stepList.select(shown.listed.indexOf(pair));
  byId("details").replaceChildren(...(pair ? detailsOf(pair) : []));
  drawScreens();
  address.update();
}

function detailsOf({ sides, differences }) {
  const columns = sides.map((step, side) =>
    step
      ? stepDetails(step, SIDES[side])
      : element("p", "quiet", `${SIDES[side]}: there is no such step.`),
  );
  const errors = differences.map((text) => element("pre", "error", text));
  return [...errors, element("div", "columns", ...columns)];
}

function drawScreens() {
  const { pair, search } = shown;
  const different = spansOf(pair?.cells ?? []);
  screens.forEach((screen, side) => {
    const frame = frameAt(pair?.sides[side]?.frame);
    const match = (frame && search?.spansIn(frame.rows)) || [];
    screen.show({
      frame,
      label: SIDES[side],
      note: frame ? different[0] && count(pair.cells.length, "different cell") : "no screen",
      fit: isPressed("fit"),
      marks: { different: isPressed("changes") ? different : [], match },
      focus: match[0] ?? different[0],
    });
  });
}

const stepBy = (distance) => () => {
  const { listed, pair } = shown;
  show(listed[clamp(listed.indexOf(pair) + distance, 0, listed.length - 1)] ?? pair);
};

const listKeys = { arrowup: stepBy(-1), arrowdown: stepBy(1), enter: stepBy(1) };
bindKeys(
  {
    ...COMMON_KEYS,
    ...listKeys,
    arrowleft: stepBy(-1),
    arrowright: stepBy(1),
    home: stepBy(-Infinity),
    end: stepBy(Infinity),
    c: clickOn("changes"),
    e: clickOn("next-failure"),
  },
  listKeys,
);
for (const id of ["changes", "fit"]) bindToggle(id, drawScreens);
bindCopy("copy-screen", () => screens[1].text);
bindCopy("copy-link", () => address.href);
byId("previous").onclick = stepBy(-1);
byId("next").onclick = stepBy(1);
byId("runs").onchange = ({ target }) => address.jump(() => follow({ run: target.selectedIndex }));
byId("search").oninput = () => {
  listPairs();
  show((shown.search && shown.listed[0]) ?? shown.pair);
};
byId("next-failure").onclick = () => {
  const { pairs } = shown.run;
  const later = pairs.slice(pairs.indexOf(shown.pair) + 1);
  address.jump(() => show(later.find(differs) ?? pairs.find(differs) ?? shown.pair));
};

screens.forEach((screen, side) => {
  byId("stage").append(screen.node);
  screen.scrollWith(screens[1 - side]);
});
address.follow();
