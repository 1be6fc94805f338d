"""Driving one program, and judging its replies by what its journal shows that it drew next."""

import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from textmcp import Reply, Session, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.step import Step
from textmcp.journal.events import Kind
from textmcp.journal.playback import Playback, timeline
from textmcp.journal.reader import Journal
from tools.bench.harness import ms, timed
from tools.bench.programs import TEXTMCP
from tools.zoo.home import furnish, started
from tools.zoo.programs import NOTHING, Input, ZooProgram

NOTICE_SECONDS = 10  # how long a notice is given to expire; Textual's last for 5
FIRST_HIGHLIGHT = re.compile(r'^highlight: \[.*?\] "((?:\\.|[^"\\])*)"', re.MULTILINE)


@dataclass
class Answer:
    """The reply to one input."""

    input: Input
    step: int
    status: str
    highlight: str
    lag: float  # seconds from the last byte in either direction to the reply
    sequel: str = ""  # how the screen changed afterwards, if it did
    lost: Counter[str] = field(default_factory=Counter)  # the words that went, if none came
    expired: bool = False  # they also go if the input is never sent

    @property
    def is_stale(self) -> bool:
        return self.status == "idle" and bool(self.sequel) and not self.expired

    @property
    def is_needlessly_busy(self) -> bool:
        return self.status.startswith("busy") and not self.sequel

    @property
    def names_selection(self) -> bool:
        selected = self.input.selected
        return not self.highlight if selected == NOTHING else selected in self.highlight


@dataclass
class Visit:
    program: ZooProgram
    answers: list[Answer] = field(default_factory=list)
    failure: str = ""  # why the inputs could not all be sent
    replay_failure: str | None = None  # empty if it replayed, and None if that was not tried


def visit(program: ZooProgram, *, zoo: Path, journals: Path, watch: float, replay: bool) -> Visit:
    journal = journals / f"{program.name}.db"
    journal.unlink(missing_ok=True)
    home = Path(tempfile.mkdtemp(prefix="zoo-"))
    try:
        with started(program, zoo, home, journal=journal) as app:
            time.sleep(2 * watch)  # what is left of starting is no input's doing
            replies = [_send(app, one, watch) for one in program.inputs]
        result = Visit(program, list(_judge(program, journal, replies)))
        for sent, answer in enumerate(result.answers):
            if answer.is_stale and answer.lost:
                answer.expired = answer.lost <= _lost_when_left_alone(program, zoo, home, sent)
        if replay:
            result.replay_failure = _replay(journal, furnish(program, zoo, home))
        return result
    except TextmcpError as error:
        return Visit(program, failure=str(error))
    finally:
        shutil.rmtree(home, ignore_errors=True)


def _send(app: Session, one: Input, watch: float) -> tuple[float, Reply]:
    reply = timed(one.send, app)
    time.sleep(watch)
    return reply


def _judge(program: ZooProgram, path: Path, replies: list[tuple[float, Reply]]) -> Iterator[Answer]:
    pending = zip(program.inputs, replies, strict=True)
    playback, last_byte_at = Playback(), 0.0
    watched: tuple[Answer, Step] | None = None
    with Journal(path) as journal:
        for item in timeline(journal):
            if isinstance(item, Step):
                if item.tool in ("press", "type"):
                    one, (seconds, reply) = next(pending)
                    named = FIRST_HIGHLIGHT.search(reply.text.partition("\n\n")[0])
                    highlight = " ".join(named[1].split()) if named else ""
                    lag = seconds - (max(last_byte_at, item.at) - item.at) / 1000
                    watched = Answer(one, item.number, str(item.status), highlight, lag), item
                    yield watched[0]
                continue
            playback.apply(item)
            if item.kind in (Kind.INPUT, Kind.OUTPUT):
                last_byte_at = item.at
            if item.kind == Kind.CALL:
                watched = None
            elif item.kind == Kind.OUTPUT and watched:
                answer, step = watched
                assert step.frame
                now = playback.terminal.frame()
                change = _change(step.frame, now, program.ticks)
                delay = ms((item.at - step.at - step.duration) / 1000)
                # A change that is undone again, as in a redraw, leaves the reply true.
                answer.sequel = change and (answer.sequel or f"{delay} later, {change}")
                before, after = _words(step.frame), _words(now)
                answer.lost = before - after if after <= before else Counter()


def _change(before: Frame, after: Frame, ticks: str) -> str:
    """The first difference that is neither a tick nor the blink of a drawn cursor."""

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
    """The words that leave the screen in a new run, which stops after `sent` inputs."""
    with started(program, zoo, home) as app:
        shown = _words(app.read_frame().frame)
        for one in program.inputs[:sent]:
            shown = _words(one.send(app).frame)
        time.sleep(NOTICE_SECONDS)
        return shown - _words(app.read_frame().frame)


def _words(frame: Frame) -> Counter[str]:
    """Without numbers, since a notice may tell how long something took."""
    return Counter(re.findall(r"[^\W\d]+", frame.text))


def _replay(journal: Path, project: Path) -> str:
    command = [TEXTMCP, "replay", "--live", "--yes", str(journal)]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    # The first lines name the step, and what differs.
    summary = " ".join(" ".join((done.stdout or done.stderr).splitlines()[:3]).split())
    return summary.removeprefix(f"{journal}: ") if done.returncode else ""
