// What an input has asked of the world outside the event loop: files, servers and child processes.
"use strict";

const { subscribe } = require("node:diagnostics_channel");
const { Socket } = require("node:net");
const { STARTUP, now } = require("./causes.cjs");
const { before } = require("./patches.cjs");
const { LONGEST_REQUEST, STARTUP_GRACE } = require("./time-limits.cjs");

class Work {
  #causes;
  #jobs = new Map(); // by what does each
  #owners = new WeakMap(); // the cause of each handle's or request's callbacks
  #outputs = new WeakMap(); // each child's stdout, by its stdin
  #limit = 0;

  constructor(causes) {
    this.#causes = causes;
  }

  watch() {
    subscribe("child_process", ({ process: child }) => {
      // One without a pipe may be an editor, and one whose end nobody awaits a daemon.
      const isPending = () =>
        (child.exitCode ?? child.signalCode) === null && child.stdout !== null;
      const isAwaited = () => child.listenerCount("exit") + child.listenerCount("close") > 0;
      this.add(child, "child process", isPending, isAwaited);
      queueMicrotask(() => child.stdin && this.#outputs.set(child.stdin, child.stdout));
    });
    subscribe("http.client.request.start", ({ request }) => {
      this.add(request, "request", () => !request.destroyed && !request.res?.complete);
    });
    subscribe("undici:request:create", ({ request }) => {
      this.add(request, "request", () => !request.completed && !request.aborted);
    });
    for (const name of ["_write", "_writev"]) {
      before(Socket.prototype, name, (socket) => socket.isTTY || this.#onWrite(socket));
    }
  }

  add(doer, reason, isPending, isAwaited = () => true) {
    const [cause, began] = [this.#causes.current, now()];
    if (this.#jobs.size > this.#limit) this.#limit = 2 * this.#pending().length + 16;
    this.#jobs.set(doer, { reason, isPending, isAwaited, cause, began });
  }

  claim(resource) {
    if (resource) this.#owners.set(resource, this.#causes.current);
  }

  causeOf(resource) {
    return this.#owners.get(resource) ?? STARTUP;
  }

  /** Why the call is not over, and whether some work of it has gone on and on. */
  state(callBegan, listeningSince) {
    const jobs = this.#pending().filter(({ cause }) => cause >= callBegan);
    const endOf = ({ cause, began }) =>
      cause === STARTUP ? listeningSince + STARTUP_GRACE : began + LONGEST_REQUEST;
    const awaited = jobs.find((job) => job.isAwaited() && now() < endOf(job));
    return {
      busy: awaited?.reason ?? null,
      repeating: jobs.some(({ cause }) => cause !== STARTUP),
    };
  }

  /** What comes back is the answer to whoever wrote last. */
  #onWrite(socket) {
    const { bytesRead } = socket;
    this.claim(socket._handle);
    this.claim(this.#outputs.get(socket)?._handle);
    // One that has never been heard from may be for logs. A pipe has no address.
    if (bytesRead > 0 && socket.remoteAddress) {
      this.add(socket, "request", () => !socket.destroyed && socket.bytesRead === bytesRead);
    }
  }

  #pending() {
    for (const [doer, job] of this.#jobs) if (!job.isPending()) this.#jobs.delete(doer);
    return [...this.#jobs.values()];
  }
}

module.exports = { Work };
