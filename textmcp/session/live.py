"""A running session: one app at a time, its logs and its journal.

Calls take turns. The thread whose turn it is also reads the app's output; between calls a
background thread does, so the app never blocks on a full terminal.
"""

import os
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.host.process import readable
from textmcp.journal.model import (
    END,
    LAUNCH,
    Json,
    Place,
    Status,
    Step,
    StoredFile,
    launch_arguments,
)
from textmcp.project.fixture import FixtureCopy
from textmcp.project.launch import Launch
from textmcp.project.recordings import root_as_stored
from textmcp.project.routes import Routes, is_home
from textmcp.session.app import App
from textmcp.session.call import Call
from textmcp.session.keyboard import Keyboard
from textmcp.session.logs import Logbook, LogFile
from textmcp.session.recorder import Recorder
from textmcp.terminal.frame import Frame, Region
from textmcp.terminal.keys import parse_keys

# All in seconds.
START_TIMEOUT = 10.0
COMMIT_INTERVAL = 0.25  # between calls
LOG_INTERVAL = 0.5
REPLY_TIME = 0.01


@dataclass(frozen=True)
class Beginning:
    """How the app last started, from where the steps since can be replayed."""

    step: int
    path: str
    size: tuple[int, int]
    files: list[StoredFile] | TextmcpError | None


