"""What a journal says about its session. Nothing in its meta is trusted to be there, or sane."""

import shlex
from datetime import UTC, datetime
from pathlib import PurePosixPath

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Step
from textmcp.journal.reader import Journal
from textmcp.render.words import one_line
from textmcp.terminal.frame import Frame


def title_of(journal: Journal) -> str:
    """The command that was recorded, or the nearest thing to one."""
    if command := journal.launch.get("command"):
        return one_line(shlex.join(command), 500)
    meta = journal.meta
    if meta.get("imported"):
        return "an imported recording"
    # Only the last part of the path, since the rest may name a person.
    project = PurePosixPath(str(meta.get("root", ""))).name.rstrip(".")
    return one_line(f"{PurePosixPath(project, 'app')}/")


def theme_of(journal: Journal) -> str:
    return "light" if journal.launch.get("theme") == "light" else "dark"


def created_at(journal: Journal) -> datetime | None:
    try:
        return datetime.fromisoformat(journal.meta["created"]).astimezone(UTC)
    except (KeyError, OverflowError, TypeError, ValueError):
        return None


def facts_of(journal: Journal) -> list[tuple[str, str]]:
    """Labelled lines for a reader: when, and with which versions."""
    facts = []
    if created := created_at(journal):
        facts.append(("recorded", f"{created:%Y-%m-%d %H:%M} UTC"))
    if isinstance(versions := journal.meta.get("versions"), dict):
        names = [name for name in ("textmcp", "python", "platform") if name in versions]
        facts += [(name, one_line(str(versions[name]))) for name in names]
    return facts


def last_screen(journal: Journal, step: int | None = None) -> tuple[Step, Frame] | None:
    """The screen as `step` left it. By default the last that shows anything, since a full-screen
    app leaves an empty one when it exits."""
    blank = None
    start = journal.step_count - 1 if step is None else journal.step(step).number
    for found in map(journal.step, range(min(start, journal.step_count - 1), -1, -1)):
        if found.frame and (step is not None or found.frame.text):
            return found, found.frame
        if found.frame:
            blank = blank or (found, found.frame)
    return blank


def picture_frame(journal: Journal, step: int | None) -> Frame:
    if screen := last_screen(journal, step):
        return screen[1]
    raise TextmcpError(Code.BAD_FILE, f"{journal.path} has no frame to draw.")
