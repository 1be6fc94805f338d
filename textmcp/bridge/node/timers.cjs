// The pending timers, and which of them an input set. A timer's site is the line that sets it.
"use strict";

const { STARTUP, now } = require("./causes.cjs");
const { caller } = require("./patches.cjs");
const { LONGEST_TIMER, SLOWEST_STREAM } = require("./thresholds.cjs");

// Node and its fetch keep timers for their own connections.
const HOUSEKEEPING = /^node:|\/node_modules\/undici\//;

class Timers {
  #causes;
  #timers = new Map(); // by their handles
  #fired = new Map(); // the last at each site
  #routine = []; // those that were going round at the last input
  #limit = 0;

  constructor(causes) {
    this.#causes = causes;
  }

  /** `handle` is a Timeout, or has its `_destroyed`, `_idleTimeout` and `_repeat`. */
  add(handle) {
    const [length, setAt] = [handle._idleTimeout / 1000, now()];
    const site = length <= LONGEST_TIMER ? caller() : null;
    const cause = this.#predecessor(handle, site, length)?.cause ?? this.#causes.current;
    const fired = this.#fired.get(site);
    const isChained = fired?.cause === cause;
    const isRepeat = isChained || Boolean(handle._repeat);
    const began = isChained ? fired.began : setAt; // the chain, or the interval
    if (this.#timers.size > this.#limit) this.#limit = 2 * this.#pending().length + 16;
    this.#timers.set(handle, { handle, site, length, cause, isRepeat, began });
  }

  fire(handle) {
    const timer = this.#timers.get(handle);
    if (!timer) return this.#causes.enterUnknown();
    timer.firedAt = now();
    if (!handle._repeat) this.#routine = this.#routine.filter((old) => old !== timer);
    if (timer.site) this.#fired.set(timer.site, timer);
    this.#causes.enter(timer.cause);
  }

  noteInput() {
    const isRoutine = ({ cause, length }) => cause === STARTUP || length >= SLOWEST_STREAM;
    this.#routine = this.#pending().filter((timer) => timer.isRepeat && isRoutine(timer));
  }

  /** The length of the shortest that the call set, and whether any has gone on and on. */
  state(callBegan) {
    const timers = this.#pending().filter(
      ({ handle, site, length, cause, isRepeat }) =>
        length <= LONGEST_TIMER &&
        cause >= callBegan &&
        !(cause === STARTUP && isRepeat) &&
        !(HOUSEKEEPING.test(site) && handle.hasRef?.() === false),
    );
    const early = timers.filter(
      ({ isRepeat, began }) => !isRepeat || now() - began < LONGEST_TIMER,
    );
    const shortest = early.reduce((least, { length }) => Math.min(least, length), Infinity);
    return { timer: early.length > 0 ? shortest : null, repeating: early.length < timers.length };
  }

  /** The timer whose work a new one carries on, whatever cause it was set under. */
  #predecessor(handle, site, length) {
    // A blink, which each key cancels and starts again
    const isBlink = handle._repeat && length >= SLOWEST_STREAM;
    const cancelled = this.#routine.find(
      (old) => old.handle._destroyed && old.length === length && (isBlink || old.site === site),
    );
    if (cancelled) return cancelled;
    // A spinner, whose next round was set by an effect that ran together with the input's
    const fired = this.#causes.isCertain ? null : this.#fired.get(site);
    if (fired?.length !== length) return null;
    // A poll that has gone round since the start may do other work between two of its timers.
    const isPoll = fired.isRepeat && fired.cause === STARTUP && now() - fired.firedAt < length;
    return isPoll || fired.firedAt > this.#causes.askedAt ? fired : null;
  }

  #pending() {
    for (const handle of this.#timers.keys()) if (handle._destroyed) this.#timers.delete(handle);
    return [...this.#timers.values()];
  }
}

module.exports = { Timers };
