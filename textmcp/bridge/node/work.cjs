// Tracks what an input has asked for outside the event loop: files, servers and child processes.
"use strict";

const { subscribe } = require("node:diagnostics_channel");
const { Socket } = require("node:net");
const { STARTUP, now } = require("./causes.cjs");
const { before } = require("./patches.cjs");
const { LONGEST_REQUEST, STARTUP_GRACE } = require("./time-limits.cjs");

class Work {
  #causes;
  #jobs = new Map(); // The key is the child, request or socket that does the job.
  #owners = new WeakMap(); // Each handle or request has the cause of its callbacks.
  #outputs = new WeakMap(); // Each child's stdin leads to its stdout.
  #pruneAt = 0;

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

  add(handle, reason, isPending, isAwaited = () => true) {
    const cause = this.#causes.current;
    if (this.#jobs.size > this.#pruneAt) this.#pruneAt = 2 * this.#pending().length + 16;
    this.#jobs.set(handle, { reason, isPending, isAwaited, cause, began: now() });
  }

  /** Gives the callbacks of a handle or request the current cause. */
  claim(resource) {
    if (resource) this.#owners.set(resource, this.#causes.current);
  }

  causeOf(resource) {
    return this.#owners.get(resource) ?? STARTUP;
  }

  /** Returns why the call is still busy, and whether any of its work is unfinished at all. */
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

  /** Attributes what a socket receives next to whoever has just written to it. */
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
    for (const [handle, job] of this.#jobs) if (!job.isPending()) this.#jobs.delete(handle);
    return [...this.#jobs.values()];
  }
}

module.exports = { Work };
