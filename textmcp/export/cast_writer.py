"""A journal as an asciicast, in version 2, which every asciinema plays.

`asciinema play` sends a cast straight to the terminal. So the app's own output, which may write the
clipboard or ask for a reply, is not copied: each frame is drawn again from its grid.
"""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from textmcp.core.formatting import one_line
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.export.session_facts import (
    created_at,
    format_palette,
    longest_pause_of,
    no_frame,
    theme_of,
    title_of,
)
from textmcp.export.timeline import Shot, shots
from textmcp.journal.reader import Journal
from textmcp.render.ansi import SHOW_CURSOR, repaint


def write_cast(journal: Journal, target: Path, advance: Callable[[], None] = lambda: None) -> None:
    film = shots(journal)
    first = next((shot for shot in film if shot.frame), None)
    if first is None or first.frame is None:
        raise no_frame(journal)
    lines = chain([_header(journal, first.frame)], _events(chain([first], film), advance))
    with target.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def _header(journal: Journal, frame: Frame) -> Json:
    header = {
        "version": 2,
        "width": frame.cols,
        "height": frame.rows,
        "title": title_of(journal),
        "idle_time_limit": round(longest_pause_of(journal) / 1000, 6),
        "theme": format_palette(theme_of(journal)),
    }
    if created := created_at(journal):
        header["timestamp"] = int(created.timestamp())
    return header


def _events(film: Iterator[Shot], advance: Callable[[], None]) -> Iterator[tuple[float, str, str]]:
    shown, seconds = None, 0.0
    for at, frame, step in film:
        seconds = round(at / 1000, 3)
        if frame and frame != shown:
            if shown and (shown.cols, shown.rows) != (frame.cols, frame.rows):
                yield seconds, "r", f"{frame.cols}x{frame.rows}"
            yield seconds, "o", repaint(shown, frame)
            shown = frame
        if step:
            if step.tool == "mark":
                yield seconds, "m", one_line(str(step.arguments.get("note", "")))
            advance()
    yield seconds, "o", SHOW_CURSOR
