// Notices that Ink or Text.js has begun to draw. Neither is found by its files, so a bundled copy
// is found too. A program that uses neither loads nothing more.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const { WriteStream } = require("node:tty");
const { around, before, caller } = require("./patches.cjs");

const REACT_HOOK = "__REACT_DEVTOOLS_GLOBAL_HOOK__";
const TEXTJS_MARK = Symbol.for("textjs.rootScope");

/** Attaches a view to each new Ink.
 *
 * One listens for its stream's resizes, and is then put in a WeakMap under that stream. */
function watchForInk(service) {
  let stopWatching = null;
  function stop() {
    stopWatching?.();
    stopWatching = null;
  }
  before(WriteStream.prototype, "on", (stream, [event]) => {
    if (event !== "resize" || stopWatching) return;
    const site = caller();
    stopWatching = before(WeakMap.prototype, "set", (_, [key, ink]) => {
      if (key !== stream || !ink?.rootNode || !ink.unmount) return;
      stop();
      watchForEditors(service);
      const { InkView } = require("./ink.cjs");
      service.attach(new InkView(ink, site, service));
    });
    queueMicrotask(stop);
  });
}

let isWatchingForEditors = false;

/** Makes the service step aside while a blocking child, such as an editor, has the terminal.
 *
 * The session would otherwise take the app for busy, because it does not answer. */
function watchForEditors(service) {
  if (isWatchingForEditors) return;
  isWatchingForEditors = true;
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    around(require("node:child_process"), name, (run, self, args) => {
      const isLent = args.some((options) => [options?.stdio].flat()[0] === "inherit");
      return isLent ? service.stepAside(() => run.apply(self, args)) : run.apply(self, args);
    });
  }
  syncBuiltinESMExports();
}

/** Attaches a view to each Text.js root, by posing as React's developer tools to Text.js alone. */
function watchForTextjs(service) {
  // With DEV, apps install the real tools, which give way to any that seem to be there.
  if (REACT_HOOK in globalThis || process.env.DEV) return;
  const roots = new WeakSet();
  const hook = {
    supportsFiber: true,
    inject: (renderer) => renderer, // as its id
    onCommitFiberRoot(renderer, root) {
      if (renderer.rendererPackageName !== "@textjs/react" || roots.has(root)) return;
      roots.add(root);
      const { TextjsView } = require("./textjs.cjs");
      service.attach(new TextjsView(root, renderer.version));
    },
  };
  Object.defineProperty(globalThis, REACT_HOOK, {
    configurable: true,
    get: () => (TEXTJS_MARK in globalThis ? hook : undefined),
    set: (value) => Object.defineProperty(globalThis, REACT_HOOK, { value, writable: true }),
  });
}

module.exports = { watchForInk, watchForTextjs };
