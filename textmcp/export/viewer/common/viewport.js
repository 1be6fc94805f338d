// Decides which part of a screen is in sight, when its pane is too small for all of it. The view
// follows what the page aims it at, until the reader scrolls. From then on it holds their place.
// Places are in cells from the frame's top left, so they outlast a new scale or scrollback.

import { cellsOf, isLetterAt, spansOf } from "./frame_table.js";

const PHRASE_GAP = 2;

export class Viewport {
  #pane;
  #frameNode;
  #frame;
  #cell;
  #targets = [];
  #place = { x: 0, y: 0 };
  #isHeld = false;
  #lastScroll; // Any other position of the pane is the reader's doing.
  #twin;

  constructor(pane, frameNode) {
    this.#pane = pane;
    this.#frameNode = frameNode;
    pane.addEventListener("scroll", () => this.noticeScroll());
  }

  /** Makes another view go wherever the reader scrolls this one. */
  lead(twin) {
    this.#twin = twin;
  }

  /** Holds the place that the reader has scrolled to, if they have. Call it before drawing. */
  noticeScroll() {
    if (!this.#lastScroll || !this.#pane.clientWidth) return;
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } =
      this.#pane;
    // A pane that grows is scrolled back by the browser.
    const left = Math.min(this.#lastScroll.left, scrollWidth - clientWidth);
    const top = Math.min(this.#lastScroll.top, scrollHeight - clientHeight);
    if (Math.abs(scrollLeft - left) <= 1 && Math.abs(scrollTop - top) <= 1) return;
    const place = this.#sight();
    this.#hold(place);
    this.#twin?.#hold(place);
  }

  /** Returns to the place, now that `frame` is drawn with cells that are `cell` CSS pixels wide. */
  restore(frame, cell) {
    this.#frame = frame;
    this.#cell = cell;
    this.#scroll();
  }

  /** Keeps the first of these spans in sight, or else some text, unless the reader has scrolled. */
  aimAt(spans) {
    this.#targets = spans;
    this.#scroll();
  }

  /** Does as `aimAt`, but also leaves the reader's place if it shows none of the spans. */
  goTo(spans) {
    this.#isHeld &&= spans.length ? this.#showsAny(spans) : this.#showsText();
    this.aimAt(spans);
  }

  #hold(place) {
    this.#place = place;
    this.#isHeld = true;
    this.#scroll();
  }

  #scroll() {
    const pane = this.#pane;
    this.#lastScroll = null;
    if (!this.#frame || !pane.clientWidth) return;
    this.#moveTo(this.#place);
    if (!this.#isHeld) {
      const isWhole =
        pane.scrollWidth <= pane.clientWidth && pane.scrollHeight <= pane.clientHeight;
      if (!isWhole) this.#revealTarget();
      this.#place = this.#sight();
    }
    this.#lastScroll = { left: pane.scrollLeft, top: pane.scrollTop };
  }

  #revealTarget() {
    if (this.#targets.length) return this.#reveal(this.#targets[0]);
    const [x, y] = this.#frame.cursor ?? [0, 0];
    if (this.#frame.cursor) this.#reveal({ x, y, width: 1 });
    if (this.#showsText()) return;
    const distance = (span) => Math.hypot(span.x - x, 2 * (span.y - y));
    const [nearest] = this.#textSpans(PHRASE_GAP).sort((a, b) => distance(a) - distance(b));
    if (nearest) this.#reveal(nearest);
  }

  /** Centres a span in each direction in which it is out of sight. */
  #reveal(span) {
    const sight = this.#sight();
    const { across, down, width } = coverage(sight, span);
    this.#moveTo({
      x: across ? sight.x : span.x - (sight.width - width) / 2,
      y: down ? sight.y : span.y - (sight.height - 1) / 2,
    });
  }

  #showsAny(spans) {
    const sight = this.#sight();
    return spans.map((span) => coverage(sight, span)).some(({ across, down }) => across && down);
  }

  #showsText() {
    return Boolean(this.#frame) && this.#showsAny(this.#textSpans(0));
  }

  #textSpans(gap) {
    const letters = this.#frame.rows.flatMap((id, y) =>
      cellsOf(id).flatMap((_, x, cells) => (isLetterAt(cells, x) ? [[x, y]] : [])),
    );
    return spansOf(letters, gap);
  }

  /** Returns the cells that are in sight, as {x, y, width, height}. */
  #sight() {
    const [pane, frame] = [this.#pane, this.#frameNode].map((node) => node.getBoundingClientRect());
    return {
      x: (pane.left - frame.left) / this.#cell,
      y: (pane.top - frame.top) / this.#cell / 2,
      width: this.#pane.clientWidth / this.#cell,
      height: this.#pane.clientHeight / this.#cell / 2,
    };
  }

  #moveTo({ x, y }) {
    const sight = this.#sight();
    const [left, top] = [x - sight.x, 2 * (y - sight.y)].map((by) => Math.round(by * this.#cell));
    if (left || top) this.#pane.scrollBy(left, top); // Even a move by nothing would stop a fling.
  }
}

/** Tells in which directions a span is within `sight`. Of a long span, only its start must be. */
function coverage(sight, span) {
  const width = Math.min(span.width, 0.8 * sight.width);
  return {
    width,
    across: span.x >= sight.x && span.x + width <= sight.x + sight.width,
    down: span.y >= sight.y && span.y + 1 <= sight.y + sight.height,
  };
}
