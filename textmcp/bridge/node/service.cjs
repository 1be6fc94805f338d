// Answers the session's requests about one Node or Bun process.
"use strict";

const { Causes, now } = require("./causes.cjs");
const { Channel } = require("./channel.cjs");
const { Logs } = require("./logs.cjs");
const { Timers } = require("./timers.cjs");
const { Work } = require("./work.cjs");

const PROTOCOL = 1;
const RUNTIME = process.versions.bun ? "bun" : "node";

class Service {
  causes = new Causes();
  timers = new Timers(this.causes);
  work = new Work(this.causes);
  #channel;
  #listeningSince = null; // to the terminal

  constructor(address) {
    this.#channel = new Channel(address, (request) => this.#answer(request));
    this.logs = new Logs(this.#channel);
    this.#greet();
  }

  onInput = () => {
    this.timers.noteInput();
    this.causes.enterInput();
  };

  onListening = () => {
    if (this.#listeningSince !== null) return;
    this.#listeningSince = now();
    this.#greet();
  };

  /** A process that reads no keys through its event loop, such as npm, knows of no input. */
  #greet() {
    this.#channel.send({
      event: "hello",
      protocol: PROTOCOL,
      framework: `${RUNTIME} ${process.versions[RUNTIME]}`,
      serves: this.#listeningSince === null ? [] : ["state"],
      thread: process.pid,
    });
  }

  #answer({ id, since }) {
    this.#channel.send({ id, result: this.#state(since) });
  }

  #state(since) {
    const { causes } = this;
    const callBegan = causes.callBegan(since);
    const timers = this.timers.state(callBegan);
    const work = this.work.state(callBegan, this.#listeningSince);
    const isRunning = causes.hasImmediates && causes.current >= callBegan;
    return {
      busy: isRunning ? "event loop is running" : work.busy,
      timer: timers.timer,
      repeating: timers.repeating || work.repeating,
    };
  }
}

function serve(address) {
  const service = new Service(address);
  const runtime = require(`./on-${RUNTIME}.cjs`);
  service.logs.watchConsole();
  runtime.watchErrors(service.logs);
  service.work.watch();
  runtime.watchLoop(service);
}

module.exports = { serve };
