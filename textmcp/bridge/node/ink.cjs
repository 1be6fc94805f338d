// Reads what is particular to Ink: its layout, its focus, its throttled drawing and its errors.
"use strict";

const { readFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { stripVTControlCharacters } = require("node:util");
const { describeTree, hooksOf, intersection, provided } = require("./components.cjs");
const { before } = require("./patches.cjs");

const [OLDEST, NEWEST] = [3, 8];
const PLUMBING = /^(Box|Text|Transform|Internal(App|ErrorBoundary))$/;
const FIELD = /(Input|Select|Field)$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the style of hidden text
const CONCEALED = /\x1b\[8m.*?(\x1b\[28m|$)/gs;
// These are Yoga's constants.
const DISPLAY_NONE = 1;
const EDGES = [0, 1, 2, 3]; // They are left, top, right and bottom.

class InkView {
  #ink;

  /** Watches one Ink instance. `site` is a line of Ink's source, which leads to its version. */
  constructor(ink, site, service) {
    this.#ink = ink;
    const version = versionAt(site);
    const major = Number.parseInt(version, 10);
    this.framework = `ink ${version ?? "(bundled)"}`;
    if (!version) {
      this.caveat = "Ink is bundled into this app, so its components' names may be minified.";
    } else if (major < OLDEST || major > NEWEST) {
      this.caveat = `The bridge knows Ink ${OLDEST} to ${NEWEST}, and this is ${version}.`;
    }
    before(ink, "unmount", (_, [error]) => {
      if (error instanceof Object && "stack" in error) service.logs.error(error);
      if (error && drawnError(ink.container?.current) === error) service.noteCrash();
      service.detach(this);
    });
  }

  /** Draws what Ink holds back for its next frame. Returns whether there was any. */
  draw() {
    const { lastOutput, throttledOnRender, rootNode, throttledLog } = this.#ink;
    for (const throttled of [throttledOnRender ?? rootNode.onRender, throttledLog]) {
      throttled.flush?.();
      throttled.cancel?.();
    }
    return lastOutput !== this.#ink.lastOutput;
  }

  tree(cursor) {
    const { container, rootNode, options } = this.#ink;
    const screen = [0, 0, options.stdout.columns, options.stdout.rows];
    const boxes = new Map();
    const top = this.#top(cursor);
    // Ink draws nothing below its root's box.
    const drawn = intersection(screen, [0, top, screen[2], rootNode.yogaNode.getComputedHeight()]);
    for (const element of rootNode.childNodes) measure(element, [0, top], drawn, boxes);
    const focus = provided(container.current, "InternalFocusContext");
    const stdin = provided(container.current, "InternalStdinContext");
    const view = {
      boxes,
      isPlumbing: (name) => PLUMBING.test(name),
      focusOf: (fiber, name) => managedFocus(fiber, focus) ?? fieldFocus(fiber, name, stdin),
    };
    return describeTree("Ink", container, view, screen);
  }

  /** Returns the screen's row of the app's first line, given the cursor.
   *
   * Ink draws inline, and leaves the cursor below its last line, or on it if that fills the
   * screen, unless the app has placed the cursor. */
  #top([x, y]) {
    const { lastOutput, cursorPosition, options } = this.#ink;
    if (cursorPosition?.x === x) return y - cursorPosition.y;
    const height = lastOutput.split("\n").length;
    const endsBlank = height >= options.stdout.rows && lastOutput.endsWith("\n");
    return x > 0 || endsBlank ? y - height + 1 : y - height;
  }
}

/** Returns the version of the Ink that a line of source is in, or null if it is bundled. */
function versionAt(site) {
  const folder = /^(.*)\/build\/ink\.js:/.exec(site)?.[1];
  try {
    const path = `${folder.startsWith("file:") ? fileURLToPath(folder) : folder}/package.json`;
    return JSON.parse(readFileSync(path, "utf8")).version;
  } catch {
    return null;
  }
}

/** Returns the error that Ink's own error boundary, the outermost one, has caught. */
function drawnError(fiber) {
  return fiber && (fiber.stateNode?.state?.error ?? drawnError(fiber.child));
}

/** Enters an element and those below it in `boxes`, with their places on the screen. */
function measure(element, [left, top], clip, boxes) {
  const { yogaNode: yoga, style } = element;
  // What is static has been printed once, and is no longer laid out.
  if (!yoga || element.internal_static || yoga.getDisplay() === DISPLAY_NONE) return;
  const [x, y] = [left + yoga.getComputedLeft(), top + yoga.getComputedTop()];
  const extent = [x, y, yoga.getComputedWidth(), yoga.getComputedHeight()].map(Math.round);
  const isText = element.nodeName === "ink-text";
  const details = () => (isText ? { text: plain(drawnText(element)) } : boxDetails(element));
  boxes.set(element, { type: isText ? "Text" : "Box", extent, clip, details });
  if (isText) return;
  const origin = [x - (style.contentOffsetX ?? 0), y - (style.contentOffsetY ?? 0)];
  const inner = clipWithin(element, extent, clip);
  for (const child of element.childNodes) measure(child, origin, inner, boxes);
}

function boxDetails({ yogaNode, style, internal_accessibility: aria }) {
  return {
    state: { role: aria?.role, ...aria?.state },
    bordered: EDGES.every((edge) => yogaNode.getComputedBorder(edge) > 0),
    floats: style.position === "absolute" && Boolean(style.borderStyle ?? style.backgroundColor),
    scrolled: (style.contentOffsetX ?? style.contentOffsetY) !== undefined,
  };
}

function clipWithin({ yogaNode, style }, [x, y, width, height], clip) {
  const [hidesX, hidesY] = [style.overflowX, style.overflowY].map(
    (overflow) => (overflow ?? style.overflow) === "hidden",
  );
  if (!hidesX && !hidesY) return clip;
  const [left, top, right, bottom] = EDGES.map((edge) => yogaNode.getComputedBorder(edge));
  const across = hidesX ? [x + left, width - left - right] : [clip[0], clip[2]];
  const down = hidesY ? [y + top, height - top - bottom] : [clip[1], clip[3]];
  return intersection(clip, [across[0], down[0], across[1], down[1]]);
}

/** Returns an element's text after its transforms, since one of them may be what hides a password. */
function drawnText(element, index = 0) {
  if (element.nodeName === "#text") return element.nodeValue;
  const text = element.isHidden ? "" : element.childNodes.map(drawnText).join("");
  const transform = element.internal_transform;
  if (!text || !transform) return text;
  return element.yogaNode
    ? text
        .split("\n")
        .map((line, y) => transform(line, y))
        .join("\n")
    : transform(text, index);
}

function plain(text) {
  return stripVTControlCharacters(text.replace(CONCEALED, ""));
}

/** Returns the id and focus of a component that calls `useFocus`, or else null.
 *
 * That hook has two effects in a row, which depend on [id, autoFocus] and [isActive, id]. */
function managedFocus(fiber, context) {
  const hooks = hooksOf(fiber);
  const at = hooks.findIndex((hook, index) => {
    const [id, autoFocus] = hook?.deps ?? [];
    return (
      typeof id === "string" && typeof autoFocus === "boolean" && hooks[index + 1]?.deps?.[1] === id
    );
  });
  if (at < 0 || !hooks[at + 1].deps[0]) return null;
  const [id, maker] = [hooks[at].deps[0], hooks[at - 1]];
  // An id that Ink made up, with useMemo or useId, is another on each run.
  const isMadeUp = Array.isArray(maker) ? maker[1]?.[0] === undefined : maker === id;
  return { id: isMadeUp ? undefined : id, focused: context?.activeId === id };
}

/** Returns the focus of a field that calls `useInput`, or else null.
 *
 * Most fields are given the focus by a prop, and pass it to that hook, which has an effect that
 * depends on [isActive, setRawMode]. */
function fieldFocus(fiber, name, stdin) {
  if (!FIELD.test(name) && !fiber.memoizedProps?.mask) return null;
  const effect = stdin && hooksOf(fiber).find((hook) => hook?.deps?.[1] === stdin.setRawMode);
  return effect ? { focused: effect.deps[0] !== false } : null;
}

module.exports = { InkView };
