// Keeps the pending timers, and tells which of them an input set.
// A timer's site is the line that sets it.
"use strict";

const { STARTUP, now } = require("./causes.cjs");
const { caller } = require("./patches.cjs");
const { LONGEST_TIMER, SLOWEST_STREAM } = require("./time-limits.cjs");

// Node and its fetch keep timers for their own connections. An AbortSignal's is the app's.
const HOUSEKEEPING = /^node:(?!internal\/abort)|\/node_modules\/undici\//;

class Timers {
  #causes;
  #timers = new Map(); // The keys are their handles.
  #fired = new Map(); // Each site has the last timer that fired there.
  #routine = []; // These timers were repeating at the last input.
  #firstSet = new Map(); // A site is forgotten again if it was only part of an answer.
  #last = null;
  #pruneAt = 0;

  constructor(causes) {
    this.#causes = causes;
  }

  /** Adds a timer. `handle` is a Timeout, or has its `_destroyed`, `_idleTimeout` and `_repeat`. */
  add(handle) {
    const length = handle._idleTimeout / 1000;
    const setAt = now();
    const site = length <= LONGEST_TIMER || this.#continuesSeries(length) ? caller() : null;
    const predecessor = this.#predecessor(handle, site, length);
    const cause = predecessor?.cause ?? this.#causes.current;
    const fired = this.#fired.get(site);
    const isChained = fired?.cause === cause;
    const isRepeat = isChained || Boolean(handle._repeat);
    const began = isChained ? fired.began : setAt; // A chain began with its first timer.
    if (this.#timers.size > this.#pruneAt) this.#pruneAt = 2 * this.#pending().length + 16;
    const timer = { handle, site, length, cause, isRepeat, began };
    this.#timers.set(handle, timer);
    if (site === null) return;
    this.#last = timer;
    if (!this.#firstSet.has(site)) this.#firstSet.set(site, predecessor ? STARTUP : setAt);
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

  /** Returns the length of the call's shortest pending timer, whether any of its timers keeps
   * repeating, and whether the app has any timer at all. */
  state(callBegan) {
    this.#adoptNewSites(callBegan);
    const own = this.#pending().filter(
      ({ handle, site }) =>
        site !== null && !(HOUSEKEEPING.test(site) && handle.hasRef?.() === false),
    );
    const timers = own.filter(
      ({ cause, isRepeat }) => cause >= callBegan && !(cause === STARTUP && isRepeat),
    );
    const early = timers.filter(
      ({ length, isRepeat, began }) =>
        length <= LONGEST_TIMER && (!isRepeat || now() - began < LONGEST_TIMER),
    );
    const shortest = early.reduce((least, { length }) => Math.min(least, length), Infinity);
    return {
      timer: early.length > 0 ? shortest : null,
      repeating: early.length < timers.length,
      routine: own.length > 0,
    };
  }

  /** Returns whether a timer is a little longer than the last one that the same cause set.
   *
   * A stream may be scheduled all at once, with each timer a little longer than the last. */
  #continuesSeries(length) {
    const gap = length - this.#last?.length;
    return this.#last?.cause === this.#causes.current && gap > 0 && gap < SLOWEST_STREAM;
  }

  /** Attributes a timer to the input if its line of code had set none before that input.
   *
   * A game's loop picks keys up on its routine tick, so no cause leads to what they start. */
  #adoptNewSites(callBegan) {
    const { latest } = this.#causes;
    if (latest === STARTUP || latest < callBegan) return;
    const timers = this.#pending();
    for (const [site, at] of this.#firstSet) {
      if (at < latest) continue;
      const atSite = timers.filter((timer) => timer.site === site);
      for (const timer of atSite) timer.cause = Math.max(timer.cause, latest);
      if (atSite.length === 0) this.#firstSet.delete(site);
    }
  }

  /** Returns the timer whose work a new one carries on, whatever cause it was set under. */
  #predecessor(handle, site, length) {
    // Each key cancels a blink, and starts it again.
    const isBlink = handle._repeat && length >= SLOWEST_STREAM;
    const cancelled = this.#routine.find(
      (old) => old.handle._destroyed && old.length === length && (isBlink || old.site === site),
    );
    if (cancelled) return cancelled;
    // A spinner's next round may be set by an effect that runs together with the input's.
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
