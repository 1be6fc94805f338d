"""One run of the app: its process, its screen and its bridge.

Only the thread that holds the session's turn touches an `App`. So every byte is drawn and journaled
in one order, and a frame is exactly what the events before it leave.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from textmcp.errors import Code, TextmcpError
from textmcp.host.process import Process, readable
from textmcp.journal.model import Json, Kind, Status
from textmcp.project.launch import Launch
from textmcp.session.link import Link
from textmcp.session.logs import Logbook
from textmcp.session.recorder import Recorder
from textmcp.session.watcher import Watcher
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.search import Page

# All in seconds.
FIRST_PAUSE, LONGEST_PAUSE = 0.0002, 0.008  # between two looks at the app
FEED_TIME = 0.02  # spent drawing before the clock is looked at again
REPLY_DELAY = 0.25  # at most, for an app that goes on running after a query
LAST_WORDS = 1.0  # for the output of an app that has ended

MIN_READ, MAX_READ = 1024, 256 * 1024
MAX_REPLIES = 2**16  # bytes
COMMIT_BYTES = 2**20  # of events waiting in memory
LAST_LINES = 8
BRIDGE_ERRORS = {
    "unknown_route": Code.UNKNOWN_ROUTE,
    "bad_argument": Code.BAD_ARGUMENT,
    "fetch": Code.FETCH_FAILED,
    "timeout": Code.TIMEOUT,
}


class App:
    def __init__(
        self,
        launch: Launch,
        command: list[str],
        cwd: Path,
        size: tuple[int, int],
        recorder: Recorder,
        logs: Logbook,
        check_cancelled: Callable[[], None],
    ) -> None:
        self.recorder = recorder
        self.logs = logs
        self.terminal = Terminal(*size, theme=launch.config.theme or "dark")
        self.link = Link(self._on_bridge_event)
        env = launch.bridge_environment(launch.environment(), self.link.address)
        try:
            self.process = Process(command, cwd, env, *size)
        except TextmcpError:
            self.link.close()
            raise
        self.ended: Status | None = None
        self.failure: TextmcpError | None = None  # what its bridge could not load
        self.bridge_state: Json = {}
        self.on_output: Callable[[bytes], None] | None = None
        self.is_interrupted: Callable[[], bool] = lambda: False  # cuts settling short
        self.is_new_call = False  # the next input is the first of a call
        self.output_at = time.monotonic()
        self.check_cancelled = check_cancelled
        self._read_size = 4 * MIN_READ
        self._replies, self._asked_at = b"", 0.0  # to queries, not yet sent
        self._watcher = Watcher(self)
        self.settler = self._watcher.settler
        recorder.add(Kind.START, {"cols": size[0], "rows": size[1]})

    @property
    def descriptors(self) -> list[int]:
        exit_signal = [] if self.ended else [self.process.exit_signal]
        return [self.process.master, *exit_signal, *self.link.descriptors]

    @property
    def is_bridged(self) -> bool:
        return self.link.peer is not None and self.link.peer.greeted and not self.ended

    @property
    def owes_replies(self) -> bool:
        return bool(self._replies)

    def pump(self, timeout: float = 0) -> bool:
        """Take in what arrives within `timeout`. Returns whether any of it was output."""
        ready = readable(self.descriptors, timeout)
        drew = self.process.master in ready and self._take_output()
        if any(descriptor != self.process.master for descriptor in ready):
            self.link.exchange()
            if not self.ended and (status := self.process.status):
                deadline = time.monotonic() + LAST_WORDS
                while self._take_output() and time.monotonic() < deadline:
                    drew = True
                self._note_exit(status)
        self._answer_queries()
        if self.recorder.pending_bytes > COMMIT_BYTES:
            self.recorder.commit(self.terminal.frame())
        return drew

    def wait(self, done: Callable[[], object], timeout: float) -> bool:
        """Keep the app's output flowing until `done()`. Returns False if time runs out first."""
        deadline, pause = time.monotonic() + timeout, FIRST_PAUSE
        self.pump()
        while not done():
            self.check_cancelled()
            if (left := deadline - time.monotonic()) <= 0:
                return False
            pause = FIRST_PAUSE if self.pump(min(pause, left)) else min(pause * 1.5, LONGEST_PAUSE)
        return True

    def require_running(self) -> None:
        self.pump()
        if self.ended:
            raise TextmcpError(Code.EXITED, f"The app has ended ({self.ended}). Call reload.")

    def stimulate(self, *, is_escape: bool = False) -> None:
        """Call just before anything that the app must answer."""
        self.check_cancelled()
        self.require_running()
        self._answer_queries(now=True)
        self.terminal.mark()
        self._watcher.expect_answer(is_escape=is_escape, is_new_call=self.is_new_call)
        self.is_new_call = False

    def resize(self, cols: int, rows: int) -> None:
        self.stimulate()
        self.terminal.resize(cols, rows)
        self.recorder.add(Kind.RESIZE, {"cols": cols, "rows": rows})
        self.process.resize(cols, rows)

    def settle(self, timeout: float, *, starting: bool = False) -> Status:
        """Wait until the app has finished with its input, or for `timeout` at most."""
        reason = self._watcher.await_idle(timeout, starting)
        return self.ended or (Status("busy", reason) if reason else Status("idle"))

    def is_ready(self) -> bool:
        """Whether it has taken its input and would take more, whatever timers are pending."""
        return bool(self.ended) or self._watcher.is_ready()

    def watch(self) -> float | None:
        """Between calls, follow the app's timers. Returns when the app next needs attention."""
        if self.owes_replies:
            return time.monotonic()
        return None if self.ended or self.is_bridged else self._watcher.follow_timers()

    def refresh_bridge_state(self) -> None:
        if self.is_bridged:
            self._watcher.ask_bridge()

    def ask(self, op: str, timeout: float = 5.0, **fields: Any) -> Any:
        """Put a request to the app's bridge."""
        if (answer := self.request(op, timeout, **fields)) is None:
            why = f"has ended ({self.ended})" if self.ended else "is not answering"
            raise TextmcpError(Code.BRIDGE_FAILED, f"The app {why}. See logs, or call reload.")
        if isinstance(error := answer.get("error"), dict):
            code = BRIDGE_ERRORS.get(str(error.get("kind")), Code.BRIDGE_FAILED)
            raise TextmcpError(code, str(error.get("message")))
        return answer.get("result")

    def close(self) -> None:
        self.process.end()
        self.link.close()

    def request(self, op: str, timeout: float, **fields: Any) -> Json | None:
        """The bridge's whole answer, if one comes in time."""
        link, peer = self.link, self.link.peer
        link.request(op, **fields)

        def is_answered() -> bool:
            link.flush()
            return link.answer is not None or link.peer is not peer

        self.wait(is_answered, timeout)
        return link.answer

    def _take_output(self) -> bool:
        if not (data := self.process.read(self._read_size)):
            return False
        self.output_at = time.monotonic()
        self.recorder.add(Kind.OUTPUT, data)
        began = time.thread_time()
        replies = self.terminal.feed(data)
        self.recorder.note_drawing(time.thread_time() - began)
        # Plain text is quickest in bulk, but some output is a thousand times slower to draw.
        affordable = len(data) * FEED_TIME / max(time.monotonic() - self.output_at, 1e-6)
        self._read_size = int(max(MIN_READ, min(affordable, 2 * self._read_size, MAX_READ)))
        if replies and len(self._replies) < MAX_REPLIES:
            self._asked_at = self._asked_at if self._replies else self.output_at
            self._replies += replies
        if self.on_output:
            self.on_output(data)
        return True

    def _answer_queries(self, *, now: bool = False) -> None:
        """Reply once the app waits. An earlier reply would race with its drawing: vim, for one,
        leaves out its ruler if it finds input pending."""
        if not self._replies:
            return
        is_due = now or time.monotonic() - self._asked_at > REPLY_DELAY
        if not is_due and self._watcher.is_computing():
            return
        # Replies that find no room are lost: an app that never reads must not stall us.
        if written := self.process.write(self._replies):
            self.recorder.add(Kind.REPLY, self._replies[:written])
        self._replies = b""

    def _note_exit(self, status: Status) -> None:
        self.ended, self.bridge_state = status, {}
        self.recorder.add(Kind.EXIT, status._asdict())
        if not status.crashed:
            self.logs.add("info", "process", str(status))
            return
        frame = self.recorder.secrets.redact_frame(self.terminal.frame()).visible()
        lines = Page(frame.grid, frame.cols).text.strip("\n").split("\n")[-LAST_LINES:]
        self.logs.add("error", "process", "\n".join([str(status), *lines]))

    def _on_bridge_event(self, event: Json) -> None:
        message = str(event.get("message", ""))
        if event["event"] == "log":
            self.logs.add(str(event.get("level")), str(event.get("source", "app"))[:100], message)
        elif event["event"] == "failed":
            self.failure = TextmcpError(Code.LOAD_FAILED, message)
