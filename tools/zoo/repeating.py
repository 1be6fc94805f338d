"""Runs one program several times in virtual time, and compares the frames of those runs."""

import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from textmcp import Reply, Session
from textmcp.core.frame import Frame
from tools.bench.harness import timed
from tools.zoo.driving import first_highlight
from tools.zoo.home import started
from tools.zoo.programs import ZooProgram

CLOCK, SEED = "2026-06-15T12:00:00Z", 1
WATCH_SECONDS = 0.1  # In the first run, the screen is watched for this long after each reply.
ADVANCE_SECONDS = 10  # The speed is measured over this much of the app's time.
RUN_SECONDS = 180  # A run that takes longer fails, so that one program can't hold up the rest.
ROWS_SHOWN = 3


@dataclass
class RepeatedProgram:
    """Holds what a program's first run showed, and whether the later runs showed the same."""

    program: ZooProgram
    changes: list[str] = field(default_factory=list)  # Each reply has one, empty unless stale.
    busy: list[str] = field(default_factory=list)  # These are the statuses of the busy replies.
    right_highlights: list[bool] = field(default_factory=list)
    speed: float | None = None  # It is the app's seconds for each real second.
    difference: str = ""  # It says where a later run first differed from the first run.
    failure: str = ""  # It says why a run could not be finished.

    @property
    def is_identical(self) -> bool:
        return not self.difference and not self.failure


def repeat(program: ZooProgram, *, zoo: Path, runs: int, virtual: bool = True) -> RepeatedProgram:
    """Run a program `runs` times, each in a new home at one path, or until a run differs.

    The baseline has `virtual` off, and only compares the frames.
    """
    result = RepeatedProgram(program)
    home = Path(tempfile.mkdtemp(prefix="zoo-"))
    kind = "virtual" if virtual else "real"
    start = partial(started, program, zoo, home, time=kind, clock=CLOCK, seed=SEED)
    try:
        with start() as app:
            first = _run(app, program, judged=result if virtual else None)
            result.speed = _speed(app) if virtual else None
        for number in range(2, runs + 1):
            with start() as app:
                if difference := _first_difference(program, first, _run(app, program)):
                    result.difference = f"run {number}, {difference}"
                    break
    except Exception as error:  # Whatever goes wrong with one program, the others are measured.
        result.failure = f"{type(error).__name__}: {error}"
    finally:
        shutil.rmtree(home, ignore_errors=True)
    return result


def _run(app: Session, program: ZooProgram, judged: RepeatedProgram | None = None) -> list[Frame]:
    """Send the inputs, and return the first frame and each reply's. Fill in `judged`, if given."""
    deadline = time.monotonic() + RUN_SECONDS
    frames = [app.read_frame().frame]
    for one in program.inputs:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the inputs took over {RUN_SECONDS} s")
        reply = one.send(app)
        frames.append(reply.frame)
        if judged:
            judged.changes.append(_later_change(app, reply))
            if str(reply.status).startswith("busy"):
                judged.busy.append(str(reply.status))
            if one.selected:
                judged.right_highlights.append(one.is_named_by(first_highlight(reply)))
    return frames


def _later_change(app: Session, reply: Reply) -> str:
    """Watch the screen in real time after an idle reply, and describe any change."""
    if reply.status != "idle":
        return ""
    time.sleep(WATCH_SECONDS)
    return _difference(reply.frame, app.read_frame().frame)


def _speed(app: Session) -> float | None:
    """Return the app's seconds for each real second, or None if it has exited."""
    if not str(app.read_frame().status).startswith(("idle", "busy")):
        return None
    seconds, reply = timed(app.advance_clock, f"{ADVANCE_SECONDS}s")
    # A busy app may not have had all of that time, so it gets no credit for it.
    return 0 if str(reply.status).startswith("busy") else ADVANCE_SECONDS / seconds


def _first_difference(program: ZooProgram, first: Sequence[Frame], later: Sequence[Frame]) -> str:
    names = ["the start", *(f"input {n} ({one.source})" for n, one in enumerate(program.inputs, 1))]
    for name, was, now in zip(names, first, later, strict=True):
        if difference := _difference(was, now):
            return f"{name}: {difference}"
    return ""


def _difference(was: Frame, now: Frame) -> str:
    """Describe how two frames differ in text, styles or cursor, or return "" if they don't."""
    found = []
    for y, (old, new) in enumerate(zip(was.grid, now.grid, strict=True)):
        if old.text != new.text:
            found.append(f"row {y} went from {old.text.strip()!r} to {new.text.strip()!r}")
        elif old.runs != new.runs:
            found.append(f"row {y} was restyled: {new.text.strip()!r}")
    cursors = [frame.cursor if frame.cursor_visible else "hidden" for frame in (was, now)]
    if cursors[0] != cursors[1]:
        found.append(f"the cursor went from {cursors[0]} to {cursors[1]}")
    more = [f"and {len(found) - ROWS_SHOWN} more"] if len(found) > ROWS_SHOWN else []
    return "; ".join(found[:ROWS_SHOWN] + more)
