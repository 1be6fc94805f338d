"""This module describes changes of style in few words: `12 cells of Orders: blue → red at 0,0`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from textmcp.compare.masks import Cell
from textmcp.core.formatting import count, one_line
from textmcp.core.frame import Colour, Frame, Style

MAX_CHANGES = 6
COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")


def style_changes(old: Frame, new: Frame, cells: Iterable[Cell]) -> Iterator[str]:
    """Yield a line for each change of style among `cells` from `old` to `new`, commonest first.

    An example is `12 cells of Orders: blue → red at 0,0`.
    """
    groups: dict[str, list[Cell]] = defaultdict(list)
    styles: dict[int, list[tuple[Style, Style]]] = {}
    for x, y in sorted(cells, key=lambda cell: (cell[1], cell[0])):
        if y not in styles:
            rows = (frame.grid[y].styles(old.cols) for frame in (old, new))
            styles[y] = list(zip(*rows, strict=True))
        was, now = styles[y][x]
        groups[f"{_added_words(was, now)} → {_added_words(now, was)}"].append((x, y))
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))
    for change, changed in commonest[:MAX_CHANGES]:
        x, y = changed[0]
        yield f"{count(len(changed), 'cell')} of {_place(old, changed)}: {change} at {x},{y}"
    if rest := commonest[MAX_CHANGES:]:
        yield f"and {count(sum(len(changed) for _, changed in rest), 'more cell')} in other ways"


def _added_words(style: Style, other: Style) -> str:
    """Name the attributes and colours that `style` has and `other` lacks."""
    words = [flag for flag in style.flags if flag not in other.flags]
    if style.fg not in (None, other.fg):
        words.append(_name(style.fg))
    if style.bg not in (None, other.bg):
        words.append(f"on {_name(style.bg)}")
    return " ".join(words) or "plain"


def _name(colour: Colour) -> str:
    if not isinstance(colour, int):
        return str(colour)
    if colour > 15:
        return f"colour {colour}"
    return COLOURS[colour] if colour < 8 else f"bright {COLOURS[colour - 8]}"


def _place(frame: Frame, cells: list[Cell]) -> str:
    """Return a label for some cells: their text, or their row numbers if blank or on several
    rows.
    """
    (left, top), (right, bottom) = cells[0], cells[-1]
    if top != bottom:
        return f"rows {top}-{bottom}"
    text = "".join(frame.grid[top].visible(frame.cols).cells(frame.cols)[left : right + 1])
    return one_line(" ".join(text.split()), 40) or f"row {top}"
