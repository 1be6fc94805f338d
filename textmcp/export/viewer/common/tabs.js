// Runs the tabs and their panel. In a small window the steps are one of the tabs, and the panel is
// a drawer that stays shut until it is asked for, so that the screen has the room.

import { byId, clamp, styled } from "./dom.js";

const COMPACT = matchMedia("(width <= 720px) or (height <= 500px)"); // layout.css has it too.
const TABS = [...document.querySelectorAll("[role=tab]")];
const ROOM = { panel: 40, screen: 200 }; // Dragging leaves each at least this many pixels.

const panelOf = (tab) => tab.getAttribute("aria-controls");

export const isOpen = (id) => document.body.dataset.open === id;

/** Shows the panel with this id, which then gets an "open" event. An empty id shuts the drawer. */
export function openTab(id) {
  if (id === "sidebar" && !COMPACT.matches) return;
  document.body.dataset.open = id;
  for (const tab of TABS) tab.ariaSelected = String(panelOf(tab) === id);
  for (const panel of byId("panel").children) panel.hidden = panel.id !== id;
  byId(id || "panel").dispatchEvent(new Event("open"));
}

function openFirstTab() {
  openTab(COMPACT.matches ? "" : "details");
}

for (const tab of TABS) {
  tab.onclick = () => openTab(COMPACT.matches && isOpen(panelOf(tab)) ? "" : panelOf(tab));
}
COMPACT.onchange = openFirstTab;
openFirstTab();

byId("divider").onpointerdown = ({ target, pointerId }) => target.setPointerCapture(pointerId);
byId("divider").onpointermove = ({ target, pointerId, clientY }) => {
  if (!target.hasPointerCapture(pointerId)) return;
  const height = innerHeight - clientY - byId("tabs").offsetHeight;
  styled(document.body, { panel: `${clamp(height, ROOM.panel, innerHeight - ROOM.screen)}px` });
};
