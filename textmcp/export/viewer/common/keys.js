// Binds the page's shortcuts. They never take a key that the focused element has a use for.

const SIDEWAYS = ["arrowleft", "arrowright"];
const UP_AND_DOWN = ["arrowup", "arrowdown", "pageup", "pagedown", "home", "end"];

/** Binds actions to keys, by their names in lower case. `fieldKeys` apply in a text field. */
export function bindKeys(keys, fieldKeys = {}) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const [key, { target }] = [event.key.toLowerCase(), event];
    const isField = target.matches("input[type=search]");
    const action = (isField ? fieldKeys : keys)[key];
    if (!action || (!isField && isUsedBy(target, key))) return;
    event.preventDefault();
    action(event);
  });
}

function isUsedBy(target, key) {
  if (key === "escape") return Boolean(document.querySelector(":popover-open"));
  if (key === " " || key === "enter") return target.matches("a, button, select, summary");
  const pane = target.closest(".pane, .pair");
  if (SIDEWAYS.includes(key)) return pane?.scrollWidth > pane?.clientWidth;
  if (!UP_AND_DOWN.includes(key)) return false;
  return target.closest("select, [role=tabpanel]") || pane?.scrollHeight > pane?.clientHeight;
}
