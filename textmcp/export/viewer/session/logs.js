// The Logs tab.

import { byId, element } from "../shared/dom.js";
import { DATA } from "../shared/gallery.js";
import { Chunks } from "../shared/list.js";
import { isOpen, openTab } from "../shared/tabs.js";
import { timestamp } from "../shared/words.js";

export const LOGS = DATA.logs.map(([position, at, level, source, message]) => ({
  position,
  at,
  level,
  source,
  message,
}));

export class LogPanel {
  #box = byId("logs");
  #chunks;
  #position;

  /** `choose` is told the position of the step of an entry that is clicked. */
  constructor(choose) {
    const draw = (entry) => this.#entryNode(entry, choose);
    const text = (entries) => entries.map(({ message }) => message).join("\n");
    this.#chunks = new Chunks(this.#box, LOGS, (entries) => entries.map(draw), text);
    this.#box.append(...this.#chunks.nodes);
    this.#box.addEventListener("open", () => this.#revealCurrent());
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
    message.replaceChildren(...search.highlight(LOGS[index].message));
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
    const first = LOGS.findIndex(({ position }) => position >= this.#position);
    this.#chunks.nodeAt(first < 0 ? LOGS.length - 1 : first)?.scrollIntoView({ block: "nearest" });
  }

  #entryNode({ position, at, level, source, message }, choose) {
    const goToStep = () => {
      this.#setCurrent(position); // first, so that the list does not scroll under the pointer
      choose(position);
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
