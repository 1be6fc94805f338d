"""Drives one program, and judges each reply by what the journal shows that it drew next."""

import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from textmcp import Reply, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.step import Step
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import Playback, events_and_steps
from textmcp.journal.reader import Journal
from tools.bench.harness import ms, timed
from tools.bench.processes import wakings_of_children
from tools.bench.quiet_window import WINDOW
from tools.bench.replaying import describe, replay_live
from tools.zoo.home import IN_ITS_OWN_HOME, make_home, started
from tools.zoo.programs import Input, ZooProgram

WATCH_SECONDS = 0.7  # The screen is watched for this long after each reply.
NOTICE_SECONDS = 10  # A notice is given this long to expire. Textual's last for 5 s.
FIRST_HIGHLIGHT = re.compile(r'^highlight: \[.*?\] "((?:\\.|[^"\\])*)"', re.MULTILINE)
LATE_LINE = re.compile(r"^late:", re.MULTILINE)


@dataclass
class JudgedReply:
    """Holds what the reply to one input said, and how the screen changed after it."""

    input: Input
    step: int
    status: str
    highlight: str
    lag: float  # It is the seconds from the last byte, in either direction, to the reply.
    reverse_video: str  # The first such text on the screen is the highlight's baseline.
    says_late: bool  # Its header says that the screen changed after the reply before it.
    later_change: str = ""  # It is empty if the screen stayed as the reply showed it.
    # These words left the screen afterwards, while no new ones came.
    lost_words: Counter[str] = field(default_factory=Counter)
    expired: bool = False  # The same words also leave if the input is never sent.
    changed_after_silence: bool = False

    @property
    def is_stale(self) -> bool:
        return self.status == "idle" and bool(self.later_change) and not self.expired

    @property
    def quiet_window_is_stale(self) -> bool:
        """Return whether a driver that waits for 50 ms of silence would have replied too early."""
        return self.changed_after_silence and not self.expired

    @property
    def is_needlessly_busy(self) -> bool:
        return self.status.startswith("busy") and not self.later_change

    @property
    def names_selection(self) -> bool:
        return self.input.is_named_by(self.highlight)


@dataclass
class ProgramResult:
    """Holds the judged replies of one program, and says whether its session replayed."""

    program: ZooProgram
    replies: list[JudgedReply] = field(default_factory=list)
    wakes_by_itself: bool = False  # It ran at some time while its screen was being watched.
    failure: str = ""  # It says why the inputs could not all be sent.
    replay_failure: str | None = None  # It is empty after a pass, and None if there was no replay.


def drive(
    program: ZooProgram, *, zoo: Path, journals: Path, watch: float, replay: bool
) -> ProgramResult:
    """Send a program its inputs in a new home, and judge the replies.

    The screen is watched for `watch` seconds after each reply. The journal is left in `journals`.
    """
    journal = journals / f"{program.name}.db"
    journal.unlink(missing_ok=True)
    home = Path(tempfile.mkdtemp(prefix="zoo-"))
    try:
        with started(program, zoo, home, journal=journal) as app:
            time.sleep(2 * watch)  # What is left of starting is no input's doing.
            replies, wakes = [], False
            for one in program.inputs:
                replies.append(timed(one.send, app))
                wakes |= _wakes_within(watch)
        result = ProgramResult(program, list(_judge(program, journal, replies)), wakes)
        early = _changes_after_silence(journal, program.ticks)
        for sent, reply in enumerate(result.replies):
            reply.changed_after_silence = early[reply.step]
            if reply.is_stale and reply.lost_words:
                reply.expired = reply.lost_words <= _lost_when_left_alone(program, zoo, home, sent)
        if replay:
            result.replay_failure = _replay(journal, make_home(program, zoo, home))
        return result
    except TextmcpError as error:
        return ProgramResult(program, failure=str(error))
    finally:
        shutil.rmtree(home, ignore_errors=True)


def _wakes_within(seconds: float) -> bool:
    """Wait, and return whether the program woke meanwhile. A worker runs only one at a time."""
    before = wakings_of_children()
    time.sleep(seconds)
    return wakings_of_children() != before


