"""Watching a journal in the terminal: as it was recorded, or as it is being written."""

import time
from collections.abc import Iterator
from pathlib import Path

from textmcp.core.formatting import describe, one_line
from textmcp.core.step import END, Step
from textmcp.export.player_console import NO_FRAME, PlayerConsole
from textmcp.export.session_facts import last_screen, longest_pause_of
from textmcp.export.timeline import Shot, paced, shots
from textmcp.journal.playback import Playback
from textmcp.journal.reader import Journal

SLOWEST, FASTEST = 0.1, 1000.0
TICK = 0.1  # seconds between looks at the terminal's size, and at a journal that is followed
QUIT_KEYS = ("q", "\x1b")
HINTS = "space pause  ←→ step  +- speed  q quit"


class Player:
    """Plays to the last step and returns, unless it is paused."""

    def __init__(self, journal: Journal, console: PlayerConsole, speed: float) -> None:
        self._journal, self._console, self._speed = journal, console, speed
        self._last = journal.step_count - 1
        self._step: Step | None = None
        self._paused = False
        self._film = self._film_after(-1)
        self._coming: Shot | None = None
        self._clock = 0.0  # in the film's milliseconds

    def run(self, start: int | None = None) -> None:
        if start is not None:
            self._pause_at(start)
        while self._paused or self._catch_up():
            began = time.monotonic()
            self._console.show(self._caption(), self._hints(), insist=self._paused)
            key = self._console.key(self._wait())
            if not self._paused:
                self._clock += (time.monotonic() - began) * 1000 * self._speed
            if key in QUIT_KEYS:
                return
            self._obey(key)

    def _catch_up(self) -> bool:
        """Take the next shot if it is due. False once the film is over."""
        self._coming = self._coming or next(self._film, None)
        if self._coming and self._coming.at <= self._clock:
            _, frame, step = self._coming
            self._console.frame = frame or self._console.frame
            self._step = step or self._step
            self._coming = None
            return True
        return self._coming is not None

    def _wait(self) -> float:
        if self._paused:
            return TICK
        due = self._coming.at if self._coming else self._clock
        return min((due - self._clock) / self._speed / 1000, TICK)

    def _obey(self, key: str | None) -> None:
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
        self._film = self._film_after(self._step.number)
        self._coming, self._clock = None, 0.0

    def _film_after(self, step: int) -> Iterator[Shot]:
        return paced(shots(self._journal, after_step=step), longest_pause_of(self._journal))

    def _caption(self) -> str:
        state = "paused" if self._paused else f"{self._speed:g}×"
        if self._step is None:
            return state
        return f"{state}  step {self._step.number}/{self._last}  {_summary(self._step)}"

    def _hints(self) -> str:
        return HINTS if self._console.has_keys else ""


def follow(path: Path, console: PlayerConsole) -> None:
    """Show the session's screen as it is now, until the session ends."""
    playback, seq = Playback(), 0
    while True:
        # Opened anew for each look, since a reader that stays keeps the session from tidying up.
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
        if (step and step.tool == END) or console.key(TICK) in QUIT_KEYS:
            return


def _summary(step: Step) -> str:
    return describe(step) + (f"  failed: {one_line(step.error)}" if step.error else "")
