// Node programs that answer the Nth key with `answer N`: `node workers.js MODE`.
const { execFile } = require("node:child_process");
const fs = require("node:fs");

let count = 0;
const answer = () => process.stdout.write(`\x1b[2;1H\x1b[Kanswer ${++count}`);
const modes = {
  instant: answer,
  timer: () => setTimeout(answer, 300),
  child: () => execFile("sleep", ["0.3"], answer),
  file: () => fs.readFile(__filename, answer),
  pool: () => require("node:crypto").pbkdf2("a", "b", 400000, 32, "sha512", answer),
  http: () => fetch(process.argv[3]).then((reply) => reply.text()).then(answer),
};

process.stdin.setRawMode(true).on("data", modes[process.argv[2]]);
process.stdout.write("\x1b[2J\x1b[Hready");
