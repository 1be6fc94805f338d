"""A frame as an SVG picture, whose text can be selected and searched."""

import re
from collections.abc import Iterator
from html import escape

from textmcp.core.frame import PLAIN, Frame
from textmcp.render.paint import CURSOR_OPACITY, Ink, Stretch, cursor_width, ink_of, stretches
from textmcp.render.shapes import Shape, shape_of
from textmcp.terminal.palette import Palette

WIDTH, HEIGHT, BASELINE, FONT_SIZE = 9, 18, 14, 15
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace"
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
AS_EMOJI = "\ufe0f"  # asks for a picture, which one cell cannot hold
PHRASE = re.compile(r"\S+( \S+)*")  # viewers disagree about longer runs of spaces


def frame_to_svg(frame: Frame, theme: str | Palette = "dark") -> str:
    plain = ink_of(PLAIN, theme)
    width, height = frame.cols * WIDTH, frame.rows * HEIGHT
    backgrounds, foregrounds = [_rectangle(0, 0, width, height, plain.bg)], []
    for y, row in enumerate(frame.grid):
        for stretch in stretches(row, frame.cols, theme):
            if stretch.ink.bg != plain.bg:
                box = (stretch.x * WIDTH, y * HEIGHT, stretch.width * WIDTH, HEIGHT)
                backgrounds.append(_rectangle(*box, stretch.ink.bg))
            foregrounds += [*_glyphs(stretch, y * HEIGHT), *_lines(stretch, y * HEIGHT)]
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


def _glyphs(stretch: Stretch, top: int) -> Iterator[str]:
    ink = stretch.ink
    attributes = f'y="{top + BASELINE}" fill="{ink.fg}"'
    attributes += ' font-weight="bold"' * ink.bold + ' font-style="italic"' * ink.italic
    if stretch.text.isascii():
        for phrase in PHRASE.finditer(stretch.text):
            left, length = (stretch.x + phrase.start()) * WIDTH, len(phrase[0]) * WIDTH
            yield f'<text x="{left}" {attributes} textLength="{length}">{_xml(phrase[0])}</text>'
        return
    paths: dict[float, list[str]] = {}  # by opacity; shapes in one path show no seams when scaled
    for x, glyph in stretch.placed():
        if shape := shape_of(glyph):
            paths.setdefault(shape.opacity, []).append(_path(shape, x * WIDTH, top))
        else:
            middle = (x + stretch.pitch / 2) * WIDTH
            text = _xml(glyph if stretch.pitch == 2 else glyph.replace(AS_EMOJI, ""))
            yield f'<text x="{middle:g}" {attributes} text-anchor="middle">{text}</text>'
    for opacity, parts in paths.items():
        yield f'<path fill="{ink.fg}" opacity="{opacity}" d="{"".join(parts)}"/>'


def _path(shape: Shape, left: int, top: int) -> str:
    return "".join(
        "M" + " ".join(f"{left + x:g},{top + y:g}" for x, y in outline) + "Z"
        for outline in shape.outlines(WIDTH, HEIGHT)
    )


def _lines(stretch: Stretch, top: int) -> Iterator[str]:
    for is_set, y in ((stretch.ink.underline, BASELINE + 2), (stretch.ink.strike, HEIGHT // 2)):
        if is_set:
            yield _rectangle(stretch.x * WIDTH, top + y, stretch.width * WIDTH, 1, stretch.ink.fg)


def _cursor(frame: Frame, plain: Ink) -> str:
    x, y = frame.cursor
    width = cursor_width(frame) * WIDTH
    block = _rectangle(x * WIDTH, y * HEIGHT, width, HEIGHT, plain.fg)
    return f'<g opacity="{CURSOR_OPACITY}">{block}</g>'


def _rectangle(x: int, y: int, width: int, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def _xml(text: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", text), quote=False)
