// Draws a spinner on its first row. The key x starts the work that its first argument names, whose
// answer goes on the second row.
const { exec, spawn } = require("node:child_process");
const { readFile } = require("node:fs/promises");
const http = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

const [mode, url] = process.argv.slice(2);
const WORDS = [..."abcdefghijklmn"];
const draw = (row, text) => process.stdout.write(`\x1b[${row};1H${text}\x1b[K`);
const answer = () => draw(2, "answer");
const say = (index) => (index < WORDS.length ? draw(2, WORDS.slice(0, index + 1).join(" ")) : answer());

let turns = 0;
const spin = () => draw(1, `ready ${"|/-\\"[turns++ % 4]}`);
setInterval(spin, 100);
let blink = setInterval(spin, 500);
let wake;
const jobs = [];
if (mode === "polled") setInterval(() => jobs.shift()?.(), 50);

const MODES = {
  debounce: () => setTimeout(answer, 600),
  interval() {
    let index = 0;
    const timer = setInterval(() => {
      if (index === WORDS.length) clearInterval(timer);
      say(index++);
    }, 80);
  },
  chain(index = 0) {
    say(index);
    if (index < WORDS.length) setTimeout(MODES.chain, 70 + index, index + 1);
  },
  async sleeps() {
    for (let index = 0; index <= WORDS.length; index++) await sleep(80, say(index));
  },
  scheduled: () => [...WORDS, ""].forEach((_, index) => setTimeout(say, 90 * index, index)),
  signal: () => AbortSignal.timeout(300).addEventListener("abort", answer),
  // A periodic tick takes the keys up, as in a game.
  polled: () => jobs.push(MODES.debounce),
  child: () => exec("sleep 0.2", () => setTimeout(answer, 150)),
  file: () => readFile(__filename).then(() => setTimeout(answer, 150)),
  queue: () => wake(),
  async fetch() {
    for await (const chunk of (await fetch(url)).body) draw(3, Buffer.from(chunk));
    answer();
  },
  http: () => http.get(url, (response) => response.on("data", (d) => draw(3, d)).on("end", answer)),
  // None of this is work that anybody waits for.
  routine() {
    clearInterval(blink);
    blink = setInterval(spin, 500);
    setTimeout(() => {}, 60_000);
    daemon.stdin.write("x");
    new Promise((resolve) => process.stdin.once("data", resolve));
    answer();
  },
};

const daemon = mode === "routine" && spawn("cat").on("exit", () => {});
new Promise((resolve) => {
  wake = resolve;
}).then(MODES.debounce);
(async () => {
  while (mode === "routine") await sleep(300, await readFile(__filename));
})();

process.stdin.setRawMode(true).on("data", () => {
  if (mode !== "polled") draw(2, "working");
  MODES[mode]();
});
spin();
