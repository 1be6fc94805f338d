// Finds literal text, without regard to case and across soft wraps.

import { element } from "./dom.js";
import { cellsOf, DATA, isWrapped, linesOf, rowText, spansOf } from "./frame_table.js";

export class Search {
  #pattern;
  #rowMayMatch = Array(DATA.rows.length);

  constructor(text) {
    const literal = text.normalize("NFC").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    this.#pattern = new RegExp(`(${literal})`, "giu");
  }

  /** Returns the offset of the first match, or -1. */
  offsetIn(text) {
    return text.search(this.#pattern);
  }

  isIn(text) {
    return this.offsetIn(text) >= 0;
  }

  linesIn(rows) {
    // Frames share most of their rows, and most rows hold no match.
    if (!rows.some((id) => this.#mayMatch(id))) return [];
    return linesOf(rows).filter((line) => this.isIn(line.text));
  }

  #mayMatch(rowId) {
    this.#rowMayMatch[rowId] ??= isWrapped(rowId) || this.isIn(rowText(rowId));
    return this.#rowMayMatch[rowId];
  }

  /** Returns the matches on `rows`, as spans of cells. */
  spansIn(rows) {
    const cells = this.linesIn(rows).flatMap(({ y: top, height, text }) => {
      const places = []; // For each offset into the text, this has the cells of its character.
      let [offset, place] = [0, []];
      for (let y = top; y < top + height; y++) {
        cellsOf(rows[y]).forEach((cell, x) => {
          if (cell) place = places[offset] = [];
          place.push([x, y]);
          offset += cell.length;
        });
      }
      return [...text.matchAll(this.#pattern)].flatMap(({ 0: found, index }) =>
        places.slice(index, index + found.length).flat(),
      );
    });
    return spansOf(cells);
  }

  /** Returns `text` as children for an element, with each match in a <mark>. */
  highlight(text) {
    const parts = text.split(this.#pattern);
    return parts.map((part, index) => (index % 2 ? element("mark", "", part) : part));
  }
}
