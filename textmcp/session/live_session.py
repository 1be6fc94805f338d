"""A running session: one app at a time, its logs and its journal."""

import math
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import without_placeholders
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import END, LAUNCH, Place, Status, Step, launch_arguments
from textmcp.core.stored_file import StoredFile
from textmcp.core.times import format_moment
from textmcp.host.pins import Clock
from textmcp.project.fixture import snapshot
from textmcp.project.launch import Launch
from textmcp.project.launch_warnings import warnings_about
from textmcp.project.root import root_as_stored
from textmcp.project.routes import Routes, is_home
from textmcp.project.workspace import Workspace
from textmcp.session.call import Call, as_textmcp_error
from textmcp.session.deadline import Deadline, never
from textmcp.session.journaling import Journaling
from textmcp.session.keyboard import Keyboard
from textmcp.session.logbook import Logbook
from textmcp.session.observer import Observer
from textmcp.session.path_spotter import PathSpotter
from textmcp.session.recorder import Recorder
from textmcp.session.running_app import App
from textmcp.session.supervisor import Agenda, Duties, Supervisor
from textmcp.session.watcher import Watcher, open_debug_log
from textmcp.terminal.input.key_names import parse_keys

# All in seconds.
COMMIT_INTERVAL = 0.25  # between calls
LOG_INTERVAL = 0.5

NO_SCREEN = Frame(1, ())


@dataclass(frozen=True)
class Beginning:
    """How the app last started, from where the steps since can be replayed."""

    step: int
    path: str
    size: tuple[int, int]
    files: list[StoredFile] | TextmcpError | None
    clock: str | None = None


class Started(NamedTuple):
    """An app, and all that lasts as long as it does."""

    app: App
    watcher: Watcher
    keyboard: Keyboard
    journaling: Journaling
    observer: Observer


