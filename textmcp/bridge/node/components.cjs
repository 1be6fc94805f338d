// Describes a React app's components as nodes of the bridge protocol, from React's fibers.
//
// No prop is ever reported, only what is drawn. So the value of a password field can't be.
"use strict";

const MAX_TEXT = 200;
const NOWHERE = [0, 0, 0, 0];
// These are React's tags for functions, classes, forwardRef, and memo of a plain function.
const COMPONENT_TAGS = new Set([0, 1, 11, 15]);
const HOST_TAG = 5;

/** Returns the root node of an app's components. `view` holds what its framework knows:
 * - `boxes`: a Map from each element that is laid out to its `{type, extent, clip, details()}`.
 *   The details are a node's `text`, `state`, `bordered`, `floats` and `scrolled`.
 * - `isPlumbing(name)`: whether a component is left out
 * - `focusOf(fiber, name)`: `{id, focused}` for one that can have the focus */
function describeTree(type, fiberRoot, view, screen) {
  return { type, bounds: screen, children: childrenOf(fiberRoot.current, view, null) };
}

/** Returns the nodes below a fiber. `line` is the box of the text that they are in, if any. */
function childrenOf(parent, view, line) {
  const nodes = [];
  for (let fiber = parent.child; fiber; fiber = fiber.sibling) {
    const describe = fiber.tag === HOST_TAG ? describeElement : describeComponent;
    for (const node of describe(fiber, view, line)) nodes.push(node);
  }
  return nodes;
}

function describeElement(fiber, view, line) {
  const box = view.boxes.get(fiber.stateNode);
  if (!box) return line ? childrenOf(fiber, view, line) : [];
  const place = placed(box.extent, intersection(box.extent, box.clip));
  const children = childrenOf(fiber, view, box.type === "Text" ? place : null);
  return [{ type: box.type, builtin: true, ...place, details: box.details, children }];
}

function describeComponent(fiber, view, line) {
  const children = childrenOf(fiber, view, line);
  if (!COMPONENT_TAGS.has(fiber.tag)) return children;
  const name = nameOf(fiber);
  const focus = view.focusOf(fiber, name);
  const isShown = line ? focus : children.length > 0;
  if (!isShown || (!focus && (!name || view.isPlumbing(name)))) return children;

  // A component and the one element that it draws are one thing.
  const isElement = children.length === 1 && children[0].builtin;
  const { builtin: _, ...node } = isElement
    ? children[0]
    : { ...(line ?? enclosing(children)), children };
  const secret = focus && isPasswordField(name, fiber.memoizedProps);
  return [
    { ...node, type: name || "Anonymous", ...(focus && { focusable: true, ...focus, secret }) },
  ];
}

function nameOf({ type, elementType }) {
  const name = elementType?.displayName ?? type.displayName ?? (type.render ?? type).name;
  return typeof name === "string" ? name : "";
}

function isPasswordField(name, props) {
  return (
    /^Password$|Password(Input|Field|Prompt)$/.test(name) ||
    Boolean(props?.mask) ||
    props?.type === "password"
  );
}

/** Returns the innermost focused node, since a field may be wrapped in what gives it the focus. */
function focusIn(node) {
  const inner = node.children.map(focusIn).find(Boolean);
  if (!node.focused) return inner;
  const { type, id, bounds } = inner && !node.id ? inner : node;
  return { type, id, bounds, secret: node.secret || inner?.secret || undefined };
}

/** Returns a tree with each node's details, which cost too much to read for every `state`. */
function detailed({ details, secret, children, ...node }) {
  const given = Object.entries(details?.() ?? {}).filter(([, value]) => value);
  // An empty field without a cursor has no size, which is not to be out of reach.
  const [, , width, height] = node.extent ?? node.bounds;
  if (width * height === 0 && given.length === 0 && children.length === 0) node.focusable = false;
  if (secret) return { ...node, state: { password: true }, children: [] };
  const full = { ...node, ...Object.fromEntries(given), children: children.map(detailed) };
  return { ...full, state: { ...full.state, text: full.text && shortened(full.text) } };
}

function shortened(text) {
  const characters = [...text];
  return characters.length > MAX_TEXT ? `${characters.slice(0, MAX_TEXT).join("")}…` : text;
}

function placed(extent, bounds) {
  return extent.every((value, index) => value === bounds[index]) ? { bounds } : { bounds, extent };
}

function enclosing(nodes) {
  const bounds = nodes.map((node) => node.bounds).filter((each) => each !== NOWHERE);
  const extent = nodes.map((node) => node.extent ?? node.bounds).reduce(union);
  return placed(extent, bounds.length > 0 ? bounds.reduce(union) : NOWHERE);
}

function union([x, y, width, height], [x2, y2, width2, height2]) {
  const [left, top] = [Math.min(x, x2), Math.min(y, y2)];
  const [right, bottom] = [Math.max(x + width, x2 + width2), Math.max(y + height, y2 + height2)];
  return [left, top, right - left, bottom - top];
}

function intersection([x, y, width, height], [x2, y2, width2, height2]) {
  const [left, top] = [Math.max(x, x2), Math.max(y, y2)];
  const [right, bottom] = [Math.min(x + width, x2 + width2), Math.min(y + height, y2 + height2)];
  return right > left && bottom > top ? [left, top, right - left, bottom - top] : NOWHERE;
}

/** Returns the state of each of a function component's hooks, in order. */
function hooksOf(fiber) {
  const states = [];
  for (let hook = fiber.memoizedState; hook && "queue" in hook; hook = hook.next) {
    states.push(hook.memoizedState);
  }
  return states;
}

/** Returns the value of the context of this name, among the providers that wrap the whole app. */
function provided(fiber, name) {
  const context = fiber.type?._context ?? fiber.type;
  if (context?.displayName === name) return fiber.memoizedProps.value;
  return fiber.child && provided(fiber.child, name);
}

module.exports = { describeTree, detailed, focusIn, hooksOf, intersection, provided };
