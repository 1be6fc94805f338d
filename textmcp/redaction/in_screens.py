"""This module finds secrets that show on the screen but are not in one piece in the app's output.

An editor echoes a secret a character at a time with other drawing in between, and a form redraws
its field after every key. A text search of the output finds neither. So the output is played again
with a different colour for each character: a cell's colour then tells which character to redact.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from textmcp.core.frame import Frame
from textmcp.core.widths import measure
from textmcp.journal.events import Event, Kind, encode
from textmcp.journal.playback import Playback
from textmcp.redaction.in_streams import BREAK, EventText, Hits, printed_text
from textmcp.redaction.pausable_work import Work, play
from textmcp.redaction.secrets import Cells, Secrets
from textmcp.redaction.star_out import is_redacted

WINDOWS = (32 * 1024, 1024 * 1024)  # So many bytes of recent output are traced, in turn.
RECENT_EVENTS = 200  # So many events are searched for the half-typed beginnings of a secret.

_NOT_DRAWN = rf"\x1b[\]kPX^_][^\x07\x1b\x18\x1a]*|{BREAK}|[\x00-\x1f\x7f-\x9f]"
_SEQUENCES = re.compile(f"(?:{_NOT_DRAWN})+")
_TOKEN = re.compile(f"{_SEQUENCES.pattern}|.", re.DOTALL)
_ENDS_IN_SEQUENCE = re.compile(rb"\x1b(\[[ -?]*|[\]kPX^_][^\x07\x1b]*|[ -/]*)\Z")


class ScreenCheck:
    """A `ScreenCheck` finds secrets on the screen that the redacted output would still reveal."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._seen: set[str] = set()

    def exposed(self, frame: Frame, redacted: Frame, recent: Sequence[Event]) -> Cells:
        """Return the cells of each secret in `frame` that the stored output still reveals.

        `frame` is the real screen, and `redacted` is the screen that the stored output draws.
        `recent` holds the latest stored events, which may reveal a secret by showing it half typed.
        """
        cells: Cells = {}
        for secret in self._secrets.on_screen(frame):
            text = "".join(secret.values())
            rows = {y: redacted.grid[y].cells(frame.cols) for _, y in secret}
            is_shown = not all(is_redacted(rows[y][x]) for x, y in secret)
            if is_shown or (text not in self._seen and _was_drawn_key_by_key(text, recent)):
                cells |= secret
            self._seen.add(text)
        return cells


def _was_drawn_key_by_key(secret: str, recent: Sequence[Event]) -> bool:
    """Tell whether the `recent` output shows `secret` being typed, as in `h`, `hu`, `hun`."""
    text = printed_text("".join(event.text for event in recent if event.kind == Kind.OUTPUT))
    beginnings = (re.escape(secret[:length]) for length in range(1, min(len(secret), 8)))
    return sum(bool(re.search(rf"(?<!\w){each}(?!\w)", text)) for each in beginnings) > 2


class Draw(NamedTuple):
    """A `Draw` is one character of the app's output, with the screen position where it landed."""

    offset: int
    char: str
    place: object  # This is equal for all draws into one cell.


def drawn_by(events: Sequence[Event], cells: Cells) -> Work[Hits]:
    """Return the offsets, by event, of the output characters that drew `cells`.

    The cells are on the screen that `events` end with. Earlier draws of the same character into the
    same cell are included.
    """
    for window in WINDOWS:
        first = _window_start(events, window)
        stream = EventText([event for event in events[first:] if event.kind == Kind.OUTPUT])
        draws, sources = yield from _draw_in_colours(events, first, cells)
        if len(sources) == len(cells):
            break
    history = defaultdict(list)
    for draw in draws:
        history[draw.place].append(draw)
    offsets: set[int] = set()
    widths = _measure_drawn(stream.text)
    for cell, source in sources.items():
        earlier = [draw for draw in history[source.place] if draw.offset < source.offset]
        for draw in (source, *_repeats_of(earlier, cells[cell][0])):
            offsets.update(_grapheme_offsets(stream.text, widths, draw.offset))
    return stream.hits(offsets)


def _window_start(events: Sequence[Event], size: int) -> int:
    """Return the index of the event at which about the last `size` bytes of output begin.

    The index is never inside an escape sequence, nor before the app's latest start.
    """
    for index in reversed(range(len(events))):
        event = events[index]
        if event.kind == Kind.START:
            return index
        if event.kind == Kind.OUTPUT:
            if size < 0 and not _ENDS_IN_SEQUENCE.search(event.data):
                return index + 1
            size -= len(event.data)
    return 0


def _draw_in_colours(
    events: Sequence[Event], first: int, cells: Cells
) -> Work[tuple[list[Draw], dict[tuple[int, int], Draw]]]:
    """Play `events` to find out which output character drew each of `cells`.

    From the event at index `first` on, each character is drawn in a colour that encodes its number.
    Return the `Draw` of every such character, and a map from each cell to the `Draw` that it ends
    with.
    """
    playback = yield from play(events[:first])
    playback.terminal.mark()
    draws: list[Draw] = []
    base = 0
    drawing = (event for event in events[first:] if event.kind in Playback.KINDS)
    for is_output, group in groupby(drawing, lambda event: event.kind == Kind.OUTPUT):
        if not is_output:
            for event in group:
                playback.apply(event)
            continue
        text = "".join(event.text for event in group)
        terminal = playback.terminal
        widths = _measure_drawn(text)
        for token in _TOKEN.finditer(text):
            if widths[token.start()] == "0":
                terminal.feed(encode(token[0]))
                continue
            before = terminal.cursor
            red, green, blue = len(draws).to_bytes(3)
            terminal.feed(encode(f"\x1b[38;2;{red};{green};{blue}m{token[0]}"))
            # The cursor stands still only after a draw into the last column.
            place = (terminal.cursor, terminal.cursor == before)
            draws.append(Draw(base + token.start(), token[0], place))
            yield
        base += len(text)
    frame = playback.terminal.fresh()
    styles = {y: frame.grid[y].styles(frame.cols) for _, y in cells}
    colours = {(x, y): styles[y][x].fg for x, y in cells}
    numbers = {at: int(fg[1:], 16) for at, fg in colours.items() if isinstance(fg, str)}
    return draws, {at: draws[number] for at, number in numbers.items() if number < len(draws)}


def _repeats_of(earlier: list[Draw], char: str) -> Iterator[Draw]:
    """Yield the draws of `char` from one cell's history `earlier`, newest first.

    Stop at a draw of any other character, apart from a space or a star.
    """
    for draw in reversed(earlier):
        if draw.char == char:
            yield draw
        elif draw.char != " " and not is_redacted(draw.char):
            return


def _measure_drawn(text: str) -> str:
    """Return a string with one digit for each code point of `text`: its width on the screen.

    Escape sequences get zeros, and do not split a grapheme that continues after them.
    """
    return measure(_SEQUENCES.sub(lambda found: "\0" * len(found[0]), text))


def _grapheme_offsets(text: str, widths: str, offset: int) -> Iterator[int]:
    """Yield `offset`, and the offsets of the zero-width characters after it, such as accents."""
    yield offset
    for following in range(offset + 1, len(text)):
        if text[following] <= "\x9f" or widths[following] != "0":
            return
        yield following
