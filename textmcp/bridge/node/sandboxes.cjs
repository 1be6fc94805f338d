// Keeps our preloads from a Node that the app starts under the permission model, if that child
// would die of not being allowed to read them. `host/javascript_runtimes.py` does so for the app.
"use strict";

const children = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const { dirname } = require("node:path");
const { around, before, quietly } = require("./patches.cjs");

const RESTRICTS = /^--(experimental-)?permission$/;
const EVALUATES = /^(-[ep]+$|--eval|--print)/;

function refusesPreloads(args) {
  const has = (pattern) => args.some((word) => pattern.test(word));
  if (!has(RESTRICTS) || args.includes("--allow-fs-read=*")) return false;
  // The child is taken for the same Node. A recent one exempts preloads if it runs a file.
  const [major, minor] = process.versions.node.split(".").map(Number);
  const isRecent = major > 24 || minor >= ({ 22: 17, 24: 3 }[major] ?? Infinity);
  return !isRecent || has(EVALUATES);
}

function withoutPreloads(nodeOptions) {
  const isOurs = (flag) => flag.includes(`"${dirname(__dirname)}/`);
  return nodeOptions.replace(/--require="[^"]*" ?/g, (flag) => (isOurs(flag) ? "" : flag));
}

function watchForSandboxes() {
  before(children.ChildProcess.prototype, "spawn", (_, [options]) => {
    if (!refusesPreloads(options.args)) return;
    const amend = (pair) => (pair.startsWith("NODE_OPTIONS=") ? withoutPreloads(pair) : pair);
    options.envPairs = options.envPairs.map(amend);
  });
  const amended = quietly(([file, args, options]) => {
    if (!Array.isArray(args) || !refusesPreloads(args)) return null;
    const env = { ...(options?.env ?? process.env) };
    env.NODE_OPTIONS &&= withoutPreloads(env.NODE_OPTIONS);
    return [file, args, { ...options, env }];
  });
  for (const name of ["spawnSync", "execFileSync"]) {
    around(children, name, (run, self, args) => run.apply(self, amended(args) ?? args));
  }
  syncBuiltinESMExports();
}

module.exports = { watchForSandboxes };
