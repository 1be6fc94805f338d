// Seeds a Node or Bun program from within. Their generators mix in the process's id and the CPU's
// noise, so seeded system calls don't fix them. Where nothing is traced, it sets the clock too.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const folder = process.env.TEXTMCP_PINS;

function tracedKey() {
  const device = fs.openSync("/dev/urandom", "r");
  const key = Buffer.alloc(16);
  fs.readSync(device, key, 0, key.length, null);
  fs.closeSync(device);
  return key.toString("hex");
}

// Each process lengthens the file, so no two have the same key.
function untracedKey() {
  fs.appendFileSync(`${folder}/seed`, ".");
  return fs.readFileSync(`${folder}/seed`, "utf8");
}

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
  const original = owner?.[name];
  if (!original) return;
  owner[name] = function (...given) {
    const done = typeof given.at(-1) === "function" ? given.pop() : null;
    const result = redraw(original.apply(this, given), ...given);
    return done ? process.nextTick(done, null, result) : result;
  };
}

function seed(key) {
  const [nextForMath, next] = [generator(`${key} math`), generator(`${key} crypto`)];
  const fill = (target, offset = 0, size = undefined) => {
    const unit = target.BYTES_PER_ELEMENT ?? 1;
    const length = size === undefined ? target.byteLength - offset * unit : size * unit;
    const start = (target.byteOffset ?? 0) + offset * unit;
    const bytes = new Uint8Array(target.buffer ?? target, start, length);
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
  for (const owner of [crypto, globalThis.Bun]) {
    wrap(owner, "randomUUIDv7", (id) => (id.length === 36 ? ordered(id) + uuid().slice(18) : id));
  }
  wrap(crypto.webcrypto, "getRandomValues", (target) => fill(target));
  require("node:module").syncBuiltinESMExports();
}

// As for libfaketime, the file holds a time that stands, or with a sign an offset, in seconds.
function setClock() {
  const realNow = Date.now;
  const now = () => {
    const setting = fs.readFileSync(`${folder}/clock`, "utf8");
    return Math.round(setting * 1000) + (/^[+-]/.test(setting) ? realNow() : 0);
  };
  Date.now = now;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: (real) => new real(now()).toString(),
    construct: (real, given, kind) => Reflect.construct(real, given.length ? given : [now()], kind),
  });
}

if (!folder) seed(tracedKey());
if (folder && fs.existsSync(`${folder}/seed`)) seed(untracedKey());
if (folder && fs.existsSync(`${folder}/clock`)) setClock();
