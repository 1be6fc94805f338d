// Seeds a Node or Bun program from within. Their generators mix in the process's id and the CPU's
// noise, so seeded system calls don't fix them. Where nothing is traced, it sets the clock too.
//
// It must parse, and do no harm, on any version of them. It is one file, since Node's permission
// model lets it read no other.
"use strict";

const VARIABLE = "TEXTMCP_SEED";
const WHOLE = 0;
const NODE_THREADS = 6; // Node on Linux starts this many threads before it runs a program.
let crypto;
let fs;
let folder; // It is set only where nothing is traced.

// Has `handle` take the calls of a function, with the original bound to its `this`.
function intercept(owner, name, handle) {
  if (!owner || typeof owner[name] !== "function") return;
  const value = new Proxy(owner[name], {
    apply: (original, self, given) => handle(original.bind(self), given, self),
  });
  // Some are read-only, and some are inherited.
  if (!Reflect.set(owner, name, value)) Reflect.defineProperty(owner, name, { value });
}

// ---- The key: the first 16 bytes that the tracer gives, or would give, for /dev/urandom.

// This is `seeded_random.py`, with the description of `process_tree.py`.
class SeededRandom {
  constructor(key, draws) {
    this.key = key;
    this.draws = new Map(draws);
  }

  draw(purpose) {
    const count = Number(this.draws.get(purpose) || 0) + 1;
    this.draws.set(purpose, count);
    const hash = crypto.createHash("shake128", { outputLength: 16 });
    return hash.update(this.key).update(` ${purpose} ${count}`).digest();
  }

  split(purpose) {
    return new SeededRandom(this.draw(purpose));
  }

  describe(pid) {
    const draws = Array.from(this.draws, (each) => each.join("="));
    return [pid, this.key.toString("hex")].concat(draws).join();
  }

  // Takes this generator for our process, and returns false if another has taken it already.
  claim() {
    try {
      if (folder) fs.mkdirSync(`${folder}/${this.draw("claim").toString("hex")}`);
    } catch (error) {
      return error.code !== "EEXIST";
    }
    return true;
  }
}

function inheritedRandom() {
  const [pid, key, ...draws] = process.env[VARIABLE].split(",");
  const pairs = draws.map((each) => each.split("="));
  let random = new SeededRandom(Buffer.from(key, "hex"), pairs);
  const { threadId } = require("worker_threads");
  if (threadId) {
    random.draws.set("thread", NODE_THREADS + threadId - 1);
    return random.split("thread");
  }
  if (Number(pid) === WHOLE && random.claim()) return random;
  // A program without a hook, such as a shell, stands between.
  if (Number(pid) !== process.ppid) random = random.split("process");
  for (;;) {
    const child = random.split("process");
    if (child.claim()) return child;
  }
}

// Describes `random` to each child as it starts, so that the child can split its own off.
function handOn(random) {
  const publish = (env) => {
    if (env && VARIABLE in env) env[VARIABLE] = random.describe(process.pid);
  };
  const withOurs = (options) => {
    if (!(options && options.env && VARIABLE in options.env)) return options;
    const env = Object.create(null);
    for (const name in options.env) env[name] = options.env[name];
    publish(env);
    return { ...options, env };
  };
  let isSpawning = false; // These functions may call each other.
  const counting = (amend) => (spawn, given) => {
    if (isSpawning) return spawn(...given);
    isSpawning = true;
    try {
      return spawn(...amend(given));
    } finally {
      isSpawning = false;
      random.split("process");
      publish(process.env);
    }
  };
  const withOurPair = (options) => {
    const ours = `${VARIABLE}=${random.describe(process.pid)}`;
    const replaced = (pair) => (pair.startsWith(`${VARIABLE}=`) ? ours : pair);
    if (options && options.envPairs) options.envPairs = options.envPairs.map(replaced);
    return options;
  };
  const children = require("child_process");
  intercept(
    children.ChildProcess.prototype,
    "spawn",
    counting((given) => given.map(withOurPair)),
  );
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    intercept(
      children,
      name,
      counting((given) => given.map(withOurs)),
    );
  }
  // By default Bun passes on the environment that it began with.
  const first = { ...process.env };
  const withEnv = (options) => withOurs({ ...options, env: (options && options.env) || first });
  const inBun = ([what, options]) =>
    Array.isArray(what) ? [what, withEnv(options)] : [withEnv(what)];
  for (const name of ["spawn", "spawnSync"]) intercept(global.Bun, name, counting(inBun));
  publish(process.env);
}

function deviceKey() {
  const device = fs.openSync("/dev/urandom", "r");
  const key = Buffer.alloc(16);
  fs.readSync(device, key, 0, key.length, null);
  fs.closeSync(device);
  return key;
}