class LiveSession:
    def __init__(
        self,
        launch: Launch,
        journal: Path | None = None,
        *,
        meta: Json | None = None,
        verbose: bool = False,
        on_app: Callable[[App], None] = lambda _: None,
    ) -> None:
        config = launch.config
        self.launch = launch
        self.recorder = Recorder(launch.secrets())
        self.logs = Logbook(self.recorder, verbose=verbose)
        self.routes = Routes(config.routes, config.path)
        self.size = (config.cols, config.rows)
        self.steps = 0
        self.has_run = False
        self.last_href = config.path  # where the app was last seen, and a reload returns to
        self.beginning = Beginning(0, config.path, self.size, None)
        self.last_shown: Frame | None = None  # what `view: "changes"` is relative to
        self.launched = Call(LAUNCH, {})
        self._journal, self._meta = journal, meta or {}
        self._on_app = on_app  # sees each app before any of its output is read
        self._app: App | None = None
        self._keyboard: Keyboard | None = None
        self._failure = TextmcpError(Code.START_FAILED, "The app has not been started.")
        self._copy: FixtureCopy | None = None  # it outlives a restart, as a real folder would
        self._lock, self._queue = threading.Lock(), threading.Lock()
        self._started, self._closing = threading.Event(), threading.Event()
        self._cancelled: Callable[[], bool] | None = None
        self._called_at = 0.0
        self._wakeup, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._thread = threading.Thread(target=self._run, name="textmcp-session", daemon=True)

    def start(self) -> None:
        """Start the app, without waiting for it."""
        self._thread.start()

    def await_start(self) -> None:
        self._started.wait()

    @property
    def app(self) -> App:
        """The app. Raises why, if it could not start."""
        if self._app is None or self._app.failure:
            failure = self._app.failure if self._app and self._app.failure else self._failure
            raise TextmcpError(failure.code, failure.message)
        return self._app

    @property
    def keyboard(self) -> Keyboard:
        app = self.app
        if self._keyboard is None:
            self._keyboard = Keyboard(app)
        return self._keyboard

    @property
    def state(self) -> str:
        """In a word or two, without taking a turn."""
        if not self._started.is_set():
            return "starting"
        app = self._app
        return str(app.ended or "running") if app and not app.failure else "could not start"

    @contextmanager
    def turn(self, cancelled: Callable[[], bool] | None = None) -> Iterator[None]:
        """Have the session to oneself. Waits end early once `cancelled()`."""
        while not self._started.wait(0.05):
            self._check(cancelled)
        with self._queue, self._lock:
            self._cancelled = cancelled
            try:
                self._check(cancelled)
                yield
            finally:
                self._cancelled, self._called_at = None, time.monotonic()
                self._wake()

    @contextmanager
    def step(self, tool: str, arguments: Json) -> Iterator[Call]:
        """Make what happens inside a step of the journal. A failure becomes the call's error."""
        call, began = Call(tool, arguments), self.recorder.now
        self.recorder.begin(self.steps, arguments)
        if self._app:
            self._app.is_new_call = True
        try:
            with call.catching():
                yield call
        finally:
            self._finish(call, began)

    def catch_up(self) -> None:
        """Take in what the app has written, without waiting for more."""
        if self._app:
            self._app.pump()
        self.logs.read_files()

    def observe(self, status: Status, tool: str = "", arguments: Json | None = None) -> Step:
        """The app as it is now, as a step that is not journaled."""
        frame = self.app.terminal.frame()
        self.logs.read_files()
        return Step(
            self.steps,
            tool,
            arguments or {},
            at=self.recorder.now,
            duration=0,
            frame=frame,
            status=status,
            place=self.place(frame),
            new_errors=tuple(self.logs.new_errors),
        )

    def place(self, frame: Frame) -> Place:
        state = self.app.bridge_state if self.app.is_bridged else {}
        href, pattern, title = (_text(state.get(key)) for key in ("href", "pattern", "title"))
        configured = self.routes.locate(frame)
        if configured.href and (configured.pattern != "/" or not href):
            href, pattern = configured[:2]
        self.last_href = href or self.last_href
        return Place(href, pattern, title, describe_node(state.get("focus")))

    def restart(self, href: str) -> Status:
        """Start the app afresh, and bring it to `href`."""
        destination = self.routes.resolve(href)
        self._stop_app()
        self.last_href = href
        self._start_app(href, destination.args if destination else [])
        status = self.app.settle(START_TIMEOUT, starting=True)
        if destination and destination.keys:
            self.keyboard.press(parse_keys(destination.keys))
        elif destination or is_home(href) or self.launch.is_app_directory:
            return self.app.ended or status
        elif self.app.is_bridged:
            self.app.stimulate()
            self.app.ask("navigate", path=href, replace=False)
        else:
            raise self.unknown_route(href)
        return self.app.settle(START_TIMEOUT, starting=True)

    def reread_config(self) -> None:
        """Take up routes that were added since the session began."""
        if (launch := self.launch.refreshed()) != self.launch:
            self.launch = launch
            self.routes.configure(launch.config.routes)
            self.recorder.update_launch(launch.portable())

    def unknown_route(self, href: str) -> TextmcpError:
        known = ", ".join(dict.fromkeys(["/", *self.routes.configured]))
        return TextmcpError(
            Code.UNKNOWN_ROUTE,
            f"No route matches {href}. The routes are: {known}."
            ' Add one to textmcp.toml as [routes."/path"], with args or keys.',
        )

    def close(self) -> Call | None:
        """End the journal and the app. Returns the last step, unless it was closed before."""
        self._closing.set()
        self._wake()
        if self._thread.is_alive():
            self._thread.join()
        with self._lock:
            if self._waker < 0:
                return None
            with self.step(END, {}) as call, suppress(TextmcpError):
                self.app.check_cancelled = lambda: None  # closing must not cancel its own step
                call.status = self.app.settle(0)
            self.recorder.close()
            self._stop_app()
            if self._copy:
                self._copy.remove()
            waker, self._waker = self._waker, -1
            os.close(waker)
            os.close(self._wakeup)
            return call

    def _run(self) -> None:
        with self._lock:
            try:
                self._launch()
            finally:
                self._started.set()
        committed = time.monotonic()
        while not self._closing.is_set():
            with self._queue:  # a waiting call goes first, even during a flood
                reply_due = self._called_at + REPLY_TIME
            if (pause := reply_due - time.monotonic()) > 0:
                time.sleep(pause)  # and so does its reply, which needs the interpreter
                continue
            descriptors, dues = [self._wakeup], list[float]()
            with self._lock:
                if (app := self._app) and not self._closing.is_set():
                    self.catch_up()
                    now = time.monotonic()
                    if not self.recorder.has_pending or now > committed + COMMIT_INTERVAL:
                        committed = now
                        self.recorder.commit(app.terminal.frame())
                    descriptors += app.descriptors
                    dues += [committed + COMMIT_INTERVAL] * self.recorder.has_pending
                    dues += [now + LOG_INTERVAL] * bool(self.logs.followed)
                    dues += filter(None, [app.watch()])
            timeout = max(min(dues) - time.monotonic(), 0.002) if dues else None
            if self._wakeup in readable(descriptors, timeout):
                os.read(self._wakeup, 4096)

    def _launch(self) -> None:
        settings = self.launch.portable()
        if self._journal:
            meta = {"launch": settings, "root": root_as_stored(self.launch.root, self._journal)}
            masks = {"masks": self.launch.config.masks} if self.launch.config.masks else {}
            self.recorder.open(self._journal, meta | masks | self._meta, self.launch.files or ())
        with self.step(LAUNCH, launch_arguments(settings)) as self.launched:
            for warning in self.launch.warnings:
                self.logs.add("warning", "textmcp", warning)
            self.launched.status = self.restart(self.launch.config.path)

    def _start_app(self, href: str, args: list[str]) -> None:
        launch = self.launch
        try:
            if launch.files is not None and self._copy is None:
                self._copy = FixtureCopy(launch.files, launch.config.fixture)
            files = self._copy.snapshot() if self._copy else None
            self.beginning = Beginning(self.steps, href, self.size, files)
            cwd = launch.cwd(self._copy.folder if self._copy else None)
            command = launch.command(href, args)
            self.logs.followed = self.logs.followed or [
                LogFile(name, cwd / launch.expand(name)) for name in launch.config.log_files
            ]
            self._app = App(launch, command, cwd, self.size, self.recorder, self.logs, self._check)
        except (TextmcpError, OSError) as error:
            if isinstance(error, OSError):
                error = TextmcpError(Code.START_FAILED, f"Cannot start the app: {error}.")
            self._failure = error
            self.logs.add("error", "process", error.message)
            raise error from None
        self.has_run = True
        self._on_app(self._app)
        name = shlex.join([*launch.portable().get("command", ["app/"]), *args])
        self.logs.add("info", "process", f"started {name}")

    def _stop_app(self) -> None:
        if self._app:
            self._app.close()
            self._app = self._keyboard = None

    def _finish(self, call: Call, began: float) -> None:
        step = Step(self.steps, call.tool, call.arguments, 0, 0)
        if self._keyboard:
            self._keyboard.notice_dots()
        if call.status and self._app and not self._app.failure:
            try:
                step = self.observe(call.status, call.tool, call.arguments)
            except TextmcpError as error:
                call.error = error
        call.step = replace(
            step,
            at=began,
            duration=self.recorder.now - began,
            error=call.error_text,
            result=call.result,
        )
        screen = step.frame or (self._app.terminal.frame() if self._app else Frame(1, ()))
        call.stored = self.recorder.commit(screen, call.step) or call.step
        self.steps += 1

    def is_cancelled(self) -> bool:
        return self._closing.is_set() or bool(self._cancelled and self._cancelled())

    def _check(self, cancelled: Callable[[], bool] | None = None) -> None:
        if self._closing.is_set():
            raise TextmcpError(Code.CANCELLED, "The session has been closed.")
        if (is_cancelled := cancelled or self._cancelled) and is_cancelled():
            raise TextmcpError(Code.CANCELLED, "The call was cancelled.")

    def _wake(self) -> None:
        with suppress(OSError):
            os.write(self._waker, b".")


def describe_node(node: object) -> str | None:
    """A widget in a few words: `log VerticalScroll [4,12 92×18]`."""
    if not isinstance(node, dict):
        return None
    bounds = node.get("bounds")
    region = Region(*bounds) if isinstance(bounds, list) and len(bounds) == 4 else None
    return " ".join(str(part) for part in (node.get("id"), node.get("type"), region) if part)


def _text(value: object) -> str | None:
    return None if value is None else str(value)
