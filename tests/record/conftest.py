"""Stands in for a person's terminal with a real tmux, on a socket of its own."""

import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import TEXTMCP, eventually, require
from textmcp import Journal, TextmcpError
from textmcp.journal.events import Kind
from textmcp.reports.terminal_report import details
from textmcp.testing.loading import load_test
from textmcp.testing.runner import run_test

# This notes the terminal's settings around a command. `cat` then stands in for a shell's prompt.
SCRIPT = """stty -g > before; sh -c 'echo $$ > pid; exec "$@"' sh {command}; status=$?
stty -g > after; echo "status $status"; exec cat"""


class Pane:
    """Runs textmcp in a tmux pane, sends it keys, and reads its screen and its journal."""

    def __init__(self, folder, socket):
        self.folder, self.journal = folder, folder / "made.db"
        self._tmux = [require("tmux"), "-u", "-f", os.devnull, "-S", str(socket)]

    def tmux(self, *words, **options):
        command = [*self._tmux, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, **options).stdout

    def record(self, *command, options=("-o", "made.db"), program=(TEXTMCP,)):
        self.run("record", *options, "--", *command, program=program)

    def run(self, *words, program=(TEXTMCP,)):
        script = SCRIPT.format(command=shlex.join([*program, *words]))
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", self.folder, "sh", "-c", script)

    def keys(self, *names):
        self.tmux("send-keys", *names)

    def send(self, data):
        self.keys("-H", *(f"{byte:02x}" for byte in data.encode()))

    def paste(self, text):
        self.tmux("set-buffer", text, ";", "paste-buffer", "-p")

    def show(self, template):
        return self.tmux("display-message", "-p", template).strip()

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    @property
    def app(self):
        """Return the process of the recorded app, which is its keeper's child."""
        children = psutil.Process(self.pid).children()
        [app] = [app for child in children for app in child.children()]
        return app

    def see(self, text):
        try:
            eventually(lambda: text in self.screen)
        except AssertionError:
            pytest.fail(f"{text!r} never showed on:\n{self.screen}")

    def ends_with(self, status):
        self.see(f"status {status}\n")
        assert (self.folder / "before").read_text() == (self.folder / "after").read_text()

    @property
    def steps(self):
        with suppress(TextmcpError), Journal(self.journal) as journal:
            return list(journal.steps())
        return []

    @property
    def calls(self):
        """Return the calls for what the person did, without what depends on the machine's speed."""
        return [
            (step.tool, {key: value for key, value in step.arguments.items() if key != "settleMs"})
            for step in self.steps
            if step.tool not in ("launch", "wait_for", "end")
        ]

    def events(self, kind: Kind):
        with Journal(self.journal) as journal:
            return [event.data for event in journal.events() if event.kind == kind]

    def await_calls(self, count):
        eventually(lambda: len(self.calls) >= count)

    def replays(self):
        outcome = run_test(load_test(self.journal))
        assert outcome.same, "\n".join([str(outcome.error), *details(outcome)])


@pytest.fixture
def pane(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory() as short:  # A socket's path must be short.
        pane = Pane(tmp_path, Path(short, "tmux"))
        yield pane
        pane.tmux("kill-server")
