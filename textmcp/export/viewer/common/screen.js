// Shows a frame in a pane, with a caption, marks on its cells, and the rows that scrolled off.

import { clamp, element, styled } from "./dom.js";
import { cellsOf, PLAIN, rowText, textOf } from "./frame_table.js";
import { drawGrid } from "./grid.js";
import { Chunks } from "./list.js";
import { Viewport } from "./viewport.js";

const CELL = { full: 9, largest: 11 }; // These are widths in CSS pixels.
const MARGIN = 20; // The content's border and the pane's padding take this many pixels.
const SCROLLBAR = 16;
const MAX_CANVAS_SIDE = 8192;

export class Screen {
  #label = element("b", "label");
  #title = element("span", "title");
  #note = element("span", "note");
  #place = element("span", "place");
  #above = element("div", "above");
  #frame = element("div", "frame");
  #content = element("div", "content", this.#above, this.#frame);
  #pane = element("div", "pane", this.#content);
  viewport = new Viewport(this.#pane, this.#frame);
  #view = {};
  #chunks;
  #cell;

  /** `controls` are nodes for the caption. */
  constructor(...controls) {
    const parts = [this.#label, this.#title, this.#note, this.#place, ...controls];
    this.node = element("figure", "screen", element("figcaption", "", ...parts), this.#pane);
    Object.assign(this.#pane, { tabIndex: 0, role: "group", ariaLabel: "Screen" });
    styled(this.#content, { fg: PLAIN.fg, bg: PLAIN.bg });
    this.#frame.onpointermove = (event) => this.#showPlace(event);
    this.#frame.onpointerleave = () => this.#showPlace(null);
    this.#pane.oncopy = copyAsWritten;
    new ResizeObserver(() => this.#refit()).observe(this.#pane, { box: "border-box" });
  }

  /**
   * Shows {frame, fit, label, note, above, marks}. `above` is rows of scrollback, and `marks` maps
   * a class name to the spans that get it. The rows above have negative y. A `fit` of "width" lets
   * the height scroll, and `whole` is the frame of which `frame` is the top left. `size` is
   * {cols, rows} to fit, if more than the frame's.
   */
  show(view) {
    this.viewport.noticeScroll();
    this.#view = { above: [], marks: {}, ...view };
    this.#label.textContent = view.label ?? "";
    this.#title.textContent = view.frame?.title ?? "";
    this.#note.textContent = view.note ?? "";
    this.#content.hidden = !view.frame;
    this.#showPlace(null);
    if (view.frame) this.#draw();
    this.#restorePlace();
  }

  /** Returns all the text that is shown, for copying. */
  get text() {
    const { above, frame } = this.#view;
    return frame ? textOf([...above, ...frame.rows]).trimEnd() : "";
  }

  /** Shows that there is more above, and lets the keys scroll there. */
  scrollUp() {
    this.#pane.scrollBy(0, -this.#pane.clientHeight / 2);
    this.#pane.focus();
  }

  #draw() {
    const { frame, above, marks } = this.#view;
    const cols = this.#columns();
    const cell = this.#cellWidth(cols);
    this.#cell = cell;
    styled(this.#content, { cell: `${cell / devicePixelRatio}px`, cols });
    this.#chunks?.close();
    this.#chunks = new Chunks(this.#pane, above, (rows) => [drawGrid(rows, cols, cell)], textOf);
    this.#above.replaceChildren(...this.#chunks.nodes);
    const cursor = cursorOf(frame);
    const overlay = element("div", "marks");
    for (const [kind, spans] of Object.entries({ cursor, ...marks })) {
      for (const span of spans) overlay.append(styled(element("div", kind), span));
    }
    this.#frame.replaceChildren(drawGrid(frame.rows, frame.cols, cell), overlay);
  }

  #restorePlace() {
    this.viewport.restore(this.#view.frame, this.#cell / devicePixelRatio);
  }

  /** Draws again only if the cells change size, since drawing would end a selection. */
  #refit() {
    this.viewport.noticeScroll();
    if (this.#view.frame && this.#cellWidth(this.#columns()) !== this.#cell) this.#draw();
    this.#restorePlace();
  }

  /** Returns the width to draw, as rows from before a resize may be wider than the frame. */
  #columns() {
    const { frame, above } = this.#view;
    const widen = (cols, id) =>
      rowText(id).length * 2 > cols ? Math.max(cols, cellsOf(id).length) : cols;
    return above.reduce(widen, frame.cols);
  }

  /** Returns a cell's width in device pixels. Unless it is tiny, its height is whole. */
  #cellWidth(cols) {
    const { frame, above, fit, size = { cols, rows: frame.rows.length } } = this.#view;
    const room = this.#pane.getBoundingClientRect();
    const fitting = Math.min(
      (room.width - MARGIN - (above.length ? SCROLLBAR : 0)) / size.cols,
      fit === "width" ? Infinity : (room.height - MARGIN) / size.rows / 2,
    );
    const wanted = (fit ? clamp(fitting, 0.1, CELL.largest) : CELL.full) * devicePixelRatio;
    const width = Math.min(wanted, MAX_CANVAS_SIDE / Math.max(cols, 2 * frame.rows.length));
    return width < 3 ? width : Math.floor(2 * width) / 2;
  }

  #showPlace(event) {
    const { frame, whole = frame } = this.#view;
    let place = frame ? `${whole.cols}×${whole.rows.length}` : "";
    if (event) {
      const { left, top } = this.#frame.getBoundingClientRect();
      const cell = this.#cell / devicePixelRatio;
      const x = clamp(Math.floor((event.clientX - left) / cell), 0, frame.cols - 1);
      const y = clamp(Math.floor((event.clientY - top) / cell / 2), 0, frame.rows.length - 1);
      place = `${x},${y} of ${place}`;
    }
    this.#place.textContent = place;
  }
}

/** Returns a list with the cursor's span, or an empty one if the cursor is hidden. */
function cursorOf({ cursor, rows }) {
  if (!cursor) return [];
  const [x, y] = cursor;
  return [{ x, y, width: cellsOf(rows[y])[x + 1] === "" ? 2 : 1 }];
}

/** Copies the selection without the line breaks that a browser adds between chunks of rows. */
function copyAsWritten(event) {
  const selection = getSelection();
  const range = selection.rangeCount === 1 && selection.getRangeAt(0);
  if (!range || !event.currentTarget.contains(range.commonAncestorContainer)) return;
  event.clipboardData.setData("text/plain", range.toString());
  event.preventDefault();
}
