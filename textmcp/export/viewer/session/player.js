// Plays the snapshots in time, and runs the scrubber that shows and sets that time.

import { bindToggle, isPressed, setPressed } from "../common/controls.js";
import { byId, element, styled } from "../common/dom.js";
import { timestamp } from "../common/numbers.js";
import { FAILURES, isFinal, SNAPSHOTS } from "./timeline.js";

const LONGEST_TICK_MS = 1000; // A hidden tab gets no ticks, and should not skip ahead.

const timeOf = (snapshot) => (isPressed("pace") ? snapshot?.pacedAt : snapshot?.at) ?? 0;

export class Player {
  #scrubber = byId("scrubber");
  #show;
  #index = 0;
  #time = 0;
  #request;
  #matches = [];
  #poster;

  /** `show` is told the index of each snapshot that playing or scrubbing comes to. */
  constructor(show) {
    this.#show = show;
    this.#scrubber.oninput = () => {
      this.pause();
      this.#seek(this.#scrubber.valueAsNumber);
      show(this.#index);
    };
    bindToggle("play", () => (this.isPlaying ? this.#play() : this.#stop()));
    bindToggle("pace", () => this.#layOut());
    this.#layOut();
  }

  get isPlaying() {
    return isPressed("play");
  }

  pause() {
    cancelAnimationFrame(this.#request);
    setPressed("play", false);
  }

  moveTo(index) {
    if (index !== this.#poster) this.#poster = undefined;
    this.#index = index;
    this.#setTime(timeOf(SNAPSHOTS[index]));
  }

  /** Takes the present snapshot to stand for the whole session, which Play then starts afresh. */
  markAsPoster() {
    this.#poster = this.#index;
  }

  /** Marks the snapshots with these indexes along the scrubber, beside those that failed. */
  markMatches(indexes) {
    this.#matches = indexes;
    const [start, end] = [timeOf(SNAPSHOTS[0]), timeOf(SNAPSHOTS.at(-1))];
    const placeOf = (index) => ((timeOf(SNAPSHOTS[index]) - start) / (end - start || 1)).toFixed(3);
    const ticks = Object.entries({ match: indexes, failed: FAILURES }).flatMap(([kind, marked]) =>
      [...new Set(marked.map(placeOf))].map((place) => styled(element("div", kind), { place })),
    );
    byId("ticks").replaceChildren(...ticks);
  }

  #layOut() {
    Object.assign(this.#scrubber, { min: timeOf(SNAPSHOTS[0]), max: timeOf(SNAPSHOTS.at(-1)) });
    this.moveTo(this.#index);
    this.markMatches(this.#matches);
  }

  #play() {
    if (this.#index === this.#poster || isFinal(this.#index)) this.moveTo(0);
    this.#show(this.#index);
    this.#tickFrom(performance.now());
  }

  #stop() {
    this.pause();
    this.#show(this.#index);
  }

  #tickFrom(last) {
    this.#request = requestAnimationFrame(() => {
      const [now, shown] = [performance.now(), this.#index];
      this.#seek(this.#time + Math.min(now - last, LONGEST_TICK_MS) * byId("speed").value);
      if (this.#index >= SNAPSHOTS.length - 1) return this.#stop();
      if (this.#index !== shown) this.#show(this.#index);
      this.#tickFrom(now);
    });
  }

  #seek(time) {
    this.#poster = undefined;
    while (this.#index > 0 && timeOf(SNAPSHOTS[this.#index]) > time) this.#index--;
    while (SNAPSHOTS[this.#index + 1] && timeOf(SNAPSHOTS[this.#index + 1]) <= time) this.#index++;
    this.#setTime(time);
  }

  /** Moves the scrubber. Its label has the session's own time, which races through a cut pause. */
  #setTime(time) {
    this.#time = time;
    this.#scrubber.value = time;
    const [snapshot, next = snapshot] = SNAPSHOTS.slice(this.#index, this.#index + 2);
    const share = (time - timeOf(snapshot)) / (timeOf(next) - timeOf(snapshot) || Infinity);
    const label = timestamp(snapshot ? snapshot.at + share * (next.at - snapshot.at) : 0);
    byId("time").textContent = label;
    this.#scrubber.ariaValueText = label;
  }
}
