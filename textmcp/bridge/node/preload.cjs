// Node and Bun load this before the app. It must parse, and do no harm, on any version of them.
"use strict";

function isForUs() {
  if (globalThis.Deno) return false; // It would ask the user before each look at the environment.
  if (process.type) return false; // Electron's processes have one, and an event loop of their own.
  if (!process.versions.bun && Number.parseInt(process.versions.node, 10) < 18) return false;
  // A process without the terminal is a helper of the app's, whose output is data.
  if (![0, 1, 2].some(require("node:tty").isatty)) return false;
  const { isMainThread } = process.versions.bun ? globalThis.Bun : require("node:worker_threads");
  return isMainThread && process.env.TEXTMCP_BRIDGE && !process.env.TEXTMCP_NO_BRIDGE;
}

try {
  if (isForUs()) require("./service.cjs").serve(process.env.TEXTMCP_BRIDGE);
} catch (_error) {
  // The app is then served as any terminal program.
}
