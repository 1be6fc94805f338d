// Connects the app to its session. It never keeps the process alive, and never throws.
"use strict";

const { writeSync } = require("node:fs");
const { connect } = require("node:net");

const MAX_LOG_CHARS = 64_000;
// After this many waits of a millisecond, the session is taken for gone.
const MAX_STALLS = 5000;
const PAUSE = new Int32Array(new SharedArrayBuffer(4));

class Channel {
  #socket;

  constructor(address, onRequest) {
    let unread = "";
    this.#socket = connect(address).unref().setEncoding("utf8");
    this.#socket.on("error", () => this.close());
    this.#socket.on("data", (text) => {
      const lines = (unread + text).split("\n");
      unread = lines.pop();
      try {
        for (const line of lines) onRequest(JSON.parse(line));
      } catch {
        this.close(); // The session then serves the app as any terminal program.
      }
    });
  }

  /** Sends a message past the event loop, so that a crash or an exit can't lose the message. */
  send(message) {
    let unsent = Buffer.from(`${JSON.stringify(message)}\n`);
    for (let stalls = 0; unsent.length > 0 && !this.#socket.destroyed; ) {
      try {
        unsent = unsent.subarray(writeSync(this.#socket._handle.fd, unsent));
      } catch (error) {
        if (error.code === "EAGAIN" && stalls++ < MAX_STALLS) Atomics.wait(PAUSE, 0, 0, 1);
        else this.close();
      }
    }
  }

  log(level, source, message) {
    this.send({ event: "log", level, source, message: message.slice(0, MAX_LOG_CHARS) });
  }

  close() {
    this.#socket.destroy();
  }
}

module.exports = { Channel };