// Returns how often the runtime on Linux has opened /dev/urandom before it runs a program.
function earlierOpenings() {
  if (!global.Bun) return 0;
  const isBefore = (version) => global.Bun.semver.order(global.Bun.version, version) < 0;
  return isBefore("1.4.0") ? 2 : isBefore("1.4.3") ? 1 : 0;
}

function findKey() {
  try {
    if (!folder) return deviceKey();
  } catch (_error) {
    // The program may read no files, so we work out what the tracer would answer.
  }
  const random = inheritedRandom();
  if (require("worker_threads").isMainThread) {
    for (let i = 0; i < earlierOpenings(); i++) random.split("device");
  }
  const key = random.split("device").draw("read");
  handOn(random);
  return key;
}

// ---- The seed

// Returns a function that yields 32-bit words by the sfc32 algorithm.
function generator(key) {
  const hash = crypto.createHash("sha256").update(key).digest();
  let [a, b, c, count] = [0, 4, 8, 12].map((offset) => hash.readInt32LE(offset));
  return () => {
    const word = (a + b + count) | 0;
    [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + word) | 0];
    count = (count + 1) | 0;
    return word >>> 0;
  };
}

const fraction = (next) => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;

// The original checks the arguments and makes the result, which `redraw` then changes.
function wrap(owner, name, redraw) {
  intercept(owner, name, (original, given) => {
    const done = typeof given[given.length - 1] === "function" ? given.pop() : null;
    const result = redraw(original(...given), ...given);
    return done ? process.nextTick(done, null, result) : result;
  });
}

function setSeed() {
  const key = findKey().toString("hex");
  const [nextForMath, next] = [generator(`${key} math`), generator(`${key} crypto`)];
  const fill = (target, offset = 0, size = undefined) => {
    const unit = target.BYTES_PER_ELEMENT || 1;
    const length = size === undefined ? target.byteLength - offset * unit : size * unit;
    const start = (target.byteOffset || 0) + offset * unit;
    const bytes = new Uint8Array(target.buffer || target, start, length);
    for (let i = 0; i < length; i++) bytes[i] = next();
    return target;
  };
  const uuid = () => {
    const bytes = fill(Buffer.alloc(16));
    [bytes[6], bytes[8]] = [(bytes[6] & 15) | 64, (bytes[8] & 63) | 128];
    return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  };
  Math.random = () => fraction(nextForMath);
  wrap(crypto, "randomBytes", (bytes) => fill(bytes));
  wrap(crypto, "randomFillSync", (target, _, offset, size) => fill(target, offset, size));
  crypto.randomFill = crypto.randomFillSync;
  wrap(crypto, "randomInt", (_, ...range) => {
    const [least, end] = range[1] === undefined ? [0, range[0]] : range;
    return least + Math.floor(fraction(next) * (end - least));
  });
  wrap(crypto, "randomUUID", uuid);
  wrap(crypto.webcrypto, "randomUUID", uuid);
  let issued = 0; // This keeps the ids of one millisecond in order.
  const ordered = (id) => id.slice(0, 15) + (issued++ % 4096).toString(16).padStart(3, "0");
  for (const owner of [crypto, global.Bun]) {
    wrap(owner, "randomUUIDv7", (id) => (id.length === 36 ? ordered(id) + uuid().slice(18) : id));
  }
  wrap(crypto.webcrypto, "getRandomValues", (target) => fill(target));
}

// ---- The clock

// Returns a function that tells the app's time in milliseconds. As for libfaketime, the file holds
// a time that stands, or with a sign an offset, in seconds with nine decimals.
function fileClock() {
  const [realNow, read] = [Date.now, fs.readFileSync];
  let setting = process.env.TEXTMCP_CLOCK;
  return () => {
    try {
      setting = read(`${folder}/clock`, "utf8");
    } catch (_error) {
      // The program may read no files, or be out of descriptors. The last setting then holds.
    }
    return Number(setting.replace(".", "").slice(0, -6)) + (/^[+-]/.test(setting) ? realNow() : 0);
  };
}

