"""This module decides how long to wait between the keys that one tool call sends.

Apps tell typing from pasting, and Escape from Alt, by which bytes arrive together, and a key may
move the focus for the next. So each key waits for the app to handle the one before. It does not
wait for a long timer in the app, since that may be the app's timeout for this very key.
"""

import time

from textmcp.session.idle_watcher import IdleWatcher
from textmcp.session.running_app import App
from textmcp.settle.judge import Stage
from textmcp.terminal.input.key_encoding import Key

# These are in seconds.
LEAST_PATIENCE = 0.25  # A call that does not wait for its frame still sends its keys one by one.
# In a call that would take longer, a run of letters or of one key only waits until each has been
# read, and the app is not watched after Enter.
SLOW_RUN_BUDGET = 8.0
# Once a key's timers have drawn nothing for this long, the rest of its run ignores them.
FRUITLESS_WAIT = 0.12
ENTER_GAP = 0.035  # Some apps take an Enter that follows text more closely for part of a paste.
INTERRUPT_WAIT = 0.05  # Ctrl+C and its kin wait no longer for earlier input to be read.

INTERRUPT_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")


class KeyPacer:
    """A `KeyPacer` waits between the keys of one tool call, so that the app handles each in turn.

    If the app takes more than `patience` seconds over a key, later keys wait only until the one
    before has been read. If the app stops reading, the rest are sent at once.
    """

    def __init__(self, app: App, watcher: IdleWatcher, patience: float) -> None:
        self._app, self._watcher = app, watcher
        self._patience = max(patience, LEAST_PATIENCE)
        # A short patience is how a caller sends a chord that has a short timeout.
        self._is_hurried = patience < LEAST_PATIENCE
        self._began = time.monotonic()
        self._keeps_up = self._is_reading = True
        self._for_runs = Stage.DELAYED if self._is_hurried else Stage.UNSURE
        memory = watcher.memory
        self._is_restless = memory.has_finished_input(self._began) and not memory.at_rest

    def between(self, last: Key, key: Key, share_sent: float) -> None:
        """Wait after the key `last` until `key` may be sent.

        `share_sent` is the fraction of the call's keys that have been sent.
        """
        is_behind = time.monotonic() - self._began > SLOW_RUN_BUDGET * share_sent
        if str(key) in INTERRUPT_KEYS:  # These are meant for an app that is at work.
            self._is_reading = self._is_reading and self._app.await_reading(INTERRUPT_WAIT)
        elif last.is_enter or last.name == "escape":  # The app may move to another screen.
            self.await_stage(Stage.WATCHED if is_behind else Stage.IDLE)
        elif last.text and (self._is_restless or not self._app.process.is_raw):
            self._await_reading()
        elif self._is_restless:
            self.await_stage(Stage.WORKING)
        elif last != key and not (last.text and key.text):
            self.await_stage(Stage.DELAYED if self._is_hurried else Stage.TIMING)
        elif is_behind:
            self._await_reading()
        else:
            self._within_run()

    def between_reports(self) -> None:
        """Wait between two mouse reports, briefly enough for a double click to count."""
        self.await_stage(Stage.WORKING)

    def await_stage(self, stage: Stage) -> None:
        """Wait until the app is at least as close to idle as `stage`.

        If such a wait has already timed out in this call, wait only until the app has read its
        input.
        """
        if not (self._keeps_up and self._is_reading):
            self._await_reading()
        elif self._watcher.await_stage(stage, self._patience).stage < min(stage, Stage.WATCHED):
            self._keeps_up, self._is_reading = False, self._app.await_reading(0)

    def before_enter(self) -> None:
        """Wait between typed text and Enter, so that the app does not mistake the two for a paste.

        The gap counts from when the app read the text, which may be long after it was sent.
        """
        if not (self._is_reading and self._app.process.is_raw):
            return
        if not (self._is_restless or self._watcher.memory.has_finished_input(time.monotonic())):
            self.await_stage(Stage.DELAYED)
        taken = self._watcher.memory.first_ready
        self._app.wait(lambda: False, ENTER_GAP - (time.monotonic() - taken.at if taken else 0))

    def _within_run(self) -> None:
        """Wait between two letters, or between two presses of the same key."""
        self.await_stage(self._for_runs)
        memory = self._watcher.memory
        drawn_at = max(memory.last.changed_at, (memory.first_ready or memory.last).at)
        if memory.last.at - drawn_at > FRUITLESS_WAIT:
            self._for_runs = Stage.DELAYED

    def _await_reading(self) -> None:
        self._is_reading = self._is_reading and self._app.await_reading(self._patience)
