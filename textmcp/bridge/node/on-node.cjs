// Follows Node's event loop, through async hooks, so that no callback of the app's is wrapped.
"use strict";

const { createHook, executionAsyncResource } = require("node:async_hooks");
const { ReadStream } = require("node:tty");
const { promiseHooks } = require("node:v8");
const { after, around, before, isOurs, quietly } = require("./patches.cjs");

// These run within a callback, and so have its cause.
const WITHIN = new Set(["PROMISE", "TickObject", "Microtask"]);
const INPUTS = new Set(["TTYWRAP", "SIGNALWRAP"]);
const REQUESTS = /^(FSREQ|GET(ADDR|NAME)INFOREQ|QUERYWRAP|TCPCONNECTWRAP)/;

function watchLoop({ causes, timers, work, onInput, onListening }) {
  const kinds = new WeakMap();
  const started = new WeakSet(); // The callbacks of these requests have yet to run.

  function init(_id, kind, _trigger, resource) {
    if (WITHIN.has(kind)) return;
    kinds.set(resource, kind);
    if (kind === "Timeout") timers.add(resource);
    else if (kind === "Immediate") causes.noteImmediate(resource);
    else work.claim(resource);
    if (REQUESTS.test(kind)) {
      started.add(resource);
      work.add(resource, kind.startsWith("FS") ? "file access" : "request", () =>
        started.has(resource),
      );
    }
  }

  function enter() {
    const resource = executionAsyncResource();
    const kind = kinds.get(resource);
    started.delete(resource);
    if (kind === "Timeout") timers.fire(resource);
    else if (INPUTS.has(kind)) onInput();
    else if (kind === "MESSAGEPORT") causes.enterUnknown();
    else if (kind && kind !== "Immediate" && isNative(kind)) causes.enter(work.causeOf(resource));
  }

  // Hooks on promises would slow each of them, and show when one is printed.
  const restore = around(promiseHooks, "createHook", () => () => {});
  // An error in a hook would end the process, whatever the app catches.
  createHook({ init: quietly(init), before: quietly(enter), trackPromises: false }).enable();
  restore();
  hideFrames();

  const timeout = setTimeout(() => {});
  clearTimeout(timeout);
  after(Object.getPrototypeOf(timeout), "refresh", (handle) => timers.add(handle));
  before(ReadStream.prototype, "_read", onListening);
}

/** Keeps the bridge's frames out of the app's stacks, which it may print.
 *
 * With a hook enabled, Node calls each callback from a trampoline, which is hidden too. Older
 * versions have no formatter to wrap. */
function hideFrames() {
  if (typeof Error.prepareStackTrace !== "function") return;
  const isShown = (frame) => !isOurs(frame) && frame.getFunctionName() !== "callbackTrampoline";
  around(Error, "prepareStackTrace", (format, self, [error, frames]) =>
    format.call(self, error, frames.filter(isShown)),
  );
}

/** Returns whether a kind of resource is Node's own. The app's run within another callback. */
function isNative(kind) {
  return /^[A-Z0-9_]+$/.test(kind);
}

/** Logs warnings and uncaught errors without listening, which would change what Node does. */
function watchErrors(logs) {
  before(process, "emit", (_, [event, value]) => {
    if (event === "warning") logs.warning(value);
    if (event === "uncaughtExceptionMonitor" || event === "unhandledRejection") logs.error(value);
  });
}

module.exports = { watchErrors, watchLoop };
