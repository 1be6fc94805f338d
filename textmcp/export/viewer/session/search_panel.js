// Runs the search field, and the list of hits that takes the place of the steps.

import { byId, element } from "../common/dom.js";
import { Listbox } from "../common/list.js";
import { Search } from "../common/search.js";
import { hitsOf } from "./search_hits.js";
import { momentOf, SNAPSHOTS, STEPS } from "./timeline.js";

const CHARS_BEFORE_MATCH = 12;

export class SearchPanel {
  search = null;
  hits = [];
  #field = byId("search");
  #list = new Listbox(byId("hits"));
  #chosen; // It is undefined while the first hit is only shown as the text is typed.
  #page;
  #origin;
  #hasLeftOrigin;

  /**
   * `page` has `index()`, the present snapshot's; `refresh()`, for when the hits change; and
   * `visit(hit, {isJump, isTyped})`, to go to a hit or to any {index}.
   */
  constructor(page) {
    this.#page = page;
    this.#field.oninput = () => this.#preview();
  }

  /** Goes to the next or the previous hit, around the ends. It begins at the first or the last. */
  advance(way) {
    const { length } = this.hits;
    const from = this.#chosen ?? (way > 0 ? -1 : 0);
    if (length) this.#choose((from + way + length) % length, true);
  }

  /** Returns what names a hit in the address. */
  placeOf(hit) {
    return { find: this.#field.value, hit: this.hits.indexOf(hit) + 1 };
  }

  /** Goes to the hit that an address names, and tells whether there is such a hit. */
  follow({ find, hit = 1 }) {
    if (find !== this.#field.value) {
      this.#field.value = find;
      this.#find();
    }
    const exists = hit - 1 in this.hits;
    if (exists) this.#choose(hit - 1, false);
    return exists;
  }

  /** Ends the search, and returns to where it began. */
  cancel() {
    const origin = this.search && this.#origin;
    this.#field.value = "";
    this.#find();
    if (origin) this.#page.visit(origin, { isJump: true });
    if (origin || document.activeElement === this.#field) byId("steps").focus();
  }

  #find() {
    const text = this.#field.value;
    if (!this.search) {
      this.#origin = { index: this.#page.index() };
      this.#hasLeftOrigin = false;
    }
    this.#chosen = undefined;
    this.search = text ? new Search(text) : null;
    this.hits = text ? hitsOf(this.search) : [];
    byId("steps").hidden = Boolean(text);
    byId("hits").hidden = !text;
    byId("found").textContent = text && tally(this.hits);
    const choose = (chosen) => this.#choose(chosen, true);
    this.#list.show(this.hits, (hit) => hitRow(hit, this.search), choose);
    byId("hits").scrollTop = 0;
    this.#page.refresh();
  }

  #preview() {
    this.#find();
    if (!this.hits.length) return;
    // While the text is typed, only the move away from the origin is one for Back to retrace.
    this.#page.visit(this.hits[0], { isJump: !this.#hasLeftOrigin, isTyped: true });
    this.#hasLeftOrigin = true;
  }

  #choose(chosen, isJump) {
    this.#chosen = chosen;
    this.#list.select(chosen);
    this.#page.visit(this.hits[chosen], { isJump });
  }
}

/** Counts the hits of each kind, as in "screen 2 · log 1". */
function tally(hits) {
  const kinds = Object.entries(Object.groupBy(hits, (hit) => hit.kind));
  return kinds.map(([kind, some]) => `${kind} ${some.length}`).join(" · ") || "No matches";
}

function hitRow({ kind, index, text }, search) {
  const start = Math.max(search.offsetIn(text) - CHARS_BEFORE_MATCH, 0);
  const quote = (start ? "…" : "") + text.slice(start, start + 200).trimStart();
  const row = element(
    "div",
    "hit",
    element("span", "number", `${STEPS[SNAPSHOTS[index]?.position]?.number ?? ""}`),
    element("span", "summary", ...search.highlight(quote)),
    element("span", "badge", kind),
  );
  row.title = SNAPSHOTS[index] ? momentOf(SNAPSHOTS[index]) : "";
  return row;
}
