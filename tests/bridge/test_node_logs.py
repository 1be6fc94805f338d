"""A Node or Bun program's console and errors reach the logs, and it behaves as before."""

import json
import re

import pytest

from tests.node.support import runtime
from tests.support import eventually, require

TALKER = """
const { execFileSync } = require("node:child_process");
const { Worker } = require("node:worker_threads");

console.debug("one %d", 1);
console.log({ two: Promise.resolve(2) }, process.execArgv);
const { warn } = console;
console.warn = (...args) => warn("replaced", ...args);
console.warn("three");
console.error(new Error("four", { cause: "five" }));
console.assert(true, "never");
if (!process.versions.bun) console.trace("six");
console.log("helper said", execFileSync(process.execPath, ["-e", "console.log('seven')"]).length);
process.once("unhandledRejection", () => {
  new Worker("1", { eval: true }).on("exit", () => setTimeout(function late() {
    throw new TypeError("nine");
  }));
});
Promise.reject(new Error("eight"));
"""


def run(launch, command, **options):
    """Run a program to its end. Return its last reply, each log's first line, and the session."""
    session = launch(command, rows=90, cols=200, **options)
    eventually(lambda: session.read_frame().status.startswith("exited"))
    reply = session.read_frame()
    assert reply.status == "exited 1"
    return reply, re.findall(r"ms (\w+ \[(?!process)\w+\]: .*)", session.logs().text), session


def printed(reply):
    """Return the screen's lines, without the stack frame that Bun adds after a preload."""
    return [line for line in reply.frame.lines if line and "(native:" not in line]


@pytest.mark.parametrize("name", ["node", "bun"])
def test_the_console_and_errors(launch, tmp_path, name):
    (tmp_path / "talker.js").write_text(TALKER)
    reply, entries, session = run(launch, [runtime(name), "talker.js"])
    assert [entry for entry in entries if "Trace: six" not in entry] == [
        "debug [console]: one 1",
        "info [console]: { two: Promise { 2 } } []",
        "warning [console]: three",
        "error [console]: Error: four",
        "info [console]: helper said 6",
        "error [uncaught]: Error: eight",
        "error [uncaught]: TypeError: nine",
    ]
    assert re.search(r"TypeError: nine\n +at .*late.*talker.js:16", session.logs().text)
    plain, entries, _ = run(launch, [runtime(name), "talker.js"], env={"TEXTMCP_NO_BRIDGE": "1"})
    assert (printed(plain), entries) == (printed(reply), [])


@pytest.mark.parametrize("name", ["node", "bun"])
def test_a_warning_and_a_rejection_that_ends_the_program(launch, name):
    source = "process.emitWarning('old'); setTimeout(() => Promise.reject(new Error('lost')))"
    _, entries, _ = run(launch, [runtime(name), "-e", source])
    assert entries == ["warning [warning]: Warning: old", "error [uncaught]: Error: lost"]


def test_stacks_are_as_without_the_bridge(launch, tmp_path):
    (tmp_path / "thrower.js").write_text("""
        process.on("exit", () => console.log(new Error("under a patch").stack));
        process.stdin.on("data", () => {
          console.log(new Error("only printed").stack);
          throw new Error("thrown");
        });
        console.log("ready");
    """)

    def crash(**env):
        session = launch([runtime("node"), "thrower.js"], rows=90, cols=200, env=env)
        session.wait_for("ready")
        session.press("enter")
        return session.wait_for("Error: thrown", exit=True).frame.text

    assert crash() == crash(TEXTMCP_NO_BRIDGE="1")


def test_behind_npm_with_options_of_its_own(launch, tmp_path):
    (tmp_path / "own.js").write_text("globalThis.own = 'loaded'")
    start = 'node -e "console.log(own); process.exitCode = 1"'
    (tmp_path / "package.json").write_text(json.dumps({"scripts": {"start": start}}))
    env = {"NODE_OPTIONS": "--require ./own.js", "npm_config_update_notifier": "false"}
    _, entries, _ = run(launch, [require("npm"), "run", "--silent", "start"], env=env)
    assert entries == ["info [console]: loaded"]


@pytest.mark.parametrize("name", ["node", "bun"])
def test_it_keeps_no_process_alive(launch, name):
    source = "setTimeout(() => console.log('done'), 50); process.exitCode = 1"
    assert run(launch, [runtime(name), "-e", source])[1] == ["info [console]: done"]


def test_a_session_that_has_gone(launch):
    source = "console.log('alone'); setTimeout(() => process.exit(1), 1)"
    command = ["env", "TEXTMCP_BRIDGE=gone", runtime("node"), "-e", source]
    reply, entries, _ = run(launch, command)
    assert (reply.frame.lines[0], entries) == ("alone", [])
