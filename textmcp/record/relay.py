"""This module passes a person's input to the app at once, and journals that input as steps.

A step stores the screen only if a replay could reach the same screen: when the app was idle, or had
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
from textmcp.record.app_snapshot import AppSnapshot
from textmcp.record.gestures import (
    DOUBLE_CLICK_SECONDS,
    ENTER,
    Clicking,
    Gesture,
    Typing,
    as_replayed,
    gesture_class_for,
    key_of,
    text_of,
)
from textmcp.record.password_gesture import PasswordTyping
from textmcp.record.user_console import Resized, UserConsole
from textmcp.session.call import Call
from textmcp.session.listener import Keystroke
from textmcp.session.live_session import COMMIT_INTERVAL, LOG_INTERVAL, LiveSession
from textmcp.terminal.input.decoder import Input, UnknownInput

# These times are in seconds.
STEP_PAUSE = 1.0  # So long a pause in the input ends a step.
SETTLE_TIME = SETTLE_MS / 1000  # The app has as long to become idle as in an agent's call.
FRAME_HOLD = 0.1  # The next input waits at most so long after the last, for that one's frame.
REACTION_TIME = 0.02  # A key that follows sooner is no answer to what the last one drew.

SHORT_BURST = 20  # When more inputs than these are queued, none is held back.


class Relay:
    """A `Relay` carries input from the person's terminal to the app, and journals it.

    Each gesture, such as a typed line or a click, becomes one step. The caller must hold the
    session's lock (`LiveSession.turn`).
    """

    def __init__(self, session: LiveSession, console: UserConsole) -> None:
        self._session = session
        self._console = console
        self._app = session.app
        self._watcher = session.watcher
        self._journaling = session.lifecycle.require_run().journaling
        self._gesture: Gesture | None = None
        self._last_click: Clicking | None = None
        self._before_input = AppSnapshot.of(self._app)
        self._last_text: str | None = None
        self._input_at = self._settled_at = time.monotonic()
        self._pending_since: float | None = None  # Events have waited for a commit since then.
        self._status = session.steps.first.status or Status()  # This held at `_settled_at`.
        self._keeps_up = True  # While the app keeps up, a short wait for it is worth trying.
        self._hold_until = 0.0
        session.deadline.interrupt_when(self._is_interrupted)

    def run(self) -> None:
        """Relay input and output until the app ends, or a signal tells textmcp to stop."""
        while not self._is_over:
            if event := self._next_input():
                self._record_gesture(event)
            elif self._console.events:
                self._console.events.popleft()
                self._record_resize()
            elif self._status.state == "busy":
                self._record_slow_work()
            else:
                self._wait(None)

    @property
    def _is_over(self) -> bool:
        return bool(self._app.ended or self._app.failure or self._console.stop_signal)

    # These methods make steps.

    def _record_gesture(self, first: Input) -> None:
        self._separate_clicks(first)
        if not (event := self._next_input()):  # A suspension meanwhile has dropped it.
            return
        gesture = self._gesture = self._new_gesture(event)
        # The step stays a `read_frame` only if the app ends before it gets any input.
        with self._step("read_frame", {}) as call:
            try:
                while event:
                    self._console.events.popleft()
                    self._send(gesture, event)
                    event = self._next_in_gesture(gesture)
            finally:
                self._gesture = None
                if isinstance(gesture, PasswordTyping):
                    self._journaling.passwords.end_line()
                if gesture.events:
                    call.tool, call.arguments = gesture.call()
        self._last_click = gesture if isinstance(gesture, Clicking) else None

    def _record_resize(self) -> None:
        if (size := self._console.size) and size != self._session.lifecycle.size:
            with self._step("resize", {"cols": size[0], "rows": size[1]}):
                self._session.lifecycle.resize(*size)
                self._input_at = time.monotonic()
                self._settle()

    def _record_slow_work(self) -> None:
        """Wait for an app that the last step left busy, and journal the result as a `wait_for`."""
        self._wait(time.monotonic() + STEP_PAUSE)
        has_drawn = self._app.output_at > self._settled_at
        if has_drawn and time.monotonic() - self._app.output_at > FRAME_HOLD and not self._has_work:
            self._settle()
            if self._status.state == "idle":
                timeout = 2000 * round(time.monotonic() - self._input_at) + 5000
                with self._step("wait_for", {"timeoutMs": min(timeout, MAX_WAIT_MS)}):
                    pass

    def _separate_clicks(self, event: Input) -> None:
        """Journal a pause if `event` repeats the last click too late to be a double click.

        Without the pause, a replay would send the two clicks so quickly that they made one.
        """
        click = self._last_click
        is_still = time.monotonic() - self._app.output_at > DOUBLE_CLICK_SECONDS
        if click and click.repeats(event) and not click.is_recent and is_still:
            with self._step("wait_for", {"quietMs": round(DOUBLE_CLICK_SECONDS * 1000)}):
                pass

    @contextmanager
    def _step(self, tool: str, arguments: Json) -> Iterator[Call]:
        with self._session.steps.step(tool, arguments) as call:
            try:
                yield call
            except TextmcpError as error:
                if error.code != Code.EXITED:  # The person can't know that the app has just ended.
                    raise
            self._finish_step(call)
        if call.error and call.error.code == Code.INTERNAL:
            raise call.error
        if call.status:
            self._session.logs.mark_errors_seen()

    def _finish_step(self, call: Call) -> None:
        """Set the call's status, which makes its step store the screen.

        The step gets no screen if the person sent more input soon, while the app was still busy.
        """
        app = self._app
        is_current = self._settled_at > max(self._input_at, app.output_at)
        if self._status.state == "idle" and not is_current:
            self._settle()
        if self._status.state == "busy" and self._keeps_up and self._has_work:
            self._settle(hold_until=self._input_at + FRAME_HOLD)
        self._keeps_up = self._status.state != "busy"
        waited = time.monotonic() - self._input_at
        if self._keeps_up or app.ended or waited >= STEP_PAUSE:
            call.status = app.ended or self._status
        is_cut_short = (
            not self._keeps_up and waited < SETTLE_TIME and traits_of(call.tool).sends_input
        )
        if is_cut_short and not self._watcher.is_ready():
            # Type-ahead shows differently, so replay must not wait any longer than the person.
            call.arguments["settleMs"] = round(waited * 1000)

    # These methods send input, and decide where a step ends.

    def _next_input(self) -> Input | None:
        """Return the person's next input without taking it from the queue.

        Inputs that the app should not get are dropped first. Return None if the queue is empty, or
        if a resize comes next.
        """
        events = self._console.events
        while events and not isinstance(event := events[0], Resized):
            if replayed := as_replayed(event, self._app.terminal.modes):
                return replayed
            events.popleft()
        return None

    def _new_gesture(self, event: Input) -> Gesture:
        modes = self._app.terminal.modes
        passwords = self._journaling.passwords
        # A password that was known only after its first keys goes on as ordinary steps.
        if text_of(event) and self._journaling.is_at_password_prompt() and not passwords.is_midway:
            return PasswordTyping(modes, passwords)
        return gesture_class_for(event)(modes)

    def _send(self, gesture: Gesture, event: Input) -> None:
        is_password = isinstance(gesture, PasswordTyping)
        # In a password, unknown bytes may be a character in some other encoding.
        is_secret = is_password and isinstance(event, UnknownInput)
        text = "?" if is_secret else text_of(event)
        is_enter = key_of(event) == ENTER
        self._before_input = AppSnapshot.of(self._app)
        self._last_text = None if is_password else text
        try:
            self._session.keyboard.send(Keystroke(event.raw, text, is_secret, is_enter))
        except TextmcpError as error:
            if error.code != Code.EXITED:  # Some of the input was sent.
                gesture.add(event)
            raise
        gesture.add(event)
        self._input_at = time.monotonic()
        self._status = Status("busy", "input not read")

    def _next_in_gesture(self, gesture: Gesture) -> Input | None:
        """Wait for the person's next input, and return it if it continues `gesture`.

        Otherwise return None.
        """
        if not self._console.events:
            self._settle()
        if gesture.is_complete:
            return None
        pause_ends = None if gesture.outlasts_pauses else self._input_at + STEP_PAUSE
        while not self._next_input() and not self._has_work:
            if pause_ends and time.monotonic() >= pause_ends:
                break
            self._wait(pause_ends)
        if (event := self._next_input()) and event != gesture.events[-1] and key_of(event):
            self._await_readiness()
        if self._is_suspending:
            self._settle()
        event = None if self._is_over else self._next_input()
        if event and gesture.accepts(event) and not self._has_moved_on(event):
            return event
        return None

    def _await_readiness(self) -> None:
        """Wait briefly until the app is ready for another key.

        The last key may be ending the program, and the next one would then be meant for another.
        """
        is_unsure = self._status.state == "busy" and len(self._console.events) <= SHORT_BURST
        if is_unsure and self._keeps_up:
            timeout = self._input_at + FRAME_HOLD - time.monotonic()
            self._keeps_up = self._app.wait(self._watcher.is_ready, timeout)

    def _has_moved_on(self, event: Input) -> bool:
        """Tell whether `event` must start a new step, because the last input changed the context.

        For example, that input quit a pager, opened a menu or brought up a password prompt.
        """
        if isinstance(self._gesture, Clicking):
            return False
        now = AppSnapshot.of(self._app)
        if now.reader != self._before_input.reader:
            return True
        if not isinstance(self._gesture, Typing) or now.echoes(self._last_text):
            return False
        if isinstance(self._gesture, PasswordTyping):
            return not self._journaling.is_at_password_prompt()
        is_redrawn = now.is_redrawn_since(self._before_input)
        has_left_line = now.frame.cursor[1] != self._before_input.frame.cursor[1]
        was_seen = time.monotonic() - self._input_at > REACTION_TIME
        if is_redrawn and was_seen and text_of(event) != self._last_text:
            return True  # The last key was a command, as it is in a pager or a menu.
        return (is_redrawn or has_left_line) and self._journaling.is_at_password_prompt()

    # These methods wait.

    @property
    def _has_work(self) -> bool:
        """Tell whether an event is queued or the recording is over, so that a wait must end."""
        return bool(self._console.events) or self._is_over

    def _settle(self, hold_until: float = 0.0) -> None:
        """Wait for the app to be idle, and remember its status.

        New input from the person ends the wait, but not before the monotonic time `hold_until`.
        """
        self._hold_until = hold_until
        self._status = self._watcher.settle(SETTLE_TIME)
        while self._is_suspending:
            self._suspend()
            # Replay resumes the app at once, so the step's frame is the one that it then draws.
            self._input_at = time.monotonic()
            self._hold_until = self._input_at + STEP_PAUSE
            self._status = self._watcher.settle(SETTLE_TIME)
        self._settled_at = time.monotonic()

    def _is_interrupted(self) -> bool:
        self._poll_and_commit()
        is_held = time.monotonic() < self._hold_until and not self._is_over
        return self._is_suspending or (self._has_work and not is_held)

    @property
    def _is_suspending(self) -> bool:
        is_wanted = self._app.process.job.is_suspended or self._console.is_asked_to_suspend
        return is_wanted and not self._is_over

    def _suspend(self) -> None:
        """Return the person to their shell, and resume the app when they run `fg`."""
        app = self._app
        app.pump()  # This passes on the last of its tidying up.
        if not isinstance(self._gesture, PasswordTyping):  # We may be killed while we are stopped.
            self._session.recorder.commit(app.terminal.frame())
        self._console.suspend()
        with suppress(TextmcpError):  # It has been ended meanwhile.
            self._watcher.expect_answer()
        app.process.job.resume()

    def _wait(self, deadline: float | None) -> None:
        """Show the app's output until `deadline`, the next input or the recording's end."""
        app, session = self._app, self._session
        self._poll_and_commit()
        while not self._has_work and not (deadline and time.monotonic() >= deadline):
            due_times = [
                deadline,
                self._console.next_poll,
                app.process.job.next_look,
                self._watcher.follow_timers(),
                self._commit_due,
            ]
            if session.logs.has_sources:
                due_times.append(time.monotonic() + LOG_INTERVAL)
            due = min(filter(None, due_times), default=None)
            timeout = max(due - time.monotonic(), 0.001) if due else None
            select.select([*self._console.descriptors, *app.descriptors], [], [], timeout)
            session.catch_up()
            self._poll_and_commit()
            if self._is_suspending:
                self._suspend()

    @property
    def _commit_due(self) -> float | None:
        # Half a password cannot be recognised yet, so its echo must not reach the file.
        if self._pending_since and not isinstance(self._gesture, PasswordTyping):
            return self._pending_since + COMMIT_INTERVAL
        return None

    def _poll_and_commit(self) -> None:
        """Queue the person's new input, and write the journal if a commit is due."""
        self._console.decode_with(self._app.terminal.modes)
        self._console.poll()
        if self._session.recorder.has_pending:
            self._pending_since = self._pending_since or time.monotonic()
        else:
            self._pending_since = None
        if (due := self._commit_due) and time.monotonic() >= due:
            self._session.recorder.commit(self._app.terminal.frame())
            self._pending_since = None
