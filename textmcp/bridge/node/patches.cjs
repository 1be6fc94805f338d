// Wraps other people's functions, and finds the line of the app that called one.
"use strict";

/** Returns a function that calls `action`, and keeps its failure from reaching the app. */
function quietly(action) {
  return (...args) => {
    try {
      return action(...args);
    } catch {
      return undefined;
    }
  };
}

/** Puts `wrapper(original, self, args)` in a method's place. Returns what undoes that.
 *
 * A method that the runtime lacks, or that is frozen, is left as it is. */
function around(owner, name, wrapper) {
  const original = owner[name];
  if (typeof original !== "function" || Object.isFrozen(owner)) return () => {};
  // The app may replace an inherited method where it is defined, so that is looked up at each call.
  const parent = Object.hasOwn(owner, name) ? null : Object.getPrototypeOf(owner);
  const apply = parent ? (_, self, args) => wrapper(parent[name], self, args) : wrapper;
  // A proxy keeps the function's name and properties, such as its promisified form.
  Reflect.set(owner, name, new Proxy(original, { apply }));
  return quietly(() => {
    if (parent) delete owner[name];
    else owner[name] = original;
  });
}

/** Calls `observe(self, args)` before each call of a method. */
function before(owner, name, observe) {
  return around(owner, name, (original, self, args) => {
    quietly(observe)(self, args);
    return Reflect.apply(original, self, args);
  });
}

/** Calls `observe(result, self)` after each call of a method. */
function after(owner, name, observe) {
  return around(owner, name, (original, self, args) => {
    const result = Reflect.apply(original, self, args);
    quietly(observe)(result, self);
    return result;
  });
}

function isOurs(frame) {
  return Boolean(frame.getFileName()?.startsWith(__dirname));
}

const PLUMBING = /^node:(internal\/)?(async_hooks|timers)/;

/** Returns the nearest caller outside the bridge and Node's timers, as "file:line.column". */
function caller() {
  if (Object.isFrozen(Error)) return "";
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace = {};
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 12 });
    Error.captureStackTrace(trace, caller);
    const frame = trace.stack.find((each) => {
      const file = each.getFileName();
      return file && !each.isNative() && !isOurs(each) && !PLUMBING.test(file);
    });
    return `${frame.getFileName()}:${frame.getLineNumber()}.${frame.getColumnNumber()}`;
  } catch {
    return "";
  } finally {
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  }
}

module.exports = { after, around, before, caller, isOurs, quietly };
