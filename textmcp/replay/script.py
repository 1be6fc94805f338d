"""A journal as instructions for live replay: each step, and what its events say about timing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from textmcp.journal.model import Event, Kind, Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.tables import Tables
from textmcp.replay.cells import changed_cells
from textmcp.replay.masks import Cell
from textmcp.terminal.frame import Frame

STIMULI = (Kind.INPUT, Kind.RESIZE, Kind.START)


@dataclass
class Cue:
    step: Step
    inputs: list[bytes] = field(default_factory=list)
    # The screen that its input met, if the app had drawn more since the step before.
    before: Frame | None = None
    # Milliseconds from the last input until the app had drawn `before`, and the step's own frame.
    before_ms: float = 0.0
    drawn_ms: float = 0.0
    restless: set[Cell] = field(default_factory=set)  # cells that went on changing afterwards
    ends_next: bool = False  # the app then ended without further input


class _Stretch:
    """From one input to the next."""

    def __init__(self, at: float) -> None:
        self.began = self.changed_at = at
        self.cues: list[Cue] = []
        self.frame: Frame | None = None  # followed only once a step has seen the screen
        self._changes: dict[Cell, list[int]] = defaultdict(list)  # the seqs of the last two

    def see(self, event: Event, playback: Playback) -> None:
        if self.frame is None:
            self.changed_at = event.at
        elif (frame := playback.terminal.frame()) != self.frame:
            for cell in changed_cells(self.frame, frame):
                self._changes[cell] = [*self._changes[cell][-1:], event.seq]
            self.frame, self.changed_at = frame, event.at

    def finish(self) -> list[Cue]:
        for cue in self.cues:
            # One later change is the app's next move. In a busy step it is work half done.
            needed = 1 if cue.step.status and cue.step.status.state == "busy" else 2
            cue.restless = {
                cell
                for cell, seqs in self._changes.items()
                if len(seqs) >= needed and seqs[-needed] > cue.step.seq
            }
        return self.cues


def read_script(journal: Tables) -> Iterator[Cue]:
    playback, stretch = Playback(Budget(journal)), _Stretch(0)
    inputs: list[bytes] = []
    before, before_ms, shown = None, 0.0, None
    for item in timeline(journal):
        if isinstance(item, Step):
            cue = Cue(item, inputs, before, before_ms, stretch.changed_at - stretch.began)
            stretch.cues.append(cue)
            inputs, before = [], None
            if item.frame and playback.complete:
                stretch.frame = shown = playback.terminal.frame()
            continue
        if item.kind in STIMULI:
            if stretch.frame not in (None, shown) and item.kind != Kind.START:
                before, before_ms = stretch.frame, stretch.changed_at - stretch.began
            yield from stretch.finish()
            stretch = _Stretch(item.at)
        playback.apply(item)
        if item.kind == Kind.INPUT:
            inputs.append(item.data)
        elif item.kind == Kind.OUTPUT:
            stretch.see(item, playback)
        elif item.kind == Kind.EXIT:
            stretch.changed_at = item.at
            for cue in stretch.cues:
                cue.ends_next = True
    yield from stretch.finish()
