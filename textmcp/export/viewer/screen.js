// One frame on an exact grid. Every cell's edges lie on device pixels, so that lines meet.
// Backgrounds and shapes are painted on a canvas; the text above it can be selected.

const CELL = { smallest: 5, full: 9, largest: 11 }; // widths in CSS pixels; the height is twice that
const MARGIN = 24; // around the grid: its border and the pane's padding
const MAX_CANVAS_SIDE = 8192;
const ASCII = /^[ -~]*$/;

class Screen {
  #label = element("b");
  #title = element("span", "title");
  #note = element("span", "note");
  #canvas = element("canvas");
  #text = element("div", "text");
  #marks = element("div", "marks");
  #grid = element("div", "grid", this.#canvas, this.#text, this.#marks);
  #pane = element("div", "pane", this.#grid);
  #caption = element("figcaption", "", this.#label, this.#title, this.#note);
  #place = element("span", "place");
  node = element("figure", "screen", this.#caption, this.#pane);

  constructor(label) {
    this.#label.append(label);
    this.#caption.append(this.#place);
    this.#grid.onpointermove = (event) => this.#showPlace(event);
    this.#grid.onpointerleave = () => this.#showPlace(null);
  }

  /** `marks` maps a class name to the cells that get it. */
  show(frame, note, marks) {
    this.frame = frame;
    this.#grid.hidden = !frame;
    this.#title.textContent = frame?.title ?? "";
    this.#note.textContent = note;
    this.#showPlace(null);
    if (!frame) return;
    const width = this.#cellWidth(frame);
    this.#layOut(frame, width / devicePixelRatio);
    paint(this.#canvas, frame, width);
    this.#text.replaceChildren(...frame.rows.map(rowElement));
    const [x, y, cursorWidth] = frame.cursor ?? [];
    this.#marks.replaceChildren(
      ...(frame.cursor ? [mark("cursor", { x, y, width: cursorWidth })] : []),
    );
    for (const [kind, cells] of Object.entries(marks)) {
      for (const span of spansOf(cells)) this.#marks.append(mark(kind, span));
    }
    this.#marks
      .querySelector(".match, .different")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  scrollWith(other) {
    this.#pane.addEventListener("scroll", () =>
      other.#pane.scrollTo(this.#pane.scrollLeft, this.#pane.scrollTop),
    );
  }

  /** In device pixels: a multiple of a half, so that the height is whole. */
  #cellWidth({ cols, rows }) {
    const { offsetWidth, offsetHeight } = this.#pane;
    const fitting = Math.min(
      (offsetWidth - MARGIN) / cols,
      (offsetHeight - MARGIN) / rows.length / 2,
    );
    const width = isPressed("fit") ? clamp(fitting, CELL.smallest, CELL.largest) : CELL.full;
    const limit = MAX_CANVAS_SIDE / Math.max(cols, 2 * rows.length);
    return Math.floor(2 * Math.min(width * devicePixelRatio, limit)) / 2;
  }

  #layOut({ cols, rows }, cell) {
    const properties = {
      cell: `${cell}px`,
      cols,
      rows: rows.length,
      fg: INKS[0].fg,
      bg: INKS[0].bg,
    };
    for (const [name, value] of Object.entries(properties))
      this.#grid.style.setProperty(`--${name}`, value);
  }

  #showPlace(event) {
    if (!this.frame) return this.#place.replaceChildren();
    const [cols, rows] = [this.frame.cols, this.frame.rows.length];
    let place = "";
    if (event) {
      const box = this.#canvas.getBoundingClientRect();
      const x = clamp(Math.floor(((event.clientX - box.left) / box.width) * cols), 0, cols - 1);
      const y = clamp(Math.floor(((event.clientY - box.top) / box.height) * rows), 0, rows - 1);
      place = `${x},${y} of `;
    }
    this.#place.textContent = `${place}${cols}×${rows}`;
  }
}

function paint(canvas, frame, width) {
  const height = 2 * width;
  const stroke = Math.max(1, Math.round(width / 9));
  const edge = (x) => Math.round(x * width);
  [canvas.width, canvas.height] = [edge(frame.cols), frame.rows.length * height];
  const context = canvas.getContext("2d");
  frame.rows.forEach((rowId, y) => {
    for (const { x, glyphs, width: cells, ink } of stretchesOf(rowId)) {
      const [left, top, length] = [edge(x), y * height, edge(x + cells) - edge(x)];
      context.fillStyle = ink.bg;
      context.fillRect(left, top, length, height);
      context.fillStyle = ink.fg;
      if (ink.underline) context.fillRect(left, top + height - 2 * stroke, length, stroke);
      if (ink.strike) context.fillRect(left, top + Math.round(width), length, stroke);
      if (!isShape(glyphs[0])) continue;
      glyphs.forEach((glyph, index) => {
        context.setTransform(1, 0, 0, 1, edge(x + index), top);
        paintShape(
          context,
          DATA.shapes[glyph],
          edge(x + index + 1) - edge(x + index),
          height,
          stroke,
        );
      });
      context.resetTransform();
    }
  });
}

const isShape = (glyph) => Object.hasOwn(DATA.shapes, glyph);

/** The counterpart of Shape.outlines in render/shapes.py. */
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

function rowElement(rowId) {
  const row = element("div", "row");
  for (const { glyphs, pitch, width, ink } of stretchesOf(rowId)) {
    const text = glyphs.join("");
    if (isShape(glyphs[0])) row.append(cellsElement(text, width, ink, "shape"));
    else if (ASCII.test(text)) row.append(cellsElement(text, width, ink, "ascii"));
    // Other fonts have other widths, so each of these is held in its own cell.
    else row.append(...glyphs.map((glyph) => cellsElement(glyph, pitch, ink, "glyph")));
  }
  if (!row.firstChild) row.append(element("br"));
  return row;
}

function cellsElement(text, width, ink, kind) {
  const node = element("span", kind, text);
  node.classList.toggle("bold", ink.bold);
  node.classList.toggle("italic", ink.italic);
  node.style.setProperty("--width", width);
  node.style.setProperty("--fg", ink.fg);
  return node;
}

function mark(kind, span) {
  const node = element("div", kind);
  for (const [name, value] of Object.entries(span)) node.style.setProperty(`--${name}`, value);
  return node;
}
