"""This module stands in for virtual time where the app can't be traced, as on macOS."""

import time

from textmcp.core.step import Status
from textmcp.session.deadline import never
from textmcp.session.idle_watcher import IdleWatcher
from textmcp.session.running_app import App
from textmcp.session.time_stepper import WORK_PATIENCE, Condition, TimeStepper
from textmcp.settle.judge import Stage


class RealTimeStepper(TimeStepper):
    """A `RealTimeStepper` gives the app the same steps as a `TimeStepper`, but on the real clock.

    The app's timers then fire as they would in virtual time, give or take the machine's delays.
    """

    def __init__(self, app: App, step_ms: int, cause: str) -> None:
        """Step `app`, whose time can't be virtual because of `cause`."""
        super().__init__(app, step_ms)
        self._watcher = IdleWatcher(app)
        self._caveat: str | None = f"time: real, not virtual, because {cause}."

    def now(self) -> float:
        return time.monotonic()

    def expect_answer(self) -> None:
        super().expect_answer()
        self._watcher.expect_answer()

    def wait_for_outside(self, done: Condition, timeout: float) -> bool:
        return self._app.wait(done, timeout)

    def run(self, ms: int, *, until: Condition = never, patience: float | None = None) -> Status:
        # As in virtual time, what the app computes does not count as a part of its step.
        status = self._await_work(patience)
        if ms > 0:
            began = time.monotonic()
            self._app.wait(lambda: self._app.ended or until(), ms / 1000)
            self._elapsed_ms += min(round((time.monotonic() - began) * 1000), ms)
            status = self._await_work(patience)
        return status

    def take_caveat(self) -> str | None:
        """Return the warning that time is real, but only the first time."""
        caveat, self._caveat = self._caveat, None
        return caveat

    def follow_timers(self) -> float | None:
        return self._watcher.follow_timers()

    def _await_work(self, patience: float | None) -> Status:
        """Wait until the app has nothing left but timers, and return its status."""
        seconds = WORK_PATIENCE if patience is None else patience
        verdict = self._watcher.await_stage(Stage.DELAYED, seconds)
        is_at_rest = verdict.stage >= Stage.DELAYED
        return self._app.ended or (Status("idle") if is_at_rest else Status("busy", verdict.reason))