def _judge(
    program: ZooProgram, path: Path, replies: list[tuple[float, Reply]]
) -> Iterator[JudgedReply]:
    """Draw the journal again, and yield each reply with what was drawn before the next call."""
    pending = zip(program.inputs, replies, strict=True)
    playback, last_byte_at = Playback(), 0.0
    watched: tuple[JudgedReply, Step] | None = None
    with Journal(path) as journal:
        for item in events_and_steps(journal):
            if isinstance(item, Step):
                if item.tool in ("press", "type"):
                    one, (seconds, reply) = next(pending)
                    lag = seconds - (max(last_byte_at, item.at) - item.at) / 1000
                    judged = JudgedReply(
                        input=one,
                        step=item.number,
                        status=str(item.status),
                        highlight=first_highlight(reply),
                        lag=lag,
                        reverse_video=_first_reverse_video(reply.frame),
                        says_late=bool(LATE_LINE.search(_header(reply))),
                    )
                    watched = judged, item
                    yield judged
                continue
            playback.apply(item)
            if item.kind in (Kind.INPUT, Kind.OUTPUT):
                last_byte_at = item.at
            if item.kind == Kind.CALL:
                watched = None
            elif item.kind == Kind.OUTPUT and watched:
                _note_output(*watched, item, playback.terminal.frame(), program.ticks)


def _note_output(reply: JudgedReply, step: Step, output: Event, now: Frame, ticks: str) -> None:
    """Note on a reply how its screen differs from the one that a later output left."""
    assert step.frame
    change = _change(step.frame, now, ticks)
    if not change:  # A change that is undone again, as in a redraw, leaves the reply true.
        reply.later_change = ""
    elif not reply.later_change:
        delay = ms((output.at - step.at - step.duration) / 1000)
        reply.later_change = f"{delay} later, {change}"
    before, after = _words(step.frame), _words(now)
    reply.lost_words = before - after if after <= before else Counter()


def _changes_after_silence(path: Path, ticks: str) -> dict[int, bool]:
    """Return, by step number, whether the screen changed after the first 50 ms of silence.

    The silence is looked for after the step's last input, and the change until the next call.
    """
    changed: dict[int, bool] = {}
    playback, last_byte_at, number = Playback(), 0.0, 0
    at_silence: Frame | None = None
    with Journal(path) as journal:
        for event in journal.events():
            if event.kind == Kind.CALL:
                number = event.fields["step"]
            if event.kind in (Kind.CALL, Kind.INPUT):
                at_silence, changed[number] = None, False
                last_byte_at = event.at
            is_output = event.kind == Kind.OUTPUT
            if is_output and at_silence is None and event.at - last_byte_at >= WINDOW * 1000:
                at_silence = playback.terminal.frame()
            playback.apply(event)
            if is_output:
                last_byte_at = event.at
                if at_silence:
                    changed[number] = bool(_change(at_silence, playback.terminal.frame(), ticks))
    return changed


def _header(reply: Reply) -> str:
    return reply.text.partition("\n\n")[0]


def first_highlight(reply: Reply) -> str:
    named = FIRST_HIGHLIGHT.search(_header(reply))
    return " ".join(named[1].split()) if named else ""


def _first_reverse_video(frame: Frame) -> str:
    """Return the reverse-video text of the first row that has any."""
    for row in frame.grid:
        cells = zip(row.cells(frame.cols), row.styles(frame.cols), strict=True)
        if words := "".join(cell if style.inverse else " " for cell, style in cells).split():
            return " ".join(words)
    return ""


def _change(before: Frame, after: Frame, ticks: str) -> str:
    """Describe the first difference between two frames, or return "" if there is none.

    Text that matches `ticks` is ignored, and so is one restyled cell, which is a blinking cursor.
    """

    def words(text: str) -> list[str]:
        return re.sub(ticks, " ", text).split()

    for y, (old, new) in enumerate(zip_longest(before.grid, after.grid)):
        if words(old.text) != words(new.text):
            return f"row {y} went from {old.text.strip()!r} to {new.text.strip()!r}"
        if old.runs != new.runs and not re.search(ticks, old.text):
            pairs = zip(old.styles(before.cols), new.styles(before.cols), strict=True)
            if sum(was != now for was, now in pairs) > 1:
                return f"row {y} was restyled: {new.text.strip()!r}"
    return ""


def _lost_when_left_alone(program: ZooProgram, zoo: Path, home: Path, sent: int) -> Counter[str]:
    """Return the words that leave the screen in a new run, which stops after `sent` inputs."""
    with started(program, zoo, home) as app:
        shown = _words(app.read_frame().frame)
        for one in program.inputs[:sent]:
            shown = _words(one.send(app).frame)
        time.sleep(NOTICE_SECONDS)
        return shown - _words(app.read_frame().frame)


def _words(frame: Frame) -> Counter[str]:
    """Count a frame's words. Numbers are left out, since a notice may tell a duration."""
    return Counter(re.findall(r"[^\W\d]+", frame.text))


def _replay(journal: Path, project: Path) -> str:
    """Replay a journal live, and return why it failed, or "" if it passed."""
    try:
        outcome = replay_live(journal, project, **IN_ITS_OWN_HOME)
    except TextmcpError as error:
        return str(error)
    return "" if outcome.same else describe(outcome)
