"""A journal as instructions for live replay: each step, and what its events say about timing."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from textmcp.actions.input import RawInput
from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Event, Json, Kind, Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.provenance import recorded_with
from textmcp.journal.scrollback import ScrolledLines
from textmcp.journal.tables import Tables
from textmcp.redaction.stars import is_redacted
from textmcp.replay.cells import changed_cells
from textmcp.replay.masks import Cell, Masks
from textmcp.replay.outcome import Pair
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
    moving: set[Cell] = field(default_factory=set)  # cells that went on changing afterwards
    ends_next: bool = False  # the app then ended without further input

    @property
    def call(self) -> tuple[str, Json] | None:
        """The call that repeats the step, if it is one to repeat. Its secrets are redacted."""
        if self.step.error_code == Code.CANCELLED:
            return (RawInput.tool, _as_arguments(self.inputs)) if self.inputs else None
        return (self.step.tool, self.step.arguments) if self.step.tool in REPLAYED else None

    # A journal expects all of its step. A `.steps` file may expect less, and overrides these.

    @property
    def needs_frame(self) -> bool:
        return self.step.frame is not None

    @property
    def ignores_styles(self) -> bool:
        return False

    @property
    def may_be_late(self) -> bool:
        """Whether its frame may be one that the app draws only after it has been found idle."""
        return False

    def compares_errors(self, actual: Step) -> bool:
        return True

    def expected(self, previous: Step | None, actual: Step) -> Step:
        """What `actual`, which has a frame, is compared with."""
        return self.step

    def concluded(self, pair: Pair, masks: Masks) -> Pair:
        return pair


def shown_text(cues: list[Cue]) -> str:
    """Return all that a journal's calls say and its screens show, with no breaks between rows."""
    steps = [cue.step for cue in cues]
    rows = (row.text for step in steps if step.frame for row in step.frame.grid)
    others = (f"{s.arguments} {s.place} {s.lines_above} {s.frame and s.frame.title}" for s in steps)
    return "".join([*rows, *others])


def _as_arguments(inputs: list[bytes]) -> Json:
    """Bytes as they are, or else text, in which each secret is one run that can be put back."""
    texts = [data.decode(errors="replace") for data in inputs]
    if not any(map(is_redacted, texts)):
        return {"data": [data.decode("latin-1") for data in inputs]}
    sent: list[str] = []
    for is_secret, group in groupby(texts, is_redacted):
        run = list(group)
        sent += ["".join(run)] if is_secret else run
    return {"data": sent, "encoding": "utf-8"}


class _Stretch:
    """A journal from one input to the next, and the cells that changed in that time."""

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
            needed = 1 if cue.step.is_busy else 2
            cue.moving = {
                cell
                for cell, seqs in self._changes.items()
                if len(seqs) >= needed and seqs[-needed] > cue.step.seq
            }
        return self.cues


def as_test(journal: Tables) -> tuple[list[Cue], Json]:
    """Its cues, and its meta with all the settings that a run needs."""
    if journal.meta.get("imported"):
        message = f"{journal.path} was imported, so it has no command or calls to run."
        raise TextmcpError(Code.BAD_FILE, message)
    if not (cues := list(read_script(journal))):
        raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no steps.")
    meta = journal.meta | {"launch": journal.launch | {"widths": journal.widths}}
    if (recorded_with(meta, "textmcp") or "").startswith("0.1."):  # it had no bridge for Node
        meta["without_node_errors"] = True
    return cues, meta


def _acts_without_input(step: Step) -> bool:
    """What a call such as `navigate` draws is an answer, though the terminal sent nothing."""
    traits = traits_of(step.tool)
    return traits.effect == "acts" and not traits.sends_input


def read_script(journal: Tables, deferring: Container[int] | None = None) -> Iterator[Cue]:
    """The `deferring` steps, by default the busy ones, leave what scrolled off to the next."""
    stretch, scrolled = _Stretch(0), ScrolledLines()
    playback = Playback(Budget(journal), scrolled.follow)
    asking = {step.number for step in journal.steps() if _acts_without_input(step)}
    inputs: list[bytes] = []
    before, before_ms, shown = None, 0.0, None
    for item in timeline(journal):
        if isinstance(item, Step):
            defers = item.is_busy if deferring is None else item.number in deferring
            has_lines = item.frame and playback.complete and not defers
            step = scrolled.added_to(item) if has_lines else item
            cue = Cue(step, inputs, before, before_ms, stretch.changed_at - stretch.began)
            stretch.cues.append(cue)
            inputs, before = [], None
            if item.frame and playback.complete:
                stretch.frame = shown = playback.terminal.frame()
            continue
        if item.kind in STIMULI or (item.kind == Kind.CALL and item.fields["step"] in asking):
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
