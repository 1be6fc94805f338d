"""One recording, from taking the person's terminal to giving it back."""

import signal
import time
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.files import check_target
from textmcp.journal.model import Status
from textmcp.project.launch import Launch
from textmcp.record import screen
from textmcp.record.console import Console, Resized
from textmcp.record.gestures import key_of
from textmcp.record.relay import Relay
from textmcp.session.app import App
from textmcp.session.listener import OutputListener
from textmcp.session.live import LiveSession
from textmcp.session.pace import INTERRUPT_KEYS

START_HOLD = 0.5  # seconds that a key waits for an app that looks started, but is not yet idle


class RecordedSession:
    def __init__(self, launch: Launch, journal: Path, console: Console) -> None:
        check_target(journal, over="nothing")
        self.session = LiveSession(launch, journal, on_app=self._adopt)
        self._console = console
        self._app: App | None = None
        self._held_since: float | None = None

    def run(self) -> int:
        """Record until the app ends. Returns its exit status, as a shell would report it."""
        with self._console.taken_over():
            try:
                self.session.start()
                with self.session.turn():
                    self._check_start()
                    Relay(self.session, self._console).run()
                    ended = self.session.app.ended
            finally:
                try:
                    self.session.close()
                finally:
                    if self._app:
                        self._console.write(screen.closing(self._app.terminal))
        return _exit_status(ended) if ended else 128 + (self._console.stop_signal or 0)

    def _adopt(self, app: App) -> None:
        self._app = app
        self._console.write(screen.opening(app.terminal.rows))
        self._console.events.append(Resized())  # the window may have changed while we loaded
        app.listeners.append(OutputListener(self._console.write))
        app.deadline.is_interrupted = lambda: self._cuts_start_short(app)

    def _cuts_start_short(self, app: App) -> bool:
        """Early keys wait for the first frame, which live replay has to find again."""
        console = self._console
        console.poll()
        if console.stop_signal or self.session.recorder.problem:
            return True
        inputs = [event for event in console.events if not isinstance(event, Resized)]
        if any(str(key_of(event)) in INTERRUPT_KEYS for event in inputs):
            return True
        if not (inputs and app.process.is_raw and app.terminal.frame().text.strip()):
            return False
        self._held_since = self._held_since or time.monotonic()
        return time.monotonic() - self._held_since > START_HOLD

    def _check_start(self) -> None:
        if problem := self.session.recorder.problem:
            raise TextmcpError(Code.CANNOT_WRITE, problem)
        if error := self.session.launched.error:
            raise error


def _exit_status(status: Status) -> int:
    if status.state == "exited":
        return int(status.detail)
    named = signal.Signals.__members__.get(status.detail)
    return 128 + (named or int(status.detail.removeprefix("signal ")))
