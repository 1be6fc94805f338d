// Answers the session's requests about one Node or Bun process.
"use strict";

const { Causes, now } = require("./causes.cjs");
const { Channel } = require("./channel.cjs");
const { watchForInk, watchForTextjs } = require("./frameworks.cjs");
const { Logs } = require("./logs.cjs");
const { Timers } = require("./timers.cjs");
const { Work } = require("./work.cjs");

const PROTOCOL = 1;
const RUNTIME = process.versions.bun ? "bun" : "node";

// Most programs never need this module, so it is loaded late.
const components = () => require("./components.cjs");

class Service {
  causes = new Causes();
  timers = new Timers(this.causes);
  work = new Work(this.causes);
  #channel;
  #view = null; // Ink or Text.js has one while it draws.
  #hasWarned = false;
  #listeningSince = null; // This is when the app began to read the terminal.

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

  attach(view) {
    this.#view = view;
    this.#listeningSince ??= now();
    this.#warnOnce(view.caveat);
    this.#greet();
  }

  detach(view) {
    if (view !== this.#view) return;
    this.#view = null;
    this.#greet();
  }

  noteCrash() {
    this.#channel.send({ event: "crashed" });
  }

  /** Calls `run`, which lends the terminal to another program, and serves nothing meanwhile. */
  stepAside(run) {
    this.#greet([]);
    try {
      return run();
    } finally {
      this.#greet();
    }
  }

  /** Returns the requests that it answers. A process that reads no keys, such as npm, has none. */
  get #operations() {
    if (this.#view) return ["state", "tree"];
    return this.#listeningSince === null ? [] : ["state"];
  }

  #greet(serves = this.#operations) {
    const framework = this.#view?.framework ?? `${RUNTIME} ${process.versions[RUNTIME]}`;
    this.#channel.send({
      event: "hello",
      protocol: PROTOCOL,
      framework,
      serves,
      thread: process.pid,
      pools: true,
    });
  }

  #answer({ id, op, since, cursor }) {
    const result = op === "state" ? this.#state(since, cursor) : this.#tree(cursor);
    const error = { kind: "unsupported", message: "This app's components can't be read." };
    this.#channel.send(result ? { id, result } : { id, error });
  }

  #tree(cursor) {
    return this.#withView((view) => ({ root: components().detailed(view.tree(cursor)) }));
  }

  /** Returns `read(view)`, or gives the view up if the framework is not as we know it. */
  #withView(read) {
    try {
      return this.#view && read(this.#view);
    } catch (error) {
      this.#warnOnce(`This app's components can't be read, so its tree is inferred: ${error}`);
      this.detach(this.#view);
      return null;
    }
  }

  #warnOnce(message) {
    if (!message || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#channel.log("warning", "bridge", message);
  }

  #state(since, cursor) {
    const { causes } = this;
    const hasDrawn = this.#withView((view) => view.draw());
    const callBegan = causes.callBegan(since);
    const timers = this.timers.state(callBegan);
    const work = this.work.state(callBegan, this.#listeningSince);
    const isRunning = causes.hasImmediates && causes.current >= callBegan;
    return {
      busy: hasDrawn || isRunning ? "event loop is running" : work.busy,
      focus: this.#withView((view) => components().focusIn(view.tree(cursor))),
      timer: timers.timer,
      repeating: timers.repeating || work.repeating,
      routine: timers.routine,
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
  watchForInk(service);
  watchForTextjs(service);
  if (RUNTIME === "node") require("./sandboxes.cjs").watchForSandboxes();
}

module.exports = { serve };
