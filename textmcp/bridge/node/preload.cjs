// Node and Bun load this before the app. It must parse, and do no harm, on any version of them.
"use strict";

try {
  // Bun shows BUN_OPTIONS among the program's own flags, which the program may pass on.
  const flag = process.execArgv.indexOf(`--preload=${__filename}`);
  if (flag >= 0) process.execArgv.splice(flag, 1);

  const address = process.env.TEXTMCP_BRIDGE;
  // A process without the terminal is a helper of the app's, whose output is data.
  const isApp = [0, 1, 2].some(require("node:tty").isatty);
  if (address && isApp && !process.env.TEXTMCP_NO_BRIDGE) {
    const { isMainThread } = process.versions.bun ? globalThis.Bun : require("node:worker_threads");
    if (isMainThread) require("./service.cjs").serve(address);
  }
} catch (_error) {
  // The app is then served as any terminal program.
}
