"""This module wraps text again when the screen's width changes.

A paragraph here is all the rows that one long line was wrapped into.
"""

from collections.abc import Iterable, Iterator

from textmcp.terminal.screen.line import Line
from textmcp.terminal.screen.pen import FILLER


def _paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    paragraph = []
    for line in lines:
        paragraph.append(line)
        if not line.wrapped:
            yield paragraph
            paragraph = []
    if paragraph:
        yield paragraph


def join(paragraph: list[Line]) -> Line:
    """Join the rows that a long line was wrapped into, and return them as one `Line`.

    Each row that is marked as wrapped must already be padded to the screen's width.
    """
    whole = Line([], [], paragraph[-1].wrapped)
    for line in paragraph:
        length = _length(line)
        whole.cells += line.cells[:length]
        whole.pens += line.pens[:length]
    return whole


def _length(line: Line) -> int:
    ends_in_filler = line.wrapped and line.pens[-1] & FILLER and line.cells[-1] == " "
    return len(line.cells) - bool(ends_in_filler)


def wrap(whole: Line, cols: int, at_least: int = 0) -> list[Line]:
    """Cut a long line into rows of `cols` cells, and return those.

    Trailing blanks get no row of their own, unless they are among the first `at_least` cells.
    """
    whole.pad(at_least)
    length = len(whole.cells)
    while length > at_least and whole.cells[length - 1] == " ":
        length -= 1
    lines: list[Line] = []
    start = 0
    while not lines or start < length:
        end = start + cols
        splits_wide = end < length and not whole.cells[end]
        end -= splits_wide
        line = Line(whole.cells[start:end], whole.pens[start:end], end < length or whole.wrapped)
        if splits_wide:
            line.write(cols - 1, " ", [FILLER])
        lines.append(line)
        start = end
    return lines


def reflow(lines: list[Line], cols: int, x: int, y: int) -> tuple[list[Line], int, int]:
    """Return `lines` wrapped again at `cols`, and the new x and y of the cell that was at `x`, `y`.

    A position just past text that fills its row comes back as x == cols, which is how the cursor
    records that it is about to wrap.
    """
    result: list[Line] = []
    new_x = new_y = 0
    for paragraph in _paragraphs(lines):
        if 0 <= y < len(paragraph):
            new_x = x + sum(map(_length, paragraph[:y]))
            new_y = len(result)
            result += wrap(join(paragraph), cols, at_least=new_x)
            while new_y < len(result) - 1 and new_x >= _length(result[new_y]):
                new_x -= _length(result[new_y])
                new_y += 1
        else:
            result += wrap(join(paragraph), cols)
        y -= len(paragraph)
    return result, new_x, new_y