class LiveSession:
    def __init__(
        self,
        launch: Launch,
        journal: Path | None = None,
        *,
        meta: Json | None = None,
        verbose: bool = False,
    ) -> None:
        config = launch.config
        self.origin = launch  # as its journal tells it; a fresh reload changes only `launch`
        self.launch = launch
        self.recorder = Recorder(launch.secrets())
        self.logs = Logbook(self.recorder, verbose=verbose)
        self.routes = Routes(config.routes, config.path)
        self.deadline = Deadline()
        self.size = (config.cols, config.rows)
        self.clock: Clock | None = None  # from the first start on; it outlives a restart
        self.steps = 0
        self.has_run = False
        self.ports: set[int] = set()  # that its services have been given so far
        self.beginning = Beginning(0, config.path, self.size, None)
        self.last_shown: Frame | None = None  # what `view: "changes"` is relative to
        self.launched, self.closed = Call(LAUNCH, {}), Call(END, {})
        self.on_app: list[Callable[[App], None]] = []  # see each app before its output is read
        self.notes: list[str] = []  # for the next header, which takes them
        self._journal, self._meta = journal, meta or {}
        self._started: Started | None = None
        self._failure = TextmcpError(Code.START_FAILED, "The app has not been started.")
        self._workspace = Workspace()
        self._paths = PathSpotter(launch.root, self.recorder)
        self._committed_at = 0.0
        duties = Duties(self._begin, self._attend, self._report, self._end)
        self._supervisor = Supervisor(duties, self.deadline)

    def start(self) -> None:
        """Start the app, without waiting for it."""
        self._supervisor.start()

    def await_start(self) -> None:
        self._supervisor.has_begun.wait()

    def close(self) -> None:
        """End the journal and the app."""
        self._supervisor.stop()

    def turn(self, cancelled: Callable[[], bool] = never) -> AbstractContextManager[None]:
        """Have the session to oneself. Waits end early once `cancelled()`."""
        return self._supervisor.turn(cancelled)

    @property
    def state(self) -> str:
        """In a word or two, without taking a turn."""
        if not self._supervisor.has_begun.is_set():
            return "starting"
        app = self._started and self._started.app
        return str(app.ended or "running") if app and not app.failure else "could not start"

    @property
    def started(self) -> Started:
        """Raises why, if the app could not start or can't be followed."""
        if self._started and not self._started.app.failure:
            return self._started
        failure = (self._started and self._started.app.failure) or self._failure
        raise TextmcpError(failure.code, failure.message)

    @property
    def app(self) -> App:
        return self.started.app

    @property
    def watcher(self) -> Watcher:
        return self.started.watcher

    @property
    def keyboard(self) -> Keyboard:
        return self.started.keyboard

    # Steps

    @contextmanager
    def step(self, tool: str, arguments: Json) -> Iterator[Call]:
        """Make what happens inside a step of the journal. A failure becomes the call's error."""
        call, began = Call(tool, arguments), self.recorder.now
        self.deadline.began = time.monotonic()
        self.recorder.begin(self.steps, arguments)
        try:
            with call.catching():
                yield call
        finally:
            self._finish(call, began)

    def catch_up(self) -> None:
        """Take in what the app has written, without waiting for more."""
        if self._started:
            self._started.app.pump()
        self.logs.read_files()

    def observe(self, status: Status, tool: str = "", arguments: Json | None = None) -> Step:
        """The app as it is now, as a step that is not journaled."""
        return Step(self.steps, tool, arguments or {}, self.recorder.now, 0, **self._shown(status))

    def place(self) -> Place:
        return self.started.observer.place(self.app.terminal.frame())

    def _shown(self, status: Status) -> Json:
        """The fields of a step that has a frame."""
        self.logs.read_files()
        fields = {"status": status, "new_errors": tuple(self.logs.new_errors)}
        return fields | self.started.observer.step_fields()

    def _finish(self, call: Call, began: float) -> None:
        shown, screen = {}, NO_SCREEN
        if started := self._started:
            started.journaling.judge_typing(call.status)
            screen = started.app.terminal.frame()
            if call.status and not started.app.failure:
                with call.catching():
                    shown = self._shown(call.status)
                    started.observer.pass_frame()
        outcome: Json = shown | {"error": call.error_text, "result": call.result}
        duration = self.recorder.now - began
        call.step = Step(self.steps, call.tool, call.arguments, began, duration, **outcome)
        kept = started.journaling.end_step(call) if started else call.step
        call.stored = self.recorder.commit(screen, kept) or call.step
        self.steps += 1

    # The app

    def resize(self, cols: int, rows: int) -> None:
        self.watcher.expect_answer()
        self.app.resize(cols, rows)
        self.size = (cols, rows)

    def set_clock(self, moment: int) -> None:
        app, self.clock = self.app, Clock.showing(moment, self.launch.config.clock_runs)
        app.process.set_clock(self.clock)
        app.wait(lambda: app.ended or not app.process.is_setting_clock, math.inf)

    def restart(self, href: str) -> Status:
        """Start the app afresh, and bring it to `href`."""
        destination = self.routes.resolve(href)
        self._stop_app()
        self.routes.last_seen = href
        self._start_app(href, destination.args if destination else [])
        status = self.watcher.await_first_frame()
        if destination and destination.keys:
            self.keyboard.press(parse_keys(destination.keys))
        elif destination or is_home(href) or self.launch.is_app_directory:
            return self.app.ended or status
        elif self.app.serves("navigate"):
            self.watcher.expect_answer()
            self.app.ask("navigate", path=href, replace=False)
        else:
            raise self.routes.unknown(href)
        return self.watcher.await_first_frame()

    def reset(self, *, fresh: bool, profile: str | None) -> None:
        """End the app for a reload, and take up what has changed in the config."""
        origin = self.origin.refreshed(has_run=self.has_run)
        launch = self.launch.refreshed(has_run=self.has_run)
        if profile is None and fresh and launch.config.profile != origin.config.profile:
            profile = launch.config.profile or ""
        if fresh := fresh or profile is not None:
            launch = origin.renewed() if profile is None else origin.renewed().with_profile(profile)
            launch.add_secrets(self.recorder.secrets)
        if origin != self.origin:
            self.recorder.update_meta({"launch": origin.portable()})
        self._stop_app()
        self.logs.mark_reload([f"profile {profile}"] if profile else ["fresh"] * fresh)
        old, new = self.launch.config, launch.config
        self.origin, self.launch = origin, launch
        self.routes.configure(new.routes)
        if new.path != old.path:
            self.routes.last_seen = new.path
        if (new.cols, new.rows) != (old.cols, old.rows):
            self.size = (new.cols, new.rows)
        self._workspace.reload(fresh=fresh)
        if fresh:
            self.clock = None

    def _start_app(self, href: str, args: list[str]) -> None:
        try:
            launch = self.launch = self._workspace.provide(self.launch, self.deadline.check)
            launch.add_secrets(self.recorder.secrets)  # one may hold a port
            if ports := set(launch.places.ports.values()) - self.ports:
                self.ports |= ports
                self.recorder.update_meta({"ports": sorted(self.ports)})
            self.logs.follow(launch, self._workspace.services)
            files = snapshot(launch.places.fixture) if launch.places.fixture else None
            pins = launch.pins(self.clock)
            shown = format_moment(self.clock.now()) if self.clock else launch.config.clock
            self.clock = pins.clock if pins else None
            self.beginning = Beginning(self.steps, href, self.size, files, shown)
            open_debug_log()
            command = launch.command(href, args)
            app = App(launch, command, launch.cwd(), self.size, self.deadline, pins)
        except (TextmcpError, OSError) as error:
            if isinstance(error, OSError):
                error = TextmcpError(Code.START_FAILED, f"Cannot start the app: {error}.")
            self._failure = error
            self.logs.add("error", "process", error.message)
            raise error from None
        watcher, journaling = Watcher(app), Journaling(app, self.recorder, self.logs)
        app.listeners += [journaling, self._paths]
        keyboard, observer = Keyboard(app, watcher), Observer(app, self.routes)
        self._started, self.has_run = Started(app, watcher, keyboard, journaling, observer), True
        for adopt in self.on_app:
            adopt(app)
        settings = launch.portable()
        words = [*settings.get("command", ["app/"]), *settings.get("args", ()), *args]
        self.logs.add("info", "process", f"started {shlex.join(map(without_placeholders, words))}")

    def _stop_app(self) -> None:
        started, self._started = self._started, None
        if started:
            started.journaling.passwords.end_line()
            started.app.close()

    # The supervisor's duties

    def _begin(self) -> None:
        settings = self.launch.portable()
        if self._journal:
            meta = {"launch": settings, "root": root_as_stored(self.launch.root, self._journal)}
            masks = {"masks": self.launch.config.masks} if self.launch.config.masks else {}
            meta |= {"now": self.launch.now} if self.launch.project.profiles else {}
            self.recorder.open(self._journal, meta | masks | self._meta, self.launch.files or ())
        with self.step(LAUNCH, launch_arguments(settings)) as self.launched:
            for warning in warnings_about(self.launch):
                self.logs.add("warning", "textmcp", warning)
            self.launched.status = self.restart(self.launch.config.path)

    def _attend(self) -> Agenda:
        if self._started is None or self._started.app.failure is self._failure:
            return Agenda([])
        app, recorder = self._started.app, self.recorder
        self.catch_up()
        now = time.monotonic()
        if (
            recorder.is_redacting
            or not recorder.has_pending
            or now > self._committed_at + COMMIT_INTERVAL
        ):
            self._committed_at = now
            recorder.commit(app.terminal.frame())
        dues = [
            recorder.is_redacting and now,
            recorder.has_pending and self._committed_at + COMMIT_INTERVAL,
            bool(self.logs.followed) and now + LOG_INTERVAL,
            self._started.watcher.follow_timers(),
        ]
        return Agenda(app.descriptors, min(filter(None, dues), default=None))

    def _report(self, error: Exception) -> None:
        """Frames would be stale from here on, so calls fail until the app is started anew."""
        cause = as_textmcp_error(error)
        self._failure = TextmcpError(cause.code, f"The app is no longer followed. {cause.message}")
        if self._started:
            self._started.app.failure = self._failure
        if not self._supervisor.has_begun.is_set():
            self.launched.error = cause

    def _end(self) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self._workspace.close)
            cleanup.callback(self._stop_app)
            cleanup.callback(self.recorder.close)
            with self.step(END, {}) as self.closed, suppress(TextmcpError):
                self.app.deadline = Deadline()  # closing must not cancel its own step
                self.closed.status = self.watcher.settle(0)
