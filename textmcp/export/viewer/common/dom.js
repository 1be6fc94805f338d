// Makes elements. A child that is a string becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

/** Makes an element, leaving out the children that are empty, false or missing. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { onclick });
}

/** Sets custom properties, from which the style sheets work out sizes and places. */
export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    node.style.setProperty(`--${name}`, value);
  }
  return node;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
