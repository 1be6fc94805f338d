// Paints what lies under a grid's text: backgrounds, lines and shapes. Every cell's edges are on
// device pixels, so that neighbours meet.

import { element } from "./dom.js";
import { cellsOf, inksOf, PLAIN, runsOf, shapeOf } from "./frame_table.js";

/** Paints rows on a new canvas. A cell is `cell` device pixels wide, and twice as high. */
export function paintRows(rows, cols, cell) {
  const edge = (x) => Math.round(x * cell);
  const height = Math.ceil(2 * cell);
  const stroke = Math.max(1, Math.round(cell / 9));
  const canvas = Object.assign(element("canvas"), {
    width: edge(cols),
    height: rows.length * height,
  });
  const context = canvas.getContext("2d");
  rows.forEach((rowId, y) => {
    context.setTransform(1, 0, 0, 1, 0, y * height);
    for (const { start, end, ink } of runsOf(rowId)) {
      const [left, length] = [edge(start), edge(end) - edge(start)];
      context.fillStyle = ink.bg;
      context.fillRect(left, 0, length, height);
      context.fillStyle = ink.fg;
      if (ink.underline) context.fillRect(left, height - 2 * stroke, length, stroke);
      if (ink.strike) context.fillRect(left, Math.round(cell), length, stroke);
    }
    const inks = inksOf(rowId);
    cellsOf(rowId).forEach((text, x) => {
      const shape = shapeOf(text);
      if (!shape) return;
      context.setTransform(1, 0, 0, 1, edge(x), y * height);
      context.fillStyle = (inks[x] ?? PLAIN).fg;
      paintShape(context, shape, edge(x + 1) - edge(x), height, stroke);
    });
  });
  return canvas;
}

/** Fills the polygons of one cell, placed as Shape.outlines in render/shapes.py places them. */
function paintShape(context, [polygons, opacity], width, height, stroke) {
  const pixel = ([fraction, strokes], size) => Math.round(fraction * size) + strokes * stroke;
  context.globalAlpha = opacity;
  for (const polygon of polygons) {
    context.beginPath();
    for (const [x, y] of polygon) context.lineTo(pixel(x, width), pixel(y, height));
    context.fill();
  }
  context.globalAlpha = 1;
}
