"""Reducing a session to the fewest calls, and then keys, that still reach the same end."""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

from textmcp.actions.registry import REPLAYED
from textmcp.actions.runner import run
from textmcp.errors import Code, TextmcpError
from textmcp.files import writing
from textmcp.journal.archive import archiving
from textmcp.journal.model import Json, Step
from textmcp.render.words import count
from textmcp.replay.compare import EXCEPTION_LINE, error_signature
from textmcp.replay.recording import Recording
from textmcp.terminal.keys import keys_for_text, parse_keys
from textmcp.terminal.search import Pattern

LINGER = 0.2  # seconds, beyond the time that the recorded app took to end after its last input

T = TypeVar("T")


class Piece(NamedTuple):
    """A call, or one key of the call numbered `origin`."""

    tool: str
    arguments: Json
    origin: int


def shrink(
    recording: Recording,
    output: Path,
    until: str | None,
    budget: float,
    tell: Callable[[str], None],
) -> bool:
    """Returns False, and writes nothing, if the whole session no longer reaches that end."""
    trial, deadline = _Trial(recording, until), time.monotonic() + budget
    calls = [call for cue in recording.cues[1:] if (call := recording.call_of(cue))]
    pieces = [Piece(*call, origin) for origin, call in enumerate(calls)]
    if not trial.reproduces(pieces):
        tell(f"Run again, the session does not {trial.aim}. Nothing was written.")
        return False

    def reduce(items: list[Piece], noun: str) -> list[Piece]:
        def keeps(candidate: list[Piece]) -> bool:
            if kept := trial.reproduces(_joined(candidate)):
                tell(f"{count(len(candidate), noun)} left, after {count(trial.runs, 'run')}")
            return kept

        return minimize(items, keeps, lambda: time.monotonic() > deadline)

    pieces = reduce(pieces, "step")
    pieces = _joined(reduce([key for piece in pieces for key in _split(piece)], "key"))
    if time.monotonic() > deadline:
        tell(f"The budget of {budget:g} s ran out, so a shorter session may exist.")
    with writing(output, over="nothing") as draft, archiving(draft) as journal:
        reproduced = trial.reproduces(pieces, journal)
    if not reproduced:
        output.unlink()
        tell(f"The shortest session does not {trial.aim} every time. Nothing was written.")
    return reproduced


def minimize(
    items: list[T], keeps: Callable[[list[T]], bool], is_late: Callable[[], bool]
) -> list[T]:
    """Remove ever smaller stretches, until no single item or neighbouring pair can go."""
    size, removed = len(items), False
    while items and not is_late():
        start = 0
        while start < len(items) and not is_late():
            candidate = items[:start] + items[start + size :]
            if keeps(candidate):
                items, removed = candidate, True
            else:
                start += size if size > 2 else 1
        if size == 1 and not removed:
            break
        # Pairs come round again, since a key and its undoing can only go together.
        size, removed = (2, False) if size == 1 else ((size + 1) // 2, removed and size == 2)
    return items


class _Trial:
    def __init__(self, recording: Recording, until: str | None) -> None:
        self._recording = recording
        self._until = Pattern(until, regex=True) if until else None
        self._linger = recording.cues[-1].drawn_ms / 1000
        self._crash = self._crash_in([cue.step for cue in recording.cues])
        self.runs = 0
        if not (self._until or self._crash):
            message = "This session does not crash. Say what to look for with --until REGEX."
            raise TextmcpError(Code.BAD_ARGUMENT, message)
        self.aim = f"show {until!r}" if until else f"end in the same crash ({self._crash})"

    def reproduces(self, pieces: Sequence[Piece], journal: Path | None = None) -> bool:
        self.runs += 1
        session = self._recording.session(journal)
        session.start()
        try:
            session.await_start()
            if self.runs == 1 and session.launched.error:
                raise session.launched.error
            steps = [session.launched.step]
            for tool, arguments, _ in pieces:
                steps.append(run(session, tool, arguments, actions=REPLAYED).call.step)
            if session.state == "running" and not self._is_reached(steps):
                with session.turn():
                    session.app.wait(
                        lambda: self._is_reached([session.observe(session.watcher.settle(0))]),
                        self._linger * (self._linger > LINGER) * 1.2,
                    )
        finally:
            session.close()
        return self._is_reached([*steps, session.closed.step])

    def _is_reached(self, steps: Sequence[Step]) -> bool:
        if self._until is None:
            return self._crash_in(steps) == self._crash
        frames = (step.frame.visible() for step in steps if step.frame)
        return any(self._until.search(frame.grid, frame.cols) for frame in frames)

    def _crash_in(self, steps: Sequence[Step]) -> str | None:
        """How the app last crashed, with the exception if it told of one."""
        status = next((s.status for s in reversed(steps) if s.status and s.status.crashed), None)
        errors = [e for step in steps for e in step.new_errors if EXCEPTION_LINE.search(e)]
        exception = error_signature(errors[-1], self._recording.masks) if errors else None
        return ", ".join(str(part) for part in (status, exception) if part) or None


def _split(piece: Piece) -> list[Piece]:
    tool, arguments, origin = piece
    try:
        if tool == "press":
            return [
                Piece(tool, {"keys": str(key)}, origin) for key in parse_keys(arguments["keys"])
            ]
        if tool == "type" and "secret" not in arguments:
            keys = keys_for_text(arguments["text"] + "\n" * bool(arguments.get("submit")))
            return [
                Piece("type", {"text": key.text}, origin)
                if key.text
                else Piece("press", {"keys": str(key)}, origin)
                for key in keys
            ]
    except (TextmcpError, LookupError, TypeError):
        pass  # a call that failed stays whole
    return [piece]


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    calls = []
    for (tool, origin), group in groupby(pieces, lambda piece: (piece.tool, piece.origin)):
        first, *others = group
        name, glue = ("keys", " ") if tool == "press" else ("text", "")
        if others:
            whole = glue.join(piece.arguments[name] for piece in (first, *others))
            first = Piece(tool, {name: whole}, origin)
        calls.append(first)
    return calls
