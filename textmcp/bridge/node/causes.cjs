// Tracks which input is behind the code that is running.
//
// A callback that reads the terminal begins a cause, which is named by its time. Whatever a callback
// schedules has that callback's cause. So do the promises that it settles, since their reactions run
// before the next callback: a cause passes through queues and events, while a spinner that sets its
// own timer keeps its old cause for ever.
"use strict";

const STARTUP = 0;
const { uptime: now } = process; // It is taken early, since the app may fake its clocks.

class Causes {
  current = STARTUP;
  latest = STARTUP; // This is the cause of the last input.
  isCertain = true; // This says that `current` alone is behind what runs.
  askedAt = 0;
  #lastImmediate = null;
  #since = null;
  #callBegan = 0;

  /** Returns whether an immediate is pending. They run in order, so the last one tells. */
  get hasImmediates() {
    return this.#lastImmediate?._destroyed === false;
  }

  noteImmediate(immediate) {
    this.#lastImmediate = immediate;
  }

  /** Notes that a callback of this cause begins.
   *
   * React gathers all updates into one immediate, and then runs their effects, so whatever runs
   * while an immediate is pending shares the newest cause. */
  enter(cause) {
    const isShared = this.hasImmediates;
    this.isCertain = !isShared || (this.isCertain && cause === this.current);
    this.current = isShared ? Math.max(this.current, cause) : cause;
  }

  enterInput() {
    this.latest = now();
    this.enter(this.latest);
  }

  /** Attributes a callback that can't be followed to the last input.
   *
   * If that guess is wrong it costs time, where any other would cost a stale frame. */
  enterUnknown() {
    this.enter(this.latest);
    this.isCertain = false;
  }

  /** Returns the time from which causes belong to the call that the session asks about.
   *
   * Its clock is not ours, on Bun or on a Mac that has slept. But a new `since` means a new call,
   * whose input was sent after the last question. */
  callBegan(since) {
    if (since !== this.#since) this.#callBegan = this.askedAt;
    this.#since = since;
    this.askedAt = now();
    return this.#callBegan;
  }
}

module.exports = { Causes, STARTUP, now };
