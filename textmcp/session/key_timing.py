"""How long each key of a call waits for the app to finish with the one before.

Apps tell typing from pasting, and Escape from Alt, by what arrives together, and a key may move the
focus for the next. So each waits as if it had a call of its own. Only a long timer is not waited
out, since it may be waiting for that very key.
"""

import time

from textmcp.session.running_app import App
from textmcp.session.watcher import Watcher
from textmcp.settle.judge import Stage
from textmcp.terminal.input.key_names import Key

# All in seconds.
LEAST_PATIENCE = 0.25  # a call that does not wait for its frame still sends its keys one by one
LEISURE = 8.0  # a longer run of letters, or of one key, waits only until each has been read
IN_VAIN = 0.12  # once a key's timers have drawn nothing for this long, runs do not wait for them
ENTER_GAP = 0.035  # some apps take an Enter that follows text more closely for part of a paste
BRIEFLY = 0.05

INTERRUPT_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")


class Pace:
    """Once the app falls behind, the rest of the keys wait for less, and then are type-ahead."""

    def __init__(self, app: App, watcher: Watcher, patience: float) -> None:
        self._app, self._watcher = app, watcher
        self._patience = max(patience, LEAST_PATIENCE)
        self._is_hurried = patience < LEAST_PATIENCE  # which suits a chord with a short timeout
        self._began = time.monotonic()
        self._keeps_up = self._is_reading = True
        self._for_runs = Stage.DELAYED if self._is_hurried else Stage.UNSURE
        memory = watcher.memory
        self._is_restless = memory.is_over_input(self._began) and not memory.at_rest

    def between(self, last: Key, key: Key, share_sent: float) -> None:
        if str(key) in INTERRUPT_KEYS:  # meant for an app that is at work
            self._is_reading = self._is_reading and self._app.await_reading(BRIEFLY)
        elif last.is_enter or last.name == "escape":  # the app may change course
            self.await_stage(Stage.IDLE)
        elif last.text and (self._is_restless or not self._app.process.is_raw):
            self._await_reading()
        elif self._is_restless:
            self.await_stage(Stage.WORKING)
        elif last != key and not (last.text and key.text):
            self.await_stage(Stage.DELAYED if self._is_hurried else Stage.TIMING)
        elif time.monotonic() - self._began > LEISURE * share_sent:
            self._await_reading()
        else:
            self._within_run()

    def await_stage(self, stage: Stage) -> None:
        if not (self._keeps_up and self._is_reading):
            self._await_reading()
        elif self._watcher.await_stage(stage, self._patience).stage < stage:
            self._keeps_up, self._is_reading = False, self._app.await_reading(0)

    def before_enter(self) -> None:
        """The gap counts from when the app took the text, which may be long after it was sent."""
        if not (self._is_reading and self._app.process.is_raw):
            return
        if not (self._is_restless or self._watcher.memory.is_over_input(time.monotonic())):
            self.await_stage(Stage.DELAYED)
        taken = self._watcher.memory.first_ready
        self._app.wait(lambda: False, ENTER_GAP - (time.monotonic() - taken.at if taken else 0))

    def _within_run(self) -> None:
        self.await_stage(self._for_runs)
        memory = self._watcher.memory
        drawn_at = max(memory.last.changed_at, (memory.first_ready or memory.last).at)
        if memory.last.at - drawn_at > IN_VAIN:
            self._for_runs = Stage.DELAYED

    def _await_reading(self) -> None:
        self._is_reading = self._is_reading and self._app.await_reading(self._patience)
