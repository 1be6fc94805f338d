// Shows the log entries in the Logs tab.

import { byId, element } from "./dom.js";
import { Chunks } from "./list.js";
import { timestamp } from "./numbers.js";
import { isOpen, openTab } from "./tabs.js";

/** Turns the log entries that frame_table.py stores into objects. */
export const logsOf = (stored) =>
  stored.map(([position, at, level, source, message]) => ({
    position,
    at,
    level,
    source,
    message,
  }));

export class LogPanel {
  #box = byId("logs");
  #entries = [];
  #choose;
  #chunks;
  #position;

  /** `choose` is told the position of the step of an entry that is clicked. */
  constructor(choose) {
    this.#choose = choose;
    this.#box.addEventListener("open", () => this.#revealCurrent());
  }

  show(entries) {
    const draw = (some) => some.map((entry) => this.#entryNode(entry));
    const text = (some) => some.map(({ message }) => message).join("\n");
    this.#chunks?.close();
    this.#chunks = new Chunks(this.#box, entries, draw, text);
    this.#entries = entries;
    this.#position = undefined;
    this.#box.replaceChildren(...this.#chunks.nodes);
    byId("logs-tab").textContent = entries.length ? `Logs (${entries.length})` : "Logs";
  }

  /** Highlights the entries of the step at this position, and scrolls to them. */
  follow(position) {
    if (position === this.#position) return;
    this.#setCurrent(position);
    if (isOpen("logs")) this.#revealCurrent();
  }

  /** Shows the matches in one entry. */
  showMatch(index, search) {
    openTab("logs");
    const message = this.#chunks.nodeAt(index).lastChild;
    message.replaceChildren(...search.highlight(this.#entries[index].message));
    message.querySelector("mark").scrollIntoView({ block: "center" });
  }

  clearMatches() {
    for (const mark of this.#box.querySelectorAll("mark")) mark.replaceWith(mark.textContent);
  }

  #setCurrent(position) {
    this.#position = position;
    for (const node of this.#box.querySelectorAll(".log")) {
      node.classList.toggle("current", Number(node.dataset.position) === position);
    }
  }

  #revealCurrent() {
    const first = this.#entries.findIndex(({ position }) => position >= this.#position);
    this.#chunks
      .nodeAt(first < 0 ? this.#entries.length - 1 : first)
      ?.scrollIntoView({ block: "nearest" });
  }

  #entryNode({ position, at, level, source, message }) {
    const goToStep = () => {
      this.#setCurrent(position); // This is first, or the list would scroll under the pointer.
      this.#choose(position);
    };
    const node = element(
      "div",
      position === this.#position ? "log current" : "log",
      Object.assign(element("button", "", timestamp(at)), { title: "Go to this step" }),
      element("span", "level", level),
      Object.assign(element("span", "source", source), { title: source }),
      element("div", "message", message),
    );
    Object.assign(node.dataset, { position, level });
    node.onclick = ({ target }) => {
      if (target.matches("button") || getSelection().isCollapsed) goToStep();
    };
    return node;
  }
}
