// Making elements. A child that is a string becomes a text node, never markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const isPressed = (id) => byId(id).ariaPressed === "true";

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_500) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function clock(ms) {
  const seconds = (Math.floor(ms % 60_000) / 1000).toFixed(3);
  return `${Math.floor(ms / 60_000)}:${seconds.padStart(6, "0")}`;
}
