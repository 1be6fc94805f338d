// The page of one session: which shot it shows, and the ways to another.

import { Address } from "../common/address.js";
import {
  bindCopy,
  bindToggle,
  COMMON_KEYS,
  clickOn,
  isPressed,
  setPressed,
  showNotices,
} from "../common/controls.js";
import { byId } from "../common/dom.js";
import { DATA, frameAt } from "../common/gallery.js";
import { bindKeys } from "../common/keys.js";
import { Listbox } from "../common/list.js";
import { LogPanel } from "../common/logs.js";
import { definitions } from "../common/steps.js";
import { isOpen, openTab } from "../common/tabs.js";
import { count, duration } from "../common/words.js";
import { detailsOfStep, rowOfStep } from "./details.js";
import { FAILURES, LOGS, SHOTS, STEPS, screenFrom, stepFrom } from "./film.js";
import { Finder } from "./finder.js";
import { Player } from "./player.js";
import { drawStage, stage } from "./stage.js";

const PAGE_STEPS = 20;
const CRASH = STEPS[DATA.crash?.position]?.shot;

const shown = { index: 0, position: null, hit: null };

const address = new Address(place, follow);
const player = new Player(show);
const stepList = new Listbox(byId("steps"));
const logPanel = new LogPanel((position) => jumpTo(STEPS[position]?.shot));
const finder = new Finder({ index: () => shown.index, refresh: showHits, visit });

function show(index, hit = null) {
  Object.assign(shown, { index, hit });
  redraw();
  address.update();
  const position = SHOTS[index]?.position;
  if (position === shown.position || !STEPS[position]) return;
  shown.position = position;
  byId("details").replaceChildren(detailsOfStep(position, jumpTo));
  stepList.select(position);
  logPanel.follow(position);
}

function redraw() {
  const { index, hit } = shown;
  drawStage(SHOTS[index], { search: finder.search, hit, isPlaying: player.isPlaying });
}

function goTo(index = shown.index, hit = null) {
  showNotices("", DATA.notice);
  player.pause();
  player.moveTo(index);
  show(index, hit);
}

/** A move that Back undoes. */
function jumpTo(index) {
  address.jump(() => goTo(index));
}

function visit(hit, isJump) {
  setPressed("before", false);
  setPressed("scrollback", hit.kind === "scrollback");
  if (isJump) address.jump(() => goTo(hit.index, hit));
  else goTo(hit.index, hit);
  // On a phone the hits and the panel share the drawer, which must stay while the text is typed.
  if (isOpen("sidebar") && document.activeElement === byId("search")) return;
  if (hit.kind === "log") logPanel.showMatch(hit.entry, finder.search);
  else if (hit.kind === "error" || hit.kind === "call") openTab("details");
}

function showHits() {
  player.markMatches(finder.hits.map((hit) => hit.index));
  logPanel.clearMatches();
  stepList.reveal();
  shown.hit = null;
  redraw();
}

function place() {
  const shot = SHOTS[shown.index];
  const step = STEPS[shot?.position];
  return {
    ...(step && { step: step.number }),
    ...(shot && !shot.endsStep && { screen: shot.index }),
  };
}

function follow({ step, screen }) {
  const asked = screen ? SHOTS[screen]?.index : shotOfStep(step);
  const firstText = STEPS.find(({ frame }) => frameAt(frame)?.rows.some(Boolean))?.shot;
  goTo(asked ?? shotOfStep(DATA.opening) ?? CRASH ?? FAILURES[0] ?? firstText ?? 0);
  if (asked !== undefined || (screen ?? step) === undefined) return;
  const steps = STEPS.length ? `Its steps are 0 to ${STEPS.at(-1).number}.` : "It has none.";
  const missing = screen ? `screen ${screen}` : `step ${step}`;
  showNotices(`This session has no ${missing}. ${steps}`, DATA.notice);
}

const shotOfStep = (number) => STEPS.find((step) => `${step.number}` === `${number}`)?.shot;

/** Actions for keys and buttons. In the list of hits, a step is a hit. */
const stepBy = (distance) => () => SHOTS.length && goTo(stepFrom(SHOTS[shown.index], distance));
const screenBy = (way) => () => SHOTS.length && goTo(screenFrom(SHOTS[shown.index], way)?.index);
const listBy = (way) => () => (finder.search ? finder.advance(way) : stepBy(way)());

const searchKeys = {
  arrowup: listBy(-1),
  arrowdown: listBy(1),
  enter: (event) => finder.advance(event.shiftKey ? -1 : 1),
  escape: () => finder.cancel(),
};
bindKeys(
  {
    ...COMMON_KEYS,
    ...searchKeys,
    arrowleft: stepBy(-1),
    arrowright: stepBy(1),
    pageup: stepBy(-PAGE_STEPS),
    pagedown: stepBy(PAGE_STEPS),
    home: () => address.jump(stepBy(-Infinity)),
    end: () => address.jump(stepBy(Infinity)),
    ",": screenBy(-1),
    ".": screenBy(1),
    " ": clickOn("play"),
    b: clickOn("before"),
    c: clickOn("changes"),
    e: clickOn("next-failure"),
    p: clickOn("pace"),
    s: clickOn("scrollback"),
  },
  searchKeys,
);
for (const id of ["before", "changes", "fit"]) bindToggle(id, redraw);
bindToggle("scrollback", () => {
  goTo();
  if (isPressed("scrollback")) stage.scrollUp();
});
bindCopy("copy-screen", () => stage.text);
bindCopy("copy-link", () => address.href);
byId("previous").onclick = stepBy(-1);
byId("next").onclick = stepBy(1);
byId("crash")?.addEventListener("click", () => jumpTo(CRASH));
byId("sidebar").addEventListener("open", () => stepList.reveal());
Object.assign(byId("next-failure"), {
  textContent: count(FAILURES.length, "error"),
  hidden: !FAILURES.length,
  onclick: () => jumpTo(FAILURES.find((index) => index > shown.index) ?? FAILURES[0]),
});

const settings = DATA.facts.filter(([name]) => name === "clock" || name === "seed");
byId("totals").textContent = [
  ...settings.map((fact) => fact.join(" ")),
  count(STEPS.length, "step"),
  duration(SHOTS.at(-1)?.at ?? 0),
].join(" · ");
byId("facts").append(definitions(DATA.facts));
logPanel.show(LOGS);
stepList.show(STEPS, rowOfStep, (position) => jumpTo(STEPS[position].shot));
address.follow();
