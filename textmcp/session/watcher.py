"""Gathering the evidence on whether an app is idle, without racing it. `Settler` weighs it."""

import os
import time
from typing import TYPE_CHECKING

from textmcp.host.linux import procfs
from textmcp.host.process import Process
from textmcp.host.waits import Doing, PortableProbe, Probe, Wait
from textmcp.settle.changes import Changes
from textmcp.settle.judge import QUIET, Scene, Settler

if TYPE_CHECKING:
    from textmcp.session.app import App

# All in seconds.
MOMENT = 0.0001
LONG_RUN = 0.02  # longer than a round of a polling loop
STATE_TIMEOUT = 0.05
ANIMATION = 1.5  # an app that has drawn for this long since it was ready has finished starting


class Watcher:
    def __init__(self, app: "App") -> None:
        self._app = app
        self._probe = _probe_for(app.process)
        self._changes = Changes(app.terminal.frame(), app.output_at)
        self.settler = Settler()
        self._since = 0.0  # when the work that is now awaited was asked for
        self._update_was_abandoned = False  # as by a program that was killed while it drew

    def expect_answer(self, *, is_escape: bool, is_new_call: bool) -> None:
        if self.settler.wants_baseline:
            self.settler.take_baseline(self._scan())
            self._update_was_abandoned = self._app.terminal.synchronizing
        if is_new_call:
            self._since = time.monotonic()
        self._note_changes()
        self.settler.note_input(is_escape=is_escape)

    def await_idle(self, timeout: float, starting: bool) -> str | None:
        """Returns why the app is still busy, if it is."""
        reason: str | None = "starting"
        busy_since = time.monotonic()
        # What was drawn while nobody looked may have ended up as it began.
        quiet_from = self._app.output_at

        def is_idle() -> bool:
            nonlocal reason, busy_since, quiet_from
            if self._app.ended:
                return True
            was_busy = reason not in (None, "drawing")
            reason, unclear = self._look()
            now = time.monotonic()
            if reason:
                busy_since = busy_since if was_busy else now
                return False
            if was_busy and now - busy_since > LONG_RUN:
                quiet_from = now
            rested_at = self.settler.stimulus.rested_at or now
            if unclear and now - max(quiet_from, self._changes.changed_at, rested_at) < QUIET:
                reason = "drawing"
                is_interactive = self.settler.has_listened or self._app.process.is_raw
                return starting and is_interactive and now - rested_at > ANIMATION
            return True

        self.settler.at_rest = (
            self._app.wait(lambda: is_idle() or self._app.is_interrupted(), timeout) and not reason
        )
        if reason:
            self._app.refresh_bridge_state()
            reason = str(self._app.bridge_state.get("busy") or reason)
        return reason

    def is_ready(self) -> bool:
        return not self.settler.unready(self._scan(), self._scene())

    def is_computing(self) -> bool:
        """Whether it runs, with no thread waiting for the terminal."""
        waits = [wait for wait in self._scan() if not wait.background]
        return not any(w.listens for w in waits) and any(w.doing == Doing.RUNNING for w in waits)

    def follow_timers(self) -> float | None:
        """Returns when that is due again."""
        due = self.settler.next_observation()
        if due is not None and due <= time.monotonic():
            self._scan()
            due = self.settler.next_observation()
        return due

    def _look(self) -> tuple[str | None, bool]:
        """Why the app is busy, and if it is not, whether the evidence leaves room for doubt."""
        self._update_was_abandoned &= self._app.terminal.synchronizing
        if self._app.terminal.synchronizing and not self._update_was_abandoned:
            return "synchronized update", False
        waits, scene, reason = self._steady_state()
        if not reason and self._bridge_has_terminal(waits):
            # The bridge knows only of input that has reached it, and its answer takes a moment to
            # be followed by sleep. Hence the process state on both sides.
            reason = self.ask_bridge()
            for _ in range(0 if reason else 4):
                waits, scene, reason = self._steady_state()
                if not reason or self._app.pump(MOMENT):
                    break
        reason = reason or self.settler.unfinished(waits, scene)
        if not reason and any(wait.connections for wait in waits):
            reason = self._change_since(waits)  # the awaited reply may have come in just now
        return reason, self.settler.is_unclear(waits)

    def _steady_state(self) -> tuple[list[Wait], Scene, str | None]:
        """One scan races with the app. Two equal ones, and then no output, do not."""
        scene = self._scene()
        waits = self._scan()
        if not any(wait.listens or wait.doing == Doing.RUNNING for wait in waits):
            waits = self._scan() if self._probe.adopt() else waits
        return waits, scene, self.settler.unready(waits, scene) or self._change_since(waits)

    def _change_since(self, waits: list[Wait]) -> str | None:
        before, after = (self.settler.significant(scan) for scan in (waits, self._scan()))
        if before != after:
            return f"{before[0].program} is {Doing.RUNNING}"
        return "drawing" if self._app.owes_replies or self._app.pump() else None

    def _bridge_has_terminal(self, waits: list[Wait]) -> bool:
        peer = self._app.link.peer
        listeners = {wait.pid for wait in waits if wait.listens and not wait.background}
        return peer is not None and (peer.pid in listeners or not listeners or peer.pid is None)

    def ask_bridge(self) -> str | None:
        """Why the bridge says that the app is busy. Its route and focus are kept."""
        if not self._app.is_bridged:
            return "starting"
        drawn = self._app.output_at
        answer = self._app.request("state", STATE_TIMEOUT, since=self._since)
        if answer is None or not isinstance(state := answer.get("result"), dict):
            return "event loop is blocked" if answer is None else None
        self._app.bridge_state = state
        return (
            str(state["busy"]) if state.get("busy") else "drawing" * (self._app.output_at != drawn)
        )

    def _scan(self) -> list[Wait]:
        waits = self._probe.scan()
        self.settler.observe(waits)
        return waits

    def _scene(self) -> Scene:
        self._note_changes()
        peer = self._app.link.peer
        return Scene(
            is_raw=self._app.process.is_raw,
            has_unread_input=self._app.process.has_unread_input,
            changed_at=self._changes.changed_at,
            answered_at=self._changes.answered_at,
            ticks=bool(self._changes.ticking_rows),
            bridged_pid=peer.pid if peer else None,
        )

    def _note_changes(self) -> None:
        frame = self._app.terminal.frame()
        self._changes.see(frame, self._app.output_at, unprompted=self.settler.is_unprompted)


def _probe_for(process: Process) -> Probe:
    if procfs.is_available() and not os.environ.get("TEXTMCP_NO_PROC"):
        return procfs.ProcProbe(process)
    return PortableProbe(process.pid, process.master)
