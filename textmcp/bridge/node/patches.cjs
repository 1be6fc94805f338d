// Watching the functions of others.
"use strict";

/** Puts `wrapper(original, self, args)` in a method's place. Returns what undoes that. */
function around(owner, name, wrapper) {
  const original = owner[name];
  // A proxy keeps the function's name and properties, such as its promisified form.
  owner[name] = new Proxy(original, { apply: wrapper });
  return () => {
    owner[name] = original;
  };
}

/** Has `observe(self, args)` called before a method runs. */
function before(owner, name, observe) {
  return around(owner, name, (original, self, args) => {
    observe(self, args);
    return Reflect.apply(original, self, args);
  });
}

/** Has `observe(result, self)` called when a method has returned. */
function after(owner, name, observe) {
  return around(owner, name, (original, self, args) => {
    const result = Reflect.apply(original, self, args);
    observe(result, self);
    return result;
  });
}

function isOurs(frame) {
  return Boolean(frame.getFileName()?.startsWith(__dirname));
}

const PLUMBING = /^node:(internal\/)?(async_hooks|timers)/;

/** The file and line that have called, as "file:line", beyond the bridge and Node's timers. */
function caller() {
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

module.exports = { after, around, before, caller, isOurs };
