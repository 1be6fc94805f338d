// Sets up the buttons, notices and keys that every page has.

import { byId, element } from "./dom.js";
import { openTab } from "./tabs.js";

const COPIED_LABEL_MS = 1200;

export const isPressed = (id) => byId(id).ariaPressed === "true";

export function setPressed(id, pressed) {
  byId(id).ariaPressed = String(pressed);
}

/** Makes a button switch on and off, and call `changed` afterwards. */
export function bindToggle(id, changed) {
  byId(id).onclick = () => {
    setPressed(id, !isPressed(id));
    changed();
  };
}

/** Makes a button copy what `text` gives. */
export function bindCopy(id, text) {
  const [control, label] = [byId(id), byId(id).textContent];
  control.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      control.textContent = "Copied";
    } catch {
      control.textContent = "The browser refused";
    }
    setTimeout(() => control.replaceChildren(label), COPIED_LABEL_MS);
  };
}

/** Returns an action for a key, which clicks the button with this id. */
export const clickOn = (id) => () => byId(id).click();

/** Shows an error and notes under the heading, leaving out those that are empty. */
export function showNotices(error, ...notes) {
  const lines = [element("p", "error", error), ...notes.map((note) => element("p", "", note))];
  byId("notices").replaceChildren(...lines.filter((line) => line.textContent));
}

function beginSearch() {
  openTab("sidebar");
  byId("search").focus();
  byId("search").select();
}

export const COMMON_KEYS = {
  "/": beginSearch,
  "?": clickOn("help-button"),
  t: clickOn("theme"),
  f: clickOn("fit"),
};

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
