"""Passing a person's input to the app at once, and making steps of it on the way.

A step gets a frame only where live replay can reach the same one: when the app was idle, or had
been busy for so long that the person was looking at it. docs/record.md has the rules.
"""

import select
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from textmcp.actions.base import MAX_WAIT_MS, SETTLE_MS
from textmcp.actions.registry import traits_of
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Status
from textmcp.record.gestures import (
    DOUBLE_CLICK,
    ENTER,
    Clicking,
    Gesture,
    Typing,
    as_replayed,
    key_of,
    kind_of,
    text_of,
)
from textmcp.record.password_gesture import Password
from textmcp.record.screen_change import Course
from textmcp.record.user_console import Console, Resized
from textmcp.session.call import Call
from textmcp.session.listener import Keystroke
from textmcp.session.live_session import COMMIT_INTERVAL, LOG_INTERVAL, LiveSession
from textmcp.terminal.input.decoder import Input, UnknownInput

# All in seconds.
PAUSE = 1.0  # without input, which ends a step
PATIENCE = SETTLE_MS / 1000  # for the app to be idle, as in an agent's call
GRACE = 0.1  # after its input, in which a step's frame goes before the next step's input
BURST = 0.02  # a key that follows so closely is no answer to what the last one drew

SHORT_BURST = 20  # inputs


