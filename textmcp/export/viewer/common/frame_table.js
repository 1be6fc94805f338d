// Reads the frames that frame_table.py stores. Equal rows have equal ids, and 0 is the empty row.

import { byId } from "./dom.js";

export const DATA = JSON.parse(byId("data").textContent);

const INKS = DATA.inks.map(([fg, bg, bold, italic, underline, strike]) => ({
  fg,
  bg,
  bold,
  italic,
  underline,
  strike,
}));
export const PLAIN = INKS[0];

const FRAMES = [];
for (const [cols, rows, cursor, title] of DATA.frames) {
  const before = FRAMES.at(-1)?.rows ?? [];
  for (let y = 0; y < rows.length; y++) rows[y] += before[y] ?? 0;
  FRAMES.push({ cols, rows, cursor, title });
}

export const frameAt = (id) => FRAMES[id] ?? null;

export const shapeOf = (text) => (Object.hasOwn(DATA.shapes, text) ? DATA.shapes[text] : null);

/** Tells whether the row's line runs on into the next row. */
export const isWrapped = (rowId) => DATA.rows[rowId][2];

export function rowText(rowId) {
  const [cells] = DATA.rows[rowId];
  return typeof cells === "string" ? cells : cells.join("");
}

/** Returns a row's cells up to the end of its text. A wide character's right half is empty. */
export const cellsOf = (rowId) => [...DATA.rows[rowId][0]];

/** Tells whether one of a row's cells holds a letter or a digit, and not a space or a border. */
export const isLetterAt = (cells, x) =>
  /[\p{L}\p{N}]/u.test(cells[x] === "" ? cells[x - 1] : (cells[x] ?? ""));

/** Returns the stretches of a row that are not plain, each as {start, end, ink}. */
export const runsOf = (rowId) =>
  DATA.colourings[DATA.rows[rowId][1]].map(([start, end, ink]) => ({ start, end, ink: INKS[ink] }));

/** Returns the colours and attributes of each cell of a row. A plain cell has none. */
export function inksOf(rowId) {
  const inks = [];
  for (const { start, end, ink } of runsOf(rowId)) {
    for (let x = start; x < end; x++) inks[x] = ink;
  }
  return inks;
}

// Cells of these characters never join their neighbours, and most rows have no others.
const SOLITARY = /^[ -\u02ff\u2500-\u259f]*$/;
let graphemes;

/**
 * Returns what a reader takes as the row's characters, each as {x, width, text, ink}. Where the
 * terminal gave the parts of a flag or an emoji cells of their own, the whole takes all of those.
 * Spaces are added up to `cols`.
 */
export function glyphsOf(rowId, cols = 0) {
  const [text, inks, glyphs] = [rowText(rowId), inksOf(rowId), []];
  const starts = SOLITARY.test(text) ? null : graphemeStarts(text);
  let offset = 0;
  const cells = cellsOf(rowId);
  while (cells.length < cols) cells.push(" ");
  cells.forEach((cell, x) => {
    const last = glyphs.at(-1);
    if (last && (!cell || (offset < text.length && starts?.has(offset) === false))) {
      last.text += cell;
      last.width++;
    } else {
      glyphs.push({ x, width: 1, text: cell, ink: inks[x] ?? PLAIN });
    }
    offset += cell.length;
  });
  return glyphs;
}

function graphemeStarts(text) {
  graphemes ??= new Intl.Segmenter();
  return new Set(Array.from(graphemes.segment(text), ({ index }) => index));
}

/** Joins wrapped rows into lines, each as {y, height, text}. */
export function linesOf(rows) {
  const lines = [];
  rows.forEach((id, y) => {
    if (!y || !isWrapped(rows[y - 1])) lines.push({ y, height: 0, text: "" });
    lines.at(-1).height++;
    lines.at(-1).text += rowText(id);
  });
  return lines;
}

/** Returns the text of rows for copying, with a line break after each that does not wrap. */
export const textOf = (rows) =>
  rows.map((id) => rowText(id) + (isWrapped(id) ? "" : "\n")).join("");

/** Joins cells, each [x, y], into spans {x, y, width}, across gaps of up to `gap` cells. */
export function spansOf(cells, gap = 0) {
  const spans = [];
  for (const [x, y] of cells.toSorted((a, b) => a[1] - b[1] || a[0] - b[0])) {
    const last = spans.at(-1);
    if (last?.y === y && x <= last.x + last.width + gap) last.width = x + 1 - last.x;
    else spans.push({ x, y, width: 1 });
  }
  return spans;
}
