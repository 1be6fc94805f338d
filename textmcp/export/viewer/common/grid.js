// Draws rows on an exact grid, as text that can be selected above a canvas.

import { paintRows } from "./canvas.js";
import { element, styled } from "./dom.js";
import { glyphsOf, isWrapped, shapeOf } from "./frame_table.js";

const ASCII = /^[ -~]$/;

/** Returns the node that shows these rows. `cell` is a cell's width in device pixels. */
export function drawGrid(rows, cols, cell) {
  // Rows wrap by their width, so the only line breaks in the text are those that the app wrote.
  const lines = rows.flatMap((id) => [drawRow(id), !isWrapped(id) && "\n"]);
  const grid = element(
    "div",
    "grid",
    paintRows(rows, cols, cell),
    element("div", "text", ...lines),
  );
  return styled(grid, { cols, rows: rows.length });
}

function drawRow(rowId) {
  const stretches = [];
  for (const glyph of glyphsOf(rowId)) {
    const [last, kind] = [stretches.at(-1), kindOf(glyph.text)];
    // Other fonts have other widths, so each of their glyphs is held in its own cells.
    if (kind !== "glyph" && kind === last?.kind && glyph.ink === last.ink) {
      last.text += glyph.text;
      last.width += glyph.width;
    } else {
      stretches.push({ ...glyph, kind });
    }
  }
  return element("span", "row", ...stretches.map(drawStretch));
}

function kindOf(text) {
  if (ASCII.test(text)) return "ascii";
  return shapeOf(text) ? "shape" : "glyph";
}

function drawStretch({ kind, text, width, ink }) {
  const node = styled(element("span", kind, text), { width, fg: ink.fg });
  node.classList.toggle("bold", ink.bold);
  node.classList.toggle("italic", ink.italic);
  if (kind === "glyph") styled(node, { scale: Math.min(1, width / naturalWidth(text)) });
  return node;
}

let ruler;

/** Returns how many cells wide the font draws a glyph, which may be more than it was given. */
function naturalWidth(text) {
  if (!ruler) {
    ruler = element("canvas").getContext("2d");
    // At this size the font's own letters are 100 pixels wide: see screen.css.
    ruler.font = `166px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;
  }
  return ruler.measureText(text).width / 100;
}
