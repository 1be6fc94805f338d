// The frames, as viewer_data.py stores them: reading, comparing and searching.
// A span is {x, y, width}, in cells. Equal rows have equal ids, and 0 is the empty row.

const DATA = JSON.parse(byId("data").textContent);
const INKS = DATA.inks.map(([fg, bg, bold, italic, underline, strike]) => ({
  fg,
  bg,
  bold,
  italic,
  underline,
  strike,
}));

function frameAt(id) {
  if (id === undefined) return null;
  const [cols, rows, cursor, title] = DATA.frames[id];
  return { cols, rows, cursor, title };
}

function* stretchesOf(rowId) {
  let x = 0;
  for (const [stored, inkId, pitch] of DATA.rows[rowId][1]) {
    const glyphs = [...stored];
    yield { x, glyphs, pitch, width: glyphs.length * pitch, ink: INKS[inkId], inkId };
    x += glyphs.length * pitch;
  }
}

function* glyphsOf(rowId) {
  for (const { x, glyphs, pitch, inkId } of stretchesOf(rowId)) {
    for (const [index, text] of glyphs.entries())
      yield { x: x + index * pitch, text, pitch, inkId };
  }
}

const rowTexts = [];

function rowText(rowId) {
  return (rowTexts[rowId] ??= DATA.rows[rowId][1]
    .map(([glyphs]) => (typeof glyphs === "string" ? glyphs : glyphs.join("")))
    .join(""));
}

const frameText = (frame) =>
  frame.rows
    .map((id) => rowText(id).trimEnd())
    .join("\n")
    .trimEnd();

function spansOf(cells) {
  const spans = [];
  for (const [x, y] of cells.toSorted((a, b) => a[1] - b[1] || a[0] - b[0])) {
    const last = spans.at(-1);
    if (last?.y === y && last.x + last.width === x) last.width++;
    else spans.push({ x, y, width: 1 });
  }
  return spans;
}

/** What a person sees in each cell of a row. The colour of a bare space is not seen. */
function looksOf(rowId, cols) {
  const looks = Array(cols).fill(INKS[0].bg);
  for (const { x, text, pitch, inkId } of glyphsOf(rowId)) {
    const { bg, underline, strike } = INKS[inkId];
    looks.fill(text === " " && !underline && !strike ? bg : `${text} ${inkId}`, x, x + pitch);
  }
  return looks;
}

/** The number of rows that the text moved up by, if that explains more than staying in place. */
function scrollBetween(before, after) {
  const kept = (shift) => after.rows.filter((id, y) => id && id === before.rows[y + shift]).length;
  let best = { shift: 0, kept: Math.max(kept(0), 2) };
  for (let shift = 1 - after.rows.length; shift < before.rows.length; shift++) {
    if (kept(shift) > best.kept) best = { shift, kept: kept(shift) };
  }
  return best.shift;
}

/** The cells that differ. Rows that only scrolled do not count. */
function changesBetween(before, after) {
  const scrolled = scrollBetween(before, after);
  const cells = after.rows.flatMap((id, y) => {
    const sources = [before.rows[y] ?? 0, before.rows[y + scrolled] ?? 0];
    if (sources.includes(id)) return [];
    const old = looksOf(sources[1], after.cols);
    return looksOf(id, after.cols).flatMap((look, x) => (look === old[x] ? [] : [[x, y]]));
  });
  return { cells, scrolled };
}

/** Literal text, found without regard to case and across soft wraps. */
class Search {
  #pattern;
  #rowHits = [];

  constructor(text) {
    const literal = text.normalize("NFC").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    this.#pattern = new RegExp(literal, "giu");
  }

  isIn(text) {
    return text.search(this.#pattern) >= 0;
  }

  isOn(frame) {
    return linesOf(frame).some((line) => {
      const id = frame.rows[line[0]];
      if (line.length === 1) return (this.#rowHits[id] ??= this.isIn(rowText(id)));
      return this.isIn(line.map((y) => rowText(frame.rows[y]) + wrappedSpaces(frame, y)).join(""));
    });
  }

  cellsOn(frame) {
    return linesOf(frame).flatMap((line) => {
      let text = "";
      const cellsAt = []; // for each offset into the text
      for (const y of line) {
        for (const { x, text: glyph, pitch } of glyphsOf(frame.rows[y])) {
          cellsAt[text.length] =
            pitch === 1
              ? [[x, y]]
              : [
                  [x, y],
                  [x + 1, y],
                ];
          text += glyph;
        }
        text += wrappedSpaces(frame, y);
      }
      const matches = [...text.matchAll(this.#pattern)];
      return matches.flatMap(({ 0: found, index }) =>
        cellsAt.slice(index, index + found.length).flat(),
      );
    });
  }
}

const isWrapped = (rowId) => DATA.rows[rowId][0];

/** The rows of a frame, grouped into the lines that soft wraps make of them. */
function linesOf(frame) {
  const lines = [];
  frame.rows.forEach((_, y) =>
    y && isWrapped(frame.rows[y - 1]) ? lines.at(-1).push(y) : lines.push([y]),
  );
  return lines;
}

/** The spaces that a wrapped row ends in. A wide character that did not fit left a gap instead. */
function wrappedSpaces(frame, y) {
  if (!isWrapped(frame.rows[y])) return "";
  const last = [...stretchesOf(frame.rows[y])].at(-1);
  const missing = frame.cols - (last ? last.x + last.width : 0);
  const [below] = stretchesOf(frame.rows[y + 1] ?? 0);
  return missing === 1 && below?.pitch === 2 ? "" : " ".repeat(missing);
}
