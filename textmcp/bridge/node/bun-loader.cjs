// Bun loads this before the app, and it loads each script that the session lists.
"use strict";

const FLAG = `--preload=${__filename}`;

/** Takes our flag out of what a compiled program passes on, since its child may be an older one. */
function withdrawFlag() {
  const at = process.execArgv.indexOf(FLAG);
  if (at < 0) return;
  process.execArgv.splice(at, 1);
  const others = process.env.BUN_OPTIONS.replace(`"${FLAG}"`, "").trim();
  if (others) process.env.BUN_OPTIONS = others;
  else delete process.env.BUN_OPTIONS;

  // By default Bun gives a child the environment that it began with.
  const first = { ...process.env };
  const withEnv = (options) => ({ ...options, env: options?.env ?? first });
  for (const name of ["spawn", "spawnSync"]) {
    require("./patches.cjs").around(globalThis.Bun, name, (spawn, _, [what, options]) =>
      Array.isArray(what) ? spawn(what, withEnv(options)) : spawn(withEnv(what)),
    );
  }
}

function attempt(action) {
  try {
    action();
  } catch {
    // The app runs without it.
  }
}

attempt(withdrawFlag);
for (const script of process.env.TEXTMCP_PRELOADS?.split("\n") ?? []) {
  attempt(() => require(require("node:path").resolve(script)));
}
