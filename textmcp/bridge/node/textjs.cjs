// Reads what is particular to Text.js: its tree of boxes, and its focus.
"use strict";

const { describeTree, hooksOf, intersection, provided } = require("./components.cjs");

const KNOWN_MAJOR = 1;
const FOCUS_OWNER = Symbol.for("textjs.focusOwner");
const PLUMBING =
  /^(Box|Text|RootShell|AppRouter|RouteTree|(Theme|ServerComponents)Provider|(RootError|RouteError|NotFound|Redirect)Boundary)$/;

class TextjsView {
  #root;

  constructor(root, version) {
    this.#root = root;
    this.framework = `text.js ${version}`;
    if (Number.parseInt(version, 10) !== KNOWN_MAJOR) {
      this.caveat = `The bridge knows Text.js ${KNOWN_MAJOR}, and this is ${version}.`;
    }
  }

  /** Draws nothing, since Text.js draws from a timer, which is waited for as any other is. */
  draw() {
    return false;
  }

  tree() {
    const screen = [0, 0, process.stdout.columns, process.stdout.rows];
    const boxes = new Map();
    measure(this.#root.containerInfo.rootNode, [0, 0], screen, boxes);
    const activeId = provided(this.#root.current, "TextRuntimeContext")?.focus.getActiveId();
    const view = {
      boxes,
      isPlumbing: (name) => PLUMBING.test(name),
      focusOf: (fiber) => focusOf(fiber, activeId),
    };
    return describeTree("Text.js", this.#root, view, screen);
  }
}

/** Enters a node and those below it in `boxes`. Text.js's own layout ignores scrolling. */
function measure(node, [left, top], clip, boxes) {
  const { layout, props } = node;
  if (node.type === "raw-text" || props.display === "none") return;
  const extent = [left + layout.x, top + layout.y, layout.width, layout.height];
  const isText = node.type === "text";
  const isClipping = (props.overflow ?? "visible") !== "visible";
  const details = () => ({
    text: isText && node.getTextModel().text,
    state: { title: props.title },
    floats: props.position === "absolute",
    scrolled: isClipping && (props.scrollX ?? props.scrollY) !== undefined,
  });
  boxes.set(node, { type: isText ? "Text" : "Box", extent, clip, details });
  if (isText) return;
  const { contentX, contentY, contentWidth, contentHeight, scrollWidth, scrollHeight } = layout;
  let [origin, inner] = [[left, top], clip];
  if (isClipping) {
    inner = intersection(clip, [left + contentX, top + contentY, contentWidth, contentHeight]);
    origin = [
      left - scrolled(props.scrollX, scrollWidth - contentWidth),
      top - scrolled(props.scrollY, scrollHeight - contentHeight),
    ];
  }
  for (const child of node.children) measure(child, origin, inner, boxes);
}

function scrolled(wanted, furthest) {
  return Math.max(0, Math.min(Math.floor(wanted ?? 0), furthest));
}

/** Returns a component's id and focus, from the mark that `useFocus` leaves among its hooks. */
function focusOf(fiber, activeId) {
  const id = hooksOf(fiber).find((hook) => hook?.[0]?.[FOCUS_OWNER])?.[0][FOCUS_OWNER];
  const props = fiber.memoizedProps;
  return id ? { id: props.id, focused: props.focused ?? id === activeId } : null;
}

module.exports = { TextjsView };
