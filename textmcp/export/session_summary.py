"""This module reads a session's title, theme, last screen and similar facts from its journal.

A journal may be untrusted, so any of its metadata may be missing or of the wrong type.
"""

import json
import shlex
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import one_line, without_placeholders
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.journal.reader import Journal
from textmcp.journal.time_facts import WHY_NOT_VIRTUAL, asked_for_virtual_time, ran_in_virtual_time
from textmcp.journal.value_checks import HEX_COLOUR, MAX_MILLISECONDS
from textmcp.terminal.palette import Palette, palette_of

LONGEST_PAUSE_MS = 2000.0  # An imported cast may set its own.


def title_of(journal: Journal) -> str:
    """Return a session's title: its command, an imported cast's title, or its app's folder."""
    if command := journal.launch.get("command"):
        return command_line(command)
    if isinstance(title := journal.launch.get("title"), str):
        return one_line(title, 500)
    meta = journal.meta
    if meta.get("imported"):
        return "an imported recording"
    # Only the last part of the path is shown, since the rest may name a person.
    project = PurePosixPath(str(meta.get("root", ""))).name.rstrip(".")
    return one_line(f"{PurePosixPath(project, 'app')}/")


def command_line(words: Iterable[str]) -> str:
    return one_line(shlex.join(map(without_placeholders, words)), 500)


def theme_of(journal: Journal) -> Palette:
    name = "light" if journal.launch.get("theme") == "light" else "dark"
    return parse_palette(journal.launch.get("palette")) or palette_of(name)


def parse_palette(theme: object) -> Palette | None:
    """Parse the `theme` object of an asciicast's header into a `Palette`, or return
    None if invalid.
    """
    match theme:
        case {"fg": str(fg), "bg": str(bg), "palette": str(ansi)}:
            fg, bg, *indexed = colours = [c.strip().lower() for c in (fg, bg, *ansi.split(":"))]
            if len(indexed) in (8, 16) and all(map(HEX_COLOUR.fullmatch, colours)):
                return Palette(fg, bg, tuple(indexed))
    return None


def format_palette(palette: Palette) -> Json:
    """Return `palette` as the `theme` object of an asciicast's header."""
    return {"fg": palette.fg, "bg": palette.bg, "palette": ":".join(palette.ansi)}


def longest_pause_of(journal: Journal) -> float:
    """Return the longest pause, in milliseconds, to show when playing the journal.

    Longer pauses are shortened to this.
    """
    return parse_pause(journal.launch.get("idle_time_limit")) or LONGEST_PAUSE_MS


def parse_pause(seconds: object) -> float | None:
    """Return an asciicast's idle_time_limit in milliseconds, or None if it is not valid."""
    if (
        isinstance(seconds, int | float)
        and seconds is not True
        and 0 < seconds * 1000 <= MAX_MILLISECONDS
    ):
        return seconds * 1000
    return None


def created_at(journal: Journal) -> datetime | None:
    try:
        return datetime.fromisoformat(journal.meta["created"]).astimezone(UTC)
    except (KeyError, OverflowError, TypeError, ValueError):
        return None


def facts_of(journal: Journal) -> list[tuple[str, str]]:
    """Return (label, value) pairs that say when a session was recorded, and with what software.

    They include the app's fixed clock and random seed, if the session set those.
    """
    facts = []
    if created := created_at(journal):
        facts.append(("recorded", f"{created:%Y-%m-%d %H:%M} UTC"))
    facts += pins_of(journal)
    if isinstance(versions := journal.meta.get("versions"), dict):
        names = [name for name in ("textmcp", "python", "platform") if name in versions]
        facts += [(name, one_line(str(versions[name]))) for name in names]
    return facts


def pins_of(journal: Journal) -> list[tuple[str, str]]:
    """Return (label, value) pairs for the app's virtual time, clock and seed, if it had them."""
    facts, meta = [], journal.meta
    if ran_in_virtual_time(meta):
        facts.append(("time", "virtual"))
    elif asked_for_virtual_time(meta):
        facts.append(("time", one_line(f"real, not virtual, because {meta[WHY_NOT_VIRTUAL]}")))
    if clock := journal.launch.get("clock"):
        runs = journal.launch.get("clock_runs") or asked_for_virtual_time(meta)
        manner = "running from" if runs else "stopped at"
        facts.append(("clock", one_line(f"{manner} {clock}")))
    if (seed := journal.launch.get("seed")) is not None:
        facts.append(("seed", one_line(str(seed))))
    return facts


def settings_of(journal: Journal) -> list[tuple[str, str]]:
    """Return (label, value) pairs for the settings that a replay of the journal
    starts the app with.

    The terminal's size is left out.
    """
    launch = journal.launch
    words = [*launch.get("command", ()), *map(str, _as_list(launch.get("args")))]
    command = [("command", shlex.join(words))] if words else []
    others = [
        (name, json.dumps(value, ensure_ascii=False))
        for name, value in launch.items()
        if name not in ("command", "args", "cols", "rows", "time", "clock", "clock_runs", "seed")
    ]
    lines = pins_of(journal) + command + others
    return [(one_line(name), value.replace("\n", "\\n")) for name, value in lines]


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []


def last_screen(journal: Journal, step: int | None = None) -> tuple[Step, Frame] | None:
    """Return the latest step up to number `step` that stored a screen, and that
    screen, or else None.

    Without `step`, prefer the journal's last screen that shows any text, since a full-screen app
    leaves a blank one when it exits.
    """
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
    raise no_frame(journal)


def no_frame(journal: Journal) -> TextmcpError:
    """Return the error to raise when a journal holds no screen to export."""
    return TextmcpError(Code.BAD_FILE, f"{journal.path} has no frame to draw.")
