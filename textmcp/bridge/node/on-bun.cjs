// Follows Bun's event loop. It has no async hooks, so the functions that schedule are wrapped.
// A call in tail position leaves no frame there, which keeps ours out of the app's stacks.
"use strict";

const classic = require("node:timers");
const promised = require("node:timers/promises");
const { ReadStream } = require("node:tty");
const { after, around, before } = require("./patches.cjs");

const BODY_READERS = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];

function watchLoop({ causes, timers, work, onInput, onListening }) {
  const { setImmediate } = globalThis;
  /** Runs `enter`, and forgets its cause afterwards, since the next callback may be unwrapped. */
  function begin(enter) {
    enter();
    setImmediate(() => causes.hasImmediates || causes.enterUnknown());
  }

  function wrapScheduler(owner, name, onSet, onFire) {
    around(owner, name, (schedule, self, [callback, ...rest]) => {
      if (typeof callback !== "function") return schedule.call(self, callback, ...rest);
      function run(...args) {
        begin(() => onFire(handle));
        return callback.apply(this, args);
      }
      const handle = schedule.call(self, run, ...rest);
      onSet(handle);
      return handle;
    });
  }

  function wrapSleep(owner, name) {
    around(owner, name, (sleep, self, args) => {
      const handle = { _idleTimeout: Number(args[0] ?? 0), _destroyed: false };
      timers.add(handle);
      return sleep.apply(self, args).finally(() => {
        handle._destroyed = true;
        begin(() => timers.fire(handle));
      });
    });
  }

  let fetchCause = null;
  let keyReader = null;
  /** Counts a method's promise as a request, if it is `fetch` or may read a response's body. */
  function wrapRequest(owner, name) {
    around(owner, name, (request, self, args) => {
      const [cause, promise] = [causes.current, Reflect.apply(request, self, args)];
      if (name === "fetch") fetchCause = cause;
      if (fetchCause !== cause || self === keyReader) return promise;
      let isPending = true;
      work.add(promise, "request", () => isPending);
      return promise.finally(() => {
        isPending = false;
        begin(() => causes.enter(cause));
      });
    });
  }

  const timeout = setTimeout(() => {});
  clearTimeout(timeout);
  const [add, fire] = [timers.add.bind(timers), timers.fire.bind(timers)];
  after(Object.getPrototypeOf(timeout), "refresh", add);
  for (const owner of [globalThis, classic]) {
    wrapScheduler(owner, "setTimeout", add, fire);
    wrapScheduler(owner, "setInterval", add, fire);
    wrapScheduler(owner, "setImmediate", causes.noteImmediate.bind(causes), () => {});
  }
  wrapSleep(promised, "setTimeout");
  wrapSleep(globalThis.Bun, "sleep");
  wrapRequest(globalThis, "fetch");
  for (const name of BODY_READERS) wrapRequest(Response.prototype, name);
  after(ReadableStream.prototype, "getReader", (reader, stream) => {
    if (stream === globalThis.Bun.stdin.stream()) keyReader = reader;
  });
  wrapRequest(ReadableStreamDefaultReader.prototype, "read");
  wrapRequest(Object.getPrototypeOf(new ReadableStream().values()), "next");

  before(ReadStream.prototype, "emit", (_, [event]) => event === "resume" && onListening());
  before(ReadStream.prototype, "push", () => {
    onListening();
    begin(onInput);
  });
}

function watchErrors(logs) {
  process.on("warning", (warning) => logs.warning(warning));
  process.on("uncaughtExceptionMonitor", (error) => logs.error(error));
  process.on("unhandledRejection", function listener(reason) {
    logs.error(reason);
    if (process.listenerCount("unhandledRejection") > 1) return;
    // But for us, nobody would have handled it.
    process.off("unhandledRejection", listener);
    Promise.reject(reason);
  });
}

module.exports = { watchErrors, watchLoop };
