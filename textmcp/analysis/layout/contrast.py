"""This module finds text that can hardly be told from its background."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from textmcp.analysis.layout.faults import Fault, excerpt
from textmcp.analysis.selection.screen_text import FIELD, one_char_per_cell
from textmcp.core.formatting import count
from textmcp.core.frame import Frame, Span, Style
from textmcp.render.glyph_runs import resolve_style
from textmcp.terminal.palette import rgb

# This is far below WCAG's 4.5, which most themes' comments, hints and line numbers miss on purpose.
MIN_RATIO = 2.0
MIN_PALETTE_RATIO = 1.3  # The first 16 colours differ from one terminal to the next.
WORD = re.compile(r"[^\W_]{2}")  # One letter may be a mark, such as the X of an empty checkbox.


class StyledText(NamedTuple):
    """A `StyledText` is a few neighbouring words in one style, and says if their contrast is
    too low.
    """

    span: Span
    text: str
    style: Style
    is_faint: bool


def styled_texts(frame: Frame, theme: str) -> Iterator[StyledText]:
    for y, row in enumerate(frame.grid):
        line = one_char_per_cell(row)
        cells = row.cells(frame.cols)
        x = 0
        for style, run in groupby(row.styles(frame.cols)):
            start, x = x, x + len(list(run))
            for found in FIELD.finditer(line, start, x):
                if WORD.search(found[0]):
                    span = Span(found.start(), y, len(found[0]))
                    text = "".join(cells[found.start() : found.end()])
                    yield StyledText(span, text, style, _is_faint(style, theme))


def contrast_faults(texts: Iterable[StyledText], theme: str) -> Iterator[Fault]:
    """Yield one fault for each pair of colours in which text is too faint."""
    faint = defaultdict(list)
    for each in texts:
        if each.is_faint and not each.style.dim:  # A terminal shows "disabled" as dim.
            faint[_colours(each.style, theme)].append(each)
    for (fg, bg), (first, *others) in faint.items():
        more = f", and in {count(len(others), 'more place')}" if others else ""
        colours = f"{fg} on {bg}, {_contrast_ratio(fg, bg):.1f}:1"
        yield Fault("contrast", f"{excerpt(first.text)} {first.span} is {colours}{more}")


def _colours(style: Style, theme: str) -> tuple[str, str]:
    resolved = resolve_style(style, theme)
    return resolved.fg, resolved.bg


def _is_faint(style: Style, theme: str) -> bool:
    is_palette = any(isinstance(colour, int) and colour < 16 for colour in (style.fg, style.bg))
    ratio = _contrast_ratio(*_colours(style, theme))
    return ratio < (MIN_PALETTE_RATIO if is_palette else MIN_RATIO)


def _contrast_ratio(one: str, other: str) -> float:
    """Return the WCAG 2 contrast ratio of two colours, from 1 if they are equal to 21."""
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    shares = (channel / 255 for channel in rgb(colour))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