// Makes all in the language that tells the date use `now`, for the global object `realm`.
function setRealmClock(realm, now) {
  const { Date: RealDate, Intl, Temporal } = realm;
  intercept(RealDate, "now", now);
  const value = new Proxy(RealDate, {
    apply: (real) => new real(now()).toString(),
    construct: (real, given, kind) => Reflect.construct(real, given.length ? given : [now()], kind),
  });
  RealDate.prototype.constructor = value;
  Object.defineProperty(realm, "Date", { value, writable: true, configurable: true });
  if (Intl) {
    const formats = Intl.DateTimeFormat.prototype;
    const orNow = (date) => (date === undefined ? now() : date);
    intercept(formats, "formatToParts", (original, [date]) => original(orNow(date)));
    const formatOf = Object.getOwnPropertyDescriptor(formats, "format").get;
    Object.defineProperty(formats, "format", {
      get() {
        const format = formatOf.call(this);
        return (date) => format(orNow(date));
      },
    });
  }
  if (Temporal) {
    const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
    const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    intercept(Temporal.Now, "instant", instant);
    intercept(Temporal.Now, "zonedDateTimeISO", (_, [zone]) => zoned(zone));
    for (const kind of ["DateTime", "Date", "Time"]) {
      intercept(Temporal.Now, `plain${kind}ISO`, (_, [zone]) => zoned(zone)[`toPlain${kind}`]());
    }
  }
}

// Each context of the `vm` module has a `Date` of its own.
function setContextClocks(now) {
  const [vm, seen] = [require("vm"), new WeakSet()];
  intercept(vm, "createContext", (create, given) => {
    const context = create(...given);
    attempt("The clock is not applied to a vm context", () => {
      const realm = vm.runInContext("Date instanceof Function && this", context);
      if (realm && !seen.has(context)) setRealmClock(realm, now);
      seen.add(context);
    });
    return context;
  });
  // These would make their context without `vm.createContext`.
  const inNewContext = (script, object, options) => {
    const { contextName, contextCodeGeneration, microtaskMode } = options || {};
    const settings = { name: contextName, codeGeneration: contextCodeGeneration, microtaskMode };
    return script.runInContext(vm.createContext(object, settings), options);
  };
  intercept(vm.Script.prototype, "runInNewContext", (_, given, self) =>
    inNewContext(self, ...given),
  );
  intercept(vm, "runInNewContext", (_, [code, object, given]) => {
    const options = typeof given === "string" ? { filename: given } : given;
    return inNewContext(new vm.Script(code, options), object, options);
  });
}

function setClock() {
  const now = fileClock();
  setRealmClock(global, now);
  const { performance } = require("perf_hooks");
  const runs = /^[+-]/.test(process.env.TEXTMCP_CLOCK);
  const value = now() - (runs ? performance.now() : 0);
  Object.defineProperty(performance, "timeOrigin", { value, configurable: true });
  intercept(performance, "toJSON", (original) => ({ ...original(), timeOrigin: value }));
  const stamp = () => now().toString(16).padStart(12, "0").replace(/.{8}/, "$&-");
  intercept(crypto, "randomUUIDv7", (original, given) => stamp() + original(...given).slice(13));
  intercept(global.Bun, "randomUUIDv7", (original, given) => {
    const [encoding = "hex", time = now()] =
      typeof given[0] === "string" ? given : ["hex", ...given];
    return original(encoding, time);
  });
  if (global.File) {
    const dated = ([parts, name, options]) => [parts, name, { lastModified: now(), ...options }];
    global.File = new Proxy(global.File, {
      construct: (real, given, kind) => Reflect.construct(real, dated(given), kind),
    });
  }
  setContextClocks(now);
}

// ---- The start

// Bun preloads nothing into a worker by itself.
function preloadIntoWorkers(owner) {
  owner.Worker = new Proxy(owner.Worker, {
    construct(real, [script, options], kind) {
      const preload = [__filename].concat((options && options.preload) || []);
      return Reflect.construct(real, [script, { ...options, preload }], kind);
    },
  });
}

// Runs `action`. If that fails, the app goes on without it, and textmcp is told if it can be.
function attempt(effect, action) {
  try {
    action();
  } catch (error) {
    try {
      const runtime = global.Bun ? `Bun ${global.Bun.version}` : `Node ${process.version}`;
      if (folder) fs.appendFileSync(`${folder}/problems`, `${effect} in ${runtime}: ${error}.\n`);
    } catch (_error) {
      // The program may write no files.
    }
  }
}

// Deno would ask the user before each look at the environment. Under the tracer it needs no hook.
if (typeof Deno === "undefined") {
  attempt("The clock and seed are not applied", () => {
    folder = process.env.TEXTMCP_PINS;
    fs = require("fs");
    crypto = require("crypto");
    if (process.env.TEXTMCP_CLOCK) attempt("The clock is not applied", setClock);
    if (process.env[VARIABLE] || !folder) attempt("The seed is not applied", setSeed);
    if (folder && global.Bun) [global, require("worker_threads")].forEach(preloadIntoWorkers);
    require("module").syncBuiltinESMExports();
  });
}
