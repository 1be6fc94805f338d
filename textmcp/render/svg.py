"""This module draws a frame as an SVG picture, whose text can be selected and searched."""

import re
from collections.abc import Iterator
from html import escape

from textmcp.core.frame import PLAIN, Frame
from textmcp.render.glyph_runs import (
    CURSOR_OPACITY,
    GlyphRun,
    ResolvedStyle,
    cursor_width,
    glyph_runs,
    resolve_style,
)
from textmcp.render.shapes import Shape, shape_of
from textmcp.terminal.palette import Palette

# These are a cell's measures, in pixels.
WIDTH, HEIGHT = 9, 18
BASELINE = 14
FONT_SIZE = 15
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
AS_EMOJI = "\ufe0f"  # This asks for a picture, which one cell cannot hold.
PHRASE = re.compile(r"\S+( \S+)*")  # Viewers disagree about longer runs of spaces.


def frame_to_svg(frame: Frame, theme: str | Palette = "dark") -> str:
    plain = resolve_style(PLAIN, theme)
    width, height = frame.cols * WIDTH, frame.rows * HEIGHT
    backgrounds = [_rectangle(0, 0, width, height, plain.bg)]
    foregrounds: list[str] = []
    for y, row in enumerate(frame.grid):
        for run in glyph_runs(row, frame.cols, theme):
            if run.ink.bg != plain.bg:
                box = (run.x * WIDTH, y * HEIGHT, run.width * WIDTH, HEIGHT)
                backgrounds.append(_rectangle(*box, run.ink.bg))
            foregrounds += [*_glyphs(run, y * HEIGHT), *_underline_and_strike(run, y * HEIGHT)]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}"'
            ' style="font-variant-ligatures:none">',
            *([f"<title>{_xml(frame.title)}</title>"] if frame.title else []),
            '<g shape-rendering="crispEdges">',
            *backgrounds,
            "</g>",
            *foregrounds,
            *([_cursor(frame, plain)] if frame.cursor_visible else []),
            "</svg>\n",
        ]
    )


def _glyphs(run: GlyphRun, top: int) -> Iterator[str]:
    ink = run.ink
    attributes = f'y="{top + BASELINE}" fill="{ink.fg}"'
    attributes += ' font-weight="bold"' * ink.bold + ' font-style="italic"' * ink.italic
    if run.text.isascii():
        for phrase in PHRASE.finditer(run.text):
            left, length = (run.x + phrase.start()) * WIDTH, len(phrase[0]) * WIDTH
            yield f'<text x="{left}" {attributes} textLength="{length}">{_xml(phrase[0])}</text>'
        return
    # Shapes of one opacity go into one path, which shows no seams when it is scaled.
    paths: dict[float, list[str]] = {}
    for x, glyph in run.placed():
        if shape := shape_of(glyph):
            paths.setdefault(shape.opacity, []).append(_path(shape, x * WIDTH, top))
        else:
            middle = (x + run.cells_per_glyph / 2) * WIDTH
            text = _xml(glyph if run.cells_per_glyph == 2 else glyph.replace(AS_EMOJI, ""))
            yield f'<text x="{middle:g}" {attributes} text-anchor="middle">{text}</text>'
    for opacity, parts in paths.items():
        yield f'<path fill="{ink.fg}" opacity="{opacity}" d="{"".join(parts)}"/>'


def _path(shape: Shape, left: int, top: int) -> str:
    return "".join(
        "M" + " ".join(f"{left + x:g},{top + y:g}" for x, y in outline) + "Z"
        for outline in shape.outlines(WIDTH, HEIGHT)
    )


def _underline_and_strike(run: GlyphRun, top: int) -> Iterator[str]:
    for is_set, y in ((run.ink.underline, BASELINE + 2), (run.ink.strike, HEIGHT // 2)):
        if is_set:
            yield _rectangle(run.x * WIDTH, top + y, run.width * WIDTH, 1, run.ink.fg)


def _cursor(frame: Frame, plain: ResolvedStyle) -> str:
    x, y = frame.cursor
    width = cursor_width(frame) * WIDTH
    block = _rectangle(x * WIDTH, y * HEIGHT, width, HEIGHT, plain.fg)
    return f'<g opacity="{CURSOR_OPACITY}">{block}</g>'


def _rectangle(x: int, y: int, width: int, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def _xml(text: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", text), quote=False)
