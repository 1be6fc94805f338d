"""This module plays a journal in the user's terminal, or shows a running session live."""

import time
from collections.abc import Iterator
from pathlib import Path

from textmcp.core.formatting import describe_call, one_line
from textmcp.core.step import END, Step
from textmcp.export.player_console import NO_FRAME, PlayerConsole
from textmcp.export.session_summary import last_screen, longest_pause_of
from textmcp.export.timeline import Snapshot, paced, snapshots
from textmcp.journal.playback import Playback
from textmcp.journal.reader import Journal

SLOWEST, FASTEST = 0.1, 1000.0
TICK_SECONDS = 0.1  # The terminal's size and a followed journal are checked this often.
QUIT_KEYS = ("q", "\x1b")
HINTS = "space pause  ←→ step  +- speed  q quit"


class Player:
    """A `Player` plays a recorded session in the terminal, with keys to pause, step
    and change speed.

    It exits after the last step, unless it is paused.
    """

    def __init__(self, journal: Journal, console: PlayerConsole, speed: float) -> None:
        self._journal = journal
        self._console = console
        self._speed = speed
        self._last = journal.step_count - 1
        self._step: Step | None = None
        self._paused = False
        self._snapshots = self._snapshots_after(-1)
        self._coming: Snapshot | None = None
        self._clock = 0.0  # It counts milliseconds, on the scale of the paced snapshots.

    def run(self, start: int | None = None) -> None:
        if start is not None:
            self._pause_at(start)
        while self._paused or self._catch_up():
            began = time.monotonic()
            self._console.show(self._caption(), self._hints(), always_bar=self._paused)
            key = self._console.key(self._wait())
            if not self._paused:
                self._clock += (time.monotonic() - began) * 1000 * self._speed
            if key in QUIT_KEYS:
                return
            self._handle_key(key)

    def _catch_up(self) -> bool:
        """Move on to the next recorded screen if its time has come. Return False once
        none are left.
        """
        self._coming = self._coming or next(self._snapshots, None)
        if self._coming and self._coming.at <= self._clock:
            _, frame, step = self._coming
            self._console.frame = frame or self._console.frame
            self._step = step or self._step
            self._coming = None
            return True
        return self._coming is not None

    def _wait(self) -> float:
        """Return how many seconds to wait for a key press before the display must be updated."""
        if self._paused:
            return TICK_SECONDS
        due = self._coming.at if self._coming else self._clock
        return min((due - self._clock) / self._speed / 1000, TICK_SECONDS)

    def _handle_key(self, key: str | None) -> None:
        current = self._step.number if self._step else -1
        targets = {"right": current + 1, ".": current + 1, "left": current - 1, ",": current - 1}
        if key == " ":
            self._paused = not self._paused
        elif key in ("+", "=", "up"):
            self._speed = min(self._speed * 2, FASTEST)
        elif key in ("-", "down"):
            self._speed = max(self._speed / 2, SLOWEST)
        elif key in (*targets, "home") and self._last >= 0:
            self._pause_at(min(max(targets.get(key or "", 0), 0), self._last))

    def _pause_at(self, number: int) -> None:
        self._paused = self._console.has_keys
        self._step = self._journal.step(number)
        screen = last_screen(self._journal, self._step.number)
        self._console.frame = screen[1] if screen else NO_FRAME
        # This is lazy, so stepping costs nothing until play goes on.
        self._snapshots = self._snapshots_after(self._step.number)
        self._coming = None
        self._clock = 0.0

    def _snapshots_after(self, step: int) -> Iterator[Snapshot]:
        return paced(snapshots(self._journal, after_step=step), longest_pause_of(self._journal))

    def _caption(self) -> str:
        state = "paused" if self._paused else f"{self._speed:g}×"
        if self._step is None:
            return state
        return f"{state}  step {self._step.number}/{self._last}  {_summary(self._step)}"

    def _hints(self) -> str:
        return HINTS if self._console.has_keys else ""


def follow(path: Path, console: PlayerConsole) -> None:
    """Show the current screen of a running session's journal, until the session ends."""
    playback, seq = Playback(), 0
    while True:
        # It is opened anew each time, since a reader that stays keeps the session from tidying up.
        with Journal(path) as journal:
            step = journal.step(-1) if journal.step_count else None
            for event in journal.events(after=seq):
                playback.apply(event)
                seq = event.seq
            if not playback.complete and (screen := last_screen(journal, -1 if step else None)):
                console.frame = screen[1]
            elif seq and not playback.terminal.synchronizing:
                console.frame = playback.terminal.frame()
        caption = f"live  step {step.number}  {_summary(step)}" if step else "live"
        console.show(caption, "q quit" if console.has_keys else "")
        if (step and step.tool == END) or console.key(TICK_SECONDS) in QUIT_KEYS:
            return


def _summary(step: Step) -> str:
    return describe_call(step) + (f"  failed: {one_line(step.error)}" if step.error else "")
