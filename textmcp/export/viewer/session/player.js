// Playing the shots in time, and the scrubber that shows and sets that time.

import { bindToggle, isPressed, setPressed } from "../common/controls.js";
import { byId, element, styled } from "../common/dom.js";
import { timestamp } from "../common/words.js";
import { FAILURES, SHOTS } from "./film.js";

const LONGEST_TICK = 1000; // ms; a hidden tab gets no ticks, and should not skip ahead

const timeOf = (shot) => (isPressed("pace") ? shot?.pacedAt : shot?.at) ?? 0;

export class Player {
  #scrubber = byId("scrubber");
  #show;
  #index = 0;
  #time = 0;
  #request;
  #matches = [];

  /** `show` is told the index of each shot that playing or scrubbing comes to. */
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
    this.#index = index;
    this.#setTime(timeOf(SHOTS[index]));
  }

  /** Marks the shots with these indexes along the scrubber, beside those that failed. */
  markMatches(indexes) {
    this.#matches = indexes;
    const [start, end] = [timeOf(SHOTS[0]), timeOf(SHOTS.at(-1))];
    const placeOf = (index) => ((timeOf(SHOTS[index]) - start) / (end - start || 1)).toFixed(3);
    const ticks = Object.entries({ match: indexes, failed: FAILURES }).flatMap(([kind, marked]) =>
      [...new Set(marked.map(placeOf))].map((place) => styled(element("div", kind), { place })),
    );
    byId("ticks").replaceChildren(...ticks);
  }

  #layOut() {
    Object.assign(this.#scrubber, { min: timeOf(SHOTS[0]), max: timeOf(SHOTS.at(-1)) });
    this.moveTo(this.#index);
    this.markMatches(this.#matches);
  }

  #play() {
    if (this.#index >= SHOTS.length - 1) this.moveTo(0);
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
      this.#seek(this.#time + Math.min(now - last, LONGEST_TICK) * byId("speed").value);
      if (this.#index >= SHOTS.length - 1) return this.#stop();
      if (this.#index !== shown) this.#show(this.#index);
      this.#tickFrom(now);
    });
  }

  #seek(time) {
    while (this.#index > 0 && timeOf(SHOTS[this.#index]) > time) this.#index--;
    while (SHOTS[this.#index + 1] && timeOf(SHOTS[this.#index + 1]) <= time) this.#index++;
    this.#setTime(time);
  }

  /** The label gives the session's own time, which runs fast through a pause that is shortened. */
  #setTime(time) {
    this.#time = time;
    this.#scrubber.value = time;
    const [shot, next = shot] = SHOTS.slice(this.#index, this.#index + 2);
    const share = (time - timeOf(shot)) / (timeOf(next) - timeOf(shot) || Infinity);
    const label = timestamp(shot ? shot.at + share * (next.at - shot.at) : 0);
    byId("time").textContent = label;
    this.#scrubber.ariaValueText = label;
  }
}
