// A list of any length, of which only the rows in view exist as elements.

const SPARE_ROWS = 8;

class VirtualList {
  #box;
  #rowHeight;
  #render;
  #items = [];
  #first = 0;
  #body = element("div", "body");

  /** `render` makes the row of an item, and `choose` is told of a click on it. */
  constructor(box, rowHeight, render, choose) {
    [this.#box, this.#rowHeight, this.#render] = [box, rowHeight, render];
    box.append(this.#body);
    box.style.setProperty("--row-height", `${rowHeight}px`);
    box.onscroll = () => this.#drawIfMoved();
    new ResizeObserver(() => this.draw()).observe(box);
    this.#body.onclick = (event) => {
      if (!getSelection().isCollapsed && box.contains(getSelection().anchorNode)) return;
      const index = Math.floor(
        (event.clientY - this.#body.getBoundingClientRect().top) / rowHeight,
      );
      if (index in this.#items) choose(this.#items[index]);
    };
  }

  set items(items) {
    this.#items = items;
    this.#body.style.height = `${items.length * this.#rowHeight}px`;
  }

  /** Scroll as little as brings these rows into view, and draw. */
  reveal(first, last = first) {
    const [top, bottom] = [first * this.#rowHeight, (last + 1) * this.#rowHeight];
    const { scrollTop, clientHeight } = this.#box;
    if (first >= 0) this.#box.scrollTop = Math.min(top, Math.max(scrollTop, bottom - clientHeight));
    this.draw();
  }

  draw() {
    const first = (this.#first = this.#firstToDraw());
    const length = Math.ceil(this.#box.clientHeight / this.#rowHeight) + 2 * SPARE_ROWS;
    this.#body.style.paddingTop = `${first * this.#rowHeight}px`;
    this.#body.replaceChildren(...this.#items.slice(first, first + length).map(this.#render));
  }

  #firstToDraw() {
    return Math.max(0, Math.floor(this.#box.scrollTop / this.#rowHeight) - SPARE_ROWS);
  }

  #drawIfMoved() {
    if (this.#firstToDraw() !== this.#first) this.draw();
  }
}
