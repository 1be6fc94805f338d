// Shows lists of any length. They are cut into chunks, which are drawn when they come near the view
// and never taken apart. Until then a chunk holds its plain text. So a selection lasts while the
// list scrolls, and all of it is copied.

import { element, styled } from "./dom.js";

const CHUNK_ITEMS = 100;

export class Chunks {
  #observer;
  #undrawn = new Map();

  /** Cuts `items` into chunks. `draw(some, firstIndex)` gives nodes, and `text(some)` text. */
  constructor(scroller, items, draw, text) {
    this.#observer = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, target } of entries) if (isIntersecting) this.#draw(target);
      },
      { root: scroller, rootMargin: "100% 0px" },
    );
    this.nodes = [];
    for (let first = 0; first < items.length; first += CHUNK_ITEMS) {
      const some = items.slice(first, first + CHUNK_ITEMS);
      const chunk = styled(element("div", "chunk", text?.(some)), { items: some.length });
      this.#undrawn.set(chunk, () => draw(some, first));
      this.#observer.observe(chunk);
      this.nodes.push(chunk);
    }
  }

  /** Returns the node of an item, provided that `draw` makes one for each. */
  nodeAt(index) {
    const chunk = this.nodes[Math.floor(index / CHUNK_ITEMS)];
    this.#draw(chunk);
    return chunk?.children[index % CHUNK_ITEMS];
  }

  close() {
    this.#observer.disconnect();
  }

  #draw(chunk) {
    if (!this.#undrawn.has(chunk)) return;
    chunk.replaceChildren(...this.#undrawn.get(chunk)());
    chunk.classList.add("drawn");
    this.#undrawn.delete(chunk);
    this.#observer.unobserve(chunk);
  }
}

/** Shows a list of items, of which one is selected. */
export class Listbox {
  #box;
  #chunks;
  #selected;

  constructor(box) {
    this.#box = box;
  }

  /** Shows `items`, each as the node that `row` makes. A click calls `choose` with its index. */
  show(items, row, choose) {
    const option = (item, index) =>
      Object.assign(row(item, index), { role: "option", onclick: () => choose(index) });
    const draw = (some, first) => some.map((item, offset) => option(item, first + offset));
    this.#chunks?.close();
    this.#chunks = new Chunks(this.#box, items, draw);
    this.#box.replaceChildren(...this.#chunks.nodes);
  }

  /** Selects an item, and scrolls as little as shows it. */
  select(index) {
    this.#selected?.setAttribute("aria-selected", false);
    this.#selected = this.#chunks.nodeAt(index);
    this.#selected?.setAttribute("aria-selected", true);
    this.#box.ariaActiveDescendantElement = this.#selected ?? null;
    this.reveal();
  }

  reveal() {
    this.#selected?.scrollIntoView({ block: "nearest" });
  }
}