class Relay:
    """Runs on the thread that holds the session's turn."""

    def __init__(self, session: LiveSession, console: Console) -> None:
        self._session, self._app, self._console = session, session.app, console
        self._watcher, self._journaling = (
            session.watcher,
            session.lifecycle.require_run().journaling,
        )
        self._gesture: Gesture | None = None  # the one in progress
        self._last_click: Clicking | None = None
        self._course = Course.of(self._app)  # as the last input found it
        self._typed: str | None = None  # by the last input
        self._input_at = self._settled_at = time.monotonic()
        self._pending_since: float | None = None  # of events that are not yet in the file
        self._status = session.steps.first.status or Status()  # as of `_settled_at`
        self._keeps_up = True  # so that a short wait for the app is worth trying
        self._hold_until = 0.0
        session.deadline.interrupt_when(self._is_interrupted)

    def run(self) -> None:
        """Until the app ends, or we are told to."""
        while not self._is_over:
            if event := self._next_input():
                self._follow_gesture(event)
            elif self._console.events:
                self._console.events.popleft()
                self._follow_resize()
            elif self._status.state == "busy":
                self._follow_work()
            else:
                self._wait(None)

    @property
    def _is_over(self) -> bool:
        return bool(self._app.ended or self._app.failure or self._console.stop_signal)

    # Steps

    def _follow_gesture(self, first: Input) -> None:
        self._part_clicks(first)
        if not (event := self._next_input()):  # A suspension meanwhile has dropped it.
            return
        gesture = self._gesture = self._begin(event)
        with self._step("read_frame", {}) as call:  # should the app end before it gets anything
            try:
                while event:
                    self._console.events.popleft()
                    self._send(gesture, event)
                    event = self._continuation(gesture)
            finally:
                self._gesture = None
                if isinstance(gesture, Password):
                    self._journaling.passwords.end_line()
                if gesture.events:
                    call.tool, call.arguments = gesture.call()
        self._last_click = gesture if isinstance(gesture, Clicking) else None

    def _follow_resize(self) -> None:
        if (size := self._console.size) and size != self._session.lifecycle.size:
            with self._step("resize", {"cols": size[0], "rows": size[1]}):
                self._session.lifecycle.resize(*size)
                self._input_at = time.monotonic()
                self._settle()

    def _follow_work(self) -> None:
        """The last step left the app busy. What comes of its work is worth a frame."""
        self._wait(time.monotonic() + PAUSE)
        has_drawn = self._app.output_at > self._settled_at
        if has_drawn and time.monotonic() - self._app.output_at > GRACE and not self._is_called:
            self._settle()
            if self._status.state == "idle":
                timeout = 2000 * round(time.monotonic() - self._input_at) + 5000
                with self._step("wait_for", {"timeoutMs": min(timeout, MAX_WAIT_MS)}):
                    pass

    def _part_clicks(self, event: Input) -> None:
        """Live replay skips pauses, which would make a double click of two single ones."""
        click, is_still = self._last_click, time.monotonic() - self._app.output_at > DOUBLE_CLICK
        if click and click.repeats(event) and not click.is_recent and is_still:
            with self._step("wait_for", {"quietMs": round(DOUBLE_CLICK * 1000)}):
                pass

    @contextmanager
    def _step(self, tool: str, arguments: Json) -> Iterator[Call]:
        with self._session.steps.step(tool, arguments) as call:
            try:
                yield call
            except TextmcpError as error:
                if error.code != Code.EXITED:  # nobody can know that the app has just ended
                    raise
            self._conclude(call)
        if call.error and call.error.code == Code.INTERNAL:
            raise call.error
        if call.status:
            self._session.logs.mark_errors_seen()

    def _conclude(self, call: Call) -> None:
        """Give the step a frame, unless the person has gone on too soon for one."""
        app = self._app
        is_current = self._settled_at > max(self._input_at, app.output_at)
        if self._status.state == "idle" and not is_current:
            self._settle()
        if self._status.state == "busy" and self._keeps_up and self._is_called:
            self._settle(hold_until=self._input_at + GRACE)
        self._keeps_up = self._status.state != "busy"
        waited = time.monotonic() - self._input_at
        if self._keeps_up or app.ended or waited >= PAUSE:
            call.status = app.ended or self._status
        is_cut_short = not self._keeps_up and waited < PATIENCE and traits_of(call.tool).sends_input
        if is_cut_short and not self._watcher.is_ready():
            # Type-ahead shows differently, so replay must not wait any longer than the person.
            call.arguments["settleMs"] = round(waited * 1000)

    # Input

    def _next_input(self) -> Input | None:
        """The next event, if it is one to send. It stays in the queue."""
        events = self._console.events
        while events and not isinstance(event := events[0], Resized):
            if replayed := as_replayed(event, self._app.terminal.modes):
                return replayed
            events.popleft()
        return None

    def _begin(self, event: Input) -> Gesture:
        modes = self._app.terminal.modes
        passwords = self._journaling.passwords
        # The rest of one that only its first keys gave away is journaled in pieces.
        if text_of(event) and self._journaling.is_at_password_prompt() and not passwords.is_midway:
            return Password(modes, passwords)
        return kind_of(event)(modes)

    def _send(self, gesture: Gesture, event: Input) -> None:
        app, text, is_enter = self._app, text_of(event), key_of(event) == ENTER
        if is_secret := isinstance(gesture, Password) and isinstance(event, UnknownInput):
            text = "?"  # perhaps a character, in some other encoding
        self._course, self._typed = Course.of(app), None if isinstance(gesture, Password) else text
        try:
            self._session.keyboard.send(Keystroke(event.raw, text, is_secret, is_enter))
        except TextmcpError as error:
            if error.code != Code.EXITED:  # some of it was sent
                gesture.add(event)
            raise
        gesture.add(event)
        self._input_at, self._status = time.monotonic(), Status("busy", "input not read")

    def _continuation(self, gesture: Gesture) -> Input | None:
        """Wait for the next input, and return it if it belongs to the same step."""
        if not self._console.events:
            self._settle()
        if gesture.is_complete:
            return None
        pause_ends = None if gesture.outlasts_pauses else self._input_at + PAUSE
        while not self._next_input() and not self._is_called:
            if pause_ends and time.monotonic() >= pause_ends:
                break
            self._wait(pause_ends)
        if (event := self._next_input()) and event != gesture.events[-1] and key_of(event):
            self._await_readiness()
        if self._is_suspending:
            self._settle()
        event = None if self._is_over else self._next_input()
        return event if event and gesture.takes(event) and not self._has_moved_on(event) else None

    def _await_readiness(self) -> None:
        """The last key may be ending the app. Held keys and long bursts are not kept back."""
        is_unsure = self._status.state == "busy" and len(self._console.events) <= SHORT_BURST
        if is_unsure and self._keeps_up:
            patience = self._input_at + GRACE - time.monotonic()
            self._keeps_up = self._app.wait(self._watcher.is_ready, patience)

    def _has_moved_on(self, event: Input) -> bool:
        """Whether the last input has changed what `event` means."""
        if isinstance(self._gesture, Clicking):
            return False
        now = Course.of(self._app)
        if now.listener != self._course.listener:
            return True
        if not isinstance(self._gesture, Typing) or now.echoes(self._typed):
            return False
        is_redrawn = now.is_redrawn_since(self._course)
        if isinstance(self._gesture, Password):
            return not self._journaling.is_at_password_prompt()
        has_left_line = now.frame.cursor[1] != self._course.frame.cursor[1]
        was_seen = time.monotonic() - self._input_at > BURST
        is_command = is_redrawn and was_seen and text_of(event) != self._typed
        is_at_prompt = self._journaling.is_at_password_prompt
        return is_command or ((is_redrawn or has_left_line) and is_at_prompt())

    # Waiting

    @property
    def _is_called(self) -> bool:
        """Whether there is something to do other than wait."""
        return bool(self._console.events) or self._is_over

    def _settle(self, hold_until: float = 0.0) -> None:
        """Wait for the app to be idle. From `hold_until` on, the person's input goes first."""
        self._hold_until = hold_until
        self._status = self._watcher.settle(PATIENCE)
        while self._is_suspending:
            self._suspend()
            # Replay resumes the app at once, so the step's frame is the one that it then draws.
            self._input_at = time.monotonic()
            self._hold_until = self._input_at + PAUSE
            self._status = self._watcher.settle(PATIENCE)
        self._settled_at = time.monotonic()

    def _is_interrupted(self) -> bool:
        self._attend()
        is_held = time.monotonic() < self._hold_until and not self._is_over
        return self._is_suspending or (self._is_called and not is_held)

    @property
    def _is_suspending(self) -> bool:
        is_wanted = self._app.process.job.is_suspended or self._console.is_asked_to_suspend
        return is_wanted and not self._is_over

    def _suspend(self) -> None:
        """Return the person to their shell, and resume the app when they continue us."""
        app = self._app
        app.pump()  # This passes on the last of its tidying up.
        if not isinstance(self._gesture, Password):  # We may be killed while we are stopped.
            self._session.recorder.commit(app.terminal.frame())
        self._console.suspend()
        with suppress(TextmcpError):  # It has been ended meanwhile.
            self._watcher.expect_answer()
        app.process.job.resume()

    def _wait(self, deadline: float | None) -> None:
        """Pass output on, until `deadline` or until there is something else to do."""
        app, session = self._app, self._session
        self._attend()
        while not self._is_called and not (deadline and time.monotonic() >= deadline):
            dues = [
                deadline,
                self._console.next_poll,
                app.process.job.next_look,
                self._watcher.follow_timers(),
                self._commit_due,
            ]
            dues += [time.monotonic() + LOG_INTERVAL] * session.logs.has_sources
            due = min(filter(None, dues), default=None)
            timeout = due and max(due - time.monotonic(), 0.001)
            select.select([*self._console.descriptors, *app.descriptors], [], [], timeout)
            session.catch_up()
            self._attend()
            if self._is_suspending:
                self._suspend()

    @property
    def _commit_due(self) -> float | None:
        # Half a password cannot be recognised yet, so its echo must not reach the file.
        if self._pending_since and not isinstance(self._gesture, Password):
            return self._pending_since + COMMIT_INTERVAL
        return None

    def _attend(self) -> None:
        """Look at the keyboard, and keep the journal up to date."""
        self._console.decoder.modes = self._app.terminal.modes
        self._console.poll()
        if self._session.recorder.has_pending:
            self._pending_since = self._pending_since or time.monotonic()
        else:
            self._pending_since = None
        if (due := self._commit_due) and time.monotonic() >= due:
            self._session.recorder.commit(self._app.terminal.frame())
            self._pending_since = None
