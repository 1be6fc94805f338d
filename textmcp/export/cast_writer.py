"""This module exports a journal as an asciicast of version 2, for asciinema to play.

`asciinema play` sends a recording straight to the viewer's terminal. The app's own output might
write to the clipboard or ask for a reply, so it is not copied. Instead, each screen is painted anew
from its cells.
"""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from textmcp.core.formatting import one_line
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.export.session_summary import (
    created_at,
    format_palette,
    longest_pause_of,
    no_frame,
    theme_of,
    title_of,
)
from textmcp.export.timeline import Snapshot, snapshots
from textmcp.journal.reader import Journal
from textmcp.render.ansi import SHOW_CURSOR, repaint


def write_cast(journal: Journal, target: Path, advance: Callable[[], None] = lambda: None) -> None:
    timeline = snapshots(journal)
    first = next((snapshot for snapshot in timeline if snapshot.frame), None)
    if first is None or first.frame is None:
        raise no_frame(journal)
    lines = chain([_header(journal, first.frame)], _events(chain([first], timeline), advance))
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


def _events(
    timeline: Iterator[Snapshot], advance: Callable[[], None]
) -> Iterator[tuple[float, str, str]]:
    """Yield the asciicast events that show the screens of `timeline`, each as
    (seconds, code, data).
    """
    shown, seconds = None, 0.0
    for at, frame, step in timeline:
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
